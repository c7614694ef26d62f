"""Elgammal, Harwood and Davis's kernel density model (2000), on 8-bit RGB."""

import math
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from bgbench.algorithms.colour import Colour, is_grey
from bgbench.algorithms.parts import PixelModel, aligned_zeros, evidence_map, pad_to_lanes
from bgbench.algorithms.rivals.samples import ITSELF, MARGIN, Bank, fetch_ahead, split_channels
from bgbench.kernels.jit import inline, kernel
from bgbench.kernels.lanes import LANES, Value, any_lane, f32, to_float, to_int16, where, zeros_like
from bgbench.kernels.maths import LN2, exp2, log2
from bgbench.kernels.threads import claim, in_bands
from bgbench.kernels.views import blocked, wide
from bgbench.settings.parameters import Share, Within

_SURE = f32(100)  # odds at which the sum over samples stops: more would change no mask
_FAR = f32(36)  # six standard deviations, squared
_TINY = f32(1e-12)
_BANDWIDTH_PERIOD = 32  # each pixel's bandwidth is measured again after this many frames
_TO_SIGMA = f32(1 / (0.68 * math.sqrt(2)))


class Rules(NamedTuple):
    odds_per_kernel: np.float32
    chroma_share: np.float32  # 1 for colour, 0 for grey, whose other channels repeat the first
    darkest: np.float32  # of a shadow, as a share of the sample's brightness
    absorb_after: int
    blind: bool


@inline
def _sum_kernels(
    bank: Value, count: int, block: int, x: Colour, sharpness: Colour, peak: Value, darkest: Value
) -> Value:
    """The odds of background. Each sample may be dimmed, down to `darkest`, to the pixel's own brightness."""
    odds = zeros_like(peak) + _TINY
    for slot in range(count):
        fetch_ahead(bank, slot, block, 3)
        sample = (
            to_float(bank[slot, block, 0, 0]),
            to_float(bank[slot, block, 1, 0]),
            to_float(bank[slot, block, 2, 0]),
        )
        if darkest < f32(1):
            dimming = min(max((x[0] + x[1] + x[2]) / (sample[0] + sample[1] + sample[2] + _TINY), darkest), f32(1))
            sample = dimming * sample[0], dimming * sample[1], dimming * sample[2]
        power = zeros_like(peak)
        for c in range(3):
            d = (x[c] - sample[c]) * sharpness[c]
            power += d * d
        if any_lane((power < _FAR) & (odds < _SURE)):
            odds += peak * exp2(power * f32(-0.5 / math.log(2)))
            if not any_lane(odds < _SURE):
                break
    return odds


@kernel
def _classify(
    bands: np.ndarray,
    planes: np.ndarray,
    samples: np.ndarray,
    sharpness: np.ndarray,
    rules: Rules,
    learn: bool,
    waited: np.ndarray,
    chances: np.ndarray,
    evidence: np.ndarray,
) -> None:
    width, frame, per_sigma = evidence.shape[1], wide(planes), blocked(sharpness, 3)
    for top, bottom in claim(bands):
        for y in range(top, bottom):
            for x in range(0, width, LANES):
                block, row, column = (y * width + x) // LANES, MARGIN + y, LANES + x
                colour = (
                    to_float(frame[row, 0, column]),
                    to_float(frame[row, 1, column]),
                    to_float(frame[row, 2, column]),
                )
                first, second, third = per_sigma[block, 0, 0], per_sigma[block, 1, 0], per_sigma[block, 2, 0]
                peak = (
                    rules.odds_per_kernel
                    * first
                    * (second * third if rules.chroma_share else zeros_like(first) + f32(1))
                )
                weights = first, second * rules.chroma_share, third * rules.chroma_share
                odds = _sum_kernels(blocked(samples, 3), len(samples), block, colour, weights, peak, rules.darkest)
                wide(evidence)[y, x] = LN2 * log2(min(odds, _SURE))
                if learn:
                    time = where(odds < f32(1), wide(waited)[y, x] + 1, 0)
                    wide(waited)[y, x] = time
                    wide(chances)[row, 0, column] = to_float((time == 0) | (time > rules.absorb_after) | rules.blind)


@kernel
def _measure_bandwidth(
    bands: np.ndarray, samples: np.ndarray, first_block: int, least: np.float32, sharpness: np.ndarray
) -> None:
    """1/σ, from the median step between consecutive samples, which is found bit by bit. A band is of blocks."""
    count, bank = len(samples), blocked(samples, 3)
    storage = np.empty((count, LANES), np.int16)
    steps = wide(storage)
    for start, stop in claim(bands):
        for block in range(first_block + start, first_block + stop):
            for c in range(3):
                for slot in range(1, count):
                    steps[slot, 0] = abs(bank[slot, block, c, 0] - bank[slot - 1, block, c, 0])
                median = bank[0, block, c, 0] & 0
                for bit in (32, 16, 8, 4, 2, 1):
                    below = median & 0
                    for slot in range(1, len(storage)):
                        below += to_int16(steps[slot, 0] < median + bit)
                    median += where(below < count // 2, to_int16(bit), to_int16(0))
                blocked(sharpness, 3)[block, c, 0] = f32(1) / max((to_float(median) + f32(0.5)) * _TO_SIGMA, least)


@dataclass(eq=False)
class KDE(PixelModel):
    samples: Annotated[int, Within(2, 255)]
    sample_period: Annotated[int, Within(1, 10_000)]
    least_density: Annotated[float, Within(1e-15, 1)]
    min_sigma: Annotated[float, Within(0.3, 64)]
    darkest_shadow: Share
    absorb_after: Annotated[int, Within(0, 1_000_000)]

    gives_probabilities = True
    state = ("values", "sharpness", "waited", "frames_seen")

    def bytes_per_pixel(self) -> int:
        return 6 * self.samples + 36

    def start(self, height: int, width: int) -> None:
        self.bank = Bank(height, width, self.samples, 3, 1, seed=0)  # its chances are 0 or 1
        self.values, self.frames_seen = self.bank.samples, 0
        self.sharpness = aligned_zeros(self.values.shape[1:], np.float32)
        self.sharpness[:] = 1 / self.min_sigma
        self.evidence = evidence_map(height, width)
        self.waited = np.zeros(self.evidence.shape, np.int32)

    def observe(self, frame: np.ndarray, learn: bool) -> np.ndarray:
        bank, grey = self.bank, is_grey(frame)
        split_channels(pad_to_lanes(frame), bank.planes)
        if not self.frames_seen:
            for slot in range(self.samples):
                bank.write(0, bank.always, ITSELF, slot)
        taken, due = divmod(self.frames_seen, self.sample_period)
        # One channel keeps the same share of the limit that it has among three.
        limit = self.least_density ** (1 / 3) / 50 if grey else self.least_density
        rules = Rules(
            odds_per_kernel=f32((2 * math.pi) ** (-0.5 if grey else -1.5) / (self.samples * limit)),
            chroma_share=f32(not grey),
            darkest=f32(1 if grey else self.darkest_shadow),
            absorb_after=self.absorb_after,
            blind=taken < self.samples,
        )
        model = bank.planes, bank.samples, self.sharpness
        in_bands(_classify, bank.size, *model, rules, learn, self.waited, bank.chances, self.evidence)
        if learn:
            if not due:
                bank.write(0, 0, ITSELF, taken % self.samples)
            phase, blocks = self.frames_seen % _BANDWIDTH_PERIOD, len(self.sharpness)
            first, last = (blocks * part // _BANDWIDTH_PERIOD for part in (phase, phase + 1))
            if last > first:
                arguments = bank.samples, first, f32(self.min_sigma), self.sharpness
                in_bands(_measure_bandwidth, (last - first, LANES), *arguments, effort=5)
            self.frames_seen += 1
        return self.evidence

    def background(self) -> np.ndarray:
        return self.bank.median_colour()
