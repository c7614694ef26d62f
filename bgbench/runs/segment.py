"""Masks for footage that has no truth. It streams: memory does not grow with the video."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bgbench.algorithms.assembly import assemble
from bgbench.algorithms.registry import Method
from bgbench.errors import BgbenchError
from bgbench.frames.depth import Depth
from bgbench.frames.footage import FileFootage, ImageFootage, VideoFootage
from bgbench.frames.images import encode
from bgbench.frames.intake import Intake
from bgbench.frames.video import Damage, VideoWriter
from bgbench.methods.contract import Step
from bgbench.methods.reel import Reel
from bgbench.runs import tracks
from bgbench.settings import catalog
from bgbench.storage.delivery import Delivery
from bgbench.storage.outputs import MASK_NAME, OutputFolder

_OVERLAY, _PROBABILITY, _BACKGROUND = "overlay.mp4", "probability/p{:06d}.png", "background.png"
_QUEUED_FRAMES = 8
_HIGHLIGHT = np.array([230, 159, 0], np.uint16)


@dataclass(frozen=True)
class Extras:
    overlay: bool
    probability: bool
    background: bool


class Segmented(NamedTuple):
    masks: int
    depth: Depth
    damage: list[Damage]  # that it went on after


class _Files:
    """Writes on a second thread, a few frames behind the algorithm."""

    def __init__(self, delivery: Delivery, extras: Extras, tracking: bool, frame_rate: float, stack: ExitStack) -> None:
        self.delivery, self.count = delivery, 0
        self.video = self.tracks = None
        if extras.overlay:
            file = stack.enter_context(delivery.path_for(_OVERLAY).open("wb"))
            self.video = stack.enter_context(closing(VideoWriter(file, frame_rate, preset="superfast")))
        if tracking:
            self.tracks = stack.enter_context(closing(tracks.TrackWriter(*map(delivery.path_for, tracks.FILES))))
        self.writer = stack.enter_context(ThreadPoolExecutor(1))
        self.pending: deque[Future[None]] = deque()
        stack.callback(self._wait, 0)

    def add(
        self, number: int, frame: np.ndarray, mask: np.ndarray, probability: np.ndarray | None, sightings: list[Any]
    ) -> None:
        self.count += 1
        if self.tracks:
            self.tracks.add(self.count, sightings)
        self.pending.append(self.writer.submit(self._write, number, frame, mask, probability))
        self._wait(_QUEUED_FRAMES)

    def _wait(self, left: int) -> None:
        while len(self.pending) > left:
            self.pending.popleft().result()

    def _write(self, number: int, frame: np.ndarray, mask: np.ndarray, probability: np.ndarray | None) -> None:
        self.delivery.write(MASK_NAME.format(number), encode(mask))
        if probability is not None:
            self.delivery.write(_PROBABILITY.format(number), encode(np.rint(255 * probability).astype(np.uint8)))
        if self.video:
            picture = frame.copy()
            picture[mask] = (picture[mask] + _HIGHLIGHT) // 2
            self.video.write(picture)


def _names(footage: FileFootage, extras: Extras, tracking: bool) -> list[str]:
    names = [MASK_NAME.format(number) for number in footage.numbers]
    if extras.probability:
        names += [_PROBABILITY.format(number) for number in footage.numbers]
    if extras.overlay:
        names.append(_OVERLAY)
    if extras.background:
        names.append(_BACKGROUND)
    return [*names, *tracks.FILES] if tracking else names


def segment(
    footage: FileFootage,
    method: Method,
    seed: int,
    frame_rate: float,
    extras: Extras,
    output: OutputFolder,
    progress: Callable[[float], None],
) -> Segmented:
    """Write a mask for each frame, in place of all that an earlier call wrote.

    If it fails, the earlier output stays. Where there is none, the masks so far are kept.

    Args:
        footage: The frames.
        method: What makes the masks.
        seed: For the method.
        frame_rate: For the method, and of the overlay.
        extras: What to write besides masks.
        output: Where.
        progress: Is told the share that is done.
    """
    if isinstance(footage, ImageFootage) and output.path.resolve() == footage.images.folder.resolve():
        raise BgbenchError(f"{output.path} holds the frames. Choose another output=DIR.")
    depth, damage, length = Depth.of(footage.samples()), list[Damage](), len(footage.numbers)
    tracking = method.refiner is not None and "tracks" in catalog.load_target(method.refiner.target).offers
    delivery = Delivery(output, _names(footage, extras, tracking), footage.files[:1])
    with ExitStack() as stack:
        model = method.model.build(seed, frame_rate)
        if hasattr(model, "close"):
            stack.callback(model.close)
        if extras.background and not hasattr(model, "background"):
            raise BgbenchError("This algorithm has no background image. Leave out background=true.")
        reel, intake = (
            Reel(Path(footage.files[0]).stem, "", frame_rate, [(footage, footage.numbers)], depth),
            Intake(depth),
        )
        stack.enter_context(reel.shared.cleanup)
        steps: Any = stack.enter_context(closing(assemble([method], model, seed, frame_rate).steps(reel)))  # type: ignore[type-var]
        stack.enter_context(delivery)
        files = _Files(delivery, extras, tracking, frame_rate, stack)
        for index, (number, image, origin) in enumerate(footage.salvage(damage.append)):
            reel.shared.frames = {index: (frame := intake(image, origin))}
            step = next(steps)
            probability = _probability(step, model, frame.shape[1]) if extras.probability else None
            files.add(number, frame, step.masks[0], probability, step.sightings[0] if tracking else [])
            progress(files.count / max(length, files.count))
        cut_off = footage.cut_off if isinstance(footage, VideoFootage) else None
        if cut_off or not files.count:
            raise BgbenchError(f"{footage.files[0]} breaks after {files.count} frames ({cut_off or 'none decodes'}).")
        if extras.background:
            delivery.write(_BACKGROUND, encode(model.background()))
    return Segmented(files.count, depth, damage)


def _probability(step: Step, model: Any, width: int) -> np.ndarray:
    if step.evidence is not None:
        from bgbench.algorithms.parts import probability_of  # late, since it needs numba

        return probability_of(step.evidence, width)
    if step.probability is not None:
        return step.probability / 255 if step.probability.dtype == np.uint8 else step.probability
    if hasattr(model, "probability"):
        return model.probability()
    raise BgbenchError("This algorithm has no probabilities. Leave out probability=true, or use dpgmm or kde.")
