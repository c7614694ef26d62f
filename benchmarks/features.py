"""Every feature through each way in, on a short video and on one ten times as long."""

import sys
from collections.abc import Iterator
from contextlib import closing
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import bgbench
from benchmarks.common import BGBENCH, command_seconds, print_table, seconds
from bgbench.datasets.synthetic.walks import EMPTY_FRAMES, experiments
from bgbench.frames.images import encode
from bgbench.frames.video import VideoWriter

LENGTHS = (300, 3000)
IN_A_KERNEL = """
import sys, nbclient, nbformat
cell = nbformat.v4.new_code_cell(f"import bgbench; bgbench.evaluate('dpgmm', 'folder', root={sys.argv[1]!r})")
nbclient.execute(nbformat.v4.new_notebook(cells=[cell]))
"""


def _film(folder: Path, length: int) -> None:
    """A walker and a car, again and again, as a video with dense truth."""
    walk = experiments(seed=7)["passing car"]
    times = range(-EMPTY_FRAMES, walk.frames)
    pictures = list(walk.pictures())
    truths = [encode((walk.outline(walk.movers[0], t) | walk.outline(walk.movers[1], t)) & (t >= 0)) for t in times]
    (folder / "groundtruth").mkdir(parents=True)
    with (folder / "film.mp4").open("wb") as file, closing(VideoWriter(file, 30, preset="veryfast", crf="18")) as video:
        for number in range(length):
            video.write(pictures[number % len(times)])
            (folder / "groundtruth" / f"gt{number:06d}.png").write_bytes(truths[number % len(times)])


def _timings(folder: Path) -> Iterator[tuple[str, float]]:
    data, out = folder / "film", f"output={folder}/out"
    dataset = ["dataset=folder", f"dataset.root={data}"]
    commands = {
        "run": ["run", *dataset, out],
        "run, saving masks": ["run", *dataset, out, "seed=1", "save_masks=true"],
        "run, 8 thresholds": ["run", "-m", *dataset, out, "algorithm.threshold=range(0.1,0.9,0.1)", "seed=2"],
        "run mbgs": ["run", *dataset, out, "algorithm=mbgs"],
        "score": ["score", folder / "out" / "masks", *dataset, out],
        "zip": ["zip", folder / "out"],
        "report": ["report", folder / "out"],
        "tune, 8 trials": ["tune", *dataset, out, "trials=8"],
        "data check": ["data", "check", *dataset],
        "segment": ["segment", data, f"output={folder}/masks"],
        "segment, all extras": [
            "segment",
            data,
            f"output={folder}/masks",
            "overlay=true",
            "probability=true",
            "background=true",
        ],
        "learn-silhouettes": ["learn-silhouettes", data, f"output={folder}/shapes"],
    }
    for name, words in commands.items():
        yield (
            f"`bgbench {name.partition(',')[0]}`{''.join(name.partition(',')[1:])}",
            command_seconds(*BGBENCH, *words),
        )
    yield "`evaluate` in Python", seconds(lambda: bgbench.evaluate("dpgmm", "folder", root=data))
    yield "`load_results` in Python", seconds(lambda: bgbench.load_results(folder / "out"))
    yield "`evaluate` in a new notebook kernel", command_seconds(sys.executable, "-c", IN_A_KERNEL, data)


def main() -> None:
    columns = []
    for length in (60, *LENGTHS):  # the first only compiles
        with TemporaryDirectory() as scratch:
            _film(Path(scratch) / "film", max(length, 150))
            columns.append(dict(_timings(Path(scratch))))
    rows = ([name, *(f"{column[name]:.1f}" for column in columns[1:])] for name in columns[0])
    print_table("Seconds for each feature, at 320×240", ["feature", *(f"{n:,} frames" for n in LENGTHS)], rows)
    _matching()


def _matching() -> None:
    """MBGS's particle filters alone, and the whole refiner."""
    clear, rows = experiments(seed=7)["clear view"], []
    walker = clear.movers[0]
    for count in (1, 2, 4):
        walk = replace(clear, movers=tuple(replace(walker, x=30 + 70 * i, speed=0.4) for i in range(count)), frames=130)
        model, filters, refiner = bgbench.create("mbgs"), 0.0, 0.0
        for time, picture in enumerate(walk.pictures(), -EMPTY_FRAMES):
            model.apply(picture)
            if time >= 30:
                filters += seconds(
                    partial(model.refiner.follow, deepcopy(model.refiner.live), np.random.default_rng(0))
                )
                refiner += seconds(partial(model.refiner.refine, picture, model.evidence, False))
        rows.append([len(model.tracks()), f"{10 * filters:.2f}", f"{10 * refiner:.2f}"])
    print_table("MBGS, milliseconds a frame with 350 particles", ["walkers", "matching", "whole refiner"], rows)
