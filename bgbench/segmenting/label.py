"""`bgbench label`: a few frames of a user's footage, each with a draft of its outlines."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import numpy as np
from PIL import Image

from bgbench.algorithms.assembly import assemble
from bgbench.algorithms.regions import drop_small_regions
from bgbench.algorithms.registry import resolve_method
from bgbench.annotations.drafts import draft_of
from bgbench.datasets.footage_note import FRAME_STEM, NOTE, FootageNote
from bgbench.errors import BgbenchError
from bgbench.frames.depth import Depth
from bgbench.frames.footage import FileFootage, spread
from bgbench.frames.images import decode, encode
from bgbench.frames.intake import Intake
from bgbench.methods.reel import Reel
from bgbench.segmenting.choosing import Candidate, choose
from bgbench.segmenting.events import usual_least_area
from bgbench.storage.delivery import Delivery
from bgbench.storage.outputs import OutputFolder

# A draft is their majority, so that it is the answer of none of the methods that it will be used to rank.
_PANEL = ("dpgmm_net", "dpgmm_plus", "dpgmm")
_STRETCHES, _STRETCH = 24, 250  # of longer footage, only so many stretches of so many frames are looked at
_CANDIDATES = 400
_SETTLING = 0.1  # of a video; in a stretch that follows a jump, half
_LOOK = (8, 6)  # pixels


def _frames_to_see(numbers: Sequence[int]) -> tuple[Sequence[int], Sequence[int]]:
    """Those to show to the methods, and those of them that may be chosen, which leaves out where they start."""
    if len(numbers) <= _STRETCHES * _STRETCH:
        return numbers, numbers[int(_SETTLING * len(numbers)) :]
    stretches = [numbers[start : start + _STRETCH] for start in spread(range(len(numbers) - _STRETCH), _STRETCHES)]
    return list(chain(*stretches)), list(chain(*(stretch[_STRETCH // 2 :] for stretch in stretches)))


def _candidates(
    footage: FileFootage, depth: Depth, rate: float, seed: int, most: int, progress: Callable[[float], None]
) -> Iterator[Candidate]:
    shown, eligible = _frames_to_see(footage.numbers)
    reel, intake, wanted = Reel("", "", rate, [(footage, shown)], depth), Intake(depth), set(spread(eligible, most))
    methods = [resolve_method(name, {"two_pass": True}) for name in _PANEL]
    panel = [assemble([method], method.model.build(seed, rate), seed, rate).steps(reel) for method in methods]
    for index, (number, image, origin) in enumerate(footage.read(shown)):
        reel.shared.frames = {index: (frame := intake(image, origin))}
        masks = [next(steps).masks[0] for steps in panel]
        progress((index + 1) / len(shown))
        if number in wanted:
            votes = np.array(masks).sum(axis=0, dtype=np.uint8)
            draft = drop_small_regions(2 * votes > len(panel), usual_least_area(votes))
            look = np.asarray(Image.fromarray(frame).resize(_LOOK, Image.Resampling.BOX))
            disputed = int(np.count_nonzero(votes % len(panel)))
            yield Candidate(number, look, int(np.count_nonzero(draft)), disputed, encode(draft))


def write_drafts(
    footage: FileFootage,
    note: FootageNote,
    count: int,
    seed: int,
    output: OutputFolder,
    progress: Callable[[float], None],
) -> list[int]:
    """Write frames with their drafts, and return their numbers. They replace earlier ones only if none was saved.

    Args:
        footage: To choose from.
        note: Says where that is.
        count: Of frames.
        seed: For the methods.
        output: Where to write.
        progress: Is told the share that is done.
    """
    output.refuse_inside(note.locate(output.path))
    if not (output.path / NOTE).exists() and any(output.delivered()):
        raise BgbenchError(f"{output.path} holds the output of bgbench segment. Choose another output=DIR.")
    delivery, depth = Delivery(output, [NOTE], footage.files[:1]), Depth.of(footage.samples())
    rate, _ = footage.settle_rate(note.frame_rate)
    chosen = choose(list(_candidates(footage, depth, rate, seed, max(_CANDIDATES, 4 * count), progress)), count)
    numbers, intake = [candidate.number for candidate in chosen], Intake(depth)
    with delivery:
        for candidate, (number, image, origin) in zip(chosen, footage.read(numbers), strict=True):
            stem = FRAME_STEM.format(number)
            delivery.write(f"{stem}.png", encode(intake(image, origin)))
            delivery.write(f"{stem}.json", draft_of(decode(candidate.draft) > 0, f"{stem}.png"))
        delivery.write(NOTE, note.text().encode())
    return numbers
