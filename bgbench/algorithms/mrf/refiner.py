"""The field as a refiner, solved by hierarchical belief propagation."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from bgbench.algorithms.colour import colour_space
from bgbench.algorithms.mrf import cpu, node
from bgbench.algorithms.parts import Refiner, aligned_zeros, pad_to_lanes
from bgbench.algorithms.refiners import Probability
from bgbench.kernels.lanes import padded
from bgbench.kernels.threads import in_bands
from bgbench.parameters import Within

_NO_LEVEL = np.zeros((0, 0, 0), np.int16)
_NO_MASK = np.zeros((0, 0), np.uint8)


@dataclass(eq=False)
class MRF(Refiner):
    threshold: Probability
    half_life: Annotated[float, Within(0.001, 100)]
    min_same: Annotated[float, Within(0.5, 0.9999)]
    smoothness: Annotated[float, Within(0, 5.5)]  # beyond this, int16 beliefs could overflow
    probability_floor: Annotated[float, Within(1e-9, 0.5)]
    sweeps: Annotated[int, Within(1, 100)]
    luminance_weight: Annotated[float, Within(0.01, 10)]
    noise_floor: Annotated[float, Within(0.001, 1)]

    def start(self, height: int, width: int) -> None:
        self.sizes = node.level_sizes(height, width)
        self.space = colour_space(self.luminance_weight, self.noise_floor)
        self.terms = node.potentials(
            self.threshold, self.half_life, self.min_same, self.smoothness, self.probability_floor
        )
        # Rows hold whole blocks of the next level's children.
        self.costs = [
            aligned_zeros((h, node.FIELDS, 2 * padded((w + 1) // 2)), np.int16) for h, w in self.sizes
        ]
        # Level i starts from inherited[i]. What no coarser level writes stays 0: an odd last row or column,
        # and all of the coarsest level's.
        self.inherited = [aligned_zeros((h // 2 + 1, 4, padded(w // 2 + 1)), np.int16) for h, w in self.sizes]

    def refine(self, frame: np.ndarray, evidence: np.ndarray, learn: bool) -> np.ndarray:
        sizes, costs = self.sizes, self.costs
        width = sizes[0][1]
        second = costs[1] if len(costs) > 1 else _NO_LEVEL
        in_bands(
            cpu.build_costs,
            sizes[0],
            pad_to_lanes(frame),
            width,
            evidence,
            self.space,
            self.terms,
            costs[0],
            second,
        )
        for level in range(2, len(costs)):
            cpu.coarsen(costs[level - 1], costs[level], sizes[level][1])
        mask = np.empty(evidence.shape, np.uint8)
        for level in reversed(range(len(costs))):
            results = (self.inherited[level - 1], _NO_MASK) if level else (_NO_LEVEL, mask)
            arguments = costs[level], sizes[level][1], self.sweeps, self.inherited[level], *results
            in_bands(cpu.propagate, sizes[level], *arguments, least_rows=96)
        return np.ascontiguousarray(mask[:, :width]).view(bool)
