"""What a frame's pixels share (section 2.4): the prior, the change in lighting, and whether it is grey.

All three come from a fixed sample of pixels, so that the frame and the model are each walked only once.
"""

import numpy as np

from bgbench.algorithms.colour import Colour, ColourSpace, chroma_of, looks_grey, transform
from bgbench.algorithms.dpgmm.pixel import Scene
from bgbench.algorithms.lattice import lattice
from bgbench.kernels.jit import inline
from bgbench.kernels.lanes import LANES, Value, f32, padded, to_int32, where

SAMPLED_BLOCKS = 233
SCENE_FIELDS, GAIN, GREY = 8, 6, 7
TOTALS = 8  # three sums, three sums of squares, chroma, pixels
_BINS_PER_UNIT = 512
_RATIOS = 8 * _BINS_PER_UNIT  # no pair of luminances that passes the paper's test has a larger ratio
RATIO_BINS = 2 * _RATIOS
_LEAST_NEAR, _LEAST_FAR = 20, 10  # one in this many of the sample
_AGREEMENT = f32(0.7)  # the share of usable pixels that must be within a tenth of a large gain
_CLIPPED = f32(250)
_DARK = f32(8 / 255)
_SAME_COLOUR = f32(0.2)
_KERNEL_SCALE = f32(8 / 255 * _BINS_PER_UNIT)
_LEAST_VARIANCE = f32(0.001)


def sampled_blocks(height: int, width: int) -> np.ndarray:
    """Block numbers spread evenly over the frame."""
    per_row = padded(width) // LANES
    if height * per_row <= SAMPLED_BLOCKS:
        return np.arange(height * per_row)
    rows, columns = lattice(SAMPLED_BLOCKS, height, per_row).T
    return rows * per_row + columns


@inline
def inspect(known: Colour, rgb: Colour, space: ColourSpace) -> tuple[Colour, Value, Value]:
    """A pixel's colour, its chroma, and its bin: that of its luminance over the `known` one, or 0 if it is unusable.

    A pixel that has kept its hue, but is too far from the model for the paper's test, is in the second half.
    """
    x = transform(rgb, space)
    hue_gap = abs(x[1] - known[1]) + abs(x[2] - known[2])
    is_near = abs(x[0] - known[0]) + hue_gap < _SAME_COLOUR
    is_lit = min(x[0], known[0]) > _DARK
    is_clipped = max(max(rgb[0], rgb[1]), rgb[2]) > _CLIPPED
    is_far = ~is_near & ~is_clipped & (min(x[0], known[0]) > _DARK / f32(4)) & (hue_gap < _SAME_COLOUR)
    ratio = min(x[0] / max(known[0], _DARK / f32(4)) * f32(_BINS_PER_UNIT) + f32(0.5), f32(_RATIOS - 1))
    return x, chroma_of(rgb), to_int32(where(is_near & is_lit, ratio, where(is_far, ratio + f32(_RATIOS), f32(0))))


@inline
def _mode(histogram: np.ndarray, usable: int) -> Value:
    """Of the first half, by mean shift from the median."""
    median = below = 0
    while 2 * below < usable:
        median += 1
        below += histogram[median]
    mode = f32(median)
    for _ in range(32):
        mass = moment = f32(0)
        reach = f32(3) * _KERNEL_SCALE
        for ratio in range(max(int(mode - reach) + 1, 1), min(int(mode + reach) + 1, _RATIOS)):
            offset = (f32(ratio) - mode) / _KERNEL_SCALE
            pull = f32(histogram[ratio]) / (f32(1) + offset * offset)
            mass += pull
            moment += pull * offset
        shift = _KERNEL_SCALE * moment / mass
        mode += shift
        if abs(shift) < f32(0.001 * _BINS_PER_UNIT):
            break
    return mode


@inline
def _count(histogram: np.ndarray, start: int, stop: int) -> int:
    total = 0
    for index in range(start, stop):
        total += histogram[index]
    return total


@inline
def lighting_gain(histogram: np.ndarray, pixels: int) -> Value:
    """The mode of the luminance ratios. It adds the histogram's second half to the first.

    The paper looks only at pixels that are still near the model. After a large change of light there are next to
    none, and those few mislead. So a gain that most of the frame agrees on comes first.
    """
    near = _count(histogram, 1, _RATIOS)
    gain = _mode(histogram, near) if near >= max(8, pixels // _LEAST_NEAR) else f32(_BINS_PER_UNIT)
    far = pixels - histogram[0] - near
    if far >= max(8, pixels // _LEAST_FAR):
        for ratio in range(1, _RATIOS):
            histogram[ratio] += histogram[_RATIOS + ratio]
        mode = _mode(histogram, _count(histogram, 1, _RATIOS))
        agreeing = _count(histogram, max(int(mode * f32(0.9)), 1), min(int(mode * f32(1.1)) + 1, _RATIOS))
        if f32(agreeing) >= _AGREEMENT * f32(near + far) and abs(mode - gain) > f32(0.1) * gain:
            gain = mode
    return gain / f32(_BINS_PER_UNIT)


@inline
def summarise(totals: np.ndarray, histogram: np.ndarray, lighting: bool, scene: np.ndarray) -> None:
    pixels = totals[7]
    for c in range(3):
        mean = totals[c] / pixels
        scene[c] = mean
        scene[3 + c] = max(totals[3 + c] / pixels - mean * mean, _LEAST_VARIANCE)
    scene[GAIN] = lighting_gain(histogram, int(pixels)) if lighting else f32(1)
    scene[GREY] = f32(1) if looks_grey(totals[6], pixels) else f32(0)


@inline
def contributions(x: Colour, chroma: Value) -> tuple[Value, ...]:
    """What a pixel adds to each of the totals but the last."""
    return x[0], x[1], x[2], x[0] * x[0], x[1] * x[1], x[2] * x[2], chroma


@inline
def read_scene(scene: np.ndarray) -> Scene:
    return Scene((scene[0], scene[1], scene[2]), (scene[3], scene[4], scene[5]), scene[GAIN], scene[GREY] > f32(0))
