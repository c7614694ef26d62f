"""Has Hydra compose a command's settings, for one job or for each job of a sweep.

Composing takes Hydra a twentieth of a second, so it is done once for each choice of config groups. Hydra's own
routine then applies each job's other overrides to that.
"""

import os
from argparse import Namespace
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import yaml
from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl, get_overrides_dirname
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.types import Override, OverrideType
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, flag_override, open_dict
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from bgbench.algorithms.registry import PARTS
from bgbench.cli import overrides as words
from bgbench.cli.composition import ABSENT, SAVED, Composition
from bgbench.cli.hydra_node import output_folder, refuse_what_differs
from bgbench.cli.settings import Settings
from bgbench.cli.showing import show
from bgbench.errors import BgbenchError, unknown
from bgbench.settings import catalog
from bgbench.settings.parameters import merged

_UNNAMED = ("custom", "command")  # algorithms that a glob leaves out, since they need a setting
Point = dict[str, Override]


class _Composer:
    def __init__(self, command: str, options: Namespace) -> None:
        self.command, self.primary = command, options.config_name or command
        self.sweeping = getattr(options, "multirun", False)
        self.usual = catalog.command_config(command)
        defaults = [entry for entry in self.usual.pop("defaults") if isinstance(entry, dict)]
        self.groups: dict[str, str | None] = {group: name for entry in defaults for group, name in entry.items()}
        version.setbase("1.3")
        search_path = create_config_search_path("pkg://bgbench.conf")
        for flag, folder in (("--config-dir", options.config_dir), ("--config-path", options.config_path)):
            if folder and not folder.expanduser().is_dir():
                raise BgbenchError(f"{flag} {folder} is not a folder.")
        if options.config_path:
            search_path.prepend("command-line", _url(options.config_path))
        if options.config_dir:
            search_path.prepend("command-line", _url(options.config_dir), SearchPathQuery(provider="schema"))
        for group in self.groups:
            for name, entry in catalog.plug_ins(group).items():
                ConfigStore.instance().store(name, entry, group)
        self.loader = ConfigLoaderImpl(search_path)
        self.hydra = Hydra("bgbench", self.loader)
        self.hydra_words: list[str] = []
        self._composed: dict[tuple[object, ...], DictConfig] = {}
        self._working: dict[tuple[object, ...], tuple[DictConfig, dict[str, str]]] = {}
        self._options: dict[str, list[str]] = {}
        self._entries: dict[str, Any] = {}
        self._is_group: dict[str, bool] = dict.fromkeys(self.usual, False) | dict.fromkeys(self.groups, True)

    def _load(self, name: str | None, overrides: list[str]) -> DictConfig:
        if (key := (name, *overrides)) not in self._composed:
            self._composed[key] = self.loader.load_configuration(name, overrides, RunMode.RUN, from_shell=False)
        return self._composed[key]

    @cached_property
    def _listed(self) -> set[str]:
        """The groups in the primary config's list of defaults. A user's own may lack some of ours."""
        if self.primary == self.command:
            return set(self.groups)
        return set(self._load(self.primary, self.hydra_words).hydra.runtime.choices)

    def is_group(self, key: str) -> bool:
        if key not in self._is_group:
            self._is_group[key] = "." not in key and bool(self.options(key.partition("@")[0]))
        return self._is_group[key]

    def options(self, group: str) -> list[str]:
        if group not in self._options:
            found = self.loader.get_group_options(group, config_name=self.primary, overrides=self.hydra_words)
            self._options[group] = sorted(set(found))
        return self._options[group]

    def _entry(self, group: str, name: str) -> dict[str, Any]:
        """One option's YAML on its own. If it is the user's, it is kept for the registry."""
        if catalog.has(group, name):
            return catalog.entry(group, name)
        if f"{group}/{name}" not in self._entries:
            if name not in self.options(group):
                raise unknown(group, name, self.options(group))
            sources = self._load(self.primary, self.hydra_words).hydra.searchpath
            search = [f"hydra.searchpath=[{','.join(map(words.quoted, sources))}]"] if sources else []
            alone: Any = OmegaConf.to_container(self._load(None, [f"+{group}={words.quoted(name)}", *search]))
            self._entries[f"{group}/{name}"] = alone.get(group, {})
        return deepcopy(self._entries[f"{group}/{name}"])

    def axes(self, typed: list[str], sweeping: bool) -> dict[str, list[Override]]:
        found = {}
        for word in typed:
            key = words.key_of(word)
            names = {*self.usual, *self.groups}
            found[key] = words.axis(word, sweeping, names, lambda: [n for n in self.options(key) if n not in _UNNAMED])  # noqa: B023
            if len(found[key]) > 1 and not sweeping:
                remedy = "Add -m to sweep over them." if self.command == "run" else "Give one."
                raise BgbenchError(f"{word} has several values. {remedy}")
        if (count := prod(map(len, found.values()))) > words.MOST_JOBS:
            raise BgbenchError(f"This sweep has {count:,} jobs; the limit is {words.MOST_JOBS:,}.")
        return found

    def group_words(self, point: Point) -> list[str]:
        found = []
        for key, override in point.items():
            if not self.is_group(key) or (key in self.groups and key not in self._listed):
                continue
            if override.is_delete():
                found.append(f"~{key}")
                continue
            name, is_added = override.value(), override.is_force_add() and key not in self._listed
            if key in self.groups and name is not None and key != "experiment":
                self._entry(key, str(name))
            elif isinstance(name, str) and name not in self.options(key.partition("@")[0]):
                raise unknown(key, name, self.options(key.partition("@")[0]))
            found.append(f"{'+' if is_added else ''}{key}={override.get_value_element_as_str()}")
        if "experiment" in point and "experiment" in self.groups.keys() - self._listed:
            found.append(f"+experiment={point['experiment'].get_value_element_as_str()}")
        return found

    def composed(self, point: Point) -> DictConfig:
        return self._load(self.primary, [*self.hydra_words, *self.group_words(point)])

    def _base(self, point: Point, saved: dict[str, Any] | None) -> tuple[DictConfig, dict[str, str]]:
        """The job's config with its groups chosen and all else at its default, and the choice in each group."""
        config = self.composed(point)
        values: Any = OmegaConf.to_container(OmegaConf.masked_copy(config, [key for key in config if key != "hydra"]))  # type: ignore[misc]
        choices = {group: name for group, name in config.hydra.runtime.choices.items() if name and group in self.groups}
        if stored := values.pop(SAVED, None):
            self._entries |= stored["entries"]
            choices |= (saved or stored)["choices"]
            values = {
                key: value for key, value in (values | (saved or {}).get("values", {})).items() if value != ABSENT
            }
        for group in self.groups.keys() - self._listed - {"experiment"}:
            if group in point or (group not in choices and self.groups[group]):
                name = point[group].value() if group in point else self.groups[group]
                own = {} if group in point else values.get(group) or {}
                values.pop(group, None), choices.pop(group, None)
                if name is not None:
                    choices[group] = str(name) if "_target_" not in own or group != "algorithm" else "custom"
                    values[group] = own if "_target_" in own else merged(self._entry(group, str(name)), own)
        base = OmegaConf.create(self.usual | values)
        OmegaConf.copy_cache(self._first_config, base)  # so that ${now:...} is the same for every job
        OmegaConf.set_struct(base, True)
        return base, choices

    def _value_overrides(self, point: Point, base: DictConfig, choices: dict[str, str]) -> Iterator[Override]:
        for key, override in point.items():
            if self.is_group(key):
                continue
            top, dot, _ = key.partition(".")
            if top not in base.keys() and top not in self.groups and not override.is_force_add():  # noqa: SIM118
                raise unknown("setting", top, {*map(str, base), *self.groups})
            if top in self.groups and top not in (*choices, *PARTS):
                raise BgbenchError(f"{key} needs {top}=NAME. Choose from: {', '.join(self.options(top))}.")
            is_open = top in self.groups or isinstance(self.usual.get(top), dict)
            if top in self.usual and bool(dot) != is_open:
                raise BgbenchError(
                    f"{key} cannot be set in bgbench {self.command}. To see the settings, add --cfg job."
                )
            if key == "algorithm._target_" and self._has_custom and choices["algorithm"] != "custom":
                continue  # in a sweep, it is for the algorithm that needs it
            # Their keys depend on the option that was chosen, and the registry names the valid ones.
            yield replace(override, type=OverrideType.FORCE_ADD) if is_open and not override.is_delete() else override

    def job_config(self, point: Point, saved: dict[str, Any] | None = None) -> tuple[DictConfig, dict[str, str]]:
        """Valid until the next call. Jobs that set the same keys write over one copy."""
        reusable = not saved and not any(o.is_delete() or isinstance(o.value(), dict) for o in point.values())
        key = tuple((name, repr(override.value()) if self.is_group(name) else None) for name, override in point.items())
        if not reusable or key not in self._working:
            self._working[key] = self._base(point, saved)
        config, choices = self._working[key] if reusable else self._working.pop(key)
        ConfigLoaderImpl._apply_overrides_to_config(list(self._value_overrides(point, config, choices)), config)
        return config, choices

    def _settings(self, point: Point, saved: dict[str, Any] | None = None) -> Settings:
        config, choices = self.job_config(point, saved)
        values: Any = OmegaConf.to_container(config, resolve=True)
        named = [*choices.items(), *((kind, (values.get("algorithm") or {}).get(kind)) for kind in PARTS)]
        for group, name in named:
            is_own = isinstance(name, str) and group != "experiment" and not catalog.has(group, name)
            if is_own and f"{group}/{name}" not in self._entries and name in self.options(group):
                self._entry(group, name)
        return Settings(values, choices, self._entries)

    def compose(self, typed: list[str]) -> Composition:
        is_for_hydra = {word: words.key_of(word).startswith(("hydra.", "hydra/")) for word in typed}
        for word in filter(is_for_hydra.get, typed):
            overrides = words.axis(word, False, {*self.usual, *self.groups}, list)
            if len(overrides) > 1:
                raise BgbenchError(f"{word} has several values, and Hydra's own settings cannot be swept.")
            is_group = "/" in overrides[0].key_or_group
            self.hydra_words.append(word if is_group else words.as_word(overrides[0]))
        task_words = [word for word in typed if not is_for_hydra[word]]
        axes = self.axes(task_words, sweeping=True)
        first = {key: overrides[0] for key, overrides in axes.items()}
        self._first_config = config = deepcopy(self.composed(first))
        self.sweeping |= config.hydra.mode == RunMode.MULTIRUN and self.command == "run"
        axes = axes if self.sweeping else self.axes(task_words, sweeping=False)
        self.first = first = {key: overrides[0] for key, overrides in axes.items()}
        self._has_custom = any(override.value() == "custom" for override in axes.get("algorithm", []))
        self._fill_in(config, first, task_words)
        refuse_what_differs(config, self.command)
        os.environ.update(config.hydra.job.env_set)

        jobs = []
        for point in _points(axes):
            for saved in OmegaConf.to_container(config[SAVED].jobs) if SAVED in config else [None]:  # type: ignore[union-attr]
                jobs += self._jobs_at(point, saved)
                if len(jobs) > words.MOST_JOBS:
                    raise BgbenchError(f"This sweep has over {words.MOST_JOBS:,} jobs, which is the limit.")
        return Composition(jobs, config, self.hydra, typed)

    def _fill_in(self, config: DictConfig, first: Point, task_words: list[str]) -> None:
        """Make `config` the first job's, with all that Hydra's node holds during a run, and settle the output."""
        with flag_override(config, ["struct", "readonly"], False), open_dict(config.hydra):
            job = config.hydra.job
            config.hydra.overrides.task = [word.replace("${", r"\${") for word in task_words]
            rules = job.config.override_dirname
            name = get_overrides_dirname(list(first.values()), rules.exclude_keys, rules.item_sep, rules.kv_sep)
            job.override_dirname = name.replace("${", r"\${")
            for key, value in OmegaConf.to_container(self.job_config(first)[0]).items():  # type: ignore[union-attr]
                config[key] = value
            self.output = output_folder(config, self.sweeping, is_typed="output" in first, hydra_words=self.hydra_words)
        self._working.clear()  # they lack the values that were resolved just now

    def _jobs_at(self, point: Point, saved: Any) -> list[Settings]:
        """What the command line sets wins over an experiment's sweeps."""
        settings = self._settings(point, saved)
        sweeps = list(settings.values.get("sweeps", []))
        if swept := self._sweeper_params(point):
            sweeps.append([f"{name}={values}" for name, values in swept.items()])
        presets = [more for sweep in sweeps for more in _points(self.axes(sweep, True))]
        jobs = [self._settings(more | point, saved) for more in presets] or [settings]
        for job in jobs:
            job.values["output"] = self.output or job.values["output"]
        return jobs

    def _sweeper_params(self, point: Point) -> Any:
        key = ("params", *(repr(override.value()) for name, override in point.items() if self.is_group(name)))
        if key not in self._composed:
            self._composed[key] = self.composed(point).hydra.sweeper.get("params")
        return self._composed[key]


def _url(folder: Path) -> str:
    return f"file://{folder.expanduser().absolute()}"


def _points(axes: dict[str, list[Override]]) -> Iterator[Point]:
    return (dict(zip(axes, overrides, strict=True)) for overrides in product(*axes.values()))


def compose_all(command: str, options: Namespace, overrides: list[str] | None = None) -> Composition:
    """The jobs of a command. With `--cfg` or `--info` it prints, and exits.

    Args:
        command: The name of its YAML in `conf/`.
        options: The parsed command line.
        overrides: In place of those in `options`.
    """
    try:
        composer = _Composer(command, options)
        composition = composer.compose(options.overrides if overrides is None else overrides)
        if options.info or options.cfg:
            show(composition, options, composer.primary, [*composer.hydra_words, *composer.group_words(composer.first)])
            raise SystemExit(0)
    except MissingMandatoryValue as error:
        raise BgbenchError(f"bgbench {command} needs {error.full_key}=...") from error
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        cause = (
            f" ({str(error.__context__).splitlines()[0]})"
            if isinstance(error.__context__, OmegaConfBaseException)
            else ""
        )
        raise BgbenchError(f"Cannot compose the settings: {str(error).strip()}{cause}") from error
    for key, value in composition.jobs[0].values.items():
        if value == "???" or (key == "output" and not value and command != "data"):
            raise BgbenchError(f"bgbench {command} needs {key}=...")
    return composition
