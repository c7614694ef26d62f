"""Connected regions of a mask, found on runs of pixels: many times faster than labelling every pixel."""

from collections.abc import Callable

import numpy as np

from bgbench.kernels.jit import inline, kernel
from bgbench.kernels.lanes import LANES, any_lane
from bgbench.kernels.views import wide

ROW, START, STOP, REGION = range(4)


@inline
def _root(runs: np.ndarray, run: int) -> int:
    while runs[run, REGION] != run:
        runs[run, REGION] = runs[runs[run, REGION], REGION]
        run = runs[run, REGION]
    return run


@inline
def _skip(pixels: np.ndarray, y: int, x: int, value: int) -> int:
    """The first column from x on that does not hold `value`."""
    width = pixels.shape[1]
    while x + LANES <= width and not any_lane(wide(pixels)[y, x] != value):
        x += LANES
    while x < width and pixels[y, x] == value:
        x += 1
    return x


@kernel
def find_runs(pixels: np.ndarray, value: int, diagonal: bool) -> np.ndarray:
    """Every horizontal run of `value` in a 0/1 uint8 image. Its REGION is the index of its region's first run."""
    height, width = pixels.shape
    runs = np.empty((height * (width // 2 + 1), 4), np.int32)
    count = above = 0
    for y in range(height):
        row_start = count
        x = _skip(pixels, y, 0, 1 - value)
        while x < width:
            stop = _skip(pixels, y, x, value)
            runs[count, ROW], runs[count, START], runs[count, STOP], runs[count, REGION] = y, x, stop, count
            while above < row_start and runs[above, STOP] + diagonal <= x:
                above += 1
            for other in range(above, row_start):
                if runs[other, START] >= stop + diagonal:
                    break
                mine, theirs = _root(runs, count), _root(runs, other)
                runs[max(mine, theirs), REGION] = min(mine, theirs)
            count += 1
            x = _skip(pixels, y, stop, 1 - value)
        above = row_start
    for run in range(count):
        runs[run, REGION] = runs[runs[run, REGION], REGION]
    return runs[:count]


@kernel
def paint_runs(pixels: np.ndarray, runs: np.ndarray, regions: np.ndarray, value: int) -> None:
    """Set the runs whose region is true in `regions`."""
    for run in range(len(runs)):
        if regions[runs[run, REGION]]:
            for x in range(runs[run, START], runs[run, STOP]):
                pixels[runs[run, ROW], x] = value


def areas(runs: np.ndarray) -> np.ndarray:
    return np.bincount(runs[:, REGION], runs[:, STOP] - runs[:, START])


@kernel
def _measure(runs: np.ndarray) -> np.ndarray:
    """At each region's index: left, top, right and bottom, and its area. Other rows are zero."""
    found = np.zeros((len(runs), 5), np.int64)
    for run in range(len(runs)):
        y, start, stop, region = runs[run, ROW], runs[run, START], runs[run, STOP], runs[run, REGION]
        if region == run:
            found[run, 0], found[run, 1] = start, y
        found[region, 0], found[region, 2] = min(found[region, 0], start), max(found[region, 2], stop)
        found[region, 3] = y + 1
        found[region, 4] += stop - start
    return found


def box_areas(runs: np.ndarray) -> np.ndarray:
    """Of the box around each region."""
    left, top, right, bottom, _ = _measure(runs).T
    return (right - left) * (bottom - top)


def boxes_and_areas(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of its 8-connected regions. A box is left, top, right and bottom, with the last two just outside it."""
    found = _measure(find_runs(np.ascontiguousarray(mask).view(np.uint8), 1, True))
    found = found[found[:, 4] > 0]
    return found[:, :4], found[:, 4]


def drop_small_regions(
    mask: np.ndarray, min_area: float, measure: Callable[[np.ndarray], np.ndarray] = areas
) -> np.ndarray:
    """In place, with 8-connected regions."""
    pixels = mask.view(np.uint8)
    runs = find_runs(pixels, 1, True)
    paint_runs(pixels, runs, measure(runs) < min_area, 0)
    return mask


def holes(mask: np.ndarray) -> np.ndarray:
    """The 4-connected background that does not reach the border."""
    height, width = mask.shape
    runs = find_runs(mask.view(np.uint8), 0, False)
    at_border = (runs[:, ROW] == 0) | (runs[:, ROW] == height - 1) | (runs[:, START] == 0) | (runs[:, STOP] == width)
    enclosed = np.ones(len(runs), bool)
    enclosed[runs[at_border, REGION]] = False
    found = np.zeros_like(mask)
    paint_runs(found.view(np.uint8), runs, enclosed, 1)
    return found
