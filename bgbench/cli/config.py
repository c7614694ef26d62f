"""Composes a command's settings with Hydra, and expands a sweep into plain dicts.

Hydra composes once for each choice of config groups. Values are then set here: that is far quicker for a
long sweep, lets paths hold any character, and leaves unknown keys to code that can name the valid ones.
"""

import re
from argparse import Namespace
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache
from itertools import islice, product
from math import prod
from pathlib import Path
from typing import Any

import yaml
from hydra import compose, initialize_config_module
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep, Override, QuotedString, RangeSweep
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from bgbench.errors import BgbenchError, unknown
from bgbench.settings import catalog

GROUPS = ("dataset", "algorithm", "engine", "experiment", "split")
_TEXT = re.compile(r"(.*\.)?(output|name|root|truth|pattern|order|frames|silhouettes|command|address|base)")
_MOST_JOBS = 100_000
_DELETE = object()


@dataclass
class Settings:
    values: dict[str, Any]
    choices: dict[str, str] = field(default_factory=dict)  # the option taken in each config group
    entries: dict[str, Any] = field(default_factory=dict)

    def __getitem__(self, key: str) -> Any:
        return self.values[key]

    def group(self, name: str) -> tuple[str, dict[str, Any]]:
        return self.choices[name], self.values[name]

    def with_entry(self, name: str) -> tuple[str, dict[str, Any], dict[str, Any] | None]:
        """Also the option's own YAML, before any override."""
        return *self.group(name), self.entries.get(name)


@cache
def _parser() -> OverridesParser:
    return OverridesParser.create()


def parse_value(text: str) -> Override | None:
    """None if Hydra's grammar has no place for it."""
    try:
        return _parser().parse_override(f"key={text}")
    except HydraException:
        return None


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def _literal(text: str) -> str:
    return _unquoted(text).replace("${", r"\${")


def _plain(value: Any) -> Any:
    if isinstance(value, list | dict):
        return [_plain(v) for v in value] if isinstance(value, list) else {k: _plain(v) for k, v in value.items()}
    return value.text if isinstance(value, QuotedString) else value


def candidates(parsed: Override) -> list[Any]:
    """The values that an override stands for."""
    if isinstance(sweep := parsed.value(), IntervalSweep):
        raise BgbenchError("interval(...) is for bgbench tune. A sweep takes a list, or range(start,stop,step).")
    if isinstance(sweep, RangeSweep) and (not sweep.step or next(islice(sweep.range(), _MOST_JOBS, None), None)):
        raise BgbenchError(f"{parsed.input_line} is too long: a sweep may have {_MOST_JOBS:,} jobs.")
    return [_plain(v) for v in parsed.sweep_iterator()] if parsed.is_sweep_override() else [_plain(sweep)]


class Composer:
    def __init__(self, command: str, options: Namespace) -> None:
        self.command, self.options = command, options
        self.folder = options.config_dir and options.config_dir.expanduser().absolute()
        if self.folder and not self.folder.is_dir():
            raise BgbenchError(f"--config-dir {self.folder} is not a folder.")
        self.sweeping = getattr(options, "multirun", False)
        self._composed: dict[tuple[tuple[str, str], ...], Settings] = {}
        self.groups = [g for entry in catalog.command_config(command)["defaults"] for g in entry if g in GROUPS]

    def names(self, group: str) -> list[str]:
        own = [path.stem for path in (self.folder / group).glob("*.yaml")] if self.folder else []
        return sorted({*catalog.entries(group), *own})

    def _values(self, key: str, text: str, sweeping: bool) -> list[Any]:
        if _TEXT.fullmatch(key) and not text.startswith("${"):
            several = (
                sweeping and key in ("dataset.root", "algorithm.silhouettes") and not Path(_unquoted(text)).exists()
            )
            parts = text.split(",") if several and text[:1] not in "'\"" else [text]
            return [None if part == "null" else _literal(part) for part in parts]
        if key == "dataset.sequences" and text != "null":
            lists = re.findall(r"\[(.*?)\](?=,\s*\[|$)", text) or (text.split(",") if sweeping else [text])
            names = r"""\s*('[^']*'|"[^"]*"|[^,]+)"""
            return [[_literal(name) for name in re.findall(names, part)] for part in lists]
        parsed = parse_value(text)
        if parsed is None:
            if re.match(r"(range|glob|choice|sort|shuffle|interval|tag)\(", text):
                raise BgbenchError(f"Cannot read {key}={text}. See Hydra's override syntax.")
            return [_literal(text)]
        if key in self.groups and hasattr(parsed.value(), "filter"):  # glob(...)
            return [name for name in parsed.value().filter(self.names(key)) if name not in ("custom", "command")]  # type: ignore[union-attr]
        return candidates(parsed)

    def _axes(self, overrides: list[str], sweeping: bool) -> dict[str, list[Any]]:
        axes = {}
        for override in overrides:
            key, equals, text = override.lstrip("+~").partition("=")
            if override.startswith("~"):
                axes[key] = [None if key in self.groups else _DELETE]
                continue
            if not equals or not re.fullmatch(r"[\w.-]+", key):
                raise BgbenchError(
                    f"Cannot read '{override}'. Write settings as key=value, and quote paths with spaces."
                )
            axes[key] = values = self._values(key, text, sweeping)
            if not values:
                raise BgbenchError(f"{override} matches nothing.")
            if len(values) > 1 and not sweeping:
                remedy = "Add -m to sweep over them." if self.command == "run" else "Give one."
                raise BgbenchError(f"{override} has several values. {remedy}")
        return axes

    def _compose(self, choices: dict[str, Any]) -> Settings:
        key = tuple(sorted(choices.items()))
        if key not in self._composed:
            for group, name in choices.items():
                if name is not None and str(name) not in self.names(group):
                    raise unknown(group, name, self.names(group))
                if name in catalog.plug_ins(group):
                    ConfigStore.instance().store(name, catalog.entry(group, name), group)
            overrides = [f"{group}={name}" for group, name in choices.items() if name is not None]
            if self.folder:
                path = str(self.folder).replace("'", r"\'")
                overrides.append(f"hydra.searchpath=['file://{path}']")
            with initialize_config_module("bgbench.conf", version_base="1.3"):
                config: Any = OmegaConf.to_container(compose(self.command, overrides, return_hydra_config=True))
            hydra = config.pop("hydra")
            if swept := hydra["sweeper"].get("params"):
                config["sweeps"] = [[f"{name}={values}" for name, values in swept.items()]]
            self._composed[key] = Settings(config, hydra["runtime"]["choices"])
        return self._composed[key]

    def _settings(self, point: dict[str, Any]) -> Settings:
        base = self._compose({key: value for key, value in point.items() if key in self.groups})
        values = deepcopy(base.values)
        for key, value in point.items():
            if key in self.groups:
                continue
            *parents, leaf = key.split(".")
            top = key.partition(".")[0]
            if top not in values:
                raise unknown("setting", top, {*values, *self.groups})
            node = values
            for parent in parents:
                node = node.setdefault(parent, {}) if isinstance(node, dict) else None
            if not isinstance(node, dict) or (not parents and isinstance(values[top], dict)):
                raise BgbenchError(
                    f"{key} cannot be set in bgbench {self.command}. To see the settings, add --cfg job."
                )
            if value is _DELETE:
                node.pop(leaf, None)
            else:
                node[leaf] = value
        if "${" in repr(values):
            values = OmegaConf.to_container(OmegaConf.create(values), resolve=True)  # type: ignore[assignment]
        return Settings(values, base.choices, base.values)

    def _points(self, axes: dict[str, list[Any]]) -> Iterator[dict[str, Any]]:
        if prod(map(len, axes.values())) > _MOST_JOBS:
            raise BgbenchError(f"This sweep has {prod(map(len, axes.values())):,} jobs; the limit is {_MOST_JOBS:,}.")
        return (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))

    def expand(self, overrides: list[str]) -> list[Settings]:
        """Every job. What the command line sets wins over an experiment's sweeps."""
        try:
            jobs = []
            for point in self._points(self._axes(overrides, self.sweeping)):
                settings = self._settings(point)
                presets = [self._axes(sweep, True) for sweep in settings.values.get("sweeps", [])]
                jobs += [self._settings(more | point) for axes in presets for more in self._points(axes)] or [settings]
            return jobs
        except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
            raise BgbenchError(f"Cannot compose the settings: {str(error).strip()}") from error


def compose_all(command: str, options: Namespace, overrides: list[str] | None = None) -> list[Settings]:
    jobs = Composer(command, options).expand(options.overrides if overrides is None else overrides)
    if options.cfg:
        from bgbench.algorithms.registry import resolve_method

        shown = dict(jobs[0].values)
        if "algorithm" in jobs[0].choices:
            shown["algorithm"] = shown["algorithm"] | resolve_method(*jobs[0].with_entry("algorithm")).settings
        print(yaml.safe_dump(shown, sort_keys=False, allow_unicode=True, default_flow_style=False), end="")
        raise SystemExit(0)
    for key, value in jobs[0].values.items():
        if value == "???" or (key == "output" and not value and command != "data"):
            raise BgbenchError(f"bgbench {command} needs {key}=...")
    return jobs
