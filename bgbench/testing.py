"""The contracts that every algorithm, dataset and metric must keep. A plug-in's tests can call them."""

from pathlib import Path
from typing import Any

import numpy as np

from bgbench import labels
from bgbench.api import create
from bgbench.datasets.registry import resolve_dataset
from bgbench.frames.intake import Intake
from bgbench.runs.passes import checked_mask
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


def check_algorithm(algorithm: str | type, least_f: float = 0.5, **settings: Any) -> None:
    """It returns masks of the right shape, leaves frames alone, repeats itself, and finds an obvious object."""
    video, truth = moving_square()

    def masks() -> np.ndarray:
        model, found = create(algorithm, seed=1, **settings), []
        for original in video:
            frame = original.copy()
            found.append(checked_mask(model.apply(frame), frame).copy())
            assert np.array_equal(frame, original), "apply() wrote into its frame"
        return np.array(found[-20:])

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
