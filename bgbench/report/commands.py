"""The command line that repeats a row."""

import json
import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bgbench.results.units import Unit
from bgbench.settings.parameters import spelt

_KEYWORDS = ("true", "false", "null", "inf", "nan")


def _value(value: Any) -> str:
    """In Hydra's grammar."""
    if isinstance(value, list):
        return f"[{','.join(map(_value, value))}]"
    if isinstance(value, dict):
        return f"{{{','.join(f'{key}:{_value(inner)}' for key, inner in value.items())}}}"
    if not isinstance(value, str):
        return spelt(value)
    if re.fullmatch(r"[A-Za-z_/][\w./-]*", value, re.ASCII) and value.lower() not in _KEYWORDS:
        return value
    escaped = re.sub(r'(\\*)("|$)', lambda m: 2 * m[1] + ("\\" + m[2] if m[2] else ""), value)
    return f'"{escaped}"'


def _near(path: str) -> str:
    """From here, if it lies under this folder, so that a page which is passed on says less of its machine."""
    return os.path.relpath(path) if Path(path).is_relative_to(Path.cwd()) else path


def _request(unit: Unit) -> dict[str, Any]:
    if unit.request or unit.source == "masks":
        return unit.request
    # It was stored in format 1, which did not keep where its dataset was.
    words = (word.partition("=") for word in unit.variant.split())
    dataset = {"dataset": unit.dataset} | {f"dataset.{key}": json.loads(v) if v.isdigit() else v for key, _, v in words}
    return dataset | {"algorithm": unit.algorithm} | {f"algorithm.{k}": unit.settings.get(k) for k in unit.changed}


def algorithm_words(unit: Unit) -> list[str]:
    """The settings that choose a unit's algorithm, in any command."""
    return [f"{key}={_value(value)}" for key, value in _request(unit).items() if key.partition(".")[0] == "algorithm"]


def commands_for(units: Sequence[Unit]) -> list[str]:
    """One for each group of a row's `units` that share their settings and seeds."""
    seeds: dict[tuple[str, str], set[int]] = {}
    for unit in units:
        own = seeds.setdefault((json.dumps(_request(unit)), unit.sequence), set())
        if unit.seed is not None:
            own.add(unit.seed)
    groups: dict[tuple[str, tuple[int, ...]], list[str]] = {}
    for (request, sequence), own in seeds.items():
        groups.setdefault((request, tuple(sorted(own))), []).append(sequence)
    commands = []
    for (request, numbers), sequences in groups.items():
        if not (settings := json.loads(request)):
            continue
        if masks := settings.pop("masks", None):
            words = ["score", _near(masks)]
        else:
            words = ["run", "-m"] if len(numbers) > 1 else ["run"]
        if settings.get("dataset.root"):
            settings["dataset.root"] = _near(settings["dataset.root"])
        settings["dataset.sequences"] = sorted(sequences)
        words += [f"{key}={_value(value)}" for key, value in settings.items()]
        if any(numbers):
            words.append(f"seed={','.join(map(str, numbers))}")
        commands.append(shlex.join(["bgbench", *words]))
    return commands
