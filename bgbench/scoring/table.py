"""A table of scores that can write itself in each format."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from bgbench.errors import unknown
from bgbench.scoring import formats, latex
from bgbench.scoring.grid import Grid


class Table(Grid):
    def shaped(self, columns: Sequence[str] | None = None, digits: int | None = None, ranks: bool = True) -> Self:
        """The table as a paper wants it.

        Args:
            columns: Those to keep, in order, by their names or headings.
            digits: After the point, in the columns that have any. Scores that then print alike share a rank.
            ranks: Whether to print one beside each score.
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
        """With the options of `shaped`. To `transpose` is to put the methods across the top."""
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
        """With the options of `markdown`, a `label` to refer to it by, and the `width` of the text in points."""
        return latex.to_latex(self.shaped(columns, digits, ranks), transpose=transpose, label=label, width=width)

    def csv(self) -> str:
        return formats.to_csv(self)

    _repr_markdown_ = markdown
