"""Tables as CSV, Markdown and LaTeX. In each, a name stays text whatever characters it holds."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from bgbench.scoring.grid import GAP, Grid
from bgbench.storage.outputs import OutputFolder, table_files

_FORMULA = re.compile(r"^(?=\s*[=+@-]|[\t\r])")
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "\n": " "}
    | {GAP: "--", "×": r"$\times$", "±": r"$\pm$"}
)


def frame_to_csv(frame: pd.DataFrame) -> str:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""

    def inert(value: object) -> object:
        return _FORMULA.sub("'", value) if isinstance(value, str) else value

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
            rank,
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


def _lines(table: Grid) -> list[list[str]]:
    heading = [table.rows_are, *(column.heading for column in table.columns)]
    return [heading, *([label, *cells] for label, cells in zip(table.labels(), table.cells(), strict=True))]


def _markdown_text(text: str) -> str:
    # An underscore inside a word is already plain text.
    return re.sub(
        r"[\\`*\[\]<>|&~$#]|(?<!\w)_+|_+(?!\w)", lambda m: "".join("\\" + c for c in m[0]), " ".join(text.split())
    )


def to_markdown(*tables: Grid) -> str:
    blocks = []
    for table in tables:
        lines = ["| " + " | ".join(map(_markdown_text, line)) + " |" for line in _lines(table)]
        lines.insert(1, "|:--|" + "--:|" * len(table.columns))
        blocks += [f"**{_markdown_text(table.title)}**", "\n".join(lines), *map(_markdown_text, table.all_notes())]
    return "\n\n".join(blocks) + "\n"


def to_latex(*tables: Grid) -> str:
    """For the booktabs package."""
    lines = []
    for table in tables:
        heading, *body = (" & ".join(cell.translate(_LATEX) for cell in line) + r" \\" for line in _lines(table))
        caption = " ".join([f"{table.title}.", *table.all_notes()]).translate(_LATEX)
        lines += [r"\begin{table*}", r"\centering\scriptsize\setlength{\tabcolsep}{3pt}"]
        lines += [rf"\begin{{tabular}}{{l{'r' * len(table.columns)}}}", r"\toprule", heading, r"\midrule", *body]
        lines += [r"\bottomrule", r"\end{tabular}", rf"\caption{{{caption}}}", r"\end{table*}", ""]
    return "\n".join(lines)


def write_tables(output: OutputFolder, stem: str, tables: Sequence[Grid]) -> list[Path]:
    formats = zip(table_files(stem), (to_csv, to_markdown, to_latex), strict=True)
    return [output.write(name, render(*tables)) for name, render in formats]
