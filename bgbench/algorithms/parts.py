"""The two kinds of part that make a built-in algorithm.

A part is a dataclass whose fields are its parameters; their defaults are in `conf/model` and
`conf/refiner`. Frames reach it as read-only, contiguous uint8 RGB of one size.

*Evidence* is the natural log of the odds of background, as float32, with rows padded to whole lanes.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from bgbench.kernels.lanes import padded
from bgbench.storage.archive import Stateful

CERTAIN = np.float32(8)  # the size of the evidence from a model that only says yes or no


class Part(Stateful, ABC):
    offers: ClassVar[tuple[str, ...]] = ()  # methods that users may call on the whole algorithm
    embedded: ClassVar[tuple[str, ...]] = ()  # parameters that name a file whose content is in the snapshot

    def bytes_per_pixel(self) -> int:
        return 32

    def start(self, height: int, width: int) -> None:
        """Allocate all state for frames of this size."""


class PixelModel(Part):
    gives_probabilities: ClassVar[bool] = False
    needs_feedback: ClassVar[bool] = False  # such a model shares its pass with no other refiner

    @abstractmethod
    def observe(self, frame: np.ndarray, learn: bool) -> np.ndarray:
        """The frame's evidence, valid until the next call."""

    @abstractmethod
    def background(self) -> np.ndarray: ...

    def expect(self, frame: np.ndarray) -> None:
        """A hint of the next frame to observe, for a model that can fetch it while it works."""

    def feed_back(self, frame: np.ndarray, mask: np.ndarray) -> None:
        """Learn from the refined mask of the frame just observed."""


class Refiner(Part):
    needs_probabilities: ClassVar[bool] = False

    @abstractmethod
    def refine(self, frame: np.ndarray, evidence: np.ndarray, learn: bool) -> np.ndarray:
        """A new bool mask, true for foreground."""

    def sightings(self) -> list[Any] | None:
        """The objects in the last frame, for a refiner that follows them."""
        return None


def probability_of(evidence: np.ndarray, width: int) -> np.ndarray:
    """Of foreground, for a frame of this `width`."""
    return 1 / (1 + np.exp(np.asarray(evidence)[:, :width].clip(max=80)))


def evidence_map(height: int, width: int) -> np.ndarray:
    return aligned_zeros((height, padded(width)), np.float32)


def pad_to_lanes(frame: np.ndarray) -> np.ndarray:
    """The frame with its last column repeated up to a whole block, so that no load runs past a row."""
    height, width = frame.shape[:2]
    if width == padded(width):
        return frame
    result = np.empty((height, padded(width), 3), np.uint8)
    result[:, :width], result[:, width:] = frame, frame[:, -1:]
    result.flags.writeable = False
    return result


def read_only(array: np.ndarray) -> np.ndarray:
    """Kernels are compiled for frames in this form, and would be compiled again for another."""
    view = array.view()
    view.flags.writeable = False
    return view


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Zeros that start on a cache line, so that no block of lanes straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    offset = -raw.ctypes.data % 64
    return raw[offset : offset + size].view(dtype).reshape(shape)
