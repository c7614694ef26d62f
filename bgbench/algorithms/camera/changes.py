"""Tells when the whole frame has changed: white balance, exposure, a lamp, infrared, or a cut to another view.

It watches a few hundred small patches. Many of them change under a large object too, so it asks for one of two
further signs. Under other light, the patches keep their edges. After a cut, nearly all have changed, and then rest.
"""

from collections.abc import Callable

import numpy as np

from bgbench.algorithms.lattice import lattice
from bgbench.algorithms.morphology import dilated
from bgbench.algorithms.parts import read_only
from bgbench.kernels.jit import kernel
from bgbench.kernels.lanes import padded
from bgbench.storage.archive import Stateful

_PATCHES = 377
_RED, _ACROSS, _DOWN, _HELD, _FIELDS = 0, 3, 4, 5, 6  # of a patch: its colour, its edge, and whether it is foreground
_FOLLOWED = 0.12  # a change of brightness up to this, if all patches share it, is left to the model's own gain
_MEMORY = 30  # frames
_RELIT_SHARE, _FURTHER_SHARE, _KEPT_EDGES = 0.35, 0.15, 0.7
_PACE = 2  # patch steps that an object may move in a frame
_CUT_SHARE, _RESTING_SHARE, _CUT_FRAMES = 0.7, 0.8, 45
_WHOLE_SHARE = 0.95  # with this much changed, a third of that wait is enough, and half of those edges
_STRONG_EDGE, _FEW_EDGES = 20, 100


@kernel
def _read_patches(frame: np.ndarray, held: np.ndarray, corners: np.ndarray, step: int) -> np.ndarray:
    """Each is 4×4 pixels, `step` apart."""
    patches = np.zeros((len(corners), _FIELDS), np.float32)
    for i in range(len(corners)):
        for row in range(4):
            y = min(corners[i, 0] + row * step, frame.shape[0] - 1)
            for column in range(4):
                x, total = min(corners[i, 1] + column * step, frame.shape[1] - 1), np.float32(0)
                for c in range(3):
                    value = np.float32(frame[y, x, c]) * np.float32(1 / 16)
                    patches[i, _RED + c] += value
                    total += value
                patches[i, _ACROSS] += total if column > 1 else -total
                patches[i, _DOWN] += total if row > 1 else -total
                patches[i, _HELD] = max(patches[i, _HELD], held[y, x])
    return patches


@kernel
def _compare(now: np.ndarray, known: np.ndarray, last: np.ndarray, usual: np.ndarray, rate: float) -> tuple[float, ...]:
    """Learns at `rate`. Returns the share of changed patches, how alike their edges are, and the share at rest."""
    ratios = (now[:, 0] + now[:, 1] + now[:, 2] + 10) / (known[:, 0] + known[:, 1] + known[:, 2] + 10)
    gain = np.median(ratios)
    gain = gain if abs(gain - 1) < _FOLLOWED else 1.0
    changed = alike = edges = resting = 0.0
    for i in range(len(now)):
        gap = moved = level = 0.0
        for c in range(3):
            known[i, c] = min(known[i, c] * gain, 255)
            gap, moved = gap + abs(now[i, c] - known[i, c]), moved + abs(now[i, c] - last[i, c])
            level += known[i, c]
        tolerance = 3 * usual[i] + 4 + 0.02 * level
        resting += moved < tolerance
        if gap > tolerance:
            seen, before = np.hypot(now[i, _ACROSS], now[i, _DOWN]), np.hypot(known[i, _ACROSS], known[i, _DOWN])
            product = now[i, _ACROSS] * known[i, _ACROSS] + now[i, _DOWN] * known[i, _DOWN]
            weight = min(min(seen, before), _STRONG_EDGE)
            changed, edges, alike = changed + 1, edges + weight, alike + weight * product / (seen * before + 1e-3)
        if not now[i, _HELD]:
            usual[i] += rate * (min(gap, tolerance) - usual[i])
            for field in range(_HELD):
                known[i, field] += rate * (now[i, field] - known[i, field])
    return changed / len(now), alike / (edges + _FEW_EDGES), resting / len(now)


class Watch(Stateful):
    """Give it every frame, steadied.

    Args:
        height: Of the frames.
        width: Of the frames.
    """

    state = ("patches", "last_patches", "usual_gaps", "hidden", "watched", "rested", "calm")

    def __init__(self, height: int, width: int) -> None:
        self._step = max(round((height * width / (320 * 240)) ** 0.5), 1)
        self._corners = lattice(_PATCHES, max(height - 3 * self._step, 0), max(width - 3 * self._step, 0))
        self.patches, self.last_patches = np.zeros((2, _PATCHES, _FIELDS), np.float32)
        self.usual_gaps = np.zeros(_PATCHES, np.float32)
        self.hidden = np.zeros((height, padded(width)), bool)  # by objects, at the last change
        self.watched = self.rested = 0
        self.calm = _MEMORY  # frames since then

    def limits(self) -> dict[str, tuple[float, float]]:
        return {"watched": (0, 2**62), "calm": (0, _MEMORY)}

    def new_scene(self, frame: np.ndarray, held: np.ndarray, background: Callable[[], np.ndarray]) -> np.ndarray | None:
        """The background that the model must take on, or None if the frame as a whole is as it was.

        That is the frame itself, but for what objects hide. There it is the old background under the new light.

        Args:
            frame: RGB.
            held: 1 where the last frame had foreground, and 0 elsewhere.
            background: Gives the model's, of the frame's shape.
        """
        now = _read_patches(frame, held, self._corners, self._step)
        if not self.watched:
            self.patches[:] = now
        self.watched, self.calm = self.watched + 1, min(self.calm + 1, _MEMORY)
        before, rate = self.patches.copy(), 0.0 if self.rested else 1 / min(self.watched, _MEMORY)
        changed, alike, resting = _compare(now, self.patches, self.last_patches, self.usual_gaps, rate)
        self.last_patches[:] = now
        is_whole, may_be_cut = changed > _WHOLE_SHARE, changed > _CUT_SHARE and resting > _RESTING_SHARE
        self.rested = self.rested + (3 if is_whole else 1) if may_be_cut else 0
        goes_on = self.calm < _MEMORY  # lamps flicker and warm up, and cameras adjust in steps
        is_sudden = is_whole and now[:, _HELD].mean() < _CUT_SHARE  # an object covers the view by degrees
        is_relit = changed > (_FURTHER_SHARE if goes_on else _RELIT_SHARE) and alike > _KEPT_EDGES / (1 + is_sudden)
        if not is_relit and self.rested < _CUT_FRAMES:
            return None
        hidden = held.view(bool)
        if goes_on:  # what has joined the mask since the change began is more likely light than an object
            hidden = hidden & dilated(self.hidden, min(_PACE * self._step * self.calm, 60))
        self.hidden[:] = hidden if is_relit and hidden.mean() < _RELIT_SHARE else False
        self.patches[:], self.rested, self.calm = now, 0, 0
        gain, scene = np.median((now[:, :3] + 3) / (before[:, :3] + 3), axis=0), frame.copy()
        scene[self.hidden] = np.minimum(background()[self.hidden] * gain + 0.5, 255)
        return read_only(scene)
