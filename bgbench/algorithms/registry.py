"""Turns an algorithm's name and settings into something that can be checked, sent to a worker and built."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from bgbench.errors import BgbenchError, install_hint, unknown
from bgbench.settings import catalog
from bgbench.settings.parameters import (
    SUPPLIED,
    FrameRate,
    Seed,
    changes,
    checked,
    checked_settings,
    construct,
    parameters_of,
    spelt_out,
)

_NOT_SETTINGS = ("_target_", "name", "description", "needs", "extra")
_PARTS = ("model", "refiner")


@dataclass(frozen=True)
class Blueprint:
    target: Any  # a class, or its importable name
    settings: dict[str, Any]

    def build(self, seed: int, frame_rate: float) -> Any:
        supplied = {"seed": checked("seed", seed, Seed), "frame_rate": checked("frame_rate", frame_rate, FrameRate)}
        return construct(catalog.load_target(self.target), self.settings, **supplied)


@dataclass(frozen=True)
class Method:
    """An algorithm with all of its settings. One that is not made of parts has no refiner."""

    name: str
    settings: dict[str, Any]
    changed: dict[str, Any]  # the settings that differ from the defaults
    model: Blueprint
    refiner: Blueprint | None

    @property
    def label(self) -> str:
        return f"{self.name} {spelt_out(self.changed)}".strip()

    @property
    def blueprints(self) -> list[Blueprint]:
        return [self.model, self.refiner] if self.refiner else [self.model]

    def build(self, seed: int = 0, frame_rate: float = 30.0) -> Any:
        if self.refiner is None:
            return self.model.build(seed, frame_rate)
        from bgbench.algorithms.pipeline import Pipeline

        recipe = {"settings": self.settings, "seed": int(seed), "frame_rate": float(frame_rate)}
        return Pipeline(self.model.build(seed, frame_rate), self.refiner.build(seed, frame_rate), recipe)


def missing_extra(entry: Mapping[str, Any]) -> str | None:
    """How to get an algorithm whose library is not installed."""
    if "needs" in entry and find_spec(entry["needs"]) is None:
        return f"needs the '{entry['extra']}' extra: {install_hint(entry['extra'])}"
    return None


def resolve_method(algorithm: Any, overrides: Mapping[str, Any] | None = None) -> Method:
    """`algorithm` is a registered name, or a class. `overrides` may define a whole algorithm of a new name."""
    overrides = dict(overrides or {})
    if not isinstance(algorithm, str):
        if not callable(algorithm):
            raise BgbenchError("Give an algorithm's name or class, not an instance: each video needs a fresh one.")
        algorithm, entry = "custom", {"_target_": algorithm}
    elif algorithm not in catalog.entries("algorithm") and ("_target_" in overrides or {*_PARTS} <= overrides.keys()):
        entry = dict(overrides)
    else:
        entry = catalog.entry("algorithm", algorithm)
    if hint := missing_extra(entry):
        raise BgbenchError(f"{algorithm} {hint}.")
    if "seed" in overrides:
        raise BgbenchError("The seed belongs to the run: write seed=N, not algorithm.seed=N.")
    config = entry | overrides
    return _whole(algorithm, entry, config) if "_target_" in config else _from_parts(algorithm, entry, config)


def _settings_in(config: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in config.items() if key not in _NOT_SETTINGS}


def _whole(name: str, entry: dict[str, Any], config: dict[str, Any]) -> Method:
    if config["_target_"] is None:
        raise BgbenchError("algorithm=custom needs a class: add algorithm._target_=my_module.MyClass.")
    target = catalog.load_target(config["_target_"])
    if not callable(target) or (inspect.isclass(target) and not hasattr(target, "apply")):
        raise BgbenchError(f"{config['_target_']} must be a class with a method apply(frame) -> mask.")
    name = str(config.get("name") or (getattr(target, "__name__", name) if name == "custom" else name))
    settings = checked_settings(target, _settings_in(config), name)
    defaults = {key: p.default for key, p in parameters_of(target).items() if p.default is not p.empty}
    defaults = {key: value for key, value in defaults.items() if key not in SUPPLIED} | _settings_in(entry)
    return Method(name, defaults | settings, changes(defaults, settings), Blueprint(config["_target_"], settings), None)


def _from_parts(name: str, entry: dict[str, Any], config: dict[str, Any]) -> Method:
    """Settings are flat: each goes to every part that has a parameter of its name."""
    model, refiner = parts = [catalog.entry(kind, config[kind]) for kind in _PARTS]
    defaults = _settings_in(refiner) | _settings_in(model)
    defaults |= {key: value for key, value in entry.items() if key in (*defaults, *_PARTS)}
    for key, value in _settings_in(config).items():
        # An entry's own setting for a part that the user has swapped out lapses.
        if key not in defaults and (key not in entry or entry[key] != value or config == entry):
            raise unknown(f"{name} parameter", key, defaults)
    settings = {key: config.get(key, value) for key, value in defaults.items()}
    classes = [catalog.load_target(part["_target_"]) for part in parts]
    blueprints = [
        Blueprint(part["_target_"], checked_settings(cls, {key: settings[key] for key in _settings_in(part)}, name))
        for part, cls in zip(parts, classes, strict=True)
    ]
    if classes[1].needs_probabilities and not classes[0].gives_probabilities:
        raise BgbenchError(f"The {config['refiner']} refiner needs probabilities, and {config['model']} gives none.")
    settings |= blueprints[0].settings | blueprints[1].settings
    return Method(str(config.get("name") or name), settings, changes(defaults, settings), *blueprints)
