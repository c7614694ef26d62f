"""Truth drawn over its frames, so that a person can see whether they belong together."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from bgbench import labels
from bgbench.report.overlay import LEGEND

_WIDTH, _COLUMNS, _CAPTION, _MARGIN = 480, 3, 22, 4
_KEY = "orange: foreground     blue: not scored"


def _tile(frame: np.ndarray, truth: np.ndarray) -> Image.Image:
    size = _WIDTH, min(max(round(_WIDTH * frame.shape[0] / frame.shape[1]), 1), 2 * _WIDTH)
    picture = np.array(Image.fromarray(frame).resize(size, Image.Resampling.BILINEAR))
    truth = np.asarray(Image.fromarray(truth).resize(size, Image.Resampling.NEAREST))
    foreground = truth == labels.FOREGROUND
    for region, colour in (
        (foreground, LEGEND["false alarm"]),
        (~foreground & (truth > labels.SHADOW), LEGEND["missed"]),
    ):
        picture[region] = 0.7 * picture[region] + 0.3 * np.array(colour)
    padded = np.pad(foreground, 1, mode="edge")
    inside = padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:]
    picture[foreground & ~inside] = LEGEND["false alarm"]
    return Image.fromarray(picture)


def contact_sheet(examples: Sequence[tuple[int, np.ndarray, np.ndarray]]) -> np.ndarray:
    """One RGB picture of these (number, frame, truth)."""
    tiles = [_tile(frame, truth) for _, frame, truth in examples]
    across, down = _WIDTH + _MARGIN, tiles[0].height + _CAPTION
    sheet = Image.new("RGB", (min(len(tiles), _COLUMNS) * across, -(-len(tiles) // _COLUMNS) * down), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(14)
    for index, ((number, _, _), tile) in enumerate(zip(examples, tiles, strict=True)):
        left, top = index % _COLUMNS * across, index // _COLUMNS * down
        sheet.paste(tile, (left, top + _CAPTION))
        pen.text((left + 2, top + 3), f"frame {number}" if index else f"frame {number}     {_KEY}", "black", font)
    return np.asarray(sheet)
