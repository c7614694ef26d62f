"""All that is background: a still picture, and leaves, water and light that move in it."""

from collections.abc import Callable

import numpy as np
from PIL import Image

from bgbench.algorithms.morphology import dilated
from bgbench.algorithms.net.rendering.chance import SIZE, Chance
from bgbench.algorithms.net.rendering.compositing import relight, sway
from bgbench.algorithms.net.rendering.materials import colours, cut_out, halved, paint, smooth_field
from bgbench.algorithms.net.rendering.shapes import Sheet, ring

Effect = Callable[[np.ndarray, int], None]  # changes the canvas of a frame
_MATERIALS = 24


def _clutter(chance: Chance, sheet: Sheet, count: int, lowest: float, largest: float = 0.35) -> None:
    tilt = np.exp(1j * chance.normal(0, 0.3) * chance.happens(0.6))
    for radius in sorted((chance.spread(0.01, largest) for _ in range(count)), reverse=True):
        x, y, part = chance.random(), chance.uniform(0, lowest), int(chance.integers(1, _MATERIALS))
        if chance.happens(0.65):  # a window, a door, a shelf or a stripe
            width, height = radius * chance.spread(0.04, 1.5), radius * chance.spread(0.3, 2)
            corners = (np.array([-1, 1, 1, -1]) * width + 1j * np.array([-1, -1, 1, 1]) * height) * tilt
            corners *= 1j if chance.happens(0.5) else 1
            step = 2.5 * width * tilt * (1 if chance.happens(0.5) else 1j)
            for repeat in range(chance.integers(2, 8) if chance.happens(0.2) else 1):
                moved = corners + repeat * step
                sheet.polygon(np.column_stack([x + moved.real, y + moved.imag]), part)
        else:
            sheet.polygon(ring(chance, (x, y), radius, int(chance.integers(3, 14)), chance.uniform(0, 0.6)), part)


def layout(chance: Chance) -> np.ndarray:
    """Numbers of materials, at twice the frame's size: from a bare floor to a crowded wall, often with open ground."""
    sheet, horizon = Sheet(2 * SIZE), chance.uniform(-0.3, 1)
    _clutter(chance, sheet, int(chance.spread(1, 150)), max(horizon, 0.1))
    slope = chance.normal(0, 0.2)
    sheet.polygon([(0, horizon - slope), (1, horizon + slope), (1, 2), (0, 2)], 1)
    for _ in range(chance.integers(5)):
        sheet.limb(chance.uniform(-0.5, 1.5, (2, 2)), chance.spread(0.006, 0.3), int(chance.integers(_MATERIALS)))
    _clutter(chance, sheet, int(chance.spread(0.5, 40)), 1, 0.2)
    return sheet.numbers()


def backdrop(chance: Chance, materials: np.ndarray) -> np.ndarray:
    palette = colours(chance, _MATERIALS)
    palette[:2] = colours(chance, 2, dark_share=0.04)
    if chance.happens(0.15):  # concrete, snow or a laboratory
        palette += 0.9 * (palette.mean(axis=1, keepdims=True) - palette)
    likeness = chance.uniform(0, 0.6)  # the things of one scene share their light
    palette = (1 - likeness) * palette + likeness * palette[0] * palette.mean(axis=1, keepdims=True) / palette[0].mean()
    return halved(paint(chance, materials, palette, chance.spread(0.012, 0.13)))


def _region(chance: Chance, sharpness: float) -> np.ndarray:
    """0..1, over a random part of the frame."""
    if chance.happens(0.5):
        field = smooth_field(chance, SIZE, chance.spread(1, 6)) + chance.normal(0, 0.6)
    else:
        y, x = np.mgrid[:SIZE, :SIZE] / SIZE - chance.random((2, 1, 1))
        angle = chance.integers(4) * np.pi / 2 + chance.normal(0, 0.3)
        field = 3 * (x * np.cos(angle) + y * np.sin(angle))
    return (0.5 + 0.5 * np.tanh(sharpness * field)).astype(np.float32)


def occluders(chance: Chance) -> Effect:
    """Posts and furniture that things pass behind."""
    sheet = Sheet(2 * SIZE)
    _clutter(chance, sheet, int(chance.integers(1, 7)), 1, 0.3)
    layer = cut_out(paint(chance, sheet.numbers(), colours(chance, _MATERIALS), 0.05), sheet.numbers())
    reach, still = layer[..., 3] > 0, np.zeros((SIZE, SIZE, 0), np.float32)
    return lambda canvas, _: sway(canvas, layer, reach, still, np.zeros((0, 2)))


def foliage(chance: Chance, frames: int) -> Effect:
    """Leaves on twigs, in a wind that comes in gusts."""
    sheet, leaf = Sheet(2 * SIZE), chance.spread(0.005, 0.035)
    crown = _region(chance, 5) + 1e-4
    twigs = int(chance.spread(0.15, 1.5) * crown.mean() * min(0.03 / leaf**2, 150)) + 2
    for place in chance.choice(SIZE * SIZE, twigs, p=(crown / crown.sum(dtype=float)).ravel()):
        centre = np.array([place % SIZE, place // SIZE]) / SIZE
        sheet.limb([centre, centre + chance.normal(0, 0.07, 2)], chance.spread(0.003, 0.012), 1)
        for x, y, across, down, part in chance.random((10, 5)):
            spot = centre + (np.array([x, y]) - 0.5) * (5 * leaf + 0.04)
            sheet.oval(spot[0], spot[1], leaf * (0.4 + across), leaf * (0.4 + down), 2 + int(6 * part))
    green = chance.uniform(25, 150) * np.exp(chance.normal([-0.05, 0.05, -0.45], [0.25, 0.1, 0.25]))
    palette = green * np.exp(chance.normal(0, chance.uniform(0.15, 0.6), (8, 1)) + chance.normal(0, 0.1, (8, 3)))
    layer = cut_out(paint(chance, sheet.numbers(), palette.astype(np.float32), 0.15), sheet.numbers())
    fields = np.dstack(
        [1 + 0.4 * smooth_field(chance, SIZE, 2), smooth_field(chance, SIZE, 6), smooth_field(chance, SIZE, 22)]
    )
    period, size = chance.spread(10, 90), chance.spread(0.4, 9)
    gusts = np.exp(chance.uniform(0.2, 1.2) * (chance.wander(frames, 200) - 0.7)).clip(max=1.6)
    parts = ((size, period), (size * 0.35, period / 2), (min(size * 0.25, 1), period / 5))
    swings = (
        np.array([[s * k * chance.wander(frames, p) * gusts for k in (0.5, 1)] for s, p in parts])
        .transpose(2, 0, 1)
        .copy()
    )
    reach = dilated(layer[..., 3] > 0, int(3 * size) + 2)
    return lambda canvas, time: sway(canvas, layer, reach, fields, swings[time])


def water(chance: Chance, frames: int, scene: np.ndarray) -> Effect:
    """Waves, glitter or spray: two grainy pictures that slide through each other. It may flood a part of `scene`."""
    rows, columns = (int(3 * SIZE / size) for size in chance.spread(0.9, 5) * np.array([1, chance.spread(0.7, 7)]))
    coarse = (Image.fromarray(chance.standard_normal((rows, columns), np.float32)) for _ in range(2))
    waves = [np.asarray(each.resize((3 * SIZE, 3 * SIZE), Image.Resampling.BICUBIC)) for each in coarse]
    region, depth, period = _region(chance, chance.spread(4, 60)), chance.spread(0.05, 0.55), chance.spread(3, 60)
    if chance.happens(0.7):
        region = np.maximum(region, _region(chance, 20))
        colour = chance.uniform(50, 190) * np.exp(chance.normal([-0.15, 0, 0.12], 0.1))
        scene[..., :3] += region[..., None] * (colour - scene[..., :3])
    drifts, glitter = chance.normal(0, chance.spread(0.1, 1.5), (2, 2)), chance.uniform(-0.4, 0.6)
    change = depth * (1 + chance.normal(0, 0.1, 3))
    # Wind roughens and darkens it in patches.
    patches = smooth_field(chance, SIZE, chance.spread(1, 8))
    gusts = (chance.uniform(0, 0.5) * chance.wander(frames, chance.spread(60, 400))).astype(np.float32)

    def ripple(canvas: np.ndarray, time: int) -> None:
        corners = (SIZE + drifts * time).astype(int) % (2 * SIZE)
        first, second = (wave[y : y + SIZE, x : x + SIZE] for wave, (y, x) in zip(waves, corners, strict=True))
        angle, gust = 2 * np.pi * time / period, gusts[time] * patches
        height = (first * np.float32(np.cos(angle)) + second * np.float32(np.sin(angle))) * (1 + gust)
        relight(canvas, region * (height + np.float32(glitter) * height * height - gust), change)

    return ripple


def lamp(chance: Chance, frames: int) -> Effect:
    """Light on a part of the scene that comes or goes: a lamp, a door, or the sun with its shadows."""
    if chance.happens(0.5):
        pattern = _region(chance, chance.spread(0.5, 20))
    else:
        sheet = Sheet(SIZE)
        _clutter(chance, sheet, int(chance.spread(2, 50)), 1, 0.5)
        pattern = ((sheet.numbers() > 0) == chance.happens(0.3)) * _region(chance, 0.7)
    factors = chance.spread(1.1, 3.5) ** chance.sign() * np.exp(chance.normal(0, 0.08, 3))
    level = chance.switch(frames) if chance.happens(0.7) else (0.5 + 0.4 * chance.wander(frames, 250)).clip(0, 1)
    return lambda canvas, time: relight(canvas, pattern, (factors - 1) * level[time])


def daylight(chance: Chance, frames: int, materials: np.ndarray) -> Effect:
    """The sun comes and goes, and each surface answers by how it faces it."""
    pattern = halved(chance.uniform(-0.3, 1, _MATERIALS).astype(np.float32)[materials])
    change = chance.spread(0.15, 0.9) * (1 + chance.normal(0.1, 0.1) * np.array([1, 0, -1]))
    level = np.tanh(chance.wander(frames, chance.spread(150, 700)))
    return lambda canvas, time: relight(canvas, pattern, change * level[time])


def cloud(chance: Chance, frames: int) -> Effect:
    """Soft or dappled shade that drifts."""
    field = smooth_field(chance, 3 * SIZE, chance.spread(3, 60))
    field, region = np.tanh(field * np.float32(chance.spread(0.5, 4))), _region(chance, 4)
    depth = chance.spread(0.04, 0.35) * (1 + chance.normal(0, 0.1) * np.array([1, 0, -1]))
    paths = [chance.spread(1, 50) * chance.wander(frames, chance.spread(60, 600)) for _ in range(2)]
    y, x = (SIZE + np.array(paths)).clip(0, 2 * SIZE).astype(int)
    return lambda canvas, t: relight(canvas, field[y[t] : y[t] + SIZE, x[t] : x[t] + SIZE] * region, depth)
