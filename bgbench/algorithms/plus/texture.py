"""Camouflage: an object of the background's colour still has other edges than the background."""

import numpy as np

from bgbench.algorithms.colour import channel_sum
from bgbench.kernels.jit import inline, kernel
from bgbench.kernels.lanes import LANES, Value, f32, to_float, where
from bgbench.kernels.threads import claim
from bgbench.kernels.views import triples, wide

_QUIET = f32(3)  # summed over channels: the least change of gradient that is taken as usual
_UNUSUAL = f32(3)  # times the usual change


@inline
def _residual(frame: np.ndarray, known: np.ndarray, y: int, x: int) -> Value:
    return to_float(channel_sum(triples(frame), y, x)) - wide(known)[y, x]


@kernel
def weigh_edges(
    bands: np.ndarray,
    frame: np.ndarray,
    known: np.ndarray,
    held: np.ndarray,
    strength: np.float32,
    rate: np.float32,
    usual: np.ndarray,
    evidence: np.ndarray,
) -> None:
    """Lower the evidence where the gradient differs from the model's far more than it usually does there."""
    height, width = evidence.shape
    storage = np.zeros((4, width + 2 * LANES), np.float32)
    rows = wide(storage)
    for top, bottom in claim(bands):
        for y in range(top - 2, bottom):
            for x in range(0, width, LANES):
                rows[(y + 1) & 3, LANES + x] = _residual(frame, known, min(max(y + 1, 0), height - 1), x)
            for x in range(0, width if y >= top else 0, LANES):
                at, level = LANES + x, wide(usual)[y, x]
                change = abs(rows[y & 3, at + 1] - rows[y & 3, at - 1]) + abs(
                    rows[(y + 1) & 3, at] - rows[(y - 1) & 3, at]
                )
                wide(evidence)[y, x] -= strength * max(change / (level + _QUIET) - _UNUSUAL, f32(0))
                wide(usual)[y, x] = level + where(wide(held)[y, x] != 0, rate * f32(0.05), rate) * (
                    change + f32(1e-6) - level
                )
