"""Keeps what a user's class holds outside its instances from passing between videos.

Each unit gets private copies of the class's attributes, of the globals and default arguments that its code uses,
and of the global random generators of Python, numpy and PyTorch. They are swapped in whenever that unit's code runs.
"""

import dis
import inspect
import random
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import cache, lru_cache
from importlib import import_module
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from bgbench.errors import BgbenchError
from bgbench.storage.code import has_source, is_own

_ABSENT = object()
_swapping = threading.RLock()


class _GlobalGenerators:
    """One unit's states of them. PyTorch's is that of the CPU, and counts if the method's module has imported it."""

    def __init__(self, seed: int) -> None:
        self._accessors: list[tuple[Any, Any]] = [
            (random.getstate, random.setstate),
            (np.random.get_state, np.random.set_state),
        ]
        self._states = [random.Random(seed).getstate(), np.random.RandomState(seed).get_state()]
        if torch := sys.modules.get("torch"):
            self._accessors.append((torch.get_rng_state, torch.set_rng_state))
            self._states.append(torch.Generator().manual_seed(seed).get_state())

    def swap(self) -> None:
        for index, (get_state, set_state) in enumerate(self._accessors):
            kept, self._states[index] = self._states[index], get_state()
            set_state(kept)


class Isolation:
    """The private state of one unit.

    Args:
        target: The user's class, or the function that makes an instance.
        seed: For the global random generators.
        memo: As for `copy.deepcopy`, where an instance is copied along with the class's state. What cannot be
            copied then stays shared.
        helpers: Other classes that the unit uses, which `target`'s code does not name.

    Attributes:
        target: The one to use, which may come from a new import of its module.
    """

    def __init__(self, target: Any, seed: int, memo: dict[int, Any] | None = None, helpers: Iterable[Any] = ()) -> None:
        self.target, self._package = target, str(getattr(target, "func", target).__module__).partition(".")[0]
        self._generators = _GlobalGenerators(seed)
        self._modules: dict[str, ModuleType] | None = None
        self._memo = {} if memo is None else memo
        self._classes: dict[type, dict[str, Any]] = {}
        self._globals: dict[tuple[int, str], tuple[dict[str, Any], Any]] = {}
        self._defaults: dict[Any, tuple[Any, ...]] = {}
        self._uncopied: list[tuple[Any, str]] = []
        with _swapping:
            self._follow(getattr(target, "func", target))  # of a partial
            for helper in helpers:
                self._follow(helper)
        if memo is None and self._uncopied and has_source(target):
            self._import_again()
        elif memo is None and (names := [name for owner, name in self._uncopied if inspect.isclass(owner)]):
            raise BgbenchError(
                f"{target.__name__}.{names[0]} cannot be copied, so it would carry state from one video to the next. "
                "Make it in __init__."
            )

    def _import_again(self) -> None:
        self._classes, self._globals, self._defaults, self._modules = {}, {}, {}, {}
        with self.active():
            self.target = getattr(import_module(self.target.__module__), self.target.__name__)

    def _is_own(self, thing: Any) -> bool:
        module = thing.__name__ if inspect.ismodule(thing) else getattr(thing, "__module__", None)
        return isinstance(module, str) and (module == "__main__" or is_own(module, self._package))

    def _copy(self, value: Any, owner: Any, name: str) -> Any:
        self._follow(value)
        if hasattr(value, "cache_parameters") and self._is_own(value):
            return self._memo.setdefault(id(value), lru_cache(**value.cache_parameters())(value.__wrapped__))
        if value is _ABSENT or inspect.ismodule(value) or inspect.isclass(value) or inspect.isroutine(value):
            return value
        try:
            return deepcopy(value, self._memo)
        except Exception:
            if not callable(value):
                self._uncopied.append((owner, name))
            return value

    def _follow(self, thing: Any) -> None:
        """Copy all that this class, function or object can reach in the user's own code."""
        if isinstance(thing, property):
            thing = thing.fget
        thing = getattr(thing, "__func__", thing) if isinstance(thing, staticmethod | classmethod) else thing
        if inspect.isclass(thing):
            for own in filter(self._is_own, thing.__mro__):
                if own not in self._classes:
                    self._classes[own] = {}
                    self._classes[own] = {name: self._copy(value, own, name) for name, value in _data_of(own).items()}
                    for member in vars(own).values():
                        self._follow(member)
        elif inspect.isfunction(thing) or hasattr(thing, "cache_parameters"):
            if (wrapped := getattr(thing, "__wrapped__", None)) is not None:
                self._follow(wrapped)
            if inspect.isfunction(thing) and thing not in self._defaults and self._is_own(thing):
                self._follow_function(thing)
        elif not inspect.ismodule(thing) and self._is_own(type(thing)):
            self._follow(type(thing))

    def _follow_function(self, function: Any) -> None:
        self._defaults[function] = ()
        self._defaults[function] = tuple(
            self._copy(value, function, "defaults") for value in (function.__defaults__, function.__kwdefaults__)
        )
        used, attributes = _names_in(function.__code__)
        if not self._is_own(sys.modules.get(function.__globals__.get("__name__", ""), function)):
            return  # a library's wrapper, under the name of what it wraps
        waiting = [(function.__globals__, name) for name in used]
        while waiting:
            namespace, name = waiting.pop()
            if (id(namespace), name) not in self._globals:
                value = namespace.get(name, _ABSENT)
                self._globals[id(namespace), name] = namespace, value
                self._globals[id(namespace), name] = namespace, self._copy(value, namespace, name)
            value = namespace.get(name)
            if inspect.ismodule(value) and self._is_own(value):
                inner = vars(value)
                waiting += [(inner, a) for a in attributes if a in inner and (id(inner), a) not in self._globals]

    def _swap(self) -> None:
        """Exchange the state that is in place with the one that is kept here."""
        self._generators.swap()
        for owner, kept in self._classes.items():
            self._classes[owner] = present = _data_of(owner)
            for name in present.keys() - kept.keys():
                delattr(owner, name)
            for name, value in kept.items():
                if present.get(name, _ABSENT) is not value:
                    type.__setattr__(owner, name, value)
        for (number, name), (namespace, value) in self._globals.items():
            self._globals[number, name] = namespace, namespace.get(name, _ABSENT)
            if value is _ABSENT:
                namespace.pop(name, None)
            else:
                namespace[name] = value
        for function, kept_defaults in self._defaults.items():
            self._defaults[function] = function.__defaults__, function.__kwdefaults__
            function.__defaults__, function.__kwdefaults__ = kept_defaults
        if self._modules is not None:
            names = [name for name, module in list(sys.modules.items()) if self._is_reloaded(name, module)]
            present_modules = {name: sys.modules.pop(name) for name in names}
            sys.modules.update(self._modules)
            self._modules = present_modules

    def _is_reloaded(self, name: str, module: Any) -> bool:
        file = vars(module).get("__file__") if inspect.ismodule(module) else None
        return name.partition(".")[0] == self._package and str(file).endswith(".py")

    @contextmanager
    def active(self) -> Iterator[None]:
        with _swapping:
            self._swap()
            try:
                yield
            finally:
                self._swap()


def _data_of(owner: type) -> dict[str, Any]:
    """A class's own attributes, but for its methods and Python's bookkeeping."""
    return {
        name: value
        for name, value in vars(owner).items()
        if not name.startswith(("__", "_abc_")) and not hasattr(type(value), "__get__")
    }


@cache
def _names_in(code: CodeType) -> tuple[frozenset[str], frozenset[str]]:
    """The globals that some code uses, and all of the names that it has, attributes among them."""
    inner = [_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType)]
    used = {step.argval for step in dis.get_instructions(code) if step.opname.endswith("_GLOBAL")}
    return frozenset(used.union(*(names for names, _ in inner))), frozenset(
        {*code.co_names}.union(*(a for _, a in inner))
    )
