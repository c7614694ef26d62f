"""Refiners that start from a threshold on the evidence."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from bgbench.algorithms.morphology import closed, dilated, eroded, median
from bgbench.algorithms.parts import Refiner
from bgbench.algorithms.regions import box_areas, drop_small_regions, holes
from bgbench.kernels.jit import kernel
from bgbench.kernels.lanes import LANES, f32, to_uint8
from bgbench.kernels.threads import claim, in_bands
from bgbench.kernels.views import wide
from bgbench.settings.parameters import Within

Probability = Annotated[float, Within(0.001, 0.999)]


@kernel
def _below(bands: np.ndarray, evidence: np.ndarray, limit: np.float32, mask: np.ndarray) -> None:
    for top, bottom in claim(bands):
        for y in range(top, bottom):
            for x in range(0, mask.shape[1], LANES):
                wide(mask)[y, x] = to_uint8(wide(evidence)[y, x] < limit)


@dataclass(eq=False)
class Threshold(Refiner):
    """Foreground wherever the probability of background is under `threshold`."""

    threshold: Probability

    def refine(self, frame: np.ndarray, evidence: np.ndarray, learn: bool) -> np.ndarray:
        limit = math.log(self.threshold / (1 - self.threshold))
        if not isinstance(evidence, np.ndarray):  # it is on a GPU
            return evidence.below(limit)
        mask = np.empty(evidence.shape, np.uint8)
        in_bands(_below, mask.shape, evidence, f32(limit), mask, effort=0.02)
        return np.ascontiguousarray(mask[:, : frame.shape[1]]).view(bool)


@dataclass(eq=False)
class ConnectedComponents(Threshold):
    min_area: Annotated[int, Within(0)]

    def refine(self, frame: np.ndarray, evidence: np.ndarray, learn: bool) -> np.ndarray:
        return drop_small_regions(super().refine(frame, evidence, learn), self.min_area)


@dataclass(eq=False)
class Median(Threshold):
    median_radius: Annotated[int, Within(0, 50)]

    def refine(self, frame: np.ndarray, evidence: np.ndarray, learn: bool) -> np.ndarray:
        return median(super().refine(frame, evidence, learn), self.median_radius)


@dataclass(eq=False)
class FillAndMedian(Threshold):
    """SuBSENSE's post-processing."""

    median_radius: Annotated[int, Within(0, 50)] | None

    def refine(self, frame: np.ndarray, evidence: np.ndarray, learn: bool) -> np.ndarray:
        raw = super().refine(frame, evidence, learn)
        solid = closed(raw, 1)
        by_size = min(round(raw.size / (320 * 240)) + 8, 13) // 2
        return median(
            raw | holes(solid) | eroded(solid, 3), by_size if self.median_radius is None else self.median_radius
        )


@dataclass(eq=False)
class OpenCloseFill(Threshold):
    """Li's post-processing."""

    min_box: Annotated[int, Within(0)]

    def refine(self, frame: np.ndarray, evidence: np.ndarray, learn: bool) -> np.ndarray:
        opened = dilated(eroded(super().refine(frame, evidence, learn), 1), 1)
        mask = drop_small_regions(closed(opened, 1), self.min_box, box_areas)
        return mask | holes(mask)
