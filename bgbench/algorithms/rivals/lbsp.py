"""Local binary similarity patterns, and SuBSENSE's match of a pixel with its samples. All in int16 lanes."""

from typing import NamedTuple

import numpy as np

from bgbench.algorithms.rivals.samples import MARGIN, fetch_ahead
from bgbench.kernels.jit import inline, kernel
from bgbench.kernels.lanes import LANES, Value, any_lane, count_bits, count_lanes, counting_from, to_int16, where
from bgbench.kernels.threads import claim
from bgbench.kernels.views import wide

PATTERN, FIELDS = 3, 6  # three colours, then their three patterns
_DIRECTIONS = ((-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1))
_HIGHEST_THRESHOLD = 85


class Texture(NamedTuple):
    slope: int  # the threshold, in 256ths of the reference value
    shift: int  # what the frames' share of texture has added to it
    grey: bool


@inline
def pattern(planes: Value, y: int, c: int, x: int, reference: Value, texture: Texture) -> Value:
    """A bit for each of the 16 points around (y, x) that differs from `reference` by more than its threshold."""
    first = (reference * texture.slope + 128) >> 8
    threshold = min(max(first + texture.shift, (first + 3) >> 2), _HIGHEST_THRESHOLD)
    bits = reference & 0
    for dy, dx in _DIRECTIONS:
        for reach in (1, 2):
            bits = bits + bits + to_int16(abs(planes[y + reach * dy, c, x + reach * dx] - reference) > threshold)
    return bits


@kernel
def describe(bands: np.ndarray, planes: np.ndarray, width: int, texture: Texture, textured: np.ndarray) -> None:
    """Fills the pattern planes, and counts each row's pixels that have texture."""
    view = wide(planes)
    for top, bottom in claim(bands):
        for y in range(top, bottom):
            textured[y] = 0
            for x in range(0, width, LANES):
                row, column = MARGIN + y, LANES + x
                set_bits = view[row, 0, column] & 0
                for c in range(3):
                    view[row, PATTERN + c, column] = bits = pattern(view, row, c, column, view[row, c, column], texture)
                    set_bits += count_bits(bits)
                textured[y] += count_lanes((set_bits >= (6 if texture.grey else 4)) & (counting_from(x) < width))


@inline
def match(
    planes: Value,
    y: int,
    x: int,
    bank: Value,
    slots: int,
    block: int,
    limits: tuple[Value, Value],
    needed: int,
    texture: Texture,
) -> tuple[Value, Value, Value]:
    """Each lane's matches, up to `needed`, and their least combined and least pattern distance."""
    total_limit, pattern_limit = 3 * limits[0], 3 * limits[1]
    channel_limit = limits[0] if texture.grey else total_limit >> 1
    matches = total_limit & 0
    least_total, least_pattern = matches + 3 * 255, matches + 3 * 16
    for slot in range(slots):
        fetch_ahead(bank, slot, block, FIELDS)
        gaps = (
            abs(planes[y, 0, x] - bank[slot, block, 0, 0]),
            abs(planes[y, 1, x] - bank[slot, block, 1, 0]),
            abs(planes[y, 2, x] - bank[slot, block, 2, 0]),
        )
        good = (matches < needed) & (gaps[0] + gaps[1] + gaps[2] <= total_limit)
        total = patterns = matches & 0
        for c in range(3):
            if not any_lane(good):
                break
            known = bank[slot, block, PATTERN + c, 0]
            about_sample = pattern(planes, y, c, x, bank[slot, block, c, 0], texture)
            distance = (count_bits(planes[y, PATTERN + c, x] ^ known) + count_bits(about_sample ^ known)) >> 1
            combined = min(gaps[c] + 15 * (distance >> (2 if texture.grey else 1)), 255)
            total, patterns = total + combined, patterns + distance
            good &= (combined <= channel_limit) & (total <= total_limit) & (patterns <= pattern_limit)
        least_total = where(good, min(least_total, total), least_total)
        least_pattern = where(good, min(least_pattern, patterns), least_pattern)
        matches += to_int16(good)
        if not any_lane(matches < needed):
            break
    return matches, least_total, least_pattern
