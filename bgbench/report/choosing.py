"""Which rows and units a plot shows."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from bgbench.errors import unknown
from bgbench.results.view import Results
from bgbench.scoring.contest import Contest
from bgbench.scoring.standings import OVERALL, rank_table
from bgbench.settings.parameters import spelt_out

MOST_METHODS = 12  # the best of a long sweep; more lines than this cannot be read


def leaders(contest: Contest) -> list[str]:
    """The labels of the best rows, best first."""
    return [row.label for row in rank_table(contest).rows][:MOST_METHODS]


def comparable_leaders(contest: Contest) -> list[str]:
    """The best rows that can share a chart: those with the same videos as the very best."""
    labels = [row.label for row in rank_table(contest).rows if row.values]
    alike = contest.on_the_same_videos(labels[0]) if labels else []
    return [label for label in labels if label in alike][:MOST_METHODS]


def units_of(
    contest: Contest, sequence: str, methods: Sequence[str] | None = None, category: str | None = None
) -> dict[str, str]:
    """By label, each method's key on one sequence, for its first seed that finished.

    Args:
        contest: The scores.
        sequence: Its name.
        methods: Their labels, by default the best. One that has no result there is left out.
        category: Where several have a sequence of that name. By default the first.
    """
    rows = contest.scores[contest.scores["sequence"] == sequence]
    if rows.empty:
        raise unknown("sequence", sequence, set(contest.scores["sequence"]))
    category = category or rows["category"].iloc[0]
    rows = rows[rows["tp"].notna() & (rows["category"] == category)].drop_duplicates("label")
    keys = dict(zip(rows["label"], rows["key"], strict=True))
    return {label: keys[label] for label in methods or leaders(contest) if label in keys}


def required_units(contest: Contest, sequence: str, methods: Sequence[str] | None) -> dict[str, str]:
    """As `units_of`, but raises for a method that is named and has no result there."""
    keys = units_of(contest, sequence, methods)
    if missing := [label for label in methods or () if label not in keys]:
        raise unknown(f"method on {sequence}", missing[0], units_of(contest, sequence, list(contest.scores["label"])))
    return keys


def responses(results: Results, contest: Contest) -> dict[str, dict[str, pd.Series]]:
    """For each swept parameter, the overall score against it: a series for each setting of all the others."""
    overall = {row.label: row.values[OVERALL] for row in rank_table(contest).rows if OVERALL in row.values}
    units = {label: unit for label, unit in results.units(contest).items() if label in overall}
    found: dict[str, dict[str, pd.Series]] = {}
    for name in sorted({name for unit in units.values() for name in unit.changed}):
        lines: dict[str, dict[Any, float]] = {}
        for label, unit in units.items():
            if name in unit.settings:
                others = spelt_out({key: unit.settings.get(key) for key in unit.changed if key != name})
                value = unit.settings[name]
                position = value if type(value) in (int, float) else str(value)
                lines.setdefault(f"{unit.algorithm} {others}".strip(), {})[position] = overall[label]
        if series := {line: pd.Series(points) for line, points in lines.items() if len(points) > 1}:
            found[name] = dict(sorted(series.items(), key=lambda item: -len(item[1]))[:MOST_METHODS])
    return found
