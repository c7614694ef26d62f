"""Hydra's loader for one command: the config groups that it can see, and what it composes for a choice of them."""

from argparse import Namespace
from copy import deepcopy
from functools import cached_property
from pathlib import Path
from typing import Any

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.types import Override
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from bgbench.cli.overrides import quoted
from bgbench.errors import BgbenchError, unknown
from bgbench.settings import catalog

Point = dict[str, Override]  # one job's overrides, by key
EXPERIMENT = "experiment"  # the one group whose files set other settings, and have none of their own


def _url(flag: str, folder: Path) -> str:
    if not folder.expanduser().is_dir():
        raise BgbenchError(f"{flag} {folder} is not a folder.")
    return f"file://{folder.expanduser().absolute()}"


class Groups:
    """Composing takes Hydra a twentieth of a second, so each composition is kept.

    Args:
        command: The name of its YAML in `conf/`.
        options: The parsed command line, for `--config-dir`, `--config-path` and `--config-name`.

    Attributes:
        ours: The command's groups, each with its default option.
        usual: The command's other settings, with their defaults.
        entries: The user's own YAML files that have been read, by `group/option`.
        hydra_words: The overrides of Hydra's own node, which go into every composition.
    """

    def __init__(self, command: str, options: Namespace) -> None:
        self.command, self.primary = command, options.config_name or command
        self.usual = catalog.command_config(command)
        defaults = [entry for entry in self.usual.pop("defaults") if isinstance(entry, dict)]
        self.ours: dict[str, str | None] = {group: name for entry in defaults for group, name in entry.items()}
        self.entries: dict[str, Any] = {}
        self.hydra_words: list[str] = []
        self._composed: dict[tuple[object, ...], DictConfig] = {}
        self._options: dict[str, list[str]] = {}

        version.setbase("1.3")
        search_path = create_config_search_path("pkg://bgbench.conf")
        if options.config_path:
            search_path.prepend("command-line", _url("--config-path", options.config_path))
        if options.config_dir:
            last = SearchPathQuery(provider="schema")
            search_path.prepend("command-line", _url("--config-dir", options.config_dir), last)
        for group in self.ours:
            for name, entry in catalog.plug_ins(group).items():
                ConfigStore.instance().store(name, entry, group)
        self.hydra = Hydra("bgbench", ConfigLoaderImpl(search_path))

    def _load(self, name: str | None, overrides: list[str]) -> DictConfig:
        if (key := (name, *overrides)) not in self._composed:
            loader = self.hydra.config_loader
            self._composed[key] = loader.load_configuration(name, overrides, RunMode.RUN, from_shell=False)
        return self._composed[key]

    @cached_property
    def listed(self) -> set[str]:
        """The groups in the primary config's list of defaults. A user's own may lack some of ours."""
        if self.primary == self.command:
            return set(self.ours)
        return set(self._load(self.primary, self.hydra_words).hydra.runtime.choices)

    def __contains__(self, key: str) -> bool:
        """Whether an override with this key chooses an option of a group."""
        return key in self.ours or (key not in self.usual and "." not in key and bool(self.options(key)))

    def options(self, key: str) -> list[str]:
        if (group := key.partition("@")[0]) not in self._options:
            loader = self.hydra.config_loader
            found = loader.get_group_options(group, config_name=self.primary, overrides=self.hydra_words)
            self._options[group] = sorted(set(found))
        return self._options[group]

    def _require(self, group: str, name: str) -> None:
        if not catalog.has(group, name) and name not in self.options(group):
            raise unknown(group, name, self.options(group))

    def entry(self, group: str, name: str) -> dict[str, Any]:
        """One option's YAML on its own."""
        if catalog.has(group, name):
            return catalog.entry(group, name)
        if f"{group}/{name}" not in self.entries:
            self._require(group, name)
            overrides = [f"+{group}={quoted(name)}"]
            if sources := self._load(self.primary, self.hydra_words).hydra.searchpath:
                overrides.append(f"hydra.searchpath=[{','.join(map(quoted, sources))}]")
            alone: Any = OmegaConf.to_container(self._load(None, overrides))
            self.entries[f"{group}/{name}"] = alone.get(group, {})
        return deepcopy(self.entries[f"{group}/{name}"])

    def note_if_own(self, group: str, name: object) -> None:
        """Put the option among `entries`, if it is a file of the user's."""
        if isinstance(name, str) and group != EXPERIMENT and f"{group}/{name}" not in self.entries:
            is_own = not catalog.has(group, name) and name in self.options(group)
            if is_own:
                self.entry(group, name)

    def words(self, point: Point) -> list[str]:
        """The overrides that Hydra composes a job from: those of its own node, and the choices of groups."""
        found = list(self.hydra_words)
        for key, override in point.items():
            is_unlisted = key not in self.listed
            if key not in self or (key in self.ours and is_unlisted and key != EXPERIMENT):
                continue
            if override.is_delete():
                found.append(f"~{key}")
                continue
            if not isinstance(name := override.value(), list | None):
                self._require(key.partition("@")[0], str(name))
            is_added = is_unlisted and (override.is_force_add() or key == EXPERIMENT)
            found.append(f"{'+' if is_added else ''}{key}={override.get_value_element_as_str()}")
        return found

    def compose(self, point: Point) -> DictConfig:
        """The config with a job's groups chosen, and without its other overrides. It must not be changed."""
        return self._load(self.primary, self.words(point))
