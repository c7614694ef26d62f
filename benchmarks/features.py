"""Every feature through each way in, on a short video and on one ten times as long."""

import json
import shlex
import sys
from collections.abc import Iterator
from contextlib import chdir, closing
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import batched
from pathlib import Path
from runpy import run_path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PIL import Image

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

OFFLINE_METHOD = """
import numpy as np

class Median:
    def fit(self, videos):
        self.limit = np.mean([frame[::4, ::4].std() for video in videos for _, frame, _ in video.labelled()]) / 2

    def predict(self, video):
        background = np.median(video[:: len(video) // 10], axis=0)[..., 1].astype(np.int16)
        return (np.abs(frame[..., 1] - background) > self.limit for frame in video)
"""
OUTSIDE_PROGRAM = """
import sys, pathlib, cv2
model = cv2.createBackgroundSubtractorMOG2(detectShadows=False)
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    cv2.imwrite(f"{sys.argv[2]}/{path.name}", model.apply(cv2.imread(str(path))))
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


def _other_forms(folder: Path) -> None:
    """The film as a TIFF stack with labelme's outlines, and as ten clips."""
    pictures = [Image.fromarray(frame) for frame in bgbench.frames_of("folder", "film", root=folder / "film")]
    (folder / "stack" / "groundtruth").mkdir(parents=True)
    pictures[0].save(folder / "stack" / "film.tif", save_all=True, append_images=pictures[1:])
    shape = {"label": "walker", "shape_type": "rectangle", "points": [[20, 20], [90, 120]]}
    drawing = {"shapes": [shape], "imageWidth": pictures[0].width, "imageHeight": pictures[0].height}
    for number in range(len(pictures)):
        name = f"{number:06d}"
        (folder / "stack" / "groundtruth" / f"{name}.json").write_text(
            json.dumps(drawing | {"imagePath": f"{name}.png"})
        )
    (folder / "clips").mkdir()
    for index, part in enumerate(batched(pictures, len(pictures) // 10, strict=True)):
        with (folder / "clips" / f"{index}.mp4").open("wb") as file, closing(VideoWriter(file, 30)) as video:
            for picture in part:
                video.write(np.asarray(picture))


def _timings(folder: Path) -> Iterator[tuple[str, float]]:
    data, out = folder / "film", f"output={folder}/out"
    dataset = ["dataset=folder", f"dataset.root={data}"]
    commands = {
        "run": ["run", *dataset, out],
        "run, saving masks": ["run", *dataset, out, "seed=1", "save_masks=true"],
        "run, 8 thresholds": ["run", "-m", *dataset, out, "algorithm.threshold=range(0.1,0.9,0.1)", "seed=2"],
        "run mbgs": ["run", *dataset, out, "algorithm=mbgs"],
        "run, two passes": ["run", *dataset, out, "algorithm=dpgmm", "algorithm.two_pass=true"],
        "run, a class with `fit` and `predict`": [
            *("run", *dataset, f"output={folder}/fitted", "algorithm=custom", "algorithm._target_=offline.Median"),
            *("split=frames", "split.train=0.2"),
        ],
        "run, an outside program": [
            *("run", *dataset, out, "algorithm=command"),
            f"algorithm.command={shlex.quote(sys.executable)} outside.py {{frames}} {{masks}}",
        ],
        "run, 2 seeds through joblib's launcher": ["run", "-m", *dataset, out, "seed=3,4", "hydra/launcher=joblib"],
        "run, on a TIFF stack with labelme's truth": [
            *("run", "dataset=folder", f"dataset.root={folder}/stack", f"output={folder}/stacked")
        ],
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
        "segment, events, boxes and clips": [
            *("segment", data, f"output={folder}/events", "masks=false", "events=true", "boxes=true", "clips=true")
        ],
        "segment, a folder of clips": ["segment", folder / "clips", f"output={folder}/joined", "algorithm=dpgmm"],
        "label": ["label", data / "film.mp4", f"output={folder}/labels"],
        "learn-silhouettes": ["learn-silhouettes", data, f"output={folder}/shapes"],
    }
    (folder / "offline.py").write_text(OFFLINE_METHOD)
    (folder / "outside.py").write_text(OUTSIDE_PROGRAM)
    for name, words in commands.items():
        yield (
            f"`bgbench {name.partition(',')[0]}`{''.join(name.partition(',')[1:])}",
            command_seconds(*BGBENCH, *words),
        )
    yield "`evaluate` in Python", seconds(lambda: bgbench.evaluate("dpgmm", "folder", root=data))
    fitting: dict[str, Any] = {"root": data, "split": {"use": "frames", "train": 0.2}}
    offline = run_path("offline.py")["Median"]
    yield (
        "`evaluate`, a class with `fit` and `predict`",
        seconds(lambda: bgbench.evaluate(offline, "folder", **fitting)),
    )
    yield "`load_results` in Python", seconds(lambda: bgbench.load_results(folder / "out"))
    yield "`evaluate` in a new notebook kernel", command_seconds(sys.executable, "-c", IN_A_KERNEL, data)


def main() -> None:
    columns = []
    for length in (60, *LENGTHS):  # the first only compiles
        with TemporaryDirectory() as scratch, chdir(scratch):
            _film(Path(scratch) / "film", max(length, 150))
            _other_forms(Path(scratch))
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
