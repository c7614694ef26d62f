"""Frame numbers: finding the counter in file names, and naming the files that are missing."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

from bgbench.errors import BgbenchError
from bgbench.frames.listing import is_image, stem_of, visible_names

DIGITS = re.compile(r"[0-9]+")


@dataclass(frozen=True)
class NumberedImages(Mapping[int, Path]):
    """Paths are made on demand: for a long video, making and pickling them all would take seconds."""

    folder: Path
    names: dict[int, str]
    # What the numbers are. Only a gap in a counter is a lost file, and a position is in no file's name.
    kind: Literal["counter", "time", "position"] = "counter"

    def __getitem__(self, number: int) -> Path:
        return self.folder / self.names[number]

    def __contains__(self, number: object) -> bool:
        return number in self.names

    def __iter__(self) -> Iterator[int]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def only(self, numbers: Iterable[int]) -> "NumberedImages":
        return replace(self, names={n: self.names[n] for n in numbers if n in self.names})

    def files(self) -> list[str]:
        prefix = f"{self.folder}{os.sep}"
        return [prefix + name for name in self.names.values()]


def numbered_names(names: Iterable[str]) -> list[str]:
    """The images among `names` that have a number."""
    return [name for name in names if is_image(name) and DIGITS.search(stem_of(name))]


def numbered_images(folder: Path, wanted: Callable[[str], object] = bool) -> NumberedImages:
    """The images in `folder` whose name is `wanted`, by the counter in their names."""
    return by_counter(folder, numbered_names(filter(wanted, visible_names(folder))))


def varying_fields(names: Sequence[str]) -> list[list[int]]:
    """The numbers that differ among `names`, from left to right, each as its value in every name."""
    fields = [DIGITS.findall(stem_of(name)) for name in names]
    lengths = set(map(len, fields))
    places = range(min(lengths, default=0))
    if len(lengths) > 1:  # as with a hash in the name: the counter keeps its place from one end or the other
        places = range(-len(places), len(places))
    columns = []
    for place in places:
        column = [int(numbers[place]) for numbers in fields]
        if min(column) < max(column) and column not in columns:
            columns.append(column)
    return columns


def by_counter(folder: Path, names: Sequence[str], remedy: str = "Rename them.") -> NumberedImages:
    """`names`, which all hold a number, by the one number that counts them."""
    if not names:
        return NumberedImages(folder, {})
    columns = varying_fields(names) or [[int(DIGITS.findall(stem_of(name))[-1]) for name in names]]
    unique = [column for column in columns if len(set(column)) == len(names)]
    if not unique:
        raise _doubled(folder, names, columns, remedy)
    counters = [column for column in unique if is_unbroken(sorted(column))]
    if counters and counters[0] is columns[0]:  # it leads, so what follows it cannot outrank it
        counters = counters[:1]
    # The seconds of a clock can pass for a counter, but the slower numbers before them then contradict it.
    slower = (
        [column for column in columns[: columns.index(counters[0])] if 2 * len(set(column)) <= len(names)]
        if counters
        else []
    )
    rivals: list[Any] = [*counters, list(zip(*slower, counters[0], strict=True))] if counters else []
    rivals = rivals or [*unique, list(zip(*columns, strict=True))]
    if len({tuple(sorted(range(len(names)), key=rival.__getitem__)) for rival in rivals}) > 1:
        raise BgbenchError(
            f"The numbers in the names in {folder}, such as {names[0]} and {names[-1]}, give two different orders. "
            + remedy
        )
    numbers = min(reversed(counters or unique), key=lambda column: max(column) - min(column))
    return NumberedImages(folder, dict(sorted(zip(numbers, names, strict=True))))


def _doubled(folder: Path, names: Sequence[str], columns: list[list[int]], remedy: str) -> BgbenchError:
    numbers = max(reversed(columns), key=lambda column: len(set(column)))
    number = Counter(numbers).most_common(1)[0][0]
    first, second, *_ = (name for name, own in zip(names, numbers, strict=True) if own == number)
    pattern = re.sub(rf"(?<![0-9])0*{number}(?![0-9])(?!.*(?<![0-9])0*{number}(?![0-9]))", "*", second)
    return BgbenchError(
        f"{folder / first} and {second} are both frame {number}. "
        f"Remove one, or choose between them with a pattern such as '{pattern}'. {remedy}"
    )


def require(images: Mapping[int, Path], numbers: Iterable[int], folder: Path, what: str, remedy: str) -> None:
    """Raise, naming the file, if one of `numbers` has no image. `what` is the word for one, such as "mask"."""
    missing = [number for number in numbers if number not in images]
    if not missing:
        return
    name = f"{what} {missing[0]} in {folder}"
    if images and getattr(images, "kind", "counter") == "counter":
        number, sibling = next(iter(images.items()))
        for field in DIGITS.finditer(sibling.stem):
            if int(field[0]) == number:
                stem = (
                    sibling.stem[: field.start()] + str(missing[0]).zfill(len(field[0])) + sibling.stem[field.end() :]
                )
                name = f"{sibling.with_stem(stem)} ({what} {missing[0]})"
    more = f", with {len(missing) - 1} more" if len(missing) > 1 else ""
    raise BgbenchError(f"{name} is missing{more}. {remedy}")


def steadiness(numbers: Sequence[float]) -> float:
    """The share of the steps between rising numbers that are the most common step."""
    steps = Counter(b - a for a, b in pairwise(numbers))
    return max(steps.values()) / steps.total() if steps else 1.0


def is_unbroken(numbers: Sequence[int]) -> bool:
    return steadiness(numbers) == 1


def regular_span(numbers: Sequence[int]) -> Sequence[int]:
    """The numbers that should be there if these keep a steady step; themselves if, like times, they do not."""
    steps = Counter(b - a for a, b in pairwise(numbers))
    step = min(steps, default=0)
    span = numbers[-1] - numbers[0] if numbers else 0
    if not steps or 2 * steps[step] < steps.total() or any(other % step for other in steps) or span > 1e7 * step:
        return numbers
    return range(numbers[0], numbers[-1] + 1, step)
