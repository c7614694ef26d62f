"""Which frames are worth a person's labelling."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_DISPUTED_SHARE = 1 / 3
_LEAST_SPACING = 0.25  # of the distance between evenly spaced frames
_TIME_WEIGHT = 30  # the whole recording's length counts as much as this change in level of the whole picture
_ROUNDS = 10


class Candidate(NamedTuple):
    number: int
    look: np.ndarray  # a tiny picture, which stands for the light and the weather
    area: int  # of the draft
    disputed: int  # pixels that some methods mark and others do not
    draft: bytes  # a PNG


def _conditions(candidates: Sequence[Candidate], count: int) -> list[np.ndarray]:
    """Groups that are alike in look and time, by k-means from the points that lie furthest apart."""
    looks = np.array([candidate.look.ravel() for candidate in candidates], float)
    times = np.linspace(0, _TIME_WEIGHT, len(candidates))
    points = np.column_stack([looks / np.sqrt(looks.shape[1]), times])

    def distances(centres: Sequence[np.ndarray]) -> np.ndarray:
        return np.array([np.linalg.norm(points - centre, axis=1) for centre in centres])

    centres = [points[len(points) // 2]]
    while len(centres) < count:
        centres.append(points[distances(centres).min(axis=0).argmax()])
    for _ in range(_ROUNDS):
        nearest = distances(centres).argmin(axis=0)
        groups = [np.flatnonzero(nearest == group) for group in np.unique(nearest)]
        centres = [points[group].mean(axis=0) for group in groups]
    return groups


def choose(candidates: Sequence[Candidate], count: int) -> list[Candidate]:
    """Two thirds are typical of their conditions, with objects where there are any. The rest are the most disputed."""
    count = min(count, len(candidates))
    spacing, chosen = max(_LEAST_SPACING * len(candidates) / count, 1), list[int]()

    def take_first_free(indices: Sequence[int]) -> None:
        free = [index for index in indices if all(abs(index - other) >= spacing for other in chosen)]
        chosen.extend(free[:1])

    disputed = [index for index, candidate in enumerate(candidates) if candidate.disputed]
    for _ in range(round(_DISPUTED_SHARE * count)):
        take_first_free(sorted(disputed, key=lambda index: -candidates[index].disputed))
    for group in _conditions(candidates, count - len(chosen)):
        occupied = [index for index in group.tolist() if candidates[index].area] or group.tolist()
        by_area = sorted(occupied, key=lambda index: candidates[index].area)
        typical = 2 * len(by_area) // 3  # below it are objects that are half out of view
        take_first_free([index for _, index in sorted(enumerate(by_area), key=lambda pair: abs(pair[0] - typical))])
    while len(chosen) < count:
        chosen.append(max(range(len(candidates)), key=lambda index: min(abs(index - other) for other in chosen)))
    return [candidates[index] for index in sorted(chosen)]
