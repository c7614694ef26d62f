"""The model's state in host memory, and the CPU kernels that act on it. `cuda.mixture` is its twin."""

import mmap
from typing import Any

import numpy as np

from bgbench.algorithms.colour import ColourSpace
from bgbench.algorithms.dpgmm import cpu, survey
from bgbench.algorithms.dpgmm.pixel import FIELDS, WEIGHT, Rules
from bgbench.algorithms.parts import evidence_map, pad_to_lanes
from bgbench.kernels.lanes import LANES, padded
from bgbench.kernels.threads import in_bands


def live_slots(used: np.ndarray) -> np.ndarray:
    """For each block and lane, one more than its last slot with any weight."""
    live = np.zeros((used.shape[1], LANES), np.uint8)
    for slot, weights in enumerate(used[:, :, WEIGHT]):
        live[weights > 0] = slot + 1
    return live


class Mixture:
    def __init__(self, height: int, width: int, slots: int, space: ColourSpace) -> None:
        self.size, self.space = (height, width), space
        blocks = height * padded(width) // LANES
        # Most slots are used in few places. numpy would ask for huge pages, and so take 2.5 times the memory.
        pages = mmap.mmap(-1, 4 * slots * blocks * FIELDS * LANES, access=mmap.ACCESS_COPY)
        self.values = np.frombuffer(pages, np.float32).reshape(slots, blocks, FIELDS, LANES)
        self.live = np.zeros(blocks, np.uint8)
        self.evidence = evidence_map(height, width)
        self.scene = np.zeros(survey.SCENE_FIELDS, np.float32)
        self.sample = survey.sampled_blocks(height, width)

    def expect(self, frame: np.ndarray) -> None:
        """Frames are in host memory already."""

    def observe(self, frame: np.ndarray, rules: Rules, lighting: bool, key: Any, learn: bool, held: np.ndarray) -> Any:
        """`held` marks the pixels whose update is weakened; it may have no rows."""
        frame, model = pad_to_lanes(frame), (self.values, self.live)
        cpu.survey_frame(frame, self.size[1], *model, self.sample, self.space, lighting, self.scene)
        in_bands(
            cpu.observe_rows, self.size, frame, *model, self.scene, self.space, rules, key, learn, held, self.evidence
        )
        return self.evidence

    def strongest(self) -> np.ndarray:
        """The mean of each pixel's strongest component, as (3, H, padded W)."""
        means = np.empty((3, *self.evidence.shape), np.float32)
        cpu.read_strongest(self.values, self.live, means.reshape(3, -1))
        return means

    def adopt(self, frame: np.ndarray, chosen: np.ndarray) -> None:
        cpu.adopt_frame(frame, chosen, self.space, self.values, self.live)

    def used(self) -> np.ndarray:
        """The slots in use, in host memory."""
        return self.values[: max(self.live.max(), 1)]

    def replace(self, used: np.ndarray) -> None:
        self.values[: self.live.max(), :, WEIGHT] = 0
        self.values[: len(used)] = used
        self.live[:] = live_slots(self.values[: len(used)]).max(axis=1)
