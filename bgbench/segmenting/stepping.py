"""Takes a source's frames through a method, a batch at a time."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import Any

import numpy as np

from bgbench.algorithms.assembly import assemble
from bgbench.algorithms.parts import probability_of
from bgbench.algorithms.registry import Method
from bgbench.errors import BgbenchError
from bgbench.frames.footage import Moment
from bgbench.frames.intake import Intake
from bgbench.methods.contract import Step
from bgbench.segmenting.result import Result
from bgbench.segmenting.sources import Source

_BATCH_PIXELS, _BATCH_FRAMES = 4_000_000, 32  # handing single small frames between threads costs more than it saves
Batch = list[Moment | None]


def _batches(source: Source) -> Iterator[Batch]:
    """With images as `Intake` gives them. What was read before an error comes before it."""
    intake, batch, pixels = Intake(source.depth), Batch(), 0
    most = _BATCH_FRAMES if source.length else 1  # a stream's next frame may be long in coming
    try:
        for moment in source.moments():
            batch.append(moment and moment._replace(image=intake(moment.image, moment.origin)))
            pixels += moment.image.shape[0] * moment.image.shape[1] if moment else 0
            if len(batch) >= most or pixels >= _BATCH_PIXELS:
                yield batch
                batch, pixels = [], 0
    except BgbenchError:
        yield batch
        raise
    yield batch


def _read_ahead(batches: Iterator[Batch]) -> Iterator[Batch]:
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = reader.submit(next, batches, None)
            yield batch


class Stepper:
    """A method at work on a source. Close it whatever happens.

    Args:
        source: The frames.
        method: What makes the masks.
        seed: For the method.
        probability: Whether results are to have one.

    Attributes:
        model: The method's.
        shown: The frames that it has seen.
    """

    def __init__(self, source: Source, method: Method, seed: int, probability: bool = False) -> None:
        self._source, self._probability, self.shown = source, probability, 0
        with ExitStack() as stack:
            self.model = method.model.build(seed, source.frame_rate)
            if hasattr(self.model, "close"):
                stack.callback(self.model.close)
            self._reel = source.reel()
            stack.enter_context(self._reel.shared.cleanup)
            steps: Any = assemble([method], self.model, seed, source.frame_rate).steps(self._reel)
            self._steps: Iterator[Step] = stack.enter_context(closing(steps))
            self._stack = stack.pop_all()

    def results(self) -> Iterator[list[Result | None]]:
        """Those of the chosen frames, in batches, and None where the next does not follow on from the last."""
        batches: Any = _batches(self._source)
        with closing(_read_ahead(batches) if self._source.length else batches) as coming:  # type: ignore[type-var]
            yield from map(self.step, coming)

    def step(self, batch: Batch) -> list[Result | None]:
        frames = [moment.image for moment in batch if moment]
        self._reel.shared.frames = dict(enumerate(frames, self.shown))
        return [moment and self._result(moment) for moment in batch]

    def _result(self, moment: Moment) -> Result | None:
        step, chosen = next(self._steps), self._source.chosen
        self.shown += 1
        if chosen is not None and moment.number not in chosen:
            return None
        probability = _probability(step, self.model, moment.image.shape[1]) if self._probability else None
        sightings = (step.sightings[0] if step.sightings else None) or ()
        return Result(moment.number, moment.seconds, moment.place, moment.image, step.masks[0], probability, sightings)

    def close(self) -> None:
        self._stack.close()


def _probability(step: Step, model: Any, width: int) -> np.ndarray:
    if step.evidence is not None:
        return probability_of(step.evidence, width)
    if step.probability is not None:
        return step.probability / 255 if step.probability.dtype == np.uint8 else step.probability
    if hasattr(model, "probability"):
        return model.probability()
    raise BgbenchError("This algorithm has no probabilities. Leave out probability=true, or use dpgmm or kde.")
