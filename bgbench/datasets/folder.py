"""A user's own footage, with truth for all frames or some."""

import logging
from collections import Counter, abc
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from statistics import median_low
from typing import Annotated, Any

from bgbench.annotations.classes import Classes
from bgbench.annotations.settling import Labels
from bgbench.datasets.cdnet import read_temporal_roi
from bgbench.datasets.discovery import Recording, recordings, truth_at, truth_near
from bgbench.datasets.labelled import open_labelled
from bgbench.datasets.layout import child
from bgbench.datasets.pairing import Orientation, missing_turn
from bgbench.datasets.sequence import Sequence, TruthFiles
from bgbench.datasets.truth import TruthPlace, open_truth
from bgbench.datasets.wallflower import read_script
from bgbench.errors import BgbenchError
from bgbench.frames.footage import FileFootage, ImageFootage, VideoFootage
from bgbench.frames.numbering import NumberedImages
from bgbench.frames.selection import format_ranges
from bgbench.settings.parameters import FrameRate, Within

_DENSE = 0.8  # truth that covers this much of its span is taken to have lost the rest
_SPARSE_REMEDY = "Restore it, or set dataset.sparse=true if only some frames have truth."
log = logging.getLogger("bgbench")


@dataclass
class Folder:
    root: Path
    truth: str | None = None
    pattern: str | None = None
    labels: Labels = "auto"
    sparse: bool = False
    first_frame: Annotated[int, Within(0)] | None = None
    frame_rate: FrameRate | None = None
    order: str = "auto"
    orientation: Orientation = "auto"
    background: Any = None
    ignored: Any = None
    wanted: tuple[str, ...] | None = None  # the dataset's `sequences`

    is_named_by_folders = True

    @cached_property
    def _truth_root(self) -> Path | None:
        path = Path(self.truth).expanduser().absolute() if self.truth else None
        if path and not path.exists():
            raise BgbenchError(f"dataset.truth: {path} does not exist.")
        return path

    def _places(self, recording: Recording) -> list[TruthPlace]:
        if self._truth_root is None or recording.is_labelled:
            return truth_near(recording, self.root)
        if self._truth_root.is_dir():
            for own in (self._truth_root / self._relative(recording), child(self._truth_root, recording.name)):
                if own and own != self._truth_root and own.is_dir() and (places := truth_at(own)):
                    return places
        return truth_at(self._truth_root)

    def _relative(self, recording: Recording) -> str:
        path = recording.home / recording.name if recording.video else recording.home
        return path.relative_to(self.root).as_posix() if path.is_relative_to(self.root) else recording.name

    @cached_property
    def _present(self) -> dict[str, tuple[Recording, list[TruthPlace]]]:
        found = list(recordings(self.root, self.pattern, self._truth_root)) if self.root.exists() else []
        # A sequence's own folder may also hold depth maps or results. Those count only with truth of their own.
        homes = {r.home for r in found if r.home != r.contents.folder or truth_near(r, self.root)}
        sequences = [r for r in found if homes.isdisjoint(r.home.parents) or truth_near(r, self.root)]
        paired = [(recording, self._places(recording)) for recording in sequences]
        kept = [(recording, places) for recording, places in paired if places] or paired
        if bare := {r.path for r in found} - {r.path for r, _ in kept}:
            log.warning(f"Left out, because no truth was found for them: {', '.join(map(str, sorted(bare)))}")
        names = [recording.name for recording, _ in kept]
        if doubled := {name for name, count in Counter(names).items() if count > 1}:
            log.warning(f"Several sequences are called {' and '.join(sorted(doubled))}, so they go by their paths.")
            names = [self._relative(r) if r.name in doubled else r.name for r, _ in kept]
        if len(set(names)) < len(names):  # two videos or folders of frames in one place
            names = [recording.path.relative_to(self.root).as_posix() for recording, _ in kept]
        return dict(zip(names, kept, strict=True))

    def categories(self) -> dict[str, str]:
        return {name: recording.category for name, (recording, _) in self._present.items()}

    def _only_place(self, name: str) -> TruthPlace:
        recording, places = self._present[name]
        if not places:
            raise BgbenchError(
                f"No truth for {recording.path}. Put numbered masks in {recording.home / 'groundtruth'}, or set "
                "dataset.truth=DIR. Masks that bgbench wrote are not taken for truth. For masks without scores, "
                "use bgbench segment."
            )
        if len(places) > 1:
            raise BgbenchError(
                f"Both {places[0]} and {places[1]} may be the truth of {name}. Set dataset.truth to one."
            )
        return places[0]

    def open(self, name: str) -> Sequence:
        recording, place = self._present[name][0], self._only_place(name)
        classes = Classes(_words(self.background), _words(self.ignored))
        if recording.is_labelled:
            return open_labelled(recording.path, name, recording.category, classes, self.frame_rate)
        chosen = {other.casefold() for other in self.wanted or self._present}
        sharers = [other for other, (_, own) in self._present.items() if place in own and other.casefold() in chosen]
        footage = recording.open(self.order)
        images, decode, sources = open_truth(place, footage, self.labels, classes, recording.name, len(sharers) > 1)

        roi_file, script_file = (
            child(recording.contents.folder, file) or child(recording.home, file)
            for file in ("temporalROI.txt", "script.txt")
        )
        roi = read_temporal_roi(roi_file) if roi_file else None
        pairing = "by name" if images.kind == "time" else "page by page" if images.kind == "position" else "by number"
        if images.kind == "counter" and (isinstance(footage, VideoFootage) or _counts_positions(footage)):
            first, reason = self._first_frame(footage, images, roi, script_file is not None)
            footage, pairing = footage.counted_from(first), f"by number, with the first frame as {first}, {reason}"
        if isinstance(footage, VideoFootage) and list(images) == list(footage.numbers):
            footage = replace(footage, vouched=True)

        truth = TruthFiles(place.path, images, self._scored(footage, list(images), roi), decode, _SPARSE_REMEDY)
        truth = replace(truth, sources=sources)
        if place.form != "labelme":  # which shows frames upright
            turn = missing_turn(footage, images, truth.read, self.orientation, "dataset.orientation")
            truth = replace(truth, turn=turn)
        training, (rate, source) = None, footage.settle_rate(self.frame_rate)
        if self.frame_rate is None and isinstance(footage, VideoFootage) and footage.has_odd_rate:
            log.warning(f"{name} has {rate:g} frames a second, {source}. If that is wrong, set dataset.frame_rate.")
        if script_file:
            script = read_script(script_file)
            training = footage.only(script.training) if script.training else None
            footage = footage.only(range(script.running.start, max(images) + 1))
        readings = {"pairing": pairing, "frame rate": f"{rate:g}, {source}"}
        return Sequence(name, recording.category, footage, truth, training, rate, readings)

    def _first_frame(
        self, footage: FileFootage, truth: NumberedImages, roi: range | None, has_script: bool
    ) -> tuple[int, str]:
        """The number that the truth gives to the first frame, and how that is known."""
        length, named = len(footage.numbers), [*truth, *((roi[0], roi[-1]) if roi else ())]
        if self.first_frame is not None:
            return self.first_frame, "as set"
        if has_script:
            return 0, "as in a Wallflower script"
        if min(named) == 0:
            return 0, "since there is a frame 0"
        is_damaged = isinstance(footage, VideoFootage) and footage.damage is not None
        if max(named) == length and (len(truth) == length or not is_damaged):
            return 1, f"since there is a frame {length}"
        raise BgbenchError(
            f"The truth in {truth.folder} is numbered {min(truth)} to {max(truth)}, for {length} frames. Set "
            "dataset.first_frame=0 or dataset.first_frame=1: the number that it would give to the first frame. "
            "(ffmpeg counts from 1, and OpenCV from 0.)"
        )

    def _scored(self, footage: FileFootage, drawn: list[int], roi: range | None) -> abc.Sequence[int]:
        """The frames that must have truth."""
        numbers, span = footage.numbers, roi or range(drawn[0], drawn[-1] + 1)
        drawn, shown = ([number for number in some if number in span] for some in (drawn, numbers))
        if self.sparse or not drawn:
            return drawn
        step = max((b - a for a, b in pairwise(numbers)), default=1)
        if roi and (roi[0] <= numbers[0] - step or roi[-1] >= numbers[-1] + step):
            raise BgbenchError(
                f"temporalROI.txt names frames {roi[0]}-{roi[-1]}, but there are only {format_ranges(numbers)[:80]}. "
                "Restore the others, correct that file, or set dataset.sparse=true to score those that are there."
            )
        if len(drawn) >= _DENSE * len(shown) or (roi and _stops_short(drawn, shown)):
            return sorted({*drawn, *shown})
        return drawn


def _stops_short(drawn: list[int], shown: list[int]) -> bool:
    """Sparse truth reaches both ends of its range within its own widest gap. Unbroken stretches are not sparse."""
    place = {number: index for index, number in enumerate(shown)}
    indices = [place[number] for number in drawn if number in place]
    gaps = [b - a for a, b in pairwise(indices)]
    return not gaps or median_low(gaps) == 1 or max(indices[0], len(shown) - 1 - indices[-1]) > max(gaps)


def _counts_positions(footage: FileFootage) -> bool:
    return isinstance(footage, ImageFootage) and footage.images.kind == "position"


def _words(setting: Any) -> tuple[str, ...]:
    if setting is None:
        return ()
    return tuple(map(str, setting if isinstance(setting, list | tuple) else [setting]))
