"""Which files are wanted, and the one place where results are turned into them."""

from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bgbench.annotations.pictures import MaskPictures
from bgbench.errors import BgbenchError
from bgbench.frames.images import size_of
from bgbench.frames.numbering import NumberedImages
from bgbench.runs import tracks
from bgbench.segmenting import writers
from bgbench.segmenting.events import EventRules
from bgbench.segmenting.glimpses import GlimpseFilter
from bgbench.segmenting.objects import Follower
from bgbench.segmenting.result import Result
from bgbench.storage.delivery import Destination
from bgbench.storage.outputs import MASK_NAME

BACKGROUND = "background.png"


@dataclass(frozen=True)
class Wanted:
    """`conf/segment.yaml` explains each, but for `tracks`, which come with an algorithm that has them."""

    masks: bool
    overlay: bool
    probability: bool
    background: bool
    events: bool
    boxes: bool
    clips: bool
    tracks: bool = False

    def __post_init__(self) -> None:
        if not any(vars(self).values()):
            raise BgbenchError("With masks=false there is nothing to write. Add events=true or boxes=true.")

    def names(self, numbers: Iterable[int]) -> Iterable[str]:
        """Of the files for the frames with these `numbers`. Of the clips, only the first is sure to be needed."""
        has_events = self.events or self.clips
        single = {
            writers.OVERLAY: self.overlay,
            BACKGROUND: self.background,
            writers.BOXES: self.boxes,
            writers.EVENTS: has_events,
            writers.ACTIVITY: has_events,
            writers.CLIP.format(1): self.clips,
        } | dict.fromkeys(tracks.FILES, self.tracks)
        yield from (name for name, is_wanted in single.items() if is_wanted)
        forms = {MASK_NAME: self.masks, writers.PROBABILITY: self.probability}
        if wanted_forms := [form for form, is_wanted in forms.items() if is_wanted]:
            yield from (form.format(number) for number in numbers for form in wanted_forms)


@dataclass(frozen=True)
class Region:
    """The part of the frame to watch."""

    path: Path
    inside: np.ndarray

    @classmethod
    def read(cls, path: Path) -> "Region":
        """From a picture that is white there, and black elsewhere."""
        if not path.is_file():
            raise BgbenchError(f"roi: {path} does not exist. Give a picture that is white where you want to watch.")
        inside = MaskPictures(NumberedImages(path.parent, {0: path.name}))(0) > 127
        if not inside.any():
            raise BgbenchError(f"roi: {path} has no white. Paint white where you want to watch.")
        return cls(path, inside)

    def cut(self, result: Result) -> Result:
        if self.inside.shape != result.mask.shape:
            raise BgbenchError(
                f"roi: {self.path} is {size_of(self.inside)}, but the frames are {size_of(result.mask)}."
            )
        probability = None if result.probability is None else result.probability * self.inside
        return result._replace(mask=result.mask & self.inside, probability=probability)


class Outputs:
    """Opens its files at the first result, so that a source which fails at once leaves none.

    Attributes:
        frames: The results so far.
    """

    def __init__(
        self, destination: Destination, wanted: Wanted, rules: EventRules, region: Region | None, frame_rate: float
    ) -> None:
        self._destination, self._wanted, self._rules = destination, wanted, rules
        self._region, self._frame_rate = region, frame_rate
        self._writers: list[writers.Writer] = []
        self._events: writers.Events | None = None
        self._following: tuple[Follower, GlimpseFilter] | None = None
        self._stack, self.frames = ExitStack(), 0

    @property
    def events(self) -> int | None:
        return self._events.count if self._events else None

    def _open(self, first: Result) -> None:
        wanted, destination = self._wanted, self._destination

        def use(writer: writers.Writer) -> None:
            self._writers.append(self._stack.enter_context(closing(writer)))

        if wanted.masks:
            use(writers.Masks(destination))
        if wanted.probability:
            use(writers.Probabilities(destination))
        if wanted.overlay:
            use(writers.Overlay(destination, self._frame_rate))
        if wanted.tracks:
            use(writers.Tracks(destination))
        if wanted.boxes:
            use(writers.Boxes(destination))
        if wanted.events or wanted.clips:
            clip_rate = self._frame_rate if wanted.clips else None
            self._events = writers.Events(destination, self._rules, list(first.place), clip_rate)
            use(self._events)
        if wanted.boxes or self._events:
            area, rules = self._rules.least_area(first.mask), self._rules
            self._following = Follower(area, rules.gap_seconds), GlimpseFilter(area, rules.min_seconds)

    def add(self, results: Iterable[Result | None]) -> None:
        """None stands where the next result does not follow on from the last."""
        for result in results:
            if result is None:
                self._break_off()
                continue
            result = self._region.cut(result) if self._region else result
            if not self.frames:
                self._open(result)
            self.frames += 1
            if self._following:
                follower, glimpses = self._following
                self._write(glimpses.add(result._replace(boxes=follower(result.mask, result.seconds))))
            else:
                self._write([result])

    def _write(self, results: Iterable[Result]) -> None:
        for result in results:
            for writer in self._writers:
                writer.add(result)

    def _break_off(self) -> None:
        if self._following:
            self._write(self._following[1].flush())
        for writer in self._writers:
            writer.break_off()

    def close(self) -> None:
        with self._stack:
            self._break_off()
