"""Refiners that start from a threshold on the evidence."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from bgbench.algorithms.parts import Refiner
from bgbench.algorithms.regions import drop_small_regions
from bgbench.parameters import Within

Probability = Annotated[float, Within(0.001, 0.999)]


@dataclass(eq=False)
class Threshold(Refiner):
    """Foreground wherever the probability of background is under `threshold`."""

    threshold: Probability

    def refine(self, frame: np.ndarray, evidence: np.ndarray, learn: bool) -> np.ndarray:
        return evidence[:, : frame.shape[1]] < math.log(self.threshold / (1 - self.threshold))


@dataclass(eq=False)
class ConnectedComponents(Threshold):
    min_area: Annotated[int, Within(0)]

    def refine(self, frame: np.ndarray, evidence: np.ndarray, learn: bool) -> np.ndarray:
        return drop_small_regions(super().refine(frame, evidence, learn), self.min_area)
