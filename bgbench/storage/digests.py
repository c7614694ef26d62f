"""Digests of source code and data, so that results and compiled kernels never outlive either."""

import ast
import hashlib
import json
import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

_INSTALLED = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())


def source_digest(module: str) -> str:
    """Covers `module` and what it imports, at any depth, from its own package or from uninstalled code."""
    package = module.partition(".")[0]
    digests: dict[str, str] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        top = name.partition(".")[0]
        if name in digests or (top != package and (top == "bgbench" or _is_installed(top))):
            continue
        digests[name], imports = _read(name)
        waiting += imports
    return digest(sorted(digests.values()))


def files_digest(paths: Iterable[str | Path]) -> str:
    """By name, size and time of change: reading a dataset's every byte would cost as much as a run."""
    stats = ((os.path.basename(path), os.stat(path)) for path in paths)  # noqa: PTH116, PTH119
    return digest([(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats])


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=repr).encode()).hexdigest()[:16]


@cache
def _is_installed(top: str) -> bool:
    spec = _find(top)
    return spec is None or top in sys.stdlib_module_names or (spec.origin or "").startswith(_INSTALLED)


def _find(name: str) -> ModuleSpec | None:
    """Like `find_spec`, but without importing parent packages."""
    if name in sys.modules:
        return sys.modules[name].__spec__
    parent = name.rpartition(".")[0]
    if not parent:
        return find_spec(name)
    spec = _find(parent)
    folders = spec and spec.submodule_search_locations
    return PathFinder.find_spec(name, list(folders)) if folders else None


def _read(name: str) -> tuple[str, list[str]]:
    spec = _find(name)
    if spec is None or not spec.has_location:
        return "", []
    path = Path(str(spec.origin))
    source = path.read_bytes()
    return hashlib.sha256(source).hexdigest(), _imports_of(source, spec.parent) if path.suffix == ".py" else []


@cache
def _imports_of(source: bytes, parent: str | None) -> list[str]:
    return list(_imports(ast.parse(source), parent))


def _imports(node: ast.AST, parent: str | None) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and (parent or not node.level):
        base = resolve_name("." * node.level + (node.module or ""), parent)
        yield base
        yield from (f"{base}.{alias.name}" for alias in node.names)
    elif not isinstance(node, ast.expr):
        for child in ast.iter_child_nodes(node):
            yield from _imports(child, parent)
