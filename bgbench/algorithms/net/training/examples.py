"""What the network learns from: the planes that it would meet, with their truth."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from bgbench import labels
from bgbench.algorithms.camera.shake import to_model
from bgbench.algorithms.net.memory import JOLT
from bgbench.algorithms.net.rendering import actors
from bgbench.algorithms.net.rendering.chance import SIZE, Chance
from bgbench.algorithms.net.rendering.clip import render
from bgbench.algorithms.net.segmenter import Segmenter
from bgbench.algorithms.net.weights import Judge, Weights
from bgbench.algorithms.parts import CERTAIN, read_only
from bgbench.kernels.limit import thread_limit

_PER_CLIP = 10


class Example(NamedTuple):
    planes: np.ndarray
    truth: np.ndarray


def example_of(segmenter: Segmenter, truth: np.ndarray) -> Example:
    """For the frame that `segmenter` has just seen. It is padded to the size of a rendered one, if it is smaller."""
    planes = np.pad(
        segmenter.planes, [(0, max(SIZE - side, 0)) for side in segmenter.planes.shape[:2]] + [(0, 0)], "edge"
    )
    unknown = np.full(planes.shape[:2], labels.UNKNOWN, np.uint8)
    return Example(planes, to_model(truth, segmenter.offset, unknown))


def _stain(chance: Chance, segmenter: Segmenter) -> None:
    """Put something in the kept background that is not in the scene, so that the network learns to let ghosts go."""
    canvas = np.zeros((SIZE, SIZE, actors.CHANNELS), np.float32)
    canvas[..., :3] = segmenter.background()
    actors.add_still_thing(chance, canvas, min(chance.uniform(0.2, 1.4), 0.99))
    if chance.happens(0.35):  # or its shadow
        kept = segmenter.background()
        canvas[..., :3] = np.where((canvas[..., :3] != kept).any(axis=2)[..., None], chance.uniform(0.2, 0.8), 1) * kept
    if chance.happens(0.6):  # as if the thing had just left
        jolts = np.abs(canvas[..., :3] - segmenter.background()).sum(axis=2)
        segmenter.memory[:, JOLT] = np.maximum(segmenter.memory[:, JOLT], jolts)
    segmenter.memory[:, :3] = canvas[..., :3].transpose(0, 2, 1).clip(0, 255)


def _from_a_clip(chance: Chance, judge: Judge | None) -> Iterable[Example]:
    frames = int(chance.spread(50, 220))
    lateness = np.sqrt(np.arange(frames))
    chosen = set(chance.choice(frames, _PER_CLIP, replace=False, p=lateness / lateness.sum()))
    stains = set(chance.integers(frames, size=chance.choice([0, 0, 1, 1, 2])))
    # In a clip this short the DP-GMM would seldom take in someone who stands, as in time it does.
    long_waits = set(chance.integers(frames // 3, frames, size=chance.choice([0, 0, 0, 2])))

    def by_truth(planes: np.ndarray, evidence: np.ndarray) -> None:
        steadied = to_model(truth, segmenter.offset, np.zeros_like(truth))
        evidence[:] = np.where(steadied == labels.FOREGROUND, -CERTAIN, CERTAIN)

    segmenter = Segmenter((SIZE, SIZE), judge or by_truth, int(chance.integers(2**32)), chance.choice([10, 25, 30, 30]))
    for time, (frame, truth) in zip(range(max(chosen) + 1), render(chance, frames), strict=False):
        segmenter.observe(read_only(np.ascontiguousarray(frame)), True)
        if time in chosen:
            yield example_of(segmenter, truth)
        if time in stains:
            _stain(chance, segmenter)
        if time in long_waits:
            segmenter.dpgmm.mixture.adopt(read_only(segmenter.last_frame), segmenter.held)


def rendered_examples(seed: Sequence[int], clips: int, weights: Weights | None) -> list[Example]:
    """Examples from new clips.

    Args:
        seed: Decides the clips.
        clips: How many.
        weights: Their masks steer the kept background, mistakes and all. Without any, the truth does.
    """
    judge = Judge(weights) if weights else None
    with thread_limit(1):
        chances = (Chance(np.random.PCG64([*seed, index])) for index in range(clips))
        return [example for chance in chances for example in _from_a_clip(chance, judge)]
