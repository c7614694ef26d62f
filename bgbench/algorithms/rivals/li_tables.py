"""One pixel's table in Li's model: vectors in falling order of how often each was seen.

A table is `table[block, entry, field, lane]`. A vector is one colour or two, each packed into a whole number that
float32 holds exactly. After the entries comes a row for the table as a whole.
"""

from typing import NamedTuple

from bgbench.kernels.jit import inline
from bgbench.kernels.lanes import Value, any_lane, f32, to_float, to_int32, where, zeros_like

SEEN, AS_BACKGROUND, VECTOR = 0, 1, 2  # p, b, and the packed colours
PRIOR, TRAINED = 0, 1  # of the last row
_EMPTY, _TELLING, _MOST = f32(1e-10), f32(0.005), f32(0.9)
_ONE, _ZERO = f32(1), f32(0)


class Kind(NamedTuple):
    entries: int
    leading: int
    tolerance: int
    rates: tuple[Value, Value]  # untrained, and trained


@inline
def packed(colour: tuple[Value, Value, Value]) -> Value:
    return colour[0] * f32(65536) + colour[1] * f32(256) + colour[2]


@inline
def _gaps(table: Value, block: int, entry: int, vector: tuple[Value, ...]) -> tuple[Value, Value]:
    """The greatest gap between the components of `vector` and an entry's, and their sum."""
    greatest = total = to_int32(vector[0]) & 0
    for word in range(len(vector)):
        ours, theirs = to_int32(vector[word]), to_int32(table[block, entry, VECTOR + word, 0])
        for shift in (0, 8, 16):
            gap = abs(((ours >> shift) & 255) - ((theirs >> shift) & 255))
            greatest, total = max(greatest, gap), total + gap
    return greatest, total


@inline
def is_trained(table: Value, block: int, kind: Kind) -> Value:
    return table[block, kind.entries, TRAINED, 0] != _ZERO


@inline
def says_foreground(table: Value, block: int, kind: Kind, vector: tuple[Value, ...]) -> Value:
    """Bayes's rule, over the leading entries that match."""
    seen = as_background = zeros_like(vector[0])
    for entry in range(kind.leading):
        weight = table[block, entry, SEEN, 0]
        matches = (weight > _TELLING) & (_gaps(table, block, entry, vector)[0] <= kind.tolerance)
        seen += where(matches, weight, _ZERO)
        as_background += where(matches, table[block, entry, AS_BACKGROUND, 0], _ZERO)
    return f32(2) * table[block, kind.entries, PRIOR, 0] * as_background <= seen


@inline
def _fade_and_find(table: Value, block: int, kind: Kind, vector: tuple[Value, ...], fade: Value) -> tuple[Value, int]:
    """The nearest entry that matches, or -1; and how many entries any lane uses."""
    nearest = to_int32(fade) & 0
    found, nearest, used = nearest - 1, nearest + 9999, 0
    while used < kind.entries and any_lane(table[block, used, SEEN, 0] > _ZERO):
        seen, as_background = table[block, used, SEEN, 0] * fade, table[block, used, AS_BACKGROUND, 0] * fade
        table[block, used, SEEN, 0] = where(seen < _EMPTY, _ZERO, seen)
        table[block, used, AS_BACKGROUND, 0] = where(as_background < _EMPTY, _ZERO, as_background)
        greatest, total = _gaps(table, block, used, vector)
        better = (seen >= _EMPTY) & (greatest <= kind.tolerance) & (total < nearest)
        found, nearest, used = where(better, used, found), where(better, total, nearest), used + 1
    return found, used


@inline
def _settle(table: Value, block: int, kind: Kind, learns: Value, swaps_prior: bool) -> None:
    """Mark it as trained once it is. If foreground has come to rule it, the background has changed for good."""
    prior = table[block, kind.entries, PRIOR, 0]
    seen = as_background = zeros_like(prior)
    for entry in range(kind.leading):
        seen, as_background = seen + table[block, entry, SEEN, 0], as_background + table[block, entry, AS_BACKGROUND, 0]
    table[block, kind.entries, TRAINED, 0] = to_float(is_trained(table, block, kind) | (learns & (seen > _MOST)))
    changed = learns & (seen - prior * as_background > _MOST) & (prior < _ONE)
    if any_lane(changed):
        for entry in range(kind.leading):
            old = table[block, entry, AS_BACKGROUND, 0]
            new = (table[block, entry, SEEN, 0] - prior * old) / (_ONE - prior)
            table[block, entry, AS_BACKGROUND, 0] = where(changed, new, old)
        table[block, kind.entries, PRIOR, 0] = where(changed & swaps_prior, _ONE - prior, prior)


@inline
def learn(table: Value, block: int, kind: Kind, vector: tuple[Value, ...], learns: Value, background: Value) -> None:
    """Count `vector`, in the lanes where `learns`."""
    rate = where(learns, where(is_trained(table, block, kind), kind.rates[1], kind.rates[0]), _ZERO)
    gain = where(background, rate, _ZERO)
    prior = table[block, kind.entries, PRIOR, 0] * (_ONE - rate) + gain
    table[block, kind.entries, PRIOR, 0] = where(prior < _EMPTY, _ZERO, prior)
    found, used = _fade_and_find(table, block, kind, vector, _ONE - rate)
    last = min(used, kind.entries - 1)  # empty in every lane, unless the table is full
    place = where(learns, where(found < 0, last, found), -1)
    for entry in range(last, -1, -1):
        here = place == entry
        if not any_lane(here):
            continue
        new, old = here & (found < 0), here & (found == entry)
        seen = table[block, entry, SEEN, 0]
        table[block, entry, SEEN, 0] = seen = where(new, rate, where(old, seen + rate, seen))
        as_background = table[block, entry, AS_BACKGROUND, 0]
        table[block, entry, AS_BACKGROUND, 0] = where(new, rate, where(old, as_background + gain, as_background))
        for word in range(len(vector)):
            table[block, entry, VECTOR + word, 0] = where(new, vector[word], table[block, entry, VECTOR + word, 0])
        found = where(here, kind.entries, found)  # it has been counted
        if entry:
            rises = here & (seen >= table[block, entry - 1, SEEN, 0])
            place = where(rises, entry - 1, place)
            for field in range(VECTOR + len(vector)):
                lower, upper = table[block, entry, field, 0], table[block, entry - 1, field, 0]
                table[block, entry, field, 0] = where(rises, upper, lower)
                table[block, entry - 1, field, 0] = where(rises, lower, upper)
    _settle(table, block, kind, learns, len(vector) == 1)
