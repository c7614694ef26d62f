"""PAWCS (St-Charles, Bilodeau and Bergevin 2015): its state, and its rules for the frame as a whole."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from PIL import Image

from bgbench.algorithms.parts import aligned_zeros
from bgbench.algorithms.rivals import lbsp
from bgbench.algorithms.rivals import pawcs_pixel as pixel
from bgbench.algorithms.rivals import pawcs_words as dictionary
from bgbench.algorithms.rivals.feedback import FACTOR, PERIOD, SPANS, FeedbackModel
from bgbench.algorithms.rivals.pawcs_words import COUNT, FIRST, LAST, TIMES, colour_distances
from bgbench.algorithms.rivals.samples import GAUSSIAN, bordered, inside, neighbours
from bgbench.kernels.lanes import LANES, f32
from bgbench.kernels.maths import frame_key
from bgbench.kernels.threads import in_bands
from bgbench.settings.parameters import Within

_START_UP = 500  # frames
_NEAR, _FAR = neighbours(1), neighbours(2)
_LARGE_GAP, _LARGE_DISTORTION = 45, 4
_RESEEDED_COUNT = 125
_UNUSED = -1000  # as a global word's count of bits, which no pixel matches
_CLOCK = 2**29  # frames after which the words' clock, which is in int32, is put back


@dataclass(eq=False)
class PAWCS(FeedbackModel):
    words: Annotated[int, Within(2, 255)]

    state = (*FeedbackModel.state, "looks", "times", "was_relit", "global_words", "maps", "totals", "is_moving")

    def bytes_per_pixel(self) -> int:
        return 28 * self.words + 120

    def start(self, height: int, width: int) -> None:
        super().start(height, width)
        self.controls[:, FACTOR], self.controls[:, PERIOD] = 2, 1
        self.planes = bordered(height, width, lbsp.FIELDS, np.int16)
        self.notes = bordered(height, width, pixel.NOTES, np.float32)
        self.was_relit = self.notes[:, pixel.RELIT].copy()
        blocks, shared = self.evidence.size // LANES, self.words // 2
        self.looks = aligned_zeros((blocks, self.words, lbsp.FIELDS, LANES), np.int16)
        self.times = aligned_zeros((blocks, self.words, TIMES, LANES), np.int32)
        self.global_words = np.full((shared, 4), _UNUSED, np.int16)
        self.maps = np.zeros((-(-height // 2), shared, self.evidence.shape[1] // 2), np.float32)
        self.totals = np.zeros(shared)  # of each map, when it last faded
        self.is_moving = False

    def spans(self) -> tuple[int, int]:
        return (SPANS[0] // 2, SPANS[1] // 2) if self.frames_seen < _START_UP else SPANS

    def _model(self) -> pixel.Model:
        own = self.planes, self.looks, self.times, self.controls, self.history, self.was_relit
        return pixel.Model(*own, self.global_words, self.maps)

    def _weight_offset(self) -> np.float32:
        return f32(5 if self.is_moving else 1000)

    def _rules(self, texture: lbsp.Texture) -> dictionary.Rules:
        slots = self.words // 2 if texture.grey else self.words
        return dictionary.Rules(
            slots=slots,
            global_words=slots // 2,
            now=self.frames_seen % _CLOCK,
            weight_offset=self._weight_offset(),
            colour_threshold=f32(self.colour_threshold),
            pattern_threshold=self.pattern_threshold,
            increment=1 + self.cooldown,
            is_starting=self.frames_seen < _START_UP,
            is_moving=self.is_moving,
            rates=self.rates(),
            texture=texture,
            key=frame_key(self.seed, self.frames_seen),
        )

    def observe(self, frame: np.ndarray, learn: bool) -> np.ndarray:
        self.rules = self._rules(self.describe(frame, self.planes))
        if not self.frames_seen:
            self._seed(1)
        in_bands(pixel.classify, self.size, self._model(), self.rules, learn, self.notes, self.evidence, effort=6)
        return self.evidence

    def feed_back(self, frame: np.ndarray, mask: np.ndarray) -> None:
        self.note_mask(mask)
        self.was_relit[:] = self.notes[:, pixel.RELIT]
        in_bands(pixel.take_from_neighbours, self.size, self._model(), self.rules, _NEAR, _FAR, self.notes, effort=4)
        self._update_global_words()
        self._watch_whole_frame(frame)
        self.frames_seen += 1
        if self.frames_seen % _CLOCK == 0:
            self.times[:, :, FIRST:] = np.maximum(self.times[:, :, FIRST:] - _CLOCK, -_CLOCK // 2)

    def _seed(self, count: int) -> None:
        arguments = self.planes, self.controls, GAUSSIAN, count, self.rules, self.looks, self.times
        in_bands(dictionary.seed, self.size, *arguments, effort=100)
        pixels, grey = self.size[0] * self.size[1], self.rules.texture.grey
        limit = (0.5 if grey else 3) * int(self.colour_threshold * 2**0.5)
        for spots in (len(self.totals), 3 * len(self.totals)):
            for y, x in (divmod(spot * pixels // spots, self.size[1]) for spot in range(spots)):
                block, lane = divmod(y * self.evidence.shape[1] + x, LANES)
                word, known = _as_global(self.looks[block, 0, :, lane]), self.global_words
                alike = abs(known[:, 3] - word[3]) <= 3 * (4 + self.pattern_threshold) // 4
                is_new = all(colour_distances(word[:3], other, grey)[0] > limit for other in known[alike])
                if is_new and len(free := np.flatnonzero(known[:, 3] == _UNUSED)):
                    self._set_global(free[0], word, y, x, float(self._weights(self.times[block, 0])[lane]))

    def _weights(self, times: np.ndarray) -> np.ndarray:
        span = 2 * (self.frames_seen % _CLOCK) - times[..., FIRST, :] - times[..., LAST, :]
        return times[..., COUNT, :] / (span.astype(np.float32) + self._weight_offset())

    def _set_global(self, index: int, word: tuple[int, ...], y: int, x: int, weight: float) -> None:
        self.global_words[index], self.maps[:, index] = word, 0
        self.maps[y // 2, index, x // 2] = self.totals[index] = weight

    def _update_global_words(self) -> None:
        in_bands(pixel.add_to_maps, self.size, self.notes, self.size[1], self.maps, effort=0.3)
        wishes = np.flatnonzero(inside(self.notes, pixel.GLOBAL, self.size) == pixel.NEW_WORD)
        if len(wishes) and self.rules.global_words:  # each would replace the one before it, so the last stands
            y, x = divmod(wishes[-1], self.size[1])
            word = _as_global([inside(self.planes, field, self.size)[y, x] for field in range(lbsp.FIELDS)])
            lightest = int(self.totals[: self.rules.global_words].argmin())
            self._set_global(lightest, word, y, x, inside(self.notes, pixel.SUPPORT, self.size)[y, x])
        period = 8 if self.rules.is_starting else 16
        if self.frames_seen % period == 0:
            fading, near = np.full(self.maps[:, 0].shape, 0.9, np.float32), self.last_near[::2, ::2]
            fading[:, : near.shape[1]][near] = 1
            in_bands(pixel.fade_maps, fading.shape, self.maps.copy(), fading, self.maps, effort=5)
            self.totals[:] = self.maps.sum(axis=2).sum(axis=0)
            if self.frames_seen % (32 * period) == 0:
                self.maps[:, self.totals < 1] = 0

    def _watch_whole_frame(self, frame: np.ndarray) -> None:
        gap = self.small_gaps(frame).mean() * (1 if self.grey else 3)
        if self.frames_seen and self.frames_seen % _START_UP == 0 and (self.is_moving or self.frames_seen == _START_UP):
            self._judge_movement()
        is_watching = self.quiet_frames <= 1000
        if is_watching and gap >= _LARGE_GAP and not self.cooldown:
            self._seed(_RESEEDED_COUNT)
            self.controls[:, PERIOD], self.cooldown, self.quiet_frames = 1, self.spans()[0], 0
        elif not self.rules.is_starting:
            self.quiet_frames += 1
        self.cooldown = max(self.cooldown - 1, 0)

    def _judge_movement(self) -> None:
        """A camera moves if its words are far from the mean of its recent frames."""
        known = np.asarray(Image.fromarray(self.background()).reduce(8), np.float32)
        seen = self.small_means[1]
        gap = np.abs(seen - known).mean() * (1 if self.grey else 3)
        along = np.square((seen * known).sum(axis=2)) / np.maximum(np.square(known).sum(axis=2), 1)
        distortion = np.sqrt((np.square(seen).sum(axis=2) - along).clip(0)).mean()
        if self.is_moving:
            changes = gap < _LARGE_GAP // 4 and distortion < _LARGE_DISTORTION / 4
        else:
            changes = gap >= _LARGE_GAP or distortion >= _LARGE_DISTORTION
        if changes:
            self.is_moving, self.times[:, :, COUNT] = not self.is_moving, 0
            self.rules = self._rules(self.rules.texture)
            self._seed(1)

    def background(self) -> np.ndarray:
        """The words' mean colour, by weight."""
        total, colours = 1e-20, np.zeros((len(self.looks), 3, LANES), np.float32)
        for slot in range(self.words):
            weights = self._weights(self.times[:, slot])[:, None]
            total, colours = total + weights, colours + weights * self.looks[:, slot, :3]
        picture = (colours / total).transpose(0, 2, 1).reshape(self.size[0], -1, 3)[:, : self.size[1]]
        return np.rint(picture).clip(0, 255).astype(np.uint8)


def _as_global(look: np.ndarray | list[int]) -> tuple[int, int, int, int]:
    """A colour, and the number of bits in its pattern."""
    return int(look[0]), int(look[1]), int(look[2]), sum((int(bits) & 0xFFFF).bit_count() for bits in look[3:])
