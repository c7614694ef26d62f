"""The tree of silhouettes, drawn as in Figure 1 of Krüger, Anderson and Prehn."""

import numpy as np

from bgbench.algorithms.mbgs.silhouettes import COLUMNS, ROWS, Silhouettes
from bgbench.report.figure import Figure

_MEMBERS = 5  # shown under a leaf
_LEVELS = 3  # shown under the root
_GAP = 1.7  # rows between levels


def silhouette_tree(library: Silhouettes) -> Figure:
    """Each node is the mean of its cluster. Under each leaf stand some of its members."""
    paths = library.paths[:, :_LEVELS]
    leaves = np.unique(paths, axis=0)
    depth = paths.shape[1]
    rows = depth * _GAP + 1.2 + _MEMBERS
    width = min(max(0.45 * len(leaves), 4), 30)
    figure = Figure(width, min(rows * width / len(leaves) * ROWS / COLUMNS, 8) + 0.4)
    axes = figure.subplots()

    def show(shape: np.ndarray, x: float, y: float) -> None:
        axes.imshow(shape, cmap="gray", vmin=0, vmax=255, extent=(x - 0.47, x + 0.47, y + 0.97, y), zorder=2)

    def place(path: np.ndarray) -> float:
        return float(np.flatnonzero((leaves[:, : len(path)] == path).all(axis=1)).mean())

    for level in range(depth + 1):
        for path in np.unique(leaves[:, :level], axis=0) if level else leaves[:1, :0]:
            members = library.shapes[(paths[:, :level] == path).all(axis=1)]
            show(members.mean(axis=0), place(path), level * _GAP)
            if level:
                axes.plot(
                    [place(path[:-1]), place(path)], [(level - 1) * _GAP + 0.97, level * _GAP], "k", linewidth=0.7
                )
            if level == depth:
                for row, member in enumerate(members[:_MEMBERS]):
                    show(member, place(path), depth * _GAP + 1.2 + row)
    axes.set(
        xlim=(-0.6, len(leaves) - 0.4),
        ylim=(rows, -0.1),
        aspect=ROWS / COLUMNS,
        title=f"{len(library.shapes)} silhouettes",
    )
    axes.axis("off")
    return figure
