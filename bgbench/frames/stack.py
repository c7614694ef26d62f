"""Files of several pages (TIFF, GIF, APNG, WebP), read through imageio."""

import threading
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from bgbench.errors import BgbenchError
from bgbench.frames.images import DEEP_MODES, has_deep_colour, has_pages, opened, orientation_of, reading
from bgbench.frames.turning import UPRIGHT, turned

_SUFFIXES = (".tif", ".tiff", ".gif", ".png", ".apng", ".webp")


def is_stack(path: Path) -> bool:
    if path.name.lower().endswith(_SUFFIXES):
        with suppress(BgbenchError), opened(path) as image:  # whoever reads a broken file will name it
            return has_pages(image)
    return False


def probe_stack(path: Path) -> tuple[int, float | None]:
    """The number of pages, and the frame rate if the file states one."""
    with opened(path) as image:
        if has_deep_colour(image):
            raise BgbenchError(f"{path} is a stack in 16-bit colour. Save each page as a file, or all as FFV1 video.")
        milliseconds = image.info.get("duration")
        return getattr(image, "n_frames", 1), 1000 / milliseconds if milliseconds else None


class Pages:
    """A stack's pages by index, upright. Grey ones keep their depth, and the others come in Pillow's `mode`."""

    def __init__(self, path: Path, mode: str = "RGB") -> None:
        self.path, self.mode = path, mode
        self._lock = threading.Lock()
        self._file: Any = None  # stays open, since a GIF can be read only from its start

    def __reduce__(self) -> tuple[Any, ...]:
        return Pages, (self.path, self.mode)

    def _open(self) -> None:
        import imageio.v3 as imageio

        with opened(self.path) as first:
            self._is_grey = first.mode in ("L", *DEEP_MODES) and first.format != "GIF"  # whose pages may differ
            self._orientation = UPRIGHT if first.format == "TIFF" else orientation_of(first)
        self._file = imageio.imopen(self.path, "r", plugin="pillow")
        weakref.finalize(self, self._file.close)

    def __getitem__(self, index: int) -> np.ndarray:
        with self._lock, reading(self.path):
            if self._file is None:
                self._open()
            return turned(self._file.read(index=index, mode=None if self._is_grey else self.mode), self._orientation)
