"""The ways in from Python."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from bgbench.algorithms.registry import resolve_method
from bgbench.errors import BgbenchError

if TYPE_CHECKING:
    import pandas as pd


def create(algorithm: str | type, /, *, seed: int = 0, frame_rate: float = 30.0, **settings: Any) -> Any:
    """A fresh algorithm, with `apply(frame) -> mask`. Keyword arguments override its YAML."""
    return resolve_method(algorithm, settings).build(seed, frame_rate)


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


def evaluate(
    algorithm: Any,
    dataset: Any,
    *,
    seed: int | Iterable[int] = 0,
    root: str | Path | None = None,
    sequences: Iterable[str] | None = None,
    frames: Any = None,
    output: str | Path | None = None,
    save_masks: bool = False,
    engine: str | Mapping[str, Any] = "local",
    **settings: Any,
) -> "pd.DataFrame":
    """Score algorithms on datasets, and return their rows of `scores.csv`.

    `algorithm` is a name, a class, or a dict such as `{"use": "dpgmm", "sd_mult": 1}`; `dataset` and `engine`
    are names or such dicts. A list of algorithms, datasets or seeds is a sweep. Other keyword arguments are
    settings for every algorithm. Results are kept, and reused, only if there is an `output` folder. If a unit
    fails, the others still finish, and then `BgbenchError` is raised.
    """
    from bgbench.datasets.registry import resolve_dataset
    from bgbench.frames.selection import Selection
    from bgbench.runs.plan import Request
    from bgbench.runs.sweep import resolve_engine, run_requests
    from bgbench.storage.outputs import OutputFolder

    if save_masks and output is None:
        raise BgbenchError("save_masks=True needs output=DIR.")
    where = {key: value for key, value in {"root": root, "sequences": sequences}.items() if value is not None}
    methods = [resolve_method(name, settings | own) for name, own in (_named(a, "custom") for a in _several(algorithm))]
    sources = [resolve_dataset(name, where | own) for name, own in (_named(d, "folder") for d in _several(dataset))]
    selection = None if frames is None else Selection.parse(frames)
    requests = [
        Request(source, method, s, selection) for source in sources for method in methods for s in _several(seed)
    ]
    with ExitStack() as stack:
        folder = OutputFolder(output or stack.enter_context(TemporaryDirectory(prefix="bgbench-")))
        outcome = run_requests(requests, folder, resolve_engine(*_named(engine, "local")), save_masks)
    if outcome.failures:
        error = BgbenchError(outcome.complaint())
        error.add_note(outcome.failures[0].details)
        raise error
    return outcome.scores
