"""Brings the frames of one video to a single form: read-only, contiguous uint8 RGB of one size."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bgbench.errors import BgbenchError
from bgbench.frames.depth import Depth, Scene, Window, is_deep
from bgbench.storage.archive import Stateful

MAX_SIDE = 8192
_TOLERATED_CLIPPING, _PATIENCE = 0.05, 50  # the window moves when clipping beyond that share adds up to 50 frames
_MISFITTING_FRAMES = 4  # it does not move for fewer, which may be garbled
_TOO_WIDE = 4  # times the window that the frame would choose


def check_size(width: int, height: int, origin: object) -> None:
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
        raise BgbenchError(f"{origin} is {width}×{height}; frames must be from 1×1 to {MAX_SIDE}×{MAX_SIDE}.")


class Intake(Stateful):
    """Call it on each frame in turn.

    Args:
        depth: What was settled for the whole sequence. Without it, 16-bit frames go through a window chosen from
            those already seen. That holds still while it can, since a model takes each move for a change of light.
    """

    state = ("low", "high", "clipping")

    def __init__(self, depth: Depth | None = None) -> None:
        self.depth = depth
        self.size: tuple[int, int] | None = None
        self.low = self.high = self.clipping = 0.0

    def restore(self, saved: Mapping[str, np.ndarray]) -> None:
        super().restore(saved)
        if not -65536 <= self.low <= self.high <= 2 * 65536:
            raise ValueError("its 16-bit window is out of range")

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
        if self.depth and self.depth.deep != is_deep(frame):
            raise BgbenchError(f"{origin} holds {frame.dtype}, unlike the first frame. All must have one bit depth.")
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
        window = self.depth.window_for(frame) if self.depth else None
        return (window or self._following_window(frame, learn)).apply(frame)

    def _following_window(self, frame: np.ndarray, learn: bool) -> Window:
        scene, window = Scene.of(frame), Window(self.low, self.high)
        own, clipped = scene.window, scene.share_outside(window)
        misfits = clipped > 0.5 or window.span > _TOO_WIDE * own.span
        if learn and not scene.is_blank:
            strain = _PATIENCE / _MISFITTING_FRAMES if misfits else clipped - _TOLERATED_CLIPPING
            self.clipping = max(self.clipping + strain, 0.0)
            if not window.span or self.clipping > _PATIENCE:
                (self.low, self.high), self.clipping = own, 0.0
                return own
        return own if misfits or not window.span else window
