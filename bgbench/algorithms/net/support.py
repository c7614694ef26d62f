"""No foreground where nothing has changed.

The network has learned to fill in what is camouflaged, and on a plain floor it can fill in what is not there. Such a
region would also be held back from the kept background. So it counts only near pixels that clearly differ from that.
"""

from dataclasses import dataclass

import numpy as np

from bgbench.algorithms.morphology import at_least
from bgbench.algorithms.net.planes import ODDITY
from bgbench.algorithms.net.weights import Judge
from bgbench.kernels.jit import kernel
from bgbench.kernels.lanes import LANES, f32, where
from bgbench.kernels.views import wide

_CLEAR = 168  # of ODDITY: some 2.7 times the usual distance
_REACH, _FEWEST = 5, 3  # pixels
_UNSUPPORTED = f32(2)  # the least evidence of background elsewhere


@kernel
def _clear_pixels(planes: np.ndarray, rows: int) -> np.ndarray:
    found = np.empty((rows, planes.shape[1]), np.bool_)
    for y in range(rows):
        for x in range(planes.shape[1]):
            found[y, x] = planes[y, x, ODDITY] > _CLEAR
    return found


@kernel
def _overrule(supported: np.ndarray, evidence: np.ndarray) -> None:
    for y in range(len(evidence)):
        for x in range(0, evidence.shape[1], LANES):
            own = wide(evidence)[y, x]
            wide(evidence)[y, x] = where(wide(supported)[y, x] != 0, own, max(own, _UNSUPPORTED))


@dataclass(frozen=True)
class Supported:
    """A judge under that rule. Training goes without it, so that the network sees all of its own mistakes."""

    judge: Judge

    def __call__(self, planes: np.ndarray, evidence: np.ndarray) -> None:
        self.judge(planes, evidence)
        _overrule(at_least(_clear_pixels(planes, len(evidence)), _REACH, _FEWEST).view(np.uint8), evidence)
