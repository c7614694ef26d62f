"""Objects with `apply`, objects with `predict`, and folders of masks, each as a stream of steps."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from bgbench.annotations.pictures import MaskPictures
from bgbench.errors import BgbenchError
from bgbench.methods import clock
from bgbench.methods.contract import Step
from bgbench.methods.outcomes import ResultReader
from bgbench.methods.reel import Reel
from bgbench.methods.video import Video

_END = object()


@dataclass(frozen=True)
class Applied:
    """An object that is given one frame at a time, each a copy."""

    algorithm: Any

    def steps(self, reel: Reel) -> Iterator[Step]:
        read = ResultReader("apply()")
        for index in count():
            if index and index == reel.training_frames and hasattr(self.algorithm, "end_training"):
                self.algorithm.end_training()
            frame = (original := reel[index]).copy()
            start = clock.now()
            result = self.algorithm.apply(frame)
            if hasattr(result, "cpu"):  # a GPU has not finished until it hands over
                result = result.cpu()
            seconds = clock.now() - start
            if not np.array_equal(frame, original):
                raise BgbenchError("apply() wrote into its frame. Work on frame.copy().")
            mask, probability = read(result, frame.shape[:2])
            is_warm = index > 0 or len(reel) == 1
            yield Step([mask], [seconds] if is_warm else None, probability=probability)


@dataclass(frozen=True)
class Predicted:
    """An object that is given the whole video. Whether it looks ahead is seen from the frames that it asks for."""

    algorithm: Any

    def steps(self, reel: Reel) -> Iterator[Step]:
        with closing(self._results(video := Video(reel))) as results:
            read, size = ResultReader("predict()"), reel[0].shape[:2]
            for index in range(len(video)):
                start = clock.now()
                result = next(results, _END)
                if result is _END:
                    raise BgbenchError(f"predict() gave {index} results for {len(video)} frames. Give one for each.")
                mask, probability = read(result, size)
                seconds = clock.now() - start
                # If it has not even asked for this frame, it reads them where we cannot see.
                looked_ahead = video.furthest != index
                if index == len(video) - 1 and next(results, _END) is not _END:
                    raise BgbenchError(f"predict() gave more results than the {len(video)} frames. Give one for each.")
                yield Step([mask], [seconds], probability=probability, looked_ahead=looked_ahead)

    def _results(self, video: Video) -> Any:
        results = self.algorithm.predict(video)
        if results is None:
            raise BgbenchError("predict() returned None. Return or yield one result for each frame.")
        yield from results


@dataclass(frozen=True)
class StoredMasks:
    """Masks that some program wrote. Grey levels are its probabilities."""

    pictures: MaskPictures | None = None  # set for each sequence
    looked_ahead: bool | None = None

    def steps(self, reel: Reel) -> Iterator[Step]:
        assert self.pictures
        is_soft = self.pictures.scheme.rule == "levels"
        for number in self.pictures.images:
            levels = self.pictures(number)
            yield Step([levels > 127], None, probability=levels if is_soft else None, looked_ahead=self.looked_ahead)
