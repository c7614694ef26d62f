"""`bgbench tune`: reads ranges in Hydra's syntax."""

from argparse import Namespace
from dataclasses import replace
from typing import Any

from hydra.core.override_parser.types import IntervalSweep

from bgbench.cli.config import compose_all
from bgbench.cli.overrides import candidates, parse_value
from bgbench.cli.runs import chosen_frames, chosen_split
from bgbench.cli.terminal import print_table
from bgbench.datasets.registry import resolve_dataset
from bgbench.errors import BgbenchError
from bgbench.runs.sweep import SCORES
from bgbench.runs.tune import Interval, Search, tune
from bgbench.storage.outputs import OutputFolder


def _distribution(name: str, text: str) -> Any:
    parsed = parse_value(text)
    if parsed is None or not parsed.is_sweep_override():
        raise BgbenchError(f"Cannot read the range of {name}: {text}. Write interval(a,b), range(a,b,step) or a,b,c.")
    sweep = parsed.value()
    if isinstance(sweep, IntervalSweep):
        return Interval(sweep.start, sweep.end, "log" in sweep.tags)  # type: ignore[arg-type]
    return candidates(parsed)


def tune_command(options: Namespace) -> None:
    ranges, fixed = {}, []
    for override in options.overrides:
        key, _, text = override.lstrip("+").partition("=")
        if key.startswith("algorithm.") and (parsed := parse_value(text)) and parsed.is_sweep_override():
            ranges[key.removeprefix("algorithm.")] = text
        else:
            fixed.append(override)
    composition = replace(compose_all("tune", options, fixed), overrides=options.overrides)
    settings = composition.only

    name, given, entry, own_parts = settings.algorithm()
    method = settings.method()
    pinned = {override.lstrip("+").partition("=")[0] for override in fixed}
    usual = {
        k: text for k, text in settings["space"].items() if k in method.settings and f"algorithm.{k}" not in pinned
    }
    settings.values["space"] = ranges or usual  # as it is kept in the output folder
    search = Search(
        dataset=resolve_dataset(*settings.with_entry("dataset")),
        algorithm=name,
        settings=given,
        space={key: _distribution(key, str(text)) for key, text in settings["space"].items()},
        trials=settings["trials"],
        per_sequence=settings["per_sequence"],
        seed=settings["seed"],
        frames=chosen_frames(settings),
        metric=settings["metric"],
        split=chosen_split(settings),
        entry=entry,
        own_parts=own_parts,
    )
    output = OutputFolder(settings["output"])
    table = tune(search, output, composition.engine())
    composition.keep()
    print_table(table)
    print(f"\nWritten to {output.path}: tuned.yaml and tuned.md. Every trial is in tuning/{SCORES}.")
