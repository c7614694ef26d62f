"""Colours and textures, and pictures painted with them by numbers."""

from functools import cache

import numpy as np
from PIL import Image

from bgbench.algorithms.net.rendering.chance import Chance

_TILE, _TILES = 256, 96


def _noise(chance: Chance, finest: float, slope: float, stretch: float) -> np.ndarray:
    down, across = np.meshgrid(np.fft.fftfreq(_TILE), np.fft.rfftfreq(_TILE), indexing="ij")
    angle = chance.uniform(0, np.pi) if chance.happens(0.5) else 0
    along, athwart = across * np.cos(angle) + down * np.sin(angle), down * np.cos(angle) - across * np.sin(angle)
    frequency = np.hypot(along * stretch, athwart) + 0.004
    strengths = np.exp(-np.square(frequency * finest)) / frequency**slope
    return np.fft.irfft2(np.fft.rfft2(chance.normal(size=(_TILE, _TILE))) * strengths)


@cache
def _tiles() -> np.ndarray:
    """Grain, streaks, blotches, stripes and checks, each of unit spread."""
    chance, tiles = Chance(np.random.PCG64(0)), []
    y, x = np.mgrid[:_TILE, :_TILE]
    for index in range(_TILES):
        tile = _noise(chance, chance.spread(1, 14), chance.uniform(0, 1.6), chance.spread(1, 8) if index % 3 else 1)
        tile /= tile.std()
        if index % 8 == 5:
            tile = np.tanh(4 * (tile - chance.uniform(-1, 1)))
        elif index % 8 > 5:
            waves = [
                np.sin((x * np.cos(a) + y * np.sin(a)) / chance.spread(0.8, 6) + 0.2 * tile)
                for a in chance.uniform(0, 3, index % 8 - 5)
            ]
            tile = np.tanh(3 * (np.max(waves, axis=0) - chance.uniform(0, 0.8))) + 0.2 * tile
        tiles.append((tile - tile.mean()) / tile.std())
    return np.array(tiles, np.float32)


def smooth_field(chance: Chance, size: int, cells: float) -> np.ndarray:
    """Square, of about unit spread, with about `cells` bumps to a side."""
    coarse = chance.standard_normal((round(cells) + 1,) * 2, np.float32)
    return np.asarray(Image.fromarray(coarse).resize((size, size), Image.Resampling.BICUBIC))


def colours(chance: Chance, count: int, dark_share: float = 0.15) -> np.ndarray:
    """Most are near grey, and the others more often warm or cool than green or purple, as in real scenes."""
    level = np.where(chance.random(count) < dark_share, chance.uniform(6, 55, count), chance.uniform(40, 235, count))
    hue = chance.normal(size=(count, 1)) * [1, 0.15, -1] + chance.normal(size=(count, 1)) * [-0.3, 0.4, -0.3]
    saturation = np.exp(chance.normal(-2, 0.9, (count, 1))).clip(max=0.9)
    return (level[:, None] * np.exp(hue * saturation)).clip(2, 270).astype(np.float32)


def paint(chance: Chance, numbers: np.ndarray, palette: np.ndarray, grain: float) -> np.ndarray:
    """RGB floats for a square of `numbers`. Each gets its colour in `palette`, and a texture of about `grain`."""
    count, size = len(palette), len(numbers)
    strengths = (grain * np.exp(chance.normal(0, 0.9, count))).clip(max=0.6).astype(np.float32)
    y, x = (np.arange(size) + chance.integers(_TILE, size=(2, 1))) % _TILE
    texture = _tiles()[chance.integers(_TILES, size=count)[numbers], y[:, None], x] * strengths[numbers]
    shading = smooth_field(chance, size, chance.spread(2, 10)) * np.float32(chance.spread(0.03, 0.25))
    tints = (1 + chance.normal(0, 0.12, (count, 3))).astype(np.float32)
    return palette[numbers] * np.exp(texture[..., None] * tints[numbers] + shading[..., None])


def halved(picture: np.ndarray) -> np.ndarray:
    return (picture[::2, ::2] + picture[1::2, ::2] + picture[::2, 1::2] + picture[1::2, 1::2]) / np.float32(4)


def cut_out(picture: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """Half as large, as RGBA with its colours multiplied by alpha. Number 0 is clear."""
    alpha = (numbers > 0)[..., None].astype(np.float32)
    return halved(np.dstack([picture * alpha, alpha]))
