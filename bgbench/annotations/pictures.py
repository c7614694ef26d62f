"""The truth or masks of one sequence, as pictures that are all read by one scheme."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from bgbench.annotations.inks import COLOUR_BITS, DEEP, Drawing, ink, read_drawing
from bgbench.annotations.scheme import WHITE, Scheme
from bgbench.annotations.settling import CDNET_LEVELS, Doubt, Hints, Labels, mask_scheme, truth_scheme
from bgbench.annotations.survey import Survey, Usage
from bgbench.errors import BgbenchError
from bgbench.frames.footage import spread
from bgbench.frames.numbering import NumberedImages
from bgbench.frames.turning import UPRIGHT, turned

_BATCH, _LONG = 64, 256
_CDNET = Scheme("cdnet")
_CDNET_INKS = [ink(level, level, level) for level in CDNET_LEVELS]
_RULES = (
    "binary (above 127 is foreground), nonzero (all but black is), ids (so is all but 0, and 255 is not scored), "
    "cdnet (only 255 is) or alpha"
)


def _survey(images: NumberedImages, numbers: Sequence[int], load: Callable[[Path], Drawing]) -> Survey:
    def usages(batch: Sequence[int]) -> list[Usage]:
        return [Usage.of(load(images[number])) for number in batch]

    def all_usages() -> Iterator[Usage]:
        pool = ThreadPoolExecutor(2)
        try:
            for found in pool.map(usages, (numbers[i : i + _BATCH] for i in range(0, len(numbers), _BATCH))):
                yield from found
        finally:
            pool.shutdown(cancel_futures=True)

    return Survey.of(all_usages())


@dataclass(frozen=True)
class FixedScheme:
    """Call it with a file's path, for truth whose scheme the dataset's authors have laid down."""

    scheme: Scheme

    def __call__(self, path: Path) -> np.ndarray:
        return self.scheme.read(read_drawing(path))

    def __str__(self) -> str:
        return str(self.scheme)


@dataclass
class TruthPictures:
    """Call it with a file's path, for that frame's truth. The first call settles the scheme from all of the files.

    Nearly all long sequences have CDnet's labels. There a sample settles it, and each file is held to that as it
    is read, which saves decoding them all twice.
    """

    images: NumberedImages
    hints: Hints
    load: Callable[[Path], Drawing] = read_drawing

    def _error(self, finding: str) -> BgbenchError:
        return BgbenchError(
            f"{finding} Set dataset.labels to {_RULES}; "
            "or name levels or colours, as in 'dataset.ignored=[128]' or 'dataset.background=[255]'."
        )

    @cached_property
    def _by_sample(self) -> bool:
        if self.hints != Hints() or len(self.images) <= _LONG:
            return False
        inks = _survey(self.images, spread(list(self.images), _BATCH), self.load).total.inks
        return bool(_is_cdnet(inks).all() and WHITE in inks & COLOUR_BITS)

    @cached_property
    def _by_all(self) -> tuple[Scheme, Survey]:
        survey = _survey(self.images, list(self.images), self.load)
        try:
            return truth_scheme(survey, self.hints), survey
        except Doubt as doubt:
            raise self._error(f"The truth in {self.images.folder} has {doubt}.") from None

    @property
    def scheme(self) -> Scheme:
        return _CDNET if self._by_sample else self._by_all[0]

    def __call__(self, path: Path) -> np.ndarray:
        drawing = self.load(path)
        if not self._by_sample or drawing.has_only(_is_cdnet):
            return self.scheme.read(drawing)
        scheme, survey = self._by_all
        usual = survey.total.inks[_is_cdnet(survey.total.inks)]
        if not np.array_equal(scheme.meaning(usual), _CDNET.meaning(usual)):
            raise self._error(f"{path} has levels that the truth around it lacks, and that change what 255 means.")
        return scheme.read(drawing)

    def __str__(self) -> str:
        return str(self.scheme)


@dataclass
class MaskPictures:
    """Another program's masks. Call it with a frame's number, for levels in which above 127 is foreground."""

    images: NumberedImages
    labels: Labels = "auto"
    turn: int = UPRIGHT  # the frames' EXIF orientation, for masks that lack it

    @cached_property
    def scheme(self) -> Scheme:
        numbers = list(self.images)
        sample = _survey(self.images, spread(numbers, _BATCH), read_drawing)
        # Regions of two greys, one of them bright, leave nothing for the other files to change.
        greys = sample.seen_as(Scheme("levels").levels).total.inks
        is_plain = _is_opaque_grey(sample.total.inks).all() and greys[-1] > 127 and 1 not in greys
        try:
            return mask_scheme(sample if is_plain else _survey(self.images, numbers, read_drawing), self.labels)
        except Doubt as doubt:
            raise BgbenchError(f"The masks in {self.images.folder} have {doubt}. Set labels to {_RULES}.") from None

    def __call__(self, number: int) -> np.ndarray:
        scheme, drawing = self.scheme, read_drawing(self.images[number])
        if scheme.rule == "binary" and self.labels == "auto" and drawing.pixels.max() == 1:
            usage = Usage.of(drawing)
            if Scheme("levels").levels(usage.inks).tolist() == [0, 1] and usage.solid[1]:
                raise BgbenchError(
                    f"{self.images[number]} has 0 and 1, where other masks reach 255. Set labels to {_RULES}."
                )
        levels = turned(scheme.read(drawing), self.turn)
        # A void says that the program did not decide, and so did not find foreground.
        return levels * (levels == 255) if scheme.rule in ("ids", "cdnet") or scheme.ignored else levels


def _is_cdnet(inks: np.ndarray) -> np.ndarray:
    return ((inks & (COLOUR_BITS | DEEP))[:, None] == _CDNET_INKS).any(axis=1)


def _is_opaque_grey(inks: np.ndarray) -> np.ndarray:
    level = inks >> 8 & 0xFF
    return inks & (COLOUR_BITS | DEEP) == ink(level, level, level)
