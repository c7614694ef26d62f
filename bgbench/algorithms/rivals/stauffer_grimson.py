"""Stauffer and Grimson's adaptive mixture of Gaussians (1999), on 8-bit RGB."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from bgbench.algorithms.colour import Colour, read_rgb
from bgbench.algorithms.parts import CERTAIN, PixelModel, aligned_zeros, evidence_map, pad_to_lanes
from bgbench.kernels.jit import inline, kernel
from bgbench.kernels.lanes import LANES, Value, any_lane, f32, padded, where, zeros_like
from bgbench.kernels.threads import claim, in_bands
from bgbench.kernels.views import triples, wide
from bgbench.settings.parameters import Share, Within

WEIGHT, VARIANCE, MEAN, FIELDS = 0, 1, 2, 5
_NONE = f32(-1)
_FORGOTTEN = f32(1e-9)  # weights end here, well before they go denormal
_BLACK = f32(1e-3)  # added to samples, so that means do not decay into denormals either


class Rules(NamedTuple):
    rate: np.float32
    match: np.float32  # squared RGB distance per unit of variance
    background_weight: np.float32
    first_variance: np.float32
    least_variance: np.float32
    components: int


@inline
def _squared_distance(model: Value, slot: int, block: int, x: Colour) -> Value:
    total = zeros_like(x[0])
    for c in range(3):
        d = x[c] - model[slot, block, MEAN + c, 0]
        total += d * d
    return total


@inline
def _rank(model: Value, slot: int, block: int) -> Value:
    """Orders components as weight / σ does."""
    weight = model[slot, block, WEIGHT, 0]
    return weight * weight / max(model[slot, block, VARIANCE, 0], _FORGOTTEN)


@inline
def _observe(model: Value, block: int, live: Value, x: Colour, rules: Rules, learn: bool) -> tuple[Value, int]:
    """Whether each lane is background, and how many slots are now in use."""
    best = victim = total = ahead = replaced = zeros_like(x[0])
    match, worst = best + _NONE, f32(np.inf)
    for slot in range(live):
        rank = _rank(model, slot, block)
        close = _squared_distance(model, slot, block, x) < rules.match * model[slot, block, VARIANCE, 0]
        better = close & (rank > best)
        match, best = where(better, f32(slot), match), where(better, rank, best)
        victim, worst = where(rank < worst, f32(slot), victim), min(rank, worst)
        total += model[slot, block, WEIGHT, 0]
    if live < rules.components:
        victim = where(worst > f32(0), f32(live), victim)

    born = match == _NONE
    for slot in range(live):
        weight = model[slot, block, WEIGHT, 0]
        ahead += where(_rank(model, slot, block) > best, weight, f32(0))
        replaced += where(born & (victim == f32(slot)), weight, f32(0))
    background = (~born & (ahead <= rules.background_weight)) | (total == f32(0))
    if not learn:
        return background, live

    home = where(born, victim, match)
    live += int(any_lane(home == f32(live)))
    normalise = f32(1) / ((total - replaced) * (f32(1) - rules.rate) + rules.rate)
    for slot in range(live):
        chosen = home == f32(slot)
        fresh = chosen & born
        gained = where(chosen, rules.rate, f32(0))
        weight = where(fresh, f32(0), model[slot, block, WEIGHT, 0]) * (f32(1) - rules.rate) + gained
        model[slot, block, WEIGHT, 0] = where(weight > _FORGOTTEN, weight * normalise, f32(0))
        if any_lane(chosen):
            step = gained / max(weight, _FORGOTTEN)  # 1 for a new component
            variance = model[slot, block, VARIANCE, 0]
            variance += step * (_squared_distance(model, slot, block, x) * f32(1 / 3) - variance)
            model[slot, block, VARIANCE, 0] = where(fresh, rules.first_variance, max(variance, rules.least_variance))
            for c in range(3):
                model[slot, block, MEAN + c, 0] += step * (x[c] - model[slot, block, MEAN + c, 0])
    return background, live


@kernel
def _observe_rows(
    bands: np.ndarray,
    frame: np.ndarray,
    mixture: np.ndarray,
    live: np.ndarray,
    rules: Rules,
    learn: bool,
    evidence: np.ndarray,
) -> None:
    width = frame.shape[1]
    for top, bottom in claim(bands):
        for y in range(top, bottom):
            for x in range(0, width, LANES):
                block = (y * width + x) // LANES
                red, green, blue = read_rgb(triples(frame), y, x)
                colour = red + _BLACK, green + _BLACK, blue + _BLACK
                background, live[block] = _observe(wide(mixture), block, np.int64(live[block]), colour, rules, learn)
                wide(evidence)[y, x] = where(background, CERTAIN, -CERTAIN)


@dataclass(eq=False)
class StaufferGrimson(PixelModel):
    components: Annotated[int, Within(1, 64)]
    learning_rate: Annotated[float, Within(1e-6, 1)]
    background_weight: Share
    match_sigmas: Annotated[float, Within(0.1, 100)]
    initial_sigma: Annotated[float, Within(0.1, 255)]
    min_sigma: Annotated[float, Within(0.1, 255)]

    state = ("mixture", "live", "frames_seen")

    def bytes_per_pixel(self) -> int:
        return 4 * (FIELDS * self.components + 2)

    def start(self, height: int, width: int) -> None:
        self.size = height, width
        blocks = height * padded(width) // LANES
        self.mixture = aligned_zeros((self.components, blocks, FIELDS, LANES), np.float32)
        self.live = np.zeros(blocks, np.uint8)
        self.frames_seen = 0
        self.evidence = evidence_map(height, width)

    def observe(self, frame: np.ndarray, learn: bool) -> np.ndarray:
        rules = Rules(
            rate=f32(max(self.learning_rate, 1 / (self.frames_seen + 1))),
            match=f32(3 * self.match_sigmas**2),
            background_weight=f32(self.background_weight),
            first_variance=f32(self.initial_sigma**2),
            least_variance=f32(self.min_sigma**2),
            components=self.components,
        )
        in_bands(_observe_rows, self.size, pad_to_lanes(frame), self.mixture, self.live, rules, learn, self.evidence)
        self.frames_seen += learn
        return self.evidence

    def limits(self) -> dict[str, tuple[float, float]]:
        return super().limits() | {"live": (0, self.components)}

    def background(self) -> np.ndarray:
        strongest = self.mixture[:, :, WEIGHT : WEIGHT + 1].argmax(axis=0)[None]
        means = np.take_along_axis(self.mixture[:, :, MEAN:], strongest, axis=0)[0]
        height, width = self.size
        return np.rint(means.transpose(0, 2, 1).reshape(height, -1, 3)[:, :width]).astype(np.uint8)
