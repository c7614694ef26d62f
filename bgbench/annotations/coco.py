"""COCO's JSON, one file for all frames. Its own library draws the shapes, so that edges fall as they do there."""

import warnings
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from bgbench import labels
from bgbench.annotations.classes import Classes, parsed
from bgbench.errors import BgbenchError
from bgbench.frames.intake import MAX_SIDE, check_size


@dataclass(frozen=True)
class Coco:
    """Call it with a path that ends in an image's name, for that frame's truth."""

    classes: Classes
    images: dict[str, tuple[tuple[int, int], list[tuple[int, Any]]]]  # by name: the size, and each level and shape

    @classmethod
    def load(cls, path: Path, classes: Classes, sequence: str, shared: bool) -> "Coco":
        """The file at `path`. If it is `shared`, or has several folders, only the one named `sequence` is taken."""
        with parsed(path, "COCO") as document:
            names = {category["id"]: category["name"] for category in document.get("categories", [])}
            classes.check_among(set(names.values()))
            shapes = defaultdict(list)
            for annotation in document["annotations"]:
                if not annotation.get("segmentation"):
                    raise BgbenchError(f"{path} has a box without an outline. Export it with segmentation.")
                level = classes.level_of(names.get(annotation.get("category_id"), ""))
                shapes[annotation["image_id"]].append((level, annotation["segmentation"]))
            places = [(PureWindowsPath(image["file_name"]), image) for image in document["images"]]  # either slash
            if shared or len({place.parent for place, _ in places}) > 1:
                places = [(place, image) for place, image in places if sequence in place.parts[:-1]]
            images = {
                place.name: ((int(image["height"]), int(image["width"])), shapes[image["id"]])
                for place, image in places
            }
        if not images or len(images) < len(places):
            raise BgbenchError(
                f"{path} must list the images of {sequence} once each. If it serves several sequences, their "
                f"file names must start with their folders, as in {sequence}/0001.png."
            )
        return cls(classes, images)

    def __call__(self, path: Path) -> np.ndarray:
        size, shapes = self.images[path.name]
        check_size(*size[::-1], path)
        truth = np.full(size, labels.BACKGROUND, np.uint8)
        try:
            for level, shape in sorted(shapes, key=lambda pair: pair[0]):  # foreground covers the rest
                truth[_filled(shape, *size)] = level
        except (IndexError, KeyError, OverflowError, TypeError, ValueError) as error:
            raise BgbenchError(f"Cannot draw the outlines of {path} ({error}).") from error
        return truth

    def __str__(self) -> str:
        return f"COCO's outlines; {self.classes}"


def _filled(shape: Any, height: int, width: int) -> np.ndarray:
    from pycocotools import mask

    if isinstance(shape, list):
        polygons = [polygon for polygon in shape if len(polygon) >= 6]  # it would take two points for a box
        if not all(abs(value) <= 2 * MAX_SIDE for polygon in polygons for value in polygon):
            raise ValueError("a point lies far outside the picture")
        if not polygons:
            return np.zeros((height, width), bool)
        runs = mask.merge(mask.frPyObjects(polygons, height, width))
    elif list(shape["size"]) != [height, width]:
        raise ValueError("a mask has another size than its image")
    elif isinstance(shape["counts"], list):
        if sum(shape["counts"]) != height * width:
            raise ValueError("a mask's runs do not fill its image")
        runs = mask.frPyObjects(shape, height, width)
    else:
        runs = shape
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # its use of numpy
        return mask.decode(runs).astype(bool)
