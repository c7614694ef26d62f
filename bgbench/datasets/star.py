"""Star, also called I2R (Li et al. 2004): nine sequences with twenty scored frames each."""

import re
from dataclasses import dataclass
from pathlib import Path

from bgbench.annotations.pictures import TruthPictures
from bgbench.annotations.settling import Hints
from bgbench.datasets.layout import folders, folders_named, innermost, plain
from bgbench.datasets.sequence import Sequence, TruthFiles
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
        return dict.fromkeys(folders_named(self.root, list(self.videos)), "star")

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
                f"{name} has {len(images)} truth files {truth_name}<n>.bmp, not {self.scored_frames}. Star's truth "
                f"comes apart from its frames: put it in {self.root / 'GroundTruth'}, or set dataset.scored_frames."
            )
        truth = TruthFiles(place, images, list(images), TruthPictures(images, Hints("binary")))
        return Sequence(name, "star", footage, truth)
