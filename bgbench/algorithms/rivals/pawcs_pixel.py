"""PAWCS's work at each pixel: its label, and what it tells its neighbours and the global words."""

from typing import NamedTuple

import numpy as np

from bgbench.algorithms.parts import CERTAIN
from bgbench.algorithms.rivals import feedback, lbsp
from bgbench.algorithms.rivals import pawcs_words as dictionary
from bgbench.algorithms.rivals.feedback import FACTOR, PERIOD, UNSTABLE, WAS_FOREGROUND
from bgbench.algorithms.rivals.pawcs_words import TIMES, Look, Rules, Words, colour_distances, hamming, is_flat
from bgbench.algorithms.rivals.samples import MARGIN
from bgbench.kernels.jit import inline, kernel
from bgbench.kernels.lanes import (
    LANES,
    Value,
    any_lane,
    counting_from,
    f32,
    to_float,
    to_int16,
    to_int32,
    where,
    zeros_like,
)
from bgbench.kernels.maths import advance, random_stream, uniform
from bgbench.kernels.threads import claim
from bgbench.kernels.views import blocked, doubled, wide

# What a pixel leaves in `notes[MARGIN + y, field, LANES + x]`.
GIVES = 0  # NEAR or FAR if it is to update a neighbour, or 0
NEEDED, COLOUR_LIMIT, PATTERN_LIMIT, CHANCE, SUPPORT = range(1, 6)  # W, C, P, 1/U and S
GLOBAL = 6  # the global word that it adds to, or NO_WORD or NEW_WORD
RELIT = 7  # 1 if one of its words has just followed the light
NOTES = 8
NEAR, FAR, NO_WORD, NEW_WORD = 1, 2, -1, -2
_UNKNOWN = f32(0.001)  # a pixel with less support becomes a word
_SORTING_PERIOD = 8  # frames between passes over words that no scan has reached
_ONE, _ZERO = f32(1), f32(0)


class Model(NamedTuple):
    planes: np.ndarray
    looks: np.ndarray
    times: np.ndarray
    controls: np.ndarray
    history: np.ndarray
    was_relit: np.ndarray  # with a margin, like the notes
    global_words: np.ndarray  # rows of a colour and a count of bits
    maps: np.ndarray  # [y // 2, global word, x // 2]


class Pixel(NamedTuple):
    y: int
    x: int
    look: Look
    flat: Value
    colour_limit: Value
    pattern_limit: Value
    needed: Value
    period: Value


@inline
def _increment(flat: Value, rules: Rules) -> Value:
    return to_int32(where(flat | rules.is_starting, f32(2 * rules.increment), f32(rules.increment)))


@inline
def _scan(
    model: Model, words: Words, at: Pixel, stream: Value, rules: Rules, learn: bool
) -> tuple[Value, Value, Value, int]:
    """The support S, the distance d of the matches, where a word followed the light, and the words looked at."""
    planes, row, column, lit = wide(model.planes), MARGIN + at.y, LANES + at.x, wide(model.was_relit)
    was_relit = lit[row, column - 1] + lit[row, column] + lit[row, column + 1] > _ZERO
    light_chance = _ONE / where(was_relit, to_float(to_int32(at.period) >> 1) + _ONE, at.period)
    may_follow = (at.flat | (wide(model.controls)[at.y, UNSTABLE, at.x] == _ZERO)) & learn
    counts = (wide(model.history)[WAS_FOREGROUND, at.y, at.x] == 0) | rules.is_moving
    support, relit, depth = zeros_like(at.needed), at.flat & False, 0
    least_gap = least_pattern = support + _ONE
    while depth < rules.slots and any_lane(support < at.needed):
        slot, depth = depth, depth + 1
        word = dictionary.look_of(words, slot)
        distance, gap, _ = colour_distances(at.look.colour, word.colour, rules.texture.grey)
        near = (support < at.needed) & (distance <= at.colour_limit)
        if not any_lane(near):
            continue
        own = hamming(at.look.pattern, word.pattern)
        about_word = (
            lbsp.pattern(planes, row, 0, column, word.colour[0], rules.texture),
            lbsp.pattern(planes, row, 1, column, word.colour[1], rules.texture),
            lbsp.pattern(planes, row, 2, column, word.colour[2], rules.texture),
        )
        patterns, stream = (own + hamming(about_word, word.pattern)) >> 1, advance(stream)
        follows = near & may_follow & (gap + gap >= at.colour_limit) & (own <= at.pattern_limit >> 1)
        follows &= uniform(stream) <= light_chance
        if any_lane(follows):
            dictionary.store(words, slot, 0, at.look.colour, follows)
            dictionary.store(words, slot, lbsp.PATTERN, at.look.pattern, follows)
            relit |= follows
        matches, weight = near & (patterns <= at.pattern_limit), dictionary.weight(words, slot, rules)
        support += where(matches, weight, _ZERO)
        if learn:
            dictionary.refresh(
                words, slot, matches, where(counts & (weight < _ONE), _increment(at.flat, rules), 0), rules
            )
        least_gap = where(matches, min(least_gap, gap * f32(1 / 255 if rules.texture.grey else 1 / 765)), least_gap)
        least_pattern = where(matches, min(least_pattern, to_float(patterns) * f32(1 / 48)), least_pattern)
    return support, max(least_gap, least_pattern), relit, depth


@inline
def _global_word(model: Model, at: Pixel, rules: Rules) -> tuple[Value, Value]:
    """Of those that match, the heaviest at this place, or NO_WORD; and its weight."""
    bits, found = dictionary.bits_in(at.look.pattern), zeros_like(at.needed) + f32(NO_WORD)
    heaviest, known = found, model.global_words
    for word in range(rules.global_words):
        alike = abs(bits - known[word, 3]) <= at.pattern_limit >> 2
        if any_lane(alike):
            colour, cell = (
                (known[word, 0], known[word, 1], known[word, 2]),
                doubled(model.maps)[at.y // 2, word, at.x // 2],
            )
            better = alike & (cell > heaviest)
            better &= colour_distances(at.look.colour, colour, rules.texture.grey)[0] <= at.colour_limit
            found, heaviest = where(better, f32(word), found), where(better, cell, heaviest)
    return found, max(heaviest, _ZERO)


@inline
def _pixel(model: Model, words: Words, y: int, x: int, rules: Rules) -> Pixel:
    controls, look = wide(model.controls), dictionary.look_at(wide(model.planes), MARGIN + y, LANES + x)
    flat, period = is_flat(look.pattern, rules.texture.grey), to_int32(controls[y, PERIOD, x] + f32(0.999))
    colour_limit, pattern_limit = dictionary.limits(controls, y, x, rules)
    needed = dictionary.weight(words, 0, rules) / (f32(2) * controls[y, FACTOR, x])
    return Pixel(
        y, x, look, flat, colour_limit, pattern_limit, needed, to_float(where(flat, (period + 1) >> 1, period))
    )


@inline
def _feed_back(model: Model, at: Pixel, distance: Value, foreground: Value, rules: Rules) -> None:
    controls, history = wide(model.controls), wide(model.history)
    feedback.note_stability(controls, history, at.y, at.x, foreground, rules.rates)
    calming = where(history[WAS_FOREGROUND, at.y, at.x] != 0, f32(0.05), f32(0.1))
    steps = f32(2 if rules.is_starting else 1), where(at.flat | rules.is_starting, f32(0.2), calming)
    feedback.steer(controls, history, at.y, at.x, distance, foreground, rules.rates, (_ONE, f32(256)), steps)


@kernel
def classify(
    bands: np.ndarray, model: Model, rules: Rules, learn: bool, note_planes: np.ndarray, evidence: np.ndarray
) -> None:
    width, notes = evidence.shape[1], wide(note_planes)
    for top, bottom in claim(bands):
        for y in range(top, bottom):
            for x in range(0, width, LANES):
                words = Words(blocked(model.looks, lbsp.FIELDS), blocked(model.times, TIMES), (y * width + x) // LANES)
                at, stream = (
                    _pixel(model, words, y, x, rules),
                    random_stream(rules.key, counting_from(words.block * LANES)),
                )
                support, distance, relit, depth = _scan(model, words, at, random_stream(stream, 1), rules, learn)
                foreground, chance = support < at.needed, _ONE / at.period
                is_known, asks = ~foreground, (uniform(stream) <= chance) | (foreground & at.flat)
                word = zeros_like(support) + f32(NO_WORD)
                if any_lane(asks):
                    word, cell = _global_word(model, at, rules)
                    foreground &= ~asks | (support + cell * where(at.flat, f32(0.5), f32(0.25)) < at.needed)
                wide(evidence)[y, x] = where(foreground, -CERTAIN, CERTAIN)
                if not learn:
                    continue

                is_due = (y + rules.now) % _SORTING_PERIOD == 0
                dictionary.bubble(words, rules.slots if is_due else min(depth + 1, rules.slots), rules)
                is_new = ~is_known & (support < _UNKNOWN)
                if any_lane(is_new):
                    dictionary.replace(words, rules.slots - 1, at.look, is_new, _increment(at.flat, rules), rules)
                _feed_back(
                    model, at, where(is_known, distance, max(distance, _ONE - support / at.needed)), foreground, rules
                )

                stream = advance(stream)
                word = where((word < _ZERO) & (uniform(stream) <= f32(0.5) * chance), f32(NEW_WORD), word)
                gives = (~foreground & (uniform(advance(stream)) <= chance)) | rules.is_moving
                row, column = MARGIN + y, LANES + x
                notes[row, GIVES, column] = where(gives, where(at.flat | rules.is_moving, f32(FAR), f32(NEAR)), _ZERO)
                notes[row, NEEDED, column], notes[row, SUPPORT, column] = at.needed, support
                notes[row, COLOUR_LIMIT, column] = at.colour_limit
                notes[row, PATTERN_LIMIT, column] = to_float(at.pattern_limit)
                notes[row, CHANCE, column], notes[row, RELIT, column] = chance, to_float(relit)
                notes[row, GLOBAL, column] = where(is_known & asks, word, f32(NO_WORD))


@inline
def _either(chosen: Value, first: tuple[Value, ...], second: tuple[Value, ...]) -> tuple[Value, Value, Value]:
    return where(chosen, first[0], second[0]), where(chosen, first[1], second[1]), where(chosen, first[2], second[2])


@inline
def _take(model: Model, words: Words, giver: Pixel, active: Value, stream: Value, rules: Rules) -> None:
    """Scan a neighbour's look against these words. Of `giver`, only y and x are the taker's."""
    grey, look = rules.texture.grey, giver.look
    own = dictionary.look_at(wide(model.planes), MARGIN + giver.y, LANES + giver.x).pattern
    apart, increment = hamming(look.pattern, own), _increment(giver.flat, rules)
    may_retry = giver.flat & (wide(model.history)[WAS_FOREGROUND, giver.y, giver.x] == 0)
    support = zeros_like(giver.needed)
    for slot in range(rules.slots):
        open_lanes = active & (support < giver.needed)
        if not any_lane(open_lanes):
            break
        word, stream = dictionary.look_of(words, slot), advance(stream)
        distance, _, distortion = colour_distances(look.colour, word.colour, grey)
        near, patterns = distance <= giver.colour_limit, hamming(look.pattern, word.pattern)
        matches = open_lanes & near & (patterns <= giver.pattern_limit)
        retries = open_lanes & ~matches & may_retry & ((uniform(stream) * giver.period <= _ONE) | rules.is_starting)
        by_colour = retries & near & (apart <= giver.pattern_limit >> 1)
        by_pattern = retries & ~by_colour & is_flat(own, grey) & (apart + patterns <= giver.pattern_limit)
        by_pattern &= (f32(4) * distortion <= giver.colour_limit) & (not grey)
        matches |= by_colour | by_pattern
        if any_lane(matches):
            weight = dictionary.weight(words, slot, rules)
            support += where(matches, weight, _ZERO)
            earned = where(is_flat(word.pattern, grey), increment + increment, increment)
            dictionary.refresh(words, slot, matches, where(weight < _ONE, earned, 0), rules)
            dictionary.store(words, slot, lbsp.PATTERN, look.pattern, by_colour)
            dictionary.store(words, slot, 0, look.colour, by_pattern)
    is_new = active & (support < _UNKNOWN)
    if any_lane(is_new):
        dictionary.bubble(words, rules.slots, rules)
        dictionary.replace(words, rules.slots - 1, look, is_new, increment, rules)


@kernel
def take_from_neighbours(
    bands: np.ndarray, model: Model, rules: Rules, near: np.ndarray, far: np.ndarray, note_planes: np.ndarray
) -> None:
    """Each block draws one of the `near` offsets and one of the `far`, and its pixels take from a giver there."""
    width, notes, planes = model.controls.shape[2], wide(note_planes), wide(model.planes)
    for top, bottom in claim(bands):
        for y in range(top, bottom):
            for x in range(0, width, LANES):
                block = (y * width + x) // LANES
                bits = random_stream(~rules.key, block)
                first, second = (np.int64(bits) * len(near)) >> 32, (np.int64(advance(bits)) * len(far)) >> 32
                y1, x1 = MARGIN + y + near[first, 0], LANES + x + near[first, 1]
                y2, x2 = MARGIN + y + far[second, 0], LANES + x + far[second, 1]
                is_near = notes[y1, GIVES, x1] == f32(NEAR)
                active = is_near | (notes[y2, GIVES, x2] == f32(FAR))
                if not any_lane(active):
                    continue
                one, other = dictionary.look_at(planes, y1, x1), dictionary.look_at(planes, y2, x2)
                look = Look(_either(is_near, one.colour, other.colour), _either(is_near, one.pattern, other.pattern))
                giver = Pixel(
                    y,
                    x,
                    look,
                    is_flat(look.pattern, rules.texture.grey),
                    where(is_near, notes[y1, COLOUR_LIMIT, x1], notes[y2, COLOUR_LIMIT, x2]),
                    to_int16(where(is_near, notes[y1, PATTERN_LIMIT, x1], notes[y2, PATTERN_LIMIT, x2])),
                    where(is_near, notes[y1, NEEDED, x1], notes[y2, NEEDED, x2]),
                    _ONE / where(is_near, notes[y1, CHANCE, x1], notes[y2, CHANCE, x2]),
                )
                words = Words(blocked(model.looks, lbsp.FIELDS), blocked(model.times, TIMES), block)
                _take(model, words, giver, active, random_stream(bits, counting_from(0)), rules)


@kernel
def add_to_maps(bands: np.ndarray, notes: np.ndarray, width: int, maps: np.ndarray) -> None:
    """A global word's cell gains the support of a pixel that matched it, if it has less."""
    for top, bottom in claim(bands):
        for y in range(top, bottom):
            for x in range(width):
                word, support = int(notes[MARGIN + y, GLOBAL, LANES + x]), notes[MARGIN + y, SUPPORT, LANES + x]
                if word >= 0 and maps[y // 2, word, x // 2] < support:
                    maps[y // 2, word, x // 2] += support


@kernel
def fade_maps(bands: np.ndarray, maps: np.ndarray, fading: np.ndarray, result: np.ndarray) -> None:
    """Multiply each map by `fading`, and blur it over 3×3 cells."""
    rows, count, columns = maps.shape
    sums = np.empty(columns + 2, np.float32)
    for top, bottom in claim(bands):
        for y in range(top, bottom):
            for word in range(count):
                sums[:] = 0
                for row in (max(y - 1, 0), y, min(y + 1, rows - 1)):
                    for x in range(columns):
                        sums[x + 1] += maps[row, word, x] * fading[row, x]
                sums[0], sums[-1] = sums[1], sums[-2]
                for x in range(columns):
                    mean = (sums[x] + sums[x + 1] + sums[x + 2]) * f32(1 / 9)
                    result[y, word, x] = mean if mean > f32(1e-12) else _ZERO
