"""Pictures in a grid, with a name for each row and column."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.patches import Patch

from bgbench.report.figure import Figure, plain_text
from bgbench.report.overlay import LEGEND, error_overlay
from bgbench.results.view import Results, unpack

_LEGEND_WIDTH = 3.6  # inches


def picture_grid(
    rows: Mapping[str, Sequence[np.ndarray | None]], headings: Sequence[str], legend: bool = False
) -> Figure:
    """A figure of pictures.

    Args:
        rows: By name, a picture for each heading: uint8, bool, or floats in 0..1. None leaves a gap.
        headings: Of the columns.
        legend: Add the key to the colours of errors.
    """
    size = 1.7 if len(headings) > 5 else 2.6
    heights = [
        size * min(max((tile.shape[0] / tile.shape[1] for tile in tiles if tile is not None), default=0.5), 2)
        for tiles in rows.values()
    ]
    figure = Figure(max(size * len(headings) + 0.5, _LEGEND_WIDTH), sum(heights) + 0.7)
    figure.get_layout_engine().set(w_pad=0.015, h_pad=0.015, wspace=0, hspace=0)  # type: ignore[union-attr, call-arg]
    grid = figure.subplots(len(rows), len(headings), squeeze=False, height_ratios=heights)
    for line, (name, tiles) in zip(grid, rows.items(), strict=True):
        line[0].set_ylabel(plain_text(name, 19), fontsize=8)
        for axes, tile in zip(line, tiles, strict=True):
            axes.set(xticks=[], yticks=[], frame_on=False, anchor="N")  # so that the headings line up
            if tile is not None:
                axes.imshow(tile, cmap="gray", vmin=0, vmax=255 if tile.dtype == np.uint8 else 1)
    for axes, heading in zip(grid[0], headings, strict=True):
        axes.set_title(plain_text(heading, 22), fontsize=9)
    if legend:
        patches = [
            Patch(facecolor=f"#{bytes(rgb).hex()}", edgecolor="grey", label=name) for name, rgb in LEGEND.items()
        ]
        figure.legend(handles=patches, loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    return figure


def frame_tiles(results: Results, keys: Mapping[str, str], frame: int) -> list[np.ndarray]:
    """The input, the truth, and each unit's errors."""
    image, truth = results.picture(next(iter(keys.values())), frame)
    masks = [unpack(results.packed_masks(key)[frame], truth.shape) for key in keys.values()]
    return [image, truth, *(error_overlay(image, truth, mask) for mask in masks)]
