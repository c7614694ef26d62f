"""The files that `segment` writes. Each writer takes every result in turn, and leaves whole files when it is closed."""

import csv
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack, closing

import numpy as np

from bgbench.frames.images import encode
from bgbench.frames.video import VideoWriter
from bgbench.runs import tracks
from bgbench.segmenting.activity import Activity
from bgbench.segmenting.events import Event, EventFinder, EventRules
from bgbench.segmenting.result import Result
from bgbench.storage.delivery import Destination
from bgbench.storage.outputs import MASK_NAME, inert

OVERLAY, BOXES, EVENTS, ACTIVITY = "overlay.mp4", "boxes.csv", "events.csv", "activity.png"
PROBABILITY, CLIP = "probability/p{:06d}.png", "clips/event{:06d}.mp4"
_HIGHLIGHT = np.array([230, 159, 0], np.uint16)
_LEAD_BYTES = 400_000_000  # of frames that are kept for the start of a clip


class Writer:
    def add(self, result: Result) -> None:
        raise NotImplementedError

    def break_off(self) -> None:
        """The next result will not follow on from the last."""

    def close(self) -> None:
        pass


class Masks(Writer):
    def __init__(self, destination: Destination) -> None:
        self._destination = destination

    def add(self, result: Result) -> None:
        self._destination.write(MASK_NAME.format(result.number), encode(result.mask))


class Probabilities(Masks):
    def add(self, result: Result) -> None:
        assert result.probability is not None
        levels = np.rint(255 * result.probability).astype(np.uint8)
        self._destination.write(PROBABILITY.format(result.number), encode(levels))


class _Film:
    """A video file that starts at the time `start`."""

    def __init__(self, destination: Destination, name: str, frame_rate: float, start: float) -> None:
        self.name, self._start, self._stack = name, start, ExitStack()
        file = self._stack.enter_context(destination.path_for(name).open("wb"))
        self._video = self._stack.enter_context(closing(VideoWriter(file, frame_rate, preset="superfast")))

    def add(self, frame: np.ndarray, seconds: float | None = None) -> None:
        self._video.write(frame, None if seconds is None else seconds - self._start)

    def close(self) -> None:
        self._stack.close()


class Overlay(Writer):
    def __init__(self, destination: Destination, frame_rate: float) -> None:
        self._film = _Film(destination, OVERLAY, frame_rate, 0)

    def add(self, result: Result) -> None:
        picture = result.frame.copy()
        pixels, places = picture.reshape(-1, 3), np.flatnonzero(result.mask)
        pixels[places] = (pixels.take(places, axis=0) + _HIGHLIGHT) // 2
        self._film.add(picture)

    def close(self) -> None:
        self._film.close()


class Tracks(Writer):
    def __init__(self, destination: Destination) -> None:
        self._files, self._count = tracks.TrackWriter(*map(destination.path_for, tracks.FILES)), 0

    def add(self, result: Result) -> None:
        self._count += 1
        self._files.add(self._count, result.sightings)

    def close(self) -> None:
        self._files.close()


class _Sheet:
    """A CSV file that holds only whole rows at any moment."""

    def __init__(self, destination: Destination, name: str, columns: Sequence[str]) -> None:
        self._file = destination.path_for(name).open("w", encoding="utf-8", errors="replace", newline="")
        self._rows = csv.writer(self._file, lineterminator="\n")
        self.add([columns])

    def add(self, rows: Sequence[Sequence[object]]) -> None:
        self._rows.writerows(rows)
        self._file.flush()

    def close(self) -> None:
        self._file.close()


class Boxes(Writer):
    def __init__(self, destination: Destination) -> None:
        self._sheet = _Sheet(destination, BOXES, ["frame", "seconds", "id", "left", "top", "width", "height", "area"])

    def add(self, result: Result) -> None:
        if result.boxes:
            time = result.number, f"{result.seconds:.4f}"
            self._sheet.add([(*time, b.id, b.left, b.top, b.width, b.height, b.area) for b in result.boxes])

    def close(self) -> None:
        self._sheet.close()


class _Clips:
    """Films each event that may be one, from `padding` seconds before it until it has ended."""

    def __init__(self, destination: Destination, frame_rate: float, padding: float) -> None:
        self._destination, self._frame_rate, self._padding = destination, frame_rate, padding
        self._lead: deque[Result] = deque()
        self._film: _Film | None = None

    def add(self, result: Result, name: str | None) -> None:
        """`name` is that of the clip, while there may be an event."""
        lead = self._lead
        lead.append(result._replace(probability=None))
        while result.seconds - lead[0].seconds > self._padding or (len(lead) - 1) * result.frame.nbytes > _LEAD_BYTES:
            lead.popleft()
        if self._film:
            self._film.add(result.frame, result.seconds)
        elif name:
            self._film = _Film(self._destination, name, self._frame_rate, lead[0].seconds)
            for earlier in lead:
                self._film.add(earlier.frame, earlier.seconds)

    def end(self, keep: bool) -> None:
        film, self._film = self._film, None
        if film:
            film.close()
            if not keep:
                self._destination.path_for(film.name).unlink()

    def forget(self) -> None:
        self._lead.clear()


class Events(Writer):
    """Writes each event as it ends, with its clip, and at last the chart.

    Args:
        destination: Where.
        rules: What makes an event.
        places: The columns that say where in the source an event starts.
        clip_rate: The frame rate of clips; None for no clips.
    """

    def __init__(
        self, destination: Destination, rules: EventRules, places: Sequence[str], clip_rate: float | None
    ) -> None:
        self._destination, self._places, self.count = destination, places, 0
        self._finder, self._activity = EventFinder(rules), Activity()
        self._clips = _Clips(destination, clip_rate, rules.gap_seconds) if clip_rate else None
        columns = ["start_frame", "end_frame", "start_seconds", "end_seconds", "peak_area", "objects", *places]
        self._sheet = _Sheet(destination, EVENTS, [*columns, "clip"] if self._clips else columns)

    def add(self, result: Result) -> None:
        self._activity.add(result.seconds, sum(box.area for box in result.boxes) / result.mask.size)
        self._finish(self._finder.add(result))
        if self._clips:
            self._clips.add(result, CLIP.format(self.count + 1) if self._finder.current else None)

    def _finish(self, event: Event | None) -> None:
        if event is None:
            return
        if self._clips:
            self._clips.end(keep=event.is_real)
        if event.is_real:
            self.count += 1
            self._activity.mark_event(event.start_seconds, event.end_seconds)
            times = event.start_frame, event.end_frame, f"{event.start_seconds:.4f}", f"{event.end_seconds:.4f}"
            row = [*times, event.peak_area, event.objects, *(inert(event.place.get(key)) for key in self._places)]
            self._sheet.add([[*row, CLIP.format(self.count)] if self._clips else row])

    def break_off(self) -> None:
        self._finish(self._finder.break_off())
        if self._clips:
            self._clips.forget()

    def close(self) -> None:
        self._sheet.close()
        self._destination.write(ACTIVITY, self._activity.png())
