"""A table of scores as plain data, ready for any format."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from bgbench.scoring.ranking import dense_ranks

GAP, UNDEFINED, FAILED, TICK = "–", "n/a", "failed", "✓"
_TRAINED_ON = {"unseen videos": "other videos", "same videos": "these videos"}


@dataclass(frozen=True)
class Column:
    key: str
    heading: str
    decimals: int
    lower_is_better: bool | None = None  # None: no value is better than another
    whole: bool = True  # it covers all of the videos that the benchmark puts in it
    shows_ranks: bool = True
    signed: bool = False
    meaning: str = ""
    videos: tuple[tuple[str, str], ...] = ()  # (category, sequence) of those that it is about


@dataclass
class Row:
    label: str
    values: dict[str, float]  # by column key: absent where there is no result, NaN where it is undefined
    source: str = "measured"  # or "published"
    ranked: bool = True
    supervision: str = "none"
    looks_ahead: bool | None = False
    outdated: bool = False  # a file that its settings name has changed since
    defaults: str = ""  # its own values of the settings that other rows change
    seeds: dict[str, tuple[int, int]] = field(default_factory=dict)  # by column key: the fewest and most of a video
    words: dict[str, str] = field(default_factory=dict)  # by column key, in place of a number

    @property
    def marks(self) -> list[str]:
        """What a reader must know to compare it with another row."""
        marks = {
            self.defaults: bool(self.defaults),
            "published": self.source == "published",
            f"trained on {_TRAINED_ON.get(self.supervision)}": self.supervision in _TRAINED_ON,
            "looks ahead": self.looks_ahead,
            "its files have changed": self.outdated,
        }
        return [mark for mark, holds in marks.items() if holds]


class Cell(NamedTuple):
    number: str  # or what stands in its place
    remark: str = ""  # its rank, and its number of seeds
    rank: int | None = None

    def __str__(self) -> str:
        return f"{self.number} {self.remark}".strip()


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

    def _seed_counts(self) -> set[tuple[int, int]]:
        return {count for row in self.rows for key, count in row.seeds.items() if key in row.values}

    def body(self) -> list[list[Cell]]:
        """Row by row."""
        ranks, seeds_differ = [self.ranks(column) for column in self.columns], len(self._seed_counts()) > 1
        return [
            [
                _cell(row, column, of_column[i], seeds_differ)
                for column, of_column in zip(self.columns, ranks, strict=True)
            ]
            for i, row in enumerate(self.rows)
        ]

    def cells(self) -> list[list[str]]:
        """Row by row, as the paper prints them: `.853 (1)`."""
        return [list(map(str, line)) for line in self.body()]

    def lines(self, transpose: bool = False) -> list[list[Cell]]:
        """The whole table, with its headings and labels."""
        heading = [Cell("" if transpose else self.rows_are), *(Cell(column.heading) for column in self.columns)]
        lines = [heading, *([Cell(label), *line] for label, line in zip(self.labels(), self.body(), strict=True))]
        return [list(line) for line in zip(*lines, strict=True)] if transpose else lines

    def all_notes(self) -> list[str]:
        notes, seeds = list(self.notes), self._seed_counts()
        ranked = [column.key for column in self.columns if column.lower_is_better is not None and column.shows_ranks]
        if len(seeds) > 1:
            notes.append("×N: the mean of N seeds. A score without it is of one seed.")
        elif (most := max((high for _, high in seeds), default=1)) > 1:
            notes.append(f"Each score is the mean of {most} seeds.")
        if any(math.isnan(value) for row in self.rows for value in row.values.values()):
            notes.append(f"{UNDEFINED}: undefined, as where the truth has no foreground. Means leave it out.")
        if any(key not in row.values for row in self.rows for key in ranked):
            notes.append(f"{GAP}: no result on some of these videos. A row with a gap has no overall score.")
        return notes


def _cell(row: Row, column: Column, rank: int | None, seeds_differ: bool) -> Cell:
    value = row.values.get(column.key)
    if column.key in row.words:
        return Cell(row.words[column.key])
    if value is None or math.isnan(value):
        return Cell(GAP if value is None else UNDEFINED)
    number = f"{value:{'+' if column.signed else ''}.{column.decimals}f}"
    remarks = [f"({rank})"] if rank and column.shows_ranks else []
    fewest, most = row.seeds.get(column.key, (1, 1))
    if seeds_differ and most > 1:
        remarks.append(f"×{most}" if fewest == most else f"×{fewest}–{most}")
    return Cell(number.removeprefix("0") if column.decimals > 2 else number, " ".join(remarks), rank)
