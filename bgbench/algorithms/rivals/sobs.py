"""SOBS (Maddalena and Petrosino 2008): a self-organising map of 3×3 weight vectors for each pixel.

SC-SOBS (2012) is the same, but a pixel takes the label of most of those around it.
"""

import math
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from bgbench.algorithms.colour import Colour, read_rgb
from bgbench.algorithms.morphology import median
from bgbench.algorithms.parts import CERTAIN, PixelModel, aligned_zeros, evidence_map, pad_to_lanes, read_only
from bgbench.algorithms.rivals.samples import MARGIN, bordered
from bgbench.kernels.jit import inline, kernel
from bgbench.kernels.lanes import LANES, Value, any_lane, f32, padded, sqrt, to_uint8, where, zeros_like
from bgbench.kernels.threads import claim, in_bands
from bgbench.kernels.views import blocked, prefetch, triples, wide
from bgbench.settings.parameters import Share, Within

_FIELDS = 27  # nine vectors of three
_WINNER_ROW, _WINNER_COLUMN = 3, 4  # planes that follow the pixel's three
_NO_WINNER = f32(-9)
_AHEAD = 3  # blocks between a request for memory and its use
_NEUTRAL = f32(1)  # added to every coordinate, so that weights never decay into denormals


class Rules(NamedTuple):
    squared_limit: np.float32
    darkest: np.float32
    saturation_limit: np.float32
    least_hue_cosine: np.float32
    first: bool


@inline
def _cone(rgb: Colour) -> Colour:
    """(v·s·cos h, v·s·sin h, v)."""
    red, green, blue = rgb
    value = max(max(red, green), blue)
    across, along = red + red - green - blue, f32(math.sqrt(3)) * (green - blue)
    scale = (value - min(min(red, green), blue)) * f32(1 / 255) / sqrt(across * across + along * along + f32(1e-6))
    return across * scale + _NEUTRAL, along * scale + _NEUTRAL, value * f32(1 / 255) + _NEUTRAL


@inline
def _is_shadow(x: Colour, known: Colour, rules: Rules) -> Value:
    """Darker, but of like hue and saturation."""
    dimming = (x[2] - _NEUTRAL) / max(known[2] - _NEUTRAL, f32(1e-3))
    across, along, known_across, known_along = (
        x[0] - _NEUTRAL,
        x[1] - _NEUTRAL,
        known[0] - _NEUTRAL,
        known[1] - _NEUTRAL,
    )
    chroma, known_chroma = (
        sqrt(across * across + along * along),
        sqrt(known_across * known_across + known_along * known_along),
    )
    alike = abs(chroma - dimming * known_chroma) <= rules.saturation_limit * (x[2] - _NEUTRAL)
    alike &= across * known_across + along * known_along + f32(1e-7) >= rules.least_hue_cosine * chroma * known_chroma
    return alike & (dimming >= rules.darkest) & (dimming < f32(1))


@inline
def _nearest(maps: Value, block: int, pixel: Colour) -> tuple[Value, Value, Value]:
    """The winner's row and column in the map, and its squared distance."""
    row = column = zeros_like(pixel[0])
    nearest = row + f32(np.inf)
    for cell in range(9):
        distance = zeros_like(row)
        for c in range(3):
            d = pixel[c] - maps[block, 3 * cell + c, 0]
            distance += d * d
        row = where(distance < nearest, f32(cell // 3), row)
        column = where(distance < nearest, f32(cell % 3), column)
        nearest = min(nearest, distance)
    return row, column, nearest


@inline
def _pull(found: Value, y: int, x: int, row: int, column: int, rate: Value, vector: Colour) -> Colour:
    """Towards the pixel at (y, x), by the binomial weight of (row, column) in that pixel's map from its winner."""
    down = max(f32(1) - f32(0.5) * abs(found[y, _WINNER_ROW, x] - f32(row)), f32(0))
    across = max(rate - f32(0.5) * rate * abs(found[y, _WINNER_COLUMN, x] - f32(column)), f32(0))
    step = down * across
    return (
        vector[0] + step * (found[y, 0, x] - vector[0]),
        vector[1] + step * (found[y, 1, x] - vector[1]),
        vector[2] + step * (found[y, 2, x] - vector[2]),
    )


@kernel
def _label(bands: np.ndarray, background: np.ndarray, planes: np.ndarray, evidence: np.ndarray) -> None:
    """Only `background` keeps its winner, and so learns. The evidence has had only the shadows so far."""
    for top, bottom in claim(bands):
        for y in range(top, bottom):
            for x in range(0, evidence.shape[1], LANES):
                learns, winner = wide(background)[y, x] != 0, wide(planes)[MARGIN + y, _WINNER_ROW, LANES + x]
                wide(planes)[MARGIN + y, _WINNER_ROW, LANES + x] = where(learns, winner, _NO_WINNER)
                wide(evidence)[y, x] = where(learns, CERTAIN, wide(evidence)[y, x])


@inline
def _adapt(maps: Value, block: int, found: Value, y: int, x: int, rate: Value) -> None:
    """A vector on the rim of its map is also pulled by the neighbouring pixels whose maps it touches."""
    for row in range(3):
        for column in range(3):
            at, dy, dx = 9 * row + 3 * column, row - 1, column - 1
            vector = maps[block, at, 0], maps[block, at + 1, 0], maps[block, at + 2, 0]
            vector = _pull(found, y, x, row, column, rate, vector)
            if dy:
                vector = _pull(found, y + dy, x, row - 3 * dy, column, rate, vector)
            if dx:
                vector = _pull(found, y, x + dx, row, column - 3 * dx, rate, vector)
            if dy and dx:
                vector = _pull(found, y + dy, x + dx, row - 3 * dy, column - 3 * dx, rate, vector)
            maps[block, at, 0], maps[block, at + 1, 0], maps[block, at + 2, 0] = vector
            for c in range(3):
                prefetch(maps, (block + _AHEAD, at + c, 0))


@kernel
def _adapt_and_match(
    bands: np.ndarray,
    weights: np.ndarray,
    lesson: np.ndarray,
    rate: np.float32,
    frame: np.ndarray,
    rules: Rules,
    planes: np.ndarray,
    matches: np.ndarray,
    evidence: np.ndarray,
) -> None:
    """Learn the last frame's `lesson`, and match the next `frame` if it has any rows, in one walk over the maps."""
    width, maps, found = evidence.shape[1], blocked(weights, _FIELDS), wide(planes)
    for top, bottom in claim(bands):
        for y in range(top, bottom):
            for x in range(0, width, LANES):
                block = (y * width + x) // LANES
                if rate:
                    _adapt(maps, block, wide(lesson), MARGIN + y, LANES + x, rate)
                if not len(frame):
                    continue
                pixel = _cone(read_rgb(triples(frame), y, x))
                for field in range(_FIELDS if rules.first else 0):
                    maps[block, field, 0] = pixel[field % 3]
                row, column, nearest = _nearest(maps, block, pixel)
                matched, shadow = nearest <= rules.squared_limit, nearest < f32(0)
                if any_lane(~matched):
                    shadow = _is_shadow(pixel, (maps[block, 12, 0], maps[block, 13, 0], maps[block, 14, 0]), rules)
                wide(evidence)[y, x] = where(shadow & ~matched, CERTAIN, -CERTAIN)
                wide(matches)[y, x] = to_uint8(matched)
                for c in range(3):
                    found[MARGIN + y, c, LANES + x] = pixel[c]
                found[MARGIN + y, _WINNER_ROW, LANES + x] = row
                found[MARGIN + y, _WINNER_COLUMN, LANES + x] = column


@dataclass(eq=False)
class SOBS(PixelModel):
    calibration_frames: Annotated[int, Within(0, 1_000_000)]
    calibration_distance: Annotated[float, Within(0, 3)]
    distance: Annotated[float, Within(0, 3)]
    learning_rate: Share
    darkest_shadow: Share
    shadow_tint: Share
    shadow_hue: Annotated[float, Within(0, 180)]
    coherence_radius: Annotated[int, Within(0, 50)]

    state = ("weights", "frames_seen")

    def bytes_per_pixel(self) -> int:
        return 4 * (_FIELDS + 12)

    def start(self, height: int, width: int) -> None:
        self.size, self.frames_seen = (height, width), 0
        self.weights = aligned_zeros((height * padded(width) // LANES, _FIELDS, LANES), np.float32)
        self.planes, self.lesson = (bordered(height, width, 5, np.float32) for _ in range(2))
        self.planes[:, _WINNER_ROW] = self.lesson[:, _WINNER_ROW] = _NO_WINNER
        self.lesson_rate = f32(0)  # at which the maps have yet to learn the last frame
        self.evidence = evidence_map(height, width)
        self.matches = np.zeros(self.evidence.shape, np.uint8)

    def _calibration_left(self) -> float:
        return max(1 - self.frames_seen / self.calibration_frames, 0) if self.calibration_frames else 0

    def _walk(self, frame: np.ndarray) -> None:
        limit = self.calibration_distance if self._calibration_left() else self.distance
        shadows = f32(self.darkest_shadow), f32(self.shadow_tint), f32(math.cos(math.radians(self.shadow_hue)))
        given = self.lesson, self.lesson_rate, frame, Rules(f32(limit**2), *shadows, not self.frames_seen)
        in_bands(_adapt_and_match, self.size, self.weights, *given, self.planes, self.matches, self.evidence)
        self.lesson_rate = f32(0)

    def _catch_up(self) -> None:
        self._walk(read_only(np.zeros((0, 0, 3), np.uint8)))

    def observe(self, frame: np.ndarray, learn: bool) -> np.ndarray:
        self._walk(pad_to_lanes(frame))
        background = median(self.matches.view(bool), self.coherence_radius) if self.coherence_radius else self.matches
        in_bands(_label, self.size, background.view(np.uint8), self.planes, self.evidence, effort=0.05)
        if learn:
            self.planes, self.lesson = self.lesson, self.planes
            self.lesson_rate = f32(self.learning_rate + self._calibration_left() * (1 - self.learning_rate))
            self.frames_seen += 1
        return self.evidence

    def snapshot(self) -> dict[str, np.ndarray]:
        self._catch_up()
        return super().snapshot()

    def background(self) -> np.ndarray:
        self._catch_up()
        height, width = self.size
        cone = self.weights.reshape(-1, 9, 3, LANES).mean(axis=1) - _NEUTRAL
        across, along, value = cone.transpose(1, 0, 2).reshape(3, height, -1)[:, :, :width]
        direction = np.dstack([2 * across, math.sqrt(3) * along - across, -math.sqrt(3) * along - across])
        below_top = (direction.max(axis=2, keepdims=True) - direction) / (
            np.ptp(direction, axis=2, keepdims=True) + 1e-9
        )
        rgb = value[..., None] - below_top * np.hypot(across, along)[..., None]
        return np.rint(255 * rgb.clip(0, 1)).astype(np.uint8)
