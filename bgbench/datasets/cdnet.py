"""changedetection.net 2012 and 2014, scored from the truth alone as its MATLAB scorer does.

`ROI.bmp` is never read: label 85 says the same, and at least one of those files has the wrong size.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from bgbench import labels
from bgbench.annotations.pictures import FixedScheme
from bgbench.annotations.scheme import Scheme
from bgbench.datasets.layout import folders, only_copy, plain, required_child
from bgbench.datasets.sequence import Sequence, TruthFiles
from bgbench.errors import BgbenchError
from bgbench.frames.footage import RESTORE, ImageFootage
from bgbench.frames.listing import read_text
from bgbench.frames.numbering import numbered_images, require
from bgbench.published import published_rows

_CATEGORIES_OF_2012 = 6


def read_temporal_roi(path: Path) -> range:
    match = re.fullmatch(r"\s*([0-9]{1,7})[\s,;]+([0-9]{1,7})\s*", read_text(path))
    if not match or int(match[1]) > int(match[2]):
        raise BgbenchError(f"{path} must hold the first and last scored frame as plain text, such as '470 1700'.")
    return range(int(match[1]), int(match[2]) + 1)


@dataclass
class CDnet:
    root: Path
    year: Literal[2012, 2014] | None
    videos: dict[str, list[str]]

    @cached_property
    def _present(self) -> dict[str, tuple[str, list[Path]]]:
        official = {plain(video): (video, category) for category, videos in self.videos.items() for video in videos}
        known = {plain(category): category for category in self.videos}
        found: dict[str, tuple[str, list[Path]]] = {}
        for folder in folders(self.root):
            if plain(folder.name) in ("input", "groundtruth") and folder != self.root:
                video = folder.parent
                own = video.name, known.get(plain(video.parent.name), video.parent.name)
                name, category = official.get(plain(video.name), own)
                copies = found.setdefault(name, (category, []))[1]
                if video not in copies:
                    copies.append(video)
        return found

    def expected(self) -> dict[str, list[str]]:
        later = list(self.videos)[_CATEGORIES_OF_2012:]
        year = self.year or (2014 if any(category in later for category, _ in self._present.values()) else 2012)
        return {category: videos for category, videos in self.videos.items() if year == 2014 or category not in later}

    def categories(self) -> dict[str, str]:
        left_out = self.videos.keys() - self.expected().keys()
        return {name: category for name, (category, _) in self._present.items() if category not in left_out}

    def open(self, name: str) -> Sequence:
        category, copies = self._present[name]
        folder = only_copy(name, copies)
        scored = read_temporal_roi(required_child(folder, "temporalROI.txt"))
        frames, truths = required_child(folder, "input"), required_child(folder, "groundtruth")
        images = numbered_images(frames)
        require(images, shown := range(1, max(scored[-1], *images, 0) + 1), frames, "frame", RESTORE)
        footage = ImageFootage(images.only(shown))
        truth = TruthFiles(truths, numbered_images(truths), scored, FixedScheme(Scheme("cdnet")))
        return Sequence(name, category, footage, truth)

    def check(self, sequence: Sequence) -> list[str]:
        """Foreground and background totals are the same for any mask, so the official ones are checksums."""
        official = {row["video"]: row for row in published_rows("cdnet-stauffer-grimson-counts")}.get(sequence.name)
        if official is None:
            return []
        foreground = background = 0
        for number in sequence.truth.numbers:
            truth = sequence.truth.read(number)
            foreground += int((truth == labels.FOREGROUND).sum())
            background += int((truth <= labels.SHADOW).sum())
        totals = int(official["tp"]) + int(official["fn"]), int(official["fp"]) + int(official["tn"])
        if (foreground, background) == totals:
            return []
        return [
            f"The truth has {foreground:,} foreground and {background:,} background pixels, but the official "
            f"totals are {totals[0]:,} and {totals[1]:,}. This copy is altered or incomplete."
        ]
