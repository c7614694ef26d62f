"""The order in which a folder's frames were captured, from their names."""

import re
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from statistics import median_low
from typing import Any

from bgbench.errors import BgbenchError
from bgbench.frames import timestamps
from bgbench.frames.listing import stem_of
from bgbench.frames.numbering import (
    DIGITS,
    NumberedImages,
    by_counter,
    is_unbroken,
    regular_span,
    steadiness,
    varying_fields,
)
from bgbench.settings.words import natural_key

_REMEDY = (
    "For one stream of frames, set dataset.order (for segment, order) to 'name', "
    "or to the names' form as a time, such as '%d-%m-%Y_%H-%M-%S'."
)
_EPOCH = 10**8  # no video has this many frames, so a larger number is a time
_HAS_UNIT = re.compile(r"(?<![0-9.])[0-9]+_?[mun]?s(?:ec)?(?![a-z])").search
_SECONDS_AND_PART = re.compile(r"(.*?)(?<![0-9])1[0-9]{9}[-_][0-9]+(\D*)").fullmatch
_LARGEST_NUMBER = 10**18
_CLEAR_PAUSE = 10  # times any other, for the pause between the last frame and the first on a 24-hour dial


def in_order(folder: Path, names: Sequence[str], order: str = "auto") -> NumberedImages:
    """Number frames in order of capture.

    Args:
        folder: Where they are.
        names: Their file names, which all hold a number.
        order: "auto"; "name" for the natural order of the names; or a `strptime` format of the names.
    """
    stems = list(map(stem_of, names))
    if order == "name":
        return _by_keys(folder, names, [natural_key(stem) for stem in stems])
    if order != "auto":
        try:
            return _by_keys(folder, names, [datetime.strptime(stem, order) for stem in stems])
        except ValueError as error:
            raise BgbenchError(f"order must be auto, name, or the form of every name in {folder}: {error}.") from error
    columns = varying_fields(names)
    lone = sorted(columns[0]) if len(columns) == 1 else None
    keys = None if lone and is_unbroken(lone) else _times(folder, stems, lone)
    return _by_keys(folder, names, keys) if keys else by_counter(folder, names, _REMEDY)


def _by_keys(folder: Path, names: Sequence[str], keys: Sequence[Any]) -> NumberedImages:
    """Frames keep the one number in their names if it rises in this order. Otherwise they count from 0."""
    ordered = [name for _, name in sorted(zip(keys, names, strict=True))]
    columns = varying_fields(ordered)
    if len(columns) == 1 and columns[0][-1] < _LARGEST_NUMBER and all(a < b for a, b in pairwise(columns[0])):
        return NumberedImages(folder, dict(zip(columns[0], ordered, strict=True)), "time")
    return NumberedImages(folder, dict(enumerate(ordered)), "position")


def _times(folder: Path, stems: list[str], lone: list[int] | None) -> Sequence[Any] | None:
    """Keys to sort by, or None if the names hold a counter. `lone` is the only number that varies, if so."""
    if len(stems) < 2:
        return None
    lines = timestamps.timelines(stems)
    if not lines or (lone and _counts_frames(lone, lines[0], stems[0])):
        if _hold_plain_times(stems, lone):
            return [natural_key(stem) for stem in stems]
        if lone and len(set(map(len, stems))) == 1:  # as decimals too, these would be in this order
            return None
        seconds = timestamps.decimal_seconds(stems)
        # A counter of varying width has no leading zeros, and a steady step.
        is_counter = lone and steadiness(lone) > 0.5 and not any(re.search(r"\.0[0-9]", stem) for stem in stems)
        return seconds if seconds and not is_counter and not _restarts_a_counter(sorted(seconds)) else None
    keys = [line.stamps if line.dated else _across_midnight(folder, line.stamps) for line in lines]
    orders = {tuple(sorted(range(len(stems)), key=stamps.__getitem__)) for stamps in keys}
    if len(orders) > 1:
        raise BgbenchError(
            f"The dates in {folder}, such as {stems[0]}, give one order with the day first and another without. "
            + _REMEDY
        )
    tails = [stamp.tail[-1] for stamp in sorted(keys[0]) if stamp.tail]
    steps = [b - a for a, b in pairwise(tails)]
    has_running_counter = len(tails) == len(stems) and min(steps) > 0 and median_low(steps) == 1
    return None if has_running_counter else keys[0]


def _hold_plain_times(stems: list[str], lone: list[int] | None) -> bool:
    """Such as `1305031102975`, `1305031102_975304000` or `frame_1240ms`, whose natural order is that of capture."""
    if lone:
        return len(set(lone)) == len(lone) and (lone[0] >= _EPOCH or all(map(_HAS_UNIT, stems)))
    matches = list(map(_SECONDS_AND_PART, stems))
    return all(matches) and len({(match[1], match[2]) for match in matches if match}) == 1


def _counts_frames(numbers: list[int], line: timestamps.Timeline, stem: str) -> bool:
    """Whether numbers with a gap are a counter, though they could be a packed time such as 000130."""
    if any(len(field) <= 2 and int(field) in numbers for field in DIGITS.findall(stem)):
        return False  # one field of a clock that is written out
    if numbers[-1] < 100:
        return True
    if line.dated or len(regular_span(numbers)) == len(numbers):
        return False
    moments = sorted(float(stamp.seconds) for stamp in line.stamps)
    wraps = moments[-1] - moments[0] > timestamps.DAY - 3600 and len(numbers) < numbers[-1] / 2
    return not wraps and steadiness(moments) <= steadiness(numbers)


def _restarts_a_counter(seconds: list[Decimal]) -> bool:
    """`cam1.0001` to `cam2.0060` only look like decimals."""
    steps = [b - a for a, b in pairwise(seconds)]
    unit = Decimal(1).scaleb(min(int(value.as_tuple().exponent) for value in seconds))
    return median_low(steps) == unit and max(steps) > 100 * unit


def _across_midnight(folder: Path, stamps: list[timestamps.Stamp]) -> list[timestamps.Stamp]:
    """Times of day lie on a dial, and the recording starts after the one long pause on it."""
    times = sorted({stamp.seconds for stamp in stamps})
    overnight = times[0] + timestamps.DAY - times[-1]
    *shorter, (longest, start) = sorted((b - a, b) for a, b in pairwise(times))
    if overnight >= longest:
        return stamps
    if longest < timestamps.DAY / 2 and longest < _CLEAR_PAUSE * max([overnight, *(pause for pause, _ in shorter)]):
        raise BgbenchError(f"The times of day in {folder} do not show whether midnight lies among them. {_REMEDY}")
    return [s._replace(seconds=s.seconds + timestamps.DAY) if s.seconds < start else s for s in stamps]


def paired(folder: Path, names: Sequence[str], frames: NumberedImages | None) -> NumberedImages:
    """Number truth or masks as their frames are numbered.

    Args:
        folder: Where they are.
        names: Their file names, which all hold a number.
        frames: The frames, if they are files. A name that holds all the numbers of a frame's name belongs to it.
    """
    if not names or frames is None or (frames.kind == "counter" and len(names) > 1):
        return by_counter(folder, names)

    def fields(name: str) -> tuple[int, ...]:
        return tuple(map(int, DIGITS.findall(stem_of(name))))

    known = {fields(name): number for number, name in frames.names.items()}
    lengths = sorted(set(map(len, known)), reverse=True)
    found: dict[int, str] = {}
    strangers = []
    for name in names:
        own = fields(name)
        parts = (own[start : start + length] for length in lengths for start in range(len(own) - length + 1))
        number = next((known[part] for part in parts if part in known), None)
        if number is None:
            strangers.append(name)
        elif found.setdefault(number, name) != name:
            raise BgbenchError(f"{folder / found[number]} and {name} both belong to {frames[number]}. Remove one.")
    if not strangers:
        return NumberedImages(folder, dict(sorted(found.items())), "time" if frames.kind != "counter" else "counter")
    if found:
        raise BgbenchError(f"{folder / strangers[0]} belongs to no frame in {frames.folder}. Restore the frame.")
    return by_counter(folder, names)
