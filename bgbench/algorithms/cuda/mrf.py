"""The field on the GPU, in the CPU's order of messages, with one launch for all sweeps of a level."""

from typing import Any, Protocol

import numpy as np
from numba import cuda

from bgbench.algorithms.colour import ColourSpace
from bgbench.algorithms.cuda.device import grid_for, memory_said
from bgbench.algorithms.cuda.dpgmm_kernels import colour_near
from bgbench.algorithms.cuda.mixture import DeviceEvidence
from bgbench.algorithms.mrf import node
from bgbench.algorithms.mrf.node import DATA, DOWN, LEFT, RIGHT, TILE_COLUMNS, TILE_ROWS, UP, Four, Potentials
from bgbench.errors import BgbenchError
from bgbench.kernels.jit import inline

# A block of threads solves a square core, and recomputes the margin that can reach it, in shared memory.
MOST_SWEEPS, CORE, THREADS = 6, 32, 256
_ABOVE, _BESIDE = 2 * MOST_SWEEPS + 2, MOST_SWEEPS + 1
_ROWS, _COLUMNS = CORE + 2 * _ABOVE, CORE + 2 * _BESIDE
_SPARE = 4  # horizontal messages alternate between two pairs of planes


@cuda.jit
def open_tiles(evidence: Any, width: int, terms: Potentials, tiles: Any) -> None:
    column, row = cuda.grid(2)
    if row < tiles.shape[0] and column < tiles.shape[1]:
        count = 0
        for y in range(row * TILE_ROWS, min((row + 1) * TILE_ROWS, len(evidence))):
            for x in range(column * TILE_COLUMNS, min((column + 1) * TILE_COLUMNS, width)):
                count += int(evidence[y, x] < -terms.bias)
        tiles[row, column] = count >= terms.tile_evidence


@inline
def _edge(
    frame: Any, tiles: Any, colour: Any, y: int, x: int, space: ColourSpace, terms: Potentials
) -> tuple[Any, bool]:
    """The cost towards the neighbour at (y, x), and whether that is in a closed tile."""
    if not (0 <= y < frame.shape[0] and 0 <= x < frame.shape[1]):
        return np.int16(-1), False
    return node.edge_cost(colour, colour_near(frame, y, x, space), terms), tiles[y // TILE_ROWS, x // TILE_COLUMNS] == 0


@inline
def _store(planes: Any, y: int, x: int, values: Four) -> None:
    planes[y, LEFT, x], planes[y, RIGHT, x], planes[y, UP, x], planes[y, DOWN, x] = values


@cuda.jit
def build_costs(frame: Any, evidence: Any, tiles: Any, space: ColourSpace, terms: Potentials, costs: Any) -> None:
    x, y = cuda.grid(2)
    if y >= frame.shape[0] or x >= frame.shape[1]:
        return
    if not tiles[y // TILE_ROWS, x // TILE_COLUMNS]:
        _store(costs, y, x, (0, 0, 0, 0))
        costs[y, DATA, x] = node.data_cost(terms.certainty, terms)
        return
    colour = colour_near(frame, y, x, space)
    left, right = (
        _edge(frame, tiles, colour, y, x - 1, space, terms),
        _edge(frame, tiles, colour, y, x + 1, space, terms),
    )
    up, down = (
        _edge(frame, tiles, colour, y - 1, x, space, terms),
        _edge(frame, tiles, colour, y + 1, x, space, terms),
    )
    directed = node.directed_costs((left[0], right[0], up[0], down[0]), terms)
    kept, costs[y, DATA, x] = node.conditioned(
        directed, node.data_cost(evidence[y, x], terms), (left[1], right[1], up[1], down[1])
    )
    _store(costs, y, x, kept)


@cuda.jit
def coarsen(children: Any, width: int, coarse: Any) -> None:
    x, y = cuda.grid(2)
    if y < len(coarse) and x < width:
        edges, coarse[y, DATA, x] = node.coarse_costs(children, y, x)
        _store(
            coarse, y, x, (edges[LEFT], edges[RIGHT] * (x < width - 1), edges[UP], edges[DOWN] * (y < len(coarse) - 1))
        )


@inline
def _inbox(box: Any, i: int, j: int, horizontal: int) -> Four:
    return box[i, horizontal + LEFT, j], box[i, horizontal + RIGHT, j], box[i, UP, j], box[i, DOWN, j]


@cuda.jit
def propagate(costs: Any, width: int, sweeps: int, coarse: Any, finest: bool, settled: Any, mask: Any) -> None:
    box = cuda.shared.array((_ROWS, 6, _COLUMNS), np.int16)
    top, left = cuda.blockIdx.y * CORE - _ABOVE, cuda.blockIdx.x * CORE - _BESIDE
    thread, threads, height = cuda.threadIdx.x, cuda.blockDim.x, len(costs)
    for cell in range(thread, _ROWS * _COLUMNS, threads):
        i, j = cell // _COLUMNS, cell % _COLUMNS
        if 0 <= top + i < height and 0 <= left + j < width:
            for side in range(4):
                box[i, side, j] = node.inherited(coarse[(top + i) // 2, side, (left + j) // 2])
            box[i, _SPARE + LEFT, j] = box[i, _SPARE + RIGHT, j] = 0
    for step in range(2 * sweeps):
        cuda.syncthreads()
        source = _SPARE * (step // 2 % 2)
        for cell in range(thread, _ROWS // 2 * _COLUMNS, threads):
            i, j = cell // _COLUMNS * 2 + step % 2, cell % _COLUMNS
            if 0 < i < _ROWS - 1 and 0 < j < _COLUMNS - 1 and 0 <= top + i < height and 0 <= left + j < width:
                sent = node.messages(costs, top + i, left + j, _inbox(box, i, j, source))
                box[i, _SPARE - source + RIGHT, j - 1], box[i, _SPARE - source + LEFT, j + 1] = (
                    sent[LEFT],
                    sent[RIGHT],
                )
                box[i - 1, DOWN, j], box[i + 1, UP, j] = sent[UP], sent[DOWN]
    cuda.syncthreads()
    for cell in range(thread, CORE * CORE, threads):
        i, j = _ABOVE + cell // CORE, _BESIDE + cell % CORE
        if top + i < height and left + j < width:
            inbox = _inbox(box, i, j, _SPARE * (sweeps % 2))
            if finest:
                mask[top + i, left + j] = node.belief(costs, top + i, left + j, inbox) < 0
            else:
                _store(settled, top + i, left + j, inbox)


class Field(Protocol):
    """The settings and arrays of the field on the CPU, whose shapes those on the GPU take."""

    sweeps: int
    space: ColourSpace
    terms: Potentials
    sizes: list[tuple[int, int]]
    costs: list[np.ndarray]
    inherited: list[np.ndarray]
    tiles: np.ndarray


class DeviceField:
    @memory_said()
    def __init__(self, field: Field) -> None:
        if field.sweeps > MOST_SWEEPS:
            raise BgbenchError(f"On a GPU, sweeps may be at most {MOST_SWEEPS}, not {field.sweeps}.")
        self.field, self.tiles = field, cuda.to_device(field.tiles)
        self.costs = [cuda.to_device(np.zeros_like(level)) for level in field.costs]
        self.children = [level.reshape(len(level), node.FIELDS, level.shape[2] // 2, 2) for level in self.costs]
        self.inherited = [cuda.to_device(np.zeros_like(level)) for level in field.inherited]

    def solve(self, evidence: DeviceEvidence) -> np.ndarray:
        field, stream, values = self.field, evidence.mask.stream, evidence.values.device
        sizes, costs = field.sizes, self.costs
        open_tiles[grid_for(self.tiles.shape, stream)](values, sizes[0][1], field.terms, self.tiles)
        build_costs[grid_for(sizes[0], stream)](evidence.frame, values, self.tiles, field.space, field.terms, costs[0])
        for level in range(1, len(costs)):
            coarsen[grid_for(sizes[level], stream)](self.children[level - 1], sizes[level][1], costs[level])
        for level, (height, width) in reversed(list(enumerate(sizes))):
            results = level == 0, self.inherited[max(level - 1, 0)], evidence.mask.device
            launch = (-(-width // CORE), -(-height // CORE)), THREADS, stream
            propagate[launch](costs[level], width, field.sweeps, self.inherited[level], *results)
        return evidence.mask.down().view(bool)
