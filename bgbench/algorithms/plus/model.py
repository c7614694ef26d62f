"""The DP-GMM, steered by its own masks. Each mechanism has a parameter that switches it off."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from bgbench.algorithms.camera.changes import Watch
from bgbench.algorithms.camera.shake import Steadier, to_frame, to_model
from bgbench.algorithms.colour import to_rgb
from bgbench.algorithms.dpgmm.model import DPGMM
from bgbench.algorithms.dpgmm.resting import NO_REST
from bgbench.algorithms.morphology import dilated
from bgbench.algorithms.parts import evidence_map
from bgbench.algorithms.plus import ghosts, texture, unrest
from bgbench.kernels.lanes import f32
from bgbench.kernels.threads import in_bands
from bgbench.settings.parameters import Share, Within
from bgbench.storage.archive import Stateful

_PERIOD = 4  # frames between readings of the model, and between looks for ghosts
_YOUNG = 32  # frames for which a model changes too fast for that, and is read after every one
_UNREST_FRAMES = 200  # over which false alarms are remembered
_SPECKLED = 0.1  # the share of neighbours that disagree. The outlines of objects make far fewer
_HELD_MARGIN = 2  # pixels around the mask, where an object's blurred edge lies
_GHOST_SECONDS = 0.3  # for which a region must be still before it is judged


@dataclass(eq=False)
class DPGMMPlus(DPGMM):
    foreground_weight: Share
    chroma_noise: Annotated[float, Within(0, 100)]
    texture_weight: Annotated[float, Within(0, 100)]
    unrest_weight: Annotated[float, Within(0, 100)]
    ghost_ratio: Annotated[float, Within(0, 10)]
    absorb_seconds: Annotated[float, Within(0)]
    trust_first_frame: bool
    restart: bool
    shake_reach: Annotated[int, Within(0, 256)]

    needs_feedback = True
    state = (*DPGMM.state, "held", "anchor", "stillness", "known", "usual_edges", "cells", "age")

    def bytes_per_pixel(self) -> int:
        return super().bytes_per_pixel() + 40

    def start(self, height: int, width: int) -> None:
        super().start(height, width)
        self.rules = self.rules._replace(
            held_weight=f32(self.foreground_weight),
            chroma_noise=f32((self.chroma_noise * self.space.green_blue * self.space.luminance) ** 2),
            darkest=self.space.floor * self.space.luminance,
        )
        self.steadier, self.watch = Steadier(height, width, self.shake_reach), Watch(height, width)
        # All are in the model's coordinates. `known` is its brightness, as a sum of channels.
        self.known, self.usual_edges = evidence_map(height, width), evidence_map(height, width)
        shape = self.known.shape
        self.held = np.zeros(shape, np.uint8)
        self.anchor, self.stillness = np.zeros((2, *shape), np.int16)
        self.cells = np.zeros((unrest.FIELDS, -(-height // unrest.CELL), shape[1] // unrest.CELL), np.float32)
        self.age = 0

    def members(self) -> list[Stateful]:
        return [self.steadier, self.watch]

    def limits(self) -> dict[str, tuple[float, float]]:
        return super().limits() | {"age": (0, 2**62), "held": (0, 1)}

    def observe(self, frame: np.ndarray, learn: bool) -> np.ndarray:
        steady, offset = self.steadier.steadied(frame, self.known if self.age else None, learn)
        self.steady_frame = steady
        if not self.age and self.trust_first_frame:
            self._start_from(steady)
        if learn and self.restart and (scene := self.watch.new_scene(steady, self.held, self._scene)) is not None:
            self._start_from(scene)
        self.evidence = evidence = np.asarray(super().observe(steady, learn))
        if self.texture_weight and self.age:
            weight = f32(self.texture_weight * (self.age > _YOUNG // 2))
            rate = f32(learn / min(self.age, self.confidence_cap))
            arguments = steady, self.known, self.held, weight, rate, self.usual_edges
            in_bands(texture.weigh_edges, self.size, *arguments, evidence, effort=0.15)
        if self.cells[unrest.DOUBT].any():
            in_bands(unrest.add_doubt, self.size, self.cells, evidence, effort=0.02)
        return to_frame(evidence, offset)

    def expect(self, frame: np.ndarray) -> None:
        """The mixture sees the steadied frame, which is not known in advance."""

    def feed_back(self, frame: np.ndarray, mask: np.ndarray) -> None:
        steady = self.steady_frame
        found = to_model(mask, (self.steadier.dy, self.steadier.dx), np.zeros_like(self.held))
        self.held[:] = dilated(found.view(bool), _HELD_MARGIN)
        self.age += 1
        if self.age == 2 and _is_speckled(self.evidence):  # one noisy frame says too little of the next
            self.mixture.clear()
            self.held[:] = found[:] = 0
        in_bands(ghosts.count_stillness, self.size, steady, found, self.anchor, self.stillness, effort=0.05)
        if self.age % _PERIOD == 0 or self.age < _YOUNG:
            means = self.mixture.strongest(self.held)  # a ghost's outline is judged within that margin
            if (settled := self._settled(steady, found, means)).any():
                self.mixture.adopt(steady, settled)
                means = self.mixture.strongest(self.held)
            np.divide(means[0], self.space.luminance, out=self.known)
        if self.age % _PERIOD == 0 and self.age > _YOUNG:
            rate = _PERIOD / min(self.age, _UNREST_FRAMES)
            in_bands(unrest.count_alarms, self.size, self.evidence, self.held, _PERIOD, rate, self.cells, effort=0.03)
            unrest.renew_doubt(self.cells, self.unrest_weight)
        if self.unrest_weight:
            unrest.release(self.cells, self.held)

    def _start_from(self, scene: np.ndarray) -> None:
        """From this one picture, trusted as if it were many, so that what moves next is seen at once."""
        self.mixture.clear()
        self.held[:] = self.age = 0
        trusting = self.rules._replace(sample_weight=f32(self.confidence_cap / 2))
        self.mixture.observe(scene, trusting, False, np.uint32(0), NO_REST, True, self.held)

    def _scene(self) -> np.ndarray:
        return to_rgb(self.mixture.strongest(), self.space)

    def _settled(self, frame: np.ndarray, found: np.ndarray, means: np.ndarray) -> np.ndarray:
        """Foreground that is to become background: ghosts, and what has stayed for very long."""
        chosen = np.zeros_like(found)
        if self.ghost_ratio:
            still = self.stillness >= max(min(_GHOST_SECONDS * self.frame_rate, self.age / 4), 2)
            ghosts.mark_ghosts(still, found, self.size[1], frame, self.space, means, self.ghost_ratio, chosen)
        if self.absorb_seconds:
            frames = max(self.absorb_seconds * self.frame_rate, 2)
            chosen |= self.stillness >= round(min(frames, ghosts.LONGEST_STILLNESS))  # also if it fills no cell
            chosen |= unrest.covered_for(frames, self.cells, found)  # also if it is never still
        return chosen


def _is_speckled(evidence: np.ndarray) -> bool:
    return bool(np.diff(evidence < 0, axis=1).mean() > _SPECKLED)
