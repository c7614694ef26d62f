"""The pieces of work that travel between the planner, an engine and a worker."""

import traceback
from dataclasses import dataclass
from pathlib import Path

from bgbench.algorithms.registry import Method
from bgbench.annotations.pictures import MaskPictures
from bgbench.datasets.sequence import Sequence
from bgbench.errors import BgbenchError
from bgbench.protocol import Protocol
from bgbench.results.store import Unit


@dataclass(frozen=True)
class Task:
    """A unit, and what makes its masks: a method to run, or files to read."""

    key: str
    unit: Unit
    method: Method | None = None
    masks: MaskPictures | None = None


@dataclass(frozen=True)
class Job:
    """Tasks that share one decoding of a sequence. The tasks of one pass also share a pixel model."""

    sequence: Sequence
    protocol: Protocol
    scored: list[int]
    passes: list[list[Task]]
    pixels: int
    output: Path
    save_masks: bool

    @property
    def tasks(self) -> list[Task]:
        return [task for tasks in self.passes for task in tasks]

    @property
    def reads_masks(self) -> bool:
        return self.passes[0][0].method is None

    @property
    def shown(self) -> list[int]:
        """The frames to go through after training. Those after the last scored one only matter as masks."""
        if self.reads_masks:
            return self.scored
        return [n for n in self.sequence.footage.numbers if self.save_masks or n <= self.scored[-1]]

    @property
    def length(self) -> int:
        training = self.sequence.training
        return len(self.shown) + (len(training.numbers) if training and not self.reads_masks else 0)

    @property
    def work(self) -> int:
        return self.length * self.pixels * len(self.passes)


@dataclass(frozen=True)
class Failure:
    unit: Unit
    message: str
    details: str = ""

    @classmethod
    def of(cls, unit: Unit, error: BaseException) -> "Failure":
        message = str(error) if isinstance(error, BgbenchError | OSError) else f"{type(error).__name__}: {error}"
        return cls(unit, message, "".join(traceback.format_exception(error)))

    @classmethod
    def of_worker(cls, unit: Unit, error: BaseException) -> "Failure":
        message = f"Its worker process failed ({type(error).__name__}): a crash, too little memory, or a time limit."
        return cls(unit, message, "".join(traceback.format_exception(error)))
