"""One pixel's mixture: its density and its update (section 2.1). Written for lanes and scalars alike.

The model is `mixture[slot, block, field, lane]`. A slot of weight 0 is free, and slots from `live` on are
free in every lane, so they are never read.
"""

import math
from typing import NamedTuple

import numpy as np

from bgbench.algorithms.colour import Colour
from bgbench.kernels.jit import inline
from bgbench.kernels.lanes import Value, any_lane, f32, sqrt, where, zeros_like
from bgbench.kernels.maths import LN2, advance, exp2, log2, uniform

WEIGHT, MEAN, SCATTER, FIELDS = 0, 1, 4, 7  # s, three μ, three σ²
ABSENT = f32(0.01)  # a component of this weight or less does not exist
_NEW = f32(-1)
_GAUSSIAN = f32(1 / math.sqrt(2 * math.pi))  # the Student-t's constant for large n, as the author uses


class Rules(NamedTuple):
    confidence_cap: np.float32
    concentration: np.float32
    sample_weight: np.float32
    min_weight: np.float32
    shake: np.float32  # sd mult, squared
    least_confidence: np.float32  # the cap itself, when start-up confidence is off
    component_cap: int


class Scene(NamedTuple):
    """What all pixels of a frame share."""

    mean: Colour  # Eq. 14
    variance: Colour  # Eq. 15
    gain: Value
    grey: bool


class Place(NamedTuple):
    block: int
    lane: int
    live: int


class Verdict(NamedTuple):
    odds: Value  # of background
    home: Value  # the slot drawn for the sample, or _NEW
    home_weight: Value
    largest_weight: Value
    victim: Value  # the slot that a new component would take


@inline
def student_t(x: Colour, weight: Value, mean: Colour, scatter: Colour, grey: bool) -> Value:
    """Eq. 8 and 10 with n = k = 1 + s. The channels share n, so one power serves them all."""
    n = weight + f32(1)
    shrink = n / (n + f32(1))
    d0, d1, d2 = x[0] - mean[0], x[1] - mean[1], x[2] - mean[2]
    volume, stretched = scatter[0], scatter[0] + shrink * d0 * d0
    sharpness = n * shrink * _GAUSSIAN * _GAUSSIAN
    if not grey:
        volume *= scatter[1] * scatter[2]
        stretched *= (scatter[1] + shrink * d1 * d1) * (scatter[2] + shrink * d2 * d2)
        sharpness *= sharpness * sharpness
    per_volume = f32(1) / volume
    return sqrt(sharpness * per_volume) * exp2((f32(-0.5) * n - f32(0.5)) * log2(stretched * per_volume))


@inline
def shake_variance(x: Value, north: Value, east: Value, south: Value, west: Value) -> Value:
    """Eq. 17, with its sign mended, in differences so that float32 is enough."""
    n, e, s, w = north - x, east - x, south - x, west - x  # twice the paper's h - x
    vertical, horizontal = n + s, e + w
    squares = n * n + e * e + s * s + w * w
    return squares * f32(1 / 24) - (vertical * vertical + horizontal * horizontal) * f32(1 / 64)


@inline
def shake_variances(x: Colour, north: Colour, east: Colour, south: Colour, west: Colour) -> Colour:
    return (
        shake_variance(x[0], north[0], east[0], south[0], west[0]),
        shake_variance(x[1], north[1], east[1], south[1], west[1]),
        shake_variance(x[2], north[2], east[2], south[2], west[2]),
    )


@inline
def read_three(mixture: Value, slot: int, at: Place, field: int) -> Colour:
    return (
        mixture[slot, at.block, field, at.lane],
        mixture[slot, at.block, field + 1, at.lane],
        mixture[slot, at.block, field + 2, at.lane],
    )


@inline
def _lit_mean(mixture: Value, slot: int, at: Place, gain: Value) -> Colour:
    mean = read_three(mixture, slot, at, MEAN)
    return min(mean[0] * gain, max(mean[0], f32(1))), mean[1], mean[2]


@inline
def strongest_mean(mixture: Value, at: Place) -> Colour:
    """Zero where the pixel has no component."""
    largest = first = second = third = zeros_like(mixture[0, at.block, WEIGHT, at.lane])
    for slot in range(at.live):
        weight, mean = mixture[slot, at.block, WEIGHT, at.lane], read_three(mixture, slot, at, MEAN)
        better = weight > largest
        largest = max(largest, weight)
        first = where(better, mean[0], first)
        second = where(better, mean[1], second)
        third = where(better, mean[2], third)
    return first, second, third


@inline
def judge(mixture: Value, at: Place, x: Colour, stream: Value, scene: Scene, rules: Rules) -> Verdict:
    """The odds of background (Eq. 9 to 12), and the Gibbs draw of a component for the sample."""
    total = rules.concentration * student_t(x, f32(0), scene.mean, scene.variance, scene.grey)
    all_weight = rules.concentration
    home_weight = largest = victim = zeros_like(total)
    home, smallest = victim + _NEW, f32(math.inf)
    for slot in range(at.live):
        weight = mixture[slot, at.block, WEIGHT, at.lane]
        mean, scatter = _lit_mean(mixture, slot, at, scene.gain), read_three(mixture, slot, at, SCATTER)
        share = where(weight > f32(0), weight * student_t(x, weight, mean, scatter, scene.grey), f32(0))
        total += share
        all_weight += weight
        largest = max(largest, weight)

        # Reservoir sampling: each slot replaces the draw so far with chance share / total.
        stream = advance(stream)
        drawn = uniform(stream) * total <= share
        home, home_weight = where(drawn, f32(slot), home), where(drawn, weight, home_weight)

        victim = where(weight < smallest, f32(slot), victim)
        smallest = min(smallest, weight)
    if at.live < rules.component_cap:
        victim = where(smallest > f32(0), f32(at.live), victim)
    confidence = max(largest, rules.least_confidence)  # section 2.4, bootstrapping
    odds = total * rules.confidence_cap / (all_weight * confidence)
    return Verdict(odds, home, home_weight, largest, victim)


@inline
def log_odds(verdict: Verdict) -> Value:
    return LN2 * log2(verdict.odds)


@inline
def update_weight(verdict: Verdict, rules: Rules) -> Value:
    return max(rules.sample_weight * verdict.odds / (verdict.odds + f32(1)), rules.min_weight)


@inline
def learn(
    mixture: Value,
    at: Place,
    x: Colour,
    shake: Colour,
    weight: Value,
    verdict: Verdict,
    scene: Scene,
    rules: Rules,
) -> int:
    """Add the sample to its component (Eq. 4 to 6 and 16), then cap confidence. Returns the new `live`."""
    born = (verdict.home == _NEW) & (weight > ABSENT)
    home = where(born, verdict.victim, verdict.home)
    fade = min(rules.confidence_cap / max(verdict.largest_weight, verdict.home_weight + weight), f32(1))
    live = 0
    for slot in range(at.live + int(any_lane(home == f32(at.live)))):
        chosen = home == f32(slot)
        fresh = chosen & born
        s = where(fresh, f32(0), mixture[slot, at.block, WEIGHT, at.lane])
        w = where(chosen, weight, f32(0))
        k = s + f32(1)
        step = w / (k + w)
        means = _lit_mean(mixture, slot, at, scene.gain)
        for c in range(3):
            prior = scene.variance[c]
            mean = where(fresh, scene.mean[c], means[c])
            scatter = where(fresh, prior, mixture[slot, at.block, SCATTER + c, at.lane])
            d = x[c] - mean
            scatter += w * rules.shake * shake[c] + k * step * d * d
            mixture[slot, at.block, MEAN + c, at.lane] = mean + step * d
            mixture[slot, at.block, SCATTER + c, at.lane] = prior + (scatter - prior) * fade
        s = (s + w) * fade
        mixture[slot, at.block, WEIGHT, at.lane] = where(s > ABSENT, s, f32(0))
        if any_lane(s > ABSENT):
            live = slot + 1
    return live
