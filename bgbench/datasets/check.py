"""Reads every frame and truth of a sequence, and reports how it was read and what a run would trip over."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol, runtime_checkable

import numpy as np

from bgbench import labels
from bgbench.datasets.registry import Source
from bgbench.datasets.sequence import Sequence
from bgbench.errors import BgbenchError
from bgbench.frames.footage import Footage, ImageFootage, spread

_MOST_LISTED = 20
_PICTURED, _LOOKED_AT = 6, 60


@runtime_checkable
class SelfChecking(Protocol):
    def check(self, sequence: Sequence) -> list[str]:
        """The problems that only this adapter can find."""


@dataclass(frozen=True)
class Findings:
    problems: list[str]
    readings: dict[str, str] = field(default_factory=dict)
    examples: list[tuple[int, np.ndarray, np.ndarray]] = field(default_factory=list)  # number, frame and truth


def _steps(sequence: Sequence) -> Iterator[Callable[[], object]]:
    """The first fixes the size; the others can then run in any order."""
    intake = sequence.intake()

    def frames(footage: Footage, numbers: list[int]) -> None:
        for _, image, origin in footage.read(numbers):
            intake(image, origin, learn=False)

    def truth(number: int) -> None:
        height, width = sequence.truth.read(number).shape
        intake.check(height, width, sequence.truth.origin(number))

    for footage in filter(None, (sequence.footage, sequence.training)):
        numbers = list(footage.numbers)
        parts = [[number] for number in numbers] if isinstance(footage, ImageFootage) else [numbers]
        yield from (partial(frames, footage, part) for part in parts)
    yield from (partial(truth, number) for number in sequence.truth.numbers)


def _attempt(step: Callable[[], object]) -> str | None:
    try:
        step()
    except BgbenchError as error:
        return str(error)
    return None


def _examples(sequence: Sequence) -> list[tuple[int, np.ndarray, np.ndarray]]:
    """Frames with foreground, if there are any, since only those show the pairing."""
    truth, intake = sequence.truth, sequence.intake()
    numbers = spread(truth.numbers, _LOOKED_AT)
    numbers = spread([n for n in numbers if (truth.read(n) == labels.FOREGROUND).any()] or numbers, _PICTURED)
    return [(n, intake(image, origin), truth.read(n)) for n, image, origin in sequence.footage.read(numbers)]


def examine(source: Source, name: str) -> Findings:
    """Look through the sequence `name` of `source`."""
    try:
        sequence = source.open(name)
        sequence.truth.files(sequence.truth.numbers)
        readings = sequence.describe()
    except BgbenchError as error:
        return Findings([str(error)])
    steps = _steps(sequence)
    with ThreadPoolExecutor(4) as pool:
        problems = [problem for problem in (_attempt(next(steps)), *pool.map(_attempt, steps)) if problem]
    if len(problems) > _MOST_LISTED:
        problems[_MOST_LISTED:] = [f"... and {len(problems) - _MOST_LISTED} more."]
    if problems:
        return Findings(problems, readings)
    if isinstance(source.adapter, SelfChecking):
        problems = source.adapter.check(sequence)
    return Findings(problems, readings, _examples(sequence))
