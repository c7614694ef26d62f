"""The window through which 16-bit frames become 8-bit ones."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

_LATTICE = 64  # pixels sampled along each side
_HEADROOM = 0.1  # of the scene's range, on each side
_LEVELS_PER_NOISE = 64  # an empty scene's noise may fill a 64th of the range, no more
_SMOOTH = 6  # times the usual step between neighbours
_FENCE = 2  # times the range of the middle four fifths of the scene, on each side of it
_GARBLED = 4  # times the usual frame's noise
_WANDERING = 2  # times the window of a single frame


class Window(NamedTuple):
    low: float
    high: float

    @property
    def span(self) -> float:
        return self.high - self.low

    def apply(self, frame: np.ndarray) -> np.ndarray:
        scaled = (frame.astype(np.float32) - np.float32(self.low)) * np.float32(255 / self.span)
        return np.rint(scaled.clip(0, 255, out=scaled), out=scaled).astype(np.uint8)


class Scene(NamedTuple):
    """The levels of what the camera saw in one frame."""

    levels: np.ndarray  # a sample
    low: float
    high: float
    noise: float

    @classmethod
    def of(cls, frame: np.ndarray) -> "Scene":
        """A sensor's pixel differs a little from its neighbours.

        That leaves out what is drawn in (a clock, a border), which differs from them not at all, and hot pixels
        and rows of telemetry, which differ wildly.
        """
        height, width = frame.shape[:2]
        rows, columns = (np.linspace(0, n - 1, min(n, _LATTICE)).astype(int) for n in (height, width))

        def at(down: int, across: int) -> np.ndarray:
            return frame[(rows + down).clip(0, height - 1)[:, None], (columns + across).clip(0, width - 1)].astype("f4")

        levels = at(0, 0)
        steps = [np.abs(levels - at(*offset)) for offset in ((0, 1), (0, -1), (1, 0), (-1, 0))]
        roughness = np.maximum.reduce(steps)
        seen, noise = roughness > 0, 0.0
        if seen.mean() > 0.2:
            seen &= roughness <= _SMOOTH * np.median(roughness[seen])
            noise = float(np.median(steps[0][seen]))
        else:  # a rendering without noise, or a blank frame
            seen = (levels != 0) & (levels != 65535)
        levels = levels[seen] if seen.any() else levels.ravel()
        lower, upper = np.percentile(levels, [10, 90])
        reach = max(_FENCE * (upper - lower), _LEVELS_PER_NOISE * noise) or np.inf
        levels = levels[(levels >= lower - reach) & (levels <= upper + reach)]
        low, high = np.percentile(levels, [0.1, 99.9]).tolist()
        return cls(levels, low, high, noise)

    @property
    def is_blank(self) -> bool:
        return self.low == self.high and self.low in (0, 65535)

    @property
    def window(self) -> Window:
        if self.low >= 0 and self.high <= 255:  # 8-bit values in a wider type
            return Window(0.0, 255.0)
        span = min(max((self.high - self.low) * (1 + 2 * _HEADROOM), _LEVELS_PER_NOISE * self.noise, 255), 65535)
        start = (self.low + self.high - span) / 2
        start = min(max(start, 0), 65535 - span) if self.low >= 0 else start
        return Window(start, start + span)

    def share_outside(self, window: Window) -> float:
        return float(np.mean((self.levels < window.low) | (self.levels > window.high)))


def is_deep(frame: np.ndarray) -> bool:
    return frame.dtype.kind in "iu" and frame.dtype != np.uint8


@dataclass(frozen=True)
class Depth:
    """How the frames of one sequence are brought to 8 bits."""

    deep: bool
    window: Window | None = None  # None for deep frames whose levels wander too far for one window

    @classmethod
    def of(cls, samples: Iterable[np.ndarray]) -> "Depth":
        """From frames that are spread over the sequence. Of 8-bit footage, only the first is read."""
        scenes = []
        for frame in samples:
            if is_deep(frame):
                scenes.append(Scene.of(frame))
            elif not scenes:
                return cls(deep=False)
        scenes = [scene for scene in scenes if not scene.is_blank] or scenes
        noise = float(np.median([scene.noise for scene in scenes]))
        scenes = [scene for scene in scenes if scene.noise <= _GARBLED * (noise + 1)]
        odd = len(scenes) // 8  # the most extreme frames may be glitches
        low, high = sorted(scene.low for scene in scenes)[odd], sorted(scene.high for scene in scenes)[-1 - odd]
        window = scenes[0]._replace(low=low, high=high, noise=noise).window
        clipped = sum(scene.share_outside(window) > 0.5 for scene in scenes)
        wanders = clipped > 1 or window.span > _WANDERING * np.median([scene.window.span for scene in scenes])
        return cls(deep=True, window=None if wanders else window)

    def window_for(self, frame: np.ndarray) -> Window | None:
        """A garbled frame stays noise. Through the window it would be white, and teach a model that white is usual."""
        if self.window and np.ptp(frame[len(frame) // 2].astype(np.int32)) > _GARBLED * self.window.span:
            scene = Scene.of(frame)
            return scene.window if scene.noise > self.window.span else self.window
        return self.window

    def __str__(self) -> str:
        if not self.deep:
            return "8 bits, or floats in 0..1"
        if self.window is None:
            return "16 bits, through a window that follows the scene's level"
        return f"16 bits, with {self.window.low:.0f} as black and {self.window.high:.0f} as white"
