"""Checks by the pictures themselves that truth or masks lie on their frames. It never re-pairs them."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from bgbench.errors import BgbenchError
from bgbench.frames.footage import Footage, ImageFootage, spread
from bgbench.frames.images import opened, orientation_of
from bgbench.frames.numbering import NumberedImages
from bgbench.frames.turning import UPRIGHT, turned

Orientation = Literal["auto", "upright", "stored"]
_VOTERS = 12
_NEIGHBOURS = (-30, -10, 10, 30)  # frames whose median stands for the background
_MAJORITY = 0.75


def outline_fit(change: np.ndarray, mask: np.ndarray) -> float:
    """How much the `change` from the background jumps across the mask's outline.

    Outlines decide, not areas: a shadow that trails an object changes an area too, and would pull the fit backwards.
    """
    jumps = [
        np.abs(values[1:][crossed] - values[:-1][crossed]).sum(axis=1)
        for values, region in ((change, mask), (change.swapaxes(0, 1), mask.T))
        for crossed in [region[1:] != region[:-1]]
    ]
    return float(np.sqrt(np.concatenate(jumps)).mean()) if any(map(len, jumps)) else 0.0


def best_fitting[Choice](
    footage: Footage, among: Sequence[int], choices: Callable[[int], Mapping[Choice, np.ndarray]], least_votes: int
) -> Choice | None:
    """The choice whose masks fit the moving things best, or None if the frames do not agree on one.

    Args:
        footage: The frames.
        among: The numbers of those that may vote.
        choices: For a frame's number, each choice's bool mask.
        least_votes: That the winner needs.
    """
    numbers, votes = footage.numbers, Counter[Choice]()
    for number in spread(among, _VOTERS):
        index = bisect_left(numbers, number)
        near = sorted({number, *(numbers[min(max(index + step, 0), len(numbers) - 1)] for step in _NEIGHBOURS)})
        frames = [np.atleast_3d(frame.image).astype(np.float32) for frame in footage.read(near)]
        if len({frame.shape for frame in frames}) > 1:
            continue  # a run will name the odd one
        frame = frames[near.index(number)]
        change = frame - np.median(frames, axis=0)
        fits = {
            key: outline_fit(change, mask) for key, mask in choices(number).items() if mask.shape == frame.shape[:2]
        }
        ranked = sorted(fits, key=fits.__getitem__, reverse=True)
        if len(ranked) > 1 and fits[ranked[0]] > fits[ranked[1]]:
            votes[ranked[0]] += 1
    winner, count = votes.most_common(1)[0] if votes else (None, 0)
    return winner if count >= max(least_votes, _MAJORITY * votes.total()) else None


def _tag(path: Path) -> int:
    with opened(path) as image:
        return orientation_of(image)


def missing_turn(
    footage: Footage, images: NumberedImages, read: Callable[[int], np.ndarray], setting: Orientation, key: str
) -> int:
    """The EXIF orientation to give truth or masks that have no tag, where their frames have one.

    Args:
        footage: The frames.
        images: The truth or masks, numbered as the frames are.
        read: Gives one of those by its number, as uint8 levels.
        setting: Whether they were drawn on the upright frames or on the stored pixels.
        key: The setting's name, for the message.
    """
    if not isinstance(footage, ImageFootage) or setting == "upright":
        return UPRIGHT
    numbers = [number for number in images if number in footage.images]
    tag = _tag(footage.images[numbers[0]]) if numbers else UPRIGHT
    if tag == UPRIGHT or (images[numbers[0]].is_file() and _tag(images[numbers[0]]) != UPRIGHT):
        return UPRIGHT
    if setting == "stored":
        return tag
    first, shape = read(numbers[0]), next(footage.read(numbers[:1])).image.shape[:2]
    if turned(first, tag).shape != first.shape:
        return UPRIGHT if first.shape == shape else tag

    def choices(number: int) -> dict[int, np.ndarray]:
        mask = read(number) > 127
        return {UPRIGHT: mask, tag: turned(mask, tag)}

    if best_fitting(footage, numbers, choices, least_votes=min(len(numbers), 3)) == UPRIGHT:
        return UPRIGHT
    raise BgbenchError(
        f"The frames in {footage.images.folder} have a tag that turns or mirrors them, and the pictures in "
        f"{images.folder} have none. Set {key}=stored if those match the stored pixels, or {key}=upright."
    )
