"""Normalised correlation of silhouettes with the soft foreground map.

The map is resampled once for each of a few sizes. A particle is then a whole-pixel offset into one of those
patches, and its score is a straight run of multiply-adds.
"""

import math
from typing import NamedTuple

import numpy as np

from bgbench.algorithms.mbgs.silhouettes import COLUMNS, FIGURE_ROWS, ROWS, Silhouettes
from bgbench.kernels.jit import kernel
from bgbench.kernels.lanes import LANES, f32, zeros_like
from bgbench.kernels.maths import LN2, exp2
from bgbench.kernels.views import wide

REACH, SIZES, SIZE_STEP = 8, 2, math.log(1.035)  # each way from the middle: template pixels, and sizes
_SHARED_WORTH = f32(0.75)  # of foreground that another track explains too
_EMPTY = 20.0  # energy added to every window, so that a few specks do not correlate well


class Pose(NamedTuple):
    x: float  # of the middle, with pixel centres at whole numbers
    y: float
    height: float

    @property
    def step(self) -> float:
        """Frame pixels to a template pixel."""
        return self.height / FIGURE_ROWS

    def box(self, size: tuple[int, ...], grow: float = 0) -> tuple[slice, slice]:
        """The part of a frame that the template covers."""
        down, across = (ROWS / 2 + grow) * self.step, (COLUMNS / 2 + grow) * self.step
        top, left = max(round(self.y - down), 0), max(round(self.x - across), 0)
        return np.s_[
            top : max(min(round(self.y + down) + 1, size[0]), top),
            left : max(min(round(self.x + across) + 1, size[1]), left),
        ]


@kernel
def soften(evidence: np.ndarray, bias: np.float32, trim: np.float32, soft: np.ndarray) -> None:
    """The probability of foreground, shifted so that the threshold lies at one half.

    A pixel on an outline is flagged although the object covers only part of it, which would make every figure
    look stouter. So each pixel moves towards its weakest neighbour by the share `trim`.
    """
    height, width = evidence.shape
    ring = np.ones((4, width + 2 * LANES), np.float32)
    rows = wide(ring)
    for y in range(-2, height):
        for x in range(0, width, LANES):
            power = (wide(evidence)[min(max(y + 1, 0), height - 1), x] - bias) / LN2
            rows[(y + 1) & 3, LANES + x] = f32(1) / (f32(1) + exp2(min(max(power, f32(-20)), f32(20))))
        for x in range(LANES, LANES + width if y >= 0 else 0, LANES):
            own, across = rows[y & 3, x], min(rows[y & 3, x - 1], rows[y & 3, x + 1])
            weakest = min(min(own, across), min(rows[(y - 1) & 3, x], rows[(y + 1) & 3, x]))
            wide(soft)[y, x - LANES] = own + trim * (weakest - own)


@kernel
def resample(image: np.ndarray, width: int, left: float, top: float, step: float, result: np.ndarray) -> None:
    """Bilinear, from (left, top) on in steps of `step`; zero outside the first `width` columns."""
    count = result.shape[1]
    columns, weights = np.empty((count, 2), np.uint32), np.empty((count, 2), np.float32)
    for j in range(count):
        x = left + j * step
        for side in range(2):
            column = math.floor(x) + side
            columns[j, side] = min(max(column, 0), width - 1)
            weights[j, side] = (1 - abs(x - column)) * (0 <= column < width)
    for i in range(len(result)):
        y = top + i * step
        row = math.floor(y)
        upper, lower = image[min(max(row, 0), len(image) - 1)], image[min(max(row + 1, 0), len(image) - 1)]
        above, below = (f32((row + 1 - y) * (0 <= row < len(image))), f32((y - row) * (0 <= row + 1 < len(image))))
        for j in range(count):
            first = above * upper[columns[j, 0]] + below * lower[columns[j, 0]]
            second = above * upper[columns[j, 1]] + below * lower[columns[j, 1]]
            result[i, j] = weights[j, 0] * first + weights[j, 1] * second


def patch_at(
    image: np.ndarray, width: int, pose: Pose, margin: int = 0, result: np.ndarray | None = None
) -> np.ndarray:
    """The first `width` columns of an image about a pose, on the templates' grid with a `margin` of its pixels."""
    result = np.empty((ROWS + 2 * margin, COLUMNS + 2 * margin), np.float32) if result is None else result
    left, top = pose.x - (result.shape[1] - 1) / 2 * pose.step, pose.y - (len(result) - 1) / 2 * pose.step
    resample(image, width, float(left), float(top), float(pose.step), result)
    return result


def drawn(template: np.ndarray, pose: Pose, box: tuple[slice, slice]) -> np.ndarray:
    """A template at a pose, within a box of the frame."""
    rows, columns = box
    result = np.empty((rows.stop - rows.start, columns.stop - columns.start), np.float32)
    left, top = (
        (columns.start - pose.x) / pose.step + (COLUMNS - 1) / 2,
        (rows.start - pose.y) / pose.step + (ROWS - 1) / 2,
    )
    resample(template, COLUMNS, float(left), float(top), float(1 / pose.step), result)
    return result


@kernel
def _correlate(
    own: np.ndarray,
    shared: np.ndarray,
    visible: np.ndarray,
    templates: np.ndarray,
    energy: np.ndarray,
    cells: np.ndarray,
) -> np.ndarray:
    scores, sums = np.empty(len(cells)), np.empty((3, LANES), np.float32)
    for n in range(len(cells)):
        shape, size, down, across = cells[n, 0], cells[n, 1], cells[n, 2], cells[n, 3]
        product = square = borrowed = zeros_like(wide(sums)[0, 0])
        for y in range(ROWS):
            for x in range(0, COLUMNS, LANES):
                value = wide(own)[size, down + y, across + x]
                product += value * wide(templates)[shape, y, x]
                square += value * value
        for y in range(ROWS if len(shared) else 0):
            for x in range(0, COLUMNS, LANES):
                borrowed += _SHARED_WORTH * wide(shared)[size, down + y, across + x] * wide(templates)[shape, y, x]
        wide(sums)[0, 0], wide(sums)[1, 0] = product + borrowed, square + borrowed
        match = window = 0.0
        for lane in range(LANES):
            match, window = match + sums[0, lane], window + sums[1, lane]

        top, bottom = min(max(visible[size, 0] - down, 0), ROWS), min(max(visible[size, 1] - down, 0), ROWS)
        left, right = (min(max(visible[size, 2] - across, 0), COLUMNS), min(max(visible[size, 3] - across, 0), COLUMNS))
        total = energy[shape]
        seen = total[bottom, right] - total[top, right] - total[bottom, left] + total[top, left]
        # Out of the frame a figure is neither confirmed nor refuted, but a third of it must be in.
        scores[n] = match / math.sqrt(max(seen, total[ROWS, COLUMNS] / 3, 1e-6) * (window + _EMPTY))
    return scores


class Neighbourhood:
    """The map around one pose.

    Args:
        soft: The probability of foreground, whose rows may be padded.
        others: How far other tracks explain each pixel. Such foreground never counts against a silhouette.
        width: The frame's, without padding.
        centre: The pose.
        sizes: How many larger sizes to try, and as many smaller ones.
    """

    def __init__(
        self, soft: np.ndarray, others: np.ndarray | None, width: int, centre: Pose, sizes: int = SIZES
    ) -> None:
        self.centre, self.sizes = centre, sizes
        poses = [centre._replace(height=centre.height * math.exp(k * SIZE_STEP)) for k in range(-sizes, sizes + 1)]
        self.steps = np.array([pose.step for pose in poses])
        self.own = np.empty((len(poses), ROWS + 2 * REACH, COLUMNS + 2 * REACH), np.float32)
        self.shared = np.empty((0 if others is None else len(poses), *self.own.shape[1:]), np.float32)
        for size, pose in enumerate(poses):
            patch_at(soft, width, pose, result=self.own[size])
            if others is not None:
                patch_at(others, width, pose, result=self.shared[size])
        if others is not None:
            self.shared *= self.own
            self.own -= self.shared
        edges = np.array([-0.5 - centre.y, len(soft) - 0.5 - centre.y, -0.5 - centre.x, width - 0.5 - centre.x])
        self.visible = np.rint(edges / self.steps[:, None] + np.repeat(self.own.shape[1:], 2) / 2).astype(np.int64)

    def overlook_hidden_legs(self) -> bool:
        """If the lower part of the figure shows no foreground at all, treat it as out of the frame."""
        filled = np.flatnonzero(self.own[self.sizes, :, REACH:-REACH].sum(axis=1) > 1.5)
        gap = REACH + (ROWS + FIGURE_ROWS) // 2 - (filled[-1] + 1 if len(filled) else 0)
        if not 0.12 * FIGURE_ROWS < gap < 0.65 * FIGURE_ROWS:
            return False
        middle = self.own.shape[1] / 2
        edge = np.rint((filled[-1] - middle) * self.steps[self.sizes] / self.steps + middle)
        self.visible[:, 1] = np.minimum(self.visible[:, 1], edge)
        return True

    def surroundings(self, library: Silhouettes, cell: np.ndarray) -> tuple[float, float]:
        """The share of foreground inside the silhouette, and in a band around its upper body."""
        shape, size, down, across = cell
        window = self.own[size, down : down + ROWS, across : across + COLUMNS]
        template, halo = library.templates[shape], library.halos[shape]
        inside = (window * template).sum() / (template.sum() + 1e-6)
        return float(inside), float(window[halo].sum() / max(halo.sum(), 1))

    def cells(self, shapes: np.ndarray, x: np.ndarray, y: np.ndarray, log_height: np.ndarray) -> np.ndarray:
        """The nearest (silhouette, size, row, column) on the grid to each hypothesis."""
        size = (
            np.rint((log_height - math.log(self.centre.height)) / SIZE_STEP).clip(-self.sizes, self.sizes).astype(int)
        )
        step = self.steps[size + self.sizes]
        offsets = (np.rint(gap / step).clip(-REACH, REACH) + REACH for gap in (y - self.centre.y, x - self.centre.x))
        return np.column_stack([shapes, size + self.sizes, *offsets]).astype(np.int64)

    def poses(self, cells: np.ndarray) -> np.ndarray:
        """Rows of (x, y, log height)."""
        step = self.steps[cells[:, 1]]
        x, y = self.centre.x + (cells[:, 3] - REACH) * step, self.centre.y + (cells[:, 2] - REACH) * step
        return np.column_stack([x, y, np.log(step * FIGURE_ROWS)])

    def scores(self, library: Silhouettes, cells: np.ndarray) -> np.ndarray:
        return _correlate(self.own, self.shared, self.visible, library.templates, library.energy, cells)
