"""SBI2015 (Maddalena and Petrosino), with the masks of Wang, Luo and Jodoin."""

from dataclasses import dataclass, replace
from pathlib import Path

from bgbench.datasets.folder import Folder
from bgbench.datasets.layout import child, folders_named, innermost
from bgbench.datasets.sequence import Sequence, TruthFiles
from bgbench.frames.footage import RESTORE


@dataclass
class SBI:
    root: Path
    videos: list[str]

    def expected(self) -> dict[str, list[str]]:
        return {"sbi": self.videos}

    def categories(self) -> dict[str, str]:
        return dict.fromkeys(folders_named(self.root, self.videos), "sbi")

    def open(self, name: str) -> Sequence:
        home = innermost(self.root, [name])[name]
        sequence = Folder(home, frame_rate=30).open(home.name)
        truth = sequence.truth
        assert isinstance(truth, TruthFiles)
        if not child(home, "temporalROI.txt"):  # then every frame is scored
            truth = replace(truth, numbers=sequence.footage.numbers)
        truth = replace(truth, remedy=RESTORE)
        return replace(sequence, name=name, category="sbi", truth=truth, readings={})
