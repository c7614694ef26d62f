"""A benchmark harness for background subtraction.

`create` makes an algorithm that turns frames into masks, and `load` restores a saved one. `evaluate` scores algorithms
on datasets, and `score` scores masks that are in memory. `Results` and `load_results` open an output folder.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bgbench.algorithms.loading import load
    from bgbench.api import create, evaluate, frames_of
    from bgbench.errors import BgbenchError
    from bgbench.results.scores import load_results
    from bgbench.results.view import Results
    from bgbench.scoring.arrays import score

__all__ = ["BgbenchError", "Results", "create", "evaluate", "frames_of", "load", "load_results", "score"]

# Imported on first use, so that `bgbench --help` does not wait for numba and pandas.
_HOMES = {
    "BgbenchError": "errors",
    "Results": "results.view",
    "create": "api",
    "evaluate": "api",
    "frames_of": "api",
    "load": "algorithms.loading",
    "load_results": "results.scores",
    "score": "scoring.arrays",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bgbench' has no attribute '{name}'")
    return getattr(import_module(f"bgbench.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
