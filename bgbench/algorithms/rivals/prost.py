"""pROST (Seidel, Hage and Kleinsteuber 2014): the background is a subspace, fitted under a smoothed ℓp norm.

A vector is a small picture of (rows, 3 × columns), and the basis is (rows, rank, 3 × columns). Sums are kept for each
row and lane, so that threads do not change them.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from PIL import Image

from bgbench.algorithms.morphology import median
from bgbench.algorithms.parts import CERTAIN, PixelModel, evidence_map
from bgbench.kernels.jit import inline, kernel
from bgbench.kernels.lanes import LANES, Value, f32, zeros_like
from bgbench.kernels.maths import exp2, log2
from bgbench.kernels.threads import claim, in_bands
from bgbench.kernels.views import wide
from bgbench.settings.parameters import Share, Within

ROWS, COLUMNS = 120, 160
_SHAPE = ROWS, 3 * COLUMNS
_TAPS = np.exp(-np.square(np.arange(-2, 3)) / (2 * 0.5**2), dtype=np.float32)
_SMOOTHING = f32(0.01)
_TRIES, _HALVINGS = 5, 20
_STRAIGHTENING_PERIOD = 1000  # frames, over which rounding has barely bent the basis


@inline
def _power(residual: Value, exponent: Value) -> Value:
    return exp2(exponent * log2(residual * residual + _SMOOTHING))


@kernel
def _costs(
    bands: np.ndarray,
    residual: np.ndarray,
    change: np.ndarray,
    step: np.float32,
    weights: np.ndarray,
    p: np.float32,
    sums: np.ndarray,
) -> None:
    for top, bottom in claim(bands):
        for y in range(top, bottom):
            total = zeros_like(wide(sums)[y, 0])
            for x in range(0, residual.shape[1], LANES):
                total += wide(weights)[y, x] * _power(wide(residual)[y, x] - step * wide(change)[y, x], f32(0.5) * p)
            wide(sums)[y, 0] = total


@kernel
def _slopes(bands: np.ndarray, residual: np.ndarray, weights: np.ndarray, p: np.float32, slopes: np.ndarray) -> None:
    """Of the cost, with respect to the fitted picture."""
    for top, bottom in claim(bands):
        for y in range(top, bottom):
            for x in range(0, residual.shape[1], LANES):
                r = wide(residual)[y, x]
                wide(slopes)[y, x] = -p * wide(weights)[y, x] * r * _power(r, f32(0.5) * p - f32(1))


@kernel
def _project(bands: np.ndarray, basis: np.ndarray, vector: np.ndarray, sums: np.ndarray) -> None:
    for top, bottom in claim(bands):
        for y in range(top, bottom):
            for k in range(basis.shape[1]):
                total = zeros_like(wide(vector)[y, 0])
                for x in range(0, vector.shape[1], LANES):
                    total += wide(basis)[y, k, x] * wide(vector)[y, x]
                wide(sums)[y, k, 0] = total


@kernel
def _combine(bands: np.ndarray, basis: np.ndarray, amounts: np.ndarray, vector: np.ndarray) -> None:
    for top, bottom in claim(bands):
        for y in range(top, bottom):
            for x in range(0, vector.shape[1], LANES):
                total = amounts[0] * wide(basis)[y, 0, x]
                for k in range(1, len(amounts)):
                    total += amounts[k] * wide(basis)[y, k, x]
                wide(vector)[y, x] = total


@kernel
def _turn(bands: np.ndarray, vector: np.ndarray, amounts: np.ndarray, basis: np.ndarray) -> None:
    for top, bottom in claim(bands):
        for y in range(top, bottom):
            for k in range(len(amounts)):
                for x in range(0, vector.shape[1], LANES):
                    wide(basis)[y, k, x] += amounts[k] * wide(vector)[y, x]


def _blurred(picture: np.ndarray) -> np.ndarray:
    for _ in range(2):
        around = np.pad(picture, [(2, 2), (0, 0), (0, 0)], "edge")
        terms = [tap * around[k : k + len(picture)] for k, tap in enumerate(_TAPS / _TAPS.sum())]
        picture = sum(terms[1:], terms[0]).swapaxes(0, 1)
    return np.ascontiguousarray(picture)


def _length(vector: np.ndarray) -> float:
    return float(np.sqrt(np.square(vector).sum()))


def _orthonormal(basis: np.ndarray) -> np.ndarray:
    columns, triangle = np.linalg.qr(basis.transpose(0, 2, 1).reshape(-1, basis.shape[1]).astype(float))
    columns *= np.sign(np.diag(triangle))
    return np.ascontiguousarray(columns.reshape(*_SHAPE, -1).transpose(0, 2, 1), np.float32)


@dataclass(eq=False)
class PROST(PixelModel):
    rank: Annotated[int, Within(1, 100)]
    p: Annotated[float, Within(0.01, 2)]
    residual_threshold: Share
    foreground_weight: Share
    iterations: Annotated[int, Within(0, 100)]
    first_step: Annotated[float, Within(1e-9, 1)]
    last_step: Annotated[float, Within(1e-9, 1)]
    settling_frames: Annotated[int, Within(1)]
    seed: int

    state = ("basis", "weights", "mean", "fitted", "frames_seen")

    def start(self, height: int, width: int) -> None:
        self.size, self.frames_seen, self.evidence = (height, width), 0, evidence_map(height, width)
        self.basis = _orthonormal(np.random.default_rng(self.seed).normal(size=(ROWS, self.rank, 3 * COLUMNS)))
        self.weights, self.fitted = np.ones(_SHAPE, np.float32), np.zeros(_SHAPE, np.float32)
        self.mean = np.zeros((ROWS, COLUMNS, 3))

    def _amounts_of(self, vector: np.ndarray) -> np.ndarray:
        sums = np.empty((ROWS, self.rank, LANES), np.float32)
        in_bands(_project, _SHAPE, self.basis, vector, sums, effort=1.1)
        return sums.sum(axis=0).sum(axis=1, dtype=float)

    def _vector_of(self, amounts: np.ndarray) -> np.ndarray:
        vector = np.empty(_SHAPE, np.float32)
        in_bands(_combine, _SHAPE, self.basis, amounts.astype(np.float32), vector, effort=1.1)
        return vector

    def _cost(self, residual: np.ndarray, change: np.ndarray, step: float) -> float:
        """After the fitted picture has gained `step` × `change`."""
        sums = np.empty((ROWS, LANES), np.float32)
        in_bands(_costs, _SHAPE, residual, change, f32(step), self.weights, f32(self.p), sums, effort=0.2)
        return float(sums.sum(dtype=float))

    def _gradient(self, residual: np.ndarray) -> np.ndarray:
        slopes = np.empty(_SHAPE, np.float32)
        in_bands(_slopes, _SHAPE, residual, self.weights, f32(self.p), slopes, effort=0.2)
        return slopes

    def _fit(self, picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The amounts of each basis vector, and the residual. By Hestenes and Stiefel's conjugate gradients."""
        amounts = self._amounts_of(picture)
        residual = picture - self._vector_of(amounts)
        cost, slope, direction = self._cost(residual, residual, 0), np.zeros(self.rank), np.zeros(self.rank)
        for _ in range(self.iterations):
            last_slope, slope = slope, self._amounts_of(self._gradient(residual))
            bend = direction @ (slope - last_slope)
            direction = -slope + (slope @ (slope - last_slope) / bend * direction if bend else 0)
            change, steps = self._vector_of(direction), 0.5 ** np.arange(_HALVINGS)
            tried = ((step, self._cost(residual, change, step)) for step in steps)
            step, cost = next(((step, new) for step, new in tried if new < cost), (0, cost))
            if not step:
                break
            amounts, residual = amounts + step * direction, residual - f32(step) * change
        return amounts, residual

    def _follow(self, amounts: np.ndarray, residual: np.ndarray) -> None:
        """One step along a geodesic of the Grassmannian."""
        gradient = self._gradient(residual)
        gradient -= self._vector_of(self._amounts_of(gradient))
        steepness, size, cost = _length(gradient), _length(amounts), self._cost(residual, residual, 0)
        if min(steepness, size) < 1e-9:
            return
        settled = min(self.frames_seen / self.settling_frames, 1)
        step = self.first_step * (self.last_step / self.first_step) ** settled
        for angle in step * steepness * size * 0.6 ** np.arange(_TRIES):
            change = f32((np.cos(angle) - 1) / size) * self.fitted - f32(np.sin(angle) / steepness) * gradient
            if self._cost(residual, change, size) < cost:
                in_bands(_turn, _SHAPE, change, (amounts / size).astype(np.float32), self.basis, effort=1.1)
                return

    def observe(self, frame: np.ndarray, learn: bool) -> np.ndarray:
        small = np.asarray(Image.fromarray(frame).resize((COLUMNS, ROWS), Image.Resampling.BILINEAR)) / 255
        if learn:
            self.mean += (small - self.mean) / (self.frames_seen + 1)
        picture = _blurred((small - self.mean).astype(np.float32)).reshape(_SHAPE)
        amounts, residual = self._fit(picture)
        beyond = (np.abs(residual) > self.residual_threshold).reshape(ROWS, COLUMNS, 3)
        found = median(beyond[..., 0] | beyond[..., 1] | beyond[..., 2], 1)
        if learn:
            self.fitted[:], self.weights[:] = (
                picture - residual,
                np.where(found, self.foreground_weight, 1).repeat(3, 1),
            )
            self._follow(amounts, residual)
            self.frames_seen += 1
            if self.frames_seen % _STRAIGHTENING_PERIOD == 0:
                self.basis[:] = _orthonormal(self.basis)
        self.evidence[:, : self.size[1]] = np.where(self._enlarged(found * np.uint8(255)) > 127, -CERTAIN, CERTAIN)
        return self.evidence

    def _enlarged(self, small: np.ndarray) -> np.ndarray:
        return np.array(Image.fromarray(small).resize(self.size[::-1], Image.Resampling.BILINEAR))

    def background(self) -> np.ndarray:
        small = self.mean + self.fitted.reshape(self.mean.shape)
        return self._enlarged(np.rint(255 * small.clip(0, 1)).astype(np.uint8))
