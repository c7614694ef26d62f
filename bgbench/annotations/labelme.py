"""labelme's JSON, one file for each frame, drawn as labelme itself draws it."""

import base64
import io
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from bgbench import labels
from bgbench.annotations.classes import Classes, parsed
from bgbench.errors import BgbenchError
from bgbench.frames.intake import check_size

_LINE_WIDTH, _POINT_RADIUS = 10, 5


@dataclass(frozen=True)
class Labelme:
    """Call it with a JSON file's path, for that frame's truth."""

    classes: Classes

    @classmethod
    def of(cls, files: Mapping[int, Path], classes: Classes) -> "Labelme":
        """Checks that the `classes` which the user has named occur in the `files`."""
        if classes.background or classes.ignored:
            names = set()
            for path in files.values():
                with parsed(path, "labelme") as document:
                    names |= {shape["label"] for shape in document["shapes"]}
            classes.check_among(names)
        return cls(classes)

    def __call__(self, path: Path) -> np.ndarray:
        with parsed(path, "labelme") as document:
            size = int(document["imageWidth"]), int(document["imageHeight"])
            check_size(*size, path)
            canvas = Image.new("L", size, labels.BACKGROUND)
            for shape in document["shapes"]:  # later ones cover earlier ones
                _draw(canvas, shape, self.classes.level_of(shape["label"]), path)
            return np.asarray(canvas)

    def __str__(self) -> str:
        return f"labelme's shapes; {self.classes}"


def _draw(canvas: Image.Image, shape: dict[str, Any], level: int, path: Path) -> None:
    pen, kind = ImageDraw.Draw(canvas), shape.get("shape_type") or "polygon"
    points = [(float(x), float(y)) for x, y in shape["points"]]
    if kind in ("polygon", "oriented_rectangle"):
        pen.polygon(points, level, level)
    elif kind == "rectangle":
        xs, ys = zip(*points, strict=True)
        pen.rectangle((min(xs), min(ys), max(xs), max(ys)), level, level)
    elif kind in ("circle", "point"):
        (x, y), radius = points[0], math.dist(*points) if kind == "circle" else _POINT_RADIUS
        pen.ellipse((x - radius, y - radius, x + radius, y + radius), level, level)
    elif kind in ("line", "linestrip"):
        pen.line(points, level, _LINE_WIDTH)
    elif kind == "mask":
        patch = np.asarray(Image.open(io.BytesIO(base64.b64decode(shape["mask"]))).convert("L"))
        canvas.paste(level, (int(points[0][0]), int(points[0][1])), Image.fromarray(patch > 0))
    else:
        raise BgbenchError(f"{path} has a shape of the kind '{kind}', which has no area. Remove it, or redraw it.")
