"""A table of scores that can write itself in each format."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from bgbench.errors import unknown
from bgbench.scoring import formats, latex
from bgbench.scoring.grid import Grid


class Table(Grid):
    """A table of scores, as `Results.tables` returns. It shows itself in a notebook."""

    def shaped(self, columns: Sequence[str] | None = None, digits: int | None = None, ranks: bool = True) -> Self:
        """Make a copy of the table with other columns or digits.

        Args:
            columns: The columns to keep, in order, by their names or headings.
            digits: Digits after the point, in the columns that have any. Scores that then print alike share a rank.
            ranks: Whether to print a rank beside each score.

        Returns:
            The new table.
        """
        named = {name: column for column in self.columns for name in (column.heading, column.key)}
        for name in columns or ():
            if name not in named:
                raise unknown("column", name, named)
        kept = [
            replace(
                c,
                decimals=c.decimals if digits is None or not c.decimals else digits,
                shows_ranks=c.shows_ranks and ranks,
            )
            for c in (self.columns if columns is None else map(named.__getitem__, columns))
        ]
        return replace(self, columns=kept)

    def markdown(
        self,
        columns: Sequence[str] | None = None,
        digits: int | None = None,
        ranks: bool = True,
        transpose: bool = False,
    ) -> str:
        """Write the table as Markdown.

        Args:
            columns: The columns to keep, in order, by their names or headings.
            digits: Digits after the point, in the columns that have any. Scores that then print alike share a rank.
            ranks: Whether to print a rank beside each score.
            transpose: Whether to put the methods across the top.

        Returns:
            The table, with its title and notes.

        Examples:
            >>> table = bgbench.Results("results").tables()[0]
            >>> "| method | basic |" in table.markdown(columns=["basic"], digits=2)
            True
        """
        return formats.to_markdown(self.shaped(columns, digits, ranks), transpose=transpose)

    def latex(
        self,
        columns: Sequence[str] | None = None,
        digits: int | None = None,
        ranks: bool = True,
        transpose: bool = False,
        label: str | None = None,
        width: float = latex.ARTICLE_WIDTH,
    ) -> str:
        """Write the table as LaTeX that needs only the booktabs package.

        Args:
            columns: The columns to keep, in order, by their names or headings.
            digits: Digits after the point, in the columns that have any. Scores that then print alike share a rank.
            ranks: Whether to print a rank beside each score.
            transpose: Whether to put the methods across the top.
            label: The label by which your text refers to it.
            width: The width of your text, in points. A table that is too wide or too long is cut into parts.

        Returns:
            The LaTeX source. The best score is bold, and the second is underlined.

        Examples:
            >>> table = bgbench.Results("results").tables()[0]
            >>> "tab:main" in table.latex(label="tab:main", width=500)
            True
        """
        return latex.to_latex(self.shaped(columns, digits, ranks), transpose=transpose, label=label, width=width)

    def csv(self) -> str:
        """Write the table as CSV.

        Returns:
            The text of the file.
        """
        return formats.to_csv(self)

    _repr_markdown_ = markdown
