"""The tracker as a refiner: a particle filter for each object, with births, deaths and crossings."""

import hashlib
import math
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np

from bgbench.algorithms.mbgs.blobs import Blob, find_blobs, outline_contrast
from bgbench.algorithms.mbgs.gait import REMEMBERED
from bgbench.algorithms.mbgs.matching import REACH, Neighbourhood, Pose, drawn, soften
from bgbench.algorithms.mbgs.particles import Dynamics, Track
from bgbench.algorithms.mbgs.silhouettes import COLUMNS, DEFAULT_FILE, ROWS, Silhouettes
from bgbench.algorithms.morphology import dilated, median
from bgbench.algorithms.parts import Refiner, evidence_map
from bgbench.algorithms.refiners import Probability
from bgbench.kernels.lanes import f32
from bgbench.settings.parameters import Share, Within
from bgbench.storage.archive import check_saved

_SEARCHES_A_FRAME = 3
_COASTING_SHOWN = 10  # frames; for longer only while it stands on foreground, as in front of a car
_STILL = 0.003  # heights a frame
_GHOST_CONTRAST = 1.7
_FARTHEST = 8  # frame sizes, for the place and height of a saved track
_SCALARS = fields(Track)[1:-1]


class Sighting(NamedTuple):
    id: int
    left: float
    top: float
    width: float
    height: float
    silhouette: int
    confidence: float


def _is_shown(track: Track) -> bool:
    may_coast = track.proven and (track.lost <= _COASTING_SHOWN or track.filled > 0.7)
    return track.ghostliness < 0.5 and (not track.lost or may_coast)


@dataclass(eq=False)
class Tracker(Refiner):
    silhouettes: str | None
    mask: Literal["silhouette", "evidence"]
    threshold: Probability
    trim: Share
    particles: Annotated[int, Within(10, 100_000)]
    position_noise: Share
    scale_noise: Share
    changing_share: Share
    sharpness: Annotated[float, Within(0, 10_000)]
    polish: bool
    gait_weight: Annotated[float, Within(0, 100)]
    birth_match: Share
    least_match: Share
    patience: Annotated[int, Within(0, 10_000)]
    min_height: Annotated[int, Within(8, 8192)]
    seed: int

    version = hashlib.sha256(DEFAULT_FILE.read_bytes()).hexdigest()  # new default silhouettes outdate results
    needs_probabilities = True
    offers = ("tracks", "particle_clouds")
    state = ("frames_seen", "next_id")
    embedded = ("silhouettes",)

    def __post_init__(self) -> None:
        self.library = Silhouettes.load(Path(self.silhouettes).expanduser() if self.silhouettes else DEFAULT_FILE)
        self.dynamics = Dynamics(
            self.position_noise, self.scale_noise, self.changing_share, self.sharpness, self.polish, self.gait_weight
        )

    def start(self, height: int, width: int) -> None:
        self.size, self.frames_seen, self.next_id = (height, width), 0, 1
        self.soft, self.others = evidence_map(height, width), evidence_map(height, width)
        self.live: list[Track] = []
        self.shown: list[Track] = []

    def refine(self, frame: np.ndarray, evidence: np.ndarray, learn: bool) -> np.ndarray:
        evidence = np.asarray(evidence)
        bias = f32(math.log(self.threshold / (1 - self.threshold)))
        soften(evidence, bias, f32(self.trim), self.soft)
        raw, rng = evidence[:, : self.size[1]] < bias, np.random.default_rng([self.seed, self.frames_seen])
        tracks = self.live if learn else deepcopy(self.live)
        self.follow(tracks, rng)
        for track in reversed(tracks.copy()):  # of two on one object, the younger goes
            if self._has_ended(track, tracks):
                tracks[:] = [other for other in tracks if other is not track]
        if tracks and self.frames_seen % 4 == 0:
            self._outgrow(raw, tracks, rng)
        next_id = self._give_births(raw, tracks, rng)
        for track in tracks:
            self._judge_ghost(track, frame, raw)
        self.shown = list(filter(_is_shown, tracks))
        if learn:
            self.frames_seen, self.next_id = self.frames_seen + 1, next_id
        return self._draw(raw)

    def follow(self, tracks: list[Track], rng: np.random.Generator) -> None:
        """The paper's matching: one step of each particle filter."""
        for track in tracks:
            track.step(self._around(track.expected, tracks, track), self.library, self.dynamics, rng, self.least_match)

    def _shape(self, track: Track, pose: Pose, box: tuple[slice, slice]) -> np.ndarray:
        return drawn(self.library.templates[track.silhouette], pose, box)

    def _around(self, pose: Pose, tracks: list[Track], own: Track | None = None, sizes: int = 2) -> Neighbourhood:
        near = [
            other
            for other in tracks
            if other is not own
            and (other.proven or not other.lost)
            and abs(other.x - pose.x) < (COLUMNS / 2 + REACH) * pose.step + other.height / 3
            and abs(other.y - pose.y) < (ROWS / 2 + REACH) * pose.step + other.height / 2
        ]
        if near:
            self.others[pose.box(self.size, 2 * REACH)] = 0
            for other in near:
                box = other.pose.box(self.size)
                np.maximum(
                    self.others[box], (3 * self._shape(other, other.pose, box)).clip(max=1), out=self.others[box]
                )
        return Neighbourhood(self.soft, self.others if near else None, self.size[1], pose, sizes)

    def _has_ended(self, track: Track, tracks: list[Track]) -> bool:
        inside = 0 <= track.x < self.size[1] and 0 <= track.y < self.size[0]
        if track.lost > (self.patience if inside and track.proven else 2) or track.height < 0.8 * self.min_height:
            return True
        # Two that cross have different speeds; two that also move alike are on one object.
        return any(
            other.id < track.id
            and abs(other.x - track.x) < 0.1 * other.height
            and abs(other.y - track.y) < 0.35 * other.height
            and (abs(other.speed_x - track.speed_x) < _STILL * other.height or track.age < 5)
            for other in tracks
        )

    def _give_births(self, raw: np.ndarray, tracks: list[Track], rng: np.random.Generator) -> int:
        """Start a filter where an unexplained region matches well enough. Returns the next free id."""
        unexplained, next_id = median(raw, 1), self.next_id
        for track in tracks:
            box = track.pose.box(self.size)
            if unexplained[box].size:
                unexplained[box] &= ~dilated(
                    self._shape(track, track.pose, box) > 0.2, max(round(track.height / 16), 1)
                )
        blobs = [
            blob
            for blob in find_blobs(unexplained, self.min_height, self.min_height // 4)
            if blob.area > 0.05 * blob.height**2
        ]
        if len(blobs) > _SEARCHES_A_FRAME:  # bounds the cost of clutter; the others get their turn
            blobs = [blobs[index] for index in sorted(rng.choice(len(blobs), _SEARCHES_A_FRAME, replace=False))]
        for blob in blobs:
            score, pose = self._best_pose(blob, unexplained, tracks, rng)
            if score < self.birth_match - 0.1:
                continue
            newborn = self._candidate(pose, next_id, rng)
            if newborn and not self._has_ended(newborn, tracks):
                tracks.append(newborn)
                next_id += 1
        return next_id

    def _candidate(self, pose: Pose, id: int, rng: np.random.Generator) -> Track | None:
        """Judged on the whole map: what is left of a car beside one false figure must not start another."""
        track = Track.at(pose, id, self.particles, self.library)
        for _ in range(2):
            track.age = 0
            track.step(self._around(track.pose, []), self.library, self.dynamics, rng, self.least_match)
        # Any small patch looks a little like a person, so a small figure must match better.
        needed = self.birth_match + (1 - self.birth_match) * 0.6 * (self.min_height / track.height) ** 2
        in_view = 0.2 * track.height < track.x < self.size[1] - 1 - 0.2 * track.height  # a sliver could be anything
        return track if track.confidence >= needed and in_view and not track.lost else None

    def _outgrow(self, raw: np.ndarray, tracks: list[Track], rng: np.random.Generator) -> None:
        """A track that began on a fragment, such as a torso, gives way when the whole figure shows."""
        for blob in find_blobs(median(raw, 1), self.min_height, self.min_height // 4):
            on_it = [i for i, t in enumerate(tracks) if blob.left <= t.x < blob.right and blob.top <= t.y < blob.bottom]
            if len(on_it) == 1 and blob.height > 1.45 * (part := tracks[on_it[0]]).height and blob.width < blob.height:
                whole = self._candidate(Pose(part.x, (blob.top + blob.bottom - 1) / 2, blob.height), part.id, rng)
                tracks[on_it[0]] = whole or part

    def _best_pose(
        self, blob: Blob, mask: np.ndarray, tracks: list[Track], rng: np.random.Generator
    ) -> tuple[float, Pose]:
        """The figure hangs from the blob's top: a shadow may add to its bottom, and the frame may cut it."""
        upper = mask[blob.top : blob.top + (2 * blob.height) // 3, blob.left : blob.right].sum(axis=0)
        mass = np.convolve(upper, np.ones(min(max(blob.height // 6, 1), blob.width)), "same")
        x = blob.left + int((mass * rng.uniform(0.9, 1, len(mass))).argmax())
        shapes = self.library.representatives
        cells = np.array([(shape, 0, REACH, REACH + across) for shape in shapes for across in (-3, 0, 3)])
        best = 0.0, Pose(x, 0, 0)
        for share in (1.0, 0.87, 0.75, *((1.2,) if blob.bottom >= self.size[0] - 1 else ())):
            height = max(share * blob.height, self.min_height)
            around = self._around(Pose(x, blob.top + height / 2 - 0.5, height), tracks, sizes=0)
            scores = around.scores(self.library, cells)
            best = max(best, (scores.max(), around.centre._replace(x=around.poses(cells)[scores.argmax(), 0])))
        return best

    def _judge_ghost(self, track: Track, frame: np.ndarray, raw: np.ndarray) -> None:
        """A ghost keeps its track, so that it stays explained, but is not shown."""
        box, ghostly = track.pose.box(self.size), False
        # Speed up or down says little: a young track has some while its height settles.
        if abs(track.speed_x) < _STILL * track.height and track.age > 1 and min(raw[box].shape) > 8:
            ghostly = outline_contrast(frame[box], median(raw[box], 2), 4) < _GHOST_CONTRAST
        track.ghostliness += 0.25 * (ghostly - track.ghostliness)

    def _draw(self, raw: np.ndarray) -> np.ndarray:
        mask = np.zeros(self.size, bool)
        for track in self.shown:
            box = track.pose.box(self.size)
            if not raw[box].size:
                continue
            shape = self._shape(track, track.pose, box) > 0.5
            if self.mask == "evidence":
                radius = max(round(track.height / 30), 1)
                seen = raw[box] & dilated(shape, radius)
                seen = median(seen, 1)
                hidden = dilated(shape & ~dilated(seen, radius), radius) & shape
                shape = seen | hidden
            mask[box] |= shape
        return mask

    def tracks(self) -> list[Sighting]:
        """The objects in the last frame. Boxes are in pixels, counted from 0."""
        found = []
        for track in self.shown:
            template = self.library.templates[track.silhouette]
            rows, columns = np.nonzero(template >= min(0.5, template.max()))
            step = track.pose.step
            left, top = (
                track.x + 0.5 + (columns.min() - COLUMNS / 2) * step,
                track.y + 0.5 + (rows.min() - ROWS / 2) * step,
            )
            size = float(np.ptp(columns) + 1) * step, float(np.ptp(rows) + 1) * step
            found.append(Sighting(track.id, float(left), float(top), *size, track.silhouette, track.confidence))
        return found

    sightings = tracks

    def particle_clouds(self) -> dict[int, np.ndarray]:
        """Each track's particles, as rows of (x, y, height, silhouette)."""
        return {
            t.id: np.column_stack([t.particles[:, :2], np.exp(t.particles[:, 2]), t.particles[:, 3]]) for t in self.live
        }

    def snapshot(self) -> dict[str, np.ndarray]:
        scalars = np.array([[getattr(track, field.name) for field in _SCALARS] for track in self.live], float)
        tracks = {"tracks": scalars, "particles": np.array([track.particles for track in self.live])}
        tracks |= {f"gait{index}": track.gait.sightings for index, track in enumerate(self.live)}
        return super().snapshot() | self.library.arrays() | tracks

    def limits(self) -> dict[str, tuple[float, float]]:
        return super().limits() | {"next_id": (1, 2**62)}

    def restore(self, saved: Mapping[str, np.ndarray]) -> None:
        super().restore(saved)
        self.library = Silhouettes.of(saved)
        for particles, scalars in zip(saved["particles"], saved["tracks"], strict=True):
            check_saved("particles", particles, np.zeros((self.particles, 4)))
            check_saved("a track", scalars, np.zeros(len(_SCALARS)))
            values: list[Any] = [field.type(value) for field, value in zip(_SCALARS, scalars, strict=True)]  # type: ignore[operator]
            track, reach = Track(particles.copy(), *values), _FARTHEST * max(self.size)
            places = np.array([*particles[:, :2].ravel(), track.x, track.y, track.speed_x, track.speed_y])
            check_saved("a track's place", places, places, -reach, reach)
            heights = np.append(particles[:, 2], math.log(max(track.height, 1e-9)))
            check_saved("a track's height", heights, heights, 0, math.log(reach))
            if not np.isin([*particles[:, 3], track.silhouette], range(len(self.library.shapes))).all():
                raise ValueError("a track's silhouette is out of range")
            if min(track.age, track.lost, track.good_frames) < 0:
                raise ValueError("a track's age is out of range")
            sightings = saved.get(f"gait{len(self.live)}", track.gait.sightings)  # format 1 has none
            check_saved("a gait", sightings, np.zeros((min(len(sightings), REMEMBERED), 2), np.int64), 0, 2**62)
            if (sightings[:, 1] >= len(self.library.shapes)).any():
                raise ValueError("a gait's silhouette is out of range")
            track.gait.sightings = sightings
            self.live.append(track)
