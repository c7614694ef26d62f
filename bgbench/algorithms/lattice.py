"""Places that sample a frame evenly."""

import numpy as np


def lattice(count: int, rows: int, columns: int) -> np.ndarray:
    """`count` rows of (y, x), on a Fibonacci lattice."""
    steps = np.arange(count) + 0.5
    return np.column_stack([steps * rows / max(count, 1), steps * (5**0.5 - 1) / 2 % 1 * columns]).astype(np.int64)
