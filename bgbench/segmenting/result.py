"""What is known of one frame once it is segmented."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bgbench.segmenting.objects import Box


class Result(NamedTuple):
    number: int
    seconds: float
    place: Mapping[str, object]  # further columns that say where in the source it is
    frame: np.ndarray
    mask: np.ndarray
    probability: np.ndarray | None = None
    sightings: Sequence[Any] = ()  # of an algorithm that follows silhouettes
    boxes: Sequence[Box] = ()
