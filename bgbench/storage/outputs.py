"""Writing files safely: whole or not at all, and never over somebody else's."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote, unquote
from uuid import uuid4

from bgbench.errors import BgbenchError

MASK_NAME, MASK_FILE = "bin{:06d}.png", re.compile(r"bin[0-9]{6,}\.png")
ANY_CONTENT = "*"
_FORMULA = re.compile(r"^(?=\s*[=+@-]|[\t\r])")
_MANIFEST = "delivered.txt"
_DELIVERABLE = re.compile(r"(\w+/)?\w[\w.]*")  # so that no manifest can name a file outside its folder
# Format 1 of `segment` had no manifest, only these markers. Each stands for the files that it then wrote.
_FIRST_MARKERS = {
    "bin[0-9]*[0-9].png": MASK_FILE.pattern,
    "probability": r"probability/p[0-9]{6,}\.png",
    **{name: re.escape(name) for name in ("overlay.mp4", "background.png", "tracks.csv")},
}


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
        self.markers = self.path / ".bgbench"

    def refuse_inside(self, source: Path) -> None:
        if self.path.resolve().is_relative_to(source.resolve()):
            raise BgbenchError(f"The output folder {self.path} is inside {source}. Choose another output=DIR.")

    def _marker(self, name: str) -> Path:
        return self.markers / quote(name, safe="").replace(".", "%2E")

    def claim(self, *names: str) -> None:
        """Reserve file or folder names. Call it before long work."""
        for name in names:
            # Looked at before the marker: a concurrent run writes its marker first, its file second.
            if (self.path / name).exists() and not self._marker(name).exists():
                raise self.not_ours_error(self.path / name)
            self.markers.mkdir(parents=True, exist_ok=True)
            self._marker(name).touch()

    def not_ours_error(self, path: Path) -> BgbenchError:
        return BgbenchError(
            f"{path} was not written by bgbench, so it will not be overwritten. Move it, or choose another output=DIR."
        )

    def not_ours(self, names: list[str]) -> list[str]:
        """Those of this folder's entries that bgbench did not write."""
        if not self.markers.is_dir():
            return names
        ours = {unquote(marker.name) for marker in self.markers.iterdir()}
        ours |= {name.partition("/")[0] for name, _ in self.delivered()}
        return [name for name in names if name not in ours]

    def delivered(self) -> Iterator[tuple[str, list[str]]]:
        """The files of the last `Delivery`, each with the checksums that it may have. A name's last entry counts."""
        if (self.markers / _MANIFEST).exists():
            with (self.markers / _MANIFEST).open(encoding="utf-8", errors="replace") as lines:
                yield from ((w[0], w[1:]) for w in map(str.split, lines) if w and _DELIVERABLE.fullmatch(w[0]))
        elif forms := [form for marker, form in _FIRST_MARKERS.items() if self._marker(marker).exists()]:
            paths = [*self.path.glob("*"), *self.path.glob("probability/*")]
            names = (path.relative_to(self.path).as_posix() for path in paths)
            yield from ((name, [ANY_CONTENT]) for name in names if re.fullmatch("|".join(forms), name))

    def record_delivery(self, files: Iterable[tuple[str, list[str]]]) -> None:
        with atomic_write(self.markers / _MANIFEST) as file:
            file.writelines(f"{name} {' '.join(sums)}\n".encode() for name, sums in files)
        for marker in _FIRST_MARKERS:
            self._marker(marker).unlink(missing_ok=True)

    def write(self, name: str, content: str | bytes) -> Path:
        self.claim(name)
        with atomic_write(self.path / name) as file:
            file.write(content.encode() if isinstance(content, str) else content)
        return self.path / name


def safe_name(text: str) -> str:
    """`text` as one folder name on any system. Two different texts never get the same one."""
    safe = re.sub(r"[^\w=+,. -]", "_", text).strip(". ")[:120]
    return safe if safe == text else f"{safe}-{hashlib.sha256(json.dumps(text).encode()).hexdigest()[:6]}"


def inert(value: object) -> object:
    """For a CSV file. A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return _FORMULA.sub("'", value) if isinstance(value, str) else value


def table_files(stem: str) -> list[str]:
    return [f"{stem}.csv", f"{stem}.md", f"{stem}.tex"]
