"""A sequence's frames by index, loaded when they are asked for. It knows nothing of the truth."""

import os
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from bgbench.frames.depth import Depth
from bgbench.frames.footage import FileFootage, Footage, Frame, ImageFootage, spread
from bgbench.frames.intake import Intake
from bgbench.methods import clock

_KEPT_BYTES = 64_000_000  # of frames that were read last, for a method that slides a window along
_NEAR = 48  # frames. Decoding up to this many is quicker than seeking


@dataclass
class Shared:
    """What the methods that run side by side on one sequence have in common."""

    frames: dict[int, np.ndarray] = field(default_factory=dict)  # the chunk that was just decoded, by index
    folder: Path | None = None  # all frames as files, once a program has needed them
    cleanup: ExitStack = field(default_factory=ExitStack)


class Reel:
    """Gives read-only uint8 RGB.

    Args:
        name: Of the sequence.
        category: Of the sequence.
        frame_rate: Of the sequence.
        parts: Footage and the numbers of its frames. Any before the last is for training.
        depth: As it was settled for the sequence.
        shared: Is looked in first.
    """

    def __init__(
        self,
        name: str,
        category: str,
        frame_rate: float,
        parts: Sequence[tuple[Footage, Sequence[int]]],
        depth: Depth | None,
        shared: Shared | None = None,
    ) -> None:
        self.name, self.category, self.frame_rate = name, category, frame_rate
        self._parts, self._depth, self.shared = parts, depth, shared or Shared()
        self.training_frames = sum(len(numbers) for _, numbers in parts[:-1])
        self.numbers = parts[-1][1]
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._process, self._lock, self._intake = os.getpid(), threading.Lock(), Intake(self._depth)
        self._kept: OrderedDict[int, np.ndarray] = OrderedDict()
        self._cursor: Iterator[Frame] | None = None
        self._next = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return Reel, (self.name, self.category, self.frame_rate, self._parts, self._depth)

    def __len__(self) -> int:
        return self.training_frames + len(self.numbers)

    def __getitem__(self, index: int) -> np.ndarray:
        if (frame := self.shared.frames.get(index)) is not None:
            return frame
        if self._process != os.getpid():  # a data loader's fork, which must not move its parent's place in a file
            self._start_afresh()
        with clock.stopped(), self._lock:
            if index not in self._kept:
                self._load(range(len(self))[index])
            return self._kept[index]

    def _load(self, index: int) -> None:
        skips = isinstance(self._parts[-1][0], ImageFootage)
        if self._cursor is None or not 0 <= index - self._next <= (0 if skips else _NEAR):
            self._cursor, self._next = self._frames_from(index), index
        cursor, self._cursor = self._cursor, None  # so that one that raises is not used again
        while self._next <= index:
            _, image, origin = next(cursor)
            frame = self._kept[self._next] = self._intake(image, origin)
            self._kept.move_to_end(self._next)
            self._next += 1
            while len(self._kept) > max(_KEPT_BYTES // frame.nbytes, 1):
                self._kept.popitem(last=False)
        self._cursor = cursor

    def _frames_from(self, index: int) -> Iterator[Frame]:
        for footage, numbers in self._parts:
            if index < len(numbers):
                yield from footage.read(numbers[max(index, 0) :])
            index -= len(numbers)

    def samples(self, count: int) -> list[np.ndarray]:
        """Up to `count` frames: the first, and others from all over the recording. Damage is passed over."""
        footage, first, intake = self._parts[-1][0], self[0], Intake(self._depth)
        intake.size = first.shape[0], first.shape[1]
        numbers = spread(footage.numbers, count)[1:]
        frames = footage.salvage(lambda _: None, numbers) if isinstance(footage, FileFootage) else footage.read(numbers)
        with clock.stopped():
            return [first, *(intake(frame.image, frame.origin) for frame in frames)]

    def rest(self) -> None:
        """Let go of open files and kept frames."""
        with self._lock:
            self._cursor = None
            self._kept.clear()
