"""Ranges of frame numbers, as people type and read them."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from bgbench.errors import BgbenchError
from bgbench.frames.listing import read_text

_OPEN_END = 10**18


def format_ranges(numbers: Iterable[int]) -> str:
    runs = ([number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return " ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


@dataclass(frozen=True)
class Selection:
    """Frames to score, as ranges with both ends included."""

    ranges: tuple[range, ...]

    @classmethod
    def parse(cls, value: object) -> "Selection":
        """From `1201-1400`, `[5, 9, 20-30]`, `900-`, a Python range or list, or a file of such numbers."""
        if isinstance(value, Iterable) and not isinstance(value, str):
            value = " ".join(map(str, value))
        text = str(value)
        if re.search(r"[^0-9\s,;:.\[\]–-]", text) and Path(text).expanduser().is_file():
            text = read_text(Path(text).expanduser())
        text = re.sub(r"[ \t]*(?:[-–:]|\.\.)[ \t]*", "-", text)
        spans = []
        for word in re.findall(r"[^\s,;\[\]\"']+", text) or [""]:
            match = re.fullmatch(r"([0-9]+)(-([0-9]*))?", word)
            if not match or (match[3] and int(match[3]) < int(match[1])):
                raise BgbenchError(
                    f"frames: cannot read '{word[:80]}'. Give numbers and ranges, such as 1201-1400 or "
                    "[5,9,20-30], or an existing file that holds only those."
                )
            spans.append((int(match[1]), int(match[3] or (_OPEN_END if match[2] else match[1])) + 1))
        merged: list[range] = []
        for start, stop in sorted(spans):
            if merged and start <= merged[-1].stop:
                start, stop = merged[-1].start, max(stop, merged.pop().stop)
            merged.append(range(start, stop))
        return cls(tuple(merged))

    def __contains__(self, number: int) -> bool:
        return number in self.ranges[bisect_right(self.ranges, number, key=lambda span: span.start) - 1]

    def __str__(self) -> str:
        return " ".join(
            str(span[0]) if len(span) == 1 else f"{span[0]}-{span[-1] if span[-1] < _OPEN_END else ''}"
            for span in self.ranges
        )
