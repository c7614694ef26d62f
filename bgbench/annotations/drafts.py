"""Draft outlines as labelme files, and telling a draft from a file that a person has saved.

A draft states the checksum of its own text. labelme writes every file anew, so after a save that no longer holds.
"""

import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

_CHECKSUM = re.compile(rb'\{"draft":"([0-9a-f]{8})",(.*)', re.DOTALL)
_LABELME_VERSION = "5.0.0"  # of the format
_MARK = "model-labelled"
_TOLERANCE = 0.0015  # of the frame's diagonal, by which a polygon may leave its region's outline


def _simplified(line: np.ndarray, tolerance: float) -> np.ndarray:
    """Douglas and Peucker's method. A polygon with a point at every pixel cannot be corrected by hand."""
    keep, spans = np.zeros(len(line), bool), [(0, len(line) - 1)]
    keep[[0, -1]] = True
    while spans:
        first, last = spans.pop()
        chord, offsets = line[last] - line[first], line[first:last] - line[first]
        length = np.hypot(*chord)
        away = np.abs(offsets @ [chord[1], -chord[0]]) / length if length else np.hypot(*offsets.T)
        if len(away) and away.max() > tolerance:
            keep[middle := first + int(away.argmax())] = True
            spans += [(first, middle), (middle, last)]
    return line[keep]


def _polygons(mask: np.ndarray) -> Iterator[np.ndarray]:
    from contourpy import contour_generator
    from scipy.ndimage import binary_fill_holes

    tolerance = max(_TOLERANCE * np.hypot(*mask.shape), 0.8)
    # Near 1, the outline runs through the outermost pixels, which labelme counts as inside.
    for line in contour_generator(z=np.pad(binary_fill_holes(mask), 1)).lines(0.99):
        points = _simplified(np.rint(np.asarray(line) - 1), tolerance)[:-1]
        if len(points) >= 3:
            yield points


def draft_of(mask: np.ndarray, picture_name: str) -> bytes:
    """The labelme file for the picture of that name, with a polygon around each region of the bool `mask`."""
    shapes = [
        {
            "label": "object",
            "points": points.tolist(),
            "group_id": None,
            "description": _MARK,
            "shape_type": "polygon",
            "flags": {},
        }
        for points in _polygons(mask)
    ]
    document = {
        "version": _LABELME_VERSION,
        "flags": {"checked": False},  # labelme saves nothing unchanged, so a right draft needs something to tick
        "origin": f"{_MARK} draft; it counts as truth once a person has saved it",
        "shapes": shapes,
        "imagePath": picture_name,
        "imageData": None,
        "imageHeight": mask.shape[0],
        "imageWidth": mask.shape[1],
    }
    rest = json.dumps(document, separators=(",", ":")).encode()[1:]
    return b'{"draft":"%08x",' % zlib.crc32(rest) + rest


def is_draft(path: Path) -> bool:
    """Whether this file is still as `draft_of` wrote it."""
    match = _CHECKSUM.fullmatch(path.read_bytes().strip().removeprefix(b"\xef\xbb\xbf"))
    return bool(match and int(match[1], 16) == zlib.crc32(match[2]))
