"""Downloads what has a direct link. A sequence appears in the dataset's folder only once it is whole."""

import shutil
import sys
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import pooch
from rich.console import Console
from rich.progress import DownloadColumn, Progress

from bgbench.datasets.layout import folders, plain
from bgbench.datasets.registry import Source
from bgbench.errors import BgbenchError, unknown


class _Bar:
    """The few methods of tqdm's that pooch calls."""

    def __init__(self, progress: Progress, title: str) -> None:
        self.progress, self.task, self.total = progress, progress.add_task(title), 0

    def update(self, size: int) -> None:
        self.progress.update(self.task, advance=size, total=self.total or None)

    def reset(self) -> None:
        self.progress.update(self.task, completed=0)

    def close(self) -> None:
        self.progress.stop_task(self.task)


def _unpack(archive_path: Path, target: Path) -> None:
    with zipfile.ZipFile(archive_path) as archive:
        for name in archive.namelist():
            path = PurePosixPath(name.replace("\\", "/"))
            if path.is_absolute() or ".." in path.parts:
                raise zipfile.BadZipFile(f"it holds {name}, which would land outside its folder")
        needed, free = (sum(member.file_size for member in archive.infolist()), shutil.disk_usage(target.parent).free)
        if needed > free:
            raise zipfile.BadZipFile(f"it unpacks to {needed / 1e9:.1f} GB, and {free / 1e9:.1f} GB are free")
        archive.extractall(target)


def _fetch_one(source: Source, url: str, name: str, destination: Path) -> None:
    assert source.root
    source.root.mkdir(parents=True, exist_ok=True)
    # Hidden, so that adapters pass over it; on the same disk, so that the last step is one rename.
    with TemporaryDirectory(prefix=".fetch-", dir=source.root) as scratch:
        archive, unpacked = Path(scratch) / "archive.zip", Path(scratch) / "unpacked" / name
        unpacked.parent.mkdir()
        try:
            with Progress(
                *Progress.get_default_columns(), DownloadColumn(), console=Console(file=sys.stderr)
            ) as progress:
                pooch.HTTPDownloader(progressbar=_Bar(progress, name), chunk_size=1 << 20, timeout=60)(
                    url, str(archive), None
                )
            _unpack(archive, unpacked)
        except (OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise BgbenchError(
                f"Cannot fetch {url}: {error}. Nothing of {name} was kept. "
                f"Try again, or unpack it yourself into {destination}."
            ) from error
        named = [folder for folder in folders(unpacked) if plain(folder.name) == plain(name)]
        inner = named[-1] if len(named) > 1 and len(list(unpacked.iterdir())) == 1 else unpacked
        destination.parent.mkdir(exist_ok=True)
        inner.rename(destination)


def fetch(source: Source, download: dict[str, str] | None) -> str:
    """Download the wanted sequences that are absent, and return what to tell the user.

    Args:
        source: The dataset.
        download: Its `base` URL, and each `sequence`'s path under that. None if it has no direct link.
    """
    if source.root is None:
        return f"{source.name} is made on demand, and needs no download."
    if not download:
        return (
            f"{source.name} has no direct link, and belongs in {source.root}.\n{source.obtain}\n"
            f"Then run: bgbench data check {source.name}"
        )
    listed = {video: category for category, videos in source.protocol.videos.items() for video in videos}
    for name in source.wanted or ():
        if name not in listed:
            raise unknown(f"{source.name} sequence", name, listed)
    present = source.adapter.categories()
    missing = [name for name in source.wanted or listed if name not in present]
    for name in missing:
        relative = download["sequence"].format(category=listed[name], name=name)
        destination = source.root / relative.removesuffix(".zip")
        if destination.exists():
            raise BgbenchError(f"{destination} exists but holds no sequence. Move it, and fetch again.")
        _fetch_one(source, f"{download['base'].rstrip('/')}/{relative}", name, destination)
    done = f"Fetched {len(missing)} videos into {source.root}."
    adapter = replace(source.adapter)  # type: ignore[type-var]  # a fresh one, which sees the new folders
    for name in source.wanted or listed:
        try:
            adapter.open(name)
        except BgbenchError as error:
            raise BgbenchError(f"{done} They cannot be scored yet: {error}") from error
    return f"{done} Now run: bgbench data check {source.name}"
