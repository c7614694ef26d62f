"""From a canvas to the bytes of a frame: shake, lens, exposure, noise and compression."""

from fractions import Fraction
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from bgbench.algorithms.net.rendering.chance import SIZE, Chance
from bgbench.algorithms.net.rendering.compositing import expose, resample

_TAPS = np.arange(-2, 4)


class _Codec:
    """Encodes each frame, and decodes it again."""

    def __init__(self, chance: Chance) -> None:
        name = str(chance.choice(["mjpeg", "mpeg4", "libx264"], p=[0.4, 0.25, 0.35]))
        encoder: Any = av.CodecContext.create(name, "w")
        self._encoder = encoder
        self._encoder.width = self._encoder.height = SIZE
        self._encoder.pix_fmt, self._encoder.time_base = "yuvj420p" if name == "mjpeg" else "yuv420p", Fraction(1, 30)
        self._encoder.gop_size, self._encoder.max_b_frames = int(chance.spread(8, 250)), 0
        if name == "libx264":
            self._encoder.options = {"preset": "superfast", "tune": "zerolatency", "qp": str(chance.integers(17, 34))}
        else:
            self._encoder.options = dict.fromkeys(("qmin", "qmax"), str(int(chance.spread(2, 10))))
        self._decoder: Any = av.CodecContext.create("h264" if name == "libx264" else name, "r")
        self._encoder.thread_count = self._decoder.thread_count = 1
        self._to_codec, self._to_rgb = VideoReformatter(), VideoReformatter()

    def __call__(self, frame: np.ndarray, time: int) -> np.ndarray:
        picture = self._to_codec.reformat(av.VideoFrame.from_ndarray(frame), format=self._encoder.pix_fmt)
        picture.pts = time
        (packet,) = self._encoder.encode(picture)
        (decoded,) = self._decoder.decode(packet)
        return self._to_rgb.reformat(decoded, format="rgb24").to_ndarray()


class Camera:
    """One camera's faults over a clip.

    Args:
        chance: Chooses them.
        frames: The clip's length.
    """

    def __init__(self, chance: Chance, frames: int) -> None:
        self._chance = chance
        shake = chance.spread(0.1, 4) * chance.happens(0.2)
        self._offsets = shake * np.column_stack([chance.wander(frames, chance.spread(3, 25)) for _ in range(2)])
        self._blur = chance.spread(0.35, 1) * np.exp(min(shake, 2) * 0.15 * chance.wander(frames, 5))
        self._halo = chance.uniform(0, 0.7) * chance.happens(0.4)  # of the camera's own sharpening
        self._mixing = self._exposure(chance, frames)
        noise: np.ndarray = chance.standard_normal((2 * SIZE, 2 * SIZE, 4), np.float32)
        noise = noise[..., :1] + noise[..., 1:] * np.float32(chance.uniform(0, 1.2))
        if chance.happens(0.4):
            noise = (noise + np.roll(noise, 1, 0) + np.roll(noise, 1, 1) + np.roll(noise, (1, 1), (0, 1))) / 2
        if chance.happens(0.2):  # grey, infrared or thermal
            self._mixing[:] = self._mixing.mean(axis=1, keepdims=True)
            noise[:] = noise[..., :1]
        self._noise, self._shot_share = noise * np.float32(chance.spread(0.3, 6)), chance.uniform(-0.3, 0.6)
        self._codec = _Codec(chance) if chance.happens(0.8) else None

    @staticmethod
    def _exposure(chance: Chance, frames: int) -> np.ndarray:
        """For each frame, a 3×4 matrix on (red, green, blue, 1)."""
        level = np.log(chance.spread(0.25, 1.9) if chance.happens(0.35) else 1.0)
        logs = level + chance.normal(0, 0.05, 3) + np.zeros((frames, 1))
        logs += chance.spread(0.002, 0.08) * chance.wander(frames, chance.spread(10, 300))[:, None]
        if chance.happens(0.2):
            logs += chance.switch(frames)[:, None] * (chance.normal(0, 0.35) + chance.normal(0, 0.07, 3))
        haze = chance.uniform(0, 0.55) * chance.happens(0.25)
        mixing = np.zeros((frames, 3, 4), np.float32)
        mixing[:, range(3), range(3)] = np.exp(logs) * (1 - haze)
        mixing[:, :, 3] = haze * chance.uniform(40, 200) + chance.uniform(-8, 8)
        return mixing

    def shoot(self, canvas: np.ndarray, time: int) -> tuple[np.ndarray, np.ndarray]:
        """The frame, and the canvas as the camera saw it."""
        for offset in self._offsets[time]:
            whole = int(np.floor(offset))
            sharp, soft = (np.exp(-0.5 * np.square((_TAPS - offset + whole) / s)) for s in (self._blur[time], 1.3))
            taps = (1 + self._halo) * sharp / sharp.sum() - self._halo * soft / soft.sum()
            canvas = resample(canvas, whole + _TAPS[0], taps.astype(np.float32))
        y, x = self._chance.integers(SIZE, size=2)
        frame = expose(canvas, self._mixing[time], self._noise[y : y + SIZE, x : x + SIZE], self._shot_share)
        return self._codec(frame, time) if self._codec else frame, canvas
