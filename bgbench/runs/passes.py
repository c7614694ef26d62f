"""The three ways in which a pass makes masks: from parts, from any object with `apply`, or from files."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any

import numpy as np

from bgbench.errors import BgbenchError
from bgbench.frames.images import size_of
from bgbench.runs.job import Job
from bgbench.runs.recorder import Recorder
from bgbench.runs.shots import Shot

_OPENCV_SHADOW = 127


class _Clock:
    """Wall time, less what numba spends compiling or loading kernels."""

    def __init__(self) -> None:
        self._timer: Any = None

    @contextmanager
    def running(self) -> Iterator[None]:
        event = sys.modules.get("numba.core.event")
        if event is None:
            yield
            return
        self._timer = event.TimingListener()
        with event.install_listener("numba:compiler_lock", self._timer):
            yield

    def _now(self) -> float:
        return perf_counter() - (self._timer.duration if self._timer and self._timer.done else 0)

    def time(self, function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
        start = self._now()
        result = function(*arguments)
        return result, self._now() - start


class Pass:
    def __init__(self, job: Job, recorders: list[Recorder]) -> None:
        self.job, self.recorders = job, recorders
        self.clock = _Clock()
        self.frames_seen = 0
        self.next_shot: Shot | None = None

    def feed(self, shots: list[Shot]) -> None:
        with self.clock.running():
            for shot, coming in zip(shots, [*shots[1:], None], strict=True):
                self.next_shot = coming
                self.step(shot)
                self.frames_seen += 1

    def step(self, shot: Shot) -> None:
        raise NotImplementedError

    def cost(self, seconds: float) -> float | None:
        """The first frame allocates and warms up, so it is timed only if there is no other."""
        return seconds if self.frames_seen or self.job.length == 1 else None

    def close(self) -> None:
        """After the last frame, before the results are stored."""


class SharedModel(Pass):
    """One pixel model under any number of refiners. Each unit is charged for the model and its own refiner."""

    def __init__(self, job: Job, recorders: list[Recorder]) -> None:
        super().__init__(job, recorders)
        pipelines = [
            r.task.method.build(r.task.unit.seed or 0, job.sequence.frame_rate) for r in recorders if r.task.method
        ]
        self.model, self.refiners = pipelines[0].model, [pipeline.refiner for pipeline in pipelines]
        self.thresholds = None
        if self.model.gives_probabilities:
            from bgbench.scoring.thresholds import ThresholdCounts

            self.thresholds = ThresholdCounts()
        for recorder in recorders:
            recorder.thresholds = self.thresholds

    def step(self, shot: Shot) -> None:
        assert shot.frame is not None
        if not self.frames_seen:
            from bgbench.algorithms.pipeline import start_parts

            start_parts([self.model, *self.refiners], *shot.frame.shape[:2])
        evidence, shared = self.clock.time(self.model.observe, shot.frame, True)
        if self.next_shot:
            shared += self.clock.time(self.model.expect, self.next_shot.frame)[1]
        refined = [self.clock.time(refiner.refine, shot.frame, evidence, True) for refiner in self.refiners]
        if self.thresholds and shot.reference:  # only now, or the wait for a GPU would go untimed
            self.thresholds.add(np.asarray(evidence), shot.reference.truth)
        for refiner, recorder, (mask, own) in zip(self.refiners, self.recorders, refined, strict=True):
            if self.model.needs_feedback:
                own += self.clock.time(self.model.feed_back, shot.frame, mask)[1]
            recorder.add(shot, mask, self.cost(shared + own))
            if "tracks" in refiner.offers:
                recorder.add_tracks(shot, refiner.tracks())


class WholeAlgorithm(Pass):
    """Code that we do not control: it gets its own copy of each frame, and its masks are checked."""

    def __init__(self, job: Job, recorders: list[Recorder]) -> None:
        super().__init__(job, recorders)
        task = recorders[0].task
        assert task.method
        self.algorithm = task.method.build(task.unit.seed or 0, job.sequence.frame_rate)
        self.training = job.sequence.training is not None

    def step(self, shot: Shot) -> None:
        assert shot.frame is not None
        if self.training and not shot.training:
            self.training = False
            getattr(self.algorithm, "end_training", lambda: None)()
        frame = shot.frame.copy()
        result, seconds = self.clock.time(self.algorithm.apply, frame)
        if not np.array_equal(frame, shot.frame):
            raise BgbenchError("apply() wrote into its frame. Work on frame.copy().")
        self.recorders[0].add(shot, checked_mask(result, frame), self.cost(seconds))


def checked_mask(result: Any, frame: np.ndarray) -> np.ndarray:
    """What a user's `apply` returned, as a bool mask."""
    mask = np.asarray(result)
    if mask.shape not in (frame.shape[:2], (*frame.shape[:2], 1)):
        found = "None" if result is None else f"shape {mask.shape}"
        raise BgbenchError(f"apply() returned {found}; it must return a mask of shape {frame.shape[:2]}.")
    mask = mask.reshape(frame.shape[:2])
    if mask.dtype == bool:
        return mask
    top = mask.max() if mask.dtype.kind in "iuf" else np.nan
    if not 0 <= top <= 255 or 1 < top < _OPENCV_SHADOW or (mask.dtype.kind == "f" and (mask % 1).any()):
        raise BgbenchError(f"apply() returned {mask.dtype} values up to {top}; a mask is bool, 0/1 or 0/255.")
    return mask > (127 if top > 1 else 0)


class MaskFiles(Pass):
    def __init__(self, job: Job, recorders: list[Recorder]) -> None:
        super().__init__(job, recorders)
        self.masks = recorders[0].task.masks

    def step(self, shot: Shot) -> None:
        assert shot.reference and self.masks
        levels = self.masks(shot.number)
        if levels.shape != shot.reference.truth.shape:
            raise BgbenchError(
                f"{self.masks.images[shot.number]} is {size_of(levels)}, but its truth is "
                f"{size_of(shot.reference.truth)}. Write masks at that size."
            )
        self.recorders[0].add(shot, levels > 127)


def pass_for(job: Job, recorders: list[Recorder]) -> Pass:
    method = recorders[0].task.method
    return (MaskFiles if method is None else SharedModel if method.refiner else WholeAlgorithm)(job, recorders)
