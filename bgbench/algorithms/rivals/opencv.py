"""OpenCV's subtractors at their default settings. Pixels that they call shadow are background."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import cv2
import numpy as np

from bgbench.errors import BgbenchError, install_hint
from bgbench.frames.intake import Intake
from bgbench.kernels.limit import current_limit
from bgbench.settings.parameters import Within


def _contrib(name: str) -> Any:
    if not hasattr(cv2, "bgsegm"):
        raise BgbenchError(f"{name} needs OpenCV's contrib build: {install_hint('opencv')}.")
    return cv2.bgsegm


class _Subtractor:
    version = cv2.__version__
    threads: ClassVar[int | None] = None

    def __post_init__(self) -> None:
        self.intake, self.subtractor = Intake(), self.make()

    def make(self) -> Any:
        raise NotImplementedError

    def apply(self, frame: Any, learn: bool = True) -> np.ndarray:
        if not learn:
            raise BgbenchError("OpenCV's subtractors cannot be frozen: they change even at a learning rate of 0.")
        rgb, limit, threads = self.intake(frame), self.threads or current_limit.get(), cv2.getNumThreads()
        if limit in (None, threads):
            return self.subtract(rgb)
        cv2.setNumThreads(limit)  # so that fps compares with the other rows
        try:
            return self.subtract(rgb)
        finally:
            cv2.setNumThreads(threads)

    def subtract(self, rgb: np.ndarray) -> np.ndarray:
        return self.subtractor.apply(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)) == 255

    def background(self) -> np.ndarray:
        if self.intake.size is None:
            raise BgbenchError("This model has seen no frame yet. Call apply(frame) first.")
        return np.atleast_3d(self.subtractor.getBackgroundImage())[..., ::-1] * np.ones(3, np.uint8)  # CNT's is grey

    def save(self, path: Any) -> None:
        raise BgbenchError("OpenCV gives no access to its subtractors' state, so they cannot be saved.")


@dataclass(eq=False)
class MOG2(_Subtractor):
    history: Annotated[int, Within(1, 1_000_000)]
    variance_threshold: Annotated[float, Within(0)]
    detect_shadows: bool

    def make(self) -> Any:
        return cv2.createBackgroundSubtractorMOG2(self.history, self.variance_threshold, self.detect_shadows)


@dataclass(eq=False)
class KNN(_Subtractor):
    history: Annotated[int, Within(1, 1_000_000)]
    squared_distance: Annotated[float, Within(0)]
    detect_shadows: bool
    seed: int

    frames_seen = 0

    def make(self) -> Any:
        return cv2.createBackgroundSubtractorKNN(self.history, self.squared_distance, self.detect_shadows)

    def subtract(self, rgb: np.ndarray) -> np.ndarray:
        # It draws from OpenCV's one generator, which every other unit in this process uses too.
        self.frames_seen += 1
        cv2.setRNGSeed((self.seed * 1_000_003 + self.frames_seen) % 2**31)
        return super().subtract(rgb)


@dataclass(eq=False)
class GSOC(_Subtractor):
    samples: Annotated[int, Within(2, 1023)]

    threads = 1  # its threads share one generator, so with more it does not repeat itself

    def make(self) -> Any:
        return _contrib("opencv_gsoc").createBackgroundSubtractorGSOC(nSamples=self.samples)


@dataclass(eq=False)
class CNT(_Subtractor):
    least_stability: Annotated[int, Within(1, 1_000_000)]
    most_stability: Annotated[int, Within(2, 1_000_000)]

    def make(self) -> Any:
        if self.most_stability <= self.least_stability:
            raise BgbenchError("opencv_cnt needs most_stability above least_stability.")
        return _contrib("opencv_cnt").createBackgroundSubtractorCNT(self.least_stability, True, self.most_stability)

    def subtract(self, rgb: np.ndarray) -> np.ndarray:
        return self.subtractor.apply(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)) == 255  # it works on grey in any case
