"""Large frames: the network sees them reduced, and its verdict is enlarged along the full frame's outlines."""

import math
from typing import NamedTuple

import numpy as np

from bgbench.algorithms.camera.shake import Offset, to_model
from bgbench.algorithms.colour import Colour, read_rgb
from bgbench.algorithms.net.memory import RATE, USUAL, distance
from bgbench.algorithms.parts import aligned_zeros, evidence_map, pad_to_lanes, read_only
from bgbench.kernels.jit import inline, kernel
from bgbench.kernels.lanes import LANES, f32, to_float, to_int16
from bgbench.kernels.threads import claim, in_bands
from bgbench.kernels.views import triples, wide
from bgbench.storage.archive import Stateful

_MOST_PIXELS = 150_000  # that the network is given
_FRACTION = f32(128)  # the full-size background is in these parts of a level
_SURE = f32(7)  # evidence is clipped here, so that a clear speck can outweigh it
_SAY = f32(3.5)  # of a pixel that is twice as far from its background as those around it
_EVIDENCE, _GAP, _DOUBT, _RATE, _FIELDS = range(5)


def fitting_scale(height: int, width: int) -> int:
    """The least whole factor that makes a frame small enough for the network."""
    return math.ceil(math.sqrt(height * width / _MOST_PIXELS))


@kernel
def _average(bands: np.ndarray, frame: np.ndarray, scale: int, result: np.ndarray) -> None:
    height, width = frame.shape[:2]
    rows, share = frame.reshape(height, -1), np.float32(1 / scale**2)
    sums = np.empty(3 * scale * (result.shape[1] + 1), np.uint16)
    across = np.empty(3 * scale * result.shape[1], np.float32)
    for top, bottom in claim(bands):
        for y in range(top, bottom):
            sums[:] = 0
            for source in range(y * scale, (y + 1) * scale):
                row = rows[min(source, height - 1)]
                for i in range(len(row)):
                    sums[i] += row[i]
            for i in range(3 * width, len(sums)):
                sums[i] = sums[i - 3]
            across[:] = 0.5
            for column in range(scale):
                moved = sums[3 * column :]
                for i in range(len(across)):
                    across[i] += share * np.float32(moved[i])
            for x in range(np.uint32(result.shape[1])):
                for c in range(3):
                    result[y, x, c] = np.int32(across[np.uint32(3 * scale * x + c)])


def reduced(frame: np.ndarray, scale: int) -> np.ndarray:
    """The mean of each `scale` × `scale` pixels. The border repeats."""
    if scale == 1:
        return frame
    result = np.empty((-(-frame.shape[0] // scale), -(-frame.shape[1] // scale), 3), np.uint8)
    in_bands(_average, result.shape, frame, scale, result, effort=0.2 * scale**2)
    return read_only(result)


class Coarse(NamedTuple):
    """What the network's model knows of a frame."""

    frame: np.ndarray
    memory: np.ndarray
    evidence: np.ndarray
    gain: Colour


@inline
def _widen(coarse: Coarse, y: int, scale: int, narrow: np.ndarray, result: np.ndarray) -> None:
    """Row `y` of each field, interpolated to the full width."""
    memory, width = wide(coarse.memory), coarse.evidence.shape[1]
    for x in range(0, width, LANES):
        gap = distance(read_rgb(triples(coarse.frame), y, x), (memory[y, 0, x], memory[y, 1, x], memory[y, 2, x]))
        wide(narrow)[_EVIDENCE, x + 1] = min(max(wide(coarse.evidence)[y, x], -_SURE), _SURE)
        wide(narrow)[_GAP, x + 1], wide(narrow)[_RATE, x + 1] = gap, memory[y, RATE, x]
        wide(narrow)[_DOUBT, x + 1] = _SAY / (gap + f32(2 * scale) * memory[y, USUAL, x] + f32(20))
    for field in range(_FIELDS):
        narrow[field, 0], narrow[field, width + 1] = narrow[field, 1], narrow[field, width]
        for phase in range(scale):
            place = (phase + 0.5) / scale + 0.5
            first, share = int(place), f32(place - int(place))
            for x in range(width):
                left, right = narrow[field, np.uint32(x + first)], narrow[field, np.uint32(x + first + 1)]
                result[field, np.uint32(x * scale + phase)] = left + share * (right - left)


@inline
def _judge_row(
    frame: np.ndarray,
    y: int,
    above: np.ndarray,
    below: np.ndarray,
    share: np.float32,
    gain: Colour,
    pace: np.float32,
    kept: np.ndarray,
    evidence: np.ndarray,
) -> None:
    upper, lower, stored = wide(above), wide(below), wide(kept)
    for x in range(0, frame.shape[1], LANES):
        verdict = upper[_EVIDENCE, x] + share * (lower[_EVIDENCE, x] - upper[_EVIDENCE, x])
        around = upper[_GAP, x] + share * (lower[_GAP, x] - upper[_GAP, x])
        doubt = upper[_DOUBT, x] + share * (lower[_DOUBT, x] - upper[_DOUBT, x])
        rate = pace * (upper[_RATE, x] + share * (lower[_RATE, x] - upper[_RATE, x]))
        seen, excess = read_rgb(triples(frame), y, x), -around
        for c in range(3):
            known = min(to_float(stored[y, c, x]) * (gain[c] / _FRACTION), f32(255))
            excess += abs(seen[c] - known)
            if pace:
                stored[y, c, x] = to_int16((known + rate * (seen[c] - known)) * _FRACTION + f32(0.5))
        wide(evidence)[y, x] = verdict - doubt * excess


@kernel
def _follow_outlines(
    bands: np.ndarray,
    frame: np.ndarray,
    coarse: Coarse,
    scale: int,
    learn: bool,
    kept: np.ndarray,
    evidence: np.ndarray,
) -> None:
    """A pixel that is further from its background than those around it is more likely foreground, and the reverse."""
    last, width = len(coarse.evidence) - 1, coarse.evidence.shape[1]
    narrow, widened = np.empty((_FIELDS, width + 2), np.float32), np.empty((2, _FIELDS, width * scale), np.float32)
    for top, bottom in claim(bands):
        ready = -2  # the last coarse row that has been widened
        for y in range(top, bottom):
            place = (y + 0.5) / scale + 0.5
            row = int(place) - 1
            for wanted in range(max(row, ready + 1), row + 2):
                _widen(coarse, min(max(wanted, 0), last), scale, narrow, widened[wanted & 1])
            ready, share = row + 1, f32(place - int(place))
            _judge_row(frame, y, widened[row & 1], widened[~row & 1], share, coarse.gain, f32(learn), kept, evidence)


class Outliner(Stateful):
    """Keeps a background at full size, and enlarges evidence with its help.

    Args:
        height: Of the full frames.
        width: Of the full frames.
        scale: By which they are reduced.
    """

    state = ("fine_background",)

    def __init__(self, height: int, width: int, scale: int) -> None:
        self._scale, self._evidence = scale, evidence_map(height, width)
        self.fine_background = aligned_zeros((height, 3, self._evidence.shape[1]), np.int16)

    def enlarged(self, frame: np.ndarray, coarse: Coarse, offset: Offset, learn: bool, is_first: bool) -> np.ndarray:
        """The evidence for `frame`, in the model's coordinates. `offset` is in full-size pixels."""
        frame = pad_to_lanes(frame)
        if offset != (0, 0):
            frame = read_only(to_model(frame, offset, frame.copy()))
        if is_first:
            self.fine_background[:] = frame.transpose(0, 2, 1) * _FRACTION
        arguments = frame, coarse, self._scale, learn, self.fine_background, self._evidence
        in_bands(_follow_outlines, frame.shape, *arguments, effort=0.4)
        return self._evidence

    def background(self) -> np.ndarray:
        """With padded rows."""
        return np.rint(self.fine_background.transpose(0, 2, 1) / _FRACTION).astype(np.uint8)
