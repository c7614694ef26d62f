"""Scenes of walkers with known poses, for teaching and testing MBGS."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bgbench.datasets.synthetic import scenery
from bgbench.datasets.synthetic.figures import Car, Walker, placed
from bgbench.datasets.synthetic.sprites import Sprite, coverage, paint, tint

SIZE, EMPTY_FRAMES = (240, 320), 40  # every scene opens on an empty street


@dataclass(frozen=True)
class Mover:
    figure: Walker | Car
    x: float  # as the action starts
    ground: float
    speed: float  # pixels a frame, rightwards
    cycle: float = 36  # frames for two steps

    def at(self, time: int) -> Sprite:
        return placed(self.figure, self.x + self.speed * time, self.ground, time / self.cycle)


@dataclass(frozen=True)
class Hedge:
    left: int
    right: int
    top: int
    ground: int = 228

    def sprite(self, rng: np.random.Generator) -> Sprite:
        size = self.ground - self.top + 6, self.right - self.left
        alpha = (np.arange(size[0])[:, None] - 3 + 1.5 * scenery.grain(rng, size, 4)).clip(0, 1).astype(np.float32)
        colour = tint(52, 104, 44) * (1 + 0.25 * scenery.grain(rng, size, 2.5))
        return Sprite(colour * alpha, alpha, None, self.left, self.top - 3)


@dataclass(frozen=True)
class Walk:
    seed: int
    movers: tuple[Mover, ...]
    frames: int
    shade: float = 0.0
    trees: tuple[float, ...] = ()
    hedge: Hedge | None = None

    @cached_property
    def _set(self) -> tuple[np.ndarray, scenery.Sensor, list[scenery.Tree], list[Sprite]]:
        rng = np.random.default_rng(self.seed)
        street, sensor = scenery.street(rng, SIZE), scenery.Sensor(rng, SIZE)
        trees = [scenery.Tree(rng, 0.62, x / 0.62, 238 / 0.62, spread=22) for x in self.trees]
        return street, sensor, trees, [self.hedge.sprite(rng)] if self.hedge else []

    def hiders(self, time: int) -> list[Sprite]:
        return [*(tree.at(time) for tree in self._set[2]), *self._set[3]]

    def picture(self, time: int) -> np.ndarray:
        scene = self._set[0].copy()
        paint(scene, [*(mover.at(time) for mover in self.movers if time >= 0), *self.hiders(time)], self.shade)
        return self._set[1].expose(scene, [self.seed, time + EMPTY_FRAMES])

    def pictures(self) -> Iterator[np.ndarray]:
        return map(self.picture, range(-EMPTY_FRAMES, self.frames))

    def outline(self, mover: Mover, time: int, hidden: bool = False, shadow: bool = False) -> np.ndarray:
        """The mover's true silhouette or its shadow: whole, or less what is `hidden`."""
        return coverage(SIZE, [mover.at(time)], self.hiders(time) if hidden else [], shadow)


def lessons() -> Iterator[Walk]:
    """Several builds, from the side to the front, with nothing else in view. Learning mirrors them."""
    builds = [
        (0.9, 1.0, False),
        (1.1, 0.75, False),
        (1.15, 1.1, False),
        (1.35, 0.85, False),
        (1.15, 0.95, True),
        (1.25, 0.5, False),
    ]
    for number, (girth, stride, coat) in enumerate(builds):
        for heading in (90, 45, 0):
            # Stout people are deeper, far more than they are wider.
            figure = Walker(
                112,
                heading,
                girth if heading == 90 else girth**0.4,
                stride,
                coat,
                (215, 35, 40),
                (30, 50, 190),
                (240, 150, 40),
                (150, 30, 160),
            )
            speed = max(figure.cycle_length / 32 * math.sin(math.radians(heading)), 1)
            yield Walk(100 + number, (Mover(figure, 60, 225, speed, 32),), 65 if heading == 90 else 33)


def experiments(seed: int) -> dict[str, Walk]:
    """The paper's scenes. The walker's build, size, pace and clothes, and the street, are not the lessons'."""
    walker = Walker(70, 90, 1.02, 0.94)
    pace = walker.cycle_length / 37
    main = Mover(walker, 20, 215, pace, 37)
    oncoming = Mover(Walker(68, -90, 1.2, 1.03, top=(40, 130, 70), trousers=(190, 170, 60)), 300, 210, -pace, 36)
    grey = replace(
        main, figure=replace(walker, top=(112, 110, 122), trousers=(84, 86, 96), skin=(128, 112, 108)), ground=204
    )
    clear = Walk(seed, (main,), 200)
    return {
        "clear view": clear,
        "shadow": replace(clear, shade=0.5),
        "trees": replace(clear, trees=(135, 225)),
        "legs largely hidden": replace(clear, hedge=Hedge(110, 230, 191)),
        "legs wholly hidden": replace(clear, hedge=Hedge(110, 230, 177)),
        "two crossing": replace(clear, movers=(oncoming, main)),
        "low contrast": replace(clear, movers=(grey,)),
        "passing car": replace(clear, movers=(Mover(Car(130, False), 560, 180, -3.6), main), shade=0.3),
    }
