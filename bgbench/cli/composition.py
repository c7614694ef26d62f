"""A command's composed jobs: the engine that they ask for, and the record from which they can be repeated."""

from dataclasses import dataclass
from typing import Any

import yaml
from hydra._internal.hydra import Hydra
from omegaconf import DictConfig, OmegaConf

from bgbench.cli.hydra_node import has_launcher
from bgbench.cli.overrides import literal
from bgbench.cli.settings import Settings
from bgbench.errors import BgbenchError
from bgbench.storage.outputs import OutputFolder, atomic_write

SAVED = "saved"  # the key under which an output folder's config.yaml has what else a repeat needs
ABSENT = "~"  # there, a setting that the first job has and another lacks


@dataclass(frozen=True)
class Composition:
    jobs: list[Settings]
    config: DictConfig  # the first job's, with Hydra's own node
    hydra: Hydra
    overrides: list[str]

    @property
    def only(self) -> Settings:
        if len(self.jobs) > 1:
            raise BgbenchError("These settings are a sweep, and only bgbench run takes one.")
        return self.jobs[0]

    def engine(self) -> Any:
        from bgbench.runs.sweep import resolve_engine

        name, settings = self.jobs[0].group("engine")
        if not has_launcher(self.config):
            return resolve_engine(name, settings)
        if name != "local":
            raise BgbenchError(f"Both engine={name} and hydra/launcher say where to run. Give one of them.")
        from bgbench.cli.launcher import Launcher

        launcher: Any = OmegaConf.to_container(self.config.hydra.launcher, resolve=True)
        return Launcher(self.hydra.config_loader, launcher, resolve_engine(name, settings).threads)  # type: ignore[attr-defined]

    def keep(self) -> None:
        """Write the settings into the output folder, under Hydra's names for them."""
        subfolder, first = self.config.hydra.output_subdir, self.jobs[0]
        if subfolder is None:
            return
        output = OutputFolder(first["output"])
        if (output.path / subfolder).exists() and output.not_ours([subfolder]):  # another Hydra program's
            subfolder += "-bgbench"
        output.claim(subfolder)
        (output.path / subfolder).mkdir(parents=True, exist_ok=True)
        base: dict[str, Any] = first.values | (
            {"sweeps": []} if "sweeps" in first.values else {}
        )  # they are expanded here

        def own(job: Settings) -> dict[str, Any]:
            differing = {k: v for k, v in job.values.items() if k != "sweeps" and base.get(k, ABSENT) != v}
            return {
                "choices": job.choices,
                "values": differing | dict.fromkeys(base.keys() - job.values.keys(), ABSENT),
            }

        saved = {"choices": first.choices, "entries": first.entries, "jobs": list(map(own, self.jobs))}
        files = {
            "config.yaml": _escaped(base | {SAVED: saved}),
            "overrides.yaml": self.overrides,
            "hydra.yaml": {"hydra": OmegaConf.to_container(self.config.hydra, enum_to_str=True)},
        }
        dumper: Any = type(
            "Plain", (getattr(yaml, "CSafeDumper", yaml.SafeDumper),), {"ignore_aliases": lambda *_: True}
        )
        for name, content in files.items():
            with atomic_write(output.path / subfolder / name) as file:
                file.write(yaml.dump(content, Dumper=dumper, sort_keys=False, allow_unicode=True).encode())


def _escaped(value: Any) -> Any:
    """So that text which is resolved already is not taken for an interpolation when it is read again."""
    if isinstance(value, dict):
        return {key: _escaped(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_escaped, value))
    return literal(value) if isinstance(value, str) else value
