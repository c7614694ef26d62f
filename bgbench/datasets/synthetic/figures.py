"""Articulated walkers and cars, as sprites."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from PIL import Image, ImageDraw

from bgbench.datasets.synthetic.sprites import FINE, Sprite, cut_out

Paint = tuple[int, int, int]
POSES = 32  # in one cycle of two steps


def _shaded(paint: Paint, factor: float) -> Paint:
    red, green, blue = (min(round(value * factor), 255) for value in paint)
    return red, green, blue


def _canvas(width: float, height: float) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    image = Image.new("RGBA", (2 * FINE * math.ceil(width / 2), FINE * math.ceil(height)))
    return image, ImageDraw.Draw(image)


@dataclass(frozen=True)
class Walker:
    height: float
    heading: float = 90  # degrees: 90 walks right, -90 left, 0 towards the camera
    girth: float = 1.0
    stride: float = 1.0
    coat: bool = False
    top: Paint = (170, 50, 45)
    trousers: Paint = (40, 50, 90)
    skin: Paint = (215, 170, 140)
    hair: Paint = (60, 42, 30)

    @property
    def cycle_length(self) -> float:
        """Pixels covered in two steps."""
        return 0.78 * self.height * self.stride

    def draw(self, pose: int) -> Image.Image:
        image, pen = _canvas(0.7 * self.height, self.height)
        unit, heading = self.height * FINE, math.radians(self.heading)
        phase = 2 * math.pi * pose / POSES

        def project(forward: float, side: float, up: float) -> complex:
            x = image.width / 2 + unit * (forward * math.sin(heading) + side * math.cos(heading))
            return complex(x, image.height - unit * (up - sink - 0.12 * forward * math.cos(heading)))

        def limb(joints: list[tuple[float, float, float]], radii: list[float], paint: Paint) -> None:
            """Joints are (forward, sideways, up), in heights."""
            for (a, b), (thick, thin) in zip(pairwise(joints), pairwise(radii), strict=True):
                start, end = project(*a), project(*b)
                across = unit * 1j * (end - start) / (abs(end - start) or 1)
                corners = (start + thick * across, end + thin * across, end - thin * across, start - thick * across)
                pen.polygon([(corner.real, corner.imag) for corner in corners], fill=paint)
                for joint, radius in ((start, thick), (end, thin)):
                    pen.circle((joint.real, joint.imag), unit * radius, fill=paint)

        def bend(start: tuple[float, float, float], length: float, angle: float) -> tuple[float, float, float]:
            return start[0] + length * math.sin(angle), start[1], start[2] - length * math.cos(angle)

        legs, arms, g = [], [], self.girth
        for side, beat in ((-1.0, phase), (1.0, phase + math.pi)):
            thigh = self.stride * (0.4 * math.sin(beat) + 0.08)
            shin = thigh - 0.12 - 0.85 * max(math.cos(beat + 0.5), 0) ** 2  # the knee folds as the leg swings
            hip = (0.0, 0.052 * side * g, 0.52)
            knee = bend(hip, 0.25, thigh)
            ankle = bend(knee, 0.245, shin)
            legs.append([hip, knee, ankle, bend(ankle, 0.07, shin * 0.5 + math.pi / 2)])
            shoulder, swing = (0.0, 0.11 * side * g, 0.8), -0.42 * self.stride * math.sin(beat)
            elbow = bend(shoulder, 0.17, swing)
            arms.append(
                [
                    shoulder,
                    (elbow[0], elbow[1] * 1.15, elbow[2]),
                    bend((elbow[0], elbow[1] * 1.15, elbow[2]), 0.17, swing + 0.35),
                ]
            )
        sink = min(leg[2][2] for leg in legs) - 0.025  # keeps the lower foot on the ground

        arm_radii = [0.034 * g, 0.028 * g, 0.022]
        limb(arms[0], arm_radii, _shaded(self.top, 0.75))
        for leg, light in zip(legs, (0.75, 1.0), strict=True):
            limb(leg[:3], [0.056 * g, 0.04 * g, 0.027], _shaded(self.trousers, light))
            limb(leg[2:], [0.026, 0.02], _shaded(self.hair, 0.7))
        for side, light in ((-0.04 * g, 0.9), (0.04 * g, 1.0)):
            hem = [(0.0, side, 0.4 if self.coat else 0.54), (0.01, side, 0.66), (0.01, side, 0.775)]
            limb(hem, [(0.082 if self.coat else 0.066) * g, 0.068 * g, 0.064 * g], _shaded(self.top, light))
        limb([(0.01, 0.0, 0.84), (0.02, 0.0, 0.92)], [0.028, 0.056], self.skin)
        limb([(0.005, 0.0, 0.945), (-0.002, 0.0, 0.935)], [0.05, 0.048], self.hair)
        limb(arms[1], arm_radii, _shaded(self.top, 1.12))
        return image


@dataclass(frozen=True)
class Car:
    length: float
    rightwards: bool
    van: bool = False
    body: Paint = (40, 90, 170)
    glass: Paint = (45, 58, 70)
    tyres: Paint = (28, 28, 30)

    def draw(self, pose: int) -> Image.Image:
        image, pen = _canvas(self.length, 0.42 * self.length)
        unit = self.length * FINE

        def shape(points: list[tuple[float, float]], paint: Paint) -> None:
            pen.polygon([(x * unit, image.height - y * unit) for x, y in points], fill=paint)

        rear, roof = (0.02, 0.41) if self.van else (0.2, 0.35)
        shape(
            [(rear - 0.02 if self.van else 0.1, 0.2), (rear + 0.03, roof), (0.6, roof), (0.76, 0.2)],
            _shaded(self.body, 1.15),
        )
        for band in range(6):  # the side darkens towards the ground
            top, nose = 0.22 - 0.028 * band, 0.9 + 0.09 * min(band, 2) / 2
            shape(
                [(0.01, top), (nose, top), (0.99, top - 0.035), (0.01, top - 0.035)],
                _shaded(self.body, 1.08 - 0.06 * band),
            )
        shape([(0.43, 0.225), (0.43, roof - 0.025), (0.59, roof - 0.025), (0.7, 0.225)], self.glass)
        if not self.van:
            shape([(0.17, 0.225), (0.245, roof - 0.025), (0.41, roof - 0.025), (0.41, 0.225)], self.glass)
        shape([(0.94, 0.185), (0.985, 0.175), (0.985, 0.15), (0.94, 0.15)], _shaded(self.body, 1.6))
        for axle in (0.2, 0.79):
            for radius, paint in ((0.072, self.tyres), (0.036, _shaded(self.body, 0.9))):
                x, y, r = axle * unit, image.height - 0.072 * unit, radius * unit
                pen.ellipse((x - r, y - r, x + r, y + r), fill=paint)
        return image if self.rightwards else image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)


@lru_cache(maxsize=1024)
def _sprite(figure: Walker | Car, pose: int, nudge: int) -> Sprite:
    return cut_out(figure.draw(pose), nudge)


def placed(figure: Walker | Car, x: float, ground: float, cycles: float = 0.0) -> Sprite:
    """The figure standing at (x, ground), `cycles` into its walk."""
    column, nudge = divmod(round(x * FINE), FINE)
    pose = round(cycles * POSES) % POSES if isinstance(figure, Walker) else 0
    small = (figure.height if isinstance(figure, Walker) else figure.length) <= 120  # bounds the cache's memory
    return (_sprite if small else _sprite.__wrapped__)(figure, pose, nudge).moved(column, round(ground))
