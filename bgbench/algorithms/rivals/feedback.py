"""What SuBSENSE and PAWCS share: texture, and each pixel's feedback on its threshold factor R and its period T."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from PIL import Image

from bgbench.algorithms.colour import is_grey
from bgbench.algorithms.morphology import dilated
from bgbench.algorithms.parts import PixelModel, aligned_zeros, evidence_map, pad_to_lanes
from bgbench.algorithms.rivals import lbsp
from bgbench.algorithms.rivals.samples import repeat_border, split_channels
from bgbench.kernels.jit import inline
from bgbench.kernels.lanes import Value, f32, padded, to_float, to_int16, where
from bgbench.kernels.threads import in_bands
from bgbench.settings.parameters import Within

# A pixel's controls are `controls[y, field, x]`. Each running mean has a short span and, after it, a long one.
FACTOR, PERIOD, VARIATION, UNSTABLE, CHANGE, DISTANCE, RAW, FINAL, CONTROLS = 0, 1, 2, 3, 4, 5, 7, 9, 11
WAS_FOREGROUND, BLINKS = range(2)  # `history[field, y, x]`
SPANS = (25, 100)
Pair = tuple[np.float32, np.float32]
_ONE, _TENTH = f32(1), f32(0.1)


@inline
def follow(controls: Value, y: int, field: int, x: int, value: Value, rate: Value) -> Value:
    # The small constant keeps a mean of zeros from going denormal.
    mean = controls[y, field, x] + rate * (value + f32(1e-9) - controls[y, field, x])
    controls[y, field, x] = mean
    return mean


@inline
def pattern_limit(controls: Value, y: int, x: int, threshold: int) -> Value:
    """For one channel."""
    doubling = 1 << min(to_int16(controls[y, FACTOR, x] + f32(0.5)), 6)
    return doubling + threshold * (1 + to_int16(controls[y, UNSTABLE, x]))


@inline
def note_stability(controls: Value, history: Value, y: int, x: int, foreground: Value, rates: Pair) -> Value:
    """Whether the pixel is unstable: its threshold is high, or post-processing keeps overruling it."""
    unstable = controls[y, FACTOR, x] > f32(3)
    for span in range(2):
        final = follow(controls, y, FINAL + span, x, to_float(history[WAS_FOREGROUND, y, x]), rates[span])
        unstable |= controls[y, RAW + span, x] - final > _TENTH
        follow(controls, y, RAW + span, x, to_float(foreground), rates[span])
    controls[y, UNSTABLE, x] = to_float(unstable)
    return unstable


@inline
def steer(
    controls: Value,
    history: Value,
    y: int,
    x: int,
    distance: Value,
    foreground: Value,
    rates: Pair,
    periods: Pair,
    steps: tuple[Value, Value],
) -> None:
    """Move T within `periods`, then v up or down by `steps`, then R."""
    factor, period, variation = controls[y, FACTOR, x], controls[y, PERIOD, x], controls[y, VARIATION, x]
    short = follow(controls, y, DISTANCE, x, distance, rates[0])
    long = follow(controls, y, DISTANCE + 1, x, distance, rates[1])
    low, high = min(short, long), max(short, long)

    slower = (history[WAS_FOREGROUND, y, x] != 0) | (foreground & (low < _TENTH))
    period += where(slower, f32(0.5) / variation, f32(-0.25) * variation) / high
    controls[y, PERIOD, x] = min(max(period, periods[0]), periods[1])

    variation = max(variation + where((history[BLINKS, y, x] != 0) & (high > _TENTH), steps[0], -steps[1]), _TENTH)
    controls[y, VARIATION, x] = variation

    target = (_ONE + low + low) * (_ONE + low + low)
    step = where(factor < target, variation - _TENTH, -_ONE / variation)
    controls[y, FACTOR, x] = max(factor + f32(0.01) * step, _ONE)


@dataclass(eq=False)
class FeedbackModel(PixelModel):
    colour_threshold: Annotated[float, Within(1, 255)]
    pattern_threshold: Annotated[int, Within(0, 16)]
    texture_threshold: Annotated[float, Within(0, 0.45)]
    seed: int

    needs_feedback = True
    state: ClassVar[tuple[str, ...]] = (
        *("controls", "history", "last_raw", "last_flip", "last_near", "small_means"),
        *("frames_seen", "shift", "last_texture", "cooldown", "quiet_frames"),
    )

    def start(self, height: int, width: int) -> None:
        self.size, self.evidence = (height, width), evidence_map(height, width)
        self.controls = aligned_zeros((height, CONTROLS, padded(width)), np.float32)
        self.controls[:, VARIATION] = 10
        self.history = np.zeros((2, height, padded(width)), np.uint8)
        self.last_raw, self.last_flip, self.last_near = np.zeros((3, height, width), bool)
        self.small_means = np.zeros((2, -(-height // 8), -(-width // 8), 3), np.float32)
        self.textured = np.zeros(height, np.int64)
        self.frames_seen = self.shift = self.cooldown = self.quiet_frames = 0
        self.last_texture = 0.0

    def limits(self) -> dict[str, tuple[float, float]]:
        return super().limits() | {"cooldown": (0, SPANS[0]), "quiet_frames": (0, 2**62), "shift": (-64, 85)}

    def spans(self) -> tuple[int, int]:
        return SPANS

    def rates(self) -> Pair:
        short, long = (f32(1 / min(self.frames_seen + 1, span)) for span in self.spans())
        return short, long

    def describe(self, frame: np.ndarray, planes: np.ndarray) -> lbsp.Texture:
        """Fill `planes` with the frame's colours and patterns."""
        self.grey = is_grey(frame)
        texture = lbsp.Texture(round(256 * self.texture_threshold / (3 if self.grey else 1)), self.shift, self.grey)
        split_channels(pad_to_lanes(frame), planes)
        in_bands(lbsp.describe, self.size, planes, self.size[1], texture, self.textured, effort=0.5)
        repeat_border(planes, lbsp.PATTERN, lbsp.FIELDS)
        return texture

    def note_mask(self, mask: np.ndarray) -> None:
        """Find the pixels that blink, and move the texture's threshold."""
        width = self.size[1]
        raw = self.evidence[:, :width] < 0
        flip, near = raw ^ self.last_raw, dilated(mask, 3)
        self.history[WAS_FOREGROUND, :, :width] = mask
        self.history[BLINKS, :, :width] = (flip | self.last_flip) & ~(near | self.last_near)
        self.last_raw, self.last_flip, self.last_near = raw, flip, near
        share = float(self.textured.sum() / raw.size)
        step = (min(share, self.last_texture) > 0.5) - (max(share, self.last_texture) < 0.1)
        self.shift, self.last_texture = min(max(self.shift + step, -64), 85), share

    def small_gaps(self, frame: np.ndarray) -> np.ndarray:
        """Between the short and the long mean of the picture at an eighth of its size, once they have taken `frame`."""
        small = np.asarray(Image.fromarray(frame).reduce(8), np.float32)
        for mean, rate in zip(self.small_means, self.rates(), strict=True):
            mean += rate * (small - mean)
        return np.abs(self.small_means[0] - self.small_means[1])
