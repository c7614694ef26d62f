"""PBAS (Hofmann, Tiefenbacher and Rigoll 2012): samples of colour and gradient, with each pixel's own threshold.

Each channel has a model of its own, and a pixel is foreground if any of them says so.
"""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from bgbench.algorithms.colour import is_grey
from bgbench.algorithms.parts import CERTAIN, PixelModel, aligned_zeros, evidence_map, pad_to_lanes
from bgbench.algorithms.rivals.samples import (
    ITSELF,
    MARGIN,
    Bank,
    bordered,
    fetch_ahead,
    neighbours,
    repeat_border,
    split_channels,
)
from bgbench.kernels.jit import inline, kernel
from bgbench.kernels.lanes import (
    LANES,
    Value,
    any_lane,
    counting_from,
    f32,
    padded,
    sqrt,
    to_float,
    to_int16,
    where,
    zeros_like,
)
from bgbench.kernels.maths import frame_key, random_stream, uniform
from bgbench.kernels.threads import claim, in_bands
from bgbench.kernels.views import blocked, wide
from bgbench.settings.parameters import Within

LEVEL, GRADIENT, FIELDS = range(3)  # of a sample
THRESHOLD, PERIOD, DISTANCE = range(3)  # `controls[y, field, x]`: R, T and d
OWN, NEAR = range(2)
_BLOCK = np.vstack([neighbours(1), ITSELF])
_TAPS = np.exp(-np.square(np.arange(-2, 3)) / (2 * 1.5**2), dtype=np.float32)
_FIRST_PERIOD, _SHORTEST_PERIOD, _LONGEST_PERIOD = 18, f32(2), f32(200)
_LEAST_GRADIENT = 20.0
_ONE, _ZERO = f32(1), f32(0)


class Rules(NamedTuple):
    stored: int  # samples so far
    is_full: bool
    has_a_say: bool  # in a grey frame only one channel has, since the others repeat it
    matches: int
    gradient_weight: np.float32  # over the usual gradient
    least_threshold: np.float32
    period_steps: tuple[np.float32, np.float32]  # up at foreground, and down at background
    key: np.uint32


@kernel
def _blur(bands: np.ndarray, raw: np.ndarray, c: int, taps: np.ndarray, planes: np.ndarray) -> None:
    sums = np.empty(raw.shape[2], np.float32)
    for top, bottom in claim(bands):
        for y in range(MARGIN + top, MARGIN + bottom):
            for x in range(0, len(sums), LANES):
                total = taps[0] * to_float(wide(raw)[y - 2, c, x])
                for k in range(1, 5):
                    total += taps[k] * to_float(wide(raw)[y + k - 2, c, x])
                wide(sums)[x] = total
            for x in range(LANES, len(sums) - LANES, LANES):
                total = taps[0] * wide(sums)[x - 2]
                for k in range(1, 5):
                    total += taps[k] * wide(sums)[x + k - 2]
                wide(planes)[y, LEVEL, x] = to_int16(total + f32(0.5))


@inline
def _sobel(at: Value, y: int, x: int) -> Value:
    falling = at[y + 1, LEVEL, x + 1] - at[y - 1, LEVEL, x - 1]
    rising = at[y - 1, LEVEL, x + 1] - at[y + 1, LEVEL, x - 1]
    across = to_float(falling + rising + 2 * (at[y, LEVEL, x + 1] - at[y, LEVEL, x - 1]))
    down = to_float(falling - rising + 2 * (at[y + 1, LEVEL, x] - at[y - 1, LEVEL, x]))
    return to_int16(sqrt(across * across + down * down) + f32(0.5))


@inline
def _feed_back(controls: Value, y: int, x: int, foreground: Value, nearest: Value, learns: Value, rules: Rules) -> None:
    usual, threshold, period = controls[y, DISTANCE, x], controls[y, THRESHOLD, x], controls[y, PERIOD, x]
    usual = where(learns, usual + (nearest + f32(1e-6) - usual) / f32(rules.stored), usual)
    controls[y, DISTANCE, x] = usual
    threshold *= where(threshold < f32(5) * usual, f32(1.05), f32(0.95))
    controls[y, THRESHOLD, x] = max(threshold, rules.least_threshold)
    moved = period + where(foreground, rules.period_steps[0], -rules.period_steps[1]) / (usual + _ONE)
    controls[y, PERIOD, x] = where((moved >= _SHORTEST_PERIOD) & (moved <= _LONGEST_PERIOD), moved, period)


@kernel
def _classify(
    bands: np.ndarray,
    planes: np.ndarray,
    samples: np.ndarray,
    controls: np.ndarray,
    rules: Rules,
    learn: bool,
    chances: np.ndarray,
    failures: np.ndarray,
    evidence: np.ndarray,
) -> None:
    """Lowers `evidence`. `failures[y]` gets, for each lane, the gradient's gaps in failed matches, and their number."""
    width, frame, bank = evidence.shape[1], wide(planes), blocked(samples, FIELDS)
    for top, bottom in claim(bands):
        for y in range(top, bottom):
            gaps = failed = zeros_like(wide(controls)[y, THRESHOLD, 0])
            for x in range(0, width, LANES):
                row, column, block = MARGIN + y, LANES + x, (y * width + x) // LANES
                level, gradient = frame[row, LEVEL, column], _sobel(frame, row, column)
                frame[row, GRADIENT, column], threshold = gradient, wide(controls)[y, THRESHOLD, x]
                if learn and not rules.is_full:
                    bank[rules.stored - 1, block, LEVEL, 0], bank[rules.stored - 1, block, GRADIENT, 0] = (
                        level,
                        gradient,
                    )
                wanted, nearest = zeros_like(threshold) + f32(rules.matches), threshold
                for slot in range(rules.stored):
                    fetch_ahead(bank, slot, block, FIELDS)
                    gap = to_float(abs(gradient - bank[slot, block, GRADIENT, 0]))
                    distance = to_float(abs(level - bank[slot, block, LEVEL, 0])) + rules.gradient_weight * gap
                    good, bad = (wanted > _ZERO) & (distance < threshold), (wanted > _ZERO) & (distance >= threshold)
                    wanted, nearest = wanted - to_float(good), where(good, min(nearest, distance), nearest)
                    gaps, failed = gaps + where(bad, gap, _ZERO), failed + to_float(bad)
                    if not any_lane(wanted > _ZERO):
                        break
                foreground = wanted > _ZERO
                wide(evidence)[y, x] = where(foreground & rules.has_a_say, -CERTAIN, wide(evidence)[y, x])
                if learn:
                    chance = where(foreground, _ZERO, _ONE / wide(controls)[y, PERIOD, x])
                    drawn = uniform(random_stream(rules.key, counting_from(block * LANES))) <= chance
                    wide(chances)[row, OWN, column], wide(chances)[row, NEAR, column] = to_float(drawn), chance
                    learns = drawn if rules.is_full else ~foreground
                    _feed_back(wide(controls), y, x, foreground, nearest, learns, rules)
            wide(failures)[y, 0, 0], wide(failures)[y, 1, 0] = gaps, failed


@dataclass(eq=False)
class PBAS(PixelModel):
    samples: Annotated[int, Within(1, 255)]
    matches: Annotated[int, Within(1, 255)]
    gradient_weight: Annotated[float, Within(0, 1000)]
    least_threshold: Annotated[float, Within(1, 1000)]
    period_rise: Annotated[float, Within(0, 200)]
    period_fall: Annotated[float, Within(0, 200)]
    seed: int

    state = ("red", "green", "blue", "controls", "usual_gradients", "frames_seen")

    def bytes_per_pixel(self) -> int:
        return 12 * self.samples + 100

    def start(self, height: int, width: int) -> None:
        self.size, self.frames_seen = (height, width), 0
        self.banks = [Bank(height, width, self.samples, FIELDS, 2, 3 * self.seed + c) for c in range(3)]
        self.red, self.green, self.blue = (bank.samples for bank in self.banks)
        self.raw, self.evidence = bordered(height, width, 3, np.int16), evidence_map(height, width)
        self.controls = aligned_zeros((3, height, 3, padded(width)), np.float32)
        self.controls[:, :, THRESHOLD], self.controls[:, :, PERIOD] = self.least_threshold, _FIRST_PERIOD
        self.failures, self.usual_gradients = np.zeros((height, 2, LANES), np.float32), np.full(3, _LEAST_GRADIENT)

    def limits(self) -> dict[str, tuple[float, float]]:
        return super().limits() | {"usual_gradients": (_LEAST_GRADIENT, np.inf)}

    def observe(self, frame: np.ndarray, learn: bool) -> np.ndarray:
        split_channels(pad_to_lanes(frame), self.raw)
        self.evidence.fill(CERTAIN)
        grey = is_grey(frame)
        for channel in range(3):
            self._observe_channel(channel, not (grey and channel), learn)
        self.frames_seen += learn
        return self.evidence

    def _observe_channel(self, channel: int, has_a_say: bool, learn: bool) -> None:
        bank = self.banks[channel]
        in_bands(_blur, self.size, self.raw, channel, _TAPS / _TAPS.sum(), bank.planes, effort=0.05)
        repeat_border(bank.planes, LEVEL, LEVEL + 1)
        rules = Rules(
            stored=min(self.frames_seen + learn, self.samples),
            is_full=self.frames_seen >= self.samples,
            has_a_say=has_a_say,
            matches=self.matches,
            gradient_weight=f32(self.gradient_weight / self.usual_gradients[channel]),
            least_threshold=f32(self.least_threshold),
            period_steps=(f32(self.period_rise), f32(self.period_fall)),
            key=frame_key(bank.seed, self.frames_seen),
        )
        model = bank.planes, bank.samples, self.controls[channel]
        in_bands(_classify, self.size, *model, rules, learn, bank.chances, self.failures, self.evidence, effort=0.5)
        if learn:
            if rules.is_full:
                bank.write(self.frames_seen, OWN, ITSELF)
                bank.write(self.frames_seen, NEAR, _BLOCK, own_value=True)
            gaps, failed = self.failures.sum(axis=(0, 2), dtype=float)
            self.usual_gradients[channel] = max(gaps / max(failed, 1), _LEAST_GRADIENT)

    def background(self) -> np.ndarray:
        return np.dstack([bank.median(LEVEL, self.frames_seen) for bank in self.banks])
