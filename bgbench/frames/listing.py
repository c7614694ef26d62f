"""The files of a folder that can be footage or truth, and the small text files beside them."""

import os
from pathlib import Path

from bgbench.errors import BgbenchError

IMAGE_SUFFIXES = (".png", ".apng", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".pbm", ".webp", ".gif")
VIDEO_SUFFIXES = (
    *(".mp4", ".avi", ".mkv", ".mov", ".m4v", ".webm", ".mpg", ".mpeg", ".wmv", ".asf", ".flv", ".ogv", ".3gp"),
    *(".ts", ".mts", ".m2ts", ".mxf", ".h264", ".h265", ".mjpeg", ".y4m"),
)


def visible_names(folder: Path) -> list[str]:
    return sorted(name for name in os.listdir(folder) if not name.startswith((".", "__MACOSX")))  # noqa: PTH208


def is_image(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES)


def is_video(name: str) -> bool:
    return name.lower().endswith(VIDEO_SUFFIXES)


def stem_of(name: str) -> str:
    return name.rpartition(".")[0] or name


def read_text(path: Path) -> str:
    """A UTF-8 file, with or without a byte-order mark."""
    text = path.read_text("utf-8-sig", "replace")
    if "\0" in text:
        raise BgbenchError(f"{path} is UTF-16 ('Unicode' on Windows), or is not text. Save it as UTF-8.")
    return text
