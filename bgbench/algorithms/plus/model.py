"""The DP-GMM, steered by its own masks. Each mechanism has a parameter that switches it off."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from bgbench.algorithms.dpgmm.model import DPGMM
from bgbench.algorithms.morphology import dilated
from bgbench.algorithms.parts import CERTAIN, evidence_map, pad_to_lanes
from bgbench.algorithms.plus import access, flicker, ghosts, shake
from bgbench.algorithms.regions import find_runs, paint_runs
from bgbench.kernels.lanes import f32
from bgbench.parameters import Share, Within

_PERIOD = 4  # frames between looks for ghosts, and between readings of the model for shake


@dataclass(eq=False)
class DPGMMPlus(DPGMM):
    foreground_weight: Share
    hold_radius: int
    ghost_ratio: Annotated[float, Within(0, 10)]
    ghost_seconds: float
    absorb_seconds: Annotated[float, Within(0)]
    restart_share: Share
    settle_frames: int
    shake_reach: Annotated[int, Within(0, 256)]
    flicker_strength: Annotated[float, Within(0, 1000)]

    needs_feedback = True
    state = (*DPGMM.state, "held", "anchor", "ages", "known", "last_raw", "flicker", "steady", "dy", "dx", "age")

    def bytes_per_pixel(self) -> int:
        return super().bytes_per_pixel() + 24

    def start(self, height: int, width: int) -> None:
        super().start(height, width)
        shape = self.evidence.shape
        self.rules = self.rules._replace(held_weight=f32(self.foreground_weight))
        self.held, self.last_raw = np.zeros((2, *shape), np.uint8)
        self.anchor, self.ages = np.zeros((2, *shape), np.int16)
        self.known, self.flicker, self.shifted = (evidence_map(height, width) for _ in range(3))
        self.steady = np.zeros((*shape, 3), np.uint8)  # the last frame, in the model's coordinates
        self.probes = shake.probes_for(height, width, self.shake_reach)
        self.dy = self.dx = self.age = 0

    def observe(self, frame: np.ndarray, learn: bool) -> np.ndarray:
        frame, offset = pad_to_lanes(frame), (0, 0)
        if self.shake_reach and self.age:
            offset = shake.find_offset(frame, self.known, self.probes, self.shake_reach, self.dy, self.dx)
        in_model, in_frame = shake.overlap(frame.shape, *offset)
        steady = self.steady if learn else self.steady.copy()
        steady[in_model] = frame[in_frame]  # what has left the view keeps its last look
        evidence = super().observe(_read_only(steady), learn)
        if self.flicker_strength:
            rate = f32(learn * min(0.3 / self.frame_rate, 0.1))
            flicker.loosen(evidence, self.held, f32(self.flicker_strength), rate, self.last_raw, self.flicker)
        if learn:
            self.dy, self.dx = offset
        if offset == (0, 0):
            return evidence
        self.shifted.fill(1)
        self.shifted[in_frame] = evidence[in_model]
        return self.shifted

    def feed_back(self, frame: np.ndarray, mask: np.ndarray) -> None:
        in_model, in_frame = shake.overlap(mask.shape, self.dy, self.dx)
        found = np.zeros(self.held.shape, np.uint8)
        found[in_model] = mask[in_frame]
        self.age += 1
        if self.restart_share and np.count_nonzero(mask) > self.restart_share * mask.size:
            self.mixture[: self.live.max(), :, 0] = 0
            self.live[:] = 0
            found[:] = self.age = 0
        ghosts.age_stillness(_read_only(self.steady), found, self.anchor, self.ages)
        if self.age % _PERIOD == 1:
            self._adopt_ghosts(found)
            access.known_brightness(self.mixture, self.live, self.space, self.known)
        self.held[:] = dilated(found.view(bool), self.hold_radius) if self.age > self.settle_frames else 0

    def _adopt_ghosts(self, found: np.ndarray) -> None:
        frame, chosen = _read_only(self.steady), np.zeros_like(found)
        if self.absorb_seconds:
            chosen |= self.ages >= min(self.absorb_seconds * self.frame_rate, 32_000)
        if self.ghost_ratio:
            runs = find_runs((self.ages >= max(self.ghost_seconds * self.frame_rate, 2)).view(np.uint8), 1, True)
            seen, known, points = ghosts.outline_votes(runs, found, self.size[1], frame, self.space, self.mixture, self.live).T
            paint_runs(chosen, runs, (seen < self.ghost_ratio * known) & (points >= 8), 1)
        access.adopt(frame, chosen, self.space, self.mixture, self.live)


def _read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view
