"""CVAT's "Segmentation mask" export, as a zip or unpacked."""

import io
import re
import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath

import numpy as np

from bgbench.annotations.classes import Classes
from bgbench.annotations.inks import COLOUR_BITS, OPAQUE, ink, read_drawing, spell_ink
from bgbench.errors import BgbenchError
from bgbench.frames.listing import is_image

LABELMAP, MASKS = "labelmap.txt", "SegmentationClass"
_CLASS = re.compile(r"^\s*([^#:\s][^:\n]*):\s*(\d+)\s*,\s*(\d+)\s*,\s*(\d+)", re.MULTILINE)


def is_export(path: Path) -> bool:
    if path.is_dir():
        return (path / LABELMAP).is_file() and (path / MASKS).is_dir()
    with suppress(OSError, zipfile.BadZipFile):
        return path.suffix.lower() == ".zip" and any(name.endswith(LABELMAP) for name in _archive(path).namelist())
    return False


@lru_cache(maxsize=4)
def _opened(path: Path, changed: int) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)


def _archive(path: Path) -> zipfile.ZipFile:
    return _opened(path, path.stat().st_mtime_ns)


def _content(export: Path, member: str) -> bytes:
    try:
        return (export / member).read_bytes() if export.is_dir() else _archive(export).read(member)
    except (KeyError, zipfile.BadZipFile, zlib.error) as error:
        raise BgbenchError(f"Cannot read {member} in {export} ({error}). Export it again.") from error


@dataclass(frozen=True)
class Cvat:
    """Call it with a path that ends in a mask's name, for that frame's truth."""

    export: Path
    classes: Classes
    members: dict[str, str]  # by the mask's name
    levels: dict[int, int]  # by ink

    @classmethod
    def load(cls, export: Path, classes: Classes) -> "Cvat":
        if export.is_dir():
            names = [LABELMAP, *(path.relative_to(export).as_posix() for path in (export / MASKS).rglob("*"))]
        else:
            names = _archive(export).namelist()
        paths = [path for path in map(PurePosixPath, names) if not path.name.startswith(".")]
        masks = [path for path in paths if MASKS in path.parts and is_image(path.name)]
        members = {path.name: str(path) for path in masks}
        if len(members) < len(masks):
            raise BgbenchError(f"{export} holds the masks of several sequences. Export each on its own.")
        labelmap = next(str(path) for path in paths if path.name == LABELMAP)
        listed = _CLASS.findall(_content(export, labelmap).decode("utf-8-sig", "replace"))
        colours = {name.strip(): ink(*map(int, rgb)) for name, *rgb in listed}
        classes.check_among(colours)
        colours = colours if "background" in colours else {"background": ink(0, 0, 0)} | colours
        in_order = sorted(colours, key=lambda name: name != "background")
        # A mask with one channel holds each class's place in the list.
        by_place = {ink(place, place, place): classes.level_of(name) for place, name in enumerate(in_order)}
        by_colour = {colour: classes.level_of(name) for name, colour in colours.items()}
        return cls(export, classes, members, by_place | by_colour)

    @property
    def files(self) -> list[Path]:
        return (
            [self.export / name for name in (LABELMAP, *self.members.values())]
            if self.export.is_dir()
            else [self.export]
        )

    def __call__(self, path: Path) -> np.ndarray:
        drawing = read_drawing(path, io.BytesIO(_content(self.export, self.members[path.name])))
        starts, lengths = drawing.runs()
        colours, which = np.unique(drawing.inks_at(starts) & COLOUR_BITS | OPAQUE, return_inverse=True)
        if strange := set(colours.tolist()) - self.levels.keys():
            raise BgbenchError(f"{path} has the colour {spell_ink(min(strange))}, which {LABELMAP} does not list.")
        levels = np.array([self.levels[colour] for colour in colours.tolist()], np.uint8)
        return levels[which].repeat(lengths).reshape(drawing.pixels.shape)

    def __str__(self) -> str:
        return f"CVAT's class colours; {self.classes}"
