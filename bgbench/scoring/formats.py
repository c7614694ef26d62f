"""Tables as CSV and Markdown, and their files. In each, a name stays text whatever characters it holds."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from bgbench.scoring.grid import Grid
from bgbench.scoring.latex import to_latex
from bgbench.storage.outputs import OutputFolder, inert, table_files


def frame_to_csv(frame: pd.DataFrame) -> str:
    text = frame.select_dtypes(exclude=["number", "bool"]).columns
    safe = frame.assign(**{name: frame[name].map(inert) for name in text})
    return safe.rename(columns=inert).to_csv(index=False, lineterminator="\n")


def to_csv(*tables: Grid) -> str:
    """One line a cell, unrounded."""
    cells = [
        (
            table.title,
            row.label,
            row.source,
            column.key,
            row.values.get(column.key),
            rank if column.shows_ranks else None,
            row.supervision,
            row.looks_ahead,
        )
        for table in tables
        for column in table.columns
        for row, rank in zip(table.rows, table.ranks(column), strict=True)
    ]
    frame = pd.DataFrame(
        cells, columns=["table", "method", "source", "column", "score", "rank", "supervision", "looks_ahead"]
    )
    return frame_to_csv(frame.astype({"rank": "Int64"}))


def _markdown_text(text: str) -> str:
    # An underscore inside a word is already plain text.
    return re.sub(
        r"[\\`*\[\]<>|&~$#]|(?<!\w)_+|_+(?!\w)", lambda m: "".join("\\" + c for c in m[0]), " ".join(text.split())
    )


def to_markdown(*tables: Grid, transpose: bool = False) -> str:
    blocks = []
    for table in tables:
        cells = table.lines(transpose)
        lines = ["| " + " | ".join(_markdown_text(str(cell)) for cell in line) + " |" for line in cells]
        lines.insert(1, "|:--|" + "--:|" * (len(cells[0]) - 1))
        blocks += [f"**{_markdown_text(table.title)}**", "\n".join(lines), *map(_markdown_text, table.all_notes())]
    return "\n\n".join(blocks) + "\n"


def write_tables(output: OutputFolder, stem: str, tables: Sequence[Grid], transpose: bool = False) -> list[Path]:
    """Write `stem.csv`, `.md` and `.tex`. To `transpose` is to put the methods across the top of the last two."""
    texts = to_csv(*tables), to_markdown(*tables, transpose=transpose), to_latex(*tables, transpose=transpose)
    return [output.write(name, text) for name, text in zip(table_files(stem), texts, strict=True)]
