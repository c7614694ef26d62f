"""Reads `key=value` words as Hydra's overrides.

Hydra's grammar has no place for `é`, `(`, `=` or `,` in an unquoted value, and real paths hold them. Settings that
are text are therefore taken as they stand, and all others go through Hydra's parser.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import (
    Glob,
    IntervalSweep,
    Override,
    OverrideType,
    Quote,
    QuotedString,
    RangeSweep,
    ValueType,
)
from hydra.errors import HydraException

from bgbench.errors import BgbenchError

MOST_JOBS = 100_000
_PATHS = "output|root|truth|silhouettes|weights|roi|dir|submitit_folder"
_IS_PATH = re.compile(rf"(.*\.)?({_PATHS})").fullmatch
_IS_TEXT = re.compile(rf"(.*\.)?({_PATHS}|name|pattern|order|frames|command|address|base)").fullmatch
_WORD = re.compile(r"(?P<sign>\+{0,2}|~)(?P<key>[\w./@-]+)(?:=(?P<text>.*))?", re.DOTALL)
_SWEEP_FUNCTION = re.compile(r"(range|glob|choice|sort|shuffle|interval|tag)\(")


@cache
def _parser() -> OverridesParser:
    return OverridesParser.create()


def parse_value(text: str) -> Override | None:
    """None if Hydra's grammar has no place for it."""
    try:
        return _parser().parse_override(f"key={text}")
    except HydraException:
        return None


def _plain(value: Any) -> Any:
    if isinstance(value, list | dict):
        return [_plain(v) for v in value] if isinstance(value, list) else {k: _plain(v) for k, v in value.items()}
    return value.text if isinstance(value, QuotedString) else value


def candidates(parsed: Override) -> list[Any]:
    """The values that an override stands for."""
    if isinstance(sweep := parsed.value(), IntervalSweep):
        raise BgbenchError("interval(...) is for bgbench tune. A sweep takes a list, or range(start,stop,step).")
    if isinstance(sweep, RangeSweep) and (not sweep.step or next(islice(sweep.range(), MOST_JOBS, None), None)):
        raise BgbenchError(f"{parsed.input_line} is too long: a sweep may have {MOST_JOBS:,} jobs.")
    return [_plain(v) for v in parsed.sweep_iterator()] if parsed.is_sweep_override() else [_plain(sweep)]


def quoted(text: str) -> str:
    """As Hydra's grammar wants it."""
    return QuotedString(text, Quote.single).with_quotes()


def key_of(word: str) -> str:
    match = _WORD.fullmatch(word)
    if not match or (match["text"] is None and match["sign"] != "~"):
        raise BgbenchError(f"Cannot read '{word}'. Write settings as key=value, and quote paths with spaces.")
    return match["key"]


def _unquoted(text: str) -> str:
    text = text.strip()
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        parsed = parse_value(text)
        return text[1:-1] if parsed is None or parsed.is_sweep_override() else str(parsed.value())
    return text


def literal(text: str) -> str:
    """So that OmegaConf takes nothing in it for an interpolation."""
    return text.replace("${", r"\${")


def _text(key: str, text: str, settings: Collection[str]) -> str | None:
    """`${...}` is an interpolation, unless it is part of a name that exists, or names no setting."""
    if text == "null":
        return None
    text = _unquoted(text)
    if "${" not in text:
        return text
    if _IS_PATH(key):
        exists = any("${" in place.name and place.exists() for place in (Path(text), *Path(text).parents))
        return literal(text) if exists else text
    heads = re.findall(r"\$\{([\w.]*:|\w*)", text)
    return text if all(head.endswith(":") or head in settings for head in heads) else literal(text)


def _values(
    key: str, text: str, sweeping: bool, settings: Collection[str], options: Callable[[], list[str]]
) -> list[Any]:
    if _IS_TEXT(key) and not (key.endswith(".command") and text.startswith("[")):
        may_sweep = sweeping and key in ("dataset.root", "algorithm.silhouettes") and not Path(text).exists()
        if not may_sweep or "${" in text:
            return [_text(key, text, settings)]
        parsed = parse_value(text) if text[:1] in "'\"" else None
        return [_text(key, str(part), settings) for part in (candidates(parsed) if parsed else text.split(","))]
    if key == "dataset.sequences" and text != "null" and not text.startswith("${"):
        lists = re.findall(r"\[(.*?)\](?=,\s*\[|$)", text) or (text.split(",") if sweeping else [text])
        names = r"""\s*('[^']*'|"[^"]*"|[^,]+)"""
        return [[literal(_unquoted(name)) for name in re.findall(names, part)] for part in lists]
    parsed = parse_value(text)
    if parsed is None:
        if _SWEEP_FUNCTION.match(text):
            raise BgbenchError(f"Cannot read {key}={text}. See Hydra's override syntax.")
        return [literal(_unquoted(text))]
    glob = parsed.value()
    return glob.filter(options()) if isinstance(glob, Glob) else candidates(parsed)


def axis(word: str, sweeping: bool, settings: Collection[str], options: Callable[[], list[str]]) -> list[Override]:
    """One override for each value that a word stands for.

    Args:
        word: Such as `seed=0,1`.
        sweeping: Whether commas between paths make a sweep.
        settings: The names of the command's settings.
        options: Gives the names that a `glob` chooses among.
    """
    key, match = key_of(word), _WORD.fullmatch(word)
    assert match
    sign, text = match["sign"], match["text"]
    if sign == "~":
        return [Override(OverrideType.DEL, key, None, None, input_line=word)]
    kind = OverrideType.FORCE_ADD if sign else OverrideType.CHANGE
    values = _values(key, text, sweeping, settings, options)
    if not values:
        raise BgbenchError(f"{word} matches nothing.")
    single = Override(kind, key, ValueType.ELEMENT, None, input_line=word)
    return [replace(single, _value=value) for value in values]


def as_word(override: Override) -> str:
    """For Hydra to parse again."""
    if override.is_delete():
        return f"~{override.key_or_group}"
    value = override.value()
    text = quoted(value) if isinstance(value, str) else override.get_value_element_as_str()
    return f"{'++' if override.is_force_add() else ''}{override.key_or_group}={text}"
