"""Reads and writes single pictures: frames, masks and truth."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from bgbench.errors import BgbenchError
from bgbench.frames.intake import MAX_SIDE, check_size

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".pbm", ".webp", ".gif"}
_DEEP_MODES = ("I", "I;16", "I;16B", "I;16L", "F")


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as image:
            check_size(*image.size, path)
            yield image
    except BgbenchError:
        raise
    except Image.DecompressionBombError as error:
        raise BgbenchError(f"{path} is larger than the limit of {MAX_SIDE}×{MAX_SIDE}.") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise BgbenchError(f"Cannot read {path} ({error}). Replace it with a whole copy.") from error


def read_frame(path: Path) -> np.ndarray:
    """Upright, at the file's own depth."""
    with _opened(path) as image:
        if image.mode in ("RGB", "RGBA") and image.tile and ";16" in str(image.tile[0].args):  # type: ignore[attr-defined]
            from bgbench.frames.video import decode_video  # Pillow would keep only the high bytes

            return next(decode_video(path))
        if "exif" in image.info:
            ImageOps.exif_transpose(image, in_place=True)
        return np.asarray(image if image.mode in ("RGB", "L", *_DEEP_MODES) else image.convert("RGB"))


def read_levels(path: Path, transparent_is_black: bool = False) -> np.ndarray:
    """A mask or truth as uint8. A coloured pixel takes its largest channel, so that red counts as set."""
    with _opened(path) as image:
        if image.mode in _DEEP_MODES:
            deep = np.asarray(image)
            scale = 1 / 257 if deep.max() > 255 else 255 if image.mode == "F" and deep.max() <= 1 else 1
            return np.rint(deep * scale).clip(0, 255).astype(np.uint8)
        if image.mode in ("1", "L"):
            return np.asarray(image if image.mode == "L" else image.convert("L"))
        if image.mode == "P":
            colours = np.zeros(768, np.uint8)
            palette = image.getpalette() or []
            colours[: len(palette)] = palette
            lookup = colours.reshape(256, 3).max(axis=1).tobytes()
            return np.frombuffer(image.tobytes().translate(lookup), np.uint8).reshape(
                image.height, image.width
            )
        bands = [
            np.asarray(band) for band in (image if image.mode == "RGB" else image.convert("RGBA")).split()
        ]
        levels = np.maximum(np.maximum(bands[0], bands[1]), bands[2])
        if transparent_is_black and len(bands) == 4 and bands[3].any():
            return np.minimum(levels, bands[3]) if bands[3].max() > 1 else levels
        return levels


def as_mask(levels: np.ndarray) -> np.ndarray:
    """True above 127, which leaves out OpenCV's shadows and JPEG's ringing; or at 1, in a 0/1 mask."""
    return levels > (127 if levels.max() > 1 else 0)


def encode(pixels: np.ndarray, kind: str = "PNG") -> bytes:
    """A bool array becomes 0 and 255."""
    buffer = io.BytesIO()
    image = Image.fromarray(pixels.view(np.uint8) * np.uint8(255) if pixels.dtype == bool else pixels)
    image.save(buffer, kind, compress_level=1, quality=80)
    return buffer.getvalue()


def decode(data: bytes) -> np.ndarray:
    return np.asarray(Image.open(io.BytesIO(data)))
