"""Who is where in the street at any time. All nine challenges share it, as SABS's share one truth."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from bgbench.datasets.synthetic.figures import Car, Paint, Walker, placed
from bgbench.datasets.synthetic.scenery import PAVEMENT, ROAD, WALL
from bgbench.datasets.synthetic.sprites import Sprite

Palette = Literal["ordinary", "camouflaged", "vivid"]
_ORDINARY = [
    (168, 40, 38),
    (38, 72, 150),
    (214, 214, 210),
    (44, 46, 52),
    (150, 154, 160),
    (48, 104, 70),
    (196, 160, 60),
    (104, 70, 52),
]
_VIVID = [(225, 30, 30), (25, 70, 230), (240, 215, 25), (25, 190, 70), (215, 40, 200), (20, 200, 220)]
_MARGIN = 90  # a figure starts and ends this far outside the picture


class Lane(NamedTuple):
    ground: float
    size: float  # a walker's height, or a car's length
    speed: float  # pixels a frame; negative is leftwards
    headway: int  # frames from one figure to the next
    walkers: bool


_LANES = (
    Lane(116, 40, 0.95, 170, True),
    Lane(126, 44, -1.05, 210, True),
    Lane(160, 68, -2.7, 85, False),
    Lane(198, 82, 3.3, 105, False),
    Lane(230, 58, -1.4, 240, True),
)


@lru_cache(maxsize=256)
def _traveller(seed: int, lane_number: int, turn: int, zoom: float, palette: Palette) -> tuple[Walker | Car, float]:
    """The lane's figure for this turn, and when it sets off. Shapes and times do not depend on the palette."""
    lane = _LANES[lane_number]
    rng = np.random.default_rng([seed, lane_number, turn + 100])
    start = (turn + rng.uniform(0, 0.5)) * lane.headway
    size, girth, stride, variant = (
        zoom * lane.size * rng.uniform(0.9, 1.1),
        rng.uniform(0.9, 1.25),
        rng.uniform(0.9, 1.1),
        rng.random() < 0.3,
    )

    def pick(surroundings: Paint) -> Paint:
        if palette == "camouflaged":
            red, green, blue = (
                round(c * light + rng.normal(0, 4)) for light in [rng.uniform(0.88, 1.12)] for c in surroundings
            )
            return red, green, blue
        choices = _VIVID if palette == "vivid" else _ORDINARY
        return choices[rng.integers(len(choices))]

    if lane.walkers:
        return Walker(size, np.sign(lane.speed) * 90, girth, stride, variant, pick(WALL), pick(PAVEMENT)), start
    trim = {"glass": pick(ROAD)} if palette == "camouflaged" else {}
    return Car(size, lane.speed > 0, variant, pick(ROAD), **trim), start


def travellers(seed: int, time: int, zoom: float, palette: Palette) -> Iterator[Sprite]:
    """Far ones first."""
    route = 320 + 2 * _MARGIN
    for number, lane in enumerate(_LANES):
        earliest = int((time - route / abs(lane.speed)) // lane.headway) - 1
        for turn in range(earliest, time // lane.headway + 1):
            figure, start = _traveller(seed, number, turn, zoom, palette)
            gone = (time - start) * abs(lane.speed)
            x = gone - _MARGIN if lane.speed > 0 else 320 + _MARGIN - gone
            if -1.2 * lane.size < x < 320 + 0.6 * lane.size and gone >= 0:  # its shadow falls to the right
                cycles = zoom * gone / figure.cycle_length if isinstance(figure, Walker) else 0
                yield placed(figure, zoom * x, zoom * lane.ground, cycles)
