"""Runs a pixel model over footage, and learns silhouettes from its soft maps."""

from collections.abc import Iterable, Iterator

import numpy as np

from bgbench.algorithms.assembly import build
from bgbench.algorithms.mbgs.learning import Learner
from bgbench.algorithms.mbgs.silhouettes import Silhouettes
from bgbench.algorithms.morphology import dilated
from bgbench.algorithms.registry import Method
from bgbench.errors import BgbenchError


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
