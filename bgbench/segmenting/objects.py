"""The objects in a mask, with ids that follow them from frame to frame."""

from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from bgbench.algorithms.regions import boxes_and_areas

MOST_OBJECTS = 500  # in one frame. Pairing them takes the square of their number
_REACH, _FIRST_REACH = 1, 4  # how far off an object may be, in its own sizes: as a rule, and before its speed is known
_COVERED = 0.5  # the share of an object's expected box that must lie in another's for the two to have met
_LONGEST_MEETING = 3.0  # seconds
_SPLINTER, _SPLINTER_GAP = 0.25, 0.15  # of a larger region's area, and of its size
_SMOOTHING = 0.3  # of velocity


class Box(NamedTuple):
    id: int
    left: int
    top: int
    width: int
    height: int
    area: int  # of the mask within it
    frames_seen: int  # up to and with this one
    seconds_seen: float  # that those frames took


@dataclass
class _Track:
    id: int
    edges: np.ndarray  # left, top, right, bottom, at the time `seen`
    seen: float
    frames_seen: int = 0
    seconds_seen: float = 0
    velocity: np.ndarray | None = None  # pixels a second, of each edge
    hidden_at: float = -np.inf  # when it was last within another's box

    def expected(self, seconds: float) -> np.ndarray:
        return self.edges if self.velocity is None else self.edges + self.velocity * (seconds - self.seen)

    def move_to(self, edges: np.ndarray, seconds: float) -> None:
        if seconds > self.seen:
            shift = (edges - self.edges) / (seconds - self.seen)
            measured = ((shift[:2] + shift[2:]) / 2)[[0, 1, 0, 1]]
            known = measured if self.velocity is None else self.velocity
            self.velocity = known + _SMOOTHING * (measured - known)
        self.edges, self.seen = edges, seconds


def _costs(expected: np.ndarray, found: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each track and region: how far their edges lie apart, in sizes; and the share of the track in the region."""
    a, b = expected[:, None], found[None]
    sides, other_sides = a[..., 2:] - a[..., :2], b[..., 2:] - b[..., :2]
    size = np.maximum(sides, other_sides).max(axis=2)
    common = np.maximum(np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2]), 0)
    return np.abs(a - b).sum(axis=2) / (4 * size), common.prod(axis=2) / sides.prod(axis=2)


def _with_splinters_joined(edges: np.ndarray, areas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A foot or a wheel often comes away from its object in a mask. The regions come largest first."""
    if len(edges) < 2:
        return edges, areas
    gaps = np.maximum(edges[:, None, :2] - edges[None, :, 2:], edges[None, :, :2] - edges[:, None, 2:]).max(axis=2)
    sizes = (edges[:, 2:] - edges[:, :2]).max(axis=1)
    belongs = (areas[:, None] < _SPLINTER * areas) & (gaps < _SPLINTER_GAP * sizes)
    is_splinter = belongs.any(axis=1)
    for splinter in np.flatnonzero(is_splinter)[::-1]:
        whole = belongs[splinter].argmax()
        edges[whole, :2] = np.minimum(edges[whole, :2], edges[splinter, :2])
        edges[whole, 2:] = np.maximum(edges[whole, 2:], edges[splinter, 2:])
        areas[whole] += areas[splinter]
    return edges[~is_splinter], areas[~is_splinter]


class Follower:
    """Call it with each mask and its time. Objects that touch are one region, and part with the ids that they had.

    Args:
        least_area: In pixels. A smaller region is no object.
        patience: Seconds for which a lost object keeps its id.
    """

    def __init__(self, least_area: float, patience: float) -> None:
        self._least_area, self._patience = least_area, patience
        self._tracks: list[_Track] = []
        self._ids, self._last = count(1), np.inf

    def __call__(self, mask: np.ndarray, seconds: float) -> list[Box]:
        edges, areas = boxes_and_areas(mask)
        largest = np.argsort(-areas, kind="stable")[: min(np.count_nonzero(areas >= self._least_area), MOST_OBJECTS)]
        edges, areas = _with_splinters_joined(edges[largest], areas[largest])
        self._tracks = [t for t in self._tracks if self._last - max(t.seen, t.hidden_at) <= self._patience]
        self._tracks = sorted(self._tracks, key=lambda track: -track.seen)[:MOST_OBJECTS]
        owners = self._pair(edges, seconds, self._last) if self._tracks and len(edges) else {}
        step, self._last = max(seconds - self._last, 0), seconds
        boxes = []
        for region, (left, top, right, bottom) in enumerate(edges.tolist()):
            if region not in owners:
                owners[region] = _Track(next(self._ids), edges[region], seconds)
                self._tracks.append(owners[region])
            track = owners[region]
            track.frames_seen, track.seconds_seen = track.frames_seen + 1, track.seconds_seen + step
            place = left, top, right - left, bottom - top
            boxes.append(Box(track.id, *place, int(areas[region]), track.frames_seen, track.seconds_seen))
        return sorted(boxes)

    def _pair(self, edges: np.ndarray, seconds: float, last: float) -> dict[int, _Track]:
        """Nearest first. Returns each region's track. `last` is the time of the frame before."""
        distance, inside = _costs(np.array([track.expected(seconds) for track in self._tracks]), edges)
        reach = [[_FIRST_REACH if t.velocity is None and t.seen == last else _REACH] for t in self._tracks]
        rows, regions = np.nonzero(distance < reach)
        paired: dict[int, int] = {}
        free = set(range(len(self._tracks)))
        for _, row, region in sorted(
            zip(distance[rows, regions].tolist(), rows.tolist(), regions.tolist(), strict=True)
        ):
            if row in free and region not in paired:
                paired[region] = row
                free.remove(row)
        shared = set()
        for row in free:
            track, region = self._tracks[row], int(inside[row].argmax())
            # A splinter that has just broken off is not waited for as long as an object with a past.
            may_hide = seconds - track.seen <= min(track.seconds_seen, _LONGEST_MEETING)
            if may_hide and inside[row, region] > _COVERED:
                track.hidden_at = seconds
                shared.add(region)
        for region, row in paired.items():
            if region in shared:  # the region's box is that of both, so each goes on as it was going
                self._tracks[row].hidden_at = seconds
            else:
                self._tracks[row].move_to(edges[region], seconds)
        return {region: self._tracks[row] for region, row in paired.items()}
