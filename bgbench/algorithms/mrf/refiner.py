"""The field as a refiner, solved by hierarchical belief propagation."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from bgbench.algorithms.colour import colour_space
from bgbench.algorithms.mrf import cpu, node
from bgbench.algorithms.parts import Refiner, aligned_zeros, pad_to_lanes
from bgbench.algorithms.refiners import Probability
from bgbench.kernels.lanes import padded
from bgbench.kernels.threads import in_bands
from bgbench.settings.parameters import Within


@dataclass(eq=False)
class MRF(Refiner):
    threshold: Probability
    half_life: Annotated[float, Within(0.001, 100)]
    min_same: Annotated[float, Within(0.5, 0.9999)]
    smoothness: Annotated[float, Within(0, 5.5)]  # beyond this, int16 beliefs could overflow
    probability_floor: Annotated[float, Within(1e-9, 0.5)]
    sweeps: Annotated[int, Within(1, 100)]
    tile_evidence: Annotated[int, Within(0, 128)]
    luminance_weight: Annotated[float, Within(0.01, 10)]
    noise_floor: Annotated[float, Within(0.001, 1)]

    def start(self, height: int, width: int) -> None:
        self.on_device: Any = None
        self.sizes = node.level_sizes(height, width)
        self.space = colour_space(self.luminance_weight, self.noise_floor)
        self.terms = node.potentials(
            self.threshold, self.half_life, self.min_same, self.smoothness, self.probability_floor, self.tile_evidence
        )
        # Rows hold whole blocks of the next level's children.
        self.costs = [aligned_zeros((h, node.FIELDS, 2 * padded((w + 1) // 2)), np.int16) for h, w in self.sizes]
        # Level i starts from inherited[i]. What no coarser level writes stays 0: an odd last row or column,
        # and all of the coarsest level's.
        self.inherited = [aligned_zeros((h // 2 + 1, 4, padded(w // 2 + 1)), np.int16) for h, w in self.sizes]
        self.tiles = np.full((-(-height // node.TILE_ROWS), padded(width) // node.TILE_COLUMNS), cpu.OPEN, np.uint8)

    def refine(self, frame: np.ndarray, evidence: np.ndarray, learn: bool) -> np.ndarray:
        if not isinstance(evidence, np.ndarray):  # it is on a GPU
            from bgbench.algorithms.cuda.mrf import DeviceField

            self.on_device = self.on_device or DeviceField(self)
            return self.on_device.solve(evidence)
        sizes, costs, tiles = self.sizes, self.costs, self.tiles
        width = sizes[0][1]
        in_bands(cpu.open_tiles, sizes[0], evidence, width, self.terms, tiles, effort=0.03)
        share = np.count_nonzero(tiles) / tiles.size
        if not share:
            return np.zeros(sizes[0], bool)
        shares = [min(share * 1.5**level, 1) for level in range(len(costs))]  # a coarser block covers more tiles
        inputs = pad_to_lanes(frame), width, evidence, tiles, self.space, self.terms
        in_bands(cpu.build_costs, sizes[0], *inputs, costs[0], effort=share)
        for level in range(1, len(costs)):
            arguments: tuple[object, ...] = costs[level - 1], tiles, level, sizes[level][1], costs[level]
            in_bands(cpu.coarsen, sizes[level], *arguments, effort=shares[level])
        mask = np.zeros(evidence.shape, np.uint8)
        for level in reversed(range(len(costs))):
            settled = self.inherited[max(level - 1, 0)]
            arguments = (costs[level], tiles, level, sizes[level][1], self.sweeps, self.inherited[level], settled, mask)
            in_bands(cpu.propagate, sizes[level], *arguments, effort=shares[level], least_rows=128)
        return np.ascontiguousarray(mask[:, :width]).view(bool)
