"""Learns silhouettes from soft foreground maps (section 2 of the paper)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Annotated

import numpy as np

from bgbench.algorithms.mbgs.blobs import Blob, find_blobs
from bgbench.algorithms.mbgs.matching import Pose, patch_at
from bgbench.algorithms.mbgs.silhouettes import COLUMNS, FIGURE_ROWS, ROWS, Silhouettes
from bgbench.errors import BgbenchError
from bgbench.settings.parameters import Within

_SHORTEST_WALK = 10  # frames
_LEAST_TRAVEL = 0.25  # heights, in position or in size; what moves less is a ghost or a waving branch
_FLOOR = 0.01  # keeps the divergence finite
_ROUNDS = 20


@dataclass
class _Walk:
    pose: Pose
    first: Pose
    patches: list[np.ndarray] = field(default_factory=list)
    travel: float = 0.0


def mean_shift(soft: np.ndarray, pose: Pose) -> Pose:
    """Move a window to the nearest mode of the map, under an Epanechnikov kernel."""
    y, x = np.mgrid[:ROWS, :COLUMNS] - np.array([ROWS - 1, COLUMNS - 1]).reshape(2, 1, 1) / 2
    support = (x / COLUMNS) ** 2 + (y / ROWS / 1.3) ** 2 < 0.25
    for _ in range(10):
        mass = patch_at(soft, soft.shape[1], pose) * support
        if mass.sum() < 1:
            break
        across, down = (float(np.average(offset, weights=mass)) * pose.step for offset in (x, y))
        pose = Pose(pose.x + across, pose.y + down, pose.height)
        if abs(across) + abs(down) < 0.1:
            break
    return pose


def _framed(soft: np.ndarray, blob: Blob) -> Pose:
    columns = soft[blob.top : blob.bottom, blob.left : blob.right].sum(axis=0)
    return Pose(
        blob.left + float(np.average(np.arange(blob.width), weights=columns + 1e-9)),
        (blob.top + blob.bottom - 1) / 2,
        blob.height,
    )


def walks_in(maps: Iterable[np.ndarray], min_height: int, most: int) -> Iterator[np.ndarray]:
    """Runs of centred, size-normalised soft silhouettes, one for each figure that moves in full view.

    Args:
        maps: Each frame's probability of foreground.
        min_height: Of a figure, in pixels.
        most: Frames in one run.
    """
    walks: list[_Walk] = []

    def finished(ended: list[_Walk]) -> Iterator[np.ndarray]:
        return (np.array(w.patches) for w in ended if len(w.patches) >= _SHORTEST_WALK and w.travel >= _LEAST_TRAVEL)

    for soft in maps:
        blobs = [
            blob
            for blob in find_blobs(soft > 0.5, min_height)
            if blob.left > 0
            and blob.right < soft.shape[1]
            and blob.width <= blob.height * COLUMNS / FIGURE_ROWS
            and blob.area > 0.07 * blob.height**2
        ]
        going, ended = [], []
        for walk in walks:
            x, y, height = mean_shift(soft, walk.pose)
            under = [
                b
                for b in blobs
                if b.left <= x < b.right and b.top <= y < b.bottom and abs(b.height / height - 1) < 0.15
            ]
            if under and len(walk.patches) < most:
                blobs.remove(under[0])
                walk.pose = _framed(soft, under[0])
                walk.travel = max(walk.travel, float(np.abs(np.subtract(walk.pose, walk.first)).max()) / height)
                going.append(walk)
            else:
                ended.append(walk)
        yield from finished(ended)
        walks = going + [_Walk(pose := _framed(soft, blob), pose) for blob in blobs]
        for walk in walks:
            walk.patches.append(np.rint(255 * patch_at(soft, soft.shape[1], walk.pose)).astype(np.uint8))
    yield from finished(walks)


def kl_means(shapes: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """k-means under the Kullback-Leibler divergence, with silhouettes as densities. Returns labels from 0."""
    densities = shapes.reshape(len(shapes), -1).astype(np.float32) + np.float32(255 * _FLOOR)
    densities /= densities.sum(axis=1, keepdims=True)
    negative_entropy = (densities * np.log(densities)).sum(axis=1, keepdims=True)

    def divergences(centres: np.ndarray) -> np.ndarray:
        return (negative_entropy - densities @ np.log(centres).T).clip(min=0)

    picks, nearest = [], np.ones(len(shapes))
    for _ in range(min(count, len(shapes))):  # k-means++
        picks.append(rng.choice(len(shapes), p=(nearest + 1e-12) / (nearest + 1e-12).sum()))
        latest = divergences(densities[picks[-1:]])[:, 0].astype(float)
        nearest = np.minimum(nearest, latest) if len(picks) > 1 else latest
    centres = densities[picks]
    labels: np.ndarray = np.zeros(0)
    for _ in range(_ROUNDS):
        previous, labels = labels, np.unique(divergences(centres).argmin(axis=1), return_inverse=True)[1]
        if np.array_equal(previous, labels):
            break
        centres = _means(densities, labels)  # the mean minimises the divergence of its members from it
    return labels


def _means(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.array([values[labels == label].mean(axis=0) for label in range(labels.max() + 1)])


@dataclass(frozen=True)
class Learner:
    min_height: Annotated[int, Within(8, 8192)]
    most_exemplars: Annotated[int, Within(10, 100_000)]
    most_silhouettes: Annotated[int, Within(1, 4096)]
    branches: Annotated[int, Within(2, 16)]
    depth: Annotated[int, Within(1, 8)]
    mirror: bool

    def learn(self, videos: Iterable[Iterable[np.ndarray]], seed: int) -> Silhouettes:
        """From the soft maps of one or more videos. Reading stops at `most_exemplars`."""
        walks: list[np.ndarray] = []
        for walk in (walk for maps in videos for walk in walks_in(maps, self.min_height, self.most_exemplars)):
            walks += [walk, walk[:, :, ::-1]] if self.mirror else [walk]
            if sum(map(len, walks)) >= self.most_exemplars:
                break
        if not walks:
            raise BgbenchError(
                f"Found nobody to learn from. It takes an upright figure, at least min_height={self.min_height} pixels "
                f"tall, that moves clear of others and of the frame's sides for {_SHORTEST_WALK} frames."
            )
        rng, exemplars = np.random.default_rng(seed), np.concatenate(walks)
        many = len(exemplars) > self.most_silhouettes
        labels = kl_means(exemplars, self.most_silhouettes, rng) if many else np.arange(len(exemplars))
        shapes = np.rint(_means(exemplars, labels)).astype(np.uint8)

        transitions = np.zeros((len(shapes), len(shapes)), np.int32)
        for start, stop in pairwise(np.cumsum([0, *map(len, walks)])):
            np.add.at(transitions, (labels[start : stop - 1], labels[start + 1 : stop]), 1)

        paths = np.zeros((len(shapes), self.depth), np.uint8)
        for level in range(self.depth):
            parents = np.unique(paths, axis=0, return_inverse=True)[1].ravel()
            for parent in range(parents.max() + 1):
                paths[parents == parent, level] = kl_means(shapes[parents == parent], self.branches, rng)
        return Silhouettes(shapes, paths, transitions)
