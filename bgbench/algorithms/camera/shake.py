"""Camera shake of several pixels: find the frame's offset from the model, and undo it."""

import numpy as np

from bgbench.algorithms.colour import channel_sum
from bgbench.algorithms.lattice import lattice
from bgbench.algorithms.parts import pad_to_lanes, read_only
from bgbench.kernels.jit import inline, kernel
from bgbench.kernels.lanes import LANES, Value, f32, padded, to_float, zeros_like
from bgbench.kernels.views import triples, wide
from bgbench.storage.archive import Stateful

Offset = tuple[int, int]  # rows down and columns across, from the model to the frame

_PROBES = 233  # blocks of pixels compared at each offset
_CLEAR_GAIN = 0.9  # an offset must fit this much better than none, or noise would shake a steady camera
_SLOPE = 2  # pixels over which one is taken
_UNSEEN = 1  # the evidence where a shaken frame shows more than the model covers


@inline
def _level(frame: np.ndarray, y: int, x: int) -> Value:
    return to_float(channel_sum(triples(frame), y, x))


@inline
def _summed(lanes: Value, sums: np.ndarray) -> float:
    wide(sums)[0], result = lanes, 0.0
    for lane in range(LANES):
        result += sums[lane]
    return result


@inline
def _misfit(frame: np.ndarray, known: np.ndarray, probes: np.ndarray, dy: int, dx: int, sums: np.ndarray) -> float:
    """Capped, so that foreground has little say."""
    total = zeros_like(wide(sums)[0])
    for i in range(len(probes)):
        y, x = probes[i, 0], probes[i, 1]
        total += min(abs(_level(frame, y + dy, x + dx) - wide(known)[y, x]), f32(90))
    return _summed(total, sums)


@inline
def _shared_edges(
    frame: np.ndarray, known: np.ndarray, probes: np.ndarray, dy: int, dx: int, sums: np.ndarray
) -> float:
    """How well slopes agree, which other light hardly changes."""
    total = zeros_like(wide(sums)[0])
    for i in range(len(probes)):
        y, x = probes[i, 0], probes[i, 1]
        for down, across in ((_SLOPE, 0), (0, _SLOPE)):
            seen = _level(frame, y + dy + down, x + dx + across) - _level(frame, y + dy, x + dx)
            product = seen * (wide(known)[y + down, x + across] - wide(known)[y, x])
            total += min(max(product, f32(-900)), f32(900))
    return _summed(total, sums)


@kernel
def _find_offset(
    frame: np.ndarray, known: np.ndarray, probes: np.ndarray, reach: int, last_dy: int, last_dx: int
) -> tuple[int, int]:
    """The (dy, dx) at which the frame shows what `known`, a sum of channels, has at (0, 0). By descent."""
    sums = np.empty(LANES, np.float32)
    still = _misfit(frame, known, probes, 0, 0, sums)
    best, dy, dx = still, 0, 0
    if last_dy or last_dx:
        fit = _misfit(frame, known, probes, last_dy, last_dx, sums)
        if fit < best:
            best, dy, dx = fit, last_dy, last_dx
    step = 3
    while step:
        from_y, from_x = dy, dx
        for down, across in ((step, 0), (-step, 0), (0, step), (0, -step)):
            y, x = from_y + down, from_x + across
            fit = _misfit(frame, known, probes, y, x, sums) if max(abs(y), abs(x)) <= reach else best
            if fit < best:
                best, dy, dx = fit, y, x
        if (dy, dx) == (from_y, from_x):
            step //= 3
    if best >= _CLEAR_GAIN * still:
        return 0, 0
    # After a change of light, some other part of the scene may be nearer in brightness than the right one.
    is_aligned = _shared_edges(frame, known, probes, dy, dx, sums) > _shared_edges(frame, known, probes, 0, 0, sums)
    return (dy, dx) if is_aligned else (0, 0)


def _probes_for(height: int, width: int, reach: int) -> np.ndarray:
    """Rows of (y, x), far enough from the border; none in a tiny frame."""
    rows, columns = height - 2 * reach - _SLOPE, width - 2 * reach - LANES - _SLOPE
    return reach + lattice(_PROBES if min(rows, columns) > 0 else 0, rows, columns)


def _overlap(shape: tuple[int, ...], dy: int, dx: int) -> tuple[tuple[slice, slice], tuple[slice, slice]]:
    """The parts of the model and of the frame that show the same scene."""
    height, width = shape[:2]
    return (
        np.s_[max(-dy, 0) : height - max(dy, 0), max(-dx, 0) : width - max(dx, 0)],
        np.s_[max(dy, 0) : height - max(-dy, 0), max(dx, 0) : width - max(-dx, 0)],
    )


def to_model(picture: np.ndarray, offset: Offset, result: np.ndarray) -> np.ndarray:
    """Copy `picture` into `result`, in the model's coordinates. What is out of view is left as it was."""
    in_model, in_frame = _overlap(picture.shape, *offset)
    result[in_model] = picture[in_frame]
    return result


def to_frame(evidence: np.ndarray, offset: Offset) -> np.ndarray:
    """A model's evidence, in the frame's coordinates."""
    if offset == (0, 0):
        return evidence
    return to_model(evidence, (-offset[0], -offset[1]), np.full_like(evidence, _UNSEEN))


class Steadier(Stateful):
    """Moves frames to where the model has the scene.

    Args:
        height: Of the frames.
        width: Of the frames.
        reach: The most pixels of shake to undo.
    """

    state = ("steady", "dy", "dx")

    def __init__(self, height: int, width: int, reach: int) -> None:
        self._probes = _probes_for(height, width, reach)
        self._reach = reach if len(self._probes) else 0
        self.steady = np.zeros((height, padded(width), 3), np.uint8)  # its rim fills in what shake moves out of view
        self.dy = self.dx = 0

    def limits(self) -> dict[str, tuple[float, float]]:
        return dict.fromkeys(("dy", "dx"), (-self._reach, self._reach))

    def steadied(self, frame: np.ndarray, known: np.ndarray | None, learn: bool) -> tuple[np.ndarray, Offset]:
        """The frame, padded to whole lanes and moved onto `known`, which is the model's sum of channels."""
        frame, offset = pad_to_lanes(frame), (0, 0)
        if self._reach and known is not None:
            offset = _find_offset(frame, known, self._probes, self._reach, self.dy, self.dx)
        if learn:
            self.dy, self.dx = offset
        if offset != (0, 0):
            return read_only(to_model(frame, offset, self.steady if learn else self.steady.copy())), offset
        if learn and self._reach:
            rim, padding = self._reach, self._reach + LANES
            for side in (np.s_[:rim], np.s_[-rim:], np.s_[:, :rim], np.s_[:, -padding:]):
                self.steady[side] = frame[side]
        return read_only(frame), offset
