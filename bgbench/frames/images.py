"""Reads and writes single pictures: frames, masks and truth."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from bgbench.errors import BgbenchError
from bgbench.frames.intake import MAX_SIDE, check_size

IMAGE_SUFFIXES = {"png", "jpg", "jpeg", "bmp", "tif", "tiff", "pgm", "ppm", "pbm", "webp", "gif"}
_DEEP_MODES = ("I", "I;16", "I;16B", "I;16L", "F")
_IDENTITY = bytes(range(256))
_thread = threading.local()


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


def _through_palette(indices: np.ndarray, colours: np.ndarray) -> np.ndarray:
    lookup = np.maximum(np.maximum(colours[:, 0], colours[:, 1]), colours[:, 2]).tobytes().ljust(256, b"\0")
    if lookup == _IDENTITY:
        return indices
    return np.frombuffer(indices.tobytes().translate(lookup), np.uint8).reshape(indices.shape)


def _read_plain_png(path: Path) -> np.ndarray | None:
    """Nearly every mask is a whole 8-bit grey or palette PNG, which FFmpeg decodes twice as fast as Pillow."""
    import av

    with suppress(OSError, av.FFmpegError):  # Pillow then says what is wrong
        with io.FileIO(path) as file:  # unbuffered, which saves half of the system calls
            data = file.read()
        if data[1:4] != b"PNG" or data[24:26] not in (b"\x08\x00", b"\x08\x03") or data[-8:-4] != b"IEND":
            return None
        check_size(int.from_bytes(data[16:20]), int.from_bytes(data[20:24]), path)
        if not hasattr(_thread, "png"):
            _thread.png = av.CodecContext.create("png", "r")
            _thread.png.thread_count, _thread.png.options = 1, {"err_detect": "crccheck+explode"}
        packet = av.Packet(data)
        packet.is_keyframe = True  # or it would be taken as a difference from the last picture
        for frame in _thread.png.decode(packet):
            if frame.format.name in ("gray", "pal8"):
                pixels, *palette = (np.frombuffer(plane, np.uint8) for plane in frame.planes)
                pixels = np.ascontiguousarray(pixels.reshape(frame.height, -1)[:, : frame.width])
                return _through_palette(pixels, palette[0].reshape(256, 4)[:, :3]) if palette else pixels
    return None


def read_levels(path: Path, transparent_is_black: bool = False) -> np.ndarray:
    """A mask or truth as uint8. A coloured pixel takes its largest channel, so that red counts as set."""
    if (levels := _read_plain_png(path)) is not None:
        return levels
    with _opened(path) as image:
        if image.mode in _DEEP_MODES:
            deep = np.asarray(image)
            scale = 1 / 257 if deep.max() > 255 else 255 if image.mode == "F" and deep.max() <= 1 else 1
            return np.rint(deep * scale).clip(0, 255).astype(np.uint8)
        if image.mode in ("1", "L"):
            return np.asarray(image if image.mode == "L" else image.convert("L"))
        if image.mode == "P":
            return _through_palette(np.asarray(image), np.array(image.getpalette(), np.uint8).reshape(-1, 3))
        bands = [np.asarray(band) for band in (image if image.mode == "RGB" else image.convert("RGBA")).split()]
        levels = np.maximum(np.maximum(bands[0], bands[1]), bands[2])
        if transparent_is_black and len(bands) == 4 and bands[3].any():
            return np.minimum(levels, bands[3]) if bands[3].max() > 1 else levels
        return levels


def as_mask(levels: np.ndarray, brightest: float | None = None) -> np.ndarray:
    """True above 127, which leaves out OpenCV's shadows and JPEG's ringing; or at 1, in a 0/1 mask."""
    return levels > (127 if (levels.max() if brightest is None else brightest) > 1 else 0)


def encode(pixels: np.ndarray, kind: str = "PNG") -> bytes:
    """A bool array becomes 0 and 255."""
    buffer = io.BytesIO()
    image = Image.fromarray(pixels.view(np.uint8) * np.uint8(255) if pixels.dtype == bool else pixels)
    image.save(buffer, kind, compress_level=1, quality=80)
    return buffer.getvalue()


def decode(data: bytes) -> np.ndarray:
    return np.asarray(Image.open(io.BytesIO(data)))
