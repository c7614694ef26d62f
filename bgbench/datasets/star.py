"""Star, also called I2R (Li et al. 2004): nine sequences with twenty scored frames each."""

import re
from dataclasses import dataclass
from pathlib import Path

from bgbench.datasets.layout import folders, innermost, plain
from bgbench.datasets.sequence import Sequence, TruthFiles
from bgbench.datasets.truth import read_binary_truth
from bgbench.errors import BgbenchError
from bgbench.frames.footage import ImageFootage
from bgbench.frames.numbering import numbered_images


@dataclass
class Star:
    root: Path
    videos: dict[str, dict[str, str]]
    scored_frames: int

    def expected(self) -> dict[str, list[str]]:
        return {"star": list(self.videos)}

    def categories(self) -> dict[str, str]:
        return dict.fromkeys(innermost(self.root, list(self.videos)), "star")

    def open(self, name: str) -> Sequence:
        folder = innermost(self.root, [name])[name]
        prefix = self.videos[name]["frames"]
        footage = ImageFootage.of(folder, re.compile(rf"(?i){prefix}[0-9]").match)
        truth_name = f"gt_new_{self.videos[name].get('truth', prefix)}"
        is_truth = re.compile(rf"(?i){truth_name}[0-9]").match
        shared = [f for f in folders(self.root) if "groundtruth" in plain(f.name) + plain(f.parent.name)]
        for place in (*folders(folder), folder.parent, *shared):
            if images := numbered_images(place, is_truth):
                break
        if len(images) != self.scored_frames:
            raise BgbenchError(
                f"{name} has {len(images)} truth files {truth_name}<n>.bmp, not {self.scored_frames}. Put them all "
                f"in {self.root / 'GroundTruth'} or in {folder}, or set dataset.scored_frames."
            )
        return Sequence(name, "star", footage, TruthFiles(place, images, list(images), read_binary_truth))
