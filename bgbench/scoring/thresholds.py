"""Counts at every threshold from one look at the evidence, for precision-recall curves."""

import math

import numpy as np

from bgbench import labels
from bgbench.kernels.jit import kernel
from bgbench.kernels.lanes import LANES, any_lane, f32, to_int32
from bgbench.kernels.views import wide

_PER_NAT, _STEPS = 8, 128
# Log odds of background, from about 0.0003 to 0.9997 as probabilities. The default threshold, 0.6, is one.
LOG_ODDS = math.log(1.5) + (np.arange(_STEPS) - 67) / _PER_NAT
_LOWEST, _HIGHEST = f32(LOG_ODDS[0]), f32(LOG_ODDS[-1])


@kernel
def _add(evidence: np.ndarray, truth: np.ndarray, histogram: np.ndarray) -> None:
    height, width = truth.shape
    steps = np.empty(LANES, np.int32)
    for y in range(height):
        for x in range(0, width, LANES):
            value = wide(evidence)[y, x]
            if any_lane(value < _HIGHEST):
                wide(steps)[0] = to_int32(min(max((value - _LOWEST) * f32(_PER_NAT) + f32(1), f32(0)), f32(_STEPS)))
                for lane in range(min(LANES, width - x)):
                    label = truth[y, x + lane]
                    kind = 2 - 2 * (label == labels.FOREGROUND) - (label <= labels.SHADOW)
                    histogram[lane, kind, steps[lane]] += 1


class ThresholdCounts:
    def __init__(self) -> None:
        # One histogram a lane: neighbours often hit the same bin, and would wait for each other's stores.
        self._histogram = np.zeros((LANES, 3, _STEPS + 1), np.int64)

    def add(self, evidence: np.ndarray, truth: np.ndarray) -> None:
        view = np.ascontiguousarray(truth).view()
        view.flags.writeable = False
        _add(evidence, view, self._histogram)

    def arrays(self) -> dict[str, np.ndarray]:
        tp, fp, _ = self._histogram.sum(axis=0)[:, :_STEPS].cumsum(axis=1)
        return {"threshold": 1 / (1 + np.exp(-LOG_ODDS)), "threshold_tp": tp, "threshold_fp": fp}
