"""Regions of foreground that could be a figure."""

from typing import NamedTuple

import numpy as np

from bgbench.algorithms.morphology import closed
from bgbench.algorithms.regions import REGION, ROW, START, STOP, areas, find_runs


class Blob(NamedTuple):
    top: int
    bottom: int
    left: int
    right: int
    area: int

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def width(self) -> int:
        return self.right - self.left


def find_blobs(mask: np.ndarray, min_height: int, bridge: int = 2) -> list[Blob]:
    """Largest first. Gaps of up to twice `bridge` pixels, as at a belt or a collar, are closed."""
    runs = find_runs(closed(mask, bridge).view(np.uint8), 1, True)
    sizes = areas(runs)
    runs = runs[sizes[runs[:, REGION]] >= 0.06 * min_height**2]
    runs = runs[np.argsort(runs[:, REGION], kind="stable")]
    blobs = [
        Blob(
            int(own[0, ROW]),
            int(own[-1, ROW]) + 1,
            int(own[:, START].min()),
            int(own[:, STOP].max()),
            int(sizes[own[0, REGION]]),
        )
        for own in np.split(runs, np.flatnonzero(np.diff(runs[:, REGION])) + 1)
        if len(own) and own[-1, ROW] - own[0, ROW] + 1 >= min_height
    ]
    return sorted(blobs, key=lambda blob: -blob.area)


def outline_contrast(frame: np.ndarray, mask: np.ndarray, gap: int) -> float:
    """How much more the picture changes across the mask's outline than elsewhere in the background.

    It is near 1 for a ghost, the hole that something leaves in the model when it moves away.
    """
    change = np.abs(frame[:, gap:].astype(np.int16) - frame[:, :-gap]).sum(axis=2)
    across, outside = mask[:, gap:] != mask[:, :-gap], ~(mask[:, gap:] | mask[:, :-gap])
    return float(change[across].mean() / (change[outside].mean() + 3)) if across.any() and outside.any() else np.inf
