"""Builds and solves the levels of the field on a CPU.

A sweep sends every message of the even rows, then every message of the odd rows. Within a row, all nodes
send at once. A band of rows recomputes the margin that can reach it, so threads share no messages and the
result does not depend on where bands meet.

Only *open* tiles, those with some evidence of foreground, are built and solved. A closed tile holds constants
and sends nothing, so it is written once, when it closes.
"""

import numpy as np
from numba.extending import register_jitable

from bgbench.algorithms.colour import ColourSpace, colour_at, transform_row
from bgbench.algorithms.mrf import node
from bgbench.algorithms.mrf.node import DATA, DOWN, LEFT, RIGHT, TILE_ROWS, UP, Four, Potentials
from bgbench.kernels.jit import inline, kernel
from bgbench.kernels.lanes import LANES, Value, any_lane, count_lanes, counting_from, to_uint8, where
from bgbench.kernels.threads import claim
from bgbench.kernels.views import doubled, pairs, prefetch, triples, wide

OPEN, WAS_OPEN = 1, 2  # bits of `tiles[row, column]`
_TILED_LEVELS = 3  # above these, a row of nodes spans several rows of tiles
_OFF_IMAGE, _ZERO = np.int16(-1), np.int16(0)
_SPARE = 4  # a row's horizontal messages alternate between two pairs of planes: 0, 1 and 4, 5


@kernel
def open_tiles(bands: np.ndarray, evidence: np.ndarray, width: int, terms: Potentials, tiles: np.ndarray) -> None:
    values = wide(evidence)
    for top, bottom in claim(bands):
        for row in range(top, bottom, TILE_ROWS):
            for i in range(tiles.shape[1]):
                x, count, least = LANES * i, 0, values[row, LANES * i]
                for y in range(row + 1, row + TILE_ROWS):
                    least = min(least, values[min(y, bottom - 1), x])
                if any_lane(least < -terms.bias):
                    for y in range(row, min(row + TILE_ROWS, bottom)):
                        count += count_lanes((values[y, x] < -terms.bias) & (counting_from(x) < width))
                was_open = tiles[row // TILE_ROWS, i] & OPEN
                tiles[row // TILE_ROWS, i] = WAS_OPEN * was_open + OPEN * (count >= terms.tile_evidence)


@register_jitable
def _list_blocks(tiles: np.ndarray, bits: int, level: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """For each row of tiles, the x of each of a level's blocks that covers a tile with one of `bits`; and how many."""
    blocks = (width + LANES - 1) // LANES
    columns, counts = np.empty((len(tiles), blocks + 1), np.int64), np.empty(len(tiles), np.int64)
    for row in range(len(tiles)):
        count = 0
        for i in range(blocks):
            found = bits
            if level < _TILED_LEVELS:
                found = 0
                for column in range(i << level, min((i + 1) << level, tiles.shape[1])):
                    found |= tiles[row, column]
            columns[row, count] = LANES * i
            count += (found & bits) != 0
        counts[row] = count
    return columns, counts


@inline
def _store(costs: Value, y: int, x: int, values: Four) -> None:
    costs[y, LEFT, x], costs[y, RIGHT, x], costs[y, UP, x], costs[y, DOWN, x] = values


@inline
def _clear_border(costs: np.ndarray, y: int, width: int) -> None:
    """Cut every edge that leaves the image, or that starts in a row's padding."""
    costs[y, RIGHT, width - 1] = 0
    for x in range(width, costs.shape[2]):
        _store(costs, y, x, (_ZERO, _ZERO, _ZERO, _ZERO))
    if y == len(costs) - 1:
        for x in range(width):
            costs[y, DOWN, x] = 0


@kernel
def coarsen(bands: np.ndarray, fine: np.ndarray, tiles: np.ndarray, level: int, width: int, coarse: np.ndarray) -> None:
    children = pairs(fine.reshape(len(fine), node.FIELDS, fine.shape[2] // 2, 2))
    columns, counts = _list_blocks(tiles, OPEN | WAS_OPEN, level, width)
    for top, bottom in claim(bands):
        for y in range(top, bottom):
            row = (y << level) // TILE_ROWS
            for i in range(counts[row]):
                x = columns[row, i]
                edges, wide(coarse)[y, DATA, x] = node.coarse_costs(children, y, x)
                _store(wide(coarse), y, x, edges)
            _clear_border(coarse, y, width)


@inline
def _is_closed(tiles: np.ndarray, y: int, column: int) -> bool:
    row = y // TILE_ROWS
    return 0 <= row < tiles.shape[0] and 0 <= column < tiles.shape[1] and not tiles[row, column] & OPEN


@kernel
def build_costs(
    bands: np.ndarray,
    frame: np.ndarray,
    width: int,
    evidence: np.ndarray,
    tiles: np.ndarray,
    space: ColourSpace,
    terms: Potentials,
    costs: np.ndarray,
) -> None:
    """The finest level, one run of open tiles at a time."""
    height, stride = frame.shape[:2]
    ring = np.zeros((4, 3, stride + 3 * LANES), np.float32)
    edge_rows = np.empty((3, stride + 2 * LANES), np.int16)  # two vertical, by parity, and a horizontal
    planes, edges, lanes = wide(ring), wide(edge_rows), counting_from(0)
    for top, bottom in claim(bands):
        for first in range(top, bottom, TILE_ROWS):
            row, last, start = tiles[first // TILE_ROWS], min(first + TILE_ROWS, bottom), 0
            for i in range(len(row)):
                if row[i] == WAS_OPEN:
                    for y in range(first, last):
                        wide(costs)[y, DATA, LANES * i] = node.data_cost(terms.certainty, terms)
                        for side in range(4):
                            wide(costs)[y, side, LANES * i] = _ZERO
                stop = LANES * (i + 1)
                if not row[i] & OPEN:
                    start = stop
                if start == stop or (i + 1 < len(row) and row[i + 1] & OPEN):
                    continue
                for y in range(first - 2, last):
                    transform_row(frame, y + 1, max(start - 1, 0), stop + 1, space, ring)
                    for x in range(start, stop, LANES):  # a run is too short for the processor to foresee
                        prefetch(triples(frame), (y + 3, x, 0))
                        prefetch(wide(evidence), (y + 2, x))
                        for field in range(node.FIELDS):
                            prefetch(wide(costs), (y + 2, field, x))
                    if y < first - 1:
                        continue
                    for x in range(LANES + start, LANES + stop, LANES):
                        down = node.edge_cost(colour_at(planes, y & 3, x), colour_at(planes, (y + 1) & 3, x), terms)
                        edges[y & 1, x] = where(0 <= y < height - 1, down, _OFF_IMAGE)
                    if y < first:
                        continue
                    for x in range(LANES + start, LANES + stop + 1, LANES):
                        edges[2, x] = node.edge_cost(
                            colour_at(planes, y & 3, x - 1), colour_at(planes, y & 3, x), terms
                        )
                    edge_rows[2, LANES] = edge_rows[2, LANES + width] = _OFF_IMAGE
                    for x in range(start, stop, LANES):
                        at, column = LANES + x, x // LANES
                        around = edges[2, at], edges[2, at + 1], edges[(y - 1) & 1, at], edges[y & 1, at]
                        closed = (
                            (lanes == 0) & (x == start),
                            (lanes == LANES - 1) & (at == stop),
                            (lanes >= 0) & (y == first and _is_closed(tiles, y - 1, column)),
                            (lanes >= 0) & (y == last - 1 and _is_closed(tiles, y + 1, column)),
                        )
                        data = node.data_cost(wide(evidence)[y, x], terms)
                        kept, wide(costs)[y, DATA, x] = node.conditioned(
                            node.directed_costs(around, terms), data, closed
                        )
                        _store(wide(costs), y, x, kept)
                    if stop > width:
                        _clear_border(costs, y, width)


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
    tiles: np.ndarray,
    level: int,
    width: int,
    sweeps: int,
    coarse: np.ndarray,
    settled: np.ndarray,
    mask: np.ndarray,
) -> None:
    """Solve one level, starting from the `coarse` level's inboxes.

    Level 0 writes the `mask`, and the others their inboxes to `settled`. All sweeps run in one pass down the
    band, each half-sweep a row behind the one before, so that messages stay in cache.
    """
    height, steps = len(costs), 2 * sweeps
    slots = 8
    while slots < steps + 4:
        slots *= 2
    storage = np.empty((slots, 6, costs.shape[2] + 2 * LANES), np.int16)
    columns, counts = _list_blocks(tiles, OPEN, level, width)
    ring, nodes, parents, last = wide(storage), wide(costs), doubled(coarse), slots - 1
    for top, bottom in claim(bands):
        for front in range(max(top - steps, 0), bottom + steps + 1, 2):
            for y in range(front, min(front + 2, height)):
                row = (y << level) // TILE_ROWS
                for i in range(counts[row]):
                    x = columns[row, i]
                    for side in range(4):
                        ring[y & last, side, LANES + x] = node.inherited(parents[y // 2, side, x // 2])
                    ring[y & last, _SPARE + LEFT, LANES + x] = ring[y & last, _SPARE + RIGHT, LANES + x] = _ZERO

            for step in range(steps):
                y = front - step
                if not max(top - steps + step, 0) <= y < min(bottom + steps - step, height):
                    continue
                source = _SPARE * (step // 2 & 1)
                target = _SPARE - source
                row = (y << level) // TILE_ROWS
                for i in range(counts[row]):
                    x = columns[row, i]
                    sent = node.messages(nodes, y, x, _inbox(ring, y & last, x, source))
                    ring[y & last, target + RIGHT, LANES + x - 1] = sent[LEFT]
                    ring[y & last, target + LEFT, LANES + x + 1] = sent[RIGHT]
                    ring[(y - 1) & last, DOWN, LANES + x] = sent[UP]
                    ring[(y + 1) & last, UP, LANES + x] = sent[DOWN]

            for y in range(max(front - steps, top), min(front - steps + 2, bottom)):
                row = (y << level) // TILE_ROWS
                for i in range(counts[row]):
                    x = columns[row, i]
                    inbox = _inbox(ring, y & last, x, _SPARE * (sweeps & 1))
                    if level:
                        _store(wide(settled), y, x, inbox)
                    else:
                        wide(mask)[y, x] = to_uint8(node.belief(nodes, y, x, inbox) < 0)
