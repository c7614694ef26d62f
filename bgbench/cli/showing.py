"""`--cfg` and `--info`: what a command would run with."""

from argparse import Namespace
from typing import Any

from omegaconf import Container, OmegaConf

from bgbench.cli.composition import Composition
from bgbench.errors import BgbenchError


def show(composition: Composition, options: Namespace, primary: str, overrides: list[str]) -> None:
    """Print what `options` ask for. `primary` and `overrides` are those that Hydra composed from."""
    if options.info:
        composition.hydra.show_info(options.info, primary, overrides)
        return
    job, config = composition.jobs[0], composition.config
    shown: Any = {}
    if options.cfg != "job":
        hydra = OmegaConf.to_container(config.hydra)
        for noise in ("help", "hydra_help"):
            hydra.pop(noise)  # type: ignore[union-attr, arg-type, call-overload]
        shown["hydra"] = _resolved(config.hydra, hydra) if options.resolve else hydra
    if options.cfg != "hydra":
        written = {key: OmegaConf.to_container(config)[key] for key in job.values}  # type: ignore[index, call-overload]
        shown |= job.values if options.resolve else written
        if "algorithm" in job.choices:  # with the defaults of its model and refiner
            shown["algorithm"] = shown["algorithm"] | {
                key: value for key, value in job.method().settings.items() if key not in shown["algorithm"]
            }
    for key in options.package.split(".") if options.package not in (None, "_global_") else ():
        if not isinstance(shown, dict) or key not in shown:
            raise BgbenchError(f"--package {options.package} is not among the settings.")
        shown = shown[key]
    print(OmegaConf.to_yaml(shown) if isinstance(shown, dict | list) else f"{shown}\n", end="")


def _resolved(node: Container, written: Any) -> Any:
    """As far as it can be. Some of Hydra's settings refer to a job's number, which is not known yet."""
    if not isinstance(written, dict):
        return OmegaConf.to_container(node, resolve=True) if isinstance(node, Container) else node
    found = {key: OmegaConf.select(node, str(key), throw_on_resolution_failure=False) for key in written}
    return {key: written[key] if value is None else _resolved(value, written[key]) for key, value in found.items()}
