"""The paper's field, then a tidier outline."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from bgbench.algorithms.morphology import closed, median
from bgbench.algorithms.mrf.refiner import MRF
from bgbench.algorithms.regions import holes
from bgbench.parameters import Within


@dataclass(eq=False)
class SmoothedMRF(MRF):
    closing_radius: Annotated[int, Within(0, 50)]
    median_radius: Annotated[int, Within(0, 50)]
    fill_holes: bool

    def refine(self, frame: np.ndarray, evidence: np.ndarray, learn: bool) -> np.ndarray:
        mask = super().refine(frame, evidence, learn)
        if self.closing_radius:
            mask = closed(mask, self.closing_radius)
        if self.fill_holes:
            mask |= holes(mask)
        return median(mask, self.median_radius) if self.median_radius else mask
