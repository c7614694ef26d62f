"""Writing files safely: whole or not at all, and never over somebody else's."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote
from uuid import uuid4

from bgbench.errors import BgbenchError


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    partial = path.with_name(f".{uuid4().hex}.part")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


class OutputFolder:
    """A folder that may also hold a user's files. Markers in `.bgbench/` record which names are ours."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser().absolute()

    def refuse_inside(self, source: Path) -> None:
        if self.path.resolve().is_relative_to(source.resolve()):
            raise BgbenchError(f"The output folder {self.path} is inside {source}. Choose another output=DIR.")

    def claim(self, *patterns: str) -> None:
        """Reserve file or folder names, which may hold wildcards. Call it before long work."""
        markers = self.path / ".bgbench"
        for pattern in patterns:
            # Looked at before the marker: a concurrent run writes its marker first, its file second.
            present = next(self.path.glob(pattern), None)
            marker = markers / quote(pattern, safe="").replace(".", "%2E")
            if present and not marker.exists():
                raise BgbenchError(
                    f"{present} was not written by bgbench, so it will not be overwritten. "
                    "Move it, or choose another output=DIR."
                )
            markers.mkdir(parents=True, exist_ok=True)
            marker.touch()

    def write(self, name: str, content: str | bytes) -> Path:
        self.claim(name)
        with atomic_write(self.path / name) as file:
            file.write(content.encode() if isinstance(content, str) else content)
        return self.path / name


def table_files(stem: str) -> list[str]:
    return [f"{stem}.csv", f"{stem}.md", f"{stem}.tex"]
