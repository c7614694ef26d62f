"""A pixel model and a refiner as one algorithm: what `bgbench.create` returns."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from bgbench.algorithms.parts import Part, PixelModel, Refiner
from bgbench.errors import BgbenchError
from bgbench.frames.intake import Intake
from bgbench.kernels.lanes import padded


def _memory() -> float:
    limits = [float("inf")]
    with suppress(AttributeError, ValueError, OSError):  # Windows has no sysconf
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    with suppress(ValueError, OSError):  # a container's limit
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limits)


def start_parts(parts: list[Part], height: int, width: int) -> None:
    needed = height * padded(width) * sum(part.bytes_per_pixel() for part in parts)
    if needed > _memory():
        raise BgbenchError(
            f"At {width}×{height} this model can grow to {needed / 1e9:.1f} GB; the limit is this machine's "
            f"{_memory() / 1e9:.1f} GB of memory. Use smaller frames, or fewer components or samples."
        )
    for part in parts:
        part.start(height, width)


class Pipeline:
    """Methods of the model or refiner that are not defined here, such as `mixture_count`, pass through."""

    def __init__(self, model: PixelModel, refiner: Refiner, recipe: Mapping[str, Any]) -> None:
        self.model, self.refiner = model, refiner
        self.recipe = recipe  # the arguments of `bgbench.create` that rebuild it
        self.intake = Intake()
        self.size: tuple[int, int] | None = None
        self.evidence: np.ndarray | None = None

    def __repr__(self) -> str:
        return f"Pipeline({self.model!r}, {self.refiner!r})"

    def start(self, height: int, width: int) -> None:
        start_parts([self.model, self.refiner], height, width)
        self.size = self.intake.size = height, width

    def apply(self, frame: Any, learn: bool = True) -> np.ndarray:
        """The foreground of an RGB or grey frame, as bool (H, W). With `learn=False`, no state changes."""
        learn = bool(learn)
        if not learn:
            self._require_frames()
        if hasattr(frame, "__cuda_array_interface__"):
            frame = self._from_device(frame)
        else:
            frame = self.intake(frame, learn=learn)
        if self.size is None:
            self.intake.size = None  # so that a refused size is not held against the next frame
            self.start(*frame.shape[:2])
        self.evidence = self.model.observe(frame, learn)
        mask = self.refiner.refine(frame, self.evidence, learn)
        if learn and self.model.needs_feedback:
            self.model.feed_back(frame, mask)
        return mask

    def _from_device(self, frame: Any) -> Any:
        if getattr(self.model, "device", "cpu") != "cuda":
            raise BgbenchError("This frame is on a GPU. Copy it to the host, or create a DP-GMM with device='cuda'.")
        from bgbench.algorithms.cuda.device import on_device

        view = on_device(frame)
        self.intake.check(view.shape[0], view.shape[1], "The frame")
        if self.model.needs_feedback or self.refiner.needs_probabilities:  # these read the frame on the CPU
            return self.intake(view.copy_to_host())
        return view

    def probability(self) -> np.ndarray:
        """Each pixel's probability of being foreground in the last frame, before post-processing."""
        if not self.model.gives_probabilities:
            raise BgbenchError(f"{type(self.model).__name__} decides yes or no, and has no probabilities.")
        if self.evidence is None or self.size is None:
            raise BgbenchError("There is no probability map until apply(frame) has been called.")
        return 1 / (1 + np.exp(np.asarray(self.evidence)[:, : self.size[1]].clip(max=80)))

    def background(self) -> np.ndarray:
        """The scene as the model knows it, as uint8 RGB."""
        self._require_frames()
        return self.model.background()

    def save(self, path: str | Path) -> None:
        from bgbench.algorithms.saving import save

        save(self, Path(path))

    def _require_frames(self) -> None:
        if self.size is None:
            raise BgbenchError("This model has seen no frame yet. Call apply(frame) first.")

    def __getattr__(self, name: str) -> Any:
        for part in (self.__dict__.get("model"), self.__dict__.get("refiner")):
            if name in getattr(part, "offers", ()):
                self._require_frames()
                return getattr(part, name)
        raise AttributeError(f"This algorithm has no '{name}'.")
