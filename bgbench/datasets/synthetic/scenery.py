"""What is not foreground: the street, its lights, a waving tree and the camera's noise.

Places are given for a picture 320 by 240, and scale with it.
"""

import math

import numpy as np
from PIL import Image, ImageDraw

from bgbench.datasets.synthetic.sprites import Sprite, planes, tint

ROAD, PAVEMENT, WALL = (98, 98, 103), (158, 152, 142), (168, 150, 124)
SHOP_WINDOW = (186, 62, 262, 98)


def grain(rng: np.random.Generator, size: tuple[int, int], cell: float) -> np.ndarray:
    """Smooth noise of unit size, with features about `cell` pixels across."""
    coarse = rng.standard_normal((int(size[0] / cell) + 2, int(size[1] / cell) + 2), np.float32)
    return np.asarray(Image.fromarray(coarse).resize(size[::-1], Image.Resampling.BICUBIC))


def street(rng: np.random.Generator, size: tuple[int, int]) -> np.ndarray:
    zoom = 2 * size[1] / 320
    image = Image.new("RGB", (2 * size[1], 2 * size[0]), ROAD)
    pen = ImageDraw.Draw(image)

    def box(left: float, top: float, right: float, bottom: float, paint: tuple[int, ...], vary: float = 0) -> None:
        light = 1 + vary * rng.standard_normal()
        pen.rectangle([zoom * v for v in (left, top, right, bottom)], fill=tuple(round(c * light) for c in paint))

    for left, right, brick in (
        (0, 84, (150, 88, 68)),
        (84, 160, (182, 178, 166)),
        (160, 274, WALL),
        (274, 320, (120, 104, 100)),
    ):
        box(left, 0, right, 106, tuple(round(0.85 * c) for c in brick))
        for row in range(27):
            for x in range(left - 4 * (row % 2), right, 8):
                box(max(x, left), 4 * row, min(x + 7.3, right), 4 * row + 3.3, brick, 0.045)
        for x in range(left + 9, right - 18, 25):
            for y in (6, 34, 66)[: 2 if brick == WALL else 3]:
                box(x - 1, y - 1, x + 15, y + 20, (222, 220, 212))
                for pane in (0, 7.5):
                    box(x + pane, y, x + pane + 6.5, y + 18.5, (66, 82, 100), 0.2)
    left, top, right, bottom = SHOP_WINDOW
    box(left - 2, top - 6, right + 2, bottom + 2, (52, 84, 66))
    box(left, top, right, bottom, (128, 122, 108))
    for x in range(left + 3, right - 6, 8):
        for shelf in (top + 15, bottom - 2):
            box(x, shelf - int(rng.integers(4, 11)), x + 5, shelf, tuple(rng.integers(70, 190, 3)))
    box(166, 70, 180, 106, (88, 62, 44))
    for first, rows, depth in ((106, 4, 6), (208, 4, 8)):
        box(0, first, 320, first + rows * depth, tuple(round(0.8 * c) for c in PAVEMENT))
        for row in range(rows):
            for x in range(-8 * (row % 2), 320, 16):
                box(max(x, 0), first + row * depth, x + 15.3, first + (row + 1) * depth - 0.7, PAVEMENT, 0.03)
    for kerb in (129, 206):
        box(0, kerb, 320, kerb + 2, (188, 186, 180))
    for x in range(4, 320, 36):
        box(x, 167, x + 19, 169, (212, 212, 204), 0.04)
    picture = planes(image.reduce(2))
    wear = sum(strength * grain(rng, size, cell * zoom / 2) for cell, strength in ((1.2, 0.035), (6, 0.02), (40, 0.04)))
    return picture * (1 + np.asarray(wear))


def night_light(size: tuple[int, int], shop_open: bool) -> np.ndarray:
    y, x = np.mgrid[: size[0], : size[1]].astype(np.float32) * (320 / size[1])

    def pool(across: float, down: float, width: float, depth: float, colour: tuple[float, ...]) -> np.ndarray:
        return np.exp(-(((x - across) / width) ** 2) - ((y - down) / depth) ** 2) * tint(*colour)

    light = (
        tint(0.13, 0.15, 0.21) + pool(40, 150, 75, 70, (0.3, 0.25, 0.13)) + pool(300, 205, 70, 60, (0.27, 0.22, 0.11))
    )
    if shop_open:
        left, top, right, bottom = SHOP_WINDOW
        light += pool((left + right) / 2, 120, 70, 42, (0.5, 0.46, 0.33))
        light = np.where((x >= left) & (x < right) & (y >= top) & (y < bottom), tint(1.5, 1.4, 1.1), light)
    return light


class Tree:
    """Leaves with gaps between them, swayed as a whole by gusts and fluttering on their own."""

    def __init__(
        self, rng: np.random.Generator, zoom: float, x: float = 96, ground: float = 238, spread: float = 50
    ) -> None:
        width, height = round(zoom * (2 * spread + 24)), round(zoom * 164)
        image = Image.new("RGBA", (2 * width, 2 * height))
        pen, unit, middle = ImageDraw.Draw(image), 2 * zoom, spread + 12
        pen.line([(unit * middle, unit * 164), (unit * middle, unit * 70)], (74, 56, 40), round(6 * unit))
        for _ in range(34):
            angle, reach = rng.uniform(0, 2 * np.pi), np.sqrt(rng.uniform())
            tip = np.array([middle + (spread - 9) * reach * np.cos(angle), 52 + 36 * reach * np.sin(angle)])
            pen.line([(unit * middle, unit * rng.uniform(70, 105)), tuple(unit * tip)], (70, 54, 40), round(unit))
            for leaf in tip + rng.normal(0, 5, (30, 2)):
                radius, light = rng.uniform(0.9, 2.1, 2), rng.uniform(0.5, 1.45)
                green = round(light * rng.uniform(55, 85)), round(light * 118), round(light * 44)
                pen.ellipse([*(unit * (leaf - radius)), *(unit * (leaf + radius))], fill=green)
        self._leaves = planes(image.convert("RGBa"))
        self._left, self._top = round(zoom * (x - middle)), round(zoom * ground) - height
        self._y, self._x = 2 * np.mgrid[:height, :width].astype(np.float32)
        self._give = unit * np.clip((125 - self._y / unit) / 110, 0, 1) ** 1.3
        flutter = 2.2 * grain(rng, (height, width), 11 * zoom)
        self._sine, self._cosine = np.sin(flutter), np.cos(flutter)
        self._latest: tuple[int, Sprite] | None = None

    def at(self, time: int) -> Sprite:
        if (latest := self._latest) and latest[0] == time:
            return latest[1]
        sway = 3.2 * math.sin(0.11 * time) * (0.7 + 0.3 * math.sin(0.017 * time)) + 1.3 * math.sin(0.29 * time + 1)
        across = sway + 1.5 * (math.sin(0.47 * time) * self._cosine + math.cos(0.47 * time) * self._sine)
        down = 1.2 * (math.cos(0.37 * time) * self._cosine + math.sin(0.37 * time) * self._sine)
        rows, columns = self._leaves.shape[1:]
        x = (self._x + self._give * across).astype(np.intp).clip(0, columns - 1)
        y = (self._y + self._give * down).astype(np.intp).clip(0, rows - 1)
        pixels = self._leaves.reshape(4, -1).take(y * columns + x, axis=1)
        sprite = Sprite(pixels[:3], pixels[3] / 255, None, self._left, self._top)
        self._latest = time, sprite
        return sprite


class Sensor:
    """Read noise and shot noise, cut from one long random tape at a place that the frame's key picks."""

    def __init__(self, rng: np.random.Generator, size: tuple[int, int]) -> None:
        self._tape = rng.standard_normal(4 * size[0] * size[1] * 3, np.float32)

    def expose(self, scene: np.ndarray, key: list[int], gain: float = 1.0) -> np.ndarray:
        start = np.random.default_rng(key).integers(len(self._tape) - scene.size)
        signal = scene * np.float32(0.016 * gain**2)
        signal += np.float32(1.5 * gain**2)
        np.sqrt(signal, out=signal)
        signal *= self._tape[start : start + scene.size].reshape(scene.shape)
        signal += scene
        signal += np.float32(0.5)
        return np.stack(list(signal.clip(0, 255, out=signal).astype(np.uint8)), axis=-1)
