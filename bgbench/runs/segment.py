"""Masks for footage that has no truth. It streams: memory does not grow with the video."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bgbench.algorithms.registry import Method
from bgbench.datasets.folder import open_footage
from bgbench.errors import BgbenchError
from bgbench.frames.footage import ImageFootage, VideoFootage, every_frame
from bgbench.frames.images import encode
from bgbench.frames.intake import Intake
from bgbench.outputs import OutputFolder
from bgbench.runs.masks import MASK_NAME, MASK_PATTERN, TRACKS, track_lines
from bgbench.runs.passes import checked_mask

_QUEUED_FRAMES = 8
_HIGHLIGHT = np.array([230, 159, 0], np.uint16)


@dataclass(frozen=True)
class Extras:
    overlay: bool
    probability: bool
    background: bool


def segment(
    path: Path,
    pattern: str | None,
    method: Method,
    seed: int,
    frame_rate: float | None,
    extras: Extras,
    output: OutputFolder,
    progress: Callable[[float], None],
) -> int:
    """Returns the number of masks. If the footage breaks, those so far are kept."""
    footage = open_footage(path, pattern)
    if isinstance(footage, ImageFootage) and output.path.resolve() == footage.images.folder.resolve():
        raise BgbenchError(f"{output.path} holds the frames. Choose another output=DIR.")
    rate = (
        frame_rate
        if frame_rate is not None
        else footage.frame_rate
        if isinstance(footage, VideoFootage)
        else 30.0
    )
    algorithm = method.build(seed, rate)
    has_probability = (
        algorithm.model.gives_probabilities if method.refiner else hasattr(algorithm, "probability")
    )
    if (extras.probability and not has_probability) or (
        extras.background and not hasattr(algorithm, "background")
    ):
        raise BgbenchError(
            f"{method.name} has no such picture to give. Leave out probability= or background=, or use dpgmm."
        )
    tracking = "tracks" in getattr(getattr(algorithm, "refiner", None), "offers", ())
    wanted = {
        "overlay.mp4": extras.overlay,
        "probability": extras.probability,
        "background.png": extras.background,
        TRACKS: tracking,
    }
    output.claim(MASK_PATTERN, *(name for name in wanted if wanted[name]))
    for earlier in (
        *output.path.glob(MASK_PATTERN),
        *(output.path.glob("probability/p[0-9]*.png") if extras.probability else ()),
    ):
        earlier.unlink()
    if extras.probability:
        (output.path / "probability").mkdir(exist_ok=True)

    count, intake = 0, Intake()
    with ExitStack() as stack:
        video: Any = None
        if extras.overlay:
            from bgbench.frames.video import VideoWriter

            file = stack.enter_context((output.path / "overlay.mp4").open("wb"))
            video = stack.enter_context(closing(VideoWriter(file, rate, preset="veryfast")))
        tracks = stack.enter_context((output.path / TRACKS).open("w")) if tracking else None

        def write(number: int, frame: np.ndarray, mask: np.ndarray, probability: np.ndarray | None) -> None:
            (output.path / MASK_NAME.format(number)).write_bytes(encode(mask))
            if probability is not None:
                levels = np.rint(255 * probability).astype(np.uint8)
                (output.path / "probability" / f"p{number:06d}.png").write_bytes(encode(levels))
            if video:
                picture = frame.copy()
                picture[mask] = (picture[mask] + _HIGHLIGHT) // 2
                video.write(picture)

        writer = stack.enter_context(ThreadPoolExecutor(1))
        pending: deque[Future[None]] = deque()
        try:
            for number, image, origin in every_frame(footage):
                frame = intake(image, origin)
                mask = checked_mask(algorithm.apply(frame if method.refiner else frame.copy()), frame).copy()
                pending.append(
                    writer.submit(
                        write, number, frame, mask, algorithm.probability() if extras.probability else None
                    )
                )
                if len(pending) > _QUEUED_FRAMES:
                    pending.popleft().result()
                count += 1
                if tracks:
                    tracks.write(track_lines(count, algorithm.tracks()))
                progress(count / max(len(footage.numbers), count))
        except BgbenchError as error:
            raise BgbenchError(
                f"{error} The {count} masks so far are in {output.path}." if count else str(error)
            ) from error
        finally:
            for written in pending:
                written.result()
    if extras.background:
        output.write("background.png", encode(algorithm.background()))
    return count
