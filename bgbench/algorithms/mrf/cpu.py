"""Builds and solves the levels of the field on a CPU.

A sweep sends every message of the even rows, then every message of the odd rows. Within a row, all nodes
send at once. A band of rows recomputes the margin that can reach it, so threads share no messages and the
result does not depend on where bands meet.
"""

import numpy as np

from bgbench.algorithms.colour import ColourSpace, colour_at, transform_row
from bgbench.algorithms.mrf import node
from bgbench.algorithms.mrf.node import DATA, DOWN, LEFT, RIGHT, UP, Four, Potentials
from bgbench.kernels.jit import inline, kernel
from bgbench.kernels.lanes import LANES, Value, to_uint8, where
from bgbench.kernels.threads import claim
from bgbench.kernels.views import doubled, pairs, wide

_OFF_IMAGE = np.int16(-1)
_SPARE = 4  # a row's horizontal messages alternate between two pairs of planes: 0, 1 and 4, 5


@inline
def _store(costs: Value, y: int, x: int, values: Four) -> None:
    costs[y, LEFT, x], costs[y, RIGHT, x], costs[y, UP, x], costs[y, DOWN, x] = values


@inline
def _clear_border(costs: np.ndarray, y: int, width: int) -> None:
    """Cut every edge that leaves the image, or that starts in a row's padding."""
    costs[y, RIGHT, width - 1] = 0
    for field in range(4):
        for x in range(width, costs.shape[2]):
            costs[y, field, x] = 0
    if y == len(costs) - 1:
        for x in range(width):
            costs[y, DOWN, x] = 0


@inline
def _coarsen_row(fine: np.ndarray, coarse: np.ndarray, y: int, width: int) -> None:
    children = pairs(fine.reshape(len(fine), node.FIELDS, fine.shape[2] // 2, 2))
    for x in range(0, width, LANES):
        edges, wide(coarse)[y, DATA, x] = node.coarse_costs(children, y, x)
        _store(wide(coarse), y, x, edges)
    _clear_border(coarse, y, width)


@kernel
def coarsen(fine: np.ndarray, coarse: np.ndarray, width: int) -> None:
    for y in range(len(coarse)):
        _coarsen_row(fine, coarse, y, width)


@kernel
def build_costs(
    bands: np.ndarray,
    frame: np.ndarray,
    width: int,
    evidence: np.ndarray,
    space: ColourSpace,
    terms: Potentials,
    costs: np.ndarray,
    coarse: np.ndarray,
) -> None:
    """The finest level, and the next (if `coarse` has rows) while the finest is still in cache."""
    height, stride = frame.shape[:2]
    ring = np.empty((4, 3, stride + 2 * LANES), np.float32)
    edge_rows = np.full(
        (3, stride + LANES), _OFF_IMAGE, np.int16
    )  # two vertical, by parity, and a horizontal
    planes, edges = wide(ring), wide(edge_rows)
    for top, bottom in claim(bands):
        for y in range(top - 2, bottom):
            transform_row(frame, y + 1, space, ring)
            if y < top - 1:
                continue
            for x in range(0, stride, LANES):
                colour = colour_at(planes, y & 3, LANES + x)
                down = node.edge_cost(colour, colour_at(planes, (y + 1) & 3, LANES + x), terms)
                edges[y & 1, x] = where(0 <= y < height - 1, down, _OFF_IMAGE)
                edges[2, LANES + x] = node.edge_cost(colour, colour_at(planes, y & 3, LANES + x + 1), terms)
            edge_rows[2, LANES + width - 1] = _OFF_IMAGE
            if y < top:
                continue
            for x in range(0, stride, LANES):
                around = edges[2, LANES + x - 1], edges[2, LANES + x], edges[(y - 1) & 1, x], edges[y & 1, x]
                _store(wide(costs), y, x, node.directed_costs(around, terms))
                wide(costs)[y, DATA, x] = node.data_cost(wide(evidence)[y, x], terms)
            _clear_border(costs, y, width)
            if y & 1 and len(coarse):
                _coarsen_row(costs, coarse, y // 2, width // 2)


@inline
def _inbox(ring: Value, slot: int, x: int, horizontal: int) -> Four:
    column = LANES + x
    return (
        ring[slot, horizontal + LEFT, column],
        ring[slot, horizontal + RIGHT, column],
        ring[slot, UP, column],
        ring[slot, DOWN, column],
    )


@kernel
def propagate(
    bands: np.ndarray,
    costs: np.ndarray,
    width: int,
    sweeps: int,
    coarse: np.ndarray,
    settled: np.ndarray,
    mask: np.ndarray,
) -> None:
    """Solve one level, starting from the `coarse` level's inboxes.

    It writes the `mask` if that has rows, and otherwise this level's inboxes to `settled`. All sweeps run in
    one pass down the band, each half-sweep a row behind the one before, so that messages stay in cache.
    """
    height, steps = len(costs), 2 * sweeps
    slots = 8
    while slots < steps + 4:
        slots *= 2
    storage = np.zeros((slots, 6, costs.shape[2] + 2 * LANES), np.int16)
    ring, level, parents, last = wide(storage), wide(costs), doubled(coarse), slots - 1
    for top, bottom in claim(bands):
        for front in range(max(top - steps, 0), bottom + steps + 1, 2):
            for y in range(front, min(front + 2, height)):
                for side in range(4):
                    for x in range(0, width, LANES):
                        ring[y & last, side, LANES + x] = node.inherited(parents[y // 2, side, x // 2])

            for step in range(steps):
                y = front - step
                if not max(top - steps + step, 0) <= y < min(bottom + steps - step, height):
                    continue
                source = _SPARE * (step // 2 & 1)
                target = _SPARE - source
                for x in range(0, width, LANES):
                    sent = node.messages(level, y, x, _inbox(ring, y & last, x, source))
                    ring[y & last, target + RIGHT, LANES + x - 1] = sent[LEFT]
                    ring[y & last, target + LEFT, LANES + x + 1] = sent[RIGHT]
                    ring[(y - 1) & last, DOWN, LANES + x] = sent[UP]
                    ring[(y + 1) & last, UP, LANES + x] = sent[DOWN]

            for y in range(max(front - steps, top), min(front - steps + 2, bottom)):
                for x in range(0, width, LANES):
                    inbox = _inbox(ring, y & last, x, _SPARE * (sweeps & 1))
                    if len(mask):
                        wide(mask)[y, x] = to_uint8(node.belief(level, y, x, inbox) < 0)
                    else:
                        _store(wide(settled), y, x, inbox)
