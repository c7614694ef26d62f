"""SuBSENSE's decision for each pixel, and the feedback on its threshold and update rate."""

from typing import NamedTuple

import numpy as np

from bgbench.algorithms.parts import CERTAIN
from bgbench.algorithms.rivals import lbsp
from bgbench.algorithms.rivals.samples import MARGIN
from bgbench.kernels.jit import inline, kernel
from bgbench.kernels.lanes import LANES, Value, count_bits, f32, to_float, to_int16, to_int32, where
from bgbench.kernels.threads import claim
from bgbench.kernels.views import blocked, wide

# A pixel's controls are `controls[y, field, x]`. Each running mean has a short span and, after it, a long one.
FACTOR, PERIOD, VARIATION, UNSTABLE, CHANGE, DISTANCE, RAW, FINAL, CONTROLS = 0, 1, 2, 3, 4, 5, 7, 9, 11
WAS_FOREGROUND, BLINKS = range(2)  # `history[field, y, x]`
OWN, NEAR, FAR, GHOST, CHANCES = range(5)
_ONE, _ZERO, _TENTH = f32(1), f32(0), f32(0.1)


class Rules(NamedTuple):
    colour_threshold: np.float32
    pattern_threshold: int
    matches: int
    rates: tuple[np.float32, np.float32]  # of the short and the long means
    periods: tuple[np.float32, np.float32]  # the bounds of T
    foreground_chance: np.float32  # that foreground is learned, after a reset
    spreads_far: bool
    texture: lbsp.Texture


@inline
def _limits(controls: Value, y: int, x: int, rules: Rules) -> tuple[Value, Value]:
    factor, unstable = controls[y, FACTOR, x], controls[y, UNSTABLE, x]
    colour = to_int16(min(rules.colour_threshold * (factor - f32(0.2) * (_ONE - unstable)), f32(1000)))
    pattern = (1 << min(to_int16(factor + f32(0.5)), 6)) + rules.pattern_threshold * (1 + to_int16(unstable))
    return colour >> 1 if rules.texture.grey else colour, pattern


@inline
def _follow(controls: Value, y: int, field: int, x: int, value: Value, rate: Value) -> Value:
    # The small constant keeps a mean of zeros from going denormal.
    mean = controls[y, field, x] + rate * (value + f32(1e-9) - controls[y, field, x])
    controls[y, field, x] = mean
    return mean


@inline
def _note_change(planes: Value, previous: Value, controls: Value, y: int, x: int, rate: Value) -> Value:
    row, column = MARGIN + y, LANES + x
    colours = patterns = previous[y, 0, x] & 0
    for c in range(3):
        colours += abs(planes[row, c, column] - previous[y, c, x])
        patterns += count_bits(planes[row, lbsp.PATTERN + c, column] ^ previous[y, lbsp.PATTERN + c, x])
    for field in range(lbsp.FIELDS):
        previous[y, field, x] = planes[row, field, column]
    return _follow(controls, y, CHANGE, x, _scaled(colours, patterns), rate)


@inline
def _scaled(colours: Value, patterns: Value) -> Value:
    return to_float(colours) * f32(0.5 / (3 * 255)) + to_float(patterns) * f32(0.5 / (3 * 16))


@inline
def _feed_back(
    controls: Value, history: Value, y: int, x: int, distance: Value, foreground: Value, rules: Rules
) -> None:
    factor, period, variation = controls[y, FACTOR, x], controls[y, PERIOD, x], controls[y, VARIATION, x]
    was_foreground, blinks = history[WAS_FOREGROUND, y, x] != 0, history[BLINKS, y, x] != 0
    short, long = (
        _follow(controls, y, DISTANCE, x, distance, rules.rates[0]),
        _follow(controls, y, DISTANCE + 1, x, distance, rules.rates[1]),
    )
    low, high = min(short, long), max(short, long)

    slower = was_foreground | (foreground & (low < _TENTH))
    period += where(slower, f32(0.5) / variation, f32(-0.25) * variation) / high
    controls[y, PERIOD, x] = min(max(period, rules.periods[0]), rules.periods[1])

    calming = where(was_foreground, f32(0.025), where(controls[y, UNSTABLE, x] > _ZERO, f32(0.05), _TENTH))
    variation = max(variation + where(blinks & (high > _TENTH), _ONE, -calming), _TENTH)
    controls[y, VARIATION, x] = variation

    target = (_ONE + low + low) * (_ONE + low + low)
    step = where(factor < target, variation - _TENTH, -_ONE / variation)
    controls[y, FACTOR, x] = max(factor + f32(0.01) * step, _ONE)


@kernel
def classify(
    bands: np.ndarray,
    planes: np.ndarray,
    samples: np.ndarray,
    previous: np.ndarray,
    control_planes: np.ndarray,
    history: np.ndarray,
    rules: Rules,
    learn: bool,
    chance_planes: np.ndarray,
    evidence: np.ndarray,
) -> None:
    width, bank = evidence.shape[1], blocked(samples, lbsp.FIELDS)
    frame, controls, chances = wide(planes), wide(control_planes), wide(chance_planes)
    for top, bottom in claim(bands):
        for y in range(top, bottom):
            for x in range(0, width, LANES):
                row, column, block = MARGIN + y, LANES + x, (y * width + x) // LANES
                limits = _limits(controls, y, x, rules)
                found = lbsp.match(frame, row, column, bank, len(samples), block, limits, rules.matches, rules.texture)
                foreground = found[0] < rules.matches
                wide(evidence)[y, x] = where(foreground, -CERTAIN, CERTAIN)
                if not learn:
                    continue

                unstable = controls[y, FACTOR, x] > f32(3)
                for span in range(2):
                    final = _follow(
                        controls, y, FINAL + span, x, to_float(wide(history)[WAS_FOREGROUND, y, x]), rules.rates[span]
                    )
                    unstable |= controls[y, RAW + span, x] - final > _TENTH
                    _follow(controls, y, RAW + span, x, to_float(foreground), rules.rates[span])
                controls[y, UNSTABLE, x] = to_float(unstable)

                whole_period = to_int32(controls[y, PERIOD, x] + f32(0.999))
                chance, far = (where(foreground, _ZERO, _ONE / to_float(whole_period)), unstable | rules.spreads_far)
                change = _note_change(frame, wide(previous), controls, y, x, rules.rates[0])
                ghost = (controls[y, RAW, x] > f32(0.995)) & (change < f32(0.01))
                chances[row, OWN, column] = where(foreground, rules.foreground_chance, chance)
                chances[row, NEAR, column] = where(far, _ZERO, chance)
                chances[row, FAR, column] = where(far & ~foreground, _ONE / to_float((whole_period >> 1) + 1), _ZERO)
                chances[row, GHOST, column] = where(ghost, _ONE / rules.periods[0], _ZERO)

                missing = to_float(rules.matches - found[0]) * (_ONE / f32(rules.matches))
                distance = min(_scaled(found[1], found[2]) + missing, _ONE)
                _feed_back(controls, wide(history), y, x, distance, foreground, rules)
