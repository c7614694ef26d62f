"""The settings of a command that asks for a unit again."""

from dataclasses import asdict
from typing import Any

from bgbench.algorithms.registry import Method, resolve_method
from bgbench.datasets.registry import Source
from bgbench.frames.selection import Selection
from bgbench.runs.mask_sets import MaskSet
from bgbench.runs.splits import Split
from bgbench.settings import catalog
from bgbench.settings.describing import Describer
from bgbench.settings.parameters import changes


def _group(name: str, option: str, settings: dict[str, Any]) -> dict[str, Any]:
    return {name: option} | {f"{name}.{key}": value for key, value in settings.items()}


def _algorithm(method: Method) -> dict[str, Any]:
    named = {"name": method.name} if method.name != method.entry else {}
    if catalog.has("algorithm", method.entry) and method.entry != "custom":
        # A tuned row's label, and so its `changed`, leaves out the settings that were found.
        changed = (
            changes(resolve_method(method.entry).settings, method.settings)
            if method.pooled and method.kind != "command"
            else method.changed
        )
        required = {"command": method.settings["command"]} if method.kind == "command" else {}
        return _group("algorithm", method.entry, named | required | changed)
    if method.kind == "parts":  # from a YAML of the user's
        return _group("algorithm", "dpgmm", {"name": method.name} | method.settings)
    given = {"_target_": method.model.target, "name": method.name} | method.model.settings | method.changed
    return _group("algorithm", "custom", given)


def settings_of(
    source: Source, method: Method, frames: Selection | None, split: Split | None, masks: MaskSet | None
) -> dict[str, Any]:
    """All but the sequences and seeds, by their keys on the command line. `masks` is the folder of `bgbench score`."""
    found = _group("dataset", source.entry, source.changed)
    if masks:
        usual = catalog.command_config("score")
        found |= {"masks": masks.root} | {k: v for k, v in asdict(masks).items() if k in usual and v != usual[k]}
        found |= {key if key == "refiner" else f"algorithm.{key}": value for key, value in method.changed.items()}
    else:
        found |= _algorithm(method)
    if frames is not None:
        found["frames"] = str(frames)
    for name in catalog.entries("split") if split else ():
        if catalog.load_target(catalog.entry("split", name)["_target_"]) is type(split):
            found |= _group("split", name, asdict(split))  # type: ignore[call-overload]
    return Describer()(found)
