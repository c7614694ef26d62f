"""A table of scores that can write itself in each format."""

from bgbench.scoring import formats
from bgbench.scoring.grid import Grid


class Table(Grid):
    def markdown(self) -> str:
        return formats.to_markdown(self)

    def latex(self) -> str:
        return formats.to_latex(self)

    def csv(self) -> str:
        return formats.to_csv(self)

    _repr_markdown_ = markdown
