"""Reads every frame and truth of a sequence, and reports what a run would trip over."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from bgbench.datasets.registry import Source
from bgbench.datasets.sequence import Sequence
from bgbench.errors import BgbenchError
from bgbench.frames.footage import Footage, ImageFootage
from bgbench.frames.intake import Intake

_MOST_LISTED = 20


def _steps(sequence: Sequence) -> Iterator[Callable[[], object]]:
    """The first fixes the size; the others can then run in any order."""
    intake = Intake()

    def frames(footage: Footage, numbers: list[int]) -> None:
        for _, image, origin in footage.read(numbers):
            intake(image, origin, learn=False)

    def truth(number: int) -> None:
        intake(sequence.truth.read(number), sequence.truth.origin(number))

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


def problems_in(source: Source, name: str) -> list[str]:
    try:
        sequence = source.open(name)
        sequence.truth.files(sequence.truth.numbers)
    except BgbenchError as error:
        return [str(error)]
    steps = _steps(sequence)
    with ThreadPoolExecutor(4) as pool:
        problems = [problem for problem in (_attempt(next(steps)), *pool.map(_attempt, steps)) if problem]
    if len(problems) > _MOST_LISTED:
        return [*problems[:_MOST_LISTED], f"... and {len(problems) - _MOST_LISTED} more."]
    return problems or getattr(source.adapter, "check", lambda _: [])(sequence)
