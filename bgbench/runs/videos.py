"""A sequence as the planner holds it: opened, and known by its content."""

import os
from collections import abc
from dataclasses import dataclass
from pathlib import Path

from bgbench.datasets.registry import Source
from bgbench.datasets.sequence import Sequence
from bgbench.frames.selection import Selection
from bgbench.storage.digests import digest, files_digest


@dataclass(frozen=True)
class OpenVideo:
    sequence: Sequence
    chosen: list[int]  # the frames with truth that were asked for
    data_digest: str
    footage_digest: str
    truth_files: frozenset[str]
    location: str


def _folder_of(files: abc.Sequence[str | Path]) -> str:
    return str(Path(files[0]).parent) if files else ""


def footage_digest(sequence: Sequence) -> str:
    """Equal for videos with the same frames."""
    files = sequence.footage.files
    return files_digest(files) if files else digest(repr(sequence.footage))


def open_video(source: Source, name: str, frames: Selection | None, adapter_digest: str) -> OpenVideo:
    """Open a sequence, and take the digests of its files.

    Args:
        source: Its dataset.
        name: The sequence.
        frames: Those to score; by default all that have truth.
        adapter_digest: Of the code of the dataset's adapter.
    """
    sequence = source.open(name)
    chosen = [number for number in sequence.truth.numbers if frames is None or number in frames]
    footage, truth = sequence.footage.files, sequence.truth.files(chosen)
    seen = footage_digest(sequence)
    training = sequence.training
    content = footage and seen, training and files_digest(training.files), files_digest(truth)
    pairing = [list(part.numbers) for part in (sequence.footage, sequence.truth, training) if part]
    # Where a name is only a folder's, it decides nothing. Elsewhere it may choose a region, or a rendering.
    own_name = "" if footage and source.is_named_by_folders else name
    data = digest([source.settings_digest, own_name, adapter_digest, pairing, sequence.frame_rate, content])
    location = os.path.join(_folder_of(footage), "+", _folder_of(truth).lstrip(os.sep)) if footage else ""  # noqa: PTH118
    return OpenVideo(sequence, chosen, data, seen, frozenset(map(str, truth)), location)
