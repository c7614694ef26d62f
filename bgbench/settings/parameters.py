"""Checks a user's settings against the constructor that will receive them."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, is_dataclass
from numbers import Integral, Real
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from bgbench.errors import BgbenchError, unknown

SUPPLIED = ("seed", "frame_rate")  # given by the harness to any constructor that names them
INSTRUCTIONS = ("_recursive_", "_convert_")  # to Hydra's instantiate. Containers are always plain ones


@dataclass(frozen=True)
class Within:
    """A number's valid range, both ends included: `Annotated[float, Within(0, 1)]`."""

    low: float
    high: float = math.inf


Seed = Annotated[int, Within(0, 2**32 - 1)]
FrameRate = Annotated[float, Within(0.00001, 1_000_000)]
Share = Annotated[float, Within(0, 1)]


def parameters_of(constructor: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    found = inspect.signature(constructor).parameters.values()
    return {p.name: p for p in found if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}


def checked_settings(
    constructor: Callable[..., Any], settings: Mapping[str, Any], owner: str, also: tuple[str, ...] = ()
) -> dict[str, Any]:
    """`settings` in canonical form, so that 64 and 64.0 name the same run. Raises for a wrong or missing one.

    Args:
        constructor: That will be given them.
        settings: By name.
        owner: What a message calls it.
        also: Other names that the caller takes, which a message offers too.
    """
    known = parameters_of(constructor)
    takes_any = any(p.kind is p.VAR_KEYWORD for p in inspect.signature(constructor).parameters.values())
    for name in settings:
        if name not in known and name not in INSTRUCTIONS and not takes_any:
            raise unknown(f"{owner} parameter", name, (known.keys() - {*SUPPLIED} | {*also}))
    for name, parameter in known.items():
        if parameter.default is parameter.empty and name not in (*settings, *SUPPLIED):
            raise BgbenchError(f"{owner} needs a value for its parameter '{name}'.")
    # Only a dataclass's annotations are binding: elsewhere `alpha: int` often means any number.
    types = {name: p.annotation for name, p in known.items()} if is_dataclass(constructor) else {}
    return {name: checked(name, value, types.get(name)) for name, value in settings.items()}


def checked(name: str, value: Any, annotation: Any) -> Any:
    """The value of the setting `name`. Only `bool`, `Literal` and `Within` are enforced, each also with `| None`."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType) and arguments[1:] == (type(None),):
        return None if value is None else checked(name, value, arguments[0])
    if origin is Literal and value not in arguments:
        raise unknown(name, value, map(str, arguments))
    if annotation is bool:
        if value not in (True, False):
            raise BgbenchError(f"{name} must be true or false, not {value!r}.")
        return bool(value)
    if origin is Annotated and isinstance(arguments[1], Within):
        kind, limits = arguments[:2]
        number = isinstance(value, Integral if kind is int else Real) and not isinstance(value, bool)
        if not (number and math.isfinite(value) and limits.low <= value <= limits.high):
            noun = "a whole number" if kind is int else "a number"
            span = f"from {limits.low} " + (f"to {limits.high}" if limits.high < math.inf else "up")
            raise BgbenchError(f"{name} must be {noun} {span}, not {value!r}.")
        return kind(value)
    return value


def construct(constructor: Callable[..., Any], settings: Mapping[str, Any], **supplied: Any) -> Any:
    """Call it with `settings`, in which each nested `_target_` is built, and with those of `supplied` that it names."""
    named = parameters_of(constructor)
    given = {key: value for key, value in settings.items() if key not in INSTRUCTIONS}
    if settings.get("_recursive_", True):
        given = {key: _instantiated(value) for key, value in given.items()}
    return constructor(**{**{k: v for k, v in supplied.items() if k in named}, **given})


def nested_targets(value: Any) -> list[Any]:
    """The `_target_` of each object that a setting describes, at any depth."""
    if isinstance(value, Mapping):
        own = [value["_target_"]] if "_target_" in value else []
        return own + nested_targets(list(value.values()))
    return [target for inner in value for target in nested_targets(inner)] if isinstance(value, list) else []


def _instantiated(value: Any) -> Any:
    if not nested_targets(value):
        return value
    from hydra.utils import instantiate

    return instantiate(value, _convert_="all")


def merged(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `overrides`, at every depth."""
    result = dict(base)
    for key, value in overrides.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if nested else value
    return result


def changes(defaults: Mapping[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that differ from their defaults, with nested keys joined by dots."""
    found: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, Mapping) and isinstance(defaults.get(key), Mapping):
            found |= {f"{key}.{inner}": v for inner, v in changes(defaults[key], value).items()}
        elif key not in defaults or (value == defaults[key]) is not True:  # an array's == is no bool
            found[key] = value
    return dict(sorted(found.items()))


def spelt(value: Any) -> str:
    """As a user would type it."""
    if isinstance(value, bool) or value is None:
        return {True: "true", False: "false", None: "null"}[value]
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else str(value)


def spelt_out(settings: Mapping[str, Any]) -> str:
    """As in `radius=15 shadows=false`."""
    return " ".join(f"{key}={spelt(value)}" for key, value in settings.items())
