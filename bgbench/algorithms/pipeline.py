"""A pixel model and a refiner as one algorithm: what `bgbench.create` returns."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from bgbench.algorithms.parts import Part, PixelModel, Refiner, probability_of
from bgbench.errors import BgbenchError
from bgbench.frames.intake import Intake
from bgbench.kernels.lanes import padded
from bgbench.methods import clock
from bgbench.methods.contract import Step
from bgbench.methods.reel import Reel
from bgbench.storage.archive import Stateful, write_archive

SAVED_KIND, SAVED_VERSION = "model", 2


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
    """A pixel model and a refiner as one algorithm. Get one from `bgbench.create` or `bgbench.load`.

    Some parts add methods of their own. The DP-GMM has `mixture_count()` and `components(x, y)`, and MBGS has
    `tracks()` and `particle_clouds()`.

    Args:
        model: Gives each frame's evidence.
        refiners: Each makes a mask of that. A run gives several, so that they share the model's work.
        recipe: The arguments of `bgbench.create` that rebuild it.

    Examples:
        >>> from bgbench.testing import moving_square
        >>> video, truth = moving_square()
        >>> model = bgbench.create("dpgmm")
        >>> masks = [model.apply(frame) for frame in video]
        >>> bgbench.score(truth[-1], masks[-1])["f_measure"] > 0.9
        True
        >>> model.probability().shape, model.background().shape
        ((48, 70), (48, 70, 3))
    """

    def __init__(self, model: PixelModel, refiners: Sequence[Refiner], recipe: Mapping[str, Any] | None = None) -> None:
        self.model, self.refiners, self.refiner, self.recipe = model, refiners, refiners[0], recipe or {}
        self.intake = Intake()
        self.size: tuple[int, int] | None = None
        self.evidence: np.ndarray | None = None

    def __repr__(self) -> str:
        return f"Pipeline({self.model!r}, {self.refiner!r})"

    def start(self, height: int, width: int) -> None:
        start_parts([self.model, *self.refiners], height, width)
        self.size = self.intake.size = height, width

    def apply(self, frame: Any, learn: bool = True) -> np.ndarray:
        """Find the foreground of the video's next frame.

        Args:
            frame: An RGB or grey array, of the same size as the first. OpenCV reads BGR, so pass its frames as
                `frame[..., ::-1]`.
            learn: If this is false, the frame is classified and the model stays as it was.

        Returns:
            A bool array of shape (H, W), true for foreground.

        Raises:
            BgbenchError: If the frame's size has changed, or it is no picture.
        """
        learn = bool(learn)
        if not learn:
            self._require_frames()
        if hasattr(frame, "__cuda_array_interface__"):
            frame = self._from_device(frame)
        else:
            frame = self.intake(frame, learn=learn)
        if self.size is None:
            self.intake.size = None  # so that a refused size is not held against the next frame
        return self.step(frame, learn).masks[0]

    def step(self, frame: np.ndarray, learn: bool = True, coming: np.ndarray | None = None) -> Step:
        """For a frame in the form that `Intake` gives. Each refiner is charged the whole model, and itself."""
        if self.size is None:
            self.start(*frame.shape[:2])
        start = clock.now()
        self.evidence = evidence = self.model.observe(frame, learn)
        if coming is not None:
            self.model.expect(coming)
        times, masks = [clock.now()], []
        for refiner in self.refiners:
            masks.append(refiner.refine(frame, evidence, learn))
            if learn and self.model.needs_feedback:
                self.model.feed_back(frame, masks[-1])
            times.append(clock.now())
        seconds = [times[0] - start + after - before for before, after in pairwise(times)]
        sightings = [refiner.sightings() for refiner in self.refiners]
        return Step(masks, seconds, evidence if self.model.gives_probabilities else None, sightings=sightings)

    def steps(self, reel: Reel) -> Iterator[Step]:
        for index in count():
            step = self.step(reel[index], coming=reel.shared.frames.get(index + 1))
            is_warm = index > 0 or len(reel) == 1  # the first frame touches its memory for the first time
            yield step if is_warm else step._replace(seconds=None)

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
        """Get each pixel's probability of being foreground in the last frame, before post-processing.

        Returns:
            Floats from 0 to 1, of shape (H, W).

        Raises:
            BgbenchError: If the model only decides yes or no, or has seen no frame.
        """
        if not self.model.gives_probabilities:
            raise BgbenchError(f"{type(self.model).__name__} decides yes or no, and has no probabilities.")
        if self.evidence is None or self.size is None:
            raise BgbenchError("There is no probability map until apply(frame) has been called.")
        return probability_of(self.evidence, self.size[1])

    def background(self) -> np.ndarray:
        """Get the scene as the model knows it.

        Returns:
            A uint8 RGB picture, of shape (H, W, 3).
        """
        self._require_frames()
        return self.model.background()

    def holders(self) -> dict[str, Stateful]:
        return {"model": self.model, "refiner": self.refiner, "intake": self.intake}

    def save(self, path: str | Path) -> None:
        """Write the model's settings and state to a file, for `bgbench.load`.

        Args:
            path: The file, such as "model.npz". Its folder is made if it is missing.
        """
        arrays: dict[str, np.ndarray] = {}
        recipe = dict(self.recipe)
        if self.size:
            recipe["settings"] = recipe["settings"] | dict.fromkeys((*self.model.embedded, *self.refiner.embedded))
            for prefix, holder in self.holders().items():
                arrays |= {f"{prefix}.{name}": value for name, value in holder.snapshot().items()}
        path = Path(path).expanduser()
        path.parent.mkdir(parents=True, exist_ok=True)
        write_archive(path, SAVED_KIND, SAVED_VERSION, {**recipe, "size": self.size}, arrays)

    def _require_frames(self) -> None:
        if self.size is None:
            raise BgbenchError("This model has seen no frame yet. Call apply(frame) first.")

    def __getattr__(self, name: str) -> Any:
        for part in (self.__dict__.get("model"), self.__dict__.get("refiner")):
            if name in getattr(part, "offers", ()):
                self._require_frames()
                return getattr(part, name)
        raise AttributeError(f"This algorithm has no '{name}'.")
