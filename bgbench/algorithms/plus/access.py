"""Reads and rewrites each pixel's strongest component."""

import numpy as np

from bgbench.algorithms.colour import ColourSpace, read_rgb, transform
from bgbench.algorithms.dpgmm.pixel import FIELDS, MEAN, WEIGHT, Place, strongest_mean
from bgbench.kernels.jit import kernel
from bgbench.kernels.lanes import LANES, any_lane, f32, where, zeros_like
from bgbench.kernels.views import blocked, triples, wide


@kernel
def known_brightness(mixture: np.ndarray, live: np.ndarray, space: ColourSpace, known: np.ndarray) -> None:
    """As a sum of 8-bit channels."""
    flat = wide(known.reshape(-1))
    for block in range(len(live)):
        at = Place(block, 0, np.int64(live[block]))
        flat[block * LANES] = strongest_mean(blocked(mixture, FIELDS), at)[0] * (f32(1) / space.luminance)


@kernel
def adopt(frame: np.ndarray, chosen: np.ndarray, space: ColourSpace, mixture: np.ndarray, live: np.ndarray) -> None:
    """Move the chosen pixels' strongest component to the frame's colour. It keeps its weight and spread."""
    model, width = blocked(mixture, FIELDS), frame.shape[1]
    for y in range(len(frame)):
        for x in range(0, width, LANES):
            wanted, block = wide(chosen)[y, x] != 0, (y * width + x) // LANES
            if not any_lane(wanted):
                continue
            colour = transform(read_rgb(triples(frame), y, x), space)
            largest = zeros_like(colour[0])
            for slot in range(live[block]):
                largest = max(largest, model[slot, block, WEIGHT, 0])
            for slot in range(live[block]):
                taken = wanted & (model[slot, block, WEIGHT, 0] == largest)
                for c in range(3):
                    model[slot, block, MEAN + c, 0] = where(taken, colour[c], model[slot, block, MEAN + c, 0])
