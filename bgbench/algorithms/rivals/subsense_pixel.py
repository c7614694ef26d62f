"""SuBSENSE's decision for each pixel, and the feedback on its threshold and update rate."""

from typing import NamedTuple

import numpy as np

from bgbench.algorithms.parts import CERTAIN
from bgbench.algorithms.rivals import feedback, lbsp
from bgbench.algorithms.rivals.feedback import CHANGE, FACTOR, PERIOD, RAW, UNSTABLE, WAS_FOREGROUND
from bgbench.algorithms.rivals.samples import MARGIN
from bgbench.kernels.jit import inline, kernel
from bgbench.kernels.lanes import LANES, Value, count_bits, f32, to_float, to_int16, to_int32, where
from bgbench.kernels.threads import claim
from bgbench.kernels.views import blocked, wide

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
    pattern = feedback.pattern_limit(controls, y, x, rules.pattern_threshold)
    return colour >> 1 if rules.texture.grey else colour, pattern


@inline
def _note_change(planes: Value, previous: Value, controls: Value, y: int, x: int, rate: Value) -> Value:
    row, column = MARGIN + y, LANES + x
    colours = patterns = previous[y, 0, x] & 0
    for c in range(3):
        colours += abs(planes[row, c, column] - previous[y, c, x])
        patterns += count_bits(planes[row, lbsp.PATTERN + c, column] ^ previous[y, lbsp.PATTERN + c, x])
    for field in range(lbsp.FIELDS):
        previous[y, field, x] = planes[row, field, column]
    return feedback.follow(controls, y, CHANGE, x, _scaled(colours, patterns), rate)


@inline
def _scaled(colours: Value, patterns: Value) -> Value:
    return to_float(colours) * f32(0.5 / (3 * 255)) + to_float(patterns) * f32(0.5 / (3 * 16))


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

                unstable = feedback.note_stability(controls, wide(history), y, x, foreground, rules.rates)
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
                was_foreground = wide(history)[WAS_FOREGROUND, y, x] != 0
                steps = _ONE, where(was_foreground, f32(0.025), where(unstable, f32(0.05), _TENTH))
                feedback.steer(controls, wide(history), y, x, distance, foreground, rules.rates, rules.periods, steps)
