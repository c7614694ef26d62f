"""A pass: one model's way through one sequence, for all of the units that share it."""

from contextlib import AbstractContextManager, ExitStack, nullcontext
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from bgbench.algorithms.assembly import assemble
from bgbench.algorithms.registry import Method
from bgbench.datasets.sequence import Sequence
from bgbench.errors import BgbenchError
from bgbench.frames.images import size_of
from bgbench.methods import clock
from bgbench.methods.contract import Step
from bgbench.methods.isolation import Isolation
from bgbench.methods.reel import Reel, Shared
from bgbench.methods.video import LabelledVideo
from bgbench.runs.job import Job, Task
from bgbench.runs.recorder import Recorder
from bgbench.runs.shots import Shot
from bgbench.scoring.curves import ProbabilityCounts
from bgbench.settings import catalog
from bgbench.settings.parameters import nested_targets


def reel_of(sequence: Sequence, shared: Shared | None = None, only: list[int] | None = None) -> Reel:
    """All of a sequence's frames, training ones first; or `only` those with these numbers."""
    parts = [(part, part.numbers) for part in (sequence.training, sequence.footage) if part]
    parts = parts if only is None else [(sequence.footage, only)]
    return Reel(sequence.name, sequence.category, sequence.frame_rate, parts, sequence.depth, shared)


class Instance:
    """A method's model, with the state that is private to it. All calls into it belong inside `active()`."""

    def __init__(self, model: Any, isolation: Isolation | None) -> None:
        self.model, self._isolation = model, isolation

    @classmethod
    def of(cls, method: Method, seed: int, frame_rate: float) -> "Instance":
        if method.is_built_in:
            return cls(method.model.build(seed, frame_rate), None)
        named = [*nested_targets(method.model.settings), *(blueprint.target for blueprint in method.blueprints[1:])]
        isolation = Isolation(method.target, seed, helpers=map(catalog.load_target, named))
        with isolation.active():
            return cls(replace(method.model, target=isolation.target).build(seed, frame_rate), isolation)

    def active(self) -> AbstractContextManager[None]:
        return self._isolation.active() if self._isolation else nullcontext()

    def fit(self, lessons: list[tuple[Sequence, list[int]]]) -> None:
        videos = [LabelledVideo(reel_of(s), numbers, s.truth_of(numbers)) for s, numbers in lessons]
        with self.active():
            self.model.fit(videos)

    def copy(self, seed: int) -> "Instance":
        """For one video, so that nothing passes from it to the next. Call it, and use the copy, while active."""
        memo: dict[int, Any] = {}
        try:
            model = deepcopy(self.model, memo)
        except Exception as error:
            raise BgbenchError(
                f"Each video needs its own copy of the fitted method, and copy.deepcopy failed ({error}). "
                "Give the class a __deepcopy__, or open such things in predict."
            ) from error
        return Instance(model, self._isolation and Isolation(type(model), seed, memo))

    @property
    def needs_closing(self) -> bool:
        return hasattr(self.model, "close")

    def close(self) -> None:
        if self.needs_closing:
            with self.active():
                self.model.close()


class Pass:
    """Feed it a job's shots, and `close` it whatever happens. Its recorders then have the results.

    Args:
        job: That it is part of.
        tasks: Its units.
        shared: With the job's other passes.
        fitted: A model that is ready, and that its owner will close. By default a new one is built.
    """

    def __init__(self, job: Job, tasks: list[Task], shared: Shared, fitted: Instance | None = None) -> None:
        self.tasks, self._curve = tasks, _Curve()
        seed, rate = tasks[0].unit.seed or 0, job.sequence.frame_rate
        with ExitStack() as stack:
            self._instance = fitted or Instance.of(tasks[0].method, seed, rate)
            if fitted is None:
                stack.callback(self._instance.close)
            self.recorders = [Recorder(job, task) for task in tasks]
            for recorder in self.recorders:
                stack.callback(recorder.close)
            reel = reel_of(job.sequence, shared, job.scored if job.reads_masks else None)
            predictor = assemble([task.method for task in tasks], self._instance.model, seed, rate)
            self._steps: Any = predictor.steps(reel)
            stack.callback(self._stop)
            self._cleanup = stack.pop_all()

    def feed(self, shots: list[Shot]) -> None:
        with self._instance.active(), clock.without_compiling():
            for shot in shots:
                step = next(self._steps)
                if shot.reference:
                    _check_size(step, shot, self.tasks[0].method)
                    self._curve.add(step, shot.reference.truth)
                for row, recorder in enumerate(self.recorders):
                    recorder.add(shot, step, row)

    def _stop(self) -> None:
        with self._instance.active():
            self._steps.close()

    def close(self) -> None:
        self._cleanup.close()

    def curve(self) -> dict[str, np.ndarray]:
        return self._curve.arrays()


def _check_size(step: Step, shot: Shot, method: Method) -> None:
    assert shot.reference
    if step.masks[0].shape != shot.reference.truth.shape:
        raise BgbenchError(
            f"{method.model.settings['pictures'].images[shot.number]} is {size_of(step.masks[0])}, "
            f"but its truth is {size_of(shot.reference.truth)}. Write masks at that size."
        )


class _Curve:
    """Counts at each threshold, if every scored frame has probabilities."""

    def __init__(self) -> None:
        self._counts: Any = None
        self._is_whole = True

    def add(self, step: Step, truth: np.ndarray) -> None:
        if step.evidence is not None:
            from bgbench.scoring.thresholds import ThresholdCounts  # late, since it needs numba

            self._counts = self._counts or ThresholdCounts()
            self._counts.add(np.asarray(step.evidence), truth)
        elif step.probability is not None:
            self._counts = self._counts or ProbabilityCounts()
            self._counts.add(step.probability, truth)
        else:
            self._is_whole = False

    def arrays(self) -> dict[str, np.ndarray]:
        return self._counts.arrays() if self._is_whole else {}
