"""Wallflower (Toyama et al. 1999): seven sequences, each with a script and one scored frame."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from bgbench.datasets.layout import folders_named, innermost, required_child
from bgbench.datasets.sequence import Sequence, TruthFiles
from bgbench.datasets.truth import read_binary_truth
from bgbench.errors import BgbenchError
from bgbench.frames.footage import ImageFootage
from bgbench.frames.listing import read_text
from bgbench.frames.numbering import numbered_images


class Script(NamedTuple):
    training: range
    running: range  # ends on the scored frame


def read_script(path: Path) -> Script:
    text = read_text(path)

    def line(verb: str, numbers: str) -> list[int]:
        match = re.search(rf"^[ \t]*{numbers}[ \t:-]+{verb}\b", text, re.MULTILINE | re.IGNORECASE)
        return [int(number) for number in match.groups()] if match else []

    span = r"([0-9]{1,7})[ \t]*[-–][ \t]*([0-9]{1,7})"
    train, run, scored = line("Train", span), line("Run", span), line("Evaluate", r"([0-9]{1,7})")
    if not scored or not (train or run):
        raise BgbenchError(f"{path} needs lines such as '00000 - 00199 Train' and '00247 Evaluate'.")
    # Where Train and Run share a frame, it is fed once.
    training = range(train[0], train[1] + 1) if train else range(run[0], run[0])
    if scored[0] < training.stop:
        raise BgbenchError(f"{path} evaluates frame {scored[0]}, before training ends.")
    return Script(training, range(training.stop, scored[0] + 1))


@dataclass
class Wallflower:
    root: Path
    videos: list[str]

    def expected(self) -> dict[str, list[str]]:
        return {"wallflower": self.videos}

    def categories(self) -> dict[str, str]:
        return dict.fromkeys(folders_named(self.root, self.videos), "wallflower")

    def open(self, name: str) -> Sequence:
        folder = innermost(self.root, [name])[name]
        script = read_script(required_child(folder, "script.txt"))
        is_frame, is_truth = re.compile(r"(?i)b[0-9]").match, re.compile(r"(?i)hand_segmented").match
        return Sequence(
            name,
            "wallflower",
            ImageFootage.of(folder, is_frame, script.running),
            TruthFiles(folder, numbered_images(folder, is_truth), script.running[-1:], read_binary_truth),
            ImageFootage.of(folder, is_frame, script.training) if script.training else None,
            readings={"labels": "above 127 is foreground"},
        )
