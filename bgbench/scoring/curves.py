"""Counts at every threshold of a method's own probabilities, and the scores that follow from such counts."""

from collections.abc import Mapping

import numpy as np

from bgbench import labels
from bgbench.scoring.metrics import f_measure

# Thresholds lie this close in log odds, which parts every two levels of an 8-bit mask, and any near 0 or 1.
_PER_NAT, _REACH = 128, 16
_STEPS = 2 * _REACH * _PER_NAT
_LEAST = np.float32(np.exp(-_REACH))
_KINDS = np.full(256, 2, np.intp)  # of truth levels: 0 is foreground, 1 background, and 2 not scored
_KINDS[: labels.SHADOW + 1], _KINDS[labels.FOREGROUND] = 1, 0


def log_odds(probability: np.ndarray) -> np.ndarray:
    """Of background, as float32, from probabilities of foreground: floats in 0..1, or uint8 up to 255."""
    if probability.dtype == np.uint8:
        return log_odds(np.arange(256, dtype=np.float32) / 255)[probability]
    return np.log((1 - probability + _LEAST) / (probability + _LEAST))


def _step_of(probability: np.ndarray) -> np.ndarray:
    return ((log_odds(probability) + _REACH) * _PER_NAT).clip(0, _STEPS - 1).astype(np.intp)


class ProbabilityCounts:
    """Sums, over the frames that are added, the true and false positives at each threshold."""

    def __init__(self) -> None:
        self._histogram = np.zeros((3, _STEPS), np.int64)

    def add(self, probability: np.ndarray, truth: np.ndarray) -> None:
        if probability.dtype == np.uint8:
            both = truth.astype(np.uint16) << 8 | probability
            pairs = np.bincount(both.ravel(), minlength=1 << 16).reshape(256, 256)
            levels = np.array([pairs[-1], pairs[: labels.SHADOW + 1].sum(axis=0)])
            self._histogram[:2, _step_of(np.arange(256, dtype=np.uint8))] += levels
        else:
            places = _KINDS.take(truth) * _STEPS + _step_of(probability)
            self._histogram += np.bincount(places.ravel(), minlength=3 * _STEPS).reshape(3, _STEPS)

    def arrays(self) -> dict[str, np.ndarray]:
        """A pixel is marked where its probability of background is under `threshold`."""
        tp, fp, _ = self._histogram.cumsum(axis=1)
        threshold = 1 / (1 + np.exp(_REACH - np.arange(1, _STEPS + 1) / _PER_NAT))
        return {"threshold": threshold, "threshold_tp": tp, "threshold_fp": fp}


def curve_scores(curve: Mapping[str, np.ndarray], foreground: int, background: int) -> dict[str, float]:
    """The best F over thresholds, and the average precision. Neither is defined without foreground.

    Args:
        curve: `threshold`, with `threshold_tp` and `threshold_fp` rising along it.
        foreground: The number of the truth's foreground pixels.
        background: The number of its scored background pixels.
    """
    if not foreground:
        return {}
    tp, fp = curve["threshold_tp"], curve["threshold_fp"]
    f = f_measure(tp, fp, foreground - tp)
    best = np.flatnonzero(f == f.max())
    tp, fp = np.append(tp, foreground), np.append(fp, background)  # at the last, everything is marked
    precision = tp / np.maximum(tp + fp, 1)
    return {
        "best_threshold_f": float(f.max()),
        "best_threshold": float(curve["threshold"][best[len(best) // 2]]),
        "average_precision": float(np.diff(tp, prepend=0) @ precision / foreground),
    }
