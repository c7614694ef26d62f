"""What an adapter gives: sequences of frames, with truth for the scored ones."""

from collections import abc
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from bgbench.frames.footage import RESTORE, Footage
from bgbench.frames.numbering import NumberedImages, require


class Truth(Protocol):
    @property
    def numbers(self) -> abc.Sequence[int]:
        """The frames that the dataset's protocol scores."""

    def files(self, numbers: abc.Sequence[int]) -> abc.Sequence[str | Path]:
        """All that is there. Raises if the truth of one of `numbers` is missing."""

    def read(self, number: int) -> np.ndarray:
        """uint8, in the levels of `bgbench.labels`."""

    def origin(self, number: int) -> str: ...


@dataclass(frozen=True)
class TruthFiles:
    folder: Path
    images: NumberedImages
    numbers: abc.Sequence[int]
    decode: abc.Callable[[Path], np.ndarray]
    remedy: str = RESTORE
    offset: int = 0  # truth file n + offset belongs to frame n

    def files(self, numbers: abc.Sequence[int]) -> abc.Sequence[str | Path]:
        require(self.images, (n + self.offset for n in numbers), self.folder, "truth", self.remedy)
        return self.images.only(n + self.offset for n in self.numbers).files()

    def read(self, number: int) -> np.ndarray:
        return self.decode(self.images[number + self.offset])

    def origin(self, number: int) -> str:
        return str(self.images[number + self.offset])


@dataclass(frozen=True)
class Sequence:
    name: str
    category: str
    footage: Footage
    truth: Truth
    training: Footage | None = None  # shown first, and never scored
    frame_rate: float = 30.0


class Dataset(Protocol):
    """An adapter. Its constructor takes the dataset's settings, and `root` if it names it.

    It may also offer `check(sequence)`, which returns the problems that only it can find.
    """

    def categories(self) -> dict[str, str]:
        """Each sequence that is present, with its category. Quick, and silent about a broken one."""

    def open(self, name: str) -> Sequence: ...
