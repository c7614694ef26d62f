"""Confusion counts of a mask against truth, by changedetection.net's rule.

Level 255 is foreground, levels up to 50 are background, and the rest is not scored. Shadow (50) is
background, and is also counted on its own.
"""

from typing import NamedTuple

import numpy as np

from bgbench import labels


class Counts(NamedTuple):
    tp: int
    fp: int
    fn: int
    tn: int
    shadow_fp: int
    shadow: int


class Reference:
    """One frame's truth, prepared once for any number of masks."""

    def __init__(self, truth: np.ndarray) -> None:
        self.truth = truth
        self._regions = truth == labels.FOREGROUND, truth <= labels.SHADOW, truth == labels.SHADOW
        self.sizes = [np.count_nonzero(region) for region in self._regions]

    def count(self, mask: np.ndarray) -> Counts:
        tp, fp, shadow_fp = (
            np.count_nonzero(mask & region) if size else 0
            for region, size in zip(self._regions, self.sizes, strict=True)
        )
        foreground, background, shadow = self.sizes
        return Counts(*map(int, (tp, fp, foreground - tp, background - fp, shadow_fp, shadow)))
