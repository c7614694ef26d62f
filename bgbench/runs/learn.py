"""Makes the files that methods learn from footage: silhouettes for `mbgs`, and weights for `dpgmm_net`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from bgbench.algorithms.assembly import build
from bgbench.algorithms.mbgs.learning import Learner
from bgbench.algorithms.mbgs.silhouettes import Silhouettes
from bgbench.algorithms.morphology import dilated
from bgbench.algorithms.net.model import DPGMMNet
from bgbench.algorithms.net.weights import Weights
from bgbench.algorithms.registry import Method
from bgbench.datasets.sequence import Sequence
from bgbench.errors import BgbenchError
from bgbench.runs.passes import Instance
from bgbench.runs.videos import footage_digest


def soft_maps(images: Iterable[np.ndarray], method: Method, seed: int, frame_rate: float) -> Iterator[np.ndarray]:
    """The model's probabilities, cleared of the specks that its refiner rejects."""
    algorithm = build(method, seed, frame_rate)
    if not (method.refiner and algorithm.model.gives_probabilities):
        raise BgbenchError(
            f"Silhouettes are learned from probabilities, and {method.name} gives none. Use dpgmm or kde."
        )
    for image in images:
        mask = algorithm.apply(image)
        yield algorithm.probability() * dilated(mask, 1)


def learn_silhouettes(
    videos: Iterable[Iterable[np.ndarray]], method: Method, learner: Learner, seed: int = 0, frame_rate: float = 30.0
) -> Silhouettes:
    return learner.learn((soft_maps(images, method, seed, frame_rate) for images in videos), seed)


def adapted_weights(sequences: list[Sequence], method: Method, seed: int = 0) -> Weights:
    """The weights of `method`, after it has been fitted to all the truth of `sequences`."""
    if method.target is not DPGMMNet:
        raise BgbenchError(f"Only dpgmm_net has weights to adapt, and {method.name} is not built on it.")
    fitted = Instance.of(method, seed, sequences[0].frame_rate)
    taught = {*fitted.model.learned_from(), *map(footage_digest, sequences)}
    fitted.fit([(sequence, list(sequence.truth.numbers)) for sequence in sequences])
    return replace(fitted.model.learned, learned_from=tuple(sorted(taught)))
