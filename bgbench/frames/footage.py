"""Numbered frames, from a folder of images, a video file or a stack of pages."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self

import numpy as np

from bgbench.errors import BgbenchError
from bgbench.frames.images import read_frame
from bgbench.frames.listing import stem_of, visible_names
from bgbench.frames.numbering import NumberedImages, numbered_names, regular_span, require
from bgbench.frames.ordering import in_order
from bgbench.frames.selection import format_ranges
from bgbench.frames.stack import Pages, is_stack, probe_stack
from bgbench.frames.timestamps import DAY, timelines

if TYPE_CHECKING:
    from bgbench.frames.video import Damage

RESTORE = "Restore it from a whole copy."
USUAL_RATE = 30.0
_SAMPLES, _WORTH_SEEKING = 16, 16
_REORDERED = 4  # frames that may be shown before one that is stored earlier
_ORDERS = {"counter": "the number in their names", "time": "the time in their names", "position": "their names"}


class Frame(NamedTuple):
    number: int
    image: np.ndarray
    origin: str  # for messages


class Moment(NamedTuple):
    """A frame with its time."""

    number: int
    seconds: float  # since the first frame
    image: np.ndarray
    origin: str
    place: Mapping[str, object] = {}  # what else helps a person to find it, such as the name of its file


class Footage(Protocol):
    @property
    def numbers(self) -> Sequence[int]: ...

    @property
    def files(self) -> Sequence[str | Path]: ...

    def read(self, numbers: Sequence[int]) -> Iterator[Frame]:
        """These frames, which must be in order."""


def spread(numbers: Sequence[int], most: int) -> list[int]:
    """Up to `most` of `numbers`, evenly spaced from the first to the last."""
    return [numbers[i] for i in np.unique(np.linspace(0, len(numbers) - 1, most).astype(int))] if numbers else []


class FileFootage(ABC):
    """Footage on disk, which can say how it was read."""

    @property
    @abstractmethod
    def numbers(self) -> Sequence[int]: ...

    @property
    @abstractmethod
    def files(self) -> Sequence[str | Path]: ...

    @abstractmethod
    def read(self, numbers: Sequence[int]) -> Iterator[Frame]: ...

    @abstractmethod
    def only(self, numbers: Sequence[int]) -> Self:
        """The same, without its other frames."""

    @abstractmethod
    def counted_from(self, first: int) -> Self:
        """For frames that have no numbers of their own."""

    @abstractmethod
    def describe(self) -> str: ...

    def samples(self) -> Iterator[np.ndarray]:
        """The first frame, and then a few that are spread over the rest."""
        return (frame.image for frame in self.read(spread(self.numbers, _SAMPLES)))

    @abstractmethod
    def salvage(self, on_damage: Callable[["Damage"], None], numbers: Sequence[int] | None = None) -> Iterator[Moment]:
        """Every frame that can be had, or those among `numbers`, for work that pairs them with nothing."""

    def settle_rate(self, setting: float | None) -> tuple[float, str]:
        """The frame rate, and where it comes from. A `setting` wins."""
        return (USUAL_RATE, "as none is stated") if setting is None else (setting, "as set")


@dataclass(frozen=True)
class ImageFootage(FileFootage):
    images: NumberedImages

    @classmethod
    def of(
        cls,
        folder: Path,
        wanted: Callable[[str], object] = bool,
        numbers: Sequence[int] | None = None,
        order: str = "auto",
    ) -> "ImageFootage":
        """The frames in a folder.

        Args:
            folder: Where they are.
            wanted: Says of a file's name whether it is a frame.
            numbers: Those to take. By default all, and a counter may have no gap.
            order: See `in_order`.
        """
        names = numbered_names(filter(wanted, visible_names(folder)))
        if not names:
            raise BgbenchError(f"{folder} holds no numbered images, such as 1.png or in000001.jpg.")
        images, remedy = in_order(folder, names, order), RESTORE
        if numbers is None:
            numbers = regular_span(list(images)) if images.kind == "counter" else list(images)
            remedy += " If the gap is meant, set dataset.order=name (for segment, order=name)."
        require(images, numbers, folder, "frame", remedy)
        return cls(images.only(numbers))

    @property
    def numbers(self) -> Sequence[int]:
        return list(self.images)

    @property
    def files(self) -> Sequence[str | Path]:
        return self.images.files()

    def read(self, numbers: Sequence[int]) -> Iterator[Frame]:
        for number in numbers:
            path = self.images[number]
            yield Frame(number, read_frame(path), str(path))

    def salvage(self, on_damage: Callable[["Damage"], None], numbers: Sequence[int] | None = None) -> Iterator[Moment]:
        everything = self.numbers
        seconds = self._seconds_by_names()
        for number, image, origin in self.read(everything if numbers is None else numbers):
            index = bisect_left(everything, number)
            time = seconds[index] if seconds else index / USUAL_RATE
            yield Moment(number, time, image, origin, {"file": self.images.names[number]})

    def _seconds_by_names(self) -> list[float] | None:
        """If the names are times of capture, and leave no doubt."""
        numbers, is_counter = self.numbers, self.images.kind == "counter"
        if is_counter and numbers[-1] - numbers[0] < len(numbers):  # in steps of one, it counts frames
            return None
        readings = set()
        for stamps, dated in timelines(list(map(stem_of, self.images.names.values()))):
            if is_counter and not dated:
                continue
            seconds = [stamp.seconds - stamps[0].seconds for stamp in stamps]
            readings.add(tuple(float(time) if dated else float(time) % DAY for time in seconds))
        rising = [seconds for seconds in readings if all(a < b for a, b in pairwise(seconds))]
        return list(min(rising, key=max)) if rising else None  # with day and month swapped, a day is a month

    def only(self, numbers: Sequence[int]) -> Self:
        return replace(self, images=self.images.only(numbers))

    def counted_from(self, first: int) -> Self:
        return replace(self, images=replace(self.images, names=dict(enumerate(self.images.names.values(), first))))

    def describe(self) -> str:
        numbers, names = self.numbers, self.images.names
        return (
            f"{len(numbers)} images in order of {_ORDERS[self.images.kind]}, "
            f"from {names[numbers[0]]} (frame {numbers[0]}) to {names[numbers[-1]]} (frame {numbers[-1]})"
        )


@dataclass(frozen=True)
class VideoFootage(FileFootage):
    path: Path
    length: int
    frame_rate: float | None
    stated_rate: float | None = None
    seconds: float = 0
    damage: "Damage | None" = None
    cut_off: str | None = None  # why it seems so
    first: int = 0  # the number of the file's first frame
    chosen: Sequence[int] | None = None
    vouched: bool = False  # there is truth for exactly `length` frames, which shows whether any was lost
    times: np.ndarray | None = field(default=None, compare=False, repr=False)  # for seeking
    tick: float = 0  # their unit, in seconds

    @staticmethod
    def of(path: Path, first: int = 0) -> "VideoFootage":
        """The video or stack in the file `path`, with its first frame numbered `first`."""
        if is_stack(path):
            pages, rate = probe_stack(path)
            return StackFootage(path, pages, rate, rate, pages / (rate or USUAL_RATE), first=first)
        from bgbench.frames.video import probe_video

        facts = probe_video(path)
        if not facts.frames:
            raise BgbenchError(f"{path} holds no frames. {RESTORE}")
        return VideoFootage(
            path,
            facts.frames,
            facts.frame_rate,
            facts.stated_rate,
            facts.seconds,
            facts.damage,
            facts.cut_off,
            first,
            times=facts.times,
            tick=facts.tick,
        )

    @property
    def numbers(self) -> Sequence[int]:
        return range(self.first, self.first + self.length) if self.chosen is None else self.chosen

    @property
    def files(self) -> Sequence[str | Path]:
        return [self.path]

    @property
    def has_odd_rate(self) -> bool:
        return self.frame_rate != self.stated_rate or not 1 <= (self.frame_rate or USUAL_RATE) <= 120

    def _moment(self, index: int, seconds: float, image: np.ndarray) -> Moment:
        return Moment(self.first + index, seconds, image, f"Frame {self.first + index} of {self.path}")

    def salvage(self, on_damage: Callable[["Damage"], None], numbers: Sequence[int] | None = None) -> Iterator[Moment]:
        if numbers is None:
            yield from self._from_the_start(on_damage, count(self.first))
            return
        done = 0
        for moment in self._after_seeking(numbers):
            yield moment
            done += 1
        if done < len(numbers):
            yield from self._from_the_start(on_damage, numbers[done:])

    def read(self, numbers: Sequence[int]) -> Iterator[Frame]:
        """Strictly: damage is an error, unless the truth vouches for the video."""
        is_whole = False

        def on_damage(damage: "Damage") -> None:
            nonlocal is_whole
            is_whole = is_whole or (self.vouched and sum(1 for _ in self.salvage(lambda _: None)) == self.length)
            if not is_whole:
                raise BgbenchError(
                    f"{self.path} is damaged after {damage.after} frames ({damage.reason}), so the later ones may "
                    f"not pair with their truth. {RESTORE}"
                )

        moments = self.salvage(on_damage, numbers)
        for number in numbers:
            moment = next(moments, None)
            if moment is None:
                raise BgbenchError(f"{self.path} ends before frame {number}. {RESTORE}")
            yield Frame(number, moment.image, moment.origin)

    def _after_seeking(self, numbers: Sequence[int]) -> Iterator[Moment]:
        """As many of them as can be had by their timestamps. Only an undamaged file has those."""
        from bgbench.frames.video import decode_from

        skipped = numbers[-1] - self.first + 1 - len(numbers) if len(numbers) else 0
        if self.times is not None and skipped > _WORTH_SEEKING:
            indices = np.asarray(numbers) - self.first
            for index, image in zip(indices, decode_from(self.path, self.times[indices]), strict=False):
                yield self._moment(int(index), float(self.times[index] - self.times[0]) * self.tick, image)

    def _from_the_start(self, on_damage: Callable[["Damage"], None], numbers: Iterable[int]) -> Iterator[Moment]:
        from bgbench.frames.video import decode_video

        known, coming = self.damage, iter(numbers)
        wanted = next(coming, None)
        for index, picture in enumerate(decode_video(self.path, on_damage)):
            if known and index >= known.after - _REORDERED:
                on_damage(known)
                known = None
            if self.first + index == wanted:
                yield self._moment(index, picture.seconds, picture.pixels())
                if (wanted := next(coming, None)) is None:
                    return
        if known:
            on_damage(known)

    def samples(self) -> Iterator[np.ndarray]:
        from bgbench.frames.video import sample_video

        return sample_video(self.path, _SAMPLES)

    def only(self, numbers: Sequence[int]) -> Self:
        return replace(self, chosen=[number for number in numbers if number in self.numbers])

    def counted_from(self, first: int) -> Self:
        return replace(self, first=first)

    def describe(self) -> str:
        damage = f"; FFmpeg reports damage ({self.damage.reason})" if self.damage else ""
        return f"frames {format_ranges(self.numbers)} of the {self.length} in {self.path.name}{damage}"

    def settle_rate(self, setting: float | None) -> tuple[float, str]:
        if setting is not None or self.frame_rate is None:
            return super().settle_rate(setting)
        if self.stated_rate in (None, self.frame_rate):
            return self.frame_rate, "as the file states"
        return self.frame_rate, f"by its timestamps, though its header states {self.stated_rate:g}"


@dataclass(frozen=True)
class StackFootage(VideoFootage):
    """A file of pages. Any of them can be read without those before it."""

    def salvage(self, on_damage: Callable[["Damage"], None], numbers: Sequence[int] | None = None) -> Iterator[Moment]:
        pages = Pages(self.path)
        for number in self.numbers if numbers is None else numbers:
            index = number - self.first
            yield self._moment(index, index / (self.frame_rate or USUAL_RATE), pages[index])

    samples = FileFootage.samples
