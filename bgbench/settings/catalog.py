"""What can be named: the YAML files in `conf/`, and other packages' entry points. Imports none of them."""

from collections.abc import Mapping
from copy import deepcopy
from functools import cache
from importlib import import_module, resources
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any

import yaml

from bgbench.errors import BgbenchError, unknown
from bgbench.settings.parameters import checked_settings

_ENTRY_POINTS = {"algorithm": "bgbench.algorithms", "dataset": "bgbench.datasets", "metric": "bgbench.metrics"}


@cache
def _built_in(group: str) -> dict[str, dict[str, Any]]:
    folder = resources.files("bgbench.conf").joinpath(group)
    files = [file for file in folder.iterdir() if file.name.endswith(".yaml")] if folder.is_dir() else []
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    return {file.name.removesuffix(".yaml"): yaml.load(file.read_bytes(), loader) for file in files}


@cache
def plug_ins(group: str) -> dict[str, dict[str, Any]]:
    points = entry_points(group=_ENTRY_POINTS[group]) if group in _ENTRY_POINTS else []
    return {
        point.name: {"_target_": point.value, "description": f"From {point.dist.name if point.dist else point.module}"}
        for point in points
        if point.name not in _built_in(group)
    }


def entries(group: str) -> dict[str, dict[str, Any]]:
    """By name, the settings of each option of a `group`, such as "algorithm"."""
    return dict(sorted({**plug_ins(group), **_built_in(group)}.items()))


def has(group: str, name: str) -> bool:
    return name in _built_in(group) or name in plug_ins(group)


def entry(group: str, name: str) -> dict[str, Any]:
    """A copy of one option's settings. Raises for an unknown name, with the known ones."""
    found = _built_in(group).get(str(name)) or plug_ins(group).get(str(name))
    if found is None:
        raise unknown(group, name, entries(group))
    return deepcopy(found)


def load_target(target: Any) -> Any:
    """The object named `module.Name` or `module:Name`; anything but a name is returned as it is."""
    if not isinstance(target, str):
        return target
    try:
        module = target.rpartition(".")[0]
        if ":" not in target and module:
            _import_if_present(module)
        return resolve_name(target)
    except Exception as error:
        raise BgbenchError(
            f"Cannot import {target} ({type(error).__name__}: {error}). "
            "Its module must be installed, or be in the current folder."
        ) from error


def _import_if_present(module: str) -> None:
    """`resolve_name` would hide why a module failed to import, and say that its package lacks it."""
    try:
        import_module(module)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise


def build(group: str, name: str, overrides: Mapping[str, Any] | None = None) -> Any:
    """The option `name` of a `group`, made with its checked settings. `overrides` with a `_target_` are all of them."""
    overrides = dict(overrides or {})
    config = overrides if "_target_" in overrides else entry(group, name) | overrides
    target = load_target(config.pop("_target_"))
    return target(**checked_settings(target, config, f"{name} {group}"))


def command_config(command: str) -> dict[str, Any]:
    """A copy of `conf/COMMAND.yaml`."""
    return deepcopy(_built_in("")[command])
