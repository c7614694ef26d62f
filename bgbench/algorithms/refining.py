"""Our refiners on top of any method's masks or probabilities."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from bgbench.algorithms.parts import CERTAIN, PixelModel, Refiner, evidence_map
from bgbench.algorithms.pipeline import Pipeline
from bgbench.errors import BgbenchError
from bgbench.frames.images import size_of
from bgbench.methods.contract import Predictor, Step
from bgbench.methods.outcomes import ResultReader
from bgbench.methods.reel import Reel
from bgbench.scoring.curves import log_odds


class GivenEvidence(PixelModel):
    """Stands in for a pixel model, with the result of a method that is not made of parts."""

    gives_probabilities = True

    def __init__(self, algorithm: Any = None) -> None:
        """With an `algorithm`, it applies that to each frame. Without one, set `result` before each."""
        self._algorithm, self._read = algorithm, ResultReader("apply()")
        self.result: tuple[np.ndarray, np.ndarray | None]

    def start(self, height: int, width: int) -> None:
        self._evidence = evidence_map(height, width)
        self._evidence[:] = CERTAIN

    def observe(self, frame: np.ndarray, learn: bool) -> np.ndarray:
        if self._algorithm is not None:
            if not learn:
                raise BgbenchError("A class of your own cannot be frozen.")
            self.result = self._read(self._algorithm.apply(frame.copy()), frame.shape[:2])
        mask, probability = self.result
        if mask.shape != frame.shape[:2]:
            raise BgbenchError(f"The masks are {size_of(mask)}, but their frames are {size_of(frame)}.")
        evidence = np.where(mask, -CERTAIN, CERTAIN) if probability is None else log_odds(probability)
        self._evidence[:, : frame.shape[1]] = evidence
        return self._evidence

    def background(self) -> np.ndarray:
        return self._algorithm.background()

    def snapshot(self) -> dict[str, np.ndarray]:
        raise BgbenchError("A class of your own cannot be saved by bgbench.")


@dataclass(frozen=True)
class Refined:
    """One method's results under several refiners. None stands for the result as it is."""

    inner: Predictor
    refiners: Sequence[Refiner | None]

    def steps(self, reel: Reel) -> Iterator[Step]:
        given, rows = GivenEvidence(), [row for row, refiner in enumerate(self.refiners) if refiner]
        pipeline = Pipeline(given, [refiner for refiner in self.refiners if refiner]) if rows else None
        with closing(self.inner.steps(reel)) as steps:  # type: ignore[type-var]
            for index, step in enumerate(steps):
                given.result = step.masks[0], step.probability
                refined = pipeline.step(reel[index]) if pipeline else Step([], [])
                masks, extra = [step.masks[0]] * len(self.refiners), [0.0] * len(self.refiners)
                sightings: list[Any] = [None] * len(self.refiners)
                for place, row in enumerate(rows):
                    masks[row], sightings[row] = refined.masks[place], refined.sightings[place]
                    extra[row] = refined.seconds[place] if refined.seconds else 0
                seconds = step.seconds and [step.seconds[0] + own for own in extra]
                yield step._replace(masks=masks, seconds=seconds, sightings=sightings)
