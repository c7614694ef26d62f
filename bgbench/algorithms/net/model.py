"""`dpgmm_net` as a pixel model."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np

from bgbench.algorithms.camera.shake import to_frame
from bgbench.algorithms.net.scaling import Coarse, Outliner, fitting_scale, reduced
from bgbench.algorithms.net.segmenter import Segmenter
from bgbench.algorithms.net.support import Supported
from bgbench.algorithms.net.weights import DEFAULT_FILE, Judge, Weights
from bgbench.algorithms.parts import PixelModel
from bgbench.errors import import_extra
from bgbench.methods.video import LabelledVideo
from bgbench.settings.parameters import Within
from bgbench.storage.archive import Stateful, check_saved


@dataclass(eq=False)
class DPGMMNet(PixelModel):
    weights: str | None
    scale: Annotated[int, Within(1, 64)] | None
    absorb_seconds: Annotated[float, Within(0)]
    shake_reach: Annotated[int, Within(0, 256)]
    fit_steps: Annotated[int, Within(1)]
    seed: int
    frame_rate: float

    version = hashlib.sha256(DEFAULT_FILE.read_bytes()).hexdigest()  # new shipped weights outdate results
    gives_probabilities = True
    is_pretrained = True
    embedded = ("weights",)

    def __post_init__(self) -> None:
        self.learned = Weights.load(Path(self.weights).expanduser() if self.weights else DEFAULT_FILE)

    def learned_from(self) -> tuple[str, ...]:
        return self.learned.learned_from

    def bytes_per_pixel(self) -> int:
        return 16 + 400 // (self.scale or 3) ** 2

    def _segmenter(self, height: int, width: int, learned: Weights) -> tuple[Segmenter, int]:
        """For frames of this size, and the factor by which to reduce them for it."""
        scale = self.scale or fitting_scale(height, width)
        size, longest_hold = (-(-height // scale), -(-width // scale)), self.absorb_seconds * self.frame_rate or np.inf
        return Segmenter(
            size, Supported(Judge(learned)), self.seed, self.frame_rate, self.shake_reach, longest_hold
        ), scale

    def start(self, height: int, width: int) -> None:
        self.size = height, width
        self.segmenter, self.factor = self._segmenter(height, width, self.learned)
        self.outliner = Outliner(height, width, self.factor) if self.factor > 1 else None

    def members(self) -> list[Stateful]:
        return [self.segmenter, self.outliner] if self.outliner else [self.segmenter]

    def observe(self, frame: np.ndarray, learn: bool) -> np.ndarray:
        inner, is_first = self.segmenter, self.segmenter.age == 0
        evidence = inner.observe(reduced(frame, self.factor), learn)
        offset = inner.offset[0] * self.factor, inner.offset[1] * self.factor
        if self.outliner:
            coarse = Coarse(inner.frame, inner.memory, evidence, inner.gain)
            evidence = self.outliner.enlarged(frame, coarse, offset, learn, is_first)
        return to_frame(evidence, offset)

    def background(self) -> np.ndarray:
        return np.ascontiguousarray((self.outliner or self.segmenter).background()[:, : self.size[1]])

    def fit(self, videos: Sequence[LabelledVideo]) -> None:
        """Adapt the weights to the labelled frames of `videos`. It needs the `train` extra."""
        for library in ("torch", "onnx"):
            import_extra(library, "train")
        from bgbench.algorithms.net.training.adapting import adapt

        self.learned = adapt(self.learned, videos, self._segmenter, self.fit_steps, self.seed)

    def snapshot(self) -> dict[str, np.ndarray]:
        return super().snapshot() | {f"weights.{name}": array for name, array in self.learned.arrays().items()}

    def restore(self, saved: Mapping[str, np.ndarray]) -> None:
        super().restore(saved)
        arrays = {name: saved[f"weights.{name}"] for name in self.learned.arrays()}
        for name, like in self.learned.arrays().items():
            check_saved(name, arrays[name], like if name != "graph" else np.zeros(arrays[name].size, np.uint8))
        self.learned = Weights.of(arrays)
        self.segmenter.judge = Supported(Judge(self.learned))
        self.segmenter.judge(self.segmenter.planes, self.segmenter.evidence)  # a damaged graph fails here
