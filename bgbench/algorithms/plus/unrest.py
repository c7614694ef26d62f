"""Restless places, such as leaves and water, where the model keeps raising alarms that come to nothing.

Foreground needs more evidence there, and is not held back from the model.
"""

import numpy as np

from bgbench.kernels.jit import inline, kernel
from bgbench.kernels.lanes import LANES, Value, any_lane, counting_from, f32, where
from bgbench.kernels.threads import claim
from bgbench.kernels.views import wide

CELL = LANES // 2  # the side of a square of pixels that share these fields:
ALARMS = 0  # the usual share of its free pixels whose own evidence says foreground
DOUBT = 1  # what is added to its evidence
COVERED = 2  # frames for which most of it has been in the mask
FIELDS = 3
_HARMLESS, _TELLING, _RESTLESS = 0.01, 0.03, 0.05  # levels of ALARMS


@inline
def _spread(cells: np.ndarray, field: int, y: int, x: int) -> Value:
    """A field for the block of pixels at (y, x), which lies in two cells."""
    row, column = y // CELL, x // CELL
    return where(counting_from(0) < CELL, cells[field, row, column], cells[field, row, column + 1])


@kernel
def add_doubt(bands: np.ndarray, cells: np.ndarray, evidence: np.ndarray) -> None:
    for top, bottom in claim(bands):
        for first in range(top, bottom, CELL):
            for x in range(0, evidence.shape[1], LANES):
                doubt = _spread(cells, DOUBT, first, x)
                for y in range(first, min(first + CELL, bottom) if any_lane(doubt > f32(0)) else first):
                    wide(evidence)[y, x] += doubt


@kernel
def count_alarms(
    bands: np.ndarray, evidence: np.ndarray, held: np.ndarray, frames: int, rate: float, cells: np.ndarray
) -> None:
    """Learn from one frame that stands for so many `frames`. Its `evidence` has the doubt in it."""
    height, width = evidence.shape
    sums = np.empty((2, width), np.float32)
    for top, bottom in claim(bands):
        for first in range(top, bottom, CELL):
            row, rows = first // CELL, min(CELL, height - first)
            sums[:] = 0
            for y in range(first, first + rows):
                for x in range(0, width, LANES):
                    free = where(wide(held)[y, x] == 0, f32(1), f32(0))
                    wide(sums)[0, x] += where(wide(evidence)[y, x] < _spread(cells, DOUBT, y, x), free, f32(0))
                    wide(sums)[1, x] += free
            for column in range(width // CELL):
                alarms = pixels = 0.0
                for x in range(column * CELL, (column + 1) * CELL):
                    alarms, pixels = alarms + sums[0, x], pixels + sums[1, x]
                cells[ALARMS, row, column] += rate * (alarms + 1e-6 - pixels * cells[ALARMS, row, column]) / CELL**2
                cells[COVERED, row, column] = cells[COVERED, row, column] + frames if 2 * pixels < rows * CELL else 0


@kernel
def renew_doubt(cells: np.ndarray, weight: float) -> None:
    """From the alarms in each cell and the eight around it."""
    _, rows, columns = cells.shape
    for row in range(rows):
        for column in range(columns):
            total = 0.0
            for y in range(row - 1, row + 2):
                for x in range(column - 1, column + 2):
                    total += cells[ALARMS, min(max(y, 0), rows - 1), min(max(x, 0), columns - 1)]
            excess = total / 9 - _HARMLESS
            cells[DOUBT, row, column] = weight * np.log1p(excess / _TELLING) if excess > 0 else 0


@kernel
def release(cells: np.ndarray, held: np.ndarray) -> None:
    """Clear `held` in restless cells."""
    for row in range(cells.shape[1]):
        for column in range(cells.shape[2]):
            if cells[ALARMS, row, column] > _RESTLESS:
                held[row * CELL : (row + 1) * CELL, column * CELL : (column + 1) * CELL] = 0


def covered_for(frames: float, cells: np.ndarray, mask: np.ndarray) -> np.ndarray | int:
    """The part of `mask` in cells that it has covered for so long; 0 if there is none."""
    overdue = cells[COVERED] >= frames
    return mask & overdue.repeat(CELL, axis=0).repeat(CELL, axis=1)[: len(mask)] if overdue.any() else 0
