"""Anti-aliased cut-outs that cast shadows, and how they are laid over a scene.

Scenes are float planes, (3, H, W): numpy is many times slower along a last axis of three.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter


def tint(red: float, green: float, blue: float) -> np.ndarray:
    return np.array([red, green, blue], np.float32).reshape(3, 1, 1)


def planes(image: Image.Image) -> np.ndarray:
    return np.ascontiguousarray(np.asarray(image).transpose(2, 0, 1), np.float32)


FINE = 3  # figures are drawn this many times larger, then averaged down
_SHADOW_LENGTH, _SHADOW_SLANT = 0.3, 0.7  # per unit of height: towards the camera, and to the right
_SKYLIGHT = tint(1.0, 0.97, 0.9)  # shade keeps a little more blue


class Sprite(NamedTuple):
    colour: np.ndarray  # premultiplied
    alpha: np.ndarray
    shadow: np.ndarray | None
    left: int
    top: int

    def moved(self, right: int, down: int) -> "Sprite":
        return self._replace(left=self.left + right, top=self.top + down)


def cut_out(drawing: Image.Image, nudge: int = 0) -> Sprite:
    """From a `FINE` RGBA drawing that stands on its bottom edge, moved right by `nudge` fine pixels.

    The sprite's origin is the middle of that edge.
    """
    width, height = drawing.size
    size = (width + int(_SHADOW_SLANT * height) + 4 * FINE, int((1 + _SHADOW_LENGTH) * height) + 3 * FINE)
    sheet = Image.new("RGBa", size)
    sheet.paste(drawing.convert("RGBa"), (nudge, 0))
    stretch, ground = 1 / _SHADOW_LENGTH, height - FINE
    slant = _SHADOW_SLANT * stretch
    on_ground = (1, -slant, slant * ground, 0, -stretch, height + stretch * ground)
    shadow = sheet.getchannel("a").transform(size, Image.Transform.AFFINE, on_ground)
    shadow = shadow.reduce(FINE).filter(ImageFilter.GaussianBlur(0.7))
    pixels = planes(sheet.reduce(FINE))
    left, top = -(width // (2 * FINE)), -(height // FINE)
    return Sprite(pixels[:3], pixels[3] / 255, np.asarray(shadow, np.float32) / 255, left, top)


def _overlap(canvas: np.ndarray, sprite: Sprite) -> tuple[np.ndarray, tuple[slice, slice]]:
    """The part of the canvas under the sprite, and the part of the sprite over the canvas."""
    height, width = sprite.alpha.shape
    top, left = max(sprite.top, 0), max(sprite.left, 0)
    under = canvas[..., top : max(sprite.top + height, 0), left : max(sprite.left + width, 0)]
    top, left = top - sprite.top, left - sprite.left
    return under, np.s_[top : top + under.shape[-2], left : left + under.shape[-1]]


def paint(canvas: np.ndarray, sprites: list[Sprite], shade: float) -> None:
    """Far sprites first. `shade` is the share of the light that a shadow takes."""
    for sprite in sprites:
        if sprite.shadow is not None:
            under, part = _overlap(canvas, sprite)
            under *= 1 - sprite.shadow[part] * (shade * _SKYLIGHT)
    for sprite in sprites:
        under, part = _overlap(canvas, sprite)
        under *= 1 - sprite.alpha[part]
        under += sprite.colour[:, *part]


def coverage(
    size: tuple[int, int], movers: Iterable[Sprite], hiders: Iterable[Sprite], shadows: bool = False
) -> np.ndarray:
    """Where the movers, or their shadows, fill more than half of a pixel after the hiders are laid on top."""
    share = np.zeros(size, np.float32)
    for sprite in movers:
        under, part = _overlap(share, sprite)
        layer = sprite.shadow if shadows else sprite.alpha
        assert layer is not None
        under += (1 - under) * layer[part]
    for sprite in hiders:
        under, part = _overlap(share, sprite)
        under *= 1 - sprite.alpha[part]
    return share > 0.5
