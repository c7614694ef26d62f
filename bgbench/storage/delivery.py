"""Two ways to put a set of files into an output folder: all at once in place of the last set, or as they are made."""

import os
import shutil
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from tempfile import mkdtemp
from types import TracebackType
from typing import Self

from bgbench.errors import BgbenchError
from bgbench.storage.outputs import ANY_CONTENT, OutputFolder

_STAGING, _JOURNAL = "delivery-", ".written"


def _checksum(path: Path) -> str:
    value = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            value = zlib.crc32(block, value)
    return f"{value:08x}"


class Delivery:
    """A context in which files are staged. They replace the earlier delivery if it ends without an error.

    After an error they are kept only if there is no earlier delivery to lose. No file is ever touched unless the
    folder's manifest lists it, with the content that it has now.

    Args:
        output: Where the files go.
        names: Those that are expected, so that a clash is found before the work.
        inputs: Files that are being read, and so must not be replaced.
    """

    def __init__(self, output: OutputFolder, names: Iterable[str], inputs: Sequence[str | Path] = ()) -> None:
        self.output = output
        self._opened: set[str] = set()
        earlier, folder = self._earlier(names), output.path.resolve()
        for path in map(Path, inputs):
            if path.resolve().is_relative_to(folder) and path.resolve().relative_to(folder).as_posix() in earlier:
                raise BgbenchError(f"{path} would be replaced by its own result. Choose another output=DIR.")
        self._replaces = bool(earlier)

    def _earlier(self, names: Iterable[str]) -> dict[str, list[str]]:
        """The files of the last delivery that are still there. Raises if a person's work would be lost."""
        folder = self.output.path
        earlier = {name: sums for name, sums in self.output.delivered() if (folder / name).is_file()}
        for name, sums in earlier.items():
            if ANY_CONTENT not in sums and _checksum(folder / name) not in sums:
                raise BgbenchError(
                    f"{folder / name} has been changed since bgbench wrote it, so it will not be replaced. "
                    "Move it, or choose another output=DIR."
                )
        for name in names if folder.exists() else ():
            if name not in earlier and os.path.lexists(f"{folder}/{name}"):
                raise self.output.not_ours_error(folder / name)
        return earlier

    def __enter__(self) -> Self:
        self.output.markers.mkdir(parents=True, exist_ok=True)
        self._staging = Path(mkdtemp(prefix=_STAGING, dir=self.output.markers))
        self._journal = (self._staging / _JOURNAL).open("w+")  # on disk, since a day of video has millions of masks
        return self

    def _staged(self, name: str) -> Path:
        if "/" in name:
            (self._staging / name).parent.mkdir(exist_ok=True)
        return self._staging / name

    def path_for(self, name: str) -> Path:
        """Where to write the file `name`, which may lie in a subfolder."""
        self._opened.add(name)
        return self._staged(name)

    def write(self, name: str, content: bytes) -> None:
        self._staged(name).write_bytes(content)
        self._journal.write(f"{name} {zlib.crc32(content):08x}\n")

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        try:
            with self._journal:
                for name in sorted(self._opened):
                    if (self._staging / name).exists():
                        self._journal.write(f"{name} {_checksum(self._staging / name)}\n")
                written = self._journal.tell() > 0
                if error is None or (written and not self._replaces):
                    self._hand_over()
        finally:
            shutil.rmtree(self._staging, ignore_errors=True)
        if isinstance(error, BgbenchError) and (written or self._replaces):
            left = "The earlier output is unchanged" if self._replaces else "The output so far is"
            error.args = (f"{error} {left} in {self.output.path}.",)

    def _new(self) -> Iterator[tuple[str, list[str]]]:
        self._journal.seek(0)
        return ((name, sums) for name, *sums in map(str.split, self._journal))

    def _hand_over(self) -> None:
        folder = self.output.path
        earlier = self._earlier(name for name, _ in self._new())
        # Both sets are ours while the files move, so a crash here leaves nothing that the next run would refuse.
        both = ((name, sums + earlier.get(name, [])) for name, sums in self._new())
        self.output.record_delivery(chain(earlier.items(), both))
        for name in {name.rpartition("/")[0] for name, _ in self._new()}:
            (folder / name).mkdir(exist_ok=True)
        emptied = {name.rpartition("/")[0] for name in earlier} - {""}
        for name, _ in self._new():
            os.replace(f"{self._staging}/{name}", f"{folder}/{name}")  # noqa: PTH105, since a Path costs as much again
            earlier.pop(name, None)
        for name in earlier:
            (folder / name).unlink()
        for name in emptied:
            with suppress(OSError):  # it is not empty
                (folder / name).rmdir()
        self.output.record_delivery(self._new())
        for abandoned in self.output.markers.glob(f"{_STAGING}*"):  # by a process that was killed
            if abandoned != self._staging:
                shutil.rmtree(abandoned, ignore_errors=True)


class LiveDelivery:
    """Files that can be read while more are made. They cannot be made again, so nothing ever replaces them.

    Args:
        output: Where the files go.
        names: The first that are expected, so that a clash is found before the work.
    """

    def __init__(self, output: OutputFolder, names: Iterable[str]) -> None:
        self.output = output
        self._opened: set[str] = set()
        for name in chain(names, (name for name, _ in output.delivered())):
            self._refuse_existing(name)

    def _refuse_existing(self, name: str) -> None:
        if os.path.lexists(self.output.path / name):
            raise BgbenchError(
                f"{self.output.path / name} exists, and a live source overwrites nothing. Choose another output=DIR."
            )

    def __enter__(self) -> Self:
        return self

    def _new_path(self, name: str) -> Path:
        self._refuse_existing(name)
        (self.output.path / name).parent.mkdir(parents=True, exist_ok=True)
        return self.output.path / name

    def path_for(self, name: str) -> Path:
        """Where to write the file `name`, which may lie in a subfolder."""
        path = self.output.path / name if name in self._opened else self._new_path(name)
        self._opened.add(name)
        return path

    def write(self, name: str, content: bytes) -> None:
        self._new_path(name).write_bytes(content)

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        pass


Destination = Delivery | LiveDelivery
