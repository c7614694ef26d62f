"""Haines and Xiang's shadow-insensitive colour space: damped luminance, and chroma relative to it."""

import math
from typing import NamedTuple

import numpy as np

from bgbench.kernels.jit import inline, kernel
from bgbench.kernels.lanes import LANES, Value, f32, to_float, to_int16
from bgbench.kernels.views import triples, wide

Colour = tuple[Value, Value, Value]

# Neither offset changes a distance. They keep running means of black and grey from decaying into denormals.
_BLACK = f32(1e-6)
NEUTRAL = f32(0.5)
_COMPRESSION_CHROMA = f32(3)


class ColourSpace(NamedTuple):
    """Factors on sums and differences of 8-bit values."""

    luminance: np.float32
    green_blue: np.float32
    cyan_red: np.float32
    floor: np.float32


def colour_space(luminance_weight: float, noise_floor: float) -> ColourSpace:
    unit_volume = 0.7176 * luminance_weight ** (-1 / 3)
    sum_per_luminance = 255 * math.sqrt(3)
    return ColourSpace(
        luminance=f32(luminance_weight * unit_volume / sum_per_luminance),
        green_blue=f32(unit_volume * math.sqrt(3 / 2)),
        cyan_red=f32(unit_volume * math.sqrt(3 / 6)),
        floor=f32(noise_floor * sum_per_luminance),
    )


@inline
def read_rgb(frame: Value, y: int, x: int) -> Colour:
    return to_float(frame[y, x, 0]), to_float(frame[y, x, 1]), to_float(frame[y, x, 2])


@inline
def channel_sum(frame: Value, y: int, x: int) -> Value:
    """As int16."""
    return to_int16(frame[y, x, 0]) + to_int16(frame[y, x, 1]) + to_int16(frame[y, x, 2])


@inline
def transform(rgb: Colour, space: ColourSpace) -> Colour:
    red, green, blue = rgb
    total = red + green + blue
    relative = f32(1) / max(total, space.floor)
    return (
        total * space.luminance + _BLACK,
        (green - blue) * relative * space.green_blue + NEUTRAL,
        (green + blue - red - red) * relative * space.cyan_red + NEUTRAL,
    )


@inline
def chroma_of(rgb: Colour) -> Value:
    """The gap between a pixel's largest and smallest 8-bit channel."""
    return max(max(rgb[0], rgb[1]), rgb[2]) - min(min(rgb[0], rgb[1]), rgb[2])


@inline
def looks_grey(chroma: Value, pixels: Value) -> Value:
    """Whether a sample of this many pixels, with this sum of `chroma_of`, has only the colour of compression."""
    return chroma <= _COMPRESSION_CHROMA * pixels


@kernel
def is_grey(frame: np.ndarray) -> bool:
    chroma, pixels = f32(0), f32(0)
    for y in range(0, len(frame), max(len(frame) // 16, 1)):
        for x in range(0, frame.shape[1], max(frame.shape[1] // 16, 1)):
            chroma += chroma_of(read_rgb(frame, y, x))
            pixels += f32(1)
    return looks_grey(chroma, pixels)


def to_rgb(colour: np.ndarray, space: ColourSpace) -> np.ndarray:
    """The inverse of `transform`, from (3, H, W) floats to an (H, W, 3) image."""
    total = colour[0] / space.luminance
    green_blue = (colour[1] - NEUTRAL) * np.maximum(total, space.floor) / space.green_blue
    cyan_red = (colour[2] - NEUTRAL) * np.maximum(total, space.floor) / space.cyan_red
    red = (total - cyan_red) / 3
    rgb = np.dstack([red, (total - red + green_blue) / 2, (total - red - green_blue) / 2])
    return np.rint(rgb.clip(0, 255)).astype(np.uint8)


@inline
def colour_at(planes: Value, y: int, x: int) -> Colour:
    return planes[y, 0, x], planes[y, 1, x], planes[y, 2, x]


@inline
def transform_row(frame: np.ndarray, y: int, start: int, stop: int, space: ColourSpace, ring: np.ndarray) -> None:
    """Put columns from `start` to `stop` of row y in `ring[y & 3, channel, LANES + x]`. The border repeats."""
    height, width = frame.shape[:2]
    pixels, planes, slot = triples(frame), wide(ring), y & 3
    for column in range(start, stop, LANES):
        x = min(column, width - LANES)
        colour = transform(read_rgb(pixels, min(max(y, 0), height - 1), x), space)
        planes[slot, 0, LANES + x], planes[slot, 1, LANES + x], planes[slot, 2, LANES + x] = colour
    for channel in range(3):
        ring[slot, channel, LANES - 1] = ring[slot, channel, LANES]
        ring[slot, channel, LANES + width] = ring[slot, channel, LANES + width - 1]
