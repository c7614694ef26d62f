"""The video that a method's `predict` and `fit` are given."""

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from bgbench import labels
from bgbench.errors import BgbenchError
from bgbench.frames.images import size_of
from bgbench.methods.reel import Reel


class Video:
    """The video that a method's `predict` is given.

    It supports `len(video)`, `video[i]`, slices and iteration. A frame is uint8 RGB, of shape (H, W, 3). It is loaded
    when it is asked for, and is a copy that you may change.

    Attributes:
        name (str): The sequence's name.
        category (str): The sequence's category.
        frame_rate (float): How many frames a second it has.
        training_frames (int): How many frames at its start the dataset sets aside for learning the scene. They are
            never scored.

    Examples:
        >>> class UnlikeTheFirst:
        ...     def predict(self, video):
        ...         first = video[0].astype(int)
        ...         for frame in video:
        ...             yield abs(frame - first).max(axis=2) > 30
        >>> from bgbench.testing import check_algorithm
        >>> check_algorithm(UnlikeTheFirst)
    """

    def __init__(self, reel: Reel) -> None:
        self._reel = reel
        self.name, self.category, self.frame_rate = reel.name, reel.category, reel.frame_rate
        self.training_frames = reel.training_frames
        self.furthest = -1  # the highest index that was asked for

    def __len__(self) -> int:
        return len(self._reel)

    def __getitem__(self, index: Any) -> Any:
        """A frame, or for a slice a list of them."""
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        index = range(len(self))[operator.index(index)]
        self.furthest = max(self.furthest, index)
        return self._reel[index].copy()

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        return f"<video {self.name}: {len(self)} frames>"


class LabelledVideo(Video):
    """A `Video` to learn from, as `fit` is given. It also has the truth of some frames.

    Args:
        reel: Its frames.
        numbers: The numbers of the frames whose truth may be seen.
        truth: Gives a frame's truth, by its number.
    """

    def __init__(self, reel: Reel, numbers: Sequence[int], truth: Callable[[int], np.ndarray]) -> None:
        super().__init__(reel)
        places = {number: index for index, number in enumerate(reel.numbers, reel.training_frames)}
        self._labelled, self._truth = {places[number]: number for number in numbers}, truth

    def labelled(self) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """Go through the frames that may be learned from. None of them is scored in this fold.

        Yields:
            `(i, video[i], truth)`. The truth is uint8 (H, W): 255 for foreground, 0 for background, and 170 for pixels
                to leave out.
        """
        for index, number in self._labelled.items():
            frame, levels = self[index], self._truth(number)
            if levels.shape != frame.shape[:2]:
                raise BgbenchError(
                    f"Frame {number} of {self.name} is {size_of(frame)}, but its truth {size_of(levels)}."
                )
            truth = np.where(levels <= labels.SHADOW, labels.BACKGROUND, labels.UNKNOWN).astype(np.uint8)
            truth[levels == labels.FOREGROUND] = labels.FOREGROUND
            yield index, frame, truth
        self._reel.rest()
