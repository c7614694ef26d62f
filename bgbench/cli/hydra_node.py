"""What bgbench makes of Hydra's own settings: those under `hydra`."""

from typing import Any

from hydra.conf import HydraConf
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from bgbench.cli.overrides import literal
from bgbench.errors import BgbenchError

_USUAL_FOLDERS = {"run": "outputs/${now:%Y-%m-%d}/${now:%H-%M-%S}", "sweep": "multirun/${now:%Y-%m-%d}/${now:%H-%M-%S}"}
_QUIET = ("default", "disabled", "none")
_LAUNCHING = ("run", "score", "tune", "reproduce")


def _written(node: DictConfig, key: str) -> Any:
    """Before interpolation."""
    return OmegaConf.to_container(node)[key]  # type: ignore[index, call-overload]


def has_launcher(config: DictConfig) -> bool:
    return config.hydra.runtime.choices["hydra/launcher"] != "basic"


def refuse_what_differs(config: DictConfig, command: str) -> None:
    """Raise, by name, for a setting that Hydra would obey and bgbench would not."""
    hydra, chosen = config.hydra, config.hydra.runtime.choices
    refusals = [
        (chosen["hydra/sweeper"] != "basic", "hydra/sweeper", "bgbench tune searches with Optuna"),
        (has_launcher(config) and command not in _LAUNCHING, "hydra/launcher", f"bgbench {command} is one job"),
        (hydra.job.chdir, "hydra.job.chdir", "paths stay relative to the folder that you are in"),
        (hydra.callbacks, "hydra.callbacks", "jobs are packed together, so none has a start or an end of its own"),
        (
            _written(hydra.sweep, "subdir") != "${hydra.job.num}",
            "hydra.sweep.subdir",
            "the jobs of a sweep share one folder, with one store and one table",
        ),
        (hydra.verbose != HydraConf().verbose, "hydra.verbose", "failures are in failures.log"),
        *(
            (chosen[group] not in _QUIET, group, "messages go to the terminal, and failures to failures.log")
            for group in ("hydra/job_logging", "hydra/hydra_logging")
        ),
    ]
    for is_set, name, reason in refusals:
        if is_set:
            raise BgbenchError(f"bgbench does not support {name}: {reason}.")


def _publish(config: DictConfig) -> None:
    """For `${hydra:...}`."""
    HydraConfig.instance().set_config(config)
    OmegaConf.set_readonly(config.hydra, False)


def output_folder(config: DictConfig, sweeping: bool, is_typed: bool, hydra_words: list[str]) -> str | None:
    """Hydra's run or sweep folder if one was given, and `output` is then set to it. Otherwise they take `output`.

    Args:
        config: It is changed.
        sweeping: Whether the sweep's folder comes first.
        is_typed: Whether `output` was set on the command line, which wins over a YAML.
        hydra_words: The overrides of Hydra's node on the command line.
    """
    _publish(config)
    modes = ("sweep", "run") if sweeping else ("run", "sweep")
    given = [mode for mode in modes if _written(config.hydra[mode], "dir") != _USUAL_FOLDERS[mode]]
    folder = str(config.hydra[given[0]].dir) if given else None
    if folder:
        config.hydra.runtime.output_dir = literal(folder)
        _publish(config)
    if folder and is_typed and str(config.output) != folder:
        if any(word.lstrip("+").startswith(f"hydra.{given[0]}.dir=") for word in hydra_words):
            raise BgbenchError(f"output and hydra.{given[0]}.dir name two folders. Give one of them.")
        folder = None
    used = folder or OmegaConf.select(config, "output", throw_on_missing=False)
    if used:
        escaped = literal(str(used))
        config.output = config.hydra.run.dir = config.hydra.sweep.dir = config.hydra.runtime.output_dir = escaped
        _publish(config)
    return folder
