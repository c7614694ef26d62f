"""Counts at every threshold from one look at the evidence, for precision-recall curves."""

import math

import numpy as np

from bgbench import labels
from bgbench.kernels.jit import kernel
from bgbench.kernels.lanes import LANES, any_lane, counting_from, f32, to_int32, to_uint32
from bgbench.kernels.views import prefetch, wide

_PER_NAT, _STEPS = 8, 128
_COPIES = 8  # of the histogram: neighbours often hit the same bin, and would wait for each other's stores
# Log odds of background, from about 0.0003 to 0.9997 as probabilities. The default threshold, 0.6, is one.
LOG_ODDS = math.log(1.5) + (np.arange(_STEPS) - 67) / _PER_NAT
_LOWEST, _HIGHEST = f32(LOG_ODDS[0]), f32(LOG_ODDS[-1])


@kernel
def _add(evidence: np.ndarray, truth: np.ndarray, histogram: np.ndarray) -> None:
    bins = np.empty((truth.shape[1] // LANES, LANES), np.uint32)
    copies = (counting_from(0) & (_COPIES - 1)) * 3
    for y in range(len(truth)):
        count = 0
        for x in range(0, truth.shape[1], LANES):
            value, label = wide(evidence)[y, x], to_int32(wide(truth)[y, x])
            prefetch(wide(truth), (y + 4, x))
            step = to_int32(min(max((value - _LOWEST) * f32(_PER_NAT) + f32(1), f32(0)), f32(_STEPS)))
            kind = 2 - 2 * to_int32(label == labels.FOREGROUND) - to_int32(label <= labels.SHADOW)
            wide(bins)[count, 0] = to_uint32((copies + kind) * (_STEPS + 1) + step)
            count += any_lane((value < _HIGHEST) & (kind != 2))
        for block in range(count):
            for lane in range(LANES):
                histogram[bins[block, lane]] += 1


class ThresholdCounts:
    def __init__(self) -> None:
        self._histogram = np.zeros((_COPIES, 3, _STEPS + 1), np.int64)  # of foreground, background and the rest

    def add(self, evidence: np.ndarray, truth: np.ndarray) -> None:
        if truth.shape != evidence.shape:
            padded = np.full(evidence.shape, labels.OUTSIDE, np.uint8)
            padded[:, : truth.shape[1]] = truth
            truth = padded
        view = np.ascontiguousarray(truth).view()
        view.flags.writeable = False  # or the kernel would be compiled for both kinds
        _add(evidence, view, self._histogram.ravel())

    def arrays(self) -> dict[str, np.ndarray]:
        tp, fp, _ = self._histogram.sum(axis=0)[:, :_STEPS].cumsum(axis=1)
        return {"threshold": 1 / (1 + np.exp(-LOG_ODDS)), "threshold_tp": tp, "threshold_fp": fp}
