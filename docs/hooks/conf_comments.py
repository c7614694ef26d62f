"""Reads the settings of a YAML file in conf/, each with the comment that explains it.

That comment stands at the end of the setting's first line, or on the lines directly above it. Comments that open the
file are about the whole of it.
"""

from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple, cast

import yaml

# These describe an entry, or name its parts. They are not for a user to tune.
_NOT_SETTINGS = ("_target_", "description", "obtain", "needs", "extra", "model", "refiner")


class Setting(NamedTuple):
    name: str
    default: str  # as the file spells it
    meaning: str  # empty if it has no comment
    is_group: bool = False  # it chooses a file from the folder of its name


def introduction(file: Path) -> str:
    """The comment at the top of a file."""
    opening = takewhile(_is_comment, file.read_text("utf-8").splitlines())
    return _joined([line for line in opening if "@package" not in line])


def settings_in(file: Path) -> list[Setting]:
    text = file.read_text("utf-8")
    lines, found = text.splitlines(), []
    document = cast(yaml.MappingNode, yaml.compose(text))
    for key, value in document.value:
        if key.value == "defaults":
            choices = [pair for entry in value.value if isinstance(entry, yaml.MappingNode) for pair in entry.value]
            found += [Setting(group.value, name.value, _comment(lines, group, name), True) for group, name in choices]
        elif key.value not in _NOT_SETTINGS:
            found += _settings_under(text, key, value)
    return found


def _settings_under(text: str, key: yaml.Node, value: yaml.Node, prefix: str = "") -> Iterator[Setting]:
    """A mapping is one setting, unless its members have comments of their own."""
    lines, name = text.splitlines(), prefix + key.value
    members = value.value if isinstance(value, yaml.MappingNode) and not value.flow_style else []
    if any(_comment(lines, *member) for member in members):
        for member, its_value in members:
            yield from _settings_under(text, member, its_value, f"{name}.")
    else:
        spelt = " " * value.start_mark.column + text[value.start_mark.index : value.end_mark.index]
        yield Setting(name, dedent(spelt).strip(), _comment(lines, key, value))


def _comment(lines: list[str], key: yaml.Node, value: yaml.Node) -> str:
    row = key.start_mark.line
    end = value.end_mark if value.end_mark.line == row else key.end_mark
    if beside := lines[row][end.column :].partition(" #")[2].strip():
        return beside
    above = list(takewhile(_is_comment, reversed(lines[:row])))
    opens_the_file = len(above) == row
    return "" if opens_the_file else _joined(above[::-1])


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


def _joined(comments: list[str]) -> str:
    return " ".join(line.strip().removeprefix("#").strip() for line in comments)
