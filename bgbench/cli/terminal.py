"""Prints tables. They are never wrapped or cut, so that they can be copied whole."""

from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

if TYPE_CHECKING:
    from bgbench.scoring.table import Table


def print_table(table: "Table") -> None:
    grid = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 0, 0, 1))
    grid.add_column(table.rows_are)
    for column in table.columns:
        grid.add_column(Text(_folded(column.heading)), justify="right")
    for label, cells in zip(table.labels(), table.cells(), strict=True):
        grid.add_row(Text(label), *(Text(cell, "bold" if cell.endswith("(1)") else "") for cell in cells))
    console = Console(width=10_000, highlight=False)
    console.print(Text(f"\n{table.title}\n", "bold"), grid, *map(Text, table.all_notes()), sep="\n")


def _folded(heading: str) -> str:
    return heading.replace("_", "\n").replace(" ", "\n") if len(heading) > 9 else heading
