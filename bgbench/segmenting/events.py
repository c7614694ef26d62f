"""Events: stretches of time in which there is an object, and in which something moves.

A mask alone would also make an event of a lamp, a cut, or the place that a parked car has left. None of those moves.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from bgbench.segmenting.result import Result
from bgbench.settings.parameters import Within

_AREA_SHARE, _FEWEST_PIXELS = 0.0001, 12
_LATTICE = 48  # points along each side of a box, at most
_MOVED_SHARE, _LEAST_CHANGE, _NOISES = 0.05, 24, 6  # changes are summed over channels
_TESTED_OBJECTS = 8
_LOOKS = 10  # for movement within `still_seconds`, once an event is sure


def usual_least_area(mask: np.ndarray) -> float:
    return max(_AREA_SHARE * mask.size, _FEWEST_PIXELS)


@dataclass(frozen=True)
class EventRules:
    """`conf/segment.yaml` explains each."""

    min_area: Annotated[float, Within(1)] | None
    min_seconds: Annotated[float, Within(0)]
    gap_seconds: Annotated[float, Within(0)]
    still_seconds: Annotated[float, Within(0.1)]

    def least_area(self, mask: np.ndarray) -> float:
        return self.min_area or usual_least_area(mask)


@dataclass
class Event:
    start_frame: int
    start_seconds: float
    place: Mapping[str, object]
    moved_at: float  # seconds
    end_frame: int = 0
    end_seconds: float = 0
    peak_area: int = 0  # of all its objects in one frame
    objects: int = 1  # the most at once
    moving_seconds: float = 0
    is_real: bool = False  # it has moved for long enough


def _lattice(picture: np.ndarray) -> np.ndarray:
    down, across = (-(-side // _LATTICE) for side in picture.shape[:2])
    return picture[::down, ::across]


def _unexplained(now: np.ndarray, before: np.ndarray) -> np.ndarray:
    """What is left of the change in brightness at a lattice of pixels, once a change of light is allowed for."""
    new, old = (_lattice(view).sum(axis=2, dtype=np.float32) for view in (now, before))
    new, old = new - new.mean(), old - old.mean()
    gain = np.clip((np.vdot(new, old) + 1) / (np.vdot(old, old) + 1), 0.5, 2)
    return np.abs(new - gain * old)


def _has_moved(now: Result, anchor: Result) -> bool:
    limit = max(_LEAST_CHANGE, _NOISES * float(np.quantile(_unexplained(now.frame, anchor.frame), 0.3)))
    for box in sorted(now.boxes, key=lambda box: -box.area)[:_TESTED_OBJECTS]:
        margin = max(box.width, box.height) // 8 + 2  # a plain object shows its movement only at its outline
        around = (
            slice(max(box.top - margin, 0), box.top + box.height + margin),
            slice(max(box.left - margin, 0), box.left + box.width + margin),
        )
        is_object = _lattice(now.mask[around]) | _lattice(anchor.mask[around])
        has_changed = _unexplained(now.frame[around], anchor.frame[around]) > limit
        if np.count_nonzero(has_changed & is_object) > _MOVED_SHARE * np.count_nonzero(is_object):
            return True
    return False


class EventFinder:
    """Give it every result in turn.

    Attributes:
        current: The event that may be under way. It counts only once it `is_real`.
    """

    def __init__(self, rules: EventRules) -> None:
        self._rules = rules
        self.current: Event | None = None
        self._last: Result | None = None
        self._anchor: Result | None = None  # the frame of the last movement, so that a slow one adds up

    def add(self, result: Result) -> Event | None:
        """Returns the event that has ended with this frame, real or not."""
        last, self._last = self._last or result, result
        if not result.boxes:
            is_over = self.current and result.seconds - self.current.end_seconds > self._rules.gap_seconds
            return self.end() if is_over else None
        if self.current is None:
            self.current = Event(result.number, result.seconds, result.place, moved_at=result.seconds)
            self._anchor = last
        event, rules = self.current, self._rules
        event.end_frame, event.end_seconds = result.number, result.seconds
        event.peak_area = max(event.peak_area, sum(box.area for box in result.boxes))
        event.objects = max(event.objects, sum(box.seconds_seen >= rules.min_seconds for box in result.boxes))
        is_due = not event.is_real or result.seconds - event.moved_at > rules.still_seconds / _LOOKS
        assert self._anchor is not None
        if is_due and _has_moved(result, self._anchor):
            event.moving_seconds += result.seconds - last.seconds
            event.moved_at, self._anchor = result.seconds, result
            event.is_real = event.moving_seconds >= rules.min_seconds - 1e-6
        return self.end() if result.seconds - event.moved_at > rules.still_seconds else None

    def end(self) -> Event | None:
        """End the current event, and return it."""
        event, self.current = self.current, None
        return event

    def break_off(self) -> Event | None:
        """The same, where the next frame will not follow on from the last."""
        self._last = None
        return self.end()
