"""The DP-GMM as a pixel model: its parameters, its state, and views of what it has learned."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

import numpy as np

from bgbench.algorithms.colour import colour_space, to_rgb
from bgbench.algorithms.dpgmm.mixture import NO_PIXELS, Mixture
from bgbench.algorithms.dpgmm.pixel import FIELDS, MEAN, MOST_COMPONENTS, SCATTER, WEIGHT, Rules
from bgbench.algorithms.dpgmm.resting import turns_at
from bgbench.algorithms.parts import PixelModel
from bgbench.kernels.lanes import LANES, f32, padded
from bgbench.kernels.maths import frame_key
from bgbench.settings.parameters import Share, Within
from bgbench.storage.archive import check_saved


@dataclass(eq=False)
class DPGMM(PixelModel):
    confidence_cap: Annotated[float, Within(1, 100_000)]
    concentration: Annotated[float, Within(1e-6, 100)]
    min_weight: Share
    sd_mult: Annotated[float, Within(0, 100)]
    component_cap: Annotated[int, Within(1, MOST_COMPONENTS)]
    luminance_weight: Annotated[float, Within(0.01, 10)]
    noise_floor: Annotated[float, Within(0.001, 1)]
    lighting: bool
    startup_confidence: bool
    rest_frames: Annotated[int, Within(1, 64)]
    device: Literal["cpu", "cuda"]
    seed: int
    frame_rate: float

    gives_probabilities = True
    offers = ("mixture_count", "components")
    state: ClassVar[tuple[str, ...]] = ("frames_seen",)

    def bytes_per_pixel(self) -> int:
        return 4 * (FIELDS * self.component_cap + 9)

    def __post_init__(self) -> None:
        if self.device == "cuda":
            from bgbench.algorithms.cuda.device import require_gpu

            require_gpu()

    def start(self, height: int, width: int) -> None:
        self.size, self.frames_seen = (height, width), 0
        self.space = colour_space(self.luminance_weight, self.noise_floor)
        kind: Any = Mixture
        if self.device == "cuda":
            from bgbench.algorithms.cuda.mixture import DeviceMixture

            kind = DeviceMixture
        self.mixture: Mixture = kind(height, width, self.component_cap, self.space)
        self.held: np.ndarray = NO_PIXELS  # those whose update is weakened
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
        key = frame_key(self.seed, self.frames_seen)
        turns = turns_at(self.frames_seen, self.seed, self.rest_frames, self.rules)
        self.frames_seen += learn
        return self.mixture.observe(frame, self.rules, self.lighting, key, turns, learn, self.held)

    def expect(self, frame: np.ndarray) -> None:
        self.mixture.expect(frame)

    def snapshot(self) -> dict[str, np.ndarray]:
        return super().snapshot() | self.mixture.snapshot()

    def restore(self, saved: Mapping[str, np.ndarray]) -> None:
        super().restore(saved)
        used, blocks = saved["mixture"], self.size[0] * padded(self.size[1]) // LANES
        slots = min(len(np.atleast_1d(used)), self.component_cap)
        check_saved("mixture", used, np.broadcast_to(f32(0), (slots, blocks, FIELDS, LANES)))
        if min(used[:, :, WEIGHT].min(initial=0), used[:, :, SCATTER:].min(initial=0)) < 0:
            raise ValueError("its mixture has a negative weight or variance")
        self.mixture.restore(saved)

    def background(self) -> np.ndarray:
        return to_rgb(self.mixture.strongest()[:, :, : self.size[1]], self.space)

    def mixture_count(self) -> np.ndarray:
        """Figure 8: each pixel's components above a tenth of its largest weight."""
        weights = self.mixture.used()[:, :, WEIGHT]
        return (weights > 0.1 * weights.max(axis=0)).sum(axis=0).reshape(self.size[0], -1)[:, : self.size[1]]

    def components(self, x: int, y: int) -> dict[str, np.ndarray]:
        """One pixel's slots: `weight`, `rgb`, and `mean` and `sd` in the model's colour space."""
        row, column = range(self.size[0])[y], range(self.size[1])[x]
        block, lane = divmod(row * padded(self.size[1]) + column, LANES)
        used, slots = self.mixture.used(), np.zeros((self.component_cap, FIELDS), np.float32)
        slots[: len(used)] = used[:, block, :, lane]
        weight, mean = slots[:, WEIGHT], slots[:, MEAN:SCATTER]
        return {
            "weight": weight,
            "rgb": to_rgb(mean.T[:, None], self.space)[0],
            "mean": mean,
            "sd": np.sqrt(slots[:, SCATTER:] / (1 + weight[:, None])),
        }
