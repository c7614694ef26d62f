"""Leaves out the specks that a mask has for a frame or two. To tell them from arrivals, results wait a few frames."""

from collections import deque
from collections.abc import Iterator

from bgbench.segmenting.result import Result

_FRAMES = 5  # in which a speck must be seen to be an object
_LARGE = 10  # times the least area. A region of that size is an object at once


class GlimpseFilter:
    """Give it every result in turn.

    Args:
        least_area: Of an object.
        seconds: In view, after which any region is one.
    """

    def __init__(self, least_area: float, seconds: float) -> None:
        self._large, self._seconds = _LARGE * least_area, seconds
        self._waiting: deque[Result] = deque()

    def add(self, result: Result) -> Iterator[Result]:
        """Gives the results that have waited long enough."""
        self._waiting.append(result)
        if len(self._waiting) >= _FRAMES:
            yield self._oldest()

    def flush(self) -> Iterator[Result]:
        while self._waiting:
            yield self._oldest()

    def _oldest(self) -> Result:
        proven = {
            box.id
            for result in self._waiting
            for box in result.boxes
            if box.area >= self._large or box.frames_seen >= _FRAMES or box.seconds_seen >= self._seconds
        }
        result = self._waiting.popleft()
        return result._replace(boxes=[box for box in result.boxes if box.id in proven])
