"""Turns the kinds of truth image that people draw into the levels of `bgbench.labels`."""

from pathlib import Path

import numpy as np

from bgbench import labels
from bgbench.errors import BgbenchError
from bgbench.frames.images import as_mask, read_levels

_GREY_LABELS = (labels.SHADOW, labels.OUTSIDE, labels.UNKNOWN)


def _binary(levels: np.ndarray) -> np.ndarray:
    return as_mask(levels).view(np.uint8) * np.uint8(labels.FOREGROUND)


def read_binary_truth(path: Path) -> np.ndarray:
    """Black and white, perhaps anti-aliased."""
    return _binary(read_levels(path))


def read_any_truth(path: Path) -> np.ndarray:
    """Black and white, or CDnet's five labels."""
    levels = read_levels(path, transparent_is_black=True)
    greys = levels[(levels > 0) & (levels < 255)]
    if np.isin(greys, _GREY_LABELS).all():
        return levels
    # A soft outline spreads evenly over the greys; blurred labels still crowd around their own.
    outside, between, unknown = np.histogram(greys, [65, 106, 149, 190])[0]
    crowded = unknown > 3 * between + 20 or outside > 3 * between + 200
    unclear = "has CDnet's grey labels among other greys" if crowded else None
    if 1 < levels.max() <= 127 and path.suffix.lower() not in (".jpg", ".jpeg"):
        unclear = f"has no level above {levels.max()}"
    if unclear:
        raise BgbenchError(
            f"{path} {unclear}. Save truth without loss as 0/255, 0/1 or CDnet's five labels; or set "
            "dataset.labels=binary (above 127 is foreground) or dataset.labels=cdnet (only 255 is)."
        )
    return _binary(levels)
