"""ViBe (Barnich and Van Droogenbroeck 2011): background is what enough past samples resemble."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from bgbench.algorithms.colour import is_grey
from bgbench.algorithms.parts import CERTAIN, PixelModel, evidence_map, pad_to_lanes
from bgbench.algorithms.rivals.samples import ITSELF, MARGIN, Bank, fetch_ahead, neighbours, split_channels
from bgbench.kernels.jit import kernel
from bgbench.kernels.lanes import LANES, any_lane, f32, to_int16, where
from bgbench.kernels.threads import claim, in_bands
from bgbench.kernels.views import blocked, wide
from bgbench.settings.parameters import Within

_AROUND = neighbours(1)


@kernel
def _classify(
    bands: np.ndarray,
    planes: np.ndarray,
    samples: np.ndarray,
    limit: int,
    needed: int,
    chance: np.float32,
    chances: np.ndarray,
    evidence: np.ndarray,
) -> None:
    width, bank = evidence.shape[1], blocked(samples, 3)
    for top, bottom in claim(bands):
        for y in range(top, bottom):
            for x in range(0, width, LANES):
                block, row, column = (y * width + x) // LANES, MARGIN + y, LANES + x
                matches = wide(planes)[row, 0, column] & 0
                for slot in range(len(samples)):
                    fetch_ahead(bank, slot, block, 3)
                    distance = matches & 0
                    for c in range(3):
                        distance += abs(wide(planes)[row, c, column] - bank[slot, block, c, 0])
                    matches += to_int16(distance <= limit)
                    if not any_lane(matches < needed):
                        break
                wide(evidence)[y, x] = where(matches >= needed, CERTAIN, -CERTAIN)
                wide(chances)[row, 0, column] = where(matches >= needed, chance, f32(0))


@dataclass(eq=False)
class ViBe(PixelModel):
    samples: Annotated[int, Within(1, 255)]
    matches: Annotated[int, Within(1, 255)]
    radius: Annotated[float, Within(0, 255)]
    update_period: Annotated[float, Within(1, 100_000)]
    seed: int

    state = ("values", "frames_seen")

    def bytes_per_pixel(self) -> int:
        return 6 * self.samples + 24

    def start(self, height: int, width: int) -> None:
        self.bank = Bank(height, width, self.samples, 3, 1, self.seed)
        self.values, self.frames_seen = self.bank.samples, 0
        self.evidence = evidence_map(height, width)

    def observe(self, frame: np.ndarray, learn: bool) -> np.ndarray:
        bank = self.bank
        split_channels(pad_to_lanes(frame), bank.planes)
        if not self.frames_seen:
            for slot in range(self.samples):
                bank.write(-1, bank.always, _AROUND if slot >= self.matches else ITSELF, slot)
        limit = int(self.radius * (3 if is_grey(frame) else 4.5))  # over three channels, equal ones if grey
        rules = limit, self.matches, f32(1 / self.update_period)
        in_bands(_classify, bank.size, bank.planes, bank.samples, *rules, bank.chances, self.evidence, effort=0.3)
        if learn:
            bank.write(self.frames_seen, 0, ITSELF)
            bank.write(self.frames_seen, 0, _AROUND)
            self.frames_seen += 1
        return self.evidence

    def background(self) -> np.ndarray:
        return self.bank.median_colour()
