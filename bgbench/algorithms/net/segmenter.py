"""One frame's way through the two memories and the network, at the scale that the network sees."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bgbench.algorithms.camera.changes import Watch
from bgbench.algorithms.camera.shake import Offset, Steadier
from bgbench.algorithms.dpgmm.model import DPGMM
from bgbench.algorithms.morphology import dilated
from bgbench.algorithms.net import memory
from bgbench.algorithms.net.planes import PLANES, Sources, describe_rows
from bgbench.algorithms.net.weights import STRIDE
from bgbench.algorithms.parts import aligned_zeros, evidence_map
from bgbench.kernels.lanes import f32
from bgbench.kernels.threads import in_bands
from bgbench.storage.archive import Stateful

# The paper's values. They are no settings here, because the weights were trained on this model's evidence.
_MIXTURE: dict[str, Any] = {
    "confidence_cap": 128,
    "concentration": 0.01,
    "min_weight": 0.0001,
    "sd_mult": 0.6,
    "component_cap": 8,
    "luminance_weight": 0.7,
    "noise_floor": 0.05,
    "lighting": True,
    "startup_confidence": True,
    "rest_frames": 1,
    "device": "cpu",
}
_PERIOD = 4  # frames between readings of the DP-GMM's background
_HELD_MARGIN = 2  # pixels around the mask, where an object's blurred edge lies
_RENEWED_COUNT = 8  # a background taken from one frame is soon averaged again


class Segmenter(Stateful):
    """The model of `dpgmm_net`, for frames that need no reduction.

    Args:
        size: The frames' height and width.
        judge: Fills an evidence map from the planes.
        seed: For the DP-GMM.
        frame_rate: For the DP-GMM.
        shake_reach: The most pixels of shake to undo.
        longest_hold: Frames after which the kept background learns what covers it.

    Attributes:
        frame: The last one, in the model's coordinates.
        planes: What the network saw of it.
        offset: From the model's coordinates to the frame's own.
        gain: By which the last frame changed the kept background.
    """

    state = ("memory", "known", "blind", "held", "last_frame", "age")

    def __init__(
        self,
        size: tuple[int, int],
        judge: Callable[[np.ndarray, np.ndarray], None],
        seed: int = 0,
        frame_rate: float = 30,
        shake_reach: int = 16,
        longest_hold: float = 1e9,
    ) -> None:
        self.size, self.judge, self.longest_hold = size, judge, f32(longest_hold)
        self.dpgmm = DPGMM(**_MIXTURE, seed=seed, frame_rate=frame_rate)
        self.dpgmm.start(*size)
        self.steadier, self.watch = Steadier(*size, shake_reach), Watch(*size)
        self.evidence, self.known, self.blind = (evidence_map(*size) for _ in range(3))
        height, width = self.evidence.shape
        self.memory = aligned_zeros((height, memory.FIELDS, width), np.float32)
        self.held = np.zeros((height, width), np.uint8)
        self.last_frame = np.zeros((height, width, 3), np.uint8)
        self.planes = aligned_zeros((-(-height // STRIDE) * STRIDE, width, PLANES), np.uint8)
        self.offset: Offset = (0, 0)
        self.gain = f32(1), f32(1), f32(1)
        self.age = 0

    def members(self) -> list[Stateful]:
        return [self.dpgmm, self.steadier, self.watch]

    def limits(self) -> dict[str, tuple[float, float]]:
        return {"age": (0, 2**62), "held": (0, 1)}

    def observe(self, frame: np.ndarray, learn: bool) -> np.ndarray:
        """The frame's evidence, in the model's coordinates."""
        frame, self.offset = self.steadier.steadied(frame, self.known if self.age else None, learn)
        self.frame = frame
        is_renewed = learn and self._follow_changes(frame)
        odds = self.dpgmm.observe(frame, learn)
        if learn and (is_renewed or self.age % _PERIOD == 0):
            np.divide(self.dpgmm.mixture.strongest(self.held)[0], self.dpgmm.space.luminance, out=self.blind)
        self.gain = tuple(map(f32, memory.find_gain(frame, self.memory, self.held, self.size[1])))  # type: ignore[assignment]
        given = Sources(frame, self.last_frame, self.memory, self.gain, odds, self.blind)
        in_bands(describe_rows, self.size, given, self.planes.reshape(len(self.planes), -1).view(np.int32))
        self.planes[len(frame) :] = self.planes[len(frame) - 1]
        self.judge(self.planes, self.evidence)
        if learn:
            self._learn(frame, odds)
            if is_renewed:  # for the full-size background, which learns at this rate
                self.memory[:, memory.RATE][~self.watch.hidden] = 1
        return self.evidence

    def background(self) -> np.ndarray:
        """With padded rows."""
        return np.rint(self.memory[:, :3].transpose(0, 2, 1)).astype(np.uint8)

    def _follow_changes(self, frame: np.ndarray) -> bool:
        scene = self.watch.new_scene(frame, self.held, self.background)
        if scene is None and self.age:
            return False
        scene = frame if scene is None else scene
        self.memory[:, :3] = scene.transpose(0, 2, 1)
        counts = self.memory[:, memory.COUNT]
        counts[:] = np.where(self.watch.hidden, counts, np.minimum(counts, _RENEWED_COUNT))
        self.memory[:, memory.RECENT] = frame.sum(axis=2)
        self.last_frame[:] = frame
        if self.age:
            self.dpgmm.mixture.adopt(scene, np.ones_like(self.held))
        return True

    def _learn(self, frame: np.ndarray, odds: np.ndarray) -> None:
        if self.age:  # the first frame is the kept background, whatever it shows
            self.held[:] = dilated(self.evidence < 0, _HELD_MARGIN)
        self.age += 1
        arguments = (
            frame,
            self.last_frame,
            odds,
            self.held,
            self.gain,
            f32(1 / min(self.age + 20, 150)),
            self.longest_hold,
        )
        in_bands(memory.learn_rows, self.size, *arguments, self.memory, self.known, effort=0.2)
        self.last_frame[:] = frame
