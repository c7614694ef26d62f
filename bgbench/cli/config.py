"""The settings of a command's one job, or of each job of a sweep.

Hydra composes once for each choice of config groups. Its own routine then applies each job's other overrides.
"""

import os
from argparse import Namespace
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import product
from math import prod
from typing import Any

import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl, get_overrides_dirname
from hydra.core.override_parser.types import Override, OverrideType
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, flag_override, open_dict
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from bgbench.algorithms.registry import PARTS
from bgbench.cli.composition import ABSENT, SAVED, Composition
from bgbench.cli.groups import EXPERIMENT, Groups, Point
from bgbench.cli.hydra_node import output_folder, refuse_what_differs
from bgbench.cli.overrides import MOST_JOBS, as_word, axis, key_of, literal
from bgbench.cli.settings import Settings
from bgbench.cli.showing import show
from bgbench.errors import BgbenchError, unknown
from bgbench.settings.parameters import merged

_UNNAMED = ("custom", "command")  # algorithms that a glob leaves out, since they need a setting
Axes = dict[str, list[Override]]
Choices = dict[str, str]


def _axes(groups: Groups, words: list[str], sweeping: bool) -> Axes:
    def globbed(key: str) -> list[str]:
        return [name for name in groups.options(key) if name not in _UNNAMED]

    found = {}
    for word in words:
        key = key_of(word)
        found[key] = axis(word, sweeping, {*groups.usual, *groups.ours}, partial(globbed, key))
        if len(found[key]) > 1 and not sweeping:
            may_sweep = groups.command == "run" and not _is_for_hydra(word)
            raise BgbenchError(
                f"{word} has several values. {'Add -m to sweep over them.' if may_sweep else 'Give one.'}"
            )
    if (count := prod(map(len, found.values()))) > MOST_JOBS:
        raise BgbenchError(f"This sweep has {count:,} jobs; the limit is {MOST_JOBS:,}.")
    return found


def _points(axes: Axes) -> Iterator[Point]:
    return (dict(zip(axes, overrides, strict=True)) for overrides in product(*axes.values()))


def _is_for_hydra(word: str) -> bool:
    return key_of(word).startswith(("hydra.", "hydra/"))


class _Sweep:
    """Expands the words of a command line into jobs.

    Attributes:
        first: The first job's overrides.
        config: The first job's config, with all that Hydra's node holds during a run.
    """

    def __init__(self, groups: Groups, words: list[str], sweeping: bool) -> None:
        self.groups = groups
        self._working: dict[tuple[object, ...], tuple[DictConfig, Choices]] = {}
        self._params: dict[tuple[object, ...], Any] = {}
        for word in filter(_is_for_hydra, words):
            ((override,),) = _axes(groups, [word], sweeping=False).values()
            groups.hydra_words.append(word if "/" in override.key_or_group else as_word(override))
        words = [word for word in words if not _is_for_hydra(word)]
        self.axes = _axes(groups, words, sweeping=True)
        self.config = deepcopy(groups.compose(next(_points(self.axes))))
        sweeping |= self.config.hydra.mode == RunMode.MULTIRUN and groups.command == "run"
        self.axes = self.axes if sweeping else _axes(groups, words, sweeping=False)
        self.first = next(_points(self.axes))
        self._has_custom = any(override.value() == "custom" for override in self.axes.get("algorithm", []))
        self._output = self._fill_in(words, sweeping)

    def _fill_in(self, words: list[str], sweeping: bool) -> str | None:
        """Complete `config`. Returns Hydra's folder, if that is the output folder."""
        config, job = self.config, self.config.hydra.job
        with flag_override(config, ["struct", "readonly"], False), open_dict(config.hydra):
            config.hydra.overrides.task = list(map(literal, words))
            rules = job.config.override_dirname
            name = get_overrides_dirname(list(self.first.values()), rules.exclude_keys, rules.item_sep, rules.kv_sep)
            job.override_dirname = literal(name)
            written: Any = OmegaConf.to_container(self._job_config(self.first)[0])
            for key, value in written.items():
                config[key] = value
            folder = output_folder(config, sweeping, "output" in self.first, self.groups.hydra_words)
        self._working.clear()  # they lack the time that ${now:...} has just been given
        return folder

    def _base(self, point: Point, saved: Any) -> tuple[DictConfig, Choices]:
        """The job's config with its groups chosen and all else at its default, and the choice in each group."""
        groups, config = self.groups, self.groups.compose(point)
        values: Any = OmegaConf.to_container(OmegaConf.masked_copy(config, [str(k) for k in config if k != "hydra"]))
        choices = {group: name for group, name in config.hydra.runtime.choices.items() if name and group in groups.ours}
        if record := values.pop(SAVED, None):
            groups.entries |= record["entries"]
            choices |= (saved or record)["choices"]
            values |= saved["values"] if saved else {}
            values = {key: value for key, value in values.items() if value != ABSENT}
        for group in groups.ours.keys() - groups.listed - {EXPERIMENT}:
            self._choose_unlisted(group, point, values, choices)
        base = OmegaConf.create(groups.usual | values)
        OmegaConf.copy_cache(self.config, base)  # so that ${now:...} is the same for every job
        OmegaConf.set_struct(base, True)
        return base, choices

    def _choose_unlisted(self, group: str, point: Point, values: dict[str, Any], choices: Choices) -> None:
        """For one of our groups that a user's primary config leaves out. That may still give it settings."""
        if group in choices and group not in point:
            return
        name = point[group].value() if group in point else self.groups.ours[group]
        if name is None and group not in point:
            return
        own = values.pop(group, None) or {}
        own = {} if group in point else own
        choices.pop(group, None)
        if name is not None:
            is_whole = "_target_" in own
            choices[group] = "custom" if is_whole and group == "algorithm" else str(name)
            values[group] = own if is_whole else merged(self.groups.entry(group, str(name)), own)

    def _value_overrides(self, point: Point, base: DictConfig, choices: Choices) -> Iterator[Override]:
        groups = self.groups
        for key, override in point.items():
            if key in groups:
                continue
            top, dot, _ = key.partition(".")
            known = {*map(str, base), *groups.ours}
            if top not in known and not override.is_force_add():
                raise unknown("setting", top, known)
            if top in groups.ours and top not in (*choices, *PARTS):
                raise BgbenchError(f"{key} needs {top}=NAME. Choose from: {', '.join(groups.options(top))}.")
            # Its keys depend on the option that was chosen, and the registry names the valid ones.
            is_open = top in groups.ours or isinstance(groups.usual.get(top), dict)
            if top in groups.usual and bool(dot) != is_open:
                raise BgbenchError(
                    f"{key} cannot be set in bgbench {groups.command}. To see the settings, add --cfg job."
                )
            if key == "algorithm._target_" and self._has_custom and choices["algorithm"] != "custom":
                continue  # in a sweep, it is for the algorithm that needs it
            yield replace(override, type=OverrideType.FORCE_ADD) if is_open and not override.is_delete() else override

    def _chosen(self, point: Point) -> tuple[object, ...]:
        return tuple((key, repr(override.value())) for key, override in point.items() if key in self.groups)

    def _job_config(self, point: Point, saved: Any = None) -> tuple[DictConfig, Choices]:
        """Valid until the next call. Jobs that set the same keys write over one copy, since copying is slow."""
        key = self._chosen(point), tuple(point)
        if saved or any(override.is_delete() or isinstance(override.value(), dict) for override in point.values()):
            config, choices = self._base(point, saved)
        else:
            config, choices = self._working.get(key) or self._working.setdefault(key, self._base(point, saved))
        ConfigLoaderImpl._apply_overrides_to_config(list(self._value_overrides(point, config, choices)), config)
        return config, choices

    def _settings(self, point: Point, saved: Any) -> Settings:
        config, choices = self._job_config(point, saved)
        values: Any = OmegaConf.to_container(config, resolve=True)
        values["output"] = self._output or values["output"]
        for group, name in choices.items():
            self.groups.note_if_own(group, name)
        for kind in PARTS:
            self.groups.note_if_own(kind, (values.get("algorithm") or {}).get(kind))
        return Settings(values, choices, self.groups.entries)

    def _jobs_at(self, point: Point, saved: Any) -> list[Settings]:
        """What the command line sets wins over an experiment's sweeps."""
        settings = self._settings(point, saved)
        if (chosen := self._chosen(point)) not in self._params:
            self._params[chosen] = self.groups.compose(point).hydra.sweeper.get("params")
        sweeps = list(settings.values.get("sweeps", []))
        if swept := self._params[chosen]:
            sweeps.append([f"{name}={values}" for name, values in swept.items()])
        presets = [more for sweep in sweeps for more in _points(_axes(self.groups, sweep, sweeping=True))]
        return [self._settings(more | point, saved) for more in presets] or [settings]

    def jobs(self) -> list[Settings]:
        """A config that was saved in an output folder brings its own list of jobs."""
        record = self.groups.compose(self.first).get(SAVED)
        saved_jobs: Any = OmegaConf.to_container(record.jobs) if record else [None]
        found: list[Settings] = []
        for point, saved in product(_points(self.axes), saved_jobs):
            found += self._jobs_at(point, saved)
            if len(found) > MOST_JOBS:
                raise BgbenchError(f"This sweep has over {MOST_JOBS:,} jobs, which is the limit.")
        return found


def compose_all(command: str, options: Namespace, overrides: list[str] | None = None) -> Composition:
    """The jobs of a command. With `--cfg` or `--info` it prints, and exits.

    Args:
        command: The name of its YAML in `conf/`.
        options: The parsed command line.
        overrides: In place of those in `options`.
    """
    words = options.overrides if overrides is None else overrides
    try:
        groups = Groups(command, options)
        sweep = _Sweep(groups, words, getattr(options, "multirun", False))
        refuse_what_differs(sweep.config, command)
        os.environ.update(sweep.config.hydra.job.env_set)
        composition = Composition(sweep.jobs(), sweep.config, groups.hydra, words)
        if options.info or options.cfg:
            show(composition, options, groups.primary, groups.words(sweep.first))
            raise SystemExit(0)
    except MissingMandatoryValue as error:
        raise BgbenchError(f"bgbench {command} needs {error.full_key}=...") from error
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        cause = error.__context__
        reason = f" ({str(cause).splitlines()[0]})" if isinstance(cause, OmegaConfBaseException) else ""
        raise BgbenchError(f"Cannot compose the settings: {str(error).strip()}{reason}") from error
    for key, value in composition.jobs[0].values.items():
        if value == "???" or (key == "output" and not value and command != "data"):
            raise BgbenchError(f"bgbench {command} needs {key}=...")
    return composition
