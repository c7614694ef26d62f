"""Frame numbers: finding them in file names, and reading and writing ranges of them."""

import os
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path

from bgbench.errors import BgbenchError
from bgbench.frames.images import IMAGE_SUFFIXES

_NUMBER = re.compile(r"[0-9]+")
_OPEN_END = 10**18


@dataclass(frozen=True)
class NumberedImages(Mapping[int, Path]):
    """Paths are made on demand: for a long video, making and pickling them all would take seconds."""

    folder: Path
    names: dict[int, str]

    def __getitem__(self, number: int) -> Path:
        return self.folder / self.names[number]

    def __contains__(self, number: object) -> bool:
        return number in self.names

    def __iter__(self) -> Iterator[int]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def only(self, numbers: Iterable[int]) -> "NumberedImages":
        return NumberedImages(self.folder, {n: self.names[n] for n in numbers if n in self.names})

    def files(self) -> list[str]:
        prefix = f"{self.folder}{os.sep}"
        return [prefix + name for name in self.names.values()]


def visible_names(folder: Path) -> list[str]:
    return sorted(name for name in os.listdir(folder) if not name.startswith((".", "__MACOSX")))  # noqa: PTH208


def numbered_images(folder: Path, wanted: Callable[[str], object] = bool) -> NumberedImages:
    """Images whose name is `wanted`, in order of the last number in the name that varies."""
    found = []
    for name in visible_names(folder):
        stem, _, suffix = name.rpartition(".")
        if suffix.lower() in IMAGE_SUFFIXES and wanted(name) and (numbers := _NUMBER.findall(stem)):
            found.append((name, numbers))
    shared = min((len(numbers) for _, numbers in found), default=0)
    place = next((i for i in range(1, shared + 1) if len({numbers[-i] for _, numbers in found}) > 1), 1)
    names: dict[int, str] = {}
    for name, numbers in found:
        first = names.setdefault(number := int(numbers[-place]), name)
        if first != name:
            pattern = _NUMBER.sub("*", name) if place > 1 else _with_number(Path(name), "*").name
            raise BgbenchError(
                f"{folder / first} and {name} are both frame {number}. "
                f"Remove one, or choose between them with a pattern such as '{pattern}'."
            )
    return NumberedImages(folder, dict(sorted(names.items())))


def _with_number(path: Path, text: str) -> Path:
    return path.with_stem(re.sub(r"[0-9]+(?=[^0-9]*$)", text, path.stem))


def require(images: Mapping[int, Path], numbers: Iterable[int], folder: Path, what: str, remedy: str) -> None:
    missing = [number for number in numbers if number not in images]
    if not missing:
        return
    name = f"{what} {missing[0]} in {folder}"
    if images:
        sibling = next(iter(images.values()))
        padded = str(missing[0]).zfill(len(_NUMBER.findall(sibling.stem)[-1]))
        name = f"{_with_number(sibling, padded)} ({what} {missing[0]})"
    more = f", with {len(missing) - 1} more" if len(missing) > 1 else ""
    raise BgbenchError(f"{name} is missing{more}. {remedy}")


def regular_span(numbers: Sequence[int]) -> Sequence[int]:
    """The numbers that should be there if these keep a steady step; themselves if, like times, they do not."""
    steps = Counter(b - a for a, b in pairwise(numbers))
    step = min(steps, default=0)
    span = numbers[-1] - numbers[0] if numbers else 0
    if not steps or 2 * steps[step] < steps.total() or any(other % step for other in steps) or span > 1e7 * step:
        return numbers
    return range(numbers[0], numbers[-1] + 1, step)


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
            text = Path(text).expanduser().read_text("utf-8-sig", "replace")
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
