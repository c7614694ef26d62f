"""What each setting of one algorithm is worth: its variants beside its default."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from bgbench.errors import BgbenchError
from bgbench.scoring.contest import Contest
from bgbench.scoring.grid import TICK, Column
from bgbench.scoring.metrics import metric_named
from bgbench.scoring.standings import OVERALL, rank_table
from bgbench.scoring.table import Table
from bgbench.settings.parameters import spelt


def ablation_table(contest: Contest, base: str, changes: Mapping[str, Mapping[str, Any]]) -> Table:
    """A column for each setting that a variant changes, with a tick where a row leaves it as `base` has it.

    Args:
        contest: The scores.
        base: The label of the row to compare with.
        changes: By label, each variant's settings that differ from those of `base`.
    """
    table = rank_table(contest)
    rows = {row.label: row for row in table.rows}
    if not changes:
        raise BgbenchError(f"{base} has no variant here. Run one, as in: bgbench run -m algorithm.lighting=true,false")
    names, found = list(dict.fromkeys(name for changed in changes.values() for name in changed)), []
    for label in [base, *(label for label in rows if label in changes)]:
        changed, scores = changes.get(label, {}), rows[label].values
        values = {OVERALL: scores[OVERALL]} if OVERALL in scores else {}
        if values and label != base and OVERALL in rows[base].values:
            values["difference"] = scores[OVERALL] - rows[base].values[OVERALL]
        words = {f"algorithm.{name}": spelt(changed[name]) if name in changed else TICK for name in names}
        found.append(replace(rows[label], values=values, words=words, defaults=""))
    columns = [Column(f"algorithm.{name}", name, 0, meaning=f"A tick for the value that {base} has") for name in names]
    columns += [replace(column, shows_ranks=False) for column in table.columns if column.key == OVERALL]
    columns.append(Column("difference", "difference", contest.decimals, signed=True, meaning=f"This row minus {base}"))
    title = f"{contest.name}: {metric_named(contest.metric).title} of the variants of {base}, {contest.coverage}"
    return Table(title, columns, found, [f"{TICK}: as in {base}."])
