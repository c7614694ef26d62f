"""What the network sees of each pixel: twenty bytes, with 128 for zero. A change here needs new weights."""

from typing import NamedTuple

import numpy as np

from bgbench.algorithms.colour import Colour, read_rgb
from bgbench.algorithms.net.memory import COUNT, FLIPS, JOLT, PEAK, RECENT, USUAL, brightness, distance, kept_colour
from bgbench.kernels.jit import inline, kernel
from bgbench.kernels.lanes import LANES, Value, f32, sqrt, to_int32, where
from bgbench.kernels.maths import log2
from bgbench.kernels.threads import claim
from bgbench.kernels.views import triples, wide

PLANES = 20
ZERO = 128
ODDITY = 15  # the plane that has the distance from the kept colour, over what is usual there
_WORDS = PLANES // 4
_DARK = f32(24)  # added to brightness before a ratio is taken


class Sources(NamedTuple):
    frame: np.ndarray
    last_frame: np.ndarray
    memory: np.ndarray
    gain: Colour  # still to be applied to the kept colour
    odds: np.ndarray  # the DP-GMM's evidence
    blind: np.ndarray  # the brightness of the DP-GMM's background


@inline
def _squeezed(levels: Value) -> Value:
    """0..765 as 0..1, finely near zero."""
    return log2(f32(1) + levels * f32(1 / 12)) * f32(1 / 6)


@inline
def _signed(levels: Value) -> Value:
    size = _squeezed(abs(levels))
    return where(levels < f32(0), -size, size)


@inline
def _byte(value: Value) -> Value:
    return to_int32(min(max(value * f32(127) + f32(ZERO + 0.5), f32(0)), f32(255)))


@inline
def _word(a: Value, b: Value, c: Value, d: Value) -> Value:
    return _byte(a) | (_byte(b) << 8) | (_byte(c) << 16) | (_byte(d) << 24)


@inline
def _chroma(colour: Colour) -> tuple[Value, Value]:
    return f32(2) * (colour[0] - colour[2]), f32(2) * colour[1] - colour[0] - colour[2]


@inline
def _slopes(ring: Value, which: int, y: int, x: int) -> tuple[Value, Value]:
    at = LANES + x
    across = ring[y & 3, which, at + 1] - ring[y & 3, which, at - 1]
    return across, ring[(y + 1) & 3, which, at] - ring[(y - 1) & 3, which, at]


@inline
def _read_brightness(given: Sources, y: int, ring: np.ndarray) -> None:
    """Of the frame and of the kept background. The border repeats."""
    height, width = given.frame.shape[:2]
    row, slot = min(max(y, 0), height - 1), y & 3
    for x in range(0, width, LANES):
        wide(ring)[slot, 0, LANES + x] = brightness(read_rgb(triples(given.frame), row, x))
        wide(ring)[slot, 1, LANES + x] = brightness(kept_colour(wide(given.memory), row, x, given.gain))
    for which in range(2):
        ring[slot, which, LANES - 1] = ring[slot, which, LANES]
        ring[slot, which, LANES + width] = ring[slot, which, LANES + width - 1]


@inline
def _describe(given: Sources, ring: Value, y: int, x: int, words: Value) -> None:
    memory = wide(given.memory)
    seen, kept = read_rgb(triples(given.frame), y, x), kept_colour(memory, y, x, given.gain)
    level, kept_level = brightness(seen), brightness(kept)
    hue, kept_hue = _chroma(seen), _chroma(kept)
    ratio = (level + _DARK) / (kept_level + _DARK)
    gap, usual = distance(seen, kept), memory[y, USUAL, x]
    slopes, kept_slopes = _slopes(ring, 0, y, x), _slopes(ring, 1, y, x)
    words[0, x] = _word(
        level * f32(1 / 765) - f32(0.5),
        kept_level * f32(1 / 765) - f32(0.5),
        hue[0] * f32(1 / 512),
        _squeezed(memory[y, JOLT, x]),
    )
    words[1, x] = _word(
        _signed(level - kept_level),
        _signed(hue[0] - kept_hue[0]),
        _signed(f32(2) * (hue[1] - kept_hue[1])),
        log2(ratio) * f32(1 / 3),
    )
    words[2, x] = _word(
        min(max(wide(given.odds)[y, x], f32(-12)), f32(12)) * f32(-1 / 24),
        _squeezed(abs(level - wide(given.blind)[y, x])),
        _squeezed(distance(seen, read_rgb(triples(given.last_frame), y, x))),
        _squeezed(abs(level - memory[y, RECENT, x])),
    )
    words[3, x] = _word(
        sqrt(memory[y, FLIPS, x]),
        _squeezed(f32(2) * usual),
        _squeezed(memory[y, PEAK, x]),
        log2(f32(1) + gap / (usual + f32(3))) * f32(1 / 6),
    )
    # Other light scales edges and chroma alike, and an object does not. A ghost has its edges in the kept picture.
    words[4, x] = _word(
        _squeezed(abs(slopes[0]) + abs(slopes[1])) - _squeezed(abs(kept_slopes[0]) + abs(kept_slopes[1])),
        _squeezed(abs(slopes[0] - ratio * kept_slopes[0]) + abs(slopes[1] - ratio * kept_slopes[1])),
        _squeezed(abs(hue[0] - ratio * kept_hue[0]) + f32(2) * abs(hue[1] - ratio * kept_hue[1])),
        f32(0.5) - log2(memory[y, COUNT, x] + f32(1)) * f32(1 / 12),
    )


@kernel
def describe_rows(bands: np.ndarray, given: Sources, planes: np.ndarray) -> None:
    """`planes` is (rows, columns, PLANES) of bytes, seen as (rows, columns × words) of int32."""
    width = given.frame.shape[1]
    ring, words = np.empty((4, 2, width + 2 * LANES), np.float32), np.empty((_WORDS, width), np.int32)
    for top, bottom in claim(bands):
        for y in range(top - 2, bottom):
            _read_brightness(given, y + 1, ring)
            if y >= top:
                for x in range(0, width, LANES):
                    _describe(given, wide(ring), y, x, wide(words))
                row = planes[y]
                for x in range(width):
                    for word in range(_WORDS):
                        row[x * _WORDS + word] = words[word, x]
