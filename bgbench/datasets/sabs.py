"""SABS (Brutzer et al. 2011): nine challenges over one shared folder of truth."""

import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from bgbench import labels
from bgbench.datasets.layout import child, folders, plain, required_child
from bgbench.datasets.sequence import Sequence, TruthFiles
from bgbench.frames.footage import Footage, ImageFootage
from bgbench.frames.images import read_levels
from bgbench.frames.numbering import numbered_images

FULL_WIDTH, FULL_HEIGHT = 800, 600  # regions are stated for this size, and scale with the frame
_PAIRING_FRAMES, _PAIRING_REACH, _PAIRING_GAP = 12, 2, 8
log = logging.getLogger("bgbench")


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
    return scored_labels(read_levels(path) > 0, region)


def pictured_offset(footage: Footage, truths: Mapping[int, Path], nominal: int) -> int | None:
    """The offset near `nominal` whose truth best fits the moving pixels; None if the frames do not agree."""
    numbers = footage.numbers
    gap = min(_PAIRING_GAP, len(numbers) // 4)
    votes: Counter[int] = Counter()
    for index in sorted(set(np.linspace(gap, len(numbers) - 1 - gap, _PAIRING_FRAMES, dtype=int))):
        trio = footage.read([numbers[index - gap], numbers[index], numbers[index + gap]])
        before, now, after = (np.atleast_3d(frame.image)[::2].astype(np.int32) for frame in trio)
        moving = np.sqrt(np.minimum(np.abs(now - before).sum(axis=2), np.abs(now - after).sum(axis=2)))
        moving -= moving.mean()
        fits = {}
        for offset in range(nominal - _PAIRING_REACH, nominal + _PAIRING_REACH + 1):
            if path := truths.get(numbers[index] + offset):
                truth = read_levels(path)[::2] > 0
                if truth.shape == moving.shape and truth.any():
                    fits[offset] = moving[truth].sum() / np.sqrt(truth.sum())
        ranked = sorted(fits, key=fits.__getitem__, reverse=True)
        if len(ranked) > 1 and fits[ranked[0]] > fits[ranked[1]]:
            votes[ranked[0]] += 1
    winner, count = votes.most_common(1)[0] if votes else (None, 0)
    return winner if count >= max(4, 0.75 * votes.total()) else None


@dataclass
class SABS:
    root: Path
    challenges: dict[str, dict[str, Any]]
    pair_by_pictures: bool

    @cached_property
    def _base(self) -> Path | None:
        return next((f.parent for f in folders(self.root) if plain(f.name) == "test" and f != self.root), None)

    def expected(self) -> dict[str, list[str]]:
        return {"sabs": list(self.challenges)}

    def categories(self) -> dict[str, str]:
        tests = self._base and required_child(self._base, "Test")
        return {name: "sabs" for name, c in self.challenges.items() if tests and child(tests, c["test"])}

    def open(self, name: str) -> Sequence:
        assert self._base
        challenge = self.challenges[name]
        footage = ImageFootage.of(required_child(required_child(self._base, "Test"), challenge["test"]))
        train = challenge["train"]
        training = train and ImageFootage.of(required_child(required_child(self._base, "Train"), train))
        folder = required_child(self._base, "GT")
        images, offset = numbered_images(folder), challenge["offset"]
        remedy = f"Restore it, or correct dataset.challenges.{name}.offset."
        decode = partial(_read_truth, region=challenge["region"])
        truth = TruthFiles(folder, images, footage.numbers, decode, remedy, offset)
        pictured = pictured_offset(footage, images, offset) if self.pair_by_pictures else None
        if pictured is not None and pictured != offset:
            log.warning(
                f"{name}: pairing frames and truth at offset {pictured}, which fits the pictures, not {offset}."
            )
            truth = replace(truth, offset=pictured)
        return Sequence(name, "sabs", footage, truth, training or None)

    def check(self, sequence: Sequence) -> list[str]:
        assert isinstance(sequence.truth, TruthFiles)
        stated = self.challenges[sequence.name]["offset"]
        pictured = pictured_offset(sequence.footage, sequence.truth.images, stated)
        key = f"dataset.challenges.{sequence.name}.offset"
        if pictured is None:
            return [f"The pictures confirm no pairing of frames and truth near {key}={stated}. Compare them by eye."]
        if pictured != stated:
            return [f"The truth fits the frames at offset {pictured}, not {stated}. Set {key}={pictured}."]
        return []
