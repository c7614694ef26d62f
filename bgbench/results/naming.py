"""Names for rows and videos that would otherwise be called alike."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePath

from bgbench.results.units import Unit
from bgbench.results.upkeep import same_row
from bgbench.settings.parameters import spelt_out


def distinct_labels(units: Sequence[Unit]) -> list[str]:
    """Each unit's label, with whatever sets its row apart from others of that label."""
    namesakes: dict[str, list[Unit]] = defaultdict(list)

    def place_of(unit: Unit) -> int:
        """Among the rows of its label."""
        rows = namesakes[unit.label]
        for place, row in enumerate(rows):
            if row.origin == unit.origin and (
                row.pooled or row.settings == unit.settings or (unit.is_format_1 and same_row(unit, row))
            ):
                return place
        rows.append(unit)
        return len(rows) - 1

    places = {id(unit): place_of(unit) for unit in sorted(units, key=lambda unit: unit.is_format_1)}
    names = {label: [_told_apart(row, rows) for row in rows] for label, rows in namesakes.items()}
    return [names[unit.label][places[id(unit)]] for unit in units]


def _told_apart(row: Unit, rows: list[Unit]) -> str:
    peers = [other for other in rows if other.is_format_1 == row.is_format_1]
    kin = [other for other in peers if other.origin == row.origin]
    differing = {k: v for k, v in row.settings.items() if any(other.settings.get(k, ...) != v for other in kin)}
    origin = f"({row.origin})" if row.origin and len(kin) < len(peers) else ""
    release = "(from 0.1.0)" if row.is_format_1 and len(peers) < len(rows) else ""
    return " ".join(filter(None, (row.label, spelt_out(differing), origin, release)))


def distinct_sequences(units: Sequence[Unit]) -> list[str]:
    """Each unit's sequence, with the folders that set it apart from another site's of the same name."""
    locations: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for unit in units:
        locations[unit.video] |= {unit.location} - {""}
    names: dict[tuple[object, str], str] = {}
    for video, places in locations.items():
        if len(places) > 1:
            parts = {place: PurePath(place).parts for place in places}
            common = set.intersection(*map(set, parts.values()))
            own = {place: "/".join(dict.fromkeys(p for p in parts[place] if p not in common)) for place in places}
            is_clear = len(set(own.values())) == len(own)
            names |= {(video, place): f"{video[-1]} ({own[place] if is_clear else place})" for place in places}
    return [names.get((unit.video, unit.location), unit.sequence) for unit in units]
