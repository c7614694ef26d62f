"""One node's costs and messages. Written for lanes and scalars alike.

Costs are int16, in 1/64 of a nat at full size and halved at each coarser level so that sums keep fitting.
A level's costs are `costs[y, field, x]`: what a change of label costs this node towards each neighbour
(0 off the image), then its own preference for background. With two labels, a message is one number.
"""

import math
from typing import NamedTuple

import numpy as np

from bgbench.algorithms.colour import Colour
from bgbench.kernels.jit import inline
from bgbench.kernels.lanes import Value, f32, to_int16, to_int32, where
from bgbench.kernels.maths import log2

LEFT, RIGHT, UP, DOWN, DATA, FIELDS = range(6)
UNITS = 64
TILE_ROWS, TILE_COLUMNS = 8, 16
_DATA_LIMIT = 16_000  # leaves room for four messages
_LEAST_DIFFERENT = 1e-5
Four = tuple[Value, Value, Value, Value]


class Potentials(NamedTuple):
    certainty: np.float32  # the largest size of the log odds
    bias: np.float32  # from the threshold
    half_life_squared: np.float32
    per_log2: np.float32  # cost for each halving of the squared distance
    least_strongest: np.int16  # what a node's strongest edge is raised to
    most: np.int16
    tile_evidence: int  # pixels under the threshold that make a tile worth solving


def potentials(
    threshold: float, half_life: float, min_same: float, smoothness: float, floor: float, tile_evidence: int
) -> Potentials:
    def logit(p: float) -> float:
        return math.log(p / (1 - p))

    return Potentials(
        certainty=f32(logit(1 - floor)),
        bias=f32(-logit(threshold)),
        half_life_squared=f32(half_life**2),
        per_log2=f32(UNITS * smoothness * math.log(2) / 2),
        least_strongest=np.int16(round(UNITS * smoothness * logit(min_same))),
        most=np.int16(round(UNITS * smoothness * logit(1 - _LEAST_DIFFERENT))),
        tile_evidence=tile_evidence,
    )


@inline
def _rounded(x: Value) -> Value:
    return to_int16(to_int32(x + f32(32768.5)) - 32768)


@inline
def data_cost(evidence: Value, terms: Potentials) -> Value:
    return _rounded(f32(UNITS) * (min(max(evidence, -terms.certainty), terms.certainty) + terms.bias))


@inline
def edge_cost(a: Colour, b: Colour, terms: Potentials) -> Value:
    """Eq. 13 with m = 1. The log odds of equal labels are log(h / d), so no root is needed."""
    d0, d1, d2 = a[0] - b[0], a[1] - b[1], a[2] - b[2]
    relative = (d0 * d0 + d1 * d1 + d2 * d2) * (f32(1) / terms.half_life_squared)
    clipped = min(max(relative, f32(_LEAST_DIFFERENT**2)), f32(1))
    return to_int16(to_int32(f32(0.5) - terms.per_log2 * log2(clipped)))


@inline
def _raised(cost: Value, boost: Value, terms: Potentials) -> Value:
    return where(cost < 0, np.int16(0), to_int16(min(cost + boost, terms.most)))


@inline
def directed_costs(edges: Four, terms: Potentials) -> Four:
    """Eq. 13's m, which adds one amount to all of a node's edges. A negative edge leads off the image."""
    left, right, up, down = edges
    boost = max(terms.least_strongest - max(max(left, right), max(up, down)), 0)
    return (
        _raised(left, boost, terms),
        _raised(right, boost, terms),
        _raised(up, boost, terms),
        _raised(down, boost, terms),
    )


@inline
def conditioned(costs: Four, data: Value, closed: Four) -> tuple[Four, Value]:
    """A neighbour in a closed tile is fixed as background: its edge becomes a preference, and is cut."""
    zero = np.int16(0)
    kept = (
        where(closed[LEFT], zero, costs[LEFT]),
        where(closed[RIGHT], zero, costs[RIGHT]),
        where(closed[UP], zero, costs[UP]),
        where(closed[DOWN], zero, costs[DOWN]),
    )
    for side in range(4):
        data = to_int16(data + costs[side] - kept[side])
    return kept, data


@inline
def coarse_costs(fine: Value, y: int, x: int) -> tuple[Four, Value]:
    """Sums over the 2×2 nodes of `fine[y, field, x, side]`, in the next level's units."""
    top, bottom = 2 * y, 2 * y + 1
    edges = (
        (fine[top, LEFT, x, 0] + fine[bottom, LEFT, x, 0]) >> 1,
        (fine[top, RIGHT, x, 1] + fine[bottom, RIGHT, x, 1]) >> 1,
        (fine[top, UP, x, 0] + fine[top, UP, x, 1]) >> 1,
        (fine[bottom, DOWN, x, 0] + fine[bottom, DOWN, x, 1]) >> 1,
    )
    upper = to_int32(fine[top, DATA, x, 0]) + to_int32(fine[top, DATA, x, 1])
    lower = to_int32(fine[bottom, DATA, x, 0]) + to_int32(fine[bottom, DATA, x, 1])
    return edges, to_int16(min(max((upper + lower) >> 1, -_DATA_LIMIT), _DATA_LIMIT))


@inline
def inherited(message: Value) -> Value:
    """A quarter of a coarse node's message, in the finer level's units."""
    return message >> 1


@inline
def belief(costs: Value, y: int, x: int, inbox: Four) -> Value:
    """Negative for foreground."""
    return costs[y, DATA, x] + inbox[LEFT] + inbox[RIGHT] + inbox[UP] + inbox[DOWN]


@inline
def _clamp(value: Value, limit: Value) -> Value:
    return min(max(value, -limit), limit)


@inline
def messages(costs: Value, y: int, x: int, inbox: Four) -> Four:
    """Min-sum: the node's belief, less what the receiver sent, within the cost of a change of label."""
    total = belief(costs, y, x, inbox)
    return (
        _clamp(total - inbox[LEFT], costs[y, LEFT, x]),
        _clamp(total - inbox[RIGHT], costs[y, RIGHT, x]),
        _clamp(total - inbox[UP], costs[y, UP, x]),
        _clamp(total - inbox[DOWN], costs[y, DOWN, x]),
    )


def level_sizes(height: int, width: int) -> list[tuple[int, int]]:
    """Finest first, halving until a side would drop below 32."""
    sizes = [(height, width)]
    while min(sizes[-1]) // 2 >= 32:
        sizes.append((sizes[-1][0] // 2, sizes[-1][1] // 2))
    return sizes
