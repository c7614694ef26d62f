"""Numbered frames, from a folder of images or a video file."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from bgbench.errors import BgbenchError
from bgbench.frames.images import read_frame
from bgbench.frames.numbering import NumberedImages, numbered_images, regular_span, require, visible_names

VIDEO_SUFFIXES = (".mp4", ".avi", ".mkv", ".mov", ".m4v", ".webm", ".mpg", ".mpeg", ".wmv", ".ts", ".mts")
RESTORE = "Restore it from a whole copy."


class Frame(NamedTuple):
    number: int
    image: np.ndarray
    origin: str  # for messages


class Footage(Protocol):
    @property
    def numbers(self) -> Sequence[int]: ...

    @property
    def files(self) -> Sequence[str | Path]: ...

    def read(self, numbers: Sequence[int]) -> Iterator[Frame]:
        """These frames, which must be in order."""


@dataclass(frozen=True)
class ImageFootage:
    images: NumberedImages

    @classmethod
    def of(
        cls, folder: Path, wanted: Callable[[str], object] = bool, numbers: Sequence[int] | None = None
    ) -> "ImageFootage":
        """The frames with these numbers, or else all that are there, without a gap."""
        images = numbered_images(folder, wanted)
        if not images:
            raise BgbenchError(f"{folder} holds no numbered images, such as 1.png or in000001.jpg.")
        numbers = regular_span(list(images)) if numbers is None else numbers
        require(images, numbers, folder, "frame", RESTORE)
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


@dataclass(frozen=True)
class VideoFootage:
    path: Path
    numbers: Sequence[int]
    frame_rate: float
    first: int = 0  # the number of the file's first frame

    @classmethod
    def of(cls, path: Path, first: int = 0) -> "VideoFootage":
        from bgbench.frames.video import probe_video

        facts = probe_video(path)
        return cls(path, range(first, first + facts.frames), facts.frame_rate, first)

    @property
    def files(self) -> Sequence[str | Path]:
        return [self.path]

    def all_frames(self) -> Iterator[Frame]:
        """To the end of the file, however many frames that is."""
        from bgbench.frames.video import decode_video

        for number, image in enumerate(decode_video(self.path), self.first):
            yield Frame(number, image, f"Frame {number} of {self.path}")

    def read(self, numbers: Sequence[int]) -> Iterator[Frame]:
        frames = self.all_frames()
        for number in numbers:
            frame = next((frame for frame in frames if frame.number == number), None)
            if frame is None:
                raise BgbenchError(f"{self.path} ends before frame {number}. {RESTORE}")
            yield frame


def videos_in(folder: Path) -> list[Path]:
    return [folder / name for name in visible_names(folder) if name.lower().endswith(VIDEO_SUFFIXES)]


def every_frame(footage: Footage) -> Iterator[Frame]:
    return footage.all_frames() if isinstance(footage, VideoFootage) else footage.read(footage.numbers)
