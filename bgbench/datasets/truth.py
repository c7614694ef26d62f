"""The forms in which truth is kept: recognising one on disk, and opening it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from bgbench.annotations import cvat
from bgbench.annotations.classes import Classes
from bgbench.annotations.coco import Coco
from bgbench.annotations.drafts import is_draft
from bgbench.annotations.inks import Drawing, parse_ink
from bgbench.annotations.labelme import Labelme
from bgbench.annotations.pictures import TruthPictures
from bgbench.annotations.settling import Hints, Labels
from bgbench.errors import BgbenchError
from bgbench.frames.footage import FileFootage, ImageFootage
from bgbench.frames.listing import is_image, stem_of
from bgbench.frames.numbering import DIGITS, NumberedImages, numbered_names
from bgbench.frames.ordering import paired
from bgbench.frames.stack import Pages, is_stack, probe_stack

_PEEK = 1 << 16  # bytes. labelme writes its shapes before the embedded picture


@dataclass(frozen=True)
class TruthPlace:
    path: Path  # a folder of files, or the one file that holds all
    form: Literal["images", "labelme", "coco", "cvat", "stack"]
    names: tuple[str, ...] = ()  # of the files in a folder

    def __str__(self) -> str:
        return str(self.path / self.names[0]) + " and the like" if self.names else str(self.path)


class OpenTruth(NamedTuple):
    images: NumberedImages
    decode: Callable[[Path], np.ndarray]
    sources: Sequence[Path] | None = None  # the files on disk, if they are not `images`


def truth_among(folder: Path, others: Sequence[str], images: Sequence[str]) -> list[TruthPlace]:
    """Each set of truth in a folder.

    Args:
        folder: Where to look.
        others: The names of its files, which are searched for the exports of labelling tools.
        images: The names of those images that may be truth.
    """
    if cvat.LABELMAP in others and cvat.is_export(folder):
        return [TruthPlace(folder, "cvat")]
    found = [
        TruthPlace(folder / n, "cvat") for n in others if n.lower().endswith(".zip") and cvat.is_export(folder / n)
    ]
    documents = [name for name in others if name.lower().endswith(".json")]
    drawn = [name for name in documents if DIGITS.search(name)]
    if drawn and any(_is_labelme(folder / name) for name in (drawn[0], drawn[-1])):
        found.append(TruthPlace(folder, "labelme", tuple(drawn)))
        stems = set(map(stem_of, drawn))  # labelme keeps each frame beside its shapes
        documents, images = ([name for name in names if stem_of(name) not in stems] for names in (documents, images))
    found += [TruthPlace(folder / name, "coco") for name in documents if _is_coco(folder / name)]
    images = list(filter(is_image, images))
    if len(images) == 1 and is_stack(folder / images[0]):
        found.append(TruthPlace(folder / images[0], "stack"))
    elif numbered := numbered_names(images):
        found.append(TruthPlace(folder, "images", tuple(numbered)))
    return found


def _is_labelme(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(_PEEK).replace(b"\0", b"")
    return b'"shapes"' in start or b'"imageData"' in start


def _is_coco(path: Path) -> bool:
    content = path.read_bytes().replace(b"\0", b"")
    return b'"annotations"' in content and b'"images"' in content


def open_truth(
    place: TruthPlace, footage: FileFootage, labels: Labels, classes: Classes, sequence: str, shared: bool
) -> OpenTruth:
    """Number the truth as the frames are numbered, as far as names can.

    Args:
        place: Where it is.
        footage: The frames.
        labels: The rule for pictures, or "auto".
        classes: Names, levels or colours that are not foreground.
        sequence: The name of the frames' folder.
        shared: Whether other sequences have their truth in the same place.
    """
    frames = footage.images if isinstance(footage, ImageFootage) else None
    if place.form == "coco":
        coco = Coco.load(place.path, classes, sequence, shared)
        return OpenTruth(paired(place.path, _numbered(place, list(coco.images)), frames), coco, [place.path])
    if shared:
        raise BgbenchError(
            f"{place.path} cannot be the truth of several sequences. Give each its own folder there, such as "
            f"{place.path / sequence}, or name the one that it belongs to in dataset.sequences."
        )
    if place.form == "cvat":
        export = cvat.Cvat.load(place.path, classes)
        return OpenTruth(paired(place.path, _numbered(place, list(export.members)), frames), export, export.files)
    if place.form == "labelme":
        saved = [name for name in place.names if not is_draft(place.path / name)]
        if not saved:
            raise BgbenchError(
                f"The outlines in {place.path} are model-labelled drafts. Check and save them in labelme."
            )
        images = paired(place.path, saved, frames)
        return OpenTruth(images, Labelme.of(images, classes))
    hints = Hints(labels, tuple(map(parse_ink, classes.background)), tuple(map(parse_ink, classes.ignored)))
    if place.form == "images":
        images = paired(place.path, place.names, frames)
        return OpenTruth(images, TruthPictures(images, hints))
    pages, _ = probe_stack(place.path)
    if pages != len(footage.numbers):
        raise BgbenchError(f"{place.path} has {pages} pages for {len(footage.numbers)} frames. It needs one for each.")
    images = NumberedImages(place.path, {number: str(page) for page, number in enumerate(footage.numbers)}, "position")
    return OpenTruth(images, TruthPictures(images, hints, _PageDrawings(Pages(place.path, "RGBA"))), [place.path])


def _numbered(place: TruthPlace, names: list[str]) -> list[str]:
    if not names or not all(DIGITS.search(stem_of(name)) for name in names):
        raise BgbenchError(f"{place.path} must have images, each with the number of its frame in its name.")
    return names


@dataclass(frozen=True)
class _PageDrawings:
    pages: Pages

    def __call__(self, path: Path) -> Drawing:
        return Drawing.of(self.pages[int(path.name)])


def read_binary_truth(path: Path) -> np.ndarray:
    """The only truth of a sequence, in black and white and perhaps anti-aliased."""
    return TruthPictures(NumberedImages(path.parent, {0: path.name}), Hints("binary"))(path)
