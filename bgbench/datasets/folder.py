"""A user's own footage, with dense or sparse truth that is paired by frame number."""

import re
from collections import abc
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

from bgbench.datasets.cdnet import read_temporal_roi
from bgbench.datasets.layout import child, subfolders
from bgbench.datasets.sequence import Sequence, TruthFiles
from bgbench.datasets.truth import read_any_truth, read_binary_truth
from bgbench.datasets.wallflower import read_script
from bgbench.errors import BgbenchError
from bgbench.frames.footage import ImageFootage, VideoFootage, videos_in
from bgbench.frames.images import IMAGE_SUFFIXES, read_levels
from bgbench.frames.numbering import NumberedImages, numbered_images, visible_names
from bgbench.parameters import FrameRate, Within

_FRAME_FOLDERS = ("input", "frames", "images")
_TRUTH_FOLDERS = ("groundtruth", "truth", "gt", "masks", "labels", "annotations")
_is_truth = re.compile(r"(?i)(^|.*[_ .-])(gt|hand_segmented|(ground_?)?truth|mask)([^a-z]|$)").match
_DECODERS = {"auto": read_any_truth, "binary": read_binary_truth, "cdnet": read_levels}
_DENSE = 0.8  # truth that covers this much of its span is taken to have lost the rest


def open_footage(path: Path, pattern: str | None = None) -> ImageFootage | VideoFootage:
    """A video file, a folder of frames, or a folder that holds one of those."""
    if not path.exists():
        raise BgbenchError(f"{path} does not exist. Give a video file or a folder of numbered frames.")
    if path.is_file():
        return VideoFootage.of(path)

    def wanted(name: str) -> bool:
        return fnmatch(name.casefold(), pattern.casefold()) if pattern else not _is_truth(name)

    folder = child(path, *_FRAME_FOLDERS) or path
    videos = [video for video in videos_in(folder) if wanted(video.name)]
    if not videos or len(numbered_images(folder, wanted)) > 1:
        return ImageFootage.of(folder, wanted)
    if len(videos) > 1:
        raise BgbenchError(f"{folder} holds {len(videos)} videos. Name one, such as {videos[0]}.")
    return VideoFootage.of(videos[0])


def _only(footage: ImageFootage | VideoFootage, span: range) -> ImageFootage | VideoFootage:
    if isinstance(footage, VideoFootage):
        return replace(footage, numbers=[n for n in footage.numbers if n in span])
    return ImageFootage(footage.images.only(span))


def _holds_footage(path: Path) -> bool:
    if path.is_file() or child(path, *_FRAME_FOLDERS) or videos_in(path):
        return True
    return any(
        name.rpartition(".")[2].lower() in IMAGE_SUFFIXES and re.search("[0-9]", name) for name in visible_names(path)
    )


@dataclass
class Folder:
    root: Path
    truth: str | None
    pattern: str | None
    labels: Literal["auto", "binary", "cdnet"]
    sparse: bool
    first_frame: Annotated[int, Within(0)] | None
    frame_rate: FrameRate

    @cached_property
    def _present(self) -> dict[str, Path]:
        if not self.root.exists():
            return {}
        if _holds_footage(self.root):
            return {self.root.stem if self.root.is_file() else self.root.name: self.root}
        return {sub.name: sub for sub in subfolders(self.root) if _holds_footage(sub) and self._truth_images(sub)[1]}

    def categories(self) -> dict[str, str]:
        return {name: path.parent.name for name, path in self._present.items()}

    def _truth_images(self, home: Path) -> tuple[Path, NumberedImages]:
        if self.truth:
            folder = Path(self.truth).expanduser().absolute()
            if not folder.is_dir():
                raise BgbenchError(f"dataset.truth: {folder} is not a folder.")
            folder = child(folder, home.name) or folder
        else:
            folder = child(home, *_TRUTH_FOLDERS) or home
        return folder, numbered_images(folder, _is_truth if folder == home else bool)

    def open(self, name: str) -> Sequence:
        path = self._present[name]
        home = path.parent if path.is_file() or path.name.casefold() in _FRAME_FOLDERS else path
        footage = open_footage(path, self.pattern)
        folder, images = self._truth_images(home)
        if not images:
            raise BgbenchError(
                f"No truth for {path}. Put numbered masks in {home / 'groundtruth'}, or set dataset.truth=DIR. "
                "For masks without scores, use bgbench segment."
            )
        if isinstance(footage, VideoFootage):
            length = len(footage.numbers)
            first = int(min(images) > 0 and max(images) == length) if self.first_frame is None else self.first_frame
            footage = replace(footage, first=first, numbers=range(first, first + length))
        remedy = "Restore it, or set dataset.sparse=true if only some frames have truth."
        truth = TruthFiles(folder, images, self._scored(home, footage, list(images)), _DECODERS[self.labels], remedy)
        training = None
        if script_file := child(home, "script.txt"):
            script = read_script(script_file)
            training = _only(footage, script.training) if script.training else None
            footage = _only(footage, range(script.running.start, max(images) + 1))
        return Sequence(name, path.parent.name, footage, truth, training, self.frame_rate)

    def _scored(self, home: Path, footage: ImageFootage | VideoFootage, drawn: list[int]) -> abc.Sequence[int]:
        roi = child(home, "temporalROI.txt")
        span = read_temporal_roi(roi) if roi else range(drawn[0], drawn[-1] + 1)
        drawn = [number for number in drawn if number in span]
        shown = [number for number in footage.numbers if number in span]
        dense = not self.sparse and len(drawn) >= _DENSE * len(shown)
        return sorted({*drawn, *shown}) if dense else drawn
