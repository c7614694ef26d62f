"""What `segment` reads: files or a stream, as timed frames with the wanted ones marked."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from bgbench.errors import BgbenchError
from bgbench.frames.depth import Depth
from bgbench.frames.footage import FileFootage, Frame, Moment, VideoFootage
from bgbench.frames.selection import Selection, format_ranges
from bgbench.frames.streams import Stream
from bgbench.frames.video import Damage
from bgbench.methods.reel import Reel
from bgbench.settings.words import counted

_LEAD_IN = 1000  # frames that the algorithm sees before a chosen one, so that it knows the scene by then


class Source(Protocol):
    """What a `Recording` and a `Feed` have in common."""

    frame_rate: float
    depth: Depth | None  # None if it cannot be settled in advance
    chosen: Selection | None  # the frames whose results are wanted; None for all

    @property
    def length(self) -> int | None:
        """The frames that it will give, if that is known."""

    def moments(self) -> Iterator[Moment | None]:
        """The frames, and None wherever the next one does not follow on from the last."""

    def reel(self) -> Reel:
        """The same frames, for the algorithm."""


class Recording:
    """Files.

    Args:
        footage: The frames.
        chosen: Those whose results are wanted; None for all.
        frame_rate: If it is set, times count frames at this rate. Otherwise they are the footage's own.
    """

    def __init__(self, footage: FileFootage, chosen: Selection | None, frame_rate: float | None) -> None:
        self.footage, self.chosen, self.files, self._set_rate = footage, chosen, footage.files, frame_rate
        first = Path(footage.files[0])
        self.name = first.name if len(footage.files) == 1 else first.parent.name
        self.frame_rate, self.rate_reason = footage.settle_rate(frame_rate)
        self.depth: Depth | None = Depth.of(footage.samples())
        self.damage = list[Damage]()
        self._shown = footage.numbers if chosen is None else _with_lead_in(footage.numbers, chosen)

    @property
    def length(self) -> int:
        return len(self._shown)

    def moments(self) -> Iterator[Moment | None]:
        numbers, count, index = self.footage.numbers, 0, 0
        for moment in self.footage.salvage(self.damage.append, None if self.chosen is None else self._shown):
            while index < len(numbers) - 1 and numbers[index] < moment.number:
                index += 1
            yield moment if self._set_rate is None else moment._replace(seconds=index / self._set_rate)
            count += 1
        cut_off = self.footage.cut_off if isinstance(self.footage, VideoFootage) else None
        if not count or (cut_off and self._shown[-1] == numbers[-1]):
            raise BgbenchError(f"{self.files[0]} breaks after {count} frames ({cut_off or 'none decodes'}).")

    def reel(self) -> Reel:
        return Reel(Path(self.name).stem, "", self.frame_rate, [(self.footage, self._shown)], self.depth)

    def describe(self) -> str:
        return self.footage.describe()


def _with_lead_in(numbers: Sequence[int], chosen: Selection) -> list[int]:
    shown, left = [], 0
    for number in reversed(numbers):
        left = _LEAD_IN + 1 if number in chosen else left - 1
        if left > 0:
            shown.append(number)
    if not shown:
        raise BgbenchError(f"frames={chosen} holds none of the frames, which are {format_ranges(numbers)[:80]}.")
    return shown[::-1]


@dataclass(frozen=True)
class _Unrepeatable:
    """Stands for a stream's footage, whose frames are handed to the algorithm one by one."""

    numbers: Sequence[int] = range(sys.maxsize)
    files: Sequence[Path] = ()

    def read(self, numbers: Sequence[int]) -> Iterator[Frame]:
        raise BgbenchError("A stream can be read only once, so its algorithm cannot look ahead. Record it first.")


class Feed:
    """A stream, which ends after the last frame that is `chosen`. The other arguments are those of `Recording`."""

    depth: Depth | None = None
    length = None

    def __init__(self, stream: Stream, chosen: Selection | None, frame_rate: float | None) -> None:
        self.stream, self.name, self.chosen, self._set_rate = stream, stream.name, chosen, frame_rate
        self.frame_rate, self.rate_reason = stream.settle_rate(frame_rate)
        self.damage, self._count = list[Damage](), 0

    def _note(self, damage: Damage) -> None:
        if len(self.damage) < 1000:  # a poor connection may go on for weeks
            self.damage.append(damage)

    def moments(self) -> Iterator[Moment | None]:
        last = self.chosen.ranges[-1][-1] if self.chosen else sys.maxsize
        for moment in self.stream.moments(self._note):
            if moment is None:
                yield None
                continue
            is_counted = self._set_rate is not None and not self.stream.is_live
            yield moment._replace(seconds=moment.number / self.frame_rate) if is_counted else moment
            self._count += 1
            if moment.number >= last:
                return
        if not self._count:
            raise BgbenchError(f"{self.name} gave no frame.")

    def reel(self) -> Reel:
        footage = _Unrepeatable()
        return Reel("stream", "", self.frame_rate, [(footage, footage.numbers)], None)

    def describe(self) -> str:
        said = f"{self._count} frames from {self.name}"
        if self.stream.dropped:
            said += f", and dropped {self.stream.dropped} to keep up (live=false drops none)"
        if self.stream.reconnections:
            said += f"; connected again {counted(self.stream.reconnections, 'time')}"
        return said
