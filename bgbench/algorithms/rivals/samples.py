"""What the sample-based models share: a frame as padded planes, and a bank of past values for each pixel.

The bank is `samples[slot, block, field, lane]`. Each pixel decides for itself whether to be written, but a row
shares the draw of the slot, and a block that of the neighbour, so that writes are vector stores in sequence.
A pixel takes from its neighbour where the papers have it give, so that threads never write to one place.
"""

import numpy as np

from bgbench.algorithms.parts import aligned_zeros
from bgbench.kernels.jit import inline, kernel
from bgbench.kernels.lanes import LANES, Value, any_lane, counting_from, f32, padded, to_int16, where
from bgbench.kernels.maths import advance, frame_key, random_stream, uniform
from bgbench.kernels.threads import claim, in_bands
from bgbench.kernels.views import prefetch, triples, wide

MARGIN = 3  # rows above and below the planes; LANES columns stand at each side
ANY_SLOT = -1
ITSELF = np.zeros((1, 2), np.int64)


def neighbours(radius: int) -> np.ndarray:
    steps = range(-radius, radius + 1)
    return np.array([(dy, dx) for dy in steps for dx in steps if dy or dx])


# 7×7 offsets, each repeated in proportion to a Gaussian of σ = 2
GAUSSIAN = np.array(
    [
        (dy, dx)
        for dy in range(-3, 4)
        for dx in range(-3, 4)
        for _ in range(round(25 * np.exp(-(dy * dy + dx * dx) / 8)))
    ]
)


def bordered(height: int, width: int, fields: int, dtype: type) -> np.ndarray:
    """Planes indexed `[MARGIN + y, field, LANES + x]`."""
    return aligned_zeros((height + 2 * MARGIN, fields, padded(width) + 2 * LANES), dtype)


def inside(planes: np.ndarray, field: int, size: tuple[int, int]) -> np.ndarray:
    return planes[MARGIN : MARGIN + size[0], field, LANES : LANES + size[1]]


@inline
def fetch_ahead(bank: Value, slot: int, block: int, fields: int) -> None:
    """A block that reads this slot foretells that those after it will, and slots lie far apart in memory."""
    for field in range(0, fields, 2):
        prefetch(bank, (slot, block + 8, field, 0))


@kernel
def repeat_border(planes: np.ndarray, first: int, last: int) -> None:
    height, right = len(planes) - 2 * MARGIN, planes.shape[2] - LANES
    for field in range(first, last):
        for y in range(MARGIN, MARGIN + height):
            wide(planes)[y, field, 0] = planes[y, field, LANES]
            wide(planes)[y, field, right] = planes[y, field, right - 1]
        for y in range(MARGIN):
            for x in range(0, planes.shape[2], LANES):
                wide(planes)[y, field, x] = wide(planes)[MARGIN, field, x]
                wide(planes)[MARGIN + height + y, field, x] = wide(planes)[MARGIN + height - 1, field, x]


@kernel
def _split(bands: np.ndarray, frame: np.ndarray, planes: np.ndarray) -> None:
    for top, bottom in claim(bands):
        for y in range(top, bottom):
            for x in range(0, frame.shape[1], LANES):
                for c in range(3):
                    wide(planes)[MARGIN + y, c, LANES + x] = to_int16(triples(frame)[y, x, c])


def split_channels(frame: np.ndarray, planes: np.ndarray) -> None:
    """A frame that is padded to lanes, into the first three int16 planes."""
    in_bands(_split, frame.shape, frame, planes, effort=0.05)
    repeat_border(planes, 0, 3)


@kernel
def _write(
    bands: np.ndarray,
    planes: np.ndarray,
    chances: np.ndarray,
    giver: int,
    taker: int,
    offsets: np.ndarray,
    slot: int,
    own_value: bool,
    key: np.uint32,
    samples: np.ndarray,
) -> None:
    width = planes.shape[2] - 2 * LANES
    for top, bottom in claim(bands):
        for y in range(top, bottom):
            at = (np.int64(random_stream(advance(key), y)) * len(samples)) >> 32 if slot == ANY_SLOT else slot
            for x in range(0, width, LANES):
                block = (y * width + x) // LANES
                bits = random_stream(~key, block)
                pick = (np.int64(bits) * len(offsets)) >> 32
                dy, dx = offsets[pick, 0], offsets[pick, 1]
                chance = wide(chances)[MARGIN + y + dy, giver, LANES + x + dx]
                if taker >= 0:
                    chance = where(chance > f32(0), wide(chances)[MARGIN + y, taker, LANES + x], f32(0))
                chosen = uniform(random_stream(key, counting_from(block * LANES))) <= chance
                if any_lane(chosen):
                    dy, dx = (0, 0) if own_value else (dy, dx)
                    for field in range(samples.shape[2]):
                        given = wide(planes)[MARGIN + y + dy, field, LANES + x + dx]
                        wide(samples)[at, block, field, 0] = where(chosen, given, wide(samples)[at, block, field, 0])


class Bank:
    def __init__(self, height: int, width: int, count: int, fields: int, kinds: int, seed: int) -> None:
        """`kinds` is the number of chance planes; one more always holds 1."""
        self.size, self.seed = (height, width), seed
        self.planes = bordered(height, width, fields, np.int16)
        self.chances = bordered(height, width, kinds + 1, np.float32)
        self.chances[:, kinds] = 1
        self.always = kinds
        self.samples = aligned_zeros((count, height * padded(width) // LANES, fields, LANES), np.int16)

    def write(
        self,
        frame_number: int,
        chance: int,
        offsets: np.ndarray,
        slot: int = ANY_SLOT,
        taker: int = -1,
        own_value: bool = False,
    ) -> None:
        """Each pixel may take the planes' value at one of `offsets`, by the giver's `chance`.

        With a `taker` plane, that is the chance instead, wherever the giver's is above 0. With `own_value` it
        stores its own value, and the giver only prompts it.
        """
        key = frame_key(self.seed, frame_number, chance, slot, taker, len(offsets))
        in_bands(
            _write,
            self.size,
            self.planes,
            self.chances,
            chance,
            taker,
            offsets,
            slot,
            own_value,
            key,
            self.samples,
            effort=0.2,
        )

    def median(self, field: int, filled: int | None = None) -> np.ndarray:
        """Of the first `filled` samples, or of all, as bytes."""
        middle = np.median(self.samples[:filled, :, field], axis=0)
        return middle.reshape(self.size[0], -1)[:, : self.size[1]].round().astype(np.uint8)

    def median_colour(self) -> np.ndarray:
        return np.dstack([self.median(channel) for channel in range(3)])
