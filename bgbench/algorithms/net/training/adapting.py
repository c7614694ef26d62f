"""Further training on someone's own labelled frames."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from bgbench.algorithms.net.scaling import reduced
from bgbench.algorithms.net.segmenter import Segmenter
from bgbench.algorithms.net.training.examples import Example, example_of, rendered_examples
from bgbench.algorithms.net.training.learner import Learner
from bgbench.algorithms.net.training.network import Network
from bgbench.algorithms.net.weights import Weights
from bgbench.algorithms.parts import read_only
from bgbench.errors import BgbenchError
from bgbench.methods.video import LabelledVideo

Starter = Callable[[int, int, Weights], tuple[Segmenter, int]]  # from a frame's size to a model and its scale
_MOST_FRAMES = 600  # labelled ones in all, which take up to 2 GB
_RUN_UP = 600  # frames that the model sees before a labelled one
_ROUNDS = 2  # the second learns from the mistakes that the first leads to
_RATE = 0.001
_STEPS_PER_CLIP = 15


def _lessons(video: LabelledVideo, most: int) -> dict[int, np.ndarray]:
    """The truth of at most so many frames, spread evenly. Of the first frame, a model can say nothing."""
    found, step = list[tuple[int, np.ndarray]](), 1
    for count, (index, _, truth) in enumerate(item for item in video.labelled() if item[0]):
        if count % step == 0:
            found.append((index, truth))
        if len(found) > most:
            found, step = found[::2], 2 * step
    return dict(found)


def _examples(
    video: LabelledVideo, lessons: dict[int, np.ndarray], start: Starter, weights: Weights
) -> Iterator[Example]:
    following = 0  # the frame that the model expects next
    for index, truth in sorted(lessons.items()):
        if not following or index - following > _RUN_UP:
            (segmenter, scale), following = start(truth.shape[0], truth.shape[1], weights), max(index - _RUN_UP, 0)
        for before in range(following, index + 1):
            segmenter.observe(reduced(read_only(video[before]), scale), True)
        following = index + 1
        yield example_of(segmenter, truth[scale // 2 :: scale, scale // 2 :: scale])


def adapt(weights: Weights, videos: Sequence[LabelledVideo], start: Starter, steps: int, seed: int) -> Weights:
    """New weights, from labelled frames and as many rendered ones, which keep it from forgetting all else.

    Args:
        weights: To start from.
        videos: With their labelled frames.
        start: Makes the model whose planes the network is to judge.
        steps: Of descent.
        seed: For the rendered clips and the order of examples.
    """
    lessons = [(video, _lessons(video, max(_MOST_FRAMES // len(videos), 1))) for video in videos]
    if not any(frames for _, frames in lessons):
        raise BgbenchError("dpgmm_net needs the truth of at least one frame after a video's first.")
    rendered = rendered_examples((seed, 2**32 - 1), -(-steps // _STEPS_PER_CLIP), weights)
    per_round = -(-steps // _ROUNDS)
    learner, real = Learner(Network.of(weights.parameters), per_round * _ROUNDS, _RATE, seed), list[Example]()
    for _ in range(_ROUNDS):
        real.clear()
        real += [example for video, frames in lessons for example in _examples(video, frames, start, weights)]
        mixed = real * max(len(rendered) // len(real), 1) + rendered
        learner.learn(mixed, per_round)
        weights = learner.weights(mixed)
    return weights
