"""Which truth a method may learn from, and which it is then scored on."""

import logging
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from bgbench.errors import BgbenchError
from bgbench.frames.selection import Selection
from bgbench.published import published_rows
from bgbench.runs.frame_lists import listed_name, read_frame_lists
from bgbench.runs.videos import OpenVideo
from bgbench.settings import catalog
from bgbench.storage.digests import digest

log = logging.getLogger("bgbench")
Videos = Mapping[str, OpenVideo]


class Division(NamedTuple):
    """One fold."""

    lessons: dict[str, list[int]]  # videos, with the frames whose truth may be seen
    tested: list[str]


class Split(ABC):
    supervision: ClassVar[str]
    parts_videos: ClassVar[bool] = False  # a video's result then depends on which others are in the run

    @abstractmethod
    def divide(self, videos: Videos) -> list[Division]:
        """Folds, in which each of `videos` is tested once."""

    @property
    def label(self) -> str:
        """What it adds to the label of a method that is fitted."""
        return ""

    @property
    def selection(self) -> str:
        """How it changes the frames that every method is scored on."""
        return ""


@dataclass(frozen=True)
class NoSplit(Split):
    """Runs a method that has `fit` as it is, as with weights that were trained elsewhere."""

    supervision = "none"

    def divide(self, videos: Videos) -> list[Division]:
        return []


def _kin(videos: Videos) -> list[list[str]]:
    """Videos in groups that share their frames or truth files, and so cannot be parted."""
    groups: list[tuple[list[str], set[str]]] = []
    for name in sorted(videos, key=lambda name: (videos[name].sequence.category, name)):
        names, marks = [name], {videos[name].footage_digest, *videos[name].truth_files}
        if len(videos[name].truth_files) == 1 < len(videos[name].sequence.truth.numbers):
            marks = {videos[name].footage_digest}  # one export may hold the truth of many videos
        for group in [group for group in groups if not marks.isdisjoint(group[1])]:
            groups.remove(group)
            names, marks = group[0] + names, marks | group[1]
        groups.append((names, marks))
    return [names for names, _ in groups]


def _each_against_the_rest(videos: Videos, folds: list[list[str]]) -> list[Division]:
    truths = {name: list(video.sequence.truth.numbers) for name, video in videos.items()}
    return [Division({name: own for name, own in truths.items() if name not in fold}, fold) for fold in folds]


@dataclass(frozen=True)
class VideoFolds(Split):
    """Videos are dealt out in order of category and name, so that each fold has its share of every category."""

    folds: int | str

    supervision = "unseen videos"
    parts_videos = True

    def __post_init__(self) -> None:
        if self.folds != "all" and (type(self.folds) is not int or self.folds < 2):
            raise BgbenchError(f"split.folds must be a whole number from 2 up, or all, not {self.folds!r}.")

    @property
    def label(self) -> str:
        return f"split=videos folds={self.folds}"

    def divide(self, videos: Videos) -> list[Division]:
        groups = _kin(videos)
        count = len(groups) if self.folds == "all" else int(self.folds)
        if len(groups) < max(count, 2):
            shared = " that share neither frames nor truth" if len(groups) < len(videos) else ""
            raise BgbenchError(
                f"split.folds={self.folds} needs {max(count, 2)} videos{shared}, and there are {len(groups)}. "
                "Take fewer folds, or split=frames."
            )
        return _each_against_the_rest(videos, [[n for group in groups[i::count] for n in group] for i in range(count)])


@dataclass(frozen=True)
class BSUVFolds(Split):
    """The four folds of changedetection.net that BSUV-Net 2.0 was scored on."""

    supervision = "unseen videos"
    parts_videos = True

    @property
    def label(self) -> str:
        return "split=bsuv"

    def divide(self, videos: Videos) -> list[Division]:
        fold_of = {row["video"]: row["fold"] for row in published_rows("bsuv-folds")}
        folds = defaultdict(list)
        for name in videos:
            if name not in fold_of:
                raise BgbenchError(
                    f"split=bsuv is for changedetection.net, which has no video {name}. Use split=videos."
                )
            folds[fold_of[name]].append(name)
        if len(folds) < 2:
            raise BgbenchError(
                f"In split=bsuv, {', '.join(videos)} all lie in one fold, which leaves none to learn from."
            )
        return _each_against_the_rest(videos, list(folds.values()))


@dataclass(frozen=True)
class TrainingFrames(Split):
    """Each video is a fold of its own. A number or share of its labelled frames is taken at even steps."""

    train: int | float | str | Path

    supervision = "same videos"

    def __post_init__(self) -> None:
        is_count = type(self.train) is int and self.train > 0
        is_share = type(self.train) is float and 0 < self.train < 1
        if not (is_count or is_share or (isinstance(self.train, str | Path) and self._listed)):
            raise BgbenchError(
                f"split.train must be a number of frames, a share under 1, or a file, not {self.train!r}."
            )

    @cached_property
    def _listed(self) -> dict[str, Selection]:
        return read_frame_lists(Path(str(self.train)).expanduser())

    @property
    def selection(self) -> str:
        if isinstance(self.train, int | float):
            return f"all but {self.train if type(self.train) is int else f'{100 * self.train:g}%'} for training"
        return f"all but list {digest({name: str(own) for name, own in self._listed.items()})[:6]} for training"

    def _frames_of(self, name: str, labelled: list[int]) -> list[int]:
        if isinstance(self.train, int | float):
            count = self.train if type(self.train) is int else max(round(self.train * len(labelled)), 1)
            count = min(count, len(labelled))
            return [labelled[(2 * index + 1) * len(labelled) // (2 * count)] for index in range(count)]
        if listed_name(name) not in self._listed:
            raise BgbenchError(f"{self.train} lists no training frames for {name}.")
        listed, known = self._listed[listed_name(name)], set(labelled)
        if strays := [span[0] for span in listed.ranges if len(span) == 1 and span[0] not in known]:
            raise BgbenchError(f"{self.train} lists frame {strays[0]} of {name}, which has no truth.")
        return [number for number in labelled if number in listed]

    def divide(self, videos: Videos) -> list[Division]:
        if isinstance(self.train, str | Path) and (others := self._listed.keys() - set(map(listed_name, videos))):
            log.warning(f"{self.train} also lists videos that are not in this run: {', '.join(sorted(others))}")
        folds = []
        for name, video in videos.items():
            labelled = list(video.sequence.truth.numbers)
            frames = self._frames_of(name, labelled)
            if not 0 < len(frames) < len(labelled):
                raise BgbenchError(
                    f"split.train={self.train} takes {len(frames)} of the {len(labelled)} labelled frames of {name}. "
                    "It must take some, and leave some to score."
                )
            folds.append(Division({name: frames}, [name]))
        return folds


def resolve_split(name: str, overrides: Mapping[str, Any] | None = None) -> Split:
    """The split of this `name`, with `overrides` of its settings."""
    return catalog.build("split", name, overrides)
