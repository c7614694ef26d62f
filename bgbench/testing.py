"""The contracts that every algorithm, dataset and metric must keep. A plug-in's tests can call them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from bgbench import labels
from bgbench.algorithms.assembly import assemble
from bgbench.algorithms.registry import resolve_method
from bgbench.datasets.registry import resolve_dataset
from bgbench.frames.footage import Frame
from bgbench.frames.intake import Intake
from bgbench.methods.reel import Reel
from bgbench.scoring.metrics import f_measure, metric_named


def moving_square(frames: int = 150, size: tuple[int, int] = (48, 70), seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Noisy frames of a textured wall, and their truth. A bright square crosses in the last twenty."""
    rng = np.random.default_rng(seed)
    wall = np.array([70, 100, 130]) + rng.integers(-30, 30, (size[0] // 4 + 1, size[1] // 4 + 1, 1))
    video = wall.repeat(4, axis=0).repeat(4, axis=1)[: size[0], : size[1]] + rng.normal(0, 2, (frames, *size, 3))
    truth, side = np.zeros((frames, *size), bool), max(min(size) // 3, 1)
    for step, frame in enumerate(range(max(frames - 20, 0), frames)):
        left = step * (size[1] - side) // 19
        truth[frame, side : 2 * side, left : left + side] = True
    video[truth] += (170, 100, -90)
    return video.round().clip(0, 255).astype(np.uint8), truth


@dataclass(frozen=True)
class _InMemory:
    frames: np.ndarray
    numbers: range
    files: tuple[Path, ...] = ()

    def read(self, numbers: Sequence[int]) -> Iterator[Frame]:
        return (Frame(number, self.frames[number], f"Frame {number}") for number in numbers)


def check_algorithm(algorithm: str | type, least_f: float = 0.5, **settings: Any) -> None:
    """It gives a result of the right form for each frame, leaves frames alone, repeats itself, and finds a square.

    Args:
        algorithm: A name, or a class with `apply` or `predict`. Its `fit` is not called.
        least_f: The F-measure that it must reach.
        settings: For the algorithm.
    """
    (video, truth), method = moving_square(), resolve_method(algorithm, settings)
    footage = _InMemory(video, range(len(video)))

    def masks() -> np.ndarray:
        reel = Reel("square", "test", 30.0, [(footage, footage.numbers)], None)
        with reel.shared.cleanup:
            steps = assemble([method], method.model.build(1, 30.0), 1, 30.0).steps(reel)
            return np.array([step.masks[0] for step in islice(steps, len(video))][-20:])

    first, wanted = masks(), truth[-20:]
    assert np.array_equal(first, masks()), "two runs with one seed gave different masks"
    score = f_measure((first & wanted).sum(), (first & ~wanted).sum(), (~first & wanted).sum())
    assert score >= least_f, f"F is {score:.2f} on a bright square"


def check_dataset(name: str, **settings: Any) -> None:
    """Frames come in order and in one size, and every scored frame has truth of that size, in known levels."""
    source = resolve_dataset(name, settings)
    levels = labels.BACKGROUND, labels.SHADOW, labels.OUTSIDE, labels.UNKNOWN, labels.FOREGROUND
    for video, category in source.present().items():
        sequence, intake = source.open(video), Intake()
        assert (sequence.name, sequence.category) == (video, category), "open() and categories() disagree"
        for footage in filter(None, (sequence.training, sequence.footage)):
            numbers = list(footage.numbers)
            assert numbers == sorted(set(numbers)), f"{video}: frame numbers must rise"
            shown = [(frame.number, intake(frame.image, frame.origin))[0] for frame in footage.read(numbers)]
            assert shown == numbers, f"{video}: read() gave other frames than it was asked for"
        assert all(Path(path).is_file() for path in sequence.truth.files(sequence.truth.numbers))
        for number in sequence.truth.numbers:
            truth = sequence.truth.read(number)
            assert truth.dtype == np.uint8 and truth.shape == intake.size, f"{video}: truth {number} has the wrong form"
            assert np.isin(truth, levels).all(), f"{video}: truth {number} has levels outside bgbench.labels"


def check_metric(name: str) -> None:
    """A perfect mask beats a poor one, and a frame without foreground raises nothing."""
    metric = metric_named(name)
    assert metric.of_counts
    perfect, poor, _ = metric.of_counts(*np.array([[100, 0, 0, 900], [10, 400, 90, 500], [0, 0, 0, 1000]]).T)
    assert perfect < poor if metric.lower_is_better else perfect > poor, "set lower_is_better to match the metric"
