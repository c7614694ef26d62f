"""Digests of source code, so that results and compiled kernels never outlive it. Comments and layout do not count."""

import ast
import hashlib
import site
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

from bgbench.storage.digests import digest, remembered

_INSTALLED = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())


def source_digest(module: str) -> str:
    """Covers `module` and what it imports, at any depth, from its own package or from uninstalled code."""
    package = module.partition(".")[0]
    digests: dict[str, str] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in digests and is_own(name, package):
            digests[name], imports = _read(name)
            waiting += imports
    return digest(sorted(digests.values()))


def code_or_version(module: str) -> str:
    """For code that a setting names. A library, which may be huge, is known by its version."""
    top = module.partition(".")[0]
    if (
        top != "bgbench"
        and _is_installed(top)
        and (top in sys.stdlib_module_names or hasattr(sys.modules.get(top), "__version__"))
    ):
        return str(getattr(sys.modules.get(top), "__version__", ""))
    return source_digest(module)


def is_own(module: str, package: str) -> bool:
    """Whether `module` is part of the code of `package`: in it, or not installed."""
    top = module.partition(".")[0]
    return top == package or not (top == "bgbench" or _is_installed(top))


def has_source(target: Any) -> bool:
    """False for a class or function from a notebook, a script or the inside of a function."""
    module = getattr(target, "__module__", "__main__")
    return module != "__main__" and getattr(sys.modules.get(module), getattr(target, "__name__", ""), None) is target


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
    return _understood(source, spec.parent) if path.suffix == ".py" else (hashlib.sha256(source).hexdigest(), [])


@cache
def _understood(source: bytes, parent: str | None) -> tuple[str, list[str]]:
    """The digest of what a file does, and the modules that it imports."""

    def understand() -> tuple[str, list[str]]:
        tree = ast.parse(source)
        for node in ast.walk(tree):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node) is not None:
                node.body = node.body[1:]
        return digest(ast.unparse(tree)), list(_imports(tree, parent))

    meaning, imports = remembered(["source", hashlib.sha256(source).hexdigest(), parent], understand)
    return meaning, imports


def _imports(node: ast.AST, parent: str | None) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and (parent or not node.level):
        base = resolve_name("." * node.level + (node.module or ""), parent)
        yield base
        yield from (f"{base}.{alias.name}" for alias in node.names)
    elif isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
        for otherwise in node.orelse:
            yield from _imports(otherwise, parent)
    elif not isinstance(node, ast.expr):
        for child in ast.iter_child_nodes(node):
            yield from _imports(child, parent)
