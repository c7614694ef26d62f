"""The paper's field, then a tidier outline, and the specks that both of those would lose."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from bgbench.algorithms.morphology import at_least
from bgbench.algorithms.mrf.refiner import MRF
from bgbench.kernels.jit import kernel
from bgbench.kernels.lanes import LANES, any_lane, f32
from bgbench.kernels.threads import claim, in_bands
from bgbench.kernels.views import wide
from bgbench.settings.parameters import Within

_MAJORITY = 7  # of nine: more than half, since blur and compression spread every object by a pixel


@kernel
def _add_certain(bands: np.ndarray, evidence: np.ndarray, limit: np.float32, mask: np.ndarray) -> None:
    """Set each pixel whose evidence is under `limit`, as is that of its four neighbours."""
    height, width = mask.shape
    for top, bottom in claim(bands):
        for y in range(top, bottom):
            above, below = max(y - 1, 0), min(y + 1, height - 1)
            for first in range(0, width, LANES):
                upright = max(max(wide(evidence)[above, first], wide(evidence)[below, first]), wide(evidence)[y, first])
                if any_lane(upright < limit):
                    if first + LANES <= width and not any_lane((upright < limit) & (wide(mask)[y, first] == 0)):
                        continue
                    for x in range(first, min(first + LANES, width)):
                        across = max(evidence[y, max(x - 1, 0)], evidence[y, min(x + 1, width - 1)], evidence[y, x])
                        mask[y, x] |= max(across, evidence[above, x], evidence[below, x]) < limit


@dataclass(eq=False)
class TidiedMRF(MRF):
    trim: bool
    certainty: Annotated[float, Within(0, 1000)]

    def refine(self, frame: np.ndarray, evidence: np.ndarray, learn: bool) -> np.ndarray:
        mask = super().refine(frame, evidence, learn)
        if self.trim:
            mask = at_least(mask, 1, _MAJORITY)
        if self.certainty:
            in_bands(
                _add_certain, mask.shape, np.asarray(evidence), f32(-self.certainty), mask.view(np.uint8), effort=0.03
            )
        return mask
