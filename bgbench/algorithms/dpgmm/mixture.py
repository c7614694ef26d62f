"""The model's state in host memory, and the CPU kernels that act on it. `cuda.mixture` is its twin."""

import mmap
from collections.abc import Mapping
from typing import Any

import numpy as np

from bgbench.algorithms.colour import ColourSpace
from bgbench.algorithms.dpgmm import cpu, survey
from bgbench.algorithms.dpgmm.pixel import FIELDS, MEAN, WEIGHT, Rules
from bgbench.algorithms.dpgmm.resting import FRESH_ENTRIES, OWED, Turns
from bgbench.algorithms.parts import aligned_zeros, evidence_map, pad_to_lanes
from bgbench.kernels.lanes import LANES, padded
from bgbench.kernels.threads import in_bands
from bgbench.storage.archive import Stateful, check_saved

NO_PIXELS = np.zeros((0, 0), np.uint8)


def live_slots(used: np.ndarray) -> np.ndarray:
    """For each block and lane, one more than its last slot with any weight."""
    live = np.zeros((used.shape[1], LANES), np.uint8)
    for slot, weights in enumerate(used[:, :, WEIGHT]):
        live[weights > 0] = slot + 1
    return live


def with_light_owed(used: np.ndarray, ledger: np.ndarray) -> np.ndarray:
    """A copy of the slots, with the changes of light that resting blocks have not had yet."""
    check_saved("ledger", ledger, np.empty((used.shape[1], len(FRESH_ENTRIES)), np.float32), low=0)
    result = used.copy()
    result[:, :, MEAN] *= ledger[:, OWED, None]
    return result


class Mixture(Stateful):
    state = ("sketches", "ledger")

    def __init__(self, height: int, width: int, slots: int, space: ColourSpace) -> None:
        self.size, self.space = (height, width), space
        blocks = height * padded(width) // LANES
        # Most slots are used in few places. numpy would ask for huge pages, and so take 2.5 times the memory.
        pages = mmap.mmap(-1, 4 * slots * blocks * FIELDS * LANES, access=mmap.ACCESS_COPY)
        self.values = np.frombuffer(pages, np.float32).reshape(slots, blocks, FIELDS, LANES)
        self.live = np.zeros(blocks, np.uint8)
        self.sketches = aligned_zeros((blocks, FIELDS, LANES), np.int16)
        self.ledger = np.tile(np.array(FRESH_ENTRIES, np.float32), (blocks, 1))
        self.evidence = evidence_map(height, width)
        self._means = aligned_zeros((3, *self.evidence.shape), np.float32)
        self.scene = np.zeros(survey.SCENE_FIELDS, np.float32)
        self.sample = survey.sampled_blocks(height, width)

    def expect(self, frame: np.ndarray) -> None:
        """Frames are in host memory already."""

    def _model(self) -> cpu.Model:
        return cpu.Model(self.values, self.live, self.sketches, self.ledger)

    def observe(
        self, frame: np.ndarray, rules: Rules, lighting: bool, key: Any, turns: Turns, learn: bool, held: np.ndarray
    ) -> Any:
        """`held` marks the pixels whose update is weakened; it may have no rows."""
        frame, model = pad_to_lanes(frame), self._model()
        cpu.survey_frame(frame, self.size[1], model, self.sample, self.space, lighting, self.scene)
        arguments = frame, model, self.scene, self.space, rules, key, turns, learn, held, self.evidence
        in_bands(cpu.observe_rows, self.size, *arguments, effort=0.6)
        return self.evidence

    def strongest(self, coloured: np.ndarray = NO_PIXELS) -> np.ndarray:
        """The mean of each pixel's strongest component, as (3, H, padded W). It is valid until the next call.

        Given a mask in `coloured`, chroma is read only there.
        """
        in_bands(cpu.read_strongest, self.size, self._model(), coloured, self._means, effort=0.15)
        return self._means

    def adopt(self, frame: np.ndarray, chosen: np.ndarray) -> None:
        cpu.adopt_frame(frame, chosen, self.space, self._model())

    def _stored(self) -> np.ndarray:
        return self.values[: max(self.live.max(), 1)]

    def used(self) -> np.ndarray:
        """A copy of the slots in use, in host memory."""
        return with_light_owed(self._stored(), self.ledger)

    def clear(self) -> None:
        self.values[: self.live.max(), :, WEIGHT] = 0
        self.live[:], self.ledger[:] = 0, FRESH_ENTRIES

    def limits(self) -> dict[str, tuple[float, float]]:
        return {"ledger": (0, np.inf)}

    def snapshot(self) -> dict[str, np.ndarray]:
        return super().snapshot() | {"mixture": self._stored()}

    def restore(self, saved: Mapping[str, np.ndarray]) -> None:
        if "ledger" in saved:  # nothing rests in format 1, or on a GPU
            super().restore(saved)
        used = saved["mixture"]
        self.values[: len(used)] = used
        self.live[:] = live_slots(used).max(axis=1)
