"""What a method's results depend on besides its settings: its code, and the files that they name."""

import inspect
import os
import sys
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from types import CodeType
from typing import Any
from uuid import uuid4
from weakref import WeakKeyDictionary

from bgbench.algorithms.registry import Method
from bgbench.settings import catalog
from bgbench.storage.digests import digest, files_digest, source_digest

_first_seen: WeakKeyDictionary[Any, str] = WeakKeyDictionary()


def _targets(method: Method) -> list[Any]:
    return [catalog.load_target(blueprint.target) for blueprint in method.blueprints]


def is_built_in(method: Method) -> bool:
    return all(str(getattr(target, "__module__", "")).startswith("bgbench.") for target in _targets(method))


def origin(method: Method) -> str:
    """Where a user's class comes from. A built-in method is known by its name alone."""
    return "" if is_built_in(method) else str(getattr(_targets(method)[0], "__module__", ""))


def _has_source(target: Any) -> bool:
    module = getattr(target, "__module__", "__main__")
    return module != "__main__" and getattr(sys.modules.get(module), getattr(target, "__name__", ""), None) is target


def _bytecode(code: CodeType) -> Iterator[Any]:
    yield code.co_code, code.co_names
    for constant in code.co_consts:
        yield list(_bytecode(constant)) if isinstance(constant, CodeType) else constant


def code_digest(target: Any) -> str:
    """Its source, and its `version` attribute, which can stand for what is not source: weights, a library."""
    if _has_source(target):
        return digest([source_digest(target.__module__), getattr(target, "version", None)])
    methods = [target] if inspect.isfunction(target) else [m for _, m in inspect.getmembers(target, inspect.isfunction)]
    return digest([list(_bytecode(method.__code__)) for method in methods])


def runs_its_source(target: Any) -> bool:
    """False for a class from a notebook or script, and for one whose file changed after it was imported."""
    return _has_source(target) and _first_seen.setdefault(target, now := code_digest(target)) == now


def is_current(method: Method, code: str) -> bool:
    """Whether this process would run the code of that digest. A class without a file arrives by value."""
    targets = _targets(method)
    return not all(map(_has_source, targets)) or (
        method_digests(method)[0] == code and all(map(runs_its_source, targets))
    )


def method_digests(method: Method) -> tuple[str, str]:
    """Of the code and of the input files. If the code cannot be pinned down, the second never repeats."""
    targets = _targets(method)
    harness = "" if is_built_in(method) else version("bgbench")  # a user's class may call into it
    code = digest([*map(code_digest, targets), source_digest("bgbench.scoring.counts"), harness])
    named = [Path(v).expanduser() for v in method.settings.values() if isinstance(v, str | Path)]
    files = files_digest(path for path in named if path.suffix and os.path.isfile(path))  # noqa: PTH113
    return code, files if all(map(runs_its_source, targets)) else uuid4().hex
