"""A learned set of soft silhouettes with its tree and Markov matrix, and the file that holds it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from bgbench.algorithms.morphology import dilated
from bgbench.errors import BgbenchError
from bgbench.storage.archive import check_saved, read_archive, write_archive

ROWS, COLUMNS, FIGURE_ROWS = (64, 48, 56)  # a figure fills the middle rows, with its centroid on the middle column
DEFAULT_FILE = Path(__file__).with_name("walkers.npz")
_KIND, _VERSION = "silhouettes", 1
_ANY_CLUSTER = 0.05  # the share of transitions that go anywhere, since training sees few of those possible


@dataclass(frozen=True)
class Silhouettes:
    shapes: np.ndarray  # uint8 (n, ROWS, COLUMNS)
    paths: np.ndarray  # (n, depth): the branch taken at each level of the tree
    transitions: np.ndarray  # (n, n): how often the second followed the first

    def __post_init__(self) -> None:
        count = len(self.shapes)
        sizes = self.shapes.shape, self.paths.shape[:1], self.paths.ndim, self.transitions.shape
        if not count or sizes != ((count, ROWS, COLUMNS), (count,), 2, (count, count)):
            raise ValueError("its arrays do not fit together")
        check_saved("shapes", self.shapes, self.shapes.astype(np.uint8))
        check_saved("paths", self.paths, self.paths.astype(np.int64), 0)
        check_saved("transitions", self.transitions, self.transitions.astype(float), 0)

    def arrays(self) -> dict[str, np.ndarray]:
        return {"shapes": self.shapes, "paths": self.paths, "transitions": self.transitions}

    @classmethod
    def of(cls, arrays: Mapping[str, np.ndarray]) -> "Silhouettes":
        return cls(arrays["shapes"], arrays["paths"], arrays["transitions"])

    def save(self, path: Path) -> None:
        write_archive(path, _KIND, _VERSION, {}, self.arrays())

    @classmethod
    def load(cls, path: Path) -> "Silhouettes":
        _, arrays = read_archive(path, _KIND, _VERSION)
        try:
            return cls.of(arrays)
        except (KeyError, ValueError) as error:
            raise BgbenchError(f"{path} holds no usable silhouettes ({error}). Learn them again.") from error

    @cached_property
    def templates(self) -> np.ndarray:
        return self.shapes.astype(np.float32) / np.float32(255)

    @cached_property
    def energy(self) -> np.ndarray:
        """Integral images of the squared templates, for figures that are partly out of the frame."""
        return np.pad(np.square(self.templates).cumsum(axis=1).cumsum(axis=2), [(0, 0), (1, 0), (1, 0)])

    @cached_property
    def unlikeness(self) -> np.ndarray:
        """One minus the correlation of each pair. The products are whole numbers, and so the same on any machine."""
        levels = self.shapes.reshape(len(self.shapes), -1).astype(float)
        products = levels @ levels.T
        lengths = np.sqrt(np.maximum(products.diagonal(), 1))
        return 1 - products / np.outer(lengths, lengths)

    @cached_property
    def halos(self) -> np.ndarray:
        """A band around each upper body. It is clear around a person, and full inside a car."""
        halos = np.array([dilated(shape > 127, 4) & ~dilated(shape > 127, 1) for shape in self.shapes])
        halos[:, ROWS // 2 :] = False
        return halos

    @cached_property
    def leaf(self) -> np.ndarray:
        """Each silhouette's cluster at the bottom of the tree."""
        return np.unique(self.paths, axis=0, return_inverse=True)[1].ravel()

    @cached_property
    def leaf_transitions(self) -> np.ndarray:
        """The Markov matrix, marginalised over the silhouettes of each leaf."""
        member = np.eye(self.leaf.max() + 1)[self.leaf]
        counts = member.T @ self.transitions @ member + 1e-9
        return (1 - _ANY_CLUSTER) * counts / counts.sum(axis=1, keepdims=True) + _ANY_CLUSTER / len(counts)

    @cached_property
    def _cumulative(self) -> np.ndarray:
        """For each leaf, the chances of the next silhouette summed up, plus the leaf's number."""
        chances = (self.leaf_transitions / np.bincount(self.leaf))[:, self.leaf].cumsum(axis=1)
        return (chances / chances[:, -1:] + np.arange(len(chances))[:, None]).ravel()

    def successors(self, current: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A cluster by the matrix, then any silhouette within it."""
        draws = self.leaf[current] + rng.random(len(current))
        return np.searchsorted(self._cumulative, draws, "right") % len(self.shapes)

    @cached_property
    def representatives(self) -> np.ndarray:
        """The most central silhouette of each leaf."""
        found = []
        for leaf in range(self.leaf.max() + 1):
            members = np.flatnonzero(self.leaf == leaf)
            spread = np.square(self.templates[members] - self.templates[members].mean(axis=0)).sum(axis=(1, 2))
            found.append(members[spread.argmin()])
        return np.array(found)
