"""Brings the frames of one video to a single form: read-only, contiguous uint8 RGB of one size."""

from typing import Any

import numpy as np

from bgbench.archive import Stateful
from bgbench.errors import BgbenchError

MAX_SIDE = 8192
_HEADROOM = 0.1  # of the range seen, on each side
_LEVELS_PER_NOISE = 64  # an empty scene's noise may fill a 64th of the range, no more
_TOLERATED_CLIPPING, _CLIPPED_FRAMES = 0.05, 50


def check_size(width: int, height: int, origin: object) -> None:
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
        raise BgbenchError(f"{origin} is {width}×{height}; frames must be from 1×1 to {MAX_SIDE}×{MAX_SIDE}.")


class Intake(Stateful):
    """16-bit frames go through a window chosen from frames already seen. It holds still while the scene
    stays inside it, because every move looks like a change of lighting to a model."""

    state = ("low", "high", "clipping")

    def __init__(self) -> None:
        self.size: tuple[int, int] | None = None
        self.low = self.high = self.clipping = 0.0

    def __call__(self, image: Any, origin: object = "The frame", learn: bool = True) -> np.ndarray:
        frame = np.asarray(image)
        if frame.ndim == 2:
            frame = frame[..., None]
        if frame.ndim != 3 or not 1 <= frame.shape[2] <= 4:
            raise BgbenchError(f"{origin} has shape {frame.shape}; expected (H, W), (H, W, 3) or (H, W, 4).")
        height, width, channels = frame.shape
        self.check(height, width, origin)
        frame = self._eight_bit(frame[..., : 3 if channels >= 3 else 1], origin, learn)
        if not (channels >= 3 and frame[0].flags.c_contiguous):
            # Plane by plane: numpy copies a short last axis several times more slowly.
            frame = np.stack([frame[..., c if channels >= 3 else 0] for c in range(3)], -1)
        frame = np.ascontiguousarray(frame)
        frame.flags.writeable = False  # on our own view, not on the caller's array
        self.size = height, width
        return frame

    def check(self, height: int, width: int, origin: object) -> None:
        check_size(width, height, origin)
        if self.size not in (None, (height, width)):
            assert self.size
            raise BgbenchError(
                f"{origin} is {width}×{height}, but earlier frames were {self.size[1]}×{self.size[0]}. "
                "All frames of a video must have one size."
            )

    def _eight_bit(self, frame: np.ndarray, origin: object, learn: bool) -> np.ndarray:
        if frame.dtype == np.uint8:
            return frame
        if frame.dtype.kind not in "biuf":
            raise BgbenchError(f"{origin} holds {frame.dtype}; expected uint8, uint16, or floats in 0..1.")
        low, high = frame.min(), frame.max()
        if frame.dtype.kind in "bf":
            if not 0 <= low <= high <= 1 + 1e-6:
                found = "NaN" if np.isnan(low) else f"values from {low:g} to {high:g}"
                raise BgbenchError(f"{origin} holds {found}. Float frames must lie in 0..1; scale or convert them.")
            return np.rint(frame * np.float32(255)).astype(np.uint8)
        if low < -32768 or high > 65535:
            raise BgbenchError(f"{origin} holds values from {low} to {high}; integer frames may have 16 bits.")
        low, high = self._window(frame, learn)
        scaled = (frame.astype(np.float32) - np.float32(low)) * np.float32(255 / (high - low))
        return np.rint(scaled.clip(0, 255, out=scaled), out=scaled).astype(np.uint8)

    def _window(self, frame: np.ndarray, learn: bool) -> tuple[float, float]:
        sample = frame[:: max(len(frame) // 32, 1)].astype(np.float32)
        clipped = float(np.mean((sample < self.low) | (sample > self.high)))
        unset = self.high == self.low
        if not learn:
            return _window_for(sample) if unset else (self.low, self.high)
        self.clipping = max(self.clipping + clipped - _TOLERATED_CLIPPING, 0.0)
        if unset or clipped > 0.5 or self.clipping > _CLIPPED_FRAMES:
            (self.low, self.high), self.clipping = _window_for(sample), 0.0
        return self.low, self.high


def _window_for(sample: np.ndarray) -> tuple[float, float]:
    if sample.min() >= 0 and sample.max() <= 255:  # 8-bit values in a wider type
        return 0.0, 255.0
    low, high = map(float, np.percentile(sample, [0.1, 99.9]))
    noise = float(np.median(np.abs(np.diff(sample, axis=1)))) if sample.shape[1] > 1 else 0.0
    span = min(max((high - low) * (1 + 2 * _HEADROOM), _LEVELS_PER_NOISE * noise, 255), 65535)
    start = (low + high - span) / 2
    start = min(max(start, 0), 65535 - span) if low >= 0 else start
    return start, start + span
