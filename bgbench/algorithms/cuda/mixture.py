"""The model's state on the GPU: the twin of `dpgmm.mixture`, in the same layout."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import cuda

from bgbench.algorithms.colour import ColourSpace
from bgbench.algorithms.cuda import dpgmm_kernels as kernels
from bgbench.algorithms.cuda.device import Staged, Uploads, grid_for, memory_said
from bgbench.algorithms.dpgmm import survey
from bgbench.algorithms.dpgmm.mixture import NO_PIXELS, live_slots, with_light_owed
from bgbench.algorithms.dpgmm.pixel import FIELDS, Rules
from bgbench.algorithms.dpgmm.resting import Turns
from bgbench.kernels.lanes import LANES, f32, padded

# A small grid leaves a large GPU idle, and numba would warn of that at each of our launches.
cuda.config.CUDA_LOW_OCCUPANCY_WARNINGS = False


@dataclass(frozen=True)
class DeviceEvidence:
    """Evidence that stays on the GPU unless it is asked for as an array, with the frame that it came from."""

    values: Staged
    frame: Any
    mask: Staged

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return self.values.down()

    def below(self, limit: float) -> np.ndarray:
        kernels.threshold[grid_for(self.mask.host.shape, self.mask.stream)](
            self.values.device, f32(limit), self.mask.device
        )
        return self.mask.down().view(bool)


class DeviceMixture:
    @memory_said()
    def __init__(self, height: int, width: int, slots: int, space: ColourSpace) -> None:
        self.size, self.shape, self.space, self.stream = (
            (height, width),
            (height, padded(width)),
            space,
            cuda.stream(),
        )
        self.grid = grid_for(self.shape, self.stream)
        self.values_shape = slots, height * padded(width) // LANES, FIELDS, LANES
        self.clear()
        self.evidence, self.flags = (
            Staged(self.shape, np.float32, self.stream),
            Staged(self.shape, np.uint8, self.stream),
        )
        self.mask, self.frames = Staged(self.size, np.uint8, self.stream), Uploads(self.stream)
        self.scene = cuda.device_array(survey.SCENE_FIELDS, np.float32, stream=self.stream)
        self.sample = cuda.to_device(survey.sampled_blocks(height, width), stream=self.stream)

    def expect(self, frame: np.ndarray) -> None:
        self.frames.start(frame)

    @memory_said()
    def observe(
        self, frame: Any, rules: Rules, lighting: bool, key: Any, turns: Turns, learn: bool, held: np.ndarray
    ) -> DeviceEvidence:
        """Every pixel has a turn in every frame: a thread that rested would only wait for its neighbours."""
        flags = self.flags.up(held) if len(held) else self.flags.device
        frame, model = self.frames.get(frame), (self.values, self.live)
        launch = 1, kernels.SURVEY_THREADS, self.stream
        kernels.survey_frame[launch](frame, self.size[1], *model, self.sample, self.space, lighting, self.scene)
        kernels.observe[self.grid](
            frame, *model, self.scene, self.space, rules, key, learn, flags, self.evidence.device
        )
        return DeviceEvidence(self.evidence, frame, self.mask)

    def _fetched(self, array: Any) -> np.ndarray:
        self.stream.synchronize()
        return array.copy_to_host()

    @memory_said()
    def strongest(self, coloured: np.ndarray = NO_PIXELS) -> np.ndarray:
        means = cuda.device_array((3, *self.shape), np.float32, stream=self.stream)
        kernels.read_strongest[self.grid](self.values, self.live, means)
        return self._fetched(means)

    def adopt(self, frame: np.ndarray, chosen: np.ndarray) -> None:
        kernels.adopt_frame[self.grid](
            self.frames.get(frame), self.flags.up(chosen), self.space, self.values, self.live
        )

    def used(self) -> np.ndarray:
        return self._fetched(self.values[: max(int(self._fetched(self.live).max()), 1)])

    def clear(self) -> None:
        self._replace(np.zeros((0, *self.values_shape[1:]), np.float32))

    def snapshot(self) -> dict[str, np.ndarray]:
        return {"mixture": self.used()}

    def restore(self, saved: Mapping[str, np.ndarray]) -> None:
        self._replace(with_light_owed(saved["mixture"], saved["ledger"]) if "ledger" in saved else saved["mixture"])

    @memory_said()
    def _replace(self, used: np.ndarray) -> None:
        values = np.zeros(self.values_shape, np.float32)
        values[: len(used)] = used
        self.stream.synchronize()
        self.values = cuda.to_device(values)
        self.live = cuda.to_device(live_slots(values[: len(used)]).reshape(self.shape))
