"""A light switch, or a cut to another view: hardly any of the picture stays as the model knows it."""

import numpy as np

SUSPICIOUS_SHARE = 0.4  # of the frame in the mask
_DARK = 45  # summed over channels; below it, a ratio is noise
_KEPT = np.log(1.12)


def is_another_scene(frame: np.ndarray, known: np.ndarray) -> bool:
    """A large object changes much too, but leaves the rest of the picture alone."""
    sample = np.s_[:: max(len(frame) // 24, 1), :: max(frame.shape[1] // 32, 1)]
    now, before = frame[sample].sum(axis=2), known[sample]
    change = np.log((now + _DARK / 3) / (before + _DARK / 3))[np.maximum(now, before) > _DARK]
    return bool(np.count_nonzero(np.abs(change) < _KEPT) < 0.3 * len(change))
