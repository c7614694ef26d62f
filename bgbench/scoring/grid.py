"""A table of scores as plain data, ready for any format."""

import math
from dataclasses import dataclass, field

import pandas as pd

from bgbench.scoring.ranking import dense_ranks

GAP, UNDEFINED = "–", "n/a"
_TRAINED_ON = {"unseen videos": "other videos", "same videos": "these videos"}


@dataclass(frozen=True)
class Column:
    key: str
    heading: str
    decimals: int
    lower_is_better: bool | None = None  # None: the column is not ranked
    whole: bool = True  # it covers all of the videos that the benchmark puts in it


@dataclass
class Row:
    label: str
    values: dict[str, float]  # by column key: absent where there is no result, NaN where it is undefined
    source: str = "measured"  # or "published"
    ranked: bool = True
    supervision: str = "none"
    looks_ahead: bool | None = False
    outdated: bool = False  # a file that its settings name has changed since

    @property
    def marks(self) -> list[str]:
        """What a reader must know to compare it with another row."""
        marks = {
            "published": self.source == "published",
            f"trained on {_TRAINED_ON.get(self.supervision)}": self.supervision in _TRAINED_ON,
            "looks ahead": self.looks_ahead,
            "its files have changed": self.outdated,
        }
        return [mark for mark, holds in marks.items() if holds]


@dataclass
class Grid:
    title: str
    columns: list[Column]
    rows: list[Row]
    notes: list[str] = field(default_factory=list)
    rows_are: str = "method"

    def ranks(self, column: Column) -> list[int | None]:
        scores = pd.Series([row.values.get(column.key) if row.ranked else None for row in self.rows], dtype=float)
        if column.lower_is_better is None or scores.count() < 2:
            return [None] * len(self.rows)
        ranks = dense_ranks(scores, column.decimals, column.lower_is_better)
        return [None if math.isnan(rank) else int(rank) for rank in ranks]

    def labels(self) -> list[str]:
        return [f"{row.label} ({', '.join(row.marks)})" if row.marks else row.label for row in self.rows]

    def cells(self) -> list[list[str]]:
        """Row by row, as the paper prints them: `.853 (1)`."""
        columns = [
            [_cell(row.values.get(c.key), c.decimals, rank) for row, rank in zip(self.rows, self.ranks(c), strict=True)]
            for c in self.columns
        ]
        return [[column[i] for column in columns] for i in range(len(self.rows))]

    def all_notes(self) -> list[str]:
        undefined = any(math.isnan(value) for row in self.rows for value in row.values.values())
        gaps = any(c.key not in row.values for row in self.rows for c in self.columns if c.lower_is_better is not None)
        return [
            *self.notes,
            *[f"{UNDEFINED}: undefined, as where the truth has no foreground. Means leave it out."] * undefined,
            *[f"{GAP}: no result on some of these videos. A row with a gap has no overall score."] * gaps,
        ]


def _cell(value: float | None, decimals: int, rank: int | None) -> str:
    if value is None or math.isnan(value):
        return GAP if value is None else UNDEFINED
    text = f"{value:.{decimals}f}"
    return (text.removeprefix("0") if decimals > 2 else text) + (f" ({rank})" if rank else "")
