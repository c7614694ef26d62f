"""What the runner asks of every method: to turn a video into a stream of steps."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

if TYPE_CHECKING:
    from bgbench.methods.reel import Reel


class Step(NamedTuple):
    """What comes of one frame. Rows of a table that differ only in their refiner share a step."""

    masks: Sequence[np.ndarray]  # bool, one for each row
    seconds: Sequence[float] | None  # that each row is charged; None if this frame is not timed
    evidence: Any = None  # a pixel model's log odds of background, valid until the next step
    probability: np.ndarray | None = None  # of foreground: floats in 0..1, or uint8 up to 255
    sightings: Sequence[list[Any] | None] = ()  # for each row, the objects that it follows, if it does
    looked_ahead: bool | None = False  # None if there is no telling


class Predictor(Protocol):
    def steps(self, reel: "Reel") -> Iterator[Step]:
        """One for each frame, in order. The caller may stop early."""
