"""Water and leaves: where a pixel's label keeps flipping outside any object, it takes more evidence."""

import numpy as np

from bgbench.kernels.jit import kernel
from bgbench.kernels.lanes import LANES, f32, to_float, to_uint8, where
from bgbench.kernels.views import wide


@kernel
def loosen(
    evidence: np.ndarray, held: np.ndarray, strength: np.float32, rate: np.float32, last: np.ndarray, flicker: np.ndarray
) -> None:
    """Add to the evidence of background in proportion to `flicker`, and update that unless `rate` is 0."""
    for y in range(len(evidence)):
        for x in range(0, evidence.shape[1], LANES):
            value, level = wide(evidence)[y, x], wide(flicker)[y, x]
            wide(evidence)[y, x] = value + strength * level
            if rate:
                raw = to_uint8(value < f32(0))
                flipped = to_float(raw != wide(last)[y, x]) + f32(1e-9)
                wide(flicker)[y, x] = where(wide(held)[y, x] != 0, level, level + rate * (flipped - level))
                wide(last)[y, x] = raw
