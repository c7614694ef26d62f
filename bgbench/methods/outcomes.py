"""Reads what a user's method returns for a frame: a mask, or probabilities of foreground."""

from typing import Any

import numpy as np

from bgbench.errors import BgbenchError

_OPENCV_SHADOW = 127
_ROUNDING = 1e-5
_FORMS = "A result is a mask (bool, 0/1 or 0/255), or floats in 0..1."


def as_array(result: Any) -> np.ndarray:
    """Also from a tensor, wherever it is and whatever its type of float."""
    if hasattr(result, "detach"):
        result = result.detach().cpu()
        result = result.float() if result.is_floating_point() else result
    return np.asarray(result)


class ResultReader:
    """For the results of one video, which must all be on one scale. `source` names them in messages."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._reaches_255: bool | None = None

    def __call__(self, result: Any, size: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray | None]:
        """A new bool mask of this (height, width), and the probabilities if there are any."""
        values = as_array(result)
        if values.shape not in (size, (*size, 1), (1, *size), (1, 1, *size)):
            found = "None" if result is None else f"shape {values.shape}"
            raise BgbenchError(f"{self._source} gave {found}; a result must have the frame's shape, {size}.")
        values = values.reshape(size)
        if values.dtype == bool:
            return values.copy(), None
        if values.dtype.kind not in "iuf":
            raise BgbenchError(f"{self._source} gave {values.dtype}. {_FORMS}")
        low, top = values.min(), values.max()
        is_float, is_high = values.dtype.kind == "f", top > 1 + _ROUNDING
        if not -_ROUNDING <= low <= top <= 255 or (is_high and self._is_off_scale(values, top)):
            found = "NaN" if np.isnan(top) else f"{values.dtype} values from {low:g} to {top:g}"
            raise BgbenchError(f"{self._source} gave {found}. {_FORMS}")
        if is_high and self._reaches_255 is False:
            raise BgbenchError(f"{self._source} gave values up to {top:g}, after results in 0..1. {_FORMS}")
        if top > 0 and self._reaches_255 is None:
            self._reaches_255 = bool(is_high)
        if self._reaches_255:
            return values > _OPENCV_SHADOW, None
        return values > 0.5, values.astype(np.float32).clip(0, 1) if is_float else None

    def _is_off_scale(self, values: np.ndarray, top: float) -> bool:
        is_faint = top < _OPENCV_SHADOW and not self._reaches_255
        return is_faint or (values.dtype.kind == "f" and bool((values % 1).any()))
