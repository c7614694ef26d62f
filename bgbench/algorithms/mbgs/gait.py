"""One walker's own rhythm, which carries the pose through frames where the legs cannot be seen.

The paper's Markov matrix cannot do that. It knows neither this walker's pace nor whether the legs are opening or
closing, so without evidence its particles spread over the whole cycle within a step.
"""

import numpy as np

from bgbench.algorithms.mbgs.silhouettes import Silhouettes

REMEMBERED = 64  # clear sightings
_OLDEST = 300  # frames
_PERIODS = np.arange(8, 48, 0.1)[:, None]  # frames for a step, or for two
_SAME_PHASE = 0.5  # frames
_FEWEST_REPEATS = 6  # pairs of sightings at the same phase
_REGULAR = 0.6  # such pairs must differ by less than this times what any two do


def _in_phase(gaps: np.ndarray, period: np.ndarray | float) -> np.ndarray:
    return np.exp(-0.5 * np.square((gaps - period * np.rint(gaps / period)) / _SAME_PHASE))


class Gait:
    """What a track remembers of its stride.

    Attributes:
        sightings: Rows of (the track's age, silhouette), from frames in which the whole figure showed.
    """

    def __init__(self) -> None:
        self.sightings = np.zeros((0, 2), np.int64)
        self._period: float | None = None  # 0 if there is none, and None if that is not yet known

    def note(self, age: int, silhouette: int) -> None:
        recent = self.sightings[self.sightings[:, 0] > age - _OLDEST][1 - REMEMBERED :]
        self.sightings, self._period = np.vstack([recent, (age, silhouette)]), None

    def _find_period(self, library: Silhouettes) -> float:
        ages, shapes = self.sightings.T
        first, second = np.triu_indices(len(ages), 1)
        gaps, which, pairs = np.unique(ages[second] - ages[first], return_inverse=True, return_counts=True)
        unlikeness = library.unlikeness[shapes[first], shapes[second]]
        weights = _in_phase(gaps, _PERIODS) * (gaps > _PERIODS / 2)
        repeats = (weights * pairs).sum(axis=1)
        costs = (weights * np.bincount(which, unlikeness)).sum(axis=1) / np.maximum(repeats, 1e-9)
        costs[repeats < _FEWEST_REPEATS] = np.inf
        return float(_PERIODS[costs.argmin(), 0]) if costs.min() < _REGULAR * unlikeness.mean() else 0

    def surprise(self, age: int, library: Silhouettes) -> np.ndarray | None:
        """How unlike each silhouette is to those seen at this point of the stride. None if there is no rhythm."""
        if self._period is None:
            self._period = self._find_period(library) if len(self.sightings) > _FEWEST_REPEATS else 0
        if not self._period or age - self.sightings[-1, 0] > _OLDEST:
            return None
        weights = _in_phase(age - self.sightings[:, 0], self._period)
        if weights.sum() < 0.1:
            return None
        return (library.unlikeness[:, self.sightings[:, 1]] * weights).sum(axis=1) / weights.sum()
