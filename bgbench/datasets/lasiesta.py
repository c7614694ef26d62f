"""LASIESTA (Cuevas, Yáñez and García 2016): every frame has truth, with a colour for each object."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bgbench.annotations.pictures import TruthPictures
from bgbench.annotations.scheme import WHITE
from bgbench.annotations.settling import UNCERTAIN_GREY, Hints
from bgbench.datasets.layout import folders_named, innermost
from bgbench.datasets.sequence import Sequence, TruthFiles
from bgbench.errors import BgbenchError
from bgbench.frames.footage import ImageFootage
from bgbench.frames.numbering import numbered_images


@dataclass
class LASIESTA:
    root: Path
    stopped: Literal["foreground", "ignored", "background"]
    videos: dict[str, int]  # how many each category has

    def expected(self) -> dict[str, list[str]]:
        return {kind: [f"{kind}_{n:02d}" for n in range(1, count + 1)] for kind, count in self.videos.items()}

    def categories(self) -> dict[str, str]:
        listed = {video: category for category, videos in self.expected().items() for video in videos}
        return {name: listed[name] for name in folders_named(self.root, list(listed))}

    def open(self, name: str) -> Sequence:
        found = innermost(self.root, [name, f"{name}-GT"])
        if f"{name}-GT" not in found:
            raise BgbenchError(f"{self.root} has no folder {name}-GT or {name}_GT, with the truth of {name}.")
        footage, folder = ImageFootage.of(found[name]), found[f"{name}-GT"]
        images = numbered_images(folder)
        hints = Hints(
            "nonzero",
            background=(WHITE,) if self.stopped == "background" else (),
            ignored=(UNCERTAIN_GREY, WHITE) if self.stopped == "ignored" else (UNCERTAIN_GREY,),
        )
        truth = TruthFiles(folder, images, sorted({*footage.numbers, *images}), TruthPictures(images, hints))
        return Sequence(name, name.rpartition("_")[0], footage, truth)
