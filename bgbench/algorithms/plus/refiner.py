"""The paper's field, then a tidier outline."""

from dataclasses import dataclass

import numpy as np

from bgbench.algorithms.morphology import at_least
from bgbench.algorithms.mrf.refiner import MRF

_MAJORITY = 7  # of nine: more than half, since blur and compression spread every object by a pixel


@dataclass(eq=False)
class TidiedMRF(MRF):
    trim: bool

    def refine(self, frame: np.ndarray, evidence: np.ndarray, learn: bool) -> np.ndarray:
        mask = super().refine(frame, evidence, learn)
        return at_least(mask, 1, _MAJORITY) if self.trim else mask
