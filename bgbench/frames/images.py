"""Reads and writes single pictures."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
from isal import isal_zlib
from PIL import ExifTags, Image, ImageOps
from PIL.PngImagePlugin import putchunk

from bgbench.errors import BgbenchError
from bgbench.frames.intake import MAX_SIDE, check_size
from bgbench.frames.turning import TURNS, UPRIGHT, turned

DEEP_MODES = ("I", "I;16", "I;16B", "I;16L", "F")
_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns Pillow's complaints about a file into a message that names it."""
    try:
        yield
    except BgbenchError:
        raise
    except Image.DecompressionBombError as error:
        raise BgbenchError(f"{path} is larger than the limit of {MAX_SIDE}×{MAX_SIDE}.") from error
    except (OSError, EOFError, SyntaxError, TypeError, ValueError) as error:
        raise BgbenchError(f"Cannot read {path} ({error}). Replace it with a whole copy.") from error


@contextmanager
def opened(path: Path, file: IO[bytes] | None = None) -> Iterator[Image.Image]:
    """The picture at `path`, or the one of that name in `file`. It is not decoded yet."""
    with reading(path), Image.open(file or path) as image:
        check_size(*image.size, path)
        yield image


def has_pages(image: Image.Image) -> bool:
    """Whether it is a stack. A photograph's preview or depth map, and a TIFF's thumbnail, do not make one."""
    if image.format == "MPO" or not getattr(image, "is_animated", False):
        return False
    if image.format != "TIFF":
        return True
    size = image.size
    image.seek(1)
    alike = image.size == size
    image.seek(0)
    return alike


def refuse_pages(image: Image.Image, path: Path) -> None:
    if has_pages(image):
        raise BgbenchError(f"{path} holds several pages. Give it as a video of its own, or save each page as a file.")


def has_deep_colour(image: Image.Image) -> bool:
    """Pillow would keep only the high bytes of such a picture."""
    tiles = getattr(image, "tile", None)
    return image.mode in ("RGB", "RGBA") and bool(tiles) and ";16" in str(tiles[0].args)  # type: ignore[index]


def orientation_of(image: Image.Image) -> int:
    if "exif" not in image.info and image.format != "TIFF":
        return UPRIGHT
    tag = image.getexif().get(ExifTags.Base.Orientation)
    return tag if tag in TURNS else UPRIGHT


def make_upright(image: Image.Image) -> None:
    if "exif" in image.info:  # Pillow turns a TIFF by itself
        ImageOps.exif_transpose(image, in_place=True)


def read_frame(path: Path) -> np.ndarray:
    """Upright, at the file's own depth."""
    with opened(path) as image:
        refuse_pages(image, path)
        if has_deep_colour(image):
            from bgbench.frames.video import decode_still

            return turned(decode_still(path), orientation_of(image))
        make_upright(image)
        return np.asarray(image if image.mode in ("RGB", "L", *DEEP_MODES) else image.convert("RGB"))


def size_of(image: np.ndarray) -> str:
    return f"{image.shape[1]}×{image.shape[0]}"


def encode(pixels: np.ndarray, kind: str = "PNG") -> bytes:
    """A bool array becomes a PNG of 0 and 255."""
    if pixels.dtype == bool:
        return _mask_png(pixels)
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, kind, compress_level=1, quality=80)
    return buffer.getvalue()


def _mask_png(mask: np.ndarray) -> bytes:
    """ISA-L packs a mask ten times as fast as the zlib in any picture library."""
    height, width = mask.shape
    rows = np.zeros((height, 1 + width), np.uint8)  # each starts with its filter, which is none
    np.negative(mask.view(np.uint8), out=rows[:, 1:])
    buffer = io.BytesIO()
    buffer.write(_PNG_SIGNATURE)
    putchunk(buffer, b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    putchunk(buffer, b"IDAT", isal_zlib.compress(rows.data, 1))
    putchunk(buffer, b"IEND")
    return buffer.getvalue()


def decode(data: bytes) -> np.ndarray:
    return np.asarray(Image.open(io.BytesIO(data)))
