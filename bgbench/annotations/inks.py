"""A mask or truth file as *inks*: one integer a pixel, which holds all that the file says of it.

The low 32 bits are red, green, blue and alpha. A palette's entry also has its index. A grey level deeper than
8 bits has the level in place of the colour.
"""

import io
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from PIL import Image

from bgbench.errors import BgbenchError
from bgbench.frames.images import DEEP_MODES, make_upright, opened, refuse_pages
from bgbench.frames.intake import check_size

COLOUR_BITS, OPAQUE = 0xFFFFFFFF, 0xFF
DEEP, FLOAT = 1 << 48, 1 << 49
FLOAT_STEPS = 255  # a float is kept as a whole number of 255ths
_INDEX_SHIFT = 32
_IDENTITY = bytes(range(256))
_thread = threading.local()


def ink(red: Any, green: Any, blue: Any, alpha: Any = OPAQUE) -> Any:
    return red << 24 | green << 16 | blue << 8 | alpha


def channels(inks: np.ndarray) -> np.ndarray:
    """Red, green, blue and alpha, along a new first axis."""
    return np.array([inks >> shift & 0xFF for shift in (24, 16, 8, 0)])


def palette_index(inks: np.ndarray) -> np.ndarray:
    """-1 for a pixel that comes from no palette."""
    return (inks >> _INDEX_SHIFT & 0x1FF) - 1


_GREYS = ink(*[np.arange(256, dtype=np.int64)] * 3)
_INDICES = np.arange(1, 257, dtype=np.int64) << _INDEX_SHIFT


class Drawing(NamedTuple):
    pixels: np.ndarray  # (H, W)
    table: np.ndarray | None  # the ink of each uint8 pixel; None if the pixels are inks themselves

    @classmethod
    def of(cls, pixels: np.ndarray) -> "Drawing":
        """From grey levels of any depth, RGB or RGBA."""
        if pixels.ndim == 3:
            red, green, blue, *alpha = (pixels[..., c] for c in range(pixels.shape[2]))
            if np.array_equal(red, green) and np.array_equal(red, blue) and not (alpha and alpha[0].min() < OPAQUE):
                return cls(np.ascontiguousarray(red), _GREYS)
            return cls(ink(*(plane.astype(np.uint32) for plane in (red, green, blue, *alpha))), None)
        if pixels.dtype == np.uint8:
            return cls(pixels, _GREYS)
        if pixels.dtype.kind == "f":
            if not np.isfinite(pixels).all():
                raise ValueError("it holds NaN")
            return cls(np.rint(pixels * FLOAT_STEPS).clip(0, COLOUR_BITS).astype(np.int64) | DEEP | FLOAT, None)
        return cls(pixels.astype(np.int64) & COLOUR_BITS | DEEP, None)

    def runs(self) -> tuple[np.ndarray, np.ndarray]:
        """The start and length of each stretch of equal pixels, row after row. A mask has few."""
        flat = self.pixels.ravel()
        edges = np.concatenate([[0], np.flatnonzero(flat[1:] != flat[:-1]) + 1, [flat.size]])
        return edges[:-1], edges[1:] - edges[:-1]

    def inks_at(self, places: np.ndarray) -> np.ndarray:
        values = self.pixels.ravel()[places]
        return values.astype(np.int64) if self.table is None else self.table[values]

    def has_only(self, is_allowed: Callable[[np.ndarray], np.ndarray]) -> bool:
        return bool(is_allowed(self.inks_at(self.runs()[0])).all())

    def translated(self, meaning: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Each pixel's uint8 level, where `meaning` gives those of an array of inks."""
        if self.table is None:
            starts, lengths = self.runs()
            return meaning(self.inks_at(starts)).repeat(lengths).reshape(self.pixels.shape)
        lookup = meaning(self.table).tobytes()
        if lookup == _IDENTITY:
            return np.ascontiguousarray(self.pixels)
        return np.frombuffer(self.pixels.tobytes().translate(lookup), np.uint8).reshape(self.pixels.shape)


def read_drawing(path: Path, file: IO[bytes] | None = None) -> Drawing:
    """The picture at `path`, or the one of that name in `file`, upright."""
    if file is None and (plain := _read_plain_png(path)) is not None:
        return plain
    with opened(path, file) as image:
        refuse_pages(image, path)
        make_upright(image)
        if image.mode == "P":
            return Drawing(np.asarray(image), _palette_of(image))
        if image.mode in DEEP_MODES or (image.mode in ("L", "RGB") and not image.has_transparency_data):
            return Drawing.of(np.asarray(image))
        return Drawing.of(np.asarray(image.convert("L" if image.mode == "1" else "RGBA")))


def _palette_of(image: Image.Image) -> np.ndarray:
    image.apply_transparency()
    entries = np.array(image.getpalette("RGBA"), np.int64).reshape(-1, 4)
    return np.pad(ink(*entries.T), (0, 256 - len(entries)), constant_values=OPAQUE) | _INDICES


def _read_plain_png(path: Path) -> Drawing | None:
    """Nearly every mask is a whole 8-bit grey or palette PNG, which FFmpeg decodes twice as fast as Pillow."""
    import av

    with suppress(OSError, av.FFmpegError):  # Pillow then says what is wrong
        with io.FileIO(path) as file:  # unbuffered, which saves half of the system calls
            data = file.read()
        if data[1:4] != b"PNG" or data[24:26] not in (b"\x08\x00", b"\x08\x03") or data[-8:-4] != b"IEND":
            return None
        if b"eXIf" in data or b"acTL" in data:  # turned, or animated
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
                if not palette:
                    return Drawing(pixels, _GREYS)
                argb = palette[0].view(np.uint32).astype(np.int64)
                return Drawing(pixels, argb << 8 & COLOUR_BITS | argb >> 24 | _INDICES)
    return None


def parse_ink(text: object) -> int:
    """A grey level such as 128, or a colour such as `#808080`, as an opaque ink."""
    word = str(text).strip()
    if word.isdecimal() and int(word) < 256:
        return int(_GREYS[int(word)])
    with suppress(ValueError, TypeError):
        return ink(*bytes.fromhex(word.removeprefix("#")))  # type: ignore[call-arg]
    raise BgbenchError(f"'{word}' is neither a grey level from 0 to 255 nor a colour such as '#e0e0c0'.")


def spell_ink(value: int) -> str:
    red, green, blue, _ = channels(np.array(value)).tolist()
    return str(red) if red == green == blue else f"#{red:02x}{green:02x}{blue:02x}"
