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
    """A fresh algorithm, with `apply(frame) -> mask`.

    Args:
        algorithm: A name from `bgbench list`, or a class.
        seed: For its random numbers.
        frame_rate: Of the frames that it will be given.
        settings: Override those of its YAML.
    """
    from bgbench.algorithms.assembly import build

    return build(resolve_method(algorithm, settings), seed, frame_rate)


def frames_of(dataset: str, sequence: str, **settings: Any) -> Iterator[Any]:
    """A sequence's frames as a run would show them to an algorithm, training frames first."""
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
    """Score algorithms on datasets, and return their rows of `scores.csv`.

    Lists of algorithms, datasets or seeds make a sweep. If a unit fails, the others still finish, and then
    `BgbenchError` is raised.

    Args:
        algorithm: A name, a class, or a dict of settings such as `{"use": "dpgmm", "sd_mult": 1}`.
        dataset: A name, or such a dict.
        seed: For the algorithm.
        root: Where the dataset is.
        sequences: Those to take; by default all.
        frames: Score only these, such as "1201-1400".
        split: What a method with `fit` may learn from: a name, or a dict such as `{"use": "videos", "folds": 4}`.
        output: A folder in which results are kept and reused.
        save_masks: Also write every mask there.
        engine: A name, or a dict of settings.
        settings: For every algorithm.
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
