"""The scene with nobody in it, from frames that are spread over a whole recording.

It starts as the first frame. Where another view differs from it, the one that has an edge along the outline of
that difference holds the object, and the other is the emptier. So it also finds what stays for most of the time.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from bgbench.algorithms.morphology import closed, dilated, median
from bgbench.algorithms.net.scaling import fitting_scale
from bgbench.kernels.jit import kernel

ALIKE = 30  # the distance, summed over channels, within which two colours are one
_NEIGHBOURHOOD = 5  # pixels across, which choose their most usual view together
_GAIN_TOLERANCE, _GAIN_AGREEMENT = 0.06, 0.4
_LEAST_KINSHIP = 0.25  # of the best samples' likeness to the first frame; below it, the light or the view is another
_USUAL_RATIO, _RARE_RATIO = 1.0, 0.77  # of the scene's edges along an outline, under which a view is emptier
_LEAST_OUTLINE = 24  # pixels
_WITNESSES, _AGREEMENT = 3, 0.7  # a view counts where so many samples show this share of it


class EmptyScene(NamedTuple):
    views: list[np.ndarray]  # the samples that are lit like the first, with their objects painted out
    opening: np.ndarray  # true on the objects of the first frame


def empty_scene(samples: Sequence[np.ndarray]) -> EmptyScene:
    """From uint8 RGB `samples`, of which the first is the frame at which the method will start."""
    scale = fitting_scale(*samples[0].shape[:2])
    small = [np.asarray(Image.fromarray(sample).reduce(scale)) for sample in samples]
    gains = [_gain(view, small[0]) for view in small]
    relit = [_relit(view, gain).transpose(2, 0, 1) for view, gain in zip(small, gains, strict=True)]
    views = np.array(relit, np.int16, order="C")
    kinship = _are_alike(views, views[0]).mean(axis=(1, 2))
    kept = np.flatnonzero(kinship >= _LEAST_KINSHIP * np.quantile(kinship, 0.9, method="lower"))
    views = views[kept]

    scene = views[0].copy()
    _take_where_emptier(scene, _most_usual(views), _USUAL_RATIO, views)
    for view in views[1:]:
        _take_where_emptier(scene, view, _RARE_RATIO, views)

    def enlarged(mask: np.ndarray) -> np.ndarray:
        return mask.repeat(scale, axis=0).repeat(scale, axis=1)[: samples[0].shape[0], : samples[0].shape[1]]

    is_empty = _are_alike(views, scene)
    clear = np.array([~dilated(median(~empty, 1), 2) for empty in is_empty])
    clear |= is_empty & ~clear.any(axis=0)
    frames = [_relit(samples[index], gains[index]) for index in kept.tolist()]
    return EmptyScene(_painted_out(frames, list(map(enlarged, clear))), enlarged(~clear[0]))


def _gain(view: np.ndarray, first: np.ndarray) -> np.ndarray:
    """For each channel, the factor that lights `view` as `first` is lit, if much of the frame agrees on one."""
    ratios = ((first[::4, ::4] + 4.0) / (view[::4, ::4] + 4.0)).reshape(-1, 3)
    middle = np.median(ratios, axis=0)
    agreeing = (np.abs(ratios / middle - 1) < _GAIN_TOLERANCE).all(axis=1)
    return np.median(ratios[agreeing], axis=0) if agreeing.mean() > _GAIN_AGREEMENT else np.ones(3)


def _relit(frame: np.ndarray, gain: np.ndarray) -> np.ndarray:
    table = np.rint(np.outer(gain, np.arange(256))).clip(0, 255).astype(int).ravel().tolist()
    return np.asarray(Image.fromarray(frame).point(table))


def _are_alike(views: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.abs(views - other).sum(axis=-3, dtype=np.int16) < ALIKE


@kernel
def _support(views: np.ndarray) -> np.ndarray:
    """For each view and pixel, how many of the others are near its colour, and how near."""
    count, _, height, width = views.shape
    support = np.zeros((count, height, width), np.int32)
    for y in range(height):
        for one in range(count):
            for other in range(count):
                a, b, row = views[one], views[other], support[one, y]
                for x in range(width):
                    gap = abs(a[0, y, x] - b[0, y, x]) + abs(a[1, y, x] - b[1, y, x]) + abs(a[2, y, x] - b[2, y, x])
                    row[x] += max(ALIKE - gap, 0)
    return support


def _most_usual(views: np.ndarray) -> np.ndarray:
    support = ndimage.uniform_filter(_support(views), _NEIGHBOURHOOD, axes=(1, 2))
    return np.take_along_axis(views, support.argmax(axis=0)[None, None], axis=0)[0]


def _edges(view: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """At these pixels. The root keeps a few strong edges from deciding for a whole outline."""
    padded = np.pad(view, [(0, 0), (1, 1), (1, 1)], mode="edge")
    across = np.abs(padded[:, rows + 1, columns + 2] - padded[:, rows + 1, columns]).sum(axis=0)
    down = np.abs(padded[:, rows + 2, columns + 1] - padded[:, rows, columns + 1]).sum(axis=0)
    return np.sqrt(np.hypot(across, down))


def _emptier_regions(scene: np.ndarray, view: np.ndarray, ratio: float) -> Iterator[np.ndarray]:
    differs = closed(median(~_are_alike(view, scene), 1), 2)
    regions, _ = ndimage.label(differs)
    outline = np.nonzero(differs & dilated(~differs, 1))
    weights = None, _edges(scene, *outline), _edges(view, *outline)
    length, in_scene, in_view = (np.bincount(regions[outline], weight) for weight in weights)
    return (regions == region for region in np.flatnonzero((length >= _LEAST_OUTLINE) & (in_view < ratio * in_scene)))


def _take_where_emptier(scene: np.ndarray, view: np.ndarray, ratio: float, views: np.ndarray) -> None:
    for place in _emptier_regions(scene, view, ratio):
        agreement = _are_alike(views[:, :, place, None], view[:, place, None]).mean(axis=(1, 2))
        if np.count_nonzero(agreement > _AGREEMENT) >= _WITNESSES:
            np.copyto(scene, view, where=dilated(place, 2))


def _painted_out(frames: list[np.ndarray], clear: list[np.ndarray]) -> list[np.ndarray]:
    """Each pixel of an object is taken from the next frame in which that pixel is clear."""
    latest, painted = frames[0].copy(), list(frames)
    for index in [*reversed(range(len(frames)))] * 2:  # twice round, for what is clear only in earlier frames
        np.copyto(latest, frames[index], where=clear[index][..., None])
        painted[index] = latest.copy()
    return painted
