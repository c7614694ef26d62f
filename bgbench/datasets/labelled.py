"""A folder that `bgbench label` wrote, as a sequence: the whole footage, scored on the frames that were saved."""

import logging
from pathlib import Path

from bgbench.annotations.classes import Classes
from bgbench.annotations.drafts import is_draft
from bgbench.annotations.labelme import Labelme
from bgbench.datasets.discovery import open_footage
from bgbench.datasets.footage_note import NOTE, FootageNote
from bgbench.datasets.sequence import Sequence, TruthFiles
from bgbench.errors import BgbenchError
from bgbench.frames.listing import visible_names
from bgbench.frames.numbering import DIGITS, by_counter

log = logging.getLogger("bgbench")


def open_labelled(folder: Path, name: str, category: str, classes: Classes, frame_rate: float | None) -> Sequence:
    """The sequence in `folder`. A `frame_rate` wins over the one that it was labelled with."""
    note = FootageNote.read(folder)
    path = note.locate(folder)
    footage = open_footage(path, note.pattern, note.order)
    if len(footage.numbers) != note.frames:
        raise BgbenchError(
            f"{path} has {len(footage.numbers)} frames, and had {note.frames} when {folder} was made, so the labels "
            f"may not lie on their frames. If frames were only added at its end, correct the number in {folder / NOTE}."
        )
    files = [file for file in visible_names(folder) if file.lower().endswith(".json") and DIGITS.search(file)]
    saved = [file for file in files if not is_draft(folder / file)]
    if not saved:
        raise BgbenchError(
            f"The outlines in {folder} are still model-labelled drafts, which are no truth. Open the folder in "
            "labelme, correct each frame, tick 'checked', and save it."
        )
    if drafts := len(files) - len(saved):
        log.warning(f"{drafts} of the {len(files)} frames in {folder} are still drafts, and are not scored.")
    images = by_counter(folder, saved)
    rate, reason = footage.settle_rate(frame_rate or note.frame_rate)
    truth = TruthFiles(folder, images, list(images), Labelme.of(images, classes))
    readings = {"frame rate": f"{rate:g}, {reason}", "drafts": f"{drafts} not yet saved by a person, and left out"}
    return Sequence(name, category, footage, truth, None, rate, readings)
