"""One pixel's mixture: its density and its update (section 2.1). Written for lanes and scalars alike.

The model is `mixture[slot, block, field, lane]`. A slot of weight 0 is free, and slots from `live` on are
free in every lane, so they are never read.
"""

import math
from typing import NamedTuple

import numpy as np

from bgbench.algorithms.colour import NEUTRAL, Colour
from bgbench.kernels.jit import inline
from bgbench.kernels.lanes import Value, any_lane, f32, sqrt, where, zeros_like
from bgbench.kernels.maths import LN2, advance, log2, uniform

WEIGHT, MEAN, SCATTER, FIELDS = 0, 1, 4, 7  # s, three μ, three σ²
ABSENT = f32(0.01)  # a component of this weight or less does not exist
MOST_COMPONENTS = 64
_NEW = f32(-1)
_UNKNOWN_CHROMA = f32(0.05)
_PER_CLEAR_COLOUR = f32(1 / 0.04**2)  # chroma times luminance. It is a gap of some 35 levels between channels
_FAINT = f32(0.25)
_GAUSSIAN = f32(1 / math.sqrt(2 * math.pi))  # the Student-t's constant for large n, as the author uses


class Rules(NamedTuple):
    confidence_cap: np.float32
    concentration: np.float32
    sample_weight: np.float32
    min_weight: np.float32
    shake: np.float32  # sd mult, squared
    least_confidence: np.float32  # the cap itself, when start-up confidence is off
    component_cap: int
    held_weight: np.float32 = f32(1)  # multiplies the update of pixels that are held back
    chroma_noise: np.float32 = f32(0)  # the variance of chroma at unit luminance
    darkest: np.float32 = f32(1)  # below this luminance, chroma is amplified no further


class Scene(NamedTuple):
    """What all pixels of a frame share."""

    mean: Colour  # Eq. 14
    variance: Colour  # Eq. 15
    gain: Value
    grey: bool


class Place(NamedTuple):
    block: int
    lane: int
    live: Value


class Sample(NamedTuple):
    colour: Colour
    shake: Colour  # its variance under camera shake


class Verdict(NamedTuple):
    odds: Value  # of background
    home: Value  # the slot drawn for the sample, or _NEW
    home_weight: Value
    largest_weight: Value
    victim: Value  # the slot that a new component would take


@inline
def peak_and_stretch(x: Colour, n: Value, mean: Colour, scatter: Colour, grey: bool) -> tuple[Value, Value]:
    """Eq. 8 and 10 are peak · stretch^(-(n + 1) / 2): the channels share n = k, so one power serves them all."""
    shrink = n / (n + f32(1))
    d0, d1, d2 = x[0] - mean[0], x[1] - mean[1], x[2] - mean[2]
    volume, stretched = scatter[0], scatter[0] + shrink * d0 * d0
    sharpness = n * shrink * (_GAUSSIAN * _GAUSSIAN)
    if not grey:
        volume *= scatter[1] * scatter[2]
        stretched *= (scatter[1] + shrink * d1 * d1) * (scatter[2] + shrink * d2 * d2)
        sharpness *= sharpness * sharpness
    per_volume = f32(1) / volume
    return sqrt(sharpness * per_volume), stretched * per_volume


@inline
def log2_falloff(weight: Value, stretch: Value) -> Value:
    return (f32(-0.5) * weight - f32(1)) * log2(stretch)


@inline
def new_component_share(x: Colour, scene: Scene, rules: Rules) -> Value:
    """The prior's term of Eq. 11. It has n = 1, so its power is a division."""
    peak, stretch = peak_and_stretch(x, f32(1), scene.mean, scene.variance, scene.grey)
    return rules.concentration * peak / stretch


@inline
def shake_variance(x: Value, around: tuple[Value, Value, Value, Value], rules: Rules) -> Value:
    """Eq. 17, with its sign mended, in differences so that float32 is enough."""
    n, e, s, w = around[0] - x, around[1] - x, around[2] - x, around[3] - x  # twice the paper's h - x
    vertical, horizontal = n + s, e + w
    squares = n * n + e * e + s * s + w * w
    sums = vertical * vertical + horizontal * horizontal
    return squares * (rules.shake * f32(1 / 24)) - sums * (rules.shake * f32(1 / 64))


@inline
def chroma_noise(luminance: Value, scene: Scene, rules: Rules) -> Value:
    """Not in the paper: more variance for a sample's chroma.

    A grey frame says nothing of chroma, so the model grows unsure of it, and accepts colour when that returns.
    And chroma is divided by luminance, as is its noise.
    """
    level = max(luminance, rules.darkest)
    return rules.chroma_noise / (level * level) + (_UNKNOWN_CHROMA if scene.grey else f32(0))


@inline
def read_three(mixture: Value, slot: int, at: Place, field: int) -> Colour:
    return (
        mixture[slot, at.block, field, at.lane],
        mixture[slot, at.block, field + 1, at.lane],
        mixture[slot, at.block, field + 2, at.lane],
    )


@inline
def either(condition: Value, chosen: Colour, otherwise: Colour) -> Colour:
    return (
        where(condition, chosen[0], otherwise[0]),
        where(condition, chosen[1], otherwise[1]),
        where(condition, chosen[2], otherwise[2]),
    )


@inline
def lit(luminance: Value, gain: Value) -> Value:
    return min(luminance * gain, max(luminance, f32(1)))


@inline
def _lit_mean(mixture: Value, slot: int, at: Place, gain: Value) -> Colour:
    mean = read_three(mixture, slot, at, MEAN)
    return lit(mean[0], gain), mean[1], mean[2]


@inline
def strange_colour(x: Colour, mean: Colour) -> Value:
    """Not in the paper. A frame is grey on average, so a small thing in it may still have a strong colour.

    This is 0, unless the pixel has a colour that the component lacks.
    """
    from_grey = (x[1] - NEUTRAL) * (x[1] - NEUTRAL) + (x[2] - NEUTRAL) * (x[2] - NEUTRAL)
    from_mean = (x[1] - mean[1]) * (x[1] - mean[1]) + (x[2] - mean[2]) * (x[2] - mean[2])
    return max(min(from_grey, from_mean) * x[0] * x[0] * _PER_CLEAR_COLOUR - f32(1), f32(0))


@inline
def component_terms(mixture: Value, slot: int, at: Place, x: Colour, scene: Scene) -> tuple[Value, Value, Value]:
    """(weight, height, stretch). The slot's term of Eq. 11 is height · exp2(log2_falloff(weight, stretch))."""
    weight = mixture[slot, at.block, WEIGHT, at.lane]
    mean, scatter = _lit_mean(mixture, slot, at, scene.gain), read_three(mixture, slot, at, SCATTER)
    peak, stretch = peak_and_stretch(x, weight + f32(1), mean, scatter, scene.grey)
    if scene.grey:
        strangeness = strange_colour(x, mean)
        peak /= f32(1) + f32(100) * strangeness * strangeness
    return weight, where(weight > f32(0), weight * peak, f32(0)), stretch


@inline
def strongest_mean(mixture: Value, at: Place, gain: Value) -> Colour:
    """Under a change of light by `gain`. Zero where the pixel has no component."""
    largest = zeros_like(mixture[0, at.block, WEIGHT, at.lane])
    mean = largest, largest, largest
    for slot in range(at.live):
        weight = mixture[slot, at.block, WEIGHT, at.lane]
        mean, largest = either(weight > largest, read_three(mixture, slot, at, MEAN), mean), max(largest, weight)
    return lit(mean[0], gain), mean[1], mean[2]


@inline
def odds_of(shares: Value, all_weight: Value, largest_weight: Value, rules: Rules) -> Value:
    """Eq. 12, from the sum of Eq. 11's terms."""
    confidence = max(largest_weight, rules.least_confidence)  # section 2.4, bootstrapping
    return shares * rules.confidence_cap / (all_weight * confidence)


@inline
def judge(
    mixture: Value, at: Place, new_share: Value, shares: Value, first: int, stream: Value, rules: Rules
) -> Verdict:
    """The odds of background (Eq. 11 and 12), and the Gibbs draw of a component for the sample.

    Each slot's term of Eq. 11 is in `shares[first + slot, 0]`.
    """
    total = new_share
    all_weight = rules.concentration
    home_weight = largest = victim = zeros_like(total)
    home, smallest = victim + _NEW, f32(math.inf)
    for slot in range(at.live):
        weight, share = mixture[slot, at.block, WEIGHT, at.lane], shares[first + slot, 0]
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
    return Verdict(odds_of(total, all_weight, largest, rules), home, home_weight, largest, victim)


@inline
def log_odds(odds: Value) -> Value:
    return LN2 * log2(odds)


@inline
def update_weight(odds: Value, rules: Rules) -> Value:
    return max(rules.sample_weight * odds / (odds + f32(1)), rules.min_weight)


@inline
def _give_birth(mixture: Value, at: Place, born: Value, victim: Value, scene: Scene) -> int:
    """Reset each victim to the prior. Returns the new `live`."""
    live = at.live + int(any_lane(born & (victim == f32(at.live))))
    mean, variance = scene.mean, scene.variance
    prior = f32(0), mean[0] / scene.gain, mean[1], mean[2], variance[0], variance[1], variance[2]
    for slot in range(live):
        fresh = born & (victim == f32(slot))
        if any_lane(fresh):
            for field in range(FIELDS):
                old = mixture[slot, at.block, field, at.lane]
                mixture[slot, at.block, field, at.lane] = where(fresh, prior[field], old)
    return live


@inline
def capping(largest_weight: Value, rules: Rules) -> Value:
    """The factor that brings a pixel's largest weight back to the cap."""
    return min(rules.confidence_cap / largest_weight, f32(1))


@inline
def update_slot(
    mixture: Value, slot: int, at: Place, sample: Sample, w: Value, fade: Value, scene: Scene, absorb: bool
) -> bool:
    """Apply the lighting, add the sample with weight w (Eq. 4 to 6 and 16), and cap. True if any lane lives on."""
    s, means = mixture[slot, at.block, WEIGHT, at.lane], _lit_mean(mixture, slot, at, scene.gain)
    k = s + f32(1)
    step = w / (k + w) if absorb else w
    for c in range(3):
        mean, scatter = means[c], mixture[slot, at.block, SCATTER + c, at.lane]
        if absorb:
            d = sample.colour[c] - mean
            mean, scatter = mean + step * d, scatter + w * sample.shake[c] + k * step * d * d
        if absorb or c == 0:
            mixture[slot, at.block, MEAN + c, at.lane] = mean
        mixture[slot, at.block, SCATTER + c, at.lane] = scatter * fade + scene.variance[c] * (f32(1) - fade)
    s = (s + w) * fade
    mixture[slot, at.block, WEIGHT, at.lane] = where(s > ABSENT, s, f32(0))
    return any_lane(s > ABSENT)


@inline
def learn(
    mixture: Value, at: Place, sample: Sample, weight: Value, verdict: Verdict, scene: Scene, rules: Rules
) -> int:
    """The whole update of a pixel. Returns the new `live`."""
    home, slots = verdict.home, at.live
    born = (home == _NEW) & (weight > ABSENT)
    if any_lane(born):
        home, slots = where(born, verdict.victim, home), _give_birth(mixture, at, born, verdict.victim, scene)
    fade = capping(max(verdict.largest_weight, verdict.home_weight + weight), rules)
    live = 0
    for slot in range(slots):
        chosen = home == f32(slot)
        if update_slot(mixture, slot, at, sample, where(chosen, weight, f32(0)), fade, scene, any_lane(chosen)):
            live = slot + 1
    return live


@inline
def adopt(mixture: Value, at: Place, component_cap: int, wanted: Value, x: Colour) -> int:
    """Not in the paper. Move the strongest component to x, with its weight and spread. Returns the new `live`.

    A faint copy stays at the old colour for a while, in case that comes back, as when a lamp is lit again.
    """
    largest = strongest = victim = zeros_like(x[0])
    smallest, slots = f32(math.inf), min(at.live + 1, component_cap)
    for slot in range(slots):
        weight = mixture[slot, at.block, WEIGHT, at.lane]
        strongest, largest = where(weight > largest, f32(slot), strongest), max(largest, weight)
        victim, smallest = where(weight < smallest, f32(slot), victim), min(smallest, weight)
    for field in range(FIELDS):
        old = zeros_like(largest)
        for slot in range(slots):
            old = where(strongest == f32(slot), mixture[slot, at.block, field, at.lane], old)
        is_mean = MEAN <= field < SCATTER
        new, faint = (x[field - MEAN], old) if is_mean else (old, old * _FAINT)
        for slot in range(slots):
            value = mixture[slot, at.block, field, at.lane]
            value = where(wanted & (victim == f32(slot)), faint, value)
            mixture[slot, at.block, field, at.lane] = where(wanted & (strongest == f32(slot)), new, value)
    return slots
