"""Brings the store up to date with a plan: what is done, what has only been renamed, and what is stale."""

import logging
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from bgbench.results.store import Record, Store
from bgbench.results.units import FileWatch, Unit
from bgbench.settings import catalog

log = logging.getLogger("bgbench")


@dataclass
class Findings:
    """What planning has found out."""

    planned: dict[str, Unit] = field(default_factory=dict)  # by key
    failed: list[Unit] = field(default_factory=list)  # before they could start
    listed: set[tuple[str, ...]] = field(default_factory=set)  # every `Unit.video` in the datasets, wanted or not
    broken: dict[tuple[str, ...], Path | None] = field(default_factory=dict)  # videos, with their dataset's root


class _Staleness:
    def __init__(self, findings: Findings) -> None:
        planned, self._broken, self._watch = findings.planned.values(), findings.broken, FileWatch()
        self._code = {(u.algorithm, u.origin, name): own for u in planned for name, own in u.code.items()}
        self._data = {(*unit.video, unit.location): unit.data_digest for unit in planned}
        self._places = {unit.place for unit in (*planned, *findings.failed)}
        self._cells: dict[tuple[object, ...], list[Unit]] = defaultdict(list)
        self._folds: dict[tuple[object, ...], set[str]] = defaultdict(set)
        for unit in planned:
            self._cells[_cell(unit)].append(unit)
            self._folds[_table_row(unit)].add(unit.folds_digest)

    def is_replaced(self, unit: Unit) -> bool:
        """By a newer result of the same row."""
        if unit.is_format_1:
            is_built_in = not unit.origin and catalog.has("algorithm", unit.algorithm)  # its defaults may be others now
            return any(is_built_in or same_row(unit, newer) for newer in self._cells[_cell(unit)])
        return unit.place in self._places

    def has_changed(self, unit: Unit) -> bool:
        """Its own code, data or files; or its folds, since one row must not mix two cross-validations."""
        if unit.is_format_1:
            return False
        if unit.video in self._broken and _lies_in(unit, self._broken[unit.video]):
            return True
        return (
            any(self._code.get((unit.algorithm, unit.origin, name), own) != own for name, own in unit.code.items())
            or self._data.get((*unit.video, unit.location), unit.data_digest) != unit.data_digest
            or unit.folds_digest not in self._folds.get(_table_row(unit), {unit.folds_digest})
            or bool(self._watch.changed_files(unit))
        )


def _lies_in(unit: Unit, root: Path | None) -> bool:
    return root is None or Path(unit.location).is_relative_to(root.parent if root.is_file() else root)


def _cell(unit: Unit) -> tuple[object, ...]:
    return *unit.video, unit.label, unit.origin, unit.seed, unit.selection


def _table_row(unit: Unit) -> tuple[object, ...]:
    return unit.dataset, unit.variant, unit.selection, unit.row


def same_row(older: Unit, newer: Unit) -> bool:
    """For an `older` unit of format 1, which kept only those settings of a user's class that were given.

    Of our own parts it kept all. Where one has other settings now, its rules have changed.
    """
    if not older.origin:
        return older.pooled or older.settings == newer.settings
    shared = older.settings.keys() & newer.settings.keys()
    return older.pooled or all(older.settings[name] == newer.settings[name] for name in shared)


def _follow_renames(store: Store, records: list[Record], findings: Findings) -> list[Record]:
    """Results of any method go with their data, when a folder has been renamed, moved or copied."""
    homes: dict[tuple[str, ...], dict[tuple[str, ...], Unit]] = defaultdict(dict)
    for unit in findings.planned.values():
        homes[unit.dataset, unit.variant, unit.data_digest][unit.video] = unit
    found = []
    for record in records:
        unit = record.unit
        namesakes = homes.get((unit.dataset, unit.variant, unit.data_digest), {})
        home = namesakes.get(unit.video)
        if home is None and unit.video not in findings.listed:
            home = next(iter(namesakes.values()), None)
        if home and (home.video, home.location) != (unit.video, unit.location):
            unit = replace(unit, category=home.category, sequence=home.sequence, location=home.location)
            record = store.refile(record, unit)
        found.append(record)
    return found


def bring_up_to_date(store: Store, findings: Findings) -> dict[str, Unit]:
    """Set aside what is stale, and return the units that stay. Nothing is deleted, so undoing an edit undoes this."""
    for key in findings.planned:
        store.bring_back(key)
    staleness, kept, changed = _Staleness(findings), {}, 0
    for record in _follow_renames(store, store.records(), findings):
        is_replaced = record.key not in findings.planned and staleness.is_replaced(record.unit)
        if is_replaced or (record.key not in findings.planned and staleness.has_changed(record.unit)):
            store.set_aside(record.key)
            changed += not is_replaced
        else:
            kept[record.key] = record.unit
    for key in findings.planned.keys() - kept.keys():
        store.discard_if_damaged(key)
    if changed:
        log.warning(
            f"{changed} other stored results came from older code or files, or from folds of other videos. "
            f"They are now in {store.superseded}, and return with the run that made them."
        )
    return kept
