"""A set of output files that takes the place of the last one as a whole."""

import os
import shutil
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from types import TracebackType
from typing import Self

from bgbench.errors import BgbenchError
from bgbench.storage.outputs import ANY_CONTENT, OutputFolder

_STAGING = "delivery-"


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
        self._checksums: dict[str, str | None] = {}
        earlier = self._earlier(names)
        for path in map(Path, inputs):
            if path.resolve().parent == output.path.resolve() and path.name in earlier:
                raise BgbenchError(f"{path} would be replaced by its own result. Choose another output=DIR.")
        self._replaces = bool(earlier)

    def _earlier(self, names: Iterable[str]) -> dict[str, set[str]]:
        """The files of the last delivery that are still there. Raises if a person's work would be lost."""
        folder = self.output.path
        earlier = {name: sums for name, sums in self.output.delivered().items() if (folder / name).is_file()}
        for name, sums in earlier.items():
            if ANY_CONTENT not in sums and _checksum(folder / name) not in sums:
                raise BgbenchError(
                    f"{folder / name} has been changed since bgbench wrote it, so it will not be replaced. "
                    "Move it, or choose another output=DIR."
                )
        for name in names:
            if name not in earlier and os.path.lexists(folder / name):
                raise self.output.not_ours_error(folder / name)
        return earlier

    def __enter__(self) -> Self:
        self.output.markers.mkdir(parents=True, exist_ok=True)
        self._staging = Path(mkdtemp(prefix=_STAGING, dir=self.output.markers))
        return self

    def path_for(self, name: str) -> Path:
        """Where to write the file `name`, which may lie in a subfolder."""
        self._checksums[name] = None
        if "/" in name:
            (self._staging / name).parent.mkdir(exist_ok=True)
        return self._staging / name

    def write(self, name: str, content: bytes) -> None:
        self.path_for(name).write_bytes(content)
        self._checksums[name] = f"{zlib.crc32(content):08x}"

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        written = any(self._checksums.values())
        try:
            if error is None or (written and not self._replaces):
                self._hand_over()
        finally:
            shutil.rmtree(self._staging, ignore_errors=True)
        if isinstance(error, BgbenchError) and (written or self._replaces):
            left = "The earlier output is unchanged" if self._replaces else "The masks so far are"
            error.args = (f"{error} {left} in {self.output.path}.",)

    def _hand_over(self) -> None:
        folder = self.output.path
        new = {
            name: {checksum or _checksum(self._staging / name)}
            for name, checksum in self._checksums.items()
            if checksum or (self._staging / name).exists()
        }
        earlier = self._earlier(new)
        # Both sets are ours while the files move, so a crash here leaves nothing that the next run would refuse.
        self.output.record_delivery({name: earlier.get(name, set()) | new.get(name, set()) for name in earlier | new})
        for subfolder in {name.rpartition("/")[0] for name in new}:
            (folder / subfolder).mkdir(exist_ok=True)
        for name in new:
            (self._staging / name).replace(folder / name)
        for name in earlier.keys() - new.keys():
            (folder / name).unlink()
        for subfolder in {name.rpartition("/")[0] for name in earlier} - {""}:
            with suppress(OSError):  # it is not empty
                (folder / subfolder).rmdir()
        self.output.record_delivery(new)
        for abandoned in self.output.markers.glob(f"{_STAGING}*"):  # by a process that was killed
            shutil.rmtree(abandoned, ignore_errors=True)
