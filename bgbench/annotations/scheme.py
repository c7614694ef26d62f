"""A scheme says what each ink of a sequence's truth or masks stands for."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from bgbench import labels
from bgbench.annotations.inks import COLOUR_BITS, DEEP, FLOAT, OPAQUE, Drawing, channels, ink, palette_index, spell_ink

Rule = Literal["cdnet", "binary", "ids", "nonzero", "alpha", "levels"]
BLACK, WHITE, VOID_ID = ink(0, 0, 0), ink(255, 255, 255), 255
_WORDS = {
    "cdnet": "255 is foreground, 0 and 50 (shadow) are background, and 85 and 170 are not scored",
    "binary": "above 127 is foreground",
    "ids": "object ids, where 0 is background and {void} is not scored",
    "nonzero": "all that is not black is foreground",
    "alpha": "all that is not transparent is foreground",
    "levels": "each level is a probability, and above 127 is foreground",
}


@dataclass(frozen=True)
class Scheme:
    rule: Rule
    by_index: bool = False  # a palette's indices count, and its colours do not
    clear_below: int = 0  # a pixel with less alpha than this counts as black
    deep_white: int = 255  # the level of a 16-bit or float file that stands for 255
    void: int = VOID_ID
    background: tuple[int, ...] = ()  # inks, whatever the rule says of them
    ignored: tuple[int, ...] = ()

    def colours(self, inks: np.ndarray) -> np.ndarray:
        """As opaque colours, in which an index or a deep level is a grey."""
        colours = np.where(inks & OPAQUE < self.clear_below, BLACK, inks & COLOUR_BITS | OPAQUE)
        grey = np.minimum(self.levels(inks), 255)
        return np.where(
            (inks & DEEP > 0) | (self.by_index & (palette_index(inks) >= 0)), ink(grey, grey, grey), colours
        )

    def levels(self, inks: np.ndarray) -> np.ndarray:
        """A colour takes its largest channel, so that red counts as set. Deep ids stay as they are."""
        levels = np.where(inks & OPAQUE < self.clear_below, 0, channels(inks)[:3].max(axis=0))
        if self.by_index:
            levels = np.where(palette_index(inks) >= 0, palette_index(inks), levels)
        return np.where(inks & DEEP, np.rint((inks & COLOUR_BITS) * (255 / self.deep_white)).astype(np.int64), levels)

    def meaning(self, inks: np.ndarray) -> np.ndarray:
        """The level of `bgbench.labels` for each ink."""
        levels = self.levels(inks)
        if self.rule in ("cdnet", "levels"):
            found = np.minimum(levels, 255)
        elif self.rule == "alpha":
            found = labels.FOREGROUND * (inks & OPAQUE >= self.clear_below)
        else:
            found = labels.FOREGROUND * (levels > (127 if self.rule == "binary" else 0))
        if self.rule == "ids":
            found[levels == self.void] = labels.UNKNOWN
        if self.background or self.ignored:
            colours = self.colours(inks)
            found[np.isin(colours, self.background)] = labels.BACKGROUND
            found[np.isin(colours, self.ignored)] = labels.UNKNOWN
        return found.astype(np.uint8)

    def read(self, drawing: Drawing) -> np.ndarray:
        """The drawing as uint8, in the levels of `bgbench.labels`."""
        if drawing.table is None:
            return drawing.translated(self.meaning)
        return drawing.translated(lambda table: _table_meaning(self, table.tobytes()))

    def __str__(self) -> str:
        words = [_WORDS[self.rule].format(void=self.void)]
        if self.by_index:
            words[0] = f"by palette index: {words[0]}"
        if self.clear_below and self.rule != "alpha":
            words.append("what is transparent is background")
        if self.background:
            words.append(f"background: {', '.join(map(spell_ink, self.background))}")
        if self.ignored:
            words.append(f"not scored: {', '.join(map(spell_ink, self.ignored))}")
        return "; ".join(words)


@lru_cache(maxsize=16)
def _table_meaning(scheme: Scheme, table: bytes) -> np.ndarray:
    """Nearly all files of a sequence share one palette."""
    return scheme.meaning(np.frombuffer(table, np.int64))


def deep_white(inks: np.ndarray) -> int:
    """The level that stands for white among these inks of 16-bit or float files. Ids are left as they are."""
    deep = inks[inks & DEEP > 0]
    values = deep & COLOUR_BITS
    if values.max(initial=0) <= 255:
        return 255
    if (deep & FLOAT).any():
        return 255 * 255
    is_ramp = len(values) > 256 or np.count_nonzero(values > 32767) > 1
    return 65535 if values.max() <= 65535 and (is_ramp or not (values % 257).any()) else 255
