"""Metrics as pure functions of counts. They take numbers or arrays, and give NaN where undefined.

Where the truth has no foreground, recall, F and similarity are undefined, not 0. Where it has some and the
mask has none, F and similarity are 0; precision and MCC are undefined, and a mean takes them as 0.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from bgbench.errors import unknown
from bgbench.settings import catalog


def ratio(numerator: Any, denominator: Any) -> Any:
    """A quotient that is NaN where the denominator is 0."""
    return numerator / np.where(denominator == 0, np.nan, denominator)


def f_measure(tp: Any, fp: Any, fn: Any, tn: Any = None) -> Any:
    """The harmonic mean of precision and recall.

    Args:
        tp: Foreground pixels that were marked.
        fp: Background pixels that were marked.
        fn: Foreground pixels that were missed.
        tn: Not used. It is accepted so that all metrics take the same arguments.

    Returns:
        2 TP / (2 TP + FP + FN), or NaN if the truth has no foreground.

    Examples:
        >>> from bgbench.scoring.metrics import f_measure
        >>> float(f_measure(tp=60, fp=10, fn=30))
        0.75
    """
    return ratio(2 * tp, (2 * tp + fp + fn) * (tp + fn > 0))


def jaccard(tp: Any, fp: Any, fn: Any, tn: Any = None) -> Any:
    """The intersection of mask and truth, over their union.

    Args:
        tp: Foreground pixels that were marked.
        fp: Background pixels that were marked.
        fn: Foreground pixels that were missed.
        tn: Not used. It is accepted so that all metrics take the same arguments.

    Returns:
        TP / (TP + FP + FN), or NaN if the truth has no foreground.

    Examples:
        >>> from bgbench.scoring.metrics import jaccard
        >>> float(jaccard(tp=60, fp=10, fn=30))
        0.6
    """
    return ratio(tp, (tp + fp + fn) * (tp + fn > 0))


def mcc(tp: Any, fp: Any, fn: Any, tn: Any) -> Any:
    """Matthews's correlation of mask and truth.

    Args:
        tp: Foreground pixels that were marked.
        fp: Background pixels that were marked.
        fn: Foreground pixels that were missed.
        tn: Background pixels that were left alone.

    Returns:
        A number from -1 to 1, or NaN if the mask or the truth has only one label.

    Examples:
        >>> from bgbench.scoring.metrics import mcc
        >>> float(mcc(tp=30, fp=10, fn=10, tn=30))
        0.5
    """
    tp, fp, fn, tn = (count * 1.0 for count in (tp, fp, fn, tn))  # the products overflow 64-bit integers
    return ratio(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)))


def mean_similarity(tp: np.ndarray, fp: np.ndarray, fn: np.ndarray) -> float:
    """Star's score: the mean over frames of TP/(TP+FP+FN), leaving out those where that is 0/0."""
    return float(np.nanmean(ratio(tp, tp + fp + fn))) if (tp + fn).any() else np.nan


@dataclass(frozen=True)
class Metric:
    title: str
    of_counts: Callable[..., Any] | None  # of (tp, fp, fn, tn); None if it needs more, and comes with the unit
    lower_is_better: bool = False
    meaning: str = ""


_BUILT_IN = {
    "recall": Metric("Recall", lambda tp, fp, fn, tn: ratio(tp, tp + fn)),
    "specificity": Metric("Specificity", lambda tp, fp, fn, tn: ratio(tn, tn + fp)),
    "fpr": Metric("FPR", lambda tp, fp, fn, tn: ratio(fp, fp + tn), True),
    "fnr": Metric("FNR", lambda tp, fp, fn, tn: ratio(fn, tp + fn), True),
    "pwc": Metric("PWC", lambda tp, fp, fn, tn: ratio(100 * (fp + fn), tp + fp + fn + tn), True),
    "precision": Metric("Precision", lambda tp, fp, fn, tn: ratio(tp, tp + fp)),
    "f_measure": Metric("F-measure", f_measure),
    "shadow_fpr": Metric("Shadow FPR", None, True),
    "similarity": Metric("Mean similarity per frame", None),
    "jaccard": Metric("Pooled similarity", jaccard),
    "mcc": Metric("MCC", mcc),
    "errors": Metric("Wrong pixels (FP + FN)", lambda tp, fp, fn, tn: fp + fn, True),
    "best_threshold_f": Metric("F-measure at the best threshold, before post-processing", None),
    "average_precision": Metric("Average precision, before post-processing", None),
}
_MEANINGS = {
    "recall": "The share of the foreground that it found",
    "specificity": "The share of the background that it left alone",
    "fpr": "False positive rate: the share of the background that it marked",
    "fnr": "False negative rate: the share of the foreground that it missed",
    "pwc": "Percentage of wrong classifications, among all scored pixels",
    "precision": "The share of what it marked that is foreground",
    "f_measure": "The harmonic mean of precision and recall",
    "shadow_fpr": "The share of hard shadow that it marked",
    "similarity": "TP / (TP + FP + FN) in each frame, averaged",
    "jaccard": "TP / (TP + FP + FN) over all frames",
    "mcc": "Matthews's correlation of mask and truth, from -1 to 1",
    "errors": "False alarms and misses, in pixels",
    "best_threshold_f": "The F-measure that its probabilities would give at the video's best threshold",
    "average_precision": "The area under the precision-recall curve of its probabilities",
}
CDNET_SEVEN = tuple(_BUILT_IN)[:7]


@cache
def all_metrics() -> dict[str, Metric]:
    added = {name: catalog.load_target(entry["_target_"]) for name, entry in catalog.plug_ins("metric").items()}
    return {name: replace(metric, meaning=_MEANINGS[name]) for name, metric in _BUILT_IN.items()} | {
        name: Metric(name, np.vectorize(function, otypes=[float]), getattr(function, "lower_is_better", False))
        for name, function in added.items()
        if name not in _BUILT_IN
    }


def metric_named(name: str) -> Metric:
    if name not in all_metrics():
        raise unknown("metric", name, all_metrics())
    return all_metrics()[name]
