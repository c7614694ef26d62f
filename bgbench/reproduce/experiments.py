"""Names the reproductions."""

from pkgutil import resolve_name
from typing import Any

from bgbench.errors import BgbenchError, unknown
from bgbench.reproduce.benchmarks import BENCHMARKS, reproduce_table
from bgbench.reproduce.result import Reproduction
from bgbench.runs.job import Engine
from bgbench.settings.parameters import Seed, checked
from bgbench.storage.outputs import OutputFolder

_RENDERED = {"figure8": "bgbench.reproduce.figure8:reproduce_figure8", "mbgs": "bgbench.reproduce.mbgs:reproduce_mbgs"}


def reproduce(what: str, output: OutputFolder, seed: int, dataset: dict[str, Any], engine: Engine) -> Reproduction:
    """Compute one of the papers' tables or figures.

    Args:
        what: Its name, such as "table2".
        output: Where its files go.
        seed: For the algorithms, and for what is rendered.
        dataset: Settings of the dataset that it runs on.
        engine: Where the work runs.
    """
    if what in BENCHMARKS:
        return reproduce_table(what, output, seed, dataset, engine)
    if what not in _RENDERED:
        raise unknown("experiment", what, [*BENCHMARKS, *_RENDERED])
    if dataset:
        raise BgbenchError(f"{what} renders its own video, and takes no dataset settings.")
    return resolve_name(_RENDERED[what])(output, checked("seed", seed, Seed))
