"""One object's particle filter over (x, y, log height, silhouette): Eq. 2 and 3 of the paper."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from bgbench.algorithms.mbgs.gait import Gait
from bgbench.algorithms.mbgs.matching import REACH, Neighbourhood, Pose
from bgbench.algorithms.mbgs.silhouettes import Silhouettes

_CROSS = np.array([(0, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1), (1, 0, 0), (-1, 0, 0)])
_SHORTLIST = 8
_CROWDED = 0.42  # of the band around the upper body: beyond this, the figure is part of something larger
_OBSCURED = 0.04  # a fall in correlation, from what is usual for the track
_GOOD, _SETTLED = 0.75, 10  # a correlation, and the frames for which it must be reached


class Dynamics(NamedTuple):
    position_noise: float  # as a share of the height
    scale_noise: float
    changing_share: float
    sharpness: float  # the likelihood is exp(sharpness · correlation)
    polish: bool
    gait_weight: float


@dataclass
class Track:
    particles: np.ndarray  # rows of (x, y, log height, silhouette), of equal weight
    id: int
    x: float
    y: float
    height: float
    silhouette: int = 0
    confidence: float = 0.0
    speed_x: float = 0.0
    speed_y: float = 0.0
    age: int = 0
    lost: int = 0  # frames in a row with a poor match
    usual_confidence: float = 0.0
    filled: float = 0.0  # the share of its silhouette that is foreground
    good_frames: int = 0
    ghostliness: float = 0.0
    gait: Gait = field(default_factory=Gait)

    @property
    def pose(self) -> Pose:
        return Pose(self.x, self.y, self.height)

    @property
    def proven(self) -> bool:
        """It has matched well for long enough to be believed when it is hard to see."""
        return self.good_frames >= _SETTLED

    @property
    def expected(self) -> Pose:
        return Pose(self.x + self.speed_x, self.y + self.speed_y, self.height)

    @classmethod
    def at(cls, pose: Pose, id: int, count: int, library: Silhouettes) -> "Track":
        shapes = np.linspace(0, len(library.shapes) - 1, count).round()
        return cls(np.column_stack([np.tile([pose.x, pose.y, math.log(pose.height)], (count, 1)), shapes]), id, *pose)

    def step(
        self, around: Neighbourhood, library: Silhouettes, rules: Dynamics, rng: np.random.Generator, least: float
    ) -> None:
        """Diffuse, weigh, estimate and resample.

        Args:
            around: The soft map near where the track is expected.
            library: The silhouettes.
            rules: The tracker's settings.
            rng: This frame's generator.
            least: With no correlation above this, the track coasts.
        """
        count, expected = len(self.particles), self.expected
        noise = rules.position_noise * self.height, rules.position_noise * self.height / 2, rules.scale_noise
        moved = self.particles[:, :3] + (self.speed_x, self.speed_y, 0) + rng.standard_normal((count, 3)) * noise
        shapes = self.particles[:, 3].astype(np.int64)
        changing = rng.permutation(count)[: round(rules.changing_share * count)]
        shapes[changing] = library.successors(shapes[changing], rng)

        hidden = self.proven and around.overlook_hidden_legs()
        cells = around.cells(shapes, *moved.T)
        scores = around.scores(library, cells)
        if rules.polish:
            _polish(around, library, cells, scores, np.zeros(len(library.shapes)))
        self.age += 1
        self.confidence = min(float(scores.max()), 1.0)
        self.filled, crowding = around.surroundings(library, cells[scores.argmax()])
        self.lost = self.lost + 1 if self.confidence < least or crowding > _CROWDED else 0
        is_clear = not (hidden or self.lost) and self.confidence > self.usual_confidence - _OBSCURED
        surprise = self.gait.surprise(self.age, library) if rules.gait_weight and not is_clear else None
        if self.lost:
            self.silhouette = self.silhouette if surprise is None else int(surprise.argmin())
            self.particles[:, :2] += self.speed_x, self.speed_y
            self.x, self.y, _ = expected
            return

        if surprise is not None:
            scores -= rules.gait_weight * surprise[cells[:, 0]]
            if rules.polish:
                _polish(around, library, cells, scores, rules.gait_weight * surprise)
        self.good_frames += self.confidence > _GOOD
        weights = np.exp(rules.sharpness * (scores - scores.max()))
        shapes, poses = cells[:, 0], around.poses(cells)
        marginal = np.bincount(shapes, weights)  # Eq. 3
        self.silhouette = int(shapes[scores.argmax()] if rules.polish else marginal.argmax())
        if is_clear:
            self.gait.note(self.age, self.silhouette)
        x, y, log_height = np.average(poses, axis=0, weights=weights * (shapes == self.silhouette))
        # A match that is poorer than usual, as behind a bush, says little about speed or size.
        self.usual_confidence = max(self.usual_confidence - 0.002, self.confidence)
        trust = max(1 - (self.usual_confidence - self.confidence) / 0.1, 0)
        gain = max(0.2 * trust, 1 / (self.age - 1)) if self.age > 1 else 0
        self.speed_x += gain * (x - expected.x)
        self.speed_y += gain * (y - expected.y) / 2
        self.x, self.y = float(x), float(y)
        self.height *= math.exp((log_height - math.log(self.height)) * (0 if hidden else max(trust / 2, 1 / self.age)))

        evenly_spaced = (rng.random() + np.arange(count)) * weights.sum() / count
        picks = np.searchsorted(weights.cumsum(), evenly_spaced).clip(max=count - 1)
        self.particles = np.column_stack([poses[picks], shapes[picks]])


def _polish(
    around: Neighbourhood, library: Silhouettes, cells: np.ndarray, scores: np.ndarray, costs: np.ndarray
) -> None:
    """Climb from the best particle, over silhouettes and then poses, and replace the worst with what is found.

    Each silhouette has one of `costs` taken from its score.
    """
    every = np.tile(cells[scores.argmax()], (len(library.shapes), 1))
    every[:, 0] = np.arange(len(every))
    found = around.scores(library, every) - costs
    shortlist = every[np.argsort(-found, stable=True)[:_SHORTLIST]]
    for _ in range(2):
        tried = shortlist[:, None].repeat(len(_CROSS), axis=1)
        tried[..., 1:] = (tried[..., 1:] + _CROSS).clip(0, (2 * around.sizes, 2 * REACH, 2 * REACH))
        found = around.scores(library, tried.reshape(-1, 4)).reshape(len(tried), -1) - costs[tried[..., 0]]
        shortlist = tried[np.arange(len(tried)), found.argmax(axis=1)]
    worst = np.argsort(scores, stable=True)[: len(shortlist)]  # or ties would fall by the processor
    cells[worst], scores[worst] = shortlist[: len(worst)], found.max(axis=1)[: len(worst)]
