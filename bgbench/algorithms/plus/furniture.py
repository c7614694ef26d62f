"""Moved furniture: a still region that a larger figure left behind, in colours that the model has at that spot.

Someone who stops was not left behind, and a parcel that is put down brings colours of its own. Both stay.
"""

import numpy as np

from bgbench.algorithms.colour import ColourSpace, to_rgb
from bgbench.algorithms.regions import REGION, ROW, START, STOP, areas, find_runs, paint_runs
from bgbench.kernels.jit import kernel
from bgbench.kernels.lanes import LANES, where
from bgbench.kernels.views import wide

_BINS = (15, 15, 6)  # two chromas in steps of 0.2, and brightness in octaves
_LEAST_AREA = 30  # pixels; fewer make no histogram
_RESTING, _FAMILIAR = 0.75, 0.6  # shares of a region's pixels


@kernel
def _count_left_behind(
    runs: np.ndarray, sizes: np.ndarray, mask: np.ndarray, stillness: np.ndarray, wait: int, largest: np.ndarray
) -> np.ndarray:
    """Keeps, in `largest`, the largest region that each pixel has been part of since it became foreground."""
    for y in range(len(mask)):
        for x in range(0, mask.shape[1], LANES):
            wide(largest)[y, x] = where(wide(mask)[y, x] != 0, wide(largest)[y, x], 0)
    counts = np.zeros(len(sizes))
    for run in range(len(runs)):
        y, region = runs[run, ROW], runs[run, REGION]
        size, count = np.int32(sizes[region]), 0
        for x in range(np.uint32(runs[run, START]), np.uint32(runs[run, STOP])):
            largest[y, x] = max(largest[y, x], size)
            count += (stillness[y, x] >= wait) & (largest[y, x] >= 2 * size)
        counts[region] += count
    return counts


def _histogram(rgb: np.ndarray) -> np.ndarray:
    red, green, blue = rgb.reshape(-1, 3).T.astype(np.float32)
    total = red + green + blue + 30  # the offset calms chroma in the dark
    places = 7.5 + 5 * (green - blue) / total, 7.5 + 2.9 * (green + blue - 2 * red) / total, np.log2(total / 30)
    bins = np.ravel_multi_index([place.astype(int) for place in places], _BINS, mode="clip")
    return np.bincount(bins, minlength=int(np.prod(_BINS))) / max(len(bins), 1)


def _was_there_before(region: np.ndarray, frame: np.ndarray, space: ColourSpace, means: np.ndarray) -> bool:
    """Whether most of its colours are ones that set this spot of the model apart from the rest of the scene."""
    step = max(len(region) // 100, 1)
    elsewhere = means[:, ::step, ::step][:, ~region[::step, ::step]]
    here, usual = (_histogram(to_rgb(colours[:, None], space)) for colours in (means[:, region], elsewhere))
    seen = _histogram(frame[region])
    return bool(seen[(here > 3 * usual) & (here > seen / 10)].sum() > _FAMILIAR)


def mark_furniture(
    mask: np.ndarray,
    stillness: np.ndarray,
    wait: int,
    largest: np.ndarray,
    frame: np.ndarray,
    space: ColourSpace,
    means: np.ndarray,
    chosen: np.ndarray,
) -> None:
    runs = find_runs(mask, 1, True)
    sizes = areas(runs)
    resting = _count_left_behind(runs, sizes.astype(np.float64), mask, stillness, wait, largest)
    for index in np.flatnonzero((resting > _RESTING * sizes) & (sizes >= _LEAST_AREA)):
        region = np.zeros(mask.shape, bool)
        paint_runs(region.view(np.uint8), runs, np.arange(len(sizes)) == index, 1)
        largest[region] = 0  # it is judged once
        if _was_there_before(region, frame, space, means):
            chosen |= region
