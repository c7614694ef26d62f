"""The pieces of work that travel between the planner, an engine and a worker."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol as Interface

from bgbench.algorithms.registry import Method
from bgbench.datasets.sequence import Sequence
from bgbench.errors import BgbenchError
from bgbench.protocol import Protocol
from bgbench.results.units import Unit


@dataclass(frozen=True)
class Task:
    """A unit that is to be computed."""

    key: str
    unit: Unit
    method: Method
    masks_folder: Path | None = None  # where to save every mask


@dataclass(frozen=True)
class Job:
    """Tasks that share one decoding of a sequence. The tasks of one pass also share a model."""

    sequence: Sequence
    protocol: Protocol
    scored: list[int]
    passes: list[list[Task]]
    pixels: int
    output: Path

    @property
    def tasks(self) -> list[Task]:
        return [task for tasks in self.passes for task in tasks]

    @property
    def reads_masks(self) -> bool:
        return self.passes[0][0].method.kind == "masks"

    @property
    def needs_frames(self) -> bool:
        return not self.reads_masks or any(task.method.refiner for task in self.tasks)

    @property
    def shown(self) -> list[int]:
        """The frames to go through after training."""
        if self.reads_masks:
            return self.scored
        numbers = self.sequence.footage.numbers
        # Only at its end does it show whether a method gave one result for each frame.
        if any(task.masks_folder or task.method.kind == "predict" for task in self.tasks):
            return list(numbers)
        return [number for number in numbers if number <= self.scored[-1]]

    @property
    def length(self) -> int:
        training = self.sequence.training
        return len(self.shown) + (len(training.numbers) if training and not self.reads_masks else 0)

    @property
    def work(self) -> int:
        """The pixels that its models will see, by which jobs are balanced and progress is shown."""
        return self.length * self.pixels * len(self.passes)

    def apart(self) -> list["Job"]:
        """A job for each pass."""
        return [replace(self, passes=[tasks]) for tasks in self.passes]


@dataclass(frozen=True)
class Fold:
    """One fitting of a method, and the jobs that it then serves, each with one pass."""

    lessons: list[tuple[Sequence, list[int]]]  # sequences, with the frames whose truth may be seen
    jobs: list[Job]

    @property
    def tasks(self) -> list[Task]:
        return [task for job in self.jobs for task in job.tasks]

    @property
    def work(self) -> int:
        return sum(job.work for job in self.jobs)

    @property
    def output(self) -> Path:
        return self.jobs[0].output

    def apart(self) -> list["Fold"]:
        return [self]


Work = Job | Fold


@dataclass(frozen=True)
class Failure:
    unit: Unit
    message: str
    details: str = ""

    @classmethod
    def of(cls, unit: Unit, error: BaseException) -> "Failure":
        message = str(error) if isinstance(error, BgbenchError | OSError) else f"{type(error).__name__}: {error}"
        return cls(unit, message, "".join(traceback.format_exception(error)))


def after_a_crash(work: Work, error: BaseException) -> tuple[list[Work], list[Failure]]:
    """What to run again, a pass at a time so as to find the culprit; or the failures, if there was only one."""
    if len(parts := work.apart()) > 1:
        return list(parts), []
    message = f"Its worker process failed ({type(error).__name__}): a crash, too little memory, or a time limit."
    return [], [Failure(task.unit, message, "".join(traceback.format_exception(error))) for task in work.tasks]


Progress = Callable[[float], None]  # takes the share of the work that is done


class Engine(Interface):
    """Decides where work runs."""

    @property
    def width(self) -> int:
        """About how many jobs can run at once."""

    @property
    def is_local(self) -> bool:
        """Whether its workers have what this machine has, such as a GPU."""

    def run(self, works: list[Work], progress: Progress) -> list[Failure]:
        """Returns once each unit of `works` is stored or has failed, with those that failed."""
