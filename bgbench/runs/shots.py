"""Decodes a job's frames and truth once, in chunks of bounded size, for all of its passes."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple

import numpy as np

from bgbench.errors import BgbenchError
from bgbench.frames.images import size_of
from bgbench.runs.job import Job
from bgbench.scoring.counts import Reference

# Long enough that a model stays in the processor's cache while it works through a chunk.
_CHUNK_PIXELS, _CHUNK_FRAMES = 10_000_000, 32


class Shot(NamedTuple):
    number: int
    frame: np.ndarray | None  # None where masks are read from files
    reference: Reference | None  # None if it is not scored
    training: bool = False


def _shots(job: Job) -> Iterator[Shot]:
    sequence, truth = job.sequence, job.sequence.truth
    if not job.needs_frames:
        yield from (Shot(number, None, Reference(truth.read(number))) for number in job.scored)
        return
    intake, scored = sequence.intake(), set(job.scored)
    if sequence.training and not job.reads_masks:
        for number, image, origin in sequence.training.read(sequence.training.numbers):
            yield Shot(number, intake(image, origin), None, training=True)
    for number, image, origin in sequence.footage.read(job.shown):
        frame = intake(image, origin)
        reference = Reference(truth.read(number)) if number in scored else None
        if reference and reference.truth.shape != frame.shape[:2]:
            raise BgbenchError(
                f"{truth.origin(number)} is {size_of(reference.truth)}, but {origin} is {size_of(frame)}. "
                "Truth must have the size of its frame."
            )
        yield Shot(number, frame, reference)


def chunks(job: Job, ahead: Callable[[], object]) -> Iterator[list[Shot]]:
    """While `ahead()` says that a core is free, a second thread decodes the next chunk."""
    shots, length = _shots(job), min(max(_CHUNK_PIXELS // job.pixels, 1), _CHUNK_FRAMES)

    def take() -> list[Shot]:
        return list(islice(shots, length))

    with ThreadPoolExecutor(1) as decoder:
        coming = None
        while chunk := coming.result() if coming else take():
            coming = decoder.submit(take) if ahead() else None
            yield chunk
