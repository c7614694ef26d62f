"""SABS (Brutzer et al. 2011): nine challenges over one shared folder of truth."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from bgbench import labels
from bgbench.annotations.pictures import FixedScheme
from bgbench.annotations.scheme import Scheme
from bgbench.datasets.layout import folders_by, only_copy, plain
from bgbench.datasets.pairing import best_fitting
from bgbench.datasets.sequence import Sequence, TruthFiles
from bgbench.errors import BgbenchError
from bgbench.frames.footage import Footage, ImageFootage
from bgbench.frames.numbering import numbered_images

FULL_WIDTH, FULL_HEIGHT = 800, 600  # regions are stated for this size, and scale with the frame
_PAIRING_REACH, _LEAST_VOTES = 3, 4
_not_black = FixedScheme(Scheme("nonzero"))


def scored_labels(foreground: np.ndarray, region: list[int] | None) -> np.ndarray:
    """Haines's rule: a pixel counts only inside the region, and where its 3×3 truth is uniform."""
    border = np.pad(foreground, 1, mode="edge").view(np.uint8)
    columns = border[:-2] + border[1:-1] + border[2:]
    around = columns[:, :-2] + columns[:, 1:-1] + columns[:, 2:]
    truth = foreground.view(np.uint8) * np.uint8(labels.FOREGROUND)
    truth[(around != 0) & (around != 9)] = labels.UNKNOWN
    if region is None:
        return truth
    height, width = foreground.shape
    left, right, top, bottom = region
    window = np.s_[
        (top - 1) * height // FULL_HEIGHT : bottom * height // FULL_HEIGHT,
        (left - 1) * width // FULL_WIDTH : right * width // FULL_WIDTH,
    ]
    cropped = np.full_like(truth, labels.OUTSIDE)
    cropped[window] = truth[window]
    return cropped


def _read_truth(path: Path, region: list[int] | None) -> np.ndarray:
    return scored_labels(_not_black(path) > 0, region)


def pictured_offset(footage: Footage, truths: Mapping[int, Path], nominal: int) -> int | None:
    """The offset near `nominal` whose truth best fits the moving pixels; None if the frames do not agree."""
    offsets = range(nominal - _PAIRING_REACH, nominal + _PAIRING_REACH + 1)

    def choices(number: int) -> dict[int, np.ndarray]:
        return {offset: _not_black(truths[number + offset]) > 0 for offset in offsets if number + offset in truths}

    return best_fitting(footage, footage.numbers, choices, _LEAST_VOTES)


def _role_of(folder: Path) -> str | None:
    """Such as `test/basic` or `gt`."""
    name, parent = plain(folder.name), plain(folder.parent.name)
    if name == "gt":
        return name
    return f"{parent}/{name}" if parent in ("test", "train") else None


@dataclass
class SABS:
    root: Path
    challenges: dict[str, dict[str, Any]]
    pair_by_pictures: bool

    @cached_property
    def _folders(self) -> dict[str, list[Path]]:
        """Each archive may have been unpacked into a folder of its own."""
        return folders_by(self.root, _role_of)

    def _folder(self, name: str) -> Path:
        if plain(name) not in self._folders:
            raise BgbenchError(f"There is no folder {name} under {self.root}. Unpack the archive that has it there.")
        return only_copy(name, self._folders[plain(name)])

    def expected(self) -> dict[str, list[str]]:
        return {"sabs": list(self.challenges)}

    def categories(self) -> dict[str, str]:
        return {name: "sabs" for name, c in self.challenges.items() if plain(f"Test/{c['test']}") in self._folders}

    def open(self, name: str) -> Sequence:
        challenge = self.challenges[name]
        footage = ImageFootage.of(self._folder(f"Test/{challenge['test']}"))
        training = ImageFootage.of(self._folder(f"Train/{challenge['train']}")) if challenge["train"] else None
        folder, offset, key = self._folder("GT"), challenge["offset"], f"dataset.challenges.{name}.offset"
        images, decode = numbered_images(folder), partial(_read_truth, region=challenge["region"])
        truth = TruthFiles(folder, images, footage.numbers, decode, f"Restore it, or correct {key}.", offset)
        pictured = pictured_offset(footage, images, offset) if self.pair_by_pictures else None
        if pictured not in (None, offset):
            raise BgbenchError(
                f"The truth of {name} fits the frames at offset {pictured}, not {offset}. Set {key}={pictured}, "
                f"or dataset.pair_by_pictures=false to keep {offset}."
            )
        basis = "as set" if pictured is None else "which the pictures confirm"
        readings = {
            "pairing": f"frame n has truth n{offset:+}, {basis}",
            "labels": "all that is not black is foreground; outlines are not scored",
        }
        return Sequence(name, "sabs", footage, truth, training, readings=readings)

    def check(self, sequence: Sequence) -> list[str]:
        assert isinstance(sequence.truth, TruthFiles)
        offset = sequence.truth.offset
        if pictured_offset(sequence.footage, sequence.truth.images, offset) == offset:
            return []
        return [f"The pictures do not confirm dataset.challenges.{sequence.name}.offset={offset}. Compare them by eye."]
