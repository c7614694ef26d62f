"""A folder of clips from one camera, as one stream of frames."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from bgbench.frames.footage import FileFootage, Frame, Moment, VideoFootage, spread
from bgbench.frames.listing import stem_of
from bgbench.frames.numbering import DIGITS
from bgbench.frames.ordering import in_order

if TYPE_CHECKING:
    from bgbench.frames.video import Damage

_SAMPLED_CLIPS = 4


@dataclass(frozen=True)
class ClipsFootage(FileFootage):
    """Frames and seconds run on from one clip into the next, whatever time passed between them."""

    clips: Sequence[VideoFootage]
    chosen: Sequence[int] | None = None

    @classmethod
    def of(cls, folder: Path, names: Sequence[str], order: str = "auto") -> Self:
        """The videos with these `names`, in order of capture. See `bgbench.frames.ordering.in_order`."""
        if order == "auto" and not all(DIGITS.search(stem_of(name)) for name in names):
            order = "name"
        return cls([VideoFootage.of(path) for path in in_order(folder, names, order).values()]).counted_from(0)

    @property
    def numbers(self) -> Sequence[int]:
        return range(self.clips[0].first, self.clips[-1].numbers[-1] + 1) if self.chosen is None else self.chosen

    @property
    def files(self) -> Sequence[str | Path]:
        return [clip.path for clip in self.clips]

    def read(self, numbers: Sequence[int]) -> Iterator[Frame]:
        for clip in self.clips:
            if own := _within(numbers, clip):
                yield from clip.read(own)

    def salvage(self, on_damage: Callable[["Damage"], None], numbers: Sequence[int] | None = None) -> Iterator[Moment]:
        start = 0.0
        for clip in self.clips:

            def in_stream(damage: "Damage", clip: VideoFootage = clip) -> None:
                on_damage(damage._replace(after=clip.first + damage.after, reason=f"{clip.path.name}: {damage.reason}"))

            if own := _within(self.numbers if numbers is None else numbers, clip):
                for moment in clip.salvage(in_stream, own):
                    place = {"file": clip.path.name, "file_seconds": round(moment.seconds, 3)}
                    yield moment._replace(seconds=start + moment.seconds, place=place)
            start += clip.seconds

    def samples(self) -> Iterator[np.ndarray]:
        for index in spread(range(len(self.clips)), _SAMPLED_CLIPS):
            yield from self.clips[index].samples()

    def only(self, numbers: Sequence[int]) -> Self:
        known = self.numbers
        return replace(self, chosen=[number for number in numbers if number in known])

    def counted_from(self, first: int) -> Self:
        starts = np.cumsum([first, *(clip.length for clip in self.clips)]).tolist()
        return replace(self, clips=[clip.counted_from(start) for clip, start in zip(self.clips, starts, strict=False)])

    def describe(self) -> str:
        first, last = self.clips[0].path.name, self.clips[-1].path.name
        return f"{len(self.numbers)} frames in {len(self.clips)} clips, from {first} to {last}"

    def settle_rate(self, setting: float | None) -> tuple[float, str]:
        return self.clips[0].settle_rate(setting)


def _within(numbers: Sequence[int], clip: VideoFootage) -> Sequence[int]:
    return numbers[bisect_left(numbers, clip.first) : bisect_left(numbers, clip.first + clip.length)]
