"""Prints tables. They are never wrapped or cut, so that they can be copied whole."""

from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

if TYPE_CHECKING:
    from bgbench.scoring.table import Table


_MOST_COLUMNS = 14  # a wider table is turned on its side, if that makes it narrower


def print_table(table: "Table") -> None:
    heading, *body = table.lines(transpose=len(table.columns) > max(_MOST_COLUMNS, len(table.rows)))
    grid = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 0, 0, 1))
    grid.add_column(str(heading[0]))
    for cell in heading[1:]:
        grid.add_column(Text(_folded(str(cell))), justify="right")
    for line in body:
        grid.add_row(*(Text(str(cell), "bold" if cell.rank == 1 else "") for cell in line))
    console = Console(width=10_000, highlight=False)
    console.print(Text(f"\n{table.title}\n", "bold"), grid, *map(Text, table.all_notes()), sep="\n")


def _folded(heading: str) -> str:
    return heading.replace("_", "\n").replace(" ", "\n") if len(heading) > 9 else heading
