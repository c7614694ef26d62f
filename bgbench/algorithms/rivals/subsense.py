"""SuBSENSE (St-Charles, Bilodeau and Bergevin 2015): its state, and its rules for the frame as a whole."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from bgbench.algorithms.parts import aligned_zeros
from bgbench.algorithms.rivals import lbsp
from bgbench.algorithms.rivals import subsense_pixel as pixel
from bgbench.algorithms.rivals.feedback import FACTOR, PERIOD, SPANS, FeedbackModel
from bgbench.algorithms.rivals.samples import GAUSSIAN, ITSELF, Bank, inside, neighbours
from bgbench.kernels.lanes import f32, padded
from bgbench.kernels.threads import in_bands
from bgbench.settings.parameters import Within

_QVGA = 320 * 240
_NEAR, _FAR = neighbours(1), neighbours(2)


@dataclass(eq=False)
class SuBSENSE(FeedbackModel):
    samples: Annotated[int, Within(1, 255)]
    matches: Annotated[int, Within(1, 255)]

    state = (*FeedbackModel.state, "values", "previous", "halvings")

    def bytes_per_pixel(self) -> int:
        return 12 * self.samples + 110

    def start(self, height: int, width: int) -> None:
        super().start(height, width)
        self.controls[:, FACTOR], self.controls[:, PERIOD] = 1, 2
        self.bank = Bank(height, width, self.samples, lbsp.FIELDS, pixel.CHANCES, self.seed)
        self.values, self.halvings = self.bank.samples, 0
        self.previous = aligned_zeros((height, lbsp.FIELDS, padded(width)), np.int16)

    def limits(self) -> dict[str, tuple[float, float]]:
        return super().limits() | {"halvings": (0, 128)}

    def observe(self, frame: np.ndarray, learn: bool) -> np.ndarray:
        bank, pixels = self.bank, self.size[0] * self.size[1]
        texture = self.describe(frame, bank.planes)
        if not self.frames_seen:
            for slot in range(self.samples):
                bank.write(-1, bank.always, GAUSSIAN, slot)
        lowest, highest = (f32(max(bound >> self.halvings, 1) * (2 if pixels < _QVGA else 1)) for bound in (2, 256))
        rules = pixel.Rules(
            colour_threshold=f32(self.colour_threshold),
            pattern_threshold=self.pattern_threshold,
            matches=self.matches,
            rates=self.rates(),
            periods=(lowest, highest),
            foreground_chance=f32(0.5 if self.cooldown else 0),
            spreads_far=pixels > 2 * _QVGA,
            texture=texture,
        )
        model = bank.planes, bank.samples, self.previous, self.controls, self.history
        in_bands(pixel.classify, self.size, *model, rules, learn, bank.chances, self.evidence, effort=3)
        return self.evidence

    def feed_back(self, frame: np.ndarray, mask: np.ndarray) -> None:
        for chance, offsets in ((pixel.OWN, ITSELF), (pixel.NEAR, _NEAR), (pixel.FAR, _FAR)):
            self.bank.write(self.frames_seen, chance, offsets)
        self.bank.write(self.frames_seen, pixel.OWN, _NEAR, taker=pixel.GHOST)
        self.note_mask(mask)
        if mask.size >= _QVGA:
            self._watch_whole_frame(frame, mask)
        self.frames_seen += 1

    def _watch_whole_frame(self, frame: np.ndarray, mask: np.ndarray) -> None:
        """Learn faster, or start again in part, when the short and the long mean of the picture part ways."""
        gaps = self.small_gaps(frame).astype(np.int32)
        gaps = np.maximum(np.maximum(gaps[..., 0], gaps[..., 1]), gaps[..., 2])
        gap = (gaps // 2 if self.grey else gaps).mean()
        self.halvings = int(gap / 2) if gap >= 7 else 0
        self.quiet_frames += 1
        if gap >= (30 if self.quiet_frames > 1000 else 15) and not self.cooldown:
            inside(self.bank.chances, pixel.OWN, self.size)[:] = ~mask
            for step in range(max(self.samples // 10, 1)):
                self.bank.write(-2 - self.frames_seen, pixel.OWN, GAUSSIAN, (self.frames_seen + step) % self.samples)
            self.controls[:, PERIOD] = 1
            self.cooldown, self.quiet_frames = SPANS[0], 0
        self.cooldown = max(self.cooldown - 1, 0)

    def background(self) -> np.ndarray:
        return self.bank.median_colour()
