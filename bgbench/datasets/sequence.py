"""What an adapter gives: sequences of frames, with truth for the scored ones."""

import inspect
from collections import abc
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Protocol

import numpy as np

from bgbench.frames.depth import Depth
from bgbench.frames.footage import RESTORE, FileFootage, Footage
from bgbench.frames.intake import Intake
from bgbench.frames.numbering import NumberedImages, require
from bgbench.frames.turning import UPRIGHT, turned


class Truth(Protocol):
    """The truth of one sequence. Any object with these members will do."""

    @property
    def numbers(self) -> abc.Sequence[int]:
        """The numbers of the frames that the dataset's protocol scores, in order."""

    def files(self, numbers: abc.Sequence[int]) -> abc.Sequence[str | Path]:
        """List the files that hold the truth. Results are computed again when their content changes.

        Args:
            numbers: The frames that are about to be scored.

        Returns:
            All of the sequence's truth files, and not only those of `numbers`.

        Raises:
            BgbenchError: If the truth of one of `numbers` is missing.
        """

    def read(self, number: int) -> np.ndarray:
        """Read one frame's truth.

        Args:
            number: The frame's number.

        Returns:
            A uint8 array of shape (H, W), in the levels of `bgbench.labels`.
        """

    def origin(self, number: int) -> str:
        """Say where the truth of frame `number` comes from, for error messages."""


@dataclass(frozen=True)
class TruthFiles:
    """Truth that has one image file for each scored frame."""

    folder: Path
    images: NumberedImages
    numbers: abc.Sequence[int]
    decode: abc.Callable[[Path], np.ndarray]
    remedy: str = RESTORE
    offset: int = 0  # truth file n + offset belongs to frame n
    sources: abc.Sequence[Path] | None = None  # the files on disk, where `images` are only names inside them
    turn: int = UPRIGHT  # the frames' EXIF orientation, for truth that lacks it

    def files(self, numbers: abc.Sequence[int]) -> abc.Sequence[str | Path]:
        require(self.images, (n + self.offset for n in numbers), self.folder, "truth", self.remedy)
        return self.sources or self.images.only(n + self.offset for n in self.numbers).files()

    def read(self, number: int) -> np.ndarray:
        truth = self.decode(self.images[number + self.offset])
        return truth if self.turn == UPRIGHT else np.ascontiguousarray(turned(truth, self.turn))

    def origin(self, number: int) -> str:
        return str(self.images.get(number + self.offset, self.folder))

    def describe(self) -> dict[str, str]:
        turn = ", turned as their frames are" if self.turn != UPRIGHT else ""
        found = {"truth": f"{len(self.images)} in {self.folder.name}{turn}"}
        if self.offset:
            found["pairing"] = f"frame n has truth n{self.offset:+}"
        if not inspect.isroutine(self.decode) and not isinstance(self.decode, partial):
            found["labels"] = str(self.decode)
        return found


@dataclass(frozen=True)
class Sequence:
    """One video of a dataset, with its truth.

    Attributes:
        name: The name by which the dataset opens it.
        category: The group of videos that it belongs to.
        footage: Its frames. This has their `numbers`, the `files` that hold them, and `read(numbers)`, which yields
            `(number, image, origin)` for each as a `bgbench.frames.footage.Frame`.
        truth: The truth of the scored frames.
        training: Frames that are shown first and never scored, if the dataset has any.
        frame_rate: How many frames a second it has.
        readings: What the adapter settled about the files, in words. `bgbench data check` prints them.
    """

    name: str
    category: str
    footage: Footage
    truth: Truth
    training: Footage | None = None  # shown first, and never scored
    frame_rate: float = 30.0
    readings: dict[str, str] = field(default_factory=dict)  # what the adapter settled, in words

    @cached_property
    def depth(self) -> Depth | None:
        """None for footage that is not files, of which a sample may cost as much as the whole."""
        parts = [part for part in (self.training, self.footage) if isinstance(part, FileFootage)]
        return Depth.of(chain.from_iterable(part.samples() for part in parts)) if parts else None

    def truth_of(self, numbers: abc.Sequence[int]) -> abc.Callable[[int], np.ndarray]:
        """Gives the truth of these frames by their numbers, and of no others."""
        return partial(_read_among, self.truth, frozenset(numbers))

    def intake(self) -> Intake:
        """For one pass over the frames."""
        return Intake(self.depth)

    def describe(self) -> dict[str, str]:
        """Every reading of the files. It settles those that are still open, and raises where one is in doubt."""
        found = {}
        for part, footage in (("training frames", self.training), ("frames", self.footage)):
            if isinstance(footage, FileFootage):
                found[part] = footage.describe()
        if self.depth:
            found["depth"] = str(self.depth)
        found |= {"frame rate": f"{self.frame_rate:g}", "pairing": "by number"}
        if isinstance(self.truth, TruthFiles):
            found |= self.truth.describe()
        scored = self.truth.numbers
        return found | {"scored": f"{len(scored)} frames, from {scored[0]} to {scored[-1]}"} | self.readings


def _read_among(truth: Truth, numbers: frozenset[int], number: int) -> np.ndarray:
    if number not in numbers:
        raise KeyError(number)
    return truth.read(number)


class Dataset(Protocol):
    """The adapter of a dataset. Any class with these two methods will do.

    Its constructor takes the dataset's settings, and the dataset's folder if it names `root`. It may also have
    `check(sequence)`, which returns the problems that only it can find.
    """

    def categories(self) -> dict[str, str]:
        """Find the sequences that are present. This should be quick, and should not complain about a broken one.

        Returns:
            Each sequence's category, by its name.
        """

    def open(self, name: str) -> Sequence:
        """Open one sequence.

        Args:
            name: One of the names that `categories` gives.

        Returns:
            Its frames and truth.
        """
