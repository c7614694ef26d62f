"""The DP-GMM as a pixel model: its parameters, its state, and views of what it has learned."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from bgbench.algorithms.colour import colour_space, to_rgb
from bgbench.algorithms.dpgmm import cpu, survey
from bgbench.algorithms.dpgmm.pixel import FIELDS, MEAN, SCATTER, WEIGHT, Rules
from bgbench.algorithms.parts import PixelModel, aligned_zeros, evidence_map, pad_to_lanes
from bgbench.kernels.lanes import LANES, f32, padded
from bgbench.kernels.maths import frame_key
from bgbench.kernels.threads import in_bands
from bgbench.parameters import Share, Within


@dataclass(eq=False)
class DPGMM(PixelModel):
    confidence_cap: Annotated[float, Within(1, 100_000)]
    concentration: Annotated[float, Within(1e-6, 100)]
    min_weight: Share
    sd_mult: Annotated[float, Within(0, 100)]
    component_cap: Annotated[int, Within(1, 64)]
    luminance_weight: Annotated[float, Within(0.01, 10)]
    noise_floor: Annotated[float, Within(0.001, 1)]
    lighting: bool
    startup_confidence: bool
    seed: int
    frame_rate: float

    gives_probabilities = True
    offers = ("mixture_count", "components")
    state = ("frames_seen",)

    def bytes_per_pixel(self) -> int:
        return 4 * (FIELDS * self.component_cap + 2)

    def start(self, height: int, width: int) -> None:
        self.size = height, width
        blocks = height * padded(width) // LANES
        self.mixture = aligned_zeros((self.component_cap, blocks, FIELDS, LANES), np.float32)
        self.frames_seen = 0
        self.live = np.zeros(blocks, np.uint8)
        self.evidence = evidence_map(height, width)
        self.held = np.zeros((0, 0), np.uint8)  # no pixel is held back
        self.scene = np.zeros(survey.SCENE_FIELDS, np.float32)
        self.sample = survey.sampled_blocks(height, width)
        self.space = colour_space(self.luminance_weight, self.noise_floor)
        pace = 30 / self.frame_rate  # the paper's values are for 30 frames a second
        concentration = self.concentration * pace
        self.rules = Rules(
            confidence_cap=f32(self.confidence_cap),
            concentration=f32(concentration),
            sample_weight=f32(pace),
            min_weight=f32(self.min_weight * pace),
            shake=f32(self.sd_mult**2),
            least_confidence=f32(concentration if self.startup_confidence else self.confidence_cap),
            component_cap=self.component_cap,
        )

    def observe(self, frame: np.ndarray, learn: bool) -> np.ndarray:
        frame, key = pad_to_lanes(frame), frame_key(self.seed, self.frames_seen)
        model = self.mixture, self.live
        cpu.survey_frame(frame, self.size[1], *model, self.sample, self.space, self.lighting, self.scene)
        in_bands(
            cpu.observe_rows,
            self.size,
            frame,
            *model,
            self.scene,
            self.space,
            self.rules,
            key,
            learn,
            self.held,
            self.evidence,
        )
        self.frames_seen += learn
        return self.evidence

    def snapshot(self) -> dict[str, np.ndarray]:
        return super().snapshot() | {"mixture": self.mixture[: self.live.max()]}

    def restore(self, saved: Mapping[str, np.ndarray]) -> None:
        super().restore(saved)
        used = saved["mixture"]
        self.mixture[: len(used)] = used
        for slot, weights in enumerate(self.mixture[: len(used), :, WEIGHT]):
            self.live[weights.any(axis=1)] = slot + 1

    def _planes(self, field: int) -> np.ndarray:
        """One field of the slots in use, as (slot, H, W)."""
        height, width = self.size
        used = self.mixture[: max(self.live.max(), 1), :, field]
        return used.reshape(len(used), height, -1)[:, :, :width]

    def background(self) -> np.ndarray:
        strongest = self._planes(WEIGHT).argmax(axis=0)[None]
        means = [np.take_along_axis(self._planes(MEAN + c), strongest, axis=0)[0] for c in range(3)]
        return to_rgb(np.array(means), self.space)

    def mixture_count(self) -> np.ndarray:
        """Figure 8: each pixel's components above a tenth of its largest weight."""
        weights = self._planes(WEIGHT)
        return (weights > 0.1 * weights.max(axis=0)).sum(axis=0)

    def components(self, x: int, y: int) -> dict[str, np.ndarray]:
        """One pixel's slots: `weight`, `rgb`, and `mean` and `sd` in the model's colour space."""
        row, column = range(self.size[0])[y], range(self.size[1])[x]
        block, lane = divmod(row * padded(self.size[1]) + column, LANES)
        slots = self.mixture[:, block, :, lane].copy()
        weight, mean = slots[:, WEIGHT], slots[:, MEAN:SCATTER]
        return {
            "weight": weight,
            "rgb": to_rgb(mean.T[:, None], self.space)[0],
            "mean": mean,
            "sd": np.sqrt(slots[:, SCATTER:] / (1 + weight[:, None])),
        }
