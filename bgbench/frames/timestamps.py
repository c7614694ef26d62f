"""Dates and times of day in file names."""

import calendar
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from functools import cache
from typing import NamedTuple

DAY = 86_400
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_FRACTION = r"(?:s?[.,](?P<fraction>\d+))?"
_HALF_OF_DAY = r"(?:[\s_-]?(?P<half>[ap])\.?m(?![a-z]))?"
_FULL_CLOCK = rf"(?P<hour>\d\d?)[-_.:h ](?P<minute>\d\d?)[-_.:m ](?P<second>\d\d?){_FRACTION}{_HALF_OF_DAY}"
_SHORT_CLOCK = rf"(?P<hour>\d\d)[-.:h](?P<minute>\d\d){_HALF_OF_DAY}"
_PACKED_CLOCK = rf"(?P<hour>\d\d)(?P<minute>\d\d)(?:(?P<second>\d\d)[.,]?(?P<fraction>\d+)?)?{_HALF_OF_DAY}"
_STOPWATCH = rf"(?P<minute>\d\d?)m(?:in)?[-_ ]?(?P<second>\d\d?){_FRACTION}"
_NOT_EPOCH = r"(?!\d{10}(?:\d{3})*(?!\d))"  # seconds since 1970 have ten digits
_BEFORE_CLOCK = r"\D{0,4}"


class Stamp(NamedTuple):
    """Stamps sort in order of capture."""

    seconds: Decimal
    tail: tuple[int, ...]  # the numbers after the time, such as a count within the second


class Timeline(NamedTuple):
    """One way to read every name of a folder as a time."""

    stamps: list[Stamp]
    dated: bool  # if not, the seconds start again at midnight


def _dates(year: str) -> Iterator[str]:
    for gap, digits in (("[-_. ]", r"\d\d?"), ("", r"\d\d")):
        month, day = rf"(?P<month>{digits}|(?:{'|'.join(_MONTHS)})[a-z]*)", f"(?P<day>{digits})"
        for fields in ((year, month, day), (day, month, year), (month, day, year)):
            yield gap.join(fields)


@cache
def _tiers() -> list[list[re.Pattern[str]]]:
    """From the most explicit forms to the least. Within a tier, only the order of day, month and year differs."""
    long, short = list(_dates(r"(?P<year>(?:19|20)\d\d)")), list(_dates(r"(?P<year>\d\d)"))
    clocks = _FULL_CLOCK, _SHORT_CLOCK, _PACKED_CLOCK
    tiers = [[date + _BEFORE_CLOCK + clock for date in long] for clock in clocks]
    tiers.append(long)
    tiers += [[date + r"\D{1,4}" + clock for date in short] for clock in clocks]
    tiers += [[clock] for clock in (_FULL_CLOCK, _SHORT_CLOCK, _STOPWATCH, _NOT_EPOCH + _PACKED_CLOCK)]
    return [[re.compile(rf"(?<!\d){form}(?!\d)", re.IGNORECASE) for form in tier] for tier in tiers]


def _seconds(fields: dict[str, str | None]) -> Decimal:
    """Raises ValueError if the fields are no time."""
    month = (fields.get("month") or "1").lower()
    year, day, hour, minute, second = (
        int(fields.get(name) or default)
        for name, default in (("year", 2000), ("day", 1), ("hour", 0), ("minute", 0), ("second", 0))
    )
    if half := fields.get("half"):
        hour = hour % 12 + (12 if half.lower() == "p" else 0)
    month_number = int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1
    moment = datetime(year if year > 99 else 2000 + year, month_number, day, hour, minute, second)
    whole = calendar.timegm(moment.timetuple())
    return Decimal(f"{whole if 'year' in fields else whole % DAY}.{fields.get('fraction') or 0}")


def _read_all(form: re.Pattern[str], stems: Sequence[str]) -> Timeline:
    """Raises ValueError unless all names have this form, and differ in nothing else that could name a camera."""
    stamps, surroundings = [], set()
    for stem in stems:
        match = form.search(stem)
        if match is None:
            raise ValueError
        tail = stem[match.end() :]
        surroundings.add((stem[: match.start()], *re.findall(r"[^\W\d_]+\d*", tail)))
        stamps.append(Stamp(_seconds(match.groupdict()), tuple(map(int, re.findall(r"\d+", tail)))))
    seconds = {stamp.seconds for stamp in stamps}
    if len(surroundings) > 1 or len(seconds) == 1 or len(set(stamps)) < len(stamps):
        raise ValueError
    return Timeline(stamps, "year" in form.groupindex)


def timelines(stems: Sequence[str]) -> list[Timeline]:
    """Each way in which all of these names are dates or times of day. Day and month can give more than one."""
    for tier in _tiers():
        found = []
        for form in tier:
            with suppress(ValueError):
                found.append(_read_all(form, stems))
        if found:
            return found
    return []


def decimal_seconds(stems: Sequence[str]) -> list[Decimal] | None:
    """The times in names such as `1305031102.975304`, which differ in nothing else."""
    matches = [re.fullmatch(r"(.*?)(\d+\.\d+|\d+)(\D*)", stem) for stem in stems]
    if not all(matches) or len({(match[1], match[3]) for match in matches if match}) > 1:
        return None
    seconds = [Decimal(match[2]) for match in matches if match]
    return seconds if len(set(seconds)) == len(seconds) and any(value % 1 for value in seconds) else None
