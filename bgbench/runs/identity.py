"""What a method's results depend on besides its settings: its code, and the files that they name."""

import inspect
from collections.abc import Iterator
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple
from uuid import uuid4
from weakref import WeakKeyDictionary

from bgbench.algorithms.registry import Method
from bgbench.settings import catalog
from bgbench.settings.describing import Describer
from bgbench.settings.parameters import parameters_of
from bgbench.storage.code import has_source, source_digest
from bgbench.storage.digests import digest, path_digest

_HARNESS = "bgbench.runs.execute"  # with all that it imports, this is what turns a method into counts
_first_seen: WeakKeyDictionary[Any, str] = WeakKeyDictionary()


class Identity(NamedTuple):
    origin: str  # where a user's class comes from. A built-in method is known by its name alone
    code: dict[str, str]
    files: dict[str, str]
    input_digest: str  # never repeats if something could not be pinned down


def _bytecode(code: CodeType) -> Iterator[Any]:
    yield code.co_code, code.co_names
    for constant in code.co_consts:
        yield list(_bytecode(constant)) if isinstance(constant, CodeType) else constant


def code_digest(target: Any) -> str:
    """Its source, and its `version` attribute, which can stand for what is not source: weights, a library."""
    if has_source(target):
        return digest([source_digest(target.__module__), getattr(target, "version", None)])
    methods = [target] if inspect.isfunction(target) else [m for _, m in inspect.getmembers(target, inspect.isfunction)]
    return digest([list(_bytecode(method.__code__)) for method in methods])


def _name_of(target: Any) -> str:
    return f"{getattr(target, '__module__', '')}.{getattr(target, '__qualname__', type(target).__name__)}"


class Identifier:
    """Works out identities, each piece once. It lasts no longer than one plan, or one piece of work."""

    def __init__(self) -> None:
        self._harness = source_digest(_HARNESS)
        self._code: dict[int, tuple[Any, str, bool]] = {}
        self._files: dict[Path, str] = {}

    def code_of(self, target: Any) -> tuple[str, bool]:
        """The digest, and whether this process runs that code: not so for a file edited since it was imported."""
        if id(target) not in self._code:
            now = code_digest(target)
            self._code[id(target)] = target, now, has_source(target) and _first_seen.setdefault(target, now) == now
        return self._code[id(target)][1:]

    def __call__(self, method: Method) -> Identity:
        targets = [catalog.load_target(blueprint.target) for blueprint in method.blueprints]
        code = {_name_of(target): self.code_of(target)[0] for target in targets} | {"harness": self._harness}
        describe = Describer()
        attributes = []
        for blueprint, target in zip(method.blueprints, targets, strict=True):
            if not blueprint.is_built_in or (blueprint is method.model and method.kind == "command"):
                # Its defaults and attributes can name files too, and a notebook can change the latter.
                describe([blueprint.settings, _defaults(target, blueprint.settings)])
                attributes.append(_plain_attributes(target, describe))
            else:
                describe([blueprint.settings[name] for name in getattr(target, "embedded", ())])
        if method.kind == "command":
            describe(method.model.build(0, 30.0).inputs())
        for path in set(describe.files) - self._files.keys():
            self._files[path] = path_digest(path)
        files = {str(path): self._files[path] for path in describe.files}
        is_known = describe.is_exact and all(self.code_of(target)[1] for target in targets)
        inputs = digest([list(files.values()), describe.code, attributes]) if is_known else uuid4().hex
        return Identity(
            "" if method.model.is_built_in else str(getattr(method.target, "__module__", "")), code, files, inputs
        )

    def is_current(self, method: Method, code: dict[str, str]) -> bool:
        """Whether this process would run that `code`. A class without a file arrives by value."""
        targets = [catalog.load_target(blueprint.target) for blueprint in method.blueprints]
        return code["harness"] == self._harness and all(
            self.code_of(target) == (code.get(_name_of(target)), True) for target in targets if has_source(target)
        )


def _defaults(target: Any, given: dict[str, Any]) -> list[Any]:
    """Those in use that may name a file. The others are written in the source, and so have its digest."""
    defaults = (p.default for name, p in parameters_of(target).items() if name not in given)
    return [value for value in defaults if isinstance(value, str | Path | list | tuple)]


def _plain_attributes(target: Any, describe: Describer) -> Any:
    plain = bool | int | float | str | Path
    members = inspect.getmembers_static(target, lambda value: isinstance(value, plain))
    return describe({name: value for name, value in members if not name.startswith("__")})
