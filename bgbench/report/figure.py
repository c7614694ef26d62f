"""A matplotlib figure that shows names in any script, and can be put in a page."""

import re
import textwrap
import warnings
from functools import cache
from io import BytesIO, StringIO
from typing import Any

from matplotlib import figure as mpl
from matplotlib import font_manager, rc_context
from matplotlib.text import Text

_USUAL_FONT = "DejaVu Sans"


@cache
def _font_with(character: str) -> str:
    """The usual font, unless only another that is installed has this character."""
    fonts = sorted(font_manager.fontManager.ttflist, key=lambda font: (font.name != _USUAL_FONT, font.name))
    having = (font.name for font in fonts if "Last Resort" not in font.name and _has(font.fname, character))
    return next(having, _USUAL_FONT)


def _has(file: str, character: str) -> bool:
    return bool(font_manager.get_font(file).get_char_index(ord(character)))


def plain_text(name: str, width: int = 34) -> str:
    """Keeps a name from being read as maths, or as a legend entry to hide."""
    return textwrap.fill(name, width).replace("$", r"\$").replace("_", "\u200b_", name.startswith("_"))


class Figure(mpl.Figure):
    """A matplotlib figure that shows itself in a notebook, with no need for pyplot.

    The functions of `bgbench.report.plots` return one. Its `savefig` writes PDF, PNG or SVG.

    Args:
        width: Its width, in inches.
        height: Its height, in inches.

    Examples:
        >>> from bgbench.report import plots
        >>> plots.precision_recall("results").savefig("curves.pdf")
    """

    def __init__(self, width: float, height: float) -> None:
        super().__init__((width, height), layout="constrained")

    def draw(self, renderer: Any) -> None:
        for text in self.findobj(Text):
            if not text.get_text().isascii():
                text.set_fontfamily(
                    list(dict.fromkeys([_USUAL_FONT, *map(_font_with, text.get_text().replace("\n", ""))]))
                )
        super().draw(renderer)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):  # publishers refuse the default, Type 3
            super().savefig(*arguments, **options)

    def png(self, dpi: int = 100) -> bytes:
        """Draw the figure as a PNG.

        Args:
            dpi: Pixels to the inch.

        Returns:
            The bytes of the file.
        """
        buffer = BytesIO()
        self.savefig(buffer, format="png", dpi=dpi)
        return buffer.getvalue()

    _repr_png_ = png

    def inline_svg(self) -> str:
        """For HTML. The browser sets its text, and what is black takes the page's colour."""
        buffer = StringIO()
        with rc_context({"svg.fonttype": "none", "svg.hashsalt": "bgbench"}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")
            self.savefig(
                buffer, format="svg", transparent=True, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
            )
        svg = re.sub(
            r"<defs>\s*<style.*?</defs>", "", buffer.getvalue()[buffer.getvalue().index("<svg") :], count=1, flags=re.S
        )
        return re.sub(r"(stroke|fill): #000000", r"\1: currentColor", svg)
