"""Not in the paper: a block of pixels that is plainly background rests, and is learned less often but more heavily.

Each row has one turn in every `period` frames. At its turn a block is judged and learned in full, and gets a
*sketch*: a Gaussian under each pixel's strongest component. Between turns the sketch bounds the evidence from below,
and a block whose bounds are all high takes them for its evidence and learns nothing. A block that could have rested
learns at its turn with `period` times the weight, so every sample keeps the paper's weight on average.
"""

from typing import NamedTuple

import numpy as np

from bgbench.algorithms.colour import Colour
from bgbench.algorithms.dpgmm import pixel
from bgbench.algorithms.dpgmm.pixel import MEAN, SCATTER, WEIGHT, Place, Rules
from bgbench.kernels.jit import inline
from bgbench.kernels.lanes import Value, any_lane, f32, float_bits, from_bits, to_float, to_int16, to_int32, where
from bgbench.kernels.maths import frame_key, random_stream

# A sketch is `sketches[block, field, lane]`, in int16, with the fields of a slot: the evidence at the mean in place
# of the weight, then the mean, and in place of the scatter the upper halves of three floats that weigh distances.
_PER_NAT, _PER_UNIT = f32(256), f32(4096)
# A block's entries in `ledger[block, entry]`:
OWED = 0  # the change of light that its means have not had yet
RELIT = 1  # the change of light since its sketch
KIND = 2  # the kind of frame that its sketch is for
NONE, COLOUR, GREY = f32(0), f32(1), f32(2)
FRESH_ENTRIES = (1, 1, NONE)

PLAIN = f32(3)  # the least evidence at which a pixel may rest
_TURNS_IN_WEIGHT = 2  # a component must outweigh so many turns, or one of them would move it too far
_TURNS_IN_CAP = 8


class Turns(NamedTuple):
    period: int  # 1 if nothing rests
    phase: int  # of this frame, within the period
    key: np.uint32  # one for each period, so that turns never fall in step with a flicker


NO_REST = Turns(1, 0, np.uint32(0))


def turns_at(frame: int, seed: int, rest_frames: int, rules: Rules) -> Turns:
    """A turn weighs at most `rest_frames` frames at 30 a second, and a small share of the confidence cap."""
    if rest_frames == 1:
        return NO_REST  # also at a high frame rate
    period = max(int(min(rest_frames, float(rules.confidence_cap) / _TURNS_IN_CAP) / rules.sample_weight), 1)
    return Turns(period, frame % period, frame_key(seed, frame // period, period))


@inline
def has_turn(y: int, turns: Turns) -> bool:
    return (np.int64(random_stream(turns.key, y)) * turns.period) >> 32 == turns.phase


@inline
def kind_for(grey: bool) -> Value:
    return GREY if grey else COLOUR


@inline
def _fixed(value: Value, scale: Value) -> Value:
    return to_int16(to_int32(min(max(value * scale, f32(-32767)), f32(32767)) + f32(32768.5)) - 32768)


@inline
def sketch(mixture: Value, at: Place, grey: bool, rules: Rules, period: int, sketches: Value) -> Value:
    """Draws the block's, and returns its kind."""
    weight, all_weight = mixture[0, at.block, WEIGHT, 0], mixture[0, at.block, WEIGHT, 0] + rules.concentration
    mean, scatter = pixel.read_three(mixture, 0, at, MEAN), pixel.read_three(mixture, 0, at, SCATTER)
    for slot in range(1, at.live):
        other = mixture[slot, at.block, WEIGHT, 0]
        mean = pixel.either(other > weight, pixel.read_three(mixture, slot, at, MEAN), mean)
        scatter = pixel.either(other > weight, pixel.read_three(mixture, slot, at, SCATTER), scatter)
        weight, all_weight = max(weight, other), all_weight + other
    if any_lane(weight < f32(_TURNS_IN_WEIGHT * period) * rules.sample_weight):
        return NONE
    peak, _ = pixel.peak_and_stretch(mean, weight + f32(1), mean, scatter, grey)
    top = pixel.log_odds(pixel.odds_of(weight * peak, all_weight, weight, rules))
    sketches[at.block, WEIGHT, 0] = _fixed(top, _PER_NAT)
    for c in range(3):  # log(1 + u) ≤ u turns the Student-t of Eq. 8 into a Gaussian below it
        steepness = f32(0.5) * (weight + f32(1)) / scatter[c]
        sketches[at.block, MEAN + c, 0] = _fixed(mean[c], _PER_UNIT)
        sketches[at.block, SCATTER + c, 0] = to_int16((float_bits(steepness) + 0x8000) >> 16)
    return kind_for(grey)


@inline
def _fall(sketches: Value, block: int, channel: int, gap: Value) -> Value:
    return from_bits(to_int32(sketches[block, SCATTER + channel, 0]) << 16) * gap * gap


@inline
def least_evidence(sketches: Value, block: int, x: Colour, gain: Value, grey: bool) -> Value:
    step = f32(1) / _PER_UNIT
    mean = (
        pixel.lit(to_float(sketches[block, MEAN, 0]) * step, gain),
        to_float(sketches[block, MEAN + 1, 0]) * step,
        to_float(sketches[block, MEAN + 2, 0]) * step,
    )
    least = to_float(sketches[block, WEIGHT, 0]) * (f32(1) / _PER_NAT) - _fall(sketches, block, 0, x[0] - mean[0])
    if grey:
        return where(pixel.strange_colour(x, mean) > f32(0), f32(0), least)
    return least - _fall(sketches, block, 1, x[1] - mean[1]) - _fall(sketches, block, 2, x[2] - mean[2])
