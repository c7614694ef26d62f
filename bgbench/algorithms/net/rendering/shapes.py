"""Outlines of things, as squares of part numbers. A thing stands on the bottom edge, and 0 is empty."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw

from bgbench.algorithms.net.rendering.chance import Chance

PARTS = 8
_POSES = 6


class Sheet:
    """Draws in a square whose sides run from 0 to 1."""

    def __init__(self, size: int) -> None:
        self._size, self._image = size, Image.new("L", (size, size))
        self._draw = ImageDraw.Draw(self._image)

    def polygon(self, points: object, part: int) -> None:
        self._draw.polygon((np.asarray(points) * self._size).ravel().tolist(), part)

    def box(self, left: float, top: float, right: float, bottom: float, part: int) -> None:
        self.polygon([(left, top), (right, top), (right, bottom), (left, bottom)], part)

    def oval(self, x: float, y: float, across: float, down: float, part: int) -> None:
        self._draw.ellipse([value * self._size for value in (x - across, y - down, x + across, y + down)], part)

    def limb(self, points: object, width: float, part: int) -> None:
        path = np.asarray(points)
        self._draw.line((path * self._size).ravel().tolist(), part, max(round(width * self._size), 1))
        for x, y in path:
            self.oval(x, y, width / 2, width / 2, part)

    def numbers(self) -> np.ndarray:
        return np.asarray(self._image)


def ring(chance: Chance, centre: object, radius: float, corners: int, roughness: float = 0.25) -> np.ndarray:
    """The corners of a random polygon."""
    angles = 2 * np.pi * (np.arange(corners) + chance.uniform(-0.3, 0.3, corners)) / corners
    points = np.exp(1j * angles) * radius * (1 - roughness * chance.random(corners))
    points = (points.real + 1j * points.imag * chance.uniform(0.35, 1)) * np.exp(1j * chance.uniform(0, 7))
    return np.column_stack([points.real, points.imag]) + np.asarray(centre)


def figure(chance: Chance, size: int) -> list[np.ndarray]:
    """Someone who walks, seen from the side or the front. The first pose is upright."""
    girth, stride, lean = chance.uniform(0.14, 0.3), chance.uniform(0.05, 0.5), chance.normal(0, 0.03)
    hips, hem, apart = chance.uniform(0.48, 0.58), chance.uniform(0.45, 0.7), girth * (0.5 - stride) / 1.6
    shins, forearms, head = chance.choice([2, 2, 2, 3]), chance.choice([1, 1, 3]), chance.uniform(0.055, 0.08)
    bag, emblem, reach = chance.happens(0.25), chance.happens(0.3), chance.normal(0, 0.4 * chance.random(), 2)
    poses = []
    for swing in stride * np.sin(np.arange(_POSES) * 2 * np.pi / _POSES):
        sheet = Sheet(size)
        for side in (-1, 1):
            hip, knee = (0.5 + side * apart, hips), (0.5 + side * (apart + swing * 0.26) + 0.02, 0.75)
            x, y = 0.5 + side * (apart + swing * 0.48), 0.96 - max(side * swing, 0) * 0.08
            sheet.limb([knee, (x, y - 0.02)], girth * 0.34, int(shins))
            sheet.limb([hip, knee], girth * 0.48, 2)
            sheet.oval(x + 0.015, y + 0.015, 0.05, 0.025, 5)
        sheet.oval(0.5 + lean, 0.24, girth / 2, 0.08, 1)
        sheet.polygon(
            [
                (0.5 + lean - girth / 2, 0.24),
                (0.5 + lean + girth / 2, 0.24),
                (0.5 + girth * 0.47, hem),
                (0.5 - girth * 0.47, hem),
            ],
            1,
        )
        if emblem:
            sheet.box(0.5 - girth / 5, 0.25, 0.5 + girth / 4, 0.42, 6)
        for side, lift in zip((-1, 1), reach, strict=True):
            shoulder = 0.5 + lean + side * (0.02 + 1.7 * apart)
            elbow = shoulder + side * (0.02 - swing * 0.15) + lift * 0.1, 0.38
            hand = elbow[0] - side * swing * 0.15 + lift * 0.2, 0.53 - abs(lift) * 0.25
            sheet.limb([elbow, hand], girth * 0.24, int(forearms))
            sheet.limb([(shoulder, 0.23), elbow], girth * 0.32, 1)
        if bag:
            sheet.box(hand[0] - 0.06, hand[1], hand[0] + 0.08, hand[1] + 0.16, 7)
        sheet.oval(0.5 + lean * 1.4, 0.02 + head, head * 0.85, head, 4)
        sheet.oval(0.51 + lean * 1.4, 0.06 + head, head * 0.7, head * 0.95, 3)
        poses.append(sheet.numbers())
    return poses


def vehicle(chance: Chance, size: int) -> list[np.ndarray]:
    """A car, van or boat, from the side or from one end."""
    sheet, height = Sheet(size), chance.uniform(0.3, 0.95)
    top, waist, sill = 1 - height, 1 - height * chance.uniform(0.45, 0.65), 1 - height * 0.1
    left, right = chance.uniform(0.04, 0.3, 2) * (1.2 - height) + 0.04
    slant, wheel = chance.uniform(0.03, 0.14), min(0.09, height * 0.22)
    cabin = np.array([(left, waist), (left + slant, top), (1 - right - slant, top), (1 - right, waist)])
    sheet.box(0.08, waist, 0.92, sill + 0.02, 5)
    sheet.polygon(
        [(0.02, waist + 0.06), (0.08, waist), (0.92, waist), (0.98, waist + 0.08), (0.97, sill), (0.03, sill)], 1
    )
    sheet.polygon(cabin, 1)
    middle = np.array([0.5, top * 0.4 + waist * 0.6])
    sheet.polygon(middle + (cabin - middle) * [0.85, chance.uniform(0.4, 0.8)], 4)
    for x in (0.18, 0.82):
        sheet.oval(x, 1 - wheel, wheel, wheel, 5)
        sheet.oval(x * 1.2 - 0.1, (waist + sill) / 2, 0.05, 0.025, 6)
    for _ in range(chance.integers(4)):
        x, y = chance.uniform(0.1, 0.6), chance.uniform(waist, sill)
        sheet.box(
            x,
            y,
            x + chance.uniform(0.05, 0.3),
            min(y + chance.spread(0.01, 0.15), sill),
            int(chance.integers(2, PARTS)),
        )
    return [sheet.numbers()]


def lump(chance: Chance, size: int) -> list[np.ndarray]:
    """An animal, a parcel, or anything else."""
    sheet = Sheet(size)
    sheet.polygon(ring(chance, (0.5, 0.55), 0.48, int(chance.choice([4, 4, 7, 16])), chance.uniform(0, 0.3)), 1)
    for _ in range(chance.integers(5)):
        centre, part = chance.uniform(0.25, 0.75, 2), int(chance.integers(1, PARTS))
        if chance.happens(0.5):
            sheet.polygon(ring(chance, centre, chance.uniform(0.08, 0.25), 9), part)
        else:
            sheet.limb([centre, chance.uniform(0.07, 0.93, 2)], chance.spread(0.02, 0.13), part)
    return [sheet.numbers()]


def tangle(chance: Chance, size: int) -> list[np.ndarray]:
    """Large pieces on stalks: a hand, a rope or a branch in front of the lens."""
    sheet = Sheet(size)
    for _ in range(chance.integers(2, 9)):
        centre = chance.uniform(0.22, 0.78, 2)
        sheet.limb(
            [centre, (centre + 0.5) / 2 + chance.normal(0, 0.08, 2), (0.5, 0.97)],
            chance.spread(0.008, 0.05),
            int(chance.integers(1, 3)),
        )
        sheet.polygon(ring(chance, centre, chance.uniform(0.08, 0.24), 12, 0.15), int(chance.integers(1, PARTS)))
    return [sheet.numbers()]


Shape = Callable[[Chance, int], list[np.ndarray]]
