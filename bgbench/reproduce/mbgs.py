"""The experiments of Krüger, Anderson and Prehn (section 4), on rendered scenes with known poses."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from bgbench.algorithms.mbgs.matching import Pose, drawn
from bgbench.algorithms.mbgs.silhouettes import Silhouettes
from bgbench.api import create
from bgbench.datasets.synthetic.figures import Walker
from bgbench.datasets.synthetic.walks import EMPTY_FRAMES, Mover, Walk, experiments
from bgbench.report.progress import progress_bar
from bgbench.report.tiles import picture_grid
from bgbench.reproduce.result import Reproduction
from bgbench.scoring.formats import write_tables
from bgbench.scoring.grid import Column, Row
from bgbench.scoring.metrics import f_measure
from bgbench.scoring.table import Table
from bgbench.storage.outputs import OutputFolder, table_files

SETTLING_FRAMES, TOLERANCE = 50, 0.05
_OCCLUDED = 0.08  # the share of a walker that must be out of sight for the frame to count as occluded
_PAPER = {"clear view": 98, "trees": 88, "legs largely hidden": 80, "legs wholly hidden": 41}
_PICTURED = {
    "shadow": 70,
    "trees": 83,
    "legs wholly hidden": 110,
    "two crossing": 108,
    "low contrast": 120,
    "passing car": 100,
}


def overlaps(library: Silhouettes, truth: np.ndarray) -> np.ndarray:
    """Each silhouette's IoU with the truth, when laid on it as the learner would centre it."""
    rows, columns = np.nonzero(truth)
    pose = Pose(columns.mean(), (rows.min() + rows.max()) / 2, float(np.ptp(rows) + 1))
    box = pose.box(truth.shape)
    shapes = np.array([drawn(template, pose, box) > 0.5 for template in library.templates])
    both = (shapes & truth[box]).sum(axis=(1, 2))
    return both / (shapes.sum(axis=(1, 2)) + len(rows) - both)


@dataclass
class Observations:
    """One walker's, for each frame after the first fifty."""

    right: list[bool] = field(default_factory=list)
    chance: list[float] = field(default_factory=list)
    occluded: list[bool] = field(default_factory=list)
    ids: list[int | None] = field(default_factory=list)

    def recoveries(self) -> list[int]:
        """Frames from the end of each occlusion to the first right silhouette."""
        ends = [i for i, (before, now) in enumerate(pairwise(self.occluded), 1) if before and not now]
        return [[*self.right[end:], True].index(True) for end in ends]


def _percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else np.nan


def measure(
    walk: Walk, seed: int, pictured: int | None = None, **settings: Any
) -> tuple[dict[str, float], list[np.ndarray]]:
    """The scene's row of the table, and one frame's pictures."""
    outputs = {name: create("mbgs", seed=seed, mask=name, **settings) for name in ("silhouette", "evidence")}
    tracker, kde = outputs["silhouette"], create("kde")
    walkers: dict[Mover, Observations] = {m: Observations() for m in walk.movers if isinstance(m.figure, Walker)}
    counts = {name: np.zeros(3) for name in (*outputs, "kde")}
    spared = {"shadow": np.zeros(2), "car": np.zeros(2)}
    tiles = []
    for time, picture in enumerate(walk.pictures(), -EMPTY_FRAMES):
        masks = {name: model.apply(picture) for name, model in {**outputs, "kde": kde}.items()}
        if time == pictured:
            tiles = [picture, tracker.probability(), masks["kde"], masks["silhouette"], masks["evidence"]]
        if time < SETTLING_FRAMES:
            continue
        outlines = {mover: walk.outline(mover, time) for mover in walk.movers}
        people = np.any([outlines[mover] for mover in walkers], axis=0)
        for name, mask in masks.items():
            counts[name] += (mask & people).sum(), (mask & ~people).sum(), (~mask & people).sum()
        regions = {
            "shadow": [walk.outline(mover, time, shadow=True) for mover in walkers if walk.shade],
            "car": [outline for mover, outline in outlines.items() if mover not in walkers],
        }
        for name, parts in regions.items():
            region = np.any(parts, axis=0) & ~people
            spared[name] += (region & ~masks["silhouette"]).sum(), region.sum()
        for mover, seen in walkers.items():
            truth = outlines[mover]
            others = np.any([outline for other, outline in outlines.items() if other != mover], axis=0)
            seen.occluded.append(
                (walk.outline(mover, time, hidden=True) & ~others).sum() < (1 - _OCCLUDED) * truth.sum()
            )
            fits = overlaps(tracker.refiner.library, truth)
            good = fits >= fits.max() - TOLERANCE
            x = np.nonzero(truth)[1].mean()
            near = [t for t in tracker.refiner.shown if abs(t.x - x) < 0.2 * t.height]
            known = next((id for id in reversed(seen.ids) if id), None)
            track = min(near, key=lambda t: (t.id != known, abs(t.x - x)), default=None)
            seen.ids.append(track and track.id)
            seen.right.append(bool(track and good[track.silhouette]))
            seen.chance.append(good.mean())

    right, chance, occluded, ids = (
        np.concatenate([getattr(s, name) for s in walkers.values()]) for name in ("right", "chance", "occluded", "ids")
    )
    judged = occluded if occluded.any() else ~occluded
    row = {"right": _percent(right[judged].sum(), judged.sum()), "chance": 100 * chance[judged].mean()}
    row |= {"tracked": _percent(int(np.count_nonzero(ids)), len(ids)), "ids": len(set(ids) - {None})}
    if recoveries := [frames for seen in walkers.values() for frames in seen.recoveries()]:
        row["recovery"] = max(recoveries)
    row |= {name: _percent(*pixels) for name, pixels in spared.items() if pixels[1]}
    return row | {name: float(f_measure(*found)) for name, found in counts.items()}, tiles


def reproduce_mbgs(output: OutputFolder, seed: int) -> Reproduction:
    output.claim(*table_files("mbgs"), "mbgs.png")
    scenes, rows = experiments(seed), []
    pictures: dict[str, list[np.ndarray]] = {}
    with progress_bar("MBGS scenes") as progress:
        for name, walk in scenes.items():
            values, tiles = measure(walk, seed, _PICTURED.get(name))
            rows.append(Row(name, values | ({"paper": _PAPER[name]} if name in _PAPER else {})))
            pictures |= {name: tiles} if tiles else {}
            progress(len(rows) / len(scenes))
    columns = [
        Column("right", "right silhouette (%)", 1),
        Column("paper", "published (%)", 0),
        Column("chance", "by chance (%)", 1),
        Column("recovery", "recovery (frames)", 0),
        Column("tracked", "frames tracked (%)", 1),
        Column("ids", "tracks", 0),
        Column("shadow", "shadow spared (%)", 1),
        Column("car", "car spared (%)", 1),
    ]
    columns += [Column(key, f"F, {key}", 3) for key in ("silhouette", "evidence", "kde")]
    notes = [
        f"Measured on synthetic scenes, after the first {SETTLING_FRAMES} frames, for a walker 70 px high. "
        "The published column is the paper's, from its own real video; it also reports recovery within 5 frames.",
        f"A silhouette is right when its IoU with the true, unoccluded one is within {TOLERANCE} of the best "
        "in the set. In a scene with occlusion or overlap, only those frames are judged.",
        "F is against the walkers' whole silhouettes, for the two outputs of mbgs and for the paper's rival.",
    ]
    table = Table("MBGS on rendered scenes", columns, rows, notes, rows_are="scene")
    figure = picture_grid(pictures, ["input", "DP-GMM's soft map", "kde", "mbgs", "mbgs mask=evidence"])
    return Reproduction([table], [*write_tables(output, "mbgs", [table]), output.write("mbgs.png", figure.png())])
