"""The settings of one job, once Hydra has composed them."""

from dataclasses import dataclass, field
from typing import Any

from bgbench.algorithms.registry import PARTS, Method, resolve_method
from bgbench.errors import BgbenchError
from bgbench.settings import catalog
from bgbench.settings.parameters import changes


@dataclass
class Settings:
    values: dict[str, Any]
    choices: dict[str, str] = field(default_factory=dict)  # the option taken in each config group
    entries: dict[str, Any] = field(default_factory=dict)  # the user's own YAML files, by `group/option`

    def __getitem__(self, key: str) -> Any:
        return self.values[key]

    def group(self, name: str) -> tuple[str, dict[str, Any]]:
        return self.choices[name], self.values[name]

    def with_entry(self, name: str) -> tuple[str, dict[str, Any], dict[str, Any] | None]:
        """Also the option's YAML, if it is the user's own."""
        return *self.group(name), self.entries.get(f"{name}/{self.choices[name]}")

    def part_settings(self) -> dict[str, Any]:
        """`model=` and `refiner=`, with their settings, as settings of the algorithm."""
        found: dict[str, Any] = {}
        for kind in PARTS:
            if kind in self.choices:
                name, values, entry = self.with_entry(kind)
                changed = changes(entry or catalog.entry(kind, name), values)
                found |= {kind: name} | {f"{kind}.{key}": value for key, value in changed.items()}
            elif self.values.get(kind):
                key = next(iter(self.values[kind]))
                raise BgbenchError(f"{kind}.{key} needs {kind}=NAME. For the algorithm's own, write algorithm.{key}.")
        return found

    def algorithm(self) -> tuple[str, dict[str, Any], dict[str, Any] | None, dict[str, Any]]:
        """The arguments of `resolve_method`."""
        name, values, entry = self.with_entry("algorithm")
        return name, values | self.part_settings(), entry, self.entries

    def method(self) -> Method:
        return resolve_method(*self.algorithm())
