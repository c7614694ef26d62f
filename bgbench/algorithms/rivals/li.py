"""Li, Huang, Gu and Tian (2003): Bayes's rule on colours where the scene is still, and on pairs where it moves."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from bgbench.algorithms.colour import read_rgb
from bgbench.algorithms.parts import CERTAIN, PixelModel, aligned_zeros, evidence_map, pad_to_lanes
from bgbench.algorithms.rivals import li_tables as tables
from bgbench.algorithms.rivals.li_tables import TRAINED, VECTOR, Kind, packed
from bgbench.kernels.jit import inline, kernel
from bgbench.kernels.lanes import LANES, Value, any_lane, f32, to_uint8, where
from bgbench.kernels.threads import claim, in_bands
from bgbench.kernels.views import blocked, triples, wide
from bgbench.settings.parameters import Share, Within

MOVING, OFF = 1, 2  # bits: a pixel differs from the last frame, and from the reference
_LEAST_THRESHOLD = 10
_REFERENCE_RATE = f32(0.1)


@kernel
def _count_gaps(bands: np.ndarray, frame: np.ndarray, others: np.ndarray, width: int, counts: np.ndarray) -> None:
    """`counts[top // 8, other, channel, gap]` is each band's own histogram."""
    for top, bottom in claim(bands):
        mine = counts[top // 8]
        for y in range(top, bottom):
            for x in range(np.uint32(width)):
                for c in range(3):
                    for other in range(2):
                        mine[other, c, np.uint32(abs(np.int32(frame[y, x, c]) - others[other, y, x, c]))] += 1


@kernel
def _thresholds(counts: np.ndarray) -> np.ndarray:
    """For each histogram, the greatest deviation that the gaps from some level upwards have."""
    found = np.full((2, 3), _LEAST_THRESHOLD, np.float32)
    for other in range(2):
        for c in range(3):
            pixels = total = squares = 0
            for gap in range(255, -1, -1):
                count = counts[other, c, gap]
                pixels, total, squares = pixels + count, total + count * gap, squares + count * gap * gap
                if pixels:
                    variance = max(squares / pixels - (total / pixels) ** 2, 0)
                    found[other, c] = max(found[other, c], np.floor(np.sqrt(variance)))
    return found


@inline
def _differs(a: tuple[Value, ...], b: tuple[Value, ...], limits: np.ndarray) -> Value:
    return (abs(a[0] - b[0]) > limits[0]) | (abs(a[1] - b[1]) > limits[1]) | (abs(a[2] - b[2]) > limits[2])


@kernel
def _classify(
    bands: np.ndarray,
    frame: np.ndarray,
    others: np.ndarray,
    limits: np.ndarray,
    colours: np.ndarray,
    pairs: np.ndarray,
    kinds: tuple[Kind, Kind],
    changes: np.ndarray,
    evidence: np.ndarray,
) -> None:
    width, by_colour, by_pair = frame.shape[1], blocked(colours, VECTOR + 1), blocked(pairs, VECTOR + 2)
    last, reference, moving_limits, off_limits = triples(others[0]), triples(others[1]), limits[0], limits[1]
    for top, bottom in claim(bands):
        for y in range(top, bottom):
            for x in range(0, width, LANES):
                block, now, before = (y * width + x) // LANES, read_rgb(triples(frame), y, x), read_rgb(last, y, x)
                moving, off = _differs(now, before, moving_limits), _differs(now, read_rgb(reference, y, x), off_limits)
                wide(changes)[y, x] = to_uint8(moving) * MOVING + to_uint8(off) * OFF
                foreground = off & ~moving & tables.is_trained(by_colour, block, kinds[0])
                if any_lane(foreground):
                    foreground &= tables.says_foreground(by_colour, block, kinds[0], (packed(now),))
                if any_lane(moving):
                    unlikely = tables.says_foreground(by_pair, block, kinds[1], (packed(before), packed(now)))
                    foreground |= moving & (unlikely | ~tables.is_trained(by_pair, block, kinds[1]))
                wide(evidence)[y, x] = where(foreground, -CERTAIN, CERTAIN)


@kernel
def _learn(
    bands: np.ndarray,
    frame: np.ndarray,
    others: np.ndarray,
    changes: np.ndarray,
    mask: np.ndarray,
    colours: np.ndarray,
    pairs: np.ndarray,
    kinds: tuple[Kind, Kind],
) -> None:
    width, by_colour, by_pair = frame.shape[1], blocked(colours, VECTOR + 1), blocked(pairs, VECTOR + 2)
    last, reference = triples(others[0]), others[1]
    for top, bottom in claim(bands):
        for y in range(top, bottom):
            for x in range(0, width, LANES):
                block, now = (y * width + x) // LANES, packed(read_rgb(triples(frame), y, x))
                moving, background = (wide(changes)[y, x] & MOVING) != 0, wide(mask)[y, x] == 0
                if any_lane(~moving):
                    tables.learn(by_colour, block, kinds[0], (now,), ~moving, background)
                learns_pair = moving | ~tables.is_trained(by_pair, block, kinds[1])
                if any_lane(learns_pair):
                    tables.learn(by_pair, block, kinds[1], (packed(read_rgb(last, y, x)), now), learns_pair, background)
            for x in range(np.uint32(width)):
                rate = f32(0) if mask[y, x] else f32(1) if changes[y, x] else _REFERENCE_RATE
                for c in range(3):
                    old = f32(reference[y, x, c])
                    reference[y, x, c] = np.int32(old + rate * (f32(frame[y, x, c]) - old) + f32(0.5))


@dataclass(eq=False)
class Li(PixelModel):
    colours: Annotated[int, Within(1, 255)]
    leading_colours: Annotated[int, Within(1, 255)]
    colour_tolerance: Annotated[int, Within(0, 255)]
    pairs: Annotated[int, Within(1, 255)]
    leading_pairs: Annotated[int, Within(1, 255)]
    pair_tolerance: Annotated[int, Within(0, 255)]
    training_rate: Share
    learning_rate: Share

    needs_feedback = True
    state = ("colour_table", "pair_table", "others", "frames_seen")

    def bytes_per_pixel(self) -> int:
        return 12 * self.colours + 16 * self.pairs + 45

    def start(self, height: int, width: int) -> None:
        self.size, self.frames_seen, self.evidence = (height, width), 0, evidence_map(height, width)
        rates, blocks = (f32(self.training_rate), f32(self.learning_rate)), self.evidence.size // LANES
        self.kinds = (
            Kind(self.colours, min(self.leading_colours, self.colours), self.colour_tolerance, rates),
            Kind(self.pairs, min(self.leading_pairs, self.pairs), self.pair_tolerance, rates),
        )
        self.colour_table = aligned_zeros((blocks, self.colours + 1, VECTOR + 1, LANES), np.float32)
        self.pair_table = aligned_zeros((blocks, self.pairs + 1, VECTOR + 2, LANES), np.float32)
        self.others = np.zeros((2, *self.evidence.shape, 3), np.uint8)  # the last frame, and the reference
        self.changes, self.mask = np.zeros((2, *self.evidence.shape), np.uint8)

    def observe(self, frame: np.ndarray, learn: bool) -> np.ndarray:
        frame = pad_to_lanes(frame)
        if not self.frames_seen:
            self.others[:] = frame
        counts = np.zeros((-(-len(frame) // 8), 2, 3, 256), np.int32)
        in_bands(_count_gaps, self.size, frame, self.others, self.size[1], counts)
        given = frame, self.others, _thresholds(counts.sum(axis=0)), self.colour_table, self.pair_table, self.kinds
        in_bands(_classify, self.size, *given, self.changes, self.evidence, effort=0.5)
        return self.evidence

    def feed_back(self, frame: np.ndarray, mask: np.ndarray) -> None:
        frame, width = pad_to_lanes(frame), self.size[1]
        if 2 * np.count_nonzero(self.evidence[:, :width] < 0) > mask.size:
            self.colour_table[:, -1, TRAINED] = self.pair_table[:, -1, TRAINED] = 1
        self.mask[:, :width] = mask
        given = frame, self.others, self.changes, self.mask, self.colour_table, self.pair_table, self.kinds
        in_bands(_learn, self.size, *given, effort=3)
        self.others[0] = frame
        self.frames_seen += 1

    def background(self) -> np.ndarray:
        return self.others[1, :, : self.size[1]].copy()
