"""Masks for footage that has no truth. It streams: memory does not grow with the video."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from bgbench.algorithms.pipeline import Pipeline
from bgbench.errors import BgbenchError
from bgbench.frames.footage import ImageFootage, VideoFootage, every_frame
from bgbench.frames.images import encode
from bgbench.frames.intake import Intake
from bgbench.frames.video import VideoWriter
from bgbench.outputs import OutputFolder
from bgbench.runs.masks import MASK_NAME, MASK_PATTERN, TRACKS, track_lines
from bgbench.runs.passes import checked_mask

_OVERLAY, _PROBABILITY, _BACKGROUND = "overlay.mp4", "probability", "background.png"
_QUEUED_FRAMES = 8
_HIGHLIGHT = np.array([230, 159, 0], np.uint16)


@dataclass(frozen=True)
class Extras:
    overlay: bool
    probability: bool
    background: bool


class _Files:
    """Writes on a second thread, a few frames behind the algorithm."""

    def __init__(
        self, output: OutputFolder, extras: Extras, tracking: bool, frame_rate: float, stack: ExitStack
    ) -> None:
        self.folder, self.count = output.path, 0
        optional = {
            _OVERLAY: extras.overlay,
            _PROBABILITY: extras.probability,
            _BACKGROUND: extras.background,
            TRACKS: tracking,
        }
        output.claim(MASK_PATTERN, *(name for name, wanted in optional.items() if wanted))
        for pattern in (MASK_PATTERN, *[f"{_PROBABILITY}/p[0-9]*.png"] * extras.probability):
            for earlier in list(self.folder.glob(pattern)):
                earlier.unlink()
        if extras.probability:
            (self.folder / _PROBABILITY).mkdir(exist_ok=True)
        self.video = self.tracks = None
        if extras.overlay:
            file = stack.enter_context((self.folder / _OVERLAY).open("wb"))
            self.video = stack.enter_context(closing(VideoWriter(file, frame_rate, preset="superfast")))
        if tracking:
            self.tracks = stack.enter_context((self.folder / TRACKS).open("w"))
        self.writer = stack.enter_context(ThreadPoolExecutor(1))
        self.pending: deque[Future[None]] = deque()
        stack.callback(self._wait, 0)

    def add(
        self, number: int, frame: np.ndarray, mask: np.ndarray, probability: np.ndarray | None, tracks: list[Any]
    ) -> None:
        self.count += 1
        if self.tracks:
            self.tracks.write(track_lines(self.count, tracks))
        self.pending.append(self.writer.submit(self._write, number, frame, mask, probability))
        self._wait(_QUEUED_FRAMES)

    def _wait(self, left: int) -> None:
        while len(self.pending) > left:
            self.pending.popleft().result()

    def _write(self, number: int, frame: np.ndarray, mask: np.ndarray, probability: np.ndarray | None) -> None:
        (self.folder / MASK_NAME.format(number)).write_bytes(encode(mask))
        if probability is not None:
            levels = np.rint(255 * probability).astype(np.uint8)
            (self.folder / _PROBABILITY / f"p{number:06d}.png").write_bytes(encode(levels))
        if self.video:
            picture = frame.copy()
            picture[mask] = (picture[mask] + _HIGHLIGHT) // 2
            self.video.write(picture)


def segment(
    footage: ImageFootage | VideoFootage,
    algorithm: Any,
    frame_rate: float,
    extras: Extras,
    output: OutputFolder,
    progress: Callable[[float], None],
) -> int:
    """Returns the number of masks. If the footage breaks, those so far are kept."""
    if isinstance(footage, ImageFootage) and output.path.resolve() == footage.images.folder.resolve():
        raise BgbenchError(f"{output.path} holds the frames. Choose another output=DIR.")
    ours = isinstance(algorithm, Pipeline)
    if extras.probability and not (algorithm.model.gives_probabilities if ours else hasattr(algorithm, "probability")):
        raise BgbenchError("This algorithm has no probabilities. Leave out probability=true, or use dpgmm or kde.")
    if extras.background and not hasattr(algorithm, "background"):
        raise BgbenchError("This algorithm has no background image. Leave out background=true.")
    tracking, intake = ours and "tracks" in algorithm.refiner.offers, Intake()
    with ExitStack() as stack:
        files = _Files(output, extras, tracking, frame_rate, stack)
        try:
            for number, image, origin in every_frame(footage):
                frame = intake(image, origin)
                mask = algorithm.apply(frame) if ours else checked_mask(algorithm.apply(frame.copy()), frame).copy()
                probability = algorithm.probability() if extras.probability else None
                files.add(number, frame, mask, probability, algorithm.tracks() if tracking else [])
                progress(files.count / max(len(footage.numbers), files.count))
        except BgbenchError as error:
            error.args = (f"{error} The {files.count} masks so far are in {output.path}.",)
            raise
    if extras.background:
        output.write(_BACKGROUND, encode(algorithm.background()))
    return files.count
