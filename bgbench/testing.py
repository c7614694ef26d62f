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
    """Render a small video of a noisy, textured wall. A bright square crosses it in the last twenty frames.

    Args:
        frames: How many frames it has.
        size: Their height and width.
        seed: Seeds the texture and the noise.

    Returns:
        The frames as uint8 (N, H, W, 3), and their truth as bool (N, H, W).

    Examples:
        >>> from bgbench.testing import moving_square
        >>> video, truth = moving_square()
        >>> video.shape, int(truth[-1].sum())
        ((150, 48, 70, 3), 256)
    """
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
    """Check that an algorithm keeps the contract, on the video of `moving_square`.

    It must give a result of the right form for each frame, leave the frames alone, give the same masks twice for one
    seed, and find the square.

    Args:
        algorithm: A name, or a class with `apply` or `predict`. Its `fit` is not called.
        least_f: The F-measure that it must reach on the square.
        **settings: Values in place of its defaults.

    Raises:
        AssertionError: If it does not repeat itself, or scores too low.
        BgbenchError: If a result has the wrong form.

    Examples:
        >>> from bgbench.testing import check_algorithm
        >>> class Bright:
        ...     def apply(self, frame):
        ...         return frame[..., 0] > 170
        >>> check_algorithm(Bright, least_f=0.99)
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
    """Check that a dataset keeps the contract, by reading all of it.

    Frames must come in order and in one size. Every scored frame must have truth of that size, in the levels of
    `bgbench.labels`.

    Args:
        name: The dataset's registered name.
        **settings: Its settings, such as `root`.

    Raises:
        AssertionError: If it breaks one of these rules.
        BgbenchError: If a file cannot be read, or a frame has another size.

    Examples:
        >>> from bgbench.testing import check_dataset
        >>> check_dataset("synthetic", sequences=["bootstrap"], width=96, scored_frames=20)
    """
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
    """Check that a metric puts a perfect mask above a poor one, and raises nothing on a video without foreground.

    Args:
        name: The metric's registered name.

    Raises:
        AssertionError: If its `lower_is_better` does not match its values.

    Examples:
        >>> from bgbench.testing import check_metric
        >>> check_metric("mcc")
    """
    metric = metric_named(name)
    assert metric.of_counts
    perfect, poor, _ = metric.of_counts(*np.array([[100, 0, 0, 900], [10, 400, 90, 500], [0, 0, 0, 1000]]).T)
    assert perfect < poor if metric.lower_is_better else perfect > poor, "set lower_is_better to match the metric"
