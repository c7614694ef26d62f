"""Plots of stored results, as matplotlib figures. Each takes a `Results`, or the path of an output folder."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bgbench.errors import BgbenchError, unknown
from bgbench.report.choosing import comparable_leaders, leaders, required_units, responses, units_of
from bgbench.report.figure import Figure, plain_text
from bgbench.report.tiles import frame_tiles, picture_grid
from bgbench.results.store import common_frames
from bgbench.results.view import Results
from bgbench.scoring.contest import Contest
from bgbench.scoring.metrics import metric_named

_MOST_TICKS = _MOST_VIDEOS = 12
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#888888")
_SIGNS = dict(zip("osD^vP*X<>ph", "●■◆▲▼✚★✖◀▶⬟⬢", strict=True))  # each marker, and the character that looks like it
Source = Results | str | Path
Dataset = Contest | str | None


def _opened(source: Source, dataset: Dataset) -> tuple[Results, Contest]:
    results = source if isinstance(source, Results) else Results(source)
    return results, results.contest(dataset)


def _overall(contest: Contest, metric: str) -> pd.Series:
    """As the table has it, and for a row with gaps over the videos that it has finished."""
    return contest.overall(contest.finished_by_video(metric), metric)


def _styles(labels: Sequence[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    for index, (label, colour, marker) in enumerate(zip(labels, cycle(_COLOURS), cycle(_SIGNS))):
        line = "-" if index < len(_COLOURS) else "--"
        yield label, {"color": colour, "linestyle": line, "marker": marker, "label": plain_text(label)}


def take_key(figure: Figure) -> list[tuple[str, str, str]]:
    """Remove a chart's legend, and return each entry's name, colour and sign."""
    for legend in [*figure.legends, *filter(None, (axes.get_legend() for axes in figure.axes))]:
        legend.remove()
    lines: list[Any] = figure.axes[0].get_legend_handles_labels()[0]
    return [(line.get_label().replace(r"\$", "$"), line.get_color(), _SIGNS[line.get_marker()]) for line in lines]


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
    """The best rows' overall scores against their frames a second.

    Args:
        source: A `Results`, or the path of an output folder.
        dataset: Its name, where the folder holds several.
    """
    _, contest = _opened(source, dataset)
    title = metric_named(contest.metric).title
    figure, axes = _chart(8, 4, xlabel="Frames a second", ylabel=title, xscale="log")
    scores, speeds = _overall(contest, contest.metric), contest.scores.groupby("label")["fps"].mean().dropna()
    for label, style in _styles(comparable_leaders(contest)):
        if label in speeds:
            axes.plot(speeds[label], scores[label], **style | {"linestyle": "", "markersize": 8})
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(lambda x, _: f"{x:g}" if f"{x:e}"[0] in "2357" else "")
    axes.tick_params("x", which="both", length=3.5, pad=3.5)  # so that all the numbers stand in one line
    return _with_legend(figure)


def precision_recall(source: Source, dataset: Dataset = None, sequence: str | None = None) -> Figure:
    """Lines sweep a pixel model's threshold, before post-processing; dots are the finished masks.

    Both are averaged as the table's scores are.

    Args:
        source: A `Results`, or the path of an output folder.
        dataset: Its name, where the folder holds several.
        sequence: Take this video alone.
    """
    results, contest = _opened(source, dataset)
    if sequence:
        units_of(contest, sequence)
        contest = replace(contest, scores=contest.scores[contest.scores["sequence"] == sequence])
    figure, axes = _chart(8, 4, xlabel="Recall", ylabel="Precision", xlim=(0, 1.02), ylim=(0, 1.02))
    recall, precision = _overall(contest, "recall"), _overall(contest, "precision")
    for label, style in _styles(comparable_leaders(contest)):
        if curve := _mean_curve(results, contest, label):
            axes.plot(*curve, **style | {"label": None, "marker": None, "linewidth": 1.2})
        axes.plot(
            recall[label], precision[label], **style | {"linestyle": "", "markersize": 7}, clip_on=False, zorder=3
        )
    return _with_legend(figure)


def _mean_curve(results: Results, contest: Contest, label: str) -> list[pd.Series]:
    """Recall and precision, at the thresholds where it marks something in every video that has foreground."""
    rows = contest.scores[(contest.scores["label"] == label) & (contest.scores["tp"] + contest.scores["fn"] > 0)]
    rows = rows.drop_duplicates(["category", "sequence"])
    curves = {(row.category, row.sequence): results.curve(row.key).set_index("threshold") for row in rows.itertuples()}
    if not curves or not all(map(len, curves.values())):
        return []
    tables = [
        pd.concat({video: curve[name] for video, curve in curves.items()}, axis=1, names=["category", "sequence"])
        for name in ("recall", "precision")
    ]
    return [contest.overall(table[tables[1].notna().all(axis=1)], "recall") for table in tables]


def error_over_time(
    source: Source, sequence: str, dataset: Dataset = None, methods: Sequence[str] | None = None
) -> Figure:
    """The share of each frame's scored pixels that each method gets wrong, for its first seed.

    Args:
        source: A `Results`, or the path of an output folder.
        sequence: The video's name.
        dataset: Its name, where the folder holds several.
        methods: The labels of the rows to show, in order. By default the best.
    """
    results, contest = _opened(source, dataset)
    keys = required_units(contest, sequence, methods)
    figure, axes = _chart(10, max(2.6, 0.24 * len(keys)), xlabel="Frame", ylabel="Wrong pixels (%)")
    for label, style in _styles(methods or leaders(contest)):
        if label in keys:
            counts = results.frames(keys[label])
            wrong = 100 * counts["errors"] / counts[["tp", "fp", "fn", "tn"]].sum(axis=1)
            axes.plot(wrong, linewidth=0.9, **style | ({"marker": None} if len(wrong) > 20 else {}))
    axes.set_ylim(bottom=0)
    return _with_legend(figure)


def chosen_frames(
    source: Source,
    frames: Mapping[str, int | Sequence[int]],
    methods: Sequence[str] | None = None,
    dataset: Dataset = None,
    errors: bool = True,
) -> Figure:
    """A paper's figure, with a row for each frame and a column for each method.

    Args:
        source: A `Results`, or the path of an output folder.
        frames: By sequence, one or more frames whose masks were kept, as in `{"highway": [700, 1315]}`.
        methods: The labels of the rows to show, in order. By default the best.
        dataset: Its name, where the folder holds several.
        errors: Colour the errors. If false, show the masks as they are.
    """
    results, contest = _opened(source, dataset)
    methods, rows = methods or leaders(contest), {}
    for sequence, numbers in frames.items():
        keys = required_units(contest, sequence, methods)
        kept = sorted(set.intersection(*(set(results.packed_masks(key)) for key in keys.values())))
        for number in np.atleast_1d(numbers).tolist():
            if number not in kept:
                raise BgbenchError(f"These methods kept the masks of {sequence}'s frames {kept}, and not of {number}.")
            tiles = frame_tiles(results, keys, number)
            if not errors:
                tiles[2:] = [results.masks(key)[number] for key in keys.values()]
            rows[f"{sequence} {number}"] = tiles
    return picture_grid(rows, ["input", "truth", *methods], legend=errors)


def worst_frames(
    source: Source, sequence: str, dataset: Dataset = None, methods: Sequence[str] | None = None, count: int = 3
) -> Figure:
    """For one method, its very worst frames. For several, the worst of the frames that all of them kept.

    Args:
        source: A `Results`, or the path of an output folder.
        sequence: The video's name.
        dataset: Its name, where the folder holds several.
        methods: The labels of the rows to show, in order. By default the best.
        count: How many frames to show.
    """
    results, contest = _opened(source, dataset)
    if not (keys := required_units(contest, sequence, methods)):
        raise BgbenchError(f"None of the best rows has a result on {sequence}. Name others with methods=[...].")
    rows = {f"frame {n}": frame_tiles(results, keys, n) for n in results.worst_shared_frames(keys.values(), count)}
    return picture_grid(rows, ["input", "truth", *keys], legend=True)


def overview(source: Source, dataset: Dataset = None, methods: Sequence[str] | None = None) -> Figure:
    """One frame of each sequence, chosen from the truth alone: of the kept frames, the one with most foreground.

    Args:
        source: A `Results`, or the path of an output folder.
        dataset: Its name, where the folder holds several.
        methods: The labels of the rows to show, in order. By default the best.
    """
    results, contest = _opened(source, dataset)
    methods, known = methods or leaders(contest), set(contest.scores["label"])
    if strangers := [label for label in methods if label not in known]:
        raise unknown("method", strangers[0], known)
    names = [name for _, name in contest.videos if units_of(contest, name, methods)][:_MOST_VIDEOS]
    rows: dict[str, list[np.ndarray | None]] = {name: [] for name in ("input", "truth", *methods)}
    for name in names:
        keys = units_of(contest, name, methods)
        counts = results.frames(next(iter(keys.values())))
        frame = (counts["tp"] + counts["fn"])[common_frames(counts.index.tolist())].idxmax()
        tiles = dict(zip(("input", "truth", *keys), frame_tiles(results, keys, frame), strict=True))
        for row, line in rows.items():
            line.append(tiles.get(row))
    return picture_grid(rows, names, legend=True)


def response_curves(source: Source, dataset: Dataset = None, parameter: str | None = None) -> Figure:
    """The overall score against each swept parameter.

    Args:
        source: A `Results`, or the path of an output folder.
        dataset: Its name, where the folder holds several.
        parameter: Show this one alone.
    """
    results, contest = _opened(source, dataset)
    swept = responses(results, contest)
    if swept and parameter:
        if parameter not in swept:
            raise unknown("swept parameter", parameter, swept)
        swept = {parameter: swept[parameter]}
    if not swept:
        raise BgbenchError("No parameter was swept here. Run, for instance: bgbench run -m algorithm.sd_mult=0,0.6,1")
    columns = min(len(swept), 3)
    rows = -(-len(swept) // columns)
    figure = Figure(max(3.6 * columns, 6), 3 * rows)
    for index, (name, lines) in enumerate(swept.items(), 1):
        axes = figure.add_subplot(rows, columns, index, sharey=figure.axes[0] if figure.axes else None)
        numeric = all(line.index.dtype.kind in "if" for line in lines.values())
        for label, style in _styles(list(lines)):
            line = lines[label] if numeric else lines[label].rename(lambda value: plain_text(str(value)))
            axes.plot(line.sort_index().index, line.sort_index(), **style)
        if numeric:
            values = sorted({value for line in lines.values() for value in line.index})
            axes.set_xscale("log" if 0 < 10 * values[0] < values[-1] else "linear")
            ticks = values[:: -(-len(values) // _MOST_TICKS)]
            axes.set_xticks(ticks, [f"{value:g}" for value in ticks], rotation=45 if len(ticks) > 6 else 0)
            axes.minorticks_off()
        axes.set_xlabel(plain_text(name))
        if (index - 1) % columns == 0:
            axes.set_ylabel(metric_named(contest.metric).title)
        axes.grid(alpha=0.25)
        axes.legend(fontsize="x-small", frameon=False)
    return figure
