"""SuBSENSE (St-Charles, Bilodeau and Bergevin 2015): its state, and its rules for the frame as a whole."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from PIL import Image

from bgbench.algorithms.colour import is_grey
from bgbench.algorithms.morphology import dilated
from bgbench.algorithms.parts import PixelModel, aligned_zeros, evidence_map, pad_to_lanes
from bgbench.algorithms.rivals import lbsp
from bgbench.algorithms.rivals import subsense_pixel as pixel
from bgbench.algorithms.rivals.samples import ITSELF, Bank, inside, neighbours, repeat_border, split_channels
from bgbench.kernels.lanes import f32, padded
from bgbench.kernels.threads import in_bands
from bgbench.settings.parameters import Within

_SPANS = (25, 100)
_QVGA = 320 * 240
_NEAR, _FAR = neighbours(1), neighbours(2)
# 7×7 offsets, each repeated in proportion to a Gaussian of σ = 2
_GAUSSIAN = np.array(
    [
        (dy, dx)
        for dy in range(-3, 4)
        for dx in range(-3, 4)
        for _ in range(round(25 * np.exp(-(dy * dy + dx * dx) / 8)))
    ]
)


@dataclass(eq=False)
class SuBSENSE(PixelModel):
    samples: Annotated[int, Within(1, 255)]
    matches: Annotated[int, Within(1, 255)]
    colour_threshold: Annotated[float, Within(1, 255)]
    pattern_threshold: Annotated[int, Within(0, 16)]
    texture_threshold: Annotated[float, Within(0, 0.45)]
    seed: int

    needs_feedback = True
    state = (
        *("values", "previous", "controls", "history", "last_raw", "last_flip", "last_near", "small_means"),
        *("frames_seen", "shift", "last_texture", "halvings", "cooldown", "quiet_frames"),
    )

    def bytes_per_pixel(self) -> int:
        return 12 * self.samples + 110

    def start(self, height: int, width: int) -> None:
        self.size = height, width
        self.bank = Bank(height, width, self.samples, lbsp.FIELDS, pixel.CHANCES, self.seed)
        self.values, self.evidence = self.bank.samples, evidence_map(height, width)
        self.previous = aligned_zeros((height, lbsp.FIELDS, padded(width)), np.int16)
        self.controls = aligned_zeros((height, pixel.CONTROLS, padded(width)), np.float32)
        self.controls[:, [pixel.FACTOR, pixel.PERIOD, pixel.VARIATION]] = np.array([[1], [2], [10]])
        self.history = np.zeros((2, height, padded(width)), np.uint8)
        self.last_raw, self.last_flip, self.last_near = np.zeros((3, height, width), bool)
        self.small_means = np.zeros((2, -(-height // 8), -(-width // 8), 3), np.float32)
        self.textured = np.zeros(height, np.int64)
        self.frames_seen = self.shift = self.halvings = self.cooldown = self.quiet_frames = 0
        self.last_texture = 0.0

    def limits(self) -> dict[str, tuple[float, float]]:
        counters = {"halvings": (0, 128), "cooldown": (0, _SPANS[0]), "quiet_frames": (0, 2**62), "shift": (-64, 85)}
        return super().limits() | counters

    def _rates(self) -> tuple[np.float32, np.float32]:
        short, long = (f32(1 / min(self.frames_seen + 1, span)) for span in _SPANS)
        return short, long

    def observe(self, frame: np.ndarray, learn: bool) -> np.ndarray:
        bank, grey, pixels = self.bank, is_grey(frame), self.size[0] * self.size[1]
        texture = lbsp.Texture(round(256 * self.texture_threshold / (3 if grey else 1)), self.shift, grey)
        split_channels(pad_to_lanes(frame), bank.planes)
        in_bands(lbsp.describe, self.size, bank.planes, self.size[1], texture, self.textured, effort=0.5)
        repeat_border(bank.planes, lbsp.PATTERN, lbsp.FIELDS)
        if not self.frames_seen:
            for slot in range(self.samples):
                bank.write(-1, bank.always, _GAUSSIAN, slot)
        lowest, highest = (f32(max(bound >> self.halvings, 1) * (2 if pixels < _QVGA else 1)) for bound in (2, 256))
        rules = pixel.Rules(
            colour_threshold=f32(self.colour_threshold),
            pattern_threshold=self.pattern_threshold,
            matches=self.matches,
            rates=self._rates(),
            periods=(lowest, highest),
            foreground_chance=f32(0.5 if self.cooldown else 0),
            spreads_far=pixels > 2 * _QVGA,
            texture=texture,
        )
        model = bank.planes, bank.samples, self.previous, self.controls, self.history
        in_bands(pixel.classify, self.size, *model, rules, learn, bank.chances, self.evidence, effort=3)
        return self.evidence

    def feed_back(self, frame: np.ndarray, mask: np.ndarray) -> None:
        bank, width = self.bank, self.size[1]
        raw = self.evidence[:, :width] < 0
        for chance, offsets in ((pixel.OWN, ITSELF), (pixel.NEAR, _NEAR), (pixel.FAR, _FAR)):
            bank.write(self.frames_seen, chance, offsets)
        bank.write(self.frames_seen, pixel.OWN, _NEAR, taker=pixel.GHOST)

        flip, near = raw ^ self.last_raw, dilated(mask, 3)
        self.history[pixel.WAS_FOREGROUND, :, :width] = mask
        self.history[pixel.BLINKS, :, :width] = (flip | self.last_flip) & ~(near | self.last_near)
        self.last_raw, self.last_flip, self.last_near = raw, flip, near
        self._adapt_to_texture()
        if mask.size >= _QVGA:
            self._watch_whole_frame(frame, mask)
        self.frames_seen += 1

    def _adapt_to_texture(self) -> None:
        share = float(self.textured.sum() / self.last_raw.size)
        step = (min(share, self.last_texture) > 0.5) - (max(share, self.last_texture) < 0.1)
        self.shift, self.last_texture = min(max(self.shift + step, -64), 85), share

    def _watch_whole_frame(self, frame: np.ndarray, mask: np.ndarray) -> None:
        """Learn faster, or start again in part, when the short and the long mean of the picture part ways."""
        small = np.asarray(Image.fromarray(frame).reduce(8), np.float32)
        for mean, rate in zip(self.small_means, self._rates(), strict=True):
            mean += rate * (small - mean)
        gaps = np.abs(self.small_means[0] - self.small_means[1]).astype(np.int32)
        gap = np.maximum(np.maximum(gaps[..., 0], gaps[..., 1]), gaps[..., 2]).mean()
        self.halvings = int(gap / 2) if gap >= 7 else 0
        self.quiet_frames += 1
        if gap >= (30 if self.quiet_frames > 1000 else 15) and not self.cooldown:
            inside(self.bank.chances, pixel.OWN, self.size)[:] = ~mask
            for step in range(max(self.samples // 10, 1)):
                self.bank.write(-2 - self.frames_seen, pixel.OWN, _GAUSSIAN, (self.frames_seen + step) % self.samples)
            self.controls[:, pixel.PERIOD] = 1
            self.cooldown, self.quiet_frames = _SPANS[0], 0
        self.cooldown = max(self.cooldown - 1, 0)

    def background(self) -> np.ndarray:
        return self.bank.median_colour()
