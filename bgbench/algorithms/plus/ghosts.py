"""Ghosts: still regions of foreground whose outline has edges in the model and none in the frame."""

import numpy as np

from bgbench.algorithms.colour import NEUTRAL, Colour, ColourSpace, channel_sum, read_rgb, transform
from bgbench.algorithms.regions import REGION, ROW, START, STOP, areas, find_runs, paint_runs
from bgbench.kernels.jit import inline, kernel
from bgbench.kernels.lanes import LANES, where
from bgbench.kernels.threads import claim
from bgbench.kernels.views import triples, wide

LONGEST_STILLNESS = 32_000  # frames, in int16
_GAP = 2  # pixels across an outline, whose exact place is uncertain
_UNCHANGED = 30  # summed over channels


@kernel
def count_stillness(
    bands: np.ndarray, frame: np.ndarray, mask: np.ndarray, anchor: np.ndarray, ages: np.ndarray
) -> None:
    """Count the frames for which each foreground pixel has kept the brightness in `anchor`."""
    pixels = triples(frame)
    for top, bottom in claim(bands):
        for y in range(top, bottom):
            for x in range(0, frame.shape[1], LANES):
                now = channel_sum(pixels, y, x)
                kept = (abs(now - wide(anchor)[y, x]) <= _UNCHANGED) & (wide(mask)[y, x] != 0)
                wide(anchor)[y, x] = where(kept, wide(anchor)[y, x], now)
                wide(ages)[y, x] = where(kept, min(wide(ages)[y, x], LONGEST_STILLNESS) + 1, 0)


@inline
def _contrast(a: Colour, b: Colour) -> float:
    """Chroma is weighted by brightness, which undoes its noise in the dark."""
    total = abs(a[0] - b[0])
    for c in (1, 2):
        total += abs((a[c] - NEUTRAL) * a[0] - (b[c] - NEUTRAL) * b[0])
    return total


@inline
def _known(means: np.ndarray, y: int, x: int) -> Colour:
    return means[0, y, x], means[1, y, x], means[2, y, x]


@kernel
def _outline_edges(
    runs: np.ndarray, mask: np.ndarray, width: int, frame: np.ndarray, space: ColourSpace, means: np.ndarray
) -> np.ndarray:
    """For each region, along its border with background: the edges in the frame, in the model, and their number."""
    votes = np.zeros((len(runs), 3))
    height = len(mask)
    for run in range(len(runs)):
        y = runs[run, ROW]
        for x in range(runs[run, START], runs[run, STOP]):
            for dy, dx in ((0, 1), (0, -1), (1, 0), (-1, 0)):
                out_y, out_x, in_y, in_x = (y + _GAP * dy, x + _GAP * dx, y - (_GAP - 1) * dy, x - (_GAP - 1) * dx)
                if (
                    min(min(out_y, in_y), min(out_x, in_x)) < 0
                    or max(out_y, in_y) >= height
                    or max(out_x, in_x) >= width
                ):
                    continue
                if mask[y + dy, x + dx] or mask[out_y, out_x]:
                    continue
                seen = (transform(read_rgb(frame, in_y, in_x), space), transform(read_rgb(frame, out_y, out_x), space))
                known = _known(means, in_y, in_x), _known(means, out_y, out_x)
                in_frame, in_model = _contrast(seen[0], seen[1]), _contrast(known[0], known[1])
                votes[runs[run, REGION], 0] += in_frame
                votes[runs[run, REGION], 1] += in_model
                votes[runs[run, REGION], 2] += 1
    return votes


def mark_ghosts(
    still: np.ndarray,
    mask: np.ndarray,
    width: int,
    frame: np.ndarray,
    space: ColourSpace,
    means: np.ndarray,
    ratio: float,
    ghosts: np.ndarray,
) -> None:
    runs = find_runs(still.view(np.uint8), 1, True)
    if len(runs):
        sizes = areas(runs)
        in_frame, in_model, points = _outline_edges(runs, mask, width, frame, space, means)[: len(sizes)].T
        # The plain inside of a moving object is still too, but has next to no border with the background.
        paint_runs(ghosts, runs, (in_frame < ratio * in_model) & (points >= np.maximum(np.sqrt(sizes), 8)), 1)
