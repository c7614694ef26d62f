"""Plots of stored results, as matplotlib figures. Each takes a `Results`, or the path of an output folder."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from io import BytesIO
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import figure as mpl
from matplotlib.patches import Patch

from bgbench.errors import BgbenchError, unknown
from bgbench.report.overlay import LEGEND, error_overlay
from bgbench.results.store import common_frames
from bgbench.results.view import Results, unpack
from bgbench.scoring.metrics import metric_named
from bgbench.scoring.standings import OVERALL, Contest, rank_table
from bgbench.settings.parameters import spelt_out

MOST_METHODS = 12  # the best of a long sweep; more lines than this cannot be read
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
Source = Results | str | Path
Dataset = Contest | str | None


class Figure(mpl.Figure):
    """Shows itself in a notebook, with no need for pyplot."""

    def __init__(self, width: float, height: float) -> None:
        super().__init__((width, height), layout="constrained")

    def png(self, dpi: int = 100) -> bytes:
        buffer = BytesIO()
        self.savefig(buffer, format="png", dpi=dpi)
        return buffer.getvalue()

    _repr_png_ = png


def _text(name: str, width: int = 34) -> str:
    """Keeps a name from being read as maths, or as a legend entry to hide."""
    return textwrap.fill(name, width).replace("$", r"\$").replace("_", "\u200b_", name.startswith("_"))


def _opened(source: Source, dataset: Dataset) -> tuple[Results, Contest]:
    results = source if isinstance(source, Results) else Results(source)
    return results, results.contest(dataset)


def leaders(contest: Contest) -> list[str]:
    return [row.label for row in rank_table(contest).rows][:MOST_METHODS]


def _styles(labels: Sequence[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    for index, (label, colour) in enumerate(zip(labels, cycle(_COLOURS))):
        yield (label, {"color": colour, "linestyle": "-" if index < len(_COLOURS) else "--", "label": _text(label)})


def units_of(contest: Contest, sequence: str, methods: Sequence[str] | None = None) -> dict[str, str]:
    """Each method's key on one sequence, for its first seed."""
    rows = contest.scores[contest.scores["sequence"] == sequence].drop_duplicates("label")
    if rows.empty:
        raise unknown("sequence", sequence, set(contest.scores["sequence"]))
    keys = dict(zip(rows["label"], rows["key"], strict=True))
    return {label: keys[label] for label in methods or leaders(contest) if label in keys}


def _chart(width: float, height: float, **labels: Any) -> tuple[Figure, Any]:
    figure = Figure(width, height)
    axes = figure.subplots()
    axes.set(**labels)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _with_legend(figure: Figure) -> Figure:
    if figure.axes[0].get_legend_handles_labels()[0]:
        figure.legend(loc="outside right upper", fontsize="small", frameon=False)
    return figure


def accuracy_against_speed(source: Source, dataset: Dataset = None) -> Figure:
    _, contest = _opened(source, dataset)
    title = metric_named(contest.protocol.metric).title
    figure, axes = _chart(8, 4, xlabel="Frames a second", ylabel=title, xscale="log")
    rows = {row.label: row.values for row in rank_table(contest).rows}
    for (label, style), marker in zip(_styles(leaders(contest)), "osD^vP*X<>ph", strict=False):
        if "fps" in rows[label]:
            axes.plot(
                rows[label]["fps"], rows[label][OVERALL], **style | {"linestyle": "", "marker": marker, "markersize": 8}
            )
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(lambda x, _: f"{x:g}" if f"{x:e}"[0] in "2357" else "")
    return _with_legend(figure)


def precision_recall(source: Source, dataset: Dataset = None, sequence: str | None = None) -> Figure:
    """Lines sweep a pixel model's threshold, before post-processing; dots are the finished masks.

    Both are means over the videos, or over one `sequence`.
    """
    results, contest = _opened(source, dataset)
    figure, axes = _chart(8, 4, xlabel="Recall", ylabel="Precision", xlim=(0, 1.01), ylim=(0, 1.01))
    for label, style in _styles(leaders(contest)):
        rows = contest.scores[contest.scores["label"] == label]
        rows = rows[rows["sequence"] == sequence] if sequence else rows
        curves = [curve for key in rows.drop_duplicates("sequence")["key"] if len(curve := results.curve(key))]
        if curves:
            mean = pd.concat(curves).groupby("threshold").mean()
            axes.plot(mean["recall"], mean["precision"], **style | {"label": None, "linewidth": 1.2})
        hollow = {"markerfacecolor": "white"} if style["linestyle"] == "--" else {}
        axes.plot(rows["recall"].mean(), rows["precision"].mean(), "o", **style | {"linestyle": ""} | hollow)
    return _with_legend(figure)


def error_over_time(
    source: Source, sequence: str, dataset: Dataset = None, methods: Sequence[str] | None = None
) -> Figure:
    results, contest = _opened(source, dataset)
    methods = methods or leaders(contest)
    keys = units_of(contest, sequence, methods)
    figure, axes = _chart(10, max(2.6, 0.24 * len(keys)), xlabel="Frame", ylabel="Wrong pixels (%)")
    for label, style in _styles(methods):
        if label in keys:
            counts = results.frames(keys[label])
            wrong = 100 * counts["errors"] / counts[["tp", "fp", "fn", "tn"]].sum(axis=1)
            axes.plot(wrong, linewidth=0.9, marker="o" if len(wrong) <= 20 else None, **style)
    axes.set_ylim(bottom=0)
    return _with_legend(figure)


def picture_grid(
    rows: Mapping[str, Sequence[np.ndarray | None]], headings: Sequence[str], legend: bool = False
) -> Figure:
    height, width = next(tile for tiles in rows.values() for tile in tiles if tile is not None).shape[:2]
    size = 1.7 if len(headings) > 5 else 2.6
    figure = Figure(size * len(headings) + 0.4, size * min(height / width, 2) * len(rows) + 0.6)
    figure.get_layout_engine().set(w_pad=0.015, h_pad=0.015, wspace=0, hspace=0)  # type: ignore[union-attr, call-arg]
    grid = figure.subplots(len(rows), len(headings), squeeze=False)
    for line, (name, tiles) in zip(grid, rows.items(), strict=True):
        line[0].set_ylabel(_text(name, 19), fontsize=8)
        for axes, tile in zip(line, tiles, strict=True):
            axes.set(xticks=[], yticks=[], frame_on=False)
            if tile is not None:
                axes.imshow(tile, cmap="gray", vmin=0, vmax=255 if tile.dtype == np.uint8 else 1)
    for axes, heading in zip(grid[0], headings, strict=True):
        axes.set_title(_text(heading, 22), fontsize=9)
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


def worst_frames(
    source: Source, sequence: str, dataset: Dataset = None, methods: Sequence[str] | None = None, count: int = 3
) -> Figure:
    """For one method, its very worst frames. For several, the worst of the frames that all of them kept."""
    results, contest = _opened(source, dataset)
    keys = units_of(contest, sequence, methods)
    if not keys:
        raise unknown("method", methods, set(contest.scores["label"]))
    rows = {f"frame {n}": frame_tiles(results, keys, n) for n in results.worst_shared_frames(keys.values(), count)}
    return picture_grid(rows, ["input", "truth", *keys], legend=True)


def overview(source: Source, dataset: Dataset = None, methods: Sequence[str] | None = None) -> Figure:
    """One frame of each sequence, chosen from the truth alone: of the kept frames, the one with most foreground."""
    results, contest = _opened(source, dataset)
    methods = methods or leaders(contest)
    names = [name for _, name in contest.videos][:MOST_METHODS]
    rows: dict[str, list[np.ndarray | None]] = {name: [] for name in ("input", "truth", *methods)}
    for name in names:
        keys = units_of(contest, name, methods)
        counts = results.frames(next(iter(keys.values())))
        frame = (counts["tp"] + counts["fn"])[common_frames(counts.index.tolist())].idxmax()
        tiles = dict(zip(("input", "truth", *keys), frame_tiles(results, keys, frame), strict=True))
        for row, line in rows.items():
            line.append(tiles.get(row))
    return picture_grid(rows, names, legend=True)


def responses(results: Results, contest: Contest) -> dict[str, dict[str, pd.Series]]:
    """For each swept parameter, the overall score against it: a series for each setting of all the others."""
    overall = {row.label: row.values[OVERALL] for row in rank_table(contest).rows if OVERALL in row.values}
    firsts = contest.scores.drop_duplicates("label")
    units = {
        label: results.records[key].unit
        for label, key in zip(firsts["label"], firsts["key"], strict=True)
        if label in overall
    }
    found: dict[str, dict[str, pd.Series]] = {}
    for name in sorted({name for unit in units.values() for name in unit.changed}):
        lines: dict[str, dict[Any, float]] = {}
        for label, unit in units.items():
            if name in unit.settings:
                others = spelt_out({key: unit.settings.get(key) for key in unit.changed if key != name})
                value = unit.settings[name]
                position = value if type(value) in (int, float) else str(value)
                lines.setdefault(f"{unit.algorithm} {others}".strip(), {})[position] = overall[label]
        if series := {line: pd.Series(points) for line, points in lines.items() if len(points) > 1}:
            found[name] = dict(sorted(series.items(), key=lambda item: -len(item[1]))[:MOST_METHODS])
    return found


def response_curves(source: Source, dataset: Dataset = None) -> Figure:
    results, contest = _opened(source, dataset)
    swept = responses(results, contest)
    if not swept:
        raise BgbenchError("No parameter was swept here. Run, for instance: bgbench run -m algorithm.sd_mult=0,0.6,1")
    columns = min(len(swept), 3)
    figure = Figure(max(3.6 * columns, 6), 3 * -(-len(swept) // columns))
    for index, (name, lines) in enumerate(swept.items(), 1):
        axes = figure.add_subplot(
            -(-len(swept) // columns), columns, index, sharey=figure.axes[0] if figure.axes else None
        )
        numeric = all(line.index.dtype.kind in "if" for line in lines.values())
        for label, style in _styles(list(lines)):
            line = lines[label].sort_index() if numeric else lines[label].rename(lambda value: _text(str(value)))
            axes.plot(line.index, line, marker="o", **style)
        if numeric and 0 < 10 * min(line.index.min() for line in lines.values()) < max(
            line.index.max() for line in lines.values()
        ):
            axes.set_xscale("log")
        axes.set(
            xlabel=_text(name),
            ylabel=metric_named(contest.protocol.metric).title if (index - 1) % columns == 0 else None,
        )
        axes.grid(alpha=0.25)
        axes.legend(fontsize="x-small", frameon=False)
    return figure
