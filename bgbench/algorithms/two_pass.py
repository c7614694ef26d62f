"""Any online method, after a first pass that shows it the empty scene."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from bgbench.algorithms.empty_scene import ALIKE, empty_scene
from bgbench.frames.footage import spread
from bgbench.frames.intake import Intake
from bgbench.methods import clock
from bgbench.methods.contract import Predictor, Step
from bgbench.methods.outcomes import ResultReader
from bgbench.methods.reel import Reel

_MOST_SAMPLES, _FEWEST_SAMPLES, _SAMPLE_BYTES = 64, 12, 200_000_000
_LONGEST_STAY = 180  # seconds, as for anything else that our own methods see standing


class _Opening:
    """The objects of the first frame. A model has not seen them arrive, and may soon take them for the scene.

    So a pixel that it marks in the first frame stays marked, until it looks like the scene or like neither.
    """

    def __init__(self, objects: np.ndarray, first: np.ndarray, scene: np.ndarray, frames: float) -> None:
        self._places = np.flatnonzero(objects)
        self._first, self._scene = self._colours(first), self._colours(scene)
        self._frames_left, self._is_first = frames, True

    def _colours(self, frame: np.ndarray) -> np.ndarray:
        return frame.reshape(-1, 3).take(self._places, axis=0).astype(np.int16)

    def add_to(self, mask: np.ndarray, frame: np.ndarray) -> None:
        if not len(self._places) or self._frames_left <= 0:
            return
        now = self._colours(frame)
        from_first, from_scene = (np.abs(now - other).sum(axis=1) for other in (self._first, self._scene))
        remains = mask.ravel()[self._places] if self._is_first else from_scene >= ALIKE
        mask.flat[self._places[remains & (2 * from_first < from_scene)]] = True
        self._places, self._first, self._scene = self._places[remains], self._first[remains], self._scene[remains]
        self._frames_left, self._is_first = self._frames_left - 1, False


def _sample_count(frame: np.ndarray) -> int:
    return min(max(_SAMPLE_BYTES // frame.nbytes, _FEWEST_SAMPLES), _MOST_SAMPLES)


def _learn_scene(algorithm: Any, samples: Sequence[np.ndarray], frame_rate: float, masks: int) -> list[_Opening]:
    """Returns an opening for each of the `masks` that are made of a frame."""
    scene = empty_scene(samples)
    for view in reversed(scene.views):  # so that the view which it sees last is the first frame's
        algorithm.apply(view.copy())
    return [_Opening(scene.opening, samples[0], scene.views[0], _LONGEST_STAY * frame_rate) for _ in range(masks)]


@dataclass(frozen=True)
class TwoPass:
    """What `bgbench.create` returns with `two_pass=True`.

    Args:
        algorithm: A fresh one, with `apply`.
        frame_rate: Of the video.
    """

    algorithm: Any
    frame_rate: float

    def predict(self, video: Sequence[Any]) -> Iterator[np.ndarray]:
        """A bool mask for each frame of `video`, which needs only `len(video)` and `video[i]`."""
        intake, read = Intake(), ResultReader("apply()")
        indices = spread(range(len(video)), _sample_count(intake(video[0])))
        (opening,) = _learn_scene(self.algorithm, [intake(video[i]) for i in indices], self.frame_rate, 1)
        for index in range(len(video)):
            frame = intake(video[index])
            mask, _ = read(self.algorithm.apply(frame.copy()), frame.shape[:2])
            opening.add_to(mask, frame)
            yield mask


@dataclass(frozen=True)
class SecondPass:
    """The same in a run, where it keeps the probabilities and the refiners of `inner`.

    Args:
        inner: Gives the steps of `algorithm`.
        algorithm: What has `apply`.
        rows: The masks in each step.
    """

    inner: Predictor
    algorithm: Any
    rows: int

    def steps(self, reel: Reel) -> Iterator[Step]:
        samples, start = reel.samples(_sample_count(reel[0])), clock.now()
        openings = _learn_scene(self.algorithm, samples, reel.frame_rate, self.rows)
        share = (clock.now() - start) / len(reel)  # of the first pass, which each frame is charged
        del samples
        with closing(self.inner.steps(reel)) as steps:  # type: ignore[type-var]
            for index, step in zip(count(), steps):
                start = clock.now()
                for opening, mask in zip(openings, step.masks, strict=True):
                    opening.add_to(mask, reel[index])
                extra = share + (clock.now() - start) / self.rows
                yield step._replace(seconds=step.seconds and [own + extra for own in step.seconds], looked_ahead=True)
