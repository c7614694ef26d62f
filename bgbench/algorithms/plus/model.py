"""The DP-GMM, steered by its own masks. Each mechanism has a parameter that switches it off."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from bgbench.algorithms.dpgmm.model import DPGMM
from bgbench.algorithms.dpgmm.survey import NO_GAIN, SMALL_GAIN
from bgbench.algorithms.morphology import dilated
from bgbench.algorithms.parts import evidence_map, pad_to_lanes
from bgbench.algorithms.plus import furniture, ghosts, lighting, shake, texture
from bgbench.kernels.lanes import f32
from bgbench.kernels.threads import in_bands
from bgbench.settings.parameters import Share, Within

_PERIOD = 4  # frames between readings of the model, and between looks for ghosts
_YOUNG = 32  # frames for which a model changes too fast for that, and is read after every one
_HELD_MARGIN = 2  # pixels around the mask, where an object's blurred edge lies
_GHOST_SECONDS = 0.3  # for which a region must be still before it is judged
_UNSEEN = 1  # the evidence where a shaken frame shows more than the model covers


@dataclass(eq=False)
class DPGMMPlus(DPGMM):
    foreground_weight: Share
    chroma_noise: Annotated[float, Within(0, 100)]
    texture_weight: Annotated[float, Within(0, 100)]
    ghost_ratio: Annotated[float, Within(0, 10)]
    absorb_seconds: Annotated[float, Within(0)]
    furniture_seconds: Annotated[float, Within(0, 1000)]
    restart: bool
    shake_reach: Annotated[int, Within(0, 256)]

    gains = SMALL_GAIN  # after a large change it starts again, which a gain that half fits would prevent
    needs_feedback = True
    state = (
        *DPGMM.state,
        "held",
        "anchor",
        "stillness",
        "largest",
        "known",
        "usual_edges",
        "steady",
        "dy",
        "dx",
        "age",
    )

    def bytes_per_pixel(self) -> int:
        return super().bytes_per_pixel() + 40

    def start(self, height: int, width: int) -> None:
        super().start(height, width)
        self.rules = self.rules._replace(
            held_weight=f32(self.foreground_weight),
            chroma_noise=f32((self.chroma_noise * self.space.green_blue * self.space.luminance) ** 2),
            darkest=self.space.floor * self.space.luminance,
        )
        # All but `shifted` are in the model's coordinates. `known` is its brightness, as a sum of channels.
        self.known, self.usual_edges, self.shifted = (evidence_map(height, width) for _ in range(3))
        shape = self.known.shape
        self.held = np.zeros(shape, np.uint8)
        self.anchor, self.stillness = np.zeros((2, *shape), np.int16)
        self.largest = np.zeros(shape, np.int32)
        self.steady = np.zeros((*shape, 3), np.uint8)  # the last frame
        self.probes = shake.probes_for(height, width, self.shake_reach)
        self.dy = self.dx = self.age = 0

    def limits(self) -> dict[str, tuple[float, float]]:
        reach = self.shake_reach if len(self.probes) else 0
        return super().limits() | {"dy": (-reach, reach), "dx": (-reach, reach), "age": (0, 2**62), "held": (0, 1)}

    def observe(self, frame: np.ndarray, learn: bool) -> np.ndarray:
        frame, offset = pad_to_lanes(frame), (0, 0)
        if self.shake_reach and self.age:
            offset = shake.find_offset(frame, self.known, self.probes, self.shake_reach, self.dy, self.dx)
        in_model, in_frame = shake.overlap(frame.shape, *offset)
        steady = self.steady if learn else self.steady.copy()
        steady[in_model] = frame[in_frame]  # what has left the view keeps its last look
        evidence = np.asarray(super().observe(_read_only(steady), learn))
        if self.texture_weight and self.age:
            weight = f32(self.texture_weight * (self.age > _YOUNG // 2))
            rate = f32(learn / min(self.age, self.confidence_cap))
            arguments = _read_only(steady), self.known, self.held, weight, rate, self.usual_edges
            in_bands(texture.weigh_edges, self.size, *arguments, evidence, effort=0.15)
        if learn:
            self.dy, self.dx = offset
        if offset == (0, 0):
            return evidence
        self.shifted.fill(_UNSEEN)
        self.shifted[in_frame] = evidence[in_model]
        return self.shifted

    def expect(self, frame: np.ndarray) -> None:
        """The mixture sees the steadied frame, which is not known in advance."""

    def feed_back(self, frame: np.ndarray, mask: np.ndarray) -> None:
        steady, found = _read_only(self.steady), np.zeros_like(self.held)
        in_model, in_frame = shake.overlap(mask.shape, self.dy, self.dx)
        found[in_model] = mask[in_frame]
        suspicious = self.restart and np.count_nonzero(mask) > lighting.SUSPICIOUS_SHARE * mask.size
        if suspicious and lighting.is_another_scene(steady, self.mixture.strongest()[0] / self.space.luminance):
            self._start_again(steady)
            found[:] = 0
        self.age += 1
        ghosts.count_stillness(steady, found, self.anchor, self.stillness)
        if self.age % _PERIOD == 0 or self.age < _YOUNG:
            means = self.mixture.strongest()
            if (settled := self._settled(steady, found, means)).any():
                self.mixture.adopt(steady, settled)
                means = self.mixture.strongest()
            np.divide(means[0], self.space.luminance, out=self.known)
        self.held[:] = dilated(found.view(bool), _HELD_MARGIN)

    def _start_again(self, frame: np.ndarray) -> None:
        """From this one frame, trusted as if it were many, so that what moves next is seen at once."""
        self.mixture.replace(self.mixture.used()[:0])
        self.held[:] = self.age = 0
        trusting = self.rules._replace(sample_weight=f32(self.confidence_cap / 2))
        self.mixture.observe(frame, trusting, NO_GAIN, np.uint32(0), True, self.held)

    def _settled(self, frame: np.ndarray, found: np.ndarray, means: np.ndarray) -> np.ndarray:
        """Foreground that is to become background: ghosts, moved furniture, and what has been still for very long."""
        chosen = np.zeros_like(found)
        if self.ghost_ratio:
            still = self.stillness >= max(min(_GHOST_SECONDS * self.frame_rate, self.age / 4), 2)
            ghosts.mark_ghosts(still, found, self.size[1], frame, self.space, means, self.ghost_ratio, chosen)
        if self.furniture_seconds:
            wait = self._frames(self.furniture_seconds)
            furniture.mark_furniture(found, self.stillness, wait, self.largest, frame, self.space, means, chosen)
        if self.absorb_seconds:
            chosen |= self.stillness >= self._frames(self.absorb_seconds)
        return chosen

    def _frames(self, seconds: float) -> int:
        return round(min(max(seconds * self.frame_rate, 2), ghosts.LONGEST_STILLNESS))


def _read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view
