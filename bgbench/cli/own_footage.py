"""What `bgbench run` adds for a user's own footage: methods to rank, and the command that uses the best."""

import shlex
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from bgbench.algorithms.registry import PARTS
from bgbench.cli.composition import Composition
from bgbench.cli.overrides import key_of
from bgbench.datasets.footage_note import NOTE, FootageNote
from bgbench.report.commands import algorithm_words
from bgbench.results.units import Unit

if TYPE_CHECKING:
    from bgbench.scoring.table import Table

_SHORTLIST = "dpgmm_net,two_pass,dpgmm_plus,dpgmm,subsense,vibe"


def _root(composition: Composition) -> Path | None:
    name, settings = composition.jobs[0].group("dataset")
    return Path(settings["root"]).expanduser() if name == "folder" and settings.get("root") else None


def with_shortlist(composition: Composition, options: Namespace) -> Namespace | None:
    """The options that rank several methods, if these name a folder from `bgbench label` and no method."""
    root, named = _root(composition), {key_of(word).partition(".")[0] for word in options.overrides}
    is_labelled = root is not None and ((root / NOTE).is_file() or any(root.glob(f"*/{NOTE}")))
    if not is_labelled or named & {"algorithm", "experiment", *PARTS} or options.config_name or options.config_path:
        return None
    return Namespace(**vars(options) | {"multirun": True, "overrides": [*options.overrides, f"algorithm={_SHORTLIST}"]})


def best_row_command(composition: Composition, table: "Table", units: list[Unit]) -> str | None:
    """The `segment` command for the first row of a table on the user's own footage, if `segment` can run it."""
    root = _root(composition)
    best = next((unit for unit in units if unit.label == table.rows[0].label), None)
    if root is None or len(table.rows) < 2 or best is None or best.source != "run" or "split" in best.request:
        return None
    source = ["VIDEO"]
    if (root / NOTE).is_file():
        note = FootageNote.read(root)
        reading = {"pattern": note.pattern, "order": note.order, "frame_rate": note.frame_rate}
        source = [str(note.locate(root)), *(f"{k}={v}" for k, v in reading.items() if v not in (None, "auto"))]
    return shlex.join(["bgbench", "segment", *source, *algorithm_words(best), "output=found", "events=true"])
