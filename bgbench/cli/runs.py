"""The commands that fill the store: run, score and reproduce."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bgbench.algorithms.registry import resolve_method
from bgbench.cli.composition import Composition
from bgbench.cli.config import compose_all
from bgbench.cli.own_footage import best_row_command, with_shortlist
from bgbench.cli.settings import Settings
from bgbench.cli.terminal import print_table
from bgbench.datasets.registry import resolve_dataset
from bgbench.errors import BgbenchError
from bgbench.frames.selection import Selection
from bgbench.runs import saved_masks
from bgbench.runs.mask_sets import MaskSet
from bgbench.runs.plan import Request
from bgbench.runs.splits import Split, resolve_split
from bgbench.runs.sweep import SCORES, run_requests
from bgbench.scoring.metrics import metric_named
from bgbench.settings.parameters import checked, checked_settings
from bgbench.storage.outputs import OutputFolder, table_files

_TABLE = "table"


def chosen_frames(settings: Settings) -> Selection | None:
    return None if settings["frames"] is None else Selection.parse(settings["frames"])


def chosen_split(settings: Settings) -> Split | None:
    return resolve_split(*settings.group("split")) if "split" in settings.choices else None


def _run_and_print(requests: list[Request], composition: Composition, save_masks: bool = False) -> None:
    settings = composition.jobs[0]
    output = OutputFolder(settings["output"])
    if settings["metric"] is not None:
        metric_named(settings["metric"])
    outcome = run_requests(
        requests, output, composition.engine(), save_masks, table_files(_TABLE), composition.keep, settings["metric"]
    )

    from bgbench.scoring.formats import write_tables
    from bgbench.scoring.standings import tables_of

    tables = [
        table for contest in outcome.contests(with_rivals=True) for table in tables_of(contest, settings["metric"])
    ]
    write_tables(output, _TABLE, tables)
    for table in tables:
        print_table(table)
    if tables:
        reused = len(outcome.keys) - outcome.computed
        remark = f" ({reused} of {len(outcome.keys)} units were stored already)" if reused else ""
        print(f"\nScores: {output.path / SCORES}{remark}")
        if save_masks:
            print(f"Masks: {output.path / saved_masks.FOLDER}")
        if command := best_row_command(composition, tables[0], [record.unit for record in outcome.records]):
            print(f"To use the first row: {command}")
    outcome.raise_failures()


def run_command(options: Namespace) -> None:
    composition = compose_all("run", options)
    if several := with_shortlist(composition, options):
        composition = compose_all("run", several)
    jobs = composition.jobs
    for key in ("output", "save_masks", "metric", "engine"):
        if any(job[key] != jobs[0][key] for job in jobs):
            raise BgbenchError(f"{key} cannot be swept: a sweep has one.")
    resolved: dict[str, Any] = {}

    def once(resolve: Callable[..., Any], choice: tuple[Any, ...]) -> Any:
        return resolved.get(repr(choice)) or resolved.setdefault(repr(choice), resolve(*choice))

    requests = [
        Request(
            once(resolve_dataset, job.with_entry("dataset")),
            once(resolve_method, job.algorithm()),
            job["seed"],
            chosen_frames(job),
            once(resolve_split, job.group("split")) if "split" in job.choices else None,
        )
        for job in jobs
    ]
    _run_and_print(requests, composition, checked("save_masks", jobs[0]["save_masks"], bool))


def score_command(options: Namespace, masks: str) -> None:
    composition = compose_all("score", options)
    settings = composition.only
    described = {
        key: settings[key] for key in ("name", "pattern", "labels", "orientation", "supervision", "looks_ahead")
    }
    found = MaskSet(**checked_settings(MaskSet, {"root": Path(masks).expanduser().resolve(), **described}, "score"))
    method = found.method(settings["algorithm"] | settings.part_settings(), settings.entries)
    source, split = resolve_dataset(*settings.with_entry("dataset")), chosen_split(settings)
    _run_and_print([Request(source, method, frames=chosen_frames(settings), split=split, masks=found)], composition)


def reproduce_command(options: Namespace, what: str) -> None:
    composition = compose_all("reproduce", options)
    settings = composition.only

    from bgbench.reproduce.experiments import reproduce

    output = OutputFolder(settings["output"])
    result = reproduce(what, output, settings["seed"], settings["dataset"], composition.engine())
    composition.keep()
    for table in result.tables:
        print_table(table)
    print(f"\nWritten to {output.path}: {', '.join(path.name for path in result.files)}")
    if result.outcome:
        result.outcome.raise_failures()
