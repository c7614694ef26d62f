"""PAWCS's words: a pixel's dictionary, its weights and order, and its seeding.

A word is `looks[block, slot, field, lane]`, in int16 like a sample of SuBSENSE, and `times[block, slot, field, lane]`.
"""

from typing import NamedTuple

import numpy as np

from bgbench.algorithms.colour import Colour
from bgbench.algorithms.rivals import feedback, lbsp
from bgbench.algorithms.rivals.samples import MARGIN
from bgbench.kernels.jit import inline, kernel
from bgbench.kernels.lanes import (
    LANES,
    Value,
    any_lane,
    count_bits,
    counting_from,
    f32,
    sqrt,
    to_float,
    to_int16,
    to_int32,
    where,
)
from bgbench.kernels.maths import random_stream, uniform
from bgbench.kernels.threads import claim
from bgbench.kernels.views import blocked, wide

COUNT, FIRST, LAST, TIMES = range(4)
_DRAWS = 98
_MOST_COUNT = 2**30


class Rules(NamedTuple):
    slots: int  # in use
    global_words: int
    now: int
    weight_offset: np.float32
    colour_threshold: np.float32
    pattern_threshold: int
    increment: int
    is_starting: bool
    is_moving: bool
    rates: feedback.Pair
    texture: lbsp.Texture
    key: np.uint32


class Words(NamedTuple):
    looks: Value
    times: Value
    block: int


class Look(NamedTuple):
    """Of a pixel or a word, in int16."""

    colour: Colour
    pattern: Colour


@inline
def look_at(planes: Value, y: int, x: int) -> Look:
    return Look(
        (planes[y, 0, x], planes[y, 1, x], planes[y, 2, x]), (planes[y, 3, x], planes[y, 4, x], planes[y, 5, x])
    )


@inline
def look_of(words: Words, slot: int) -> Look:
    at, block = words.looks, words.block
    return Look(
        (at[block, slot, 0, 0], at[block, slot, 1, 0], at[block, slot, 2, 0]),
        (at[block, slot, 3, 0], at[block, slot, 4, 0], at[block, slot, 5, 0]),
    )


@inline
def store(words: Words, slot: int, first: int, values: Colour, chosen: Value) -> None:
    for c in range(3):
        words.looks[words.block, slot, first + c, 0] = where(
            chosen, values[c], words.looks[words.block, slot, first + c, 0]
        )


@inline
def weight(words: Words, slot: int, rules: Rules) -> Value:
    at, block = words.times, words.block
    span = 2 * rules.now - at[block, slot, FIRST, 0] - at[block, slot, LAST, 0]
    return to_float(at[block, slot, COUNT, 0]) / (to_float(span) + rules.weight_offset)


@inline
def refresh(words: Words, slot: int, chosen: Value, increment: Value, rules: Rules) -> None:
    at, block = words.times, words.block
    at[block, slot, LAST, 0] = where(chosen, rules.now, at[block, slot, LAST, 0])
    count = at[block, slot, COUNT, 0]
    at[block, slot, COUNT, 0] = where(chosen, min(count + increment, _MOST_COUNT), count)


@inline
def replace(words: Words, slot: int, look: Look, chosen: Value, count: Value, rules: Rules) -> None:
    store(words, slot, 0, look.colour, chosen)
    store(words, slot, lbsp.PATTERN, look.pattern, chosen)
    at, block = words.times, words.block
    at[block, slot, COUNT, 0] = where(chosen, count, at[block, slot, COUNT, 0])
    for field in (FIRST, LAST):
        at[block, slot, field, 0] = where(chosen, rules.now, at[block, slot, field, 0])


@inline
def _swap(at: Value, block: int, slot: int, fields: int, chosen: Value) -> None:
    for field in range(fields):
        lower, upper = at[block, slot, field, 0], at[block, slot - 1, field, 0]
        at[block, slot, field, 0], at[block, slot - 1, field, 0] = (
            where(chosen, upper, lower),
            where(chosen, lower, upper),
        )


@inline
def bubble(words: Words, depth: int, rules: Rules) -> bool:
    """One pass over the first `depth` words, which sinks the lightest to the end. True if any moved."""
    lightest, moved = weight(words, 0, rules), False
    for slot in range(1, depth):
        own = weight(words, slot, rules)
        rises = own > lightest
        if any_lane(rises):
            _swap(words.looks, words.block, slot, lbsp.FIELDS, rises)
            _swap(words.times, words.block, slot, TIMES, rises)
            moved = True
        lightest = min(lightest, own)
    return moved


@inline
def colour_distances(pixel: Colour, word: Colour, grey: bool) -> tuple[Value, Value, Value]:
    """The one that is matched, and its two parts: the L1 distance, and the distortion."""
    r, g, b = to_float(pixel[0]), to_float(pixel[1]), to_float(pixel[2])
    u, v, w = to_float(word[0]), to_float(word[1]), to_float(word[2])
    gap = abs(r - u) + abs(g - v) + abs(b - w)
    if grey:
        return gap * f32(1 / 3), gap * f32(1 / 3), gap * f32(0)
    along = r * u + g * v + b * w
    distortion = sqrt(max(r * r + g * g + b * b - along * along / max(u * u + v * v + w * w, f32(1)), f32(0)))
    return f32(0.5) * gap + f32(4) * distortion, gap, distortion


@inline
def hamming(a: Colour, b: Colour) -> Value:
    return count_bits(a[0] ^ b[0]) + count_bits(a[1] ^ b[1]) + count_bits(a[2] ^ b[2])


@inline
def bits_in(pattern: Colour) -> Value:
    return count_bits(pattern[0]) + count_bits(pattern[1]) + count_bits(pattern[2])


@inline
def is_flat(pattern: Colour, grey: bool) -> Value:
    return bits_in(pattern) < (6 if grey else 4)


@inline
def limits(controls: Value, y: int, x: int, rules: Rules) -> tuple[Value, Value]:
    """C and P."""
    colour = to_float(to_int32(rules.colour_threshold * sqrt(controls[y, feedback.FACTOR, x])))
    scale = f32(0.5) if rules.texture.grey else f32(3)
    return scale * colour, 3 * feedback.pattern_limit(controls, y, x, rules.pattern_threshold)


@inline
def _sow(words: Words, look: Look, bounds: tuple[Value, Value], count: int, rules: Rules) -> None:
    """Count `look` for the first word that it matches. Failing that it takes the first empty place, or the last."""
    open_lanes = bounds[1] == bounds[1]
    for slot in range(rules.slots):
        word, empty = look_of(words, slot), words.times[words.block, slot, COUNT, 0] == 0
        near = colour_distances(look.colour, word.colour, rules.texture.grey)[0] <= bounds[0]
        matches = open_lanes & ~empty & near & (hamming(look.pattern, word.pattern) <= bounds[1])
        refresh(words, slot, matches, 1, rules)
        open_lanes &= ~matches
        takes = open_lanes & (empty | (slot == rules.slots - 1))
        if any_lane(takes):
            replace(words, slot, look, takes, count, rules)
        open_lanes &= ~takes
        if not any_lane(open_lanes):
            if slot == rules.slots - 1:
                bubble(words, rules.slots, rules)
            return


@inline
def _fill(words: Words, slots: int, colour_limit: Value, rules: Rules) -> None:
    """Each empty place gets an earlier word, made lighter or darker."""
    reach = colour_limit * (f32(0.5) if rules.texture.grey else f32(1 / 6))
    for slot in range(1, slots):
        key = random_stream(rules.key, words.block * slots + slot)
        source = int((np.int64(key) * slot) >> 32)
        offset = to_int16((f32(2) * uniform(random_stream(key, counting_from(0))) - f32(1)) * reach)
        (r, g, b), pattern = look_of(words, source)
        colour = min(max(r + offset, 0), 255), min(max(g + offset, 0), 255), min(max(b + offset, 0), 255)
        count = max(to_int32(to_float(words.times[words.block, source, COUNT, 0]) * f32(1 - slot / slots)), 1)
        replace(words, slot, Look(colour, pattern), words.times[words.block, slot, COUNT, 0] == 0, count, rules)


@kernel
def seed(
    bands: np.ndarray,
    planes: np.ndarray,
    controls: np.ndarray,
    offsets: np.ndarray,
    count: int,
    rules: Rules,
    looks: np.ndarray,
    times: np.ndarray,
) -> None:
    """Draw each pixel's words from those at `offsets`. A new word is counted `count` times."""
    width = controls.shape[2]
    for top, bottom in claim(bands):
        for y in range(top, bottom):
            for x in range(0, width, LANES):
                words = Words(blocked(looks, lbsp.FIELDS), blocked(times, TIMES), (y * width + x) // LANES)
                bounds = limits(wide(controls), y, x, rules)
                for draw in range(_DRAWS):
                    pick = (np.int64(random_stream(~rules.key, words.block * _DRAWS + draw)) * len(offsets)) >> 32
                    look = look_at(wide(planes), MARGIN + y + offsets[pick, 0], LANES + x + offsets[pick, 1])
                    _sow(words, look, bounds, count, rules)
                for _ in range(rules.slots):
                    if not bubble(words, rules.slots, rules):
                        break
                _fill(words, looks.shape[1], bounds[0], rules)
