"""The ways in from Python."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from bgbench.algorithms.registry import resolve_method
from bgbench.errors import BgbenchError
from bgbench.settings import catalog

if TYPE_CHECKING:
    import pandas as pd


def create(algorithm: str | type, /, *, seed: int = 0, frame_rate: float = 30.0, **settings: Any) -> Any:
    """Make a fresh algorithm, to which you give frames yourself.

    Args:
        algorithm: A name from `bgbench list`, or a class of your own.
        seed: Seeds its random numbers.
        frame_rate: How many frames a second the video has. Some algorithms scale their learning by it.
        **settings: Values in place of its defaults. `bgbench list NAME` shows them.

    Returns:
        An object whose `apply(frame)` returns a mask. For most built-in algorithms it is a `Pipeline`.

    Raises:
        BgbenchError: If the name or a setting is unknown, or a value is out of range.

    Examples:
        >>> model = bgbench.create("dpgmm", confidence_cap=256)
        >>> for frame in bgbench.frames_of("synthetic", "basic", width=96, scored_frames=50):
        ...     mask = model.apply(frame)
        >>> mask.shape, mask.dtype.name
        ((72, 96), 'bool')
    """
    from bgbench.algorithms.assembly import build

    return build(resolve_method(algorithm, settings), seed, frame_rate)


def frames_of(dataset: str, sequence: str, **settings: Any) -> Iterator[Any]:
    """Read a sequence's frames as a run would show them to an algorithm, with the training frames first.

    Args:
        dataset: A name from `bgbench list`.
        sequence: The name of one of its videos.
        **settings: The dataset's settings, such as `root`.

    Returns:
        The frames, one at a time, as uint8 RGB arrays of shape (H, W, 3).

    Examples:
        >>> next(bgbench.frames_of("synthetic", "basic")).shape
        (240, 320, 3)
    """
    from bgbench.datasets.registry import resolve_dataset

    source = resolve_dataset(dataset, settings | {"sequences": [sequence]})
    opened = source.open(*source.present())
    intake = opened.intake()
    parts = filter(None, (opened.training, opened.footage))
    return (intake(image, origin) for part in parts for _, image, origin in part.read(part.numbers))


def _named(choice: Any, default: str) -> tuple[Any, dict[str, Any]]:
    """A name or class, or a dict of settings with that under `use`."""
    if not isinstance(choice, Mapping):
        return choice, {}
    settings = dict(choice)
    return settings.pop("use", None) or settings.get("name", default), settings


def _several(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | Mapping) else [value]


def _say_where_it_belongs(error: BgbenchError, settings: Mapping[str, Any], datasets: list[str]) -> None:
    """Raise a better message, if `error` is about a keyword that is a dataset's setting."""
    for name in filter(partial(catalog.has, "dataset"), datasets):
        for key in settings.keys() & catalog.entry("dataset", name).keys():
            if f"parameter '{key}'" in str(error):
                given = {"use": name, key: settings[key]}
                raise BgbenchError(
                    f"{key} is a setting of the dataset, not of the algorithm: write dataset={given}."
                ) from None


def evaluate(
    algorithm: Any,
    dataset: Any,
    *,
    seed: int | Iterable[int] = 0,
    root: str | Path | None = None,
    sequences: Iterable[str] | None = None,
    frames: Any = None,
    split: str | Mapping[str, Any] | None = None,
    output: str | Path | None = None,
    save_masks: bool = False,
    engine: str | Mapping[str, Any] = "local",
    **settings: Any,
) -> "pd.DataFrame":
    """Score algorithms on datasets, as `bgbench run` does.

    Lists of algorithms, datasets or seeds make a sweep over all of their combinations.

    Args:
        algorithm: A name, a class, or a dict of settings with one of those under `use`, such as
            `{"use": "dpgmm", "sd_mult": 1}`. It may also be a list of these.
        dataset: A name, or such a dict, or a list of these.
        seed: Seeds the algorithms. Several seeds give a row each.
        root: The folder that holds the dataset. By default it is `$BGBENCH_DATA/NAME`.
        sequences: The videos to take. By default all that are present are taken.
        frames: Score only these frames, such as `"1201-1400"`.
        split: What a method with `fit` may learn from: a name, or a dict such as `{"use": "videos", "folds": 4}`.
        output: A folder in which results are kept and reused. Without one, nothing is kept.
        save_masks: Whether to write every mask into `output` too.
        engine: Where the work runs: a name, or a dict such as `{"use": "local", "workers": 4}`.
        **settings: Values in place of the defaults of every algorithm.

    Returns:
        A row for each algorithm, video and seed, with the columns of `scores.csv`.

    Raises:
        BgbenchError: If a setting is wrong, or if a unit failed. The other units finish first.

    Examples:
        >>> small = {"use": "synthetic", "width": 96, "training_frames": 40, "scored_frames": 60}
        >>> algorithms = ["dpgmm", {"use": "dpgmm", "threshold": 0.1}]
        >>> scores = bgbench.evaluate(algorithms, small, sequences=["basic"], output="results")
        >>> scores["label"].tolist()
        ['dpgmm', 'dpgmm threshold=0.1']
    """
    from bgbench.datasets.registry import resolve_dataset
    from bgbench.frames.selection import Selection
    from bgbench.runs.plan import Request
    from bgbench.runs.splits import resolve_split
    from bgbench.runs.sweep import resolve_engine, run_requests
    from bgbench.storage.outputs import OutputFolder

    if save_masks and output is None:
        raise BgbenchError("save_masks=True needs output=DIR.")
    where = {key: value for key, value in {"root": root, "sequences": sequences}.items() if value is not None}
    datasets = [_named(choice, "folder") for choice in _several(dataset)]
    try:
        methods = [
            resolve_method(name, settings | own) for name, own in (_named(a, "custom") for a in _several(algorithm))
        ]
    except BgbenchError as error:
        _say_where_it_belongs(error, settings, [name for name, _ in datasets])
        raise
    sources = [resolve_dataset(name, where | own) for name, own in datasets]
    selection = None if frames is None else Selection.parse(frames)
    division = None if split is None else resolve_split(*_named(split, "videos"))
    requests = [
        Request(source, method, s, selection, division)
        for source in sources
        for method in methods
        for s in _several(seed)
    ]
    with ExitStack() as stack:
        folder = OutputFolder(output or stack.enter_context(TemporaryDirectory(prefix="bgbench-")))
        outcome = run_requests(requests, folder, resolve_engine(*_named(engine, "local")), save_masks)
    if outcome.failures:
        complaint = BgbenchError(outcome.complaint())
        complaint.add_note(outcome.failures[0].details)
        raise complaint
    return outcome.scores
