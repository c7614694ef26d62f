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


def _words(pixels: np.ndarray) -> np.ndarray:
    """A bool image as 64 pixels a number."""
    packed = np.packbits(pixels).tobytes()
    return np.frombuffer(packed + bytes(-len(packed) % 8), np.uint64)


class Reference:
    """One frame's truth, prepared once for any number of masks."""

    def __init__(self, truth: np.ndarray) -> None:
        self.truth = truth
        regions = truth == labels.FOREGROUND, truth <= labels.SHADOW, truth == labels.SHADOW
        self._regions = np.array([_words(region) for region in regions])
        self._sizes = np.bitwise_count(self._regions).sum(axis=1).tolist()

    def count(self, mask: np.ndarray) -> Counts:
        tp, fp, shadow_fp = np.bitwise_count(self._regions & _words(mask)).sum(axis=1).tolist()
        foreground, background, shadow = self._sizes
        return Counts(tp, fp, foreground - tp, background - fp, shadow_fp, shadow)
