"""Names and numbers as people read them."""

import re

_DIGITS = re.compile(r"[0-9]+")


def natural_key(name: str) -> list[tuple[str, int]]:
    """For sorting, so that `clip2` comes before `Clip10`."""
    return [*zip(_DIGITS.split(name.casefold()), [*map(int, _DIGITS.findall(name)), -1], strict=True)]


def counted(count: int, noun: str) -> str:
    """As in `1 video` and `2 videos`."""
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"
