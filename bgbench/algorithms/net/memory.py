"""The kept background, and running statistics of each pixel.

The DP-GMM learns blindly: it never locks, but it takes in whatever stays. The kept background hardly learns behind
the mask, so it still shows the floor under someone who stands. The network sees both.
"""

import numpy as np

from bgbench.algorithms.colour import Colour, read_rgb
from bgbench.kernels.jit import inline, kernel
from bgbench.kernels.lanes import LANES, Value, f32, where
from bgbench.kernels.threads import claim
from bgbench.kernels.views import triples, wide

# Fields of `memory[y, field, x]`. The first three are the kept colour. Levels are summed over channels.
COUNT = 3  # of frames in the kept colour
RECENT = 4  # the brightness of the last few frames
USUAL = 5  # the distance from the kept colour, outside masks
PEAK = 6  # of that distance, falling slowly
VERDICT = 7  # 1 where the DP-GMM last said foreground
FLIPS = 8  # how often that changes
COVERED = 9  # frames for which it has been behind the mask
RATE = 10  # at which the kept colour last learned
JOLT = 11  # the greatest sudden change since it was last free. Objects arrive with one, and clouds without
FIELDS = 12
LONGEST_COUNT = f32(50)
_HELD_WEIGHT = f32(0.003)
# A colour that was seen only briefly may be a passing thing's. It yields to a steady one that has lasted longer.
_PROVEN_COUNT, _PATIENCE, _STEADY = f32(20), f32(2), f32(12)
_TINY = f32(1e-6)  # keeps means from decaying into denormals


@inline
def kept_colour(memory: Value, y: int, x: int, gain: Colour) -> Colour:
    top = f32(255)
    return min(memory[y, 0, x] * gain[0], top), min(memory[y, 1, x] * gain[1], top), min(memory[y, 2, x] * gain[2], top)


@inline
def brightness(colour: Colour) -> Value:
    return colour[0] + colour[1] + colour[2]


@inline
def distance(a: Colour, b: Colour) -> Value:
    return abs(a[0] - b[0]) + abs(a[1] - b[1]) + abs(a[2] - b[2])


@kernel
def find_gain(frame: np.ndarray, memory: np.ndarray, held: np.ndarray, width: int) -> Colour:
    """For each channel, the ratio of frame to kept colour, if most of a sample of free pixels agree on it."""
    height, samples = len(frame), 377
    gain, ratios = np.ones(3, np.float32), np.empty(samples, np.float32)
    for c in range(3):
        count = 0
        for i in range(samples):
            y, x = i * height // samples, i * 233 % samples * width // samples
            if not held[y, x] and 20 < memory[y, c, x] < 240 and frame[y, x, c] < 250:
                ratios[count] = frame[y, x, c] / memory[y, c, x]
                count += 1
        if count > samples // 8:
            middle = np.median(ratios[:count])
            agreeing = np.count_nonzero(np.abs(ratios[:count] - middle) < 0.06 * middle)
            if 2 * agreeing > count and abs(middle - 1) > 0.01:
                gain[c] = middle
    return gain[0], gain[1], gain[2]


@kernel
def learn_rows(
    bands: np.ndarray,
    frame: np.ndarray,
    last_frame: np.ndarray,
    odds: np.ndarray,
    held: np.ndarray,
    gain: Colour,
    blind_rate: np.float32,
    longest_hold: np.float32,
    fields: np.ndarray,
    known: np.ndarray,
) -> None:
    """`odds` is the DP-GMM's evidence. `known` gets the kept brightness."""
    memory, pixels = wide(fields), triples(frame)
    for top, bottom in claim(bands):
        for y in range(top, bottom):
            for x in range(0, frame.shape[1], LANES):
                seen, kept = read_rgb(pixels, y, x), kept_colour(memory, y, x, gain)
                is_held, covered = wide(held)[y, x] != 0, memory[y, COVERED, x]
                covered = where(is_held, covered + f32(1), covered * f32(0.9) + _TINY)
                surprise = brightness(seen) + _TINY - memory[y, RECENT, x]
                is_outstayed = (memory[y, COUNT, x] < _PROVEN_COUNT) & (covered > _PATIENCE * memory[y, COUNT, x])
                yields = (covered >= longest_hold) | (is_outstayed & (abs(surprise) < _STEADY))
                weight = where(is_held & ~yields, _HELD_WEIGHT, f32(1))
                count = min(memory[y, COUNT, x] + weight, LONGEST_COUNT)
                rate, gap = weight / count, distance(seen, kept)
                for c in range(3):
                    memory[y, c, x] = kept[c] + rate * (seen[c] + _TINY - kept[c])
                wide(known)[y, x] = memory[y, 0, x] + memory[y, 1, x] + memory[y, 2, x]
                memory[y, COVERED, x], memory[y, COUNT, x], memory[y, RATE, x] = covered, count, rate
                memory[y, RECENT, x] += f32(1 / 7) * surprise
                jolt = max(abs(surprise), distance(seen, read_rgb(triples(last_frame), y, x)))
                memory[y, JOLT, x] = max(memory[y, JOLT, x] * where(is_held, f32(1), f32(0.95)) + _TINY, jolt)
                usual = memory[y, USUAL, x]
                memory[y, USUAL, x] = usual + rate * (min(gap, f32(4) * usual + f32(30)) + _TINY - usual)
                peak = memory[y, PEAK, x] * f32(0.997) + _TINY
                memory[y, PEAK, x] = where(is_held, peak, max(peak, peak + f32(0.25) * (gap - peak)))
                verdict = where(wide(odds)[y, x] < f32(0), f32(1), f32(0))
                flip = abs(verdict - memory[y, VERDICT, x])
                memory[y, FLIPS, x] += blind_rate * (flip + _TINY - memory[y, FLIPS, x])
                memory[y, VERDICT, x] = verdict
