"""A stored result is never stale, lost, or counted twice."""

import importlib
import os
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from builders import cdnet_video, counts, own_sequence, save

import bgbench
from bgbench.results.store import Store
from bgbench.storage import code, digests
from bgbench.storage.archive import read_archive, write_archive
from bgbench.testing import moving_square

VIDEO, TRUTH = moving_square(30, (24, 36))
PLUG_IN = """
from pathlib import Path

class Red:
    def __init__(self, level=170, region=True, weights=None, log=None):
        while isinstance(weights, list | dict):
            weights = weights[0]
        if weights:
            level = int(next(Path(weights).rglob("*.txt"), Path(weights)).read_text())
        if log:
            Path(log).write_text(Path(log).read_text() + "ran")
        self.level, self.region = level, region

    def apply(self, frame):
        region = self.region(frame) if callable(self.region) else self.region
        return (frame[..., 0] > self.level) & region
"""
FOLDER = "dataset=folder", "algorithm=vibe"


@pytest.fixture
def red(monkeypatch):
    own_sequence("data/folder/a", VIDEO, TRUTH)
    Path("stored.py").write_text(PLUG_IN)
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.delitem(sys.modules, "stored", raising=False)
    return importlib.import_module("stored").Red


def labels():
    return sorted(bgbench.load_results()["label"])


def test_swapping_a_part_sets_no_other_row_aside(cdnet, cli):
    cli("run", "dataset=cdnet")
    cli("run", "dataset=cdnet", "algorithm.refiner=threshold", "dataset.sequences=highway")
    cli("run", "dataset=cdnet", "algorithm.model=kde", "dataset.sequences=highway")
    assert labels() == ["dpgmm"] * 3 + ["dpgmm model=kde", "dpgmm refiner=threshold"]


@pytest.mark.parametrize(
    ("text", "name", "values"),
    [
        ("_target_: stored.Red\nlevel: 180", "level", (100, 255)),
        ("defaults: [vibe, _self_]\nradius: 20", "radius", (5, 9)),
    ],
)
def test_a_users_yaml_is_swept_tuned_and_edited_without_losing_a_row(text, name, values, red, cli):
    Path("mine/algorithm").mkdir(parents=True)
    Path("mine/algorithm/ours.yaml").write_text(text)
    ours = "--config-dir", "mine", "dataset=folder", "algorithm=ours"
    cli("run", *ours), cli("run", "-m", *ours, f"algorithm.{name}={values[0]},{values[1]}")
    assert labels() == sorted(["ours", *(f"ours {name}={value}" for value in values)])
    Path("mine/algorithm/ours.yaml").write_text(text[:-1] + "1")
    cli("run", *ours)
    assert len(set(labels())) == 4 and f"ours {name}={text.split()[-1]}" in labels()
    cli("tune", *ours, "trials=4", f"algorithm.{name}={values[0]},{values[1]}", "output=tuned")
    assert bgbench.load_results("tuned/tuning")["label"].nunique() > 1


def test_arrays_are_known_by_content_and_what_cannot_be_known_is_never_served(red):
    def run(region):
        row = bgbench.evaluate(red, "folder", region=region, output="results").iloc[0]
        return row["key"], row["tp"]

    whole, holed = np.ones((2, 24, 36), bool)
    holed[10, 10:20] = False
    assert run(whole) == run(whole.copy()) and run(holed)[1] < run(whole)[1] and len(set(labels())) == 2
    shown = [True]
    region = lambda frame: shown[0]  # noqa: E731
    assert run(region)[1] and run(region)[0] != run(region)[0]
    shown[0] = False
    assert not run(region)[1]


@pytest.mark.parametrize(
    "setting", ["weights", "weights/deep/level.txt", [{0: "weights/deep/level.txt"}], Path("weights")]
)
def test_a_changed_file_is_noticed_though_its_size_and_time_are_not(setting, red, monkeypatch):
    monkeypatch.setattr(digests, "_SETTLED_NS", 0)
    (file := Path("weights/deep/level.txt")).parent.mkdir(parents=True)
    file.write_text("170")
    bgbench.evaluate("vibe", "folder", output="results")
    first = bgbench.evaluate(red, "folder", weights=setting, output="results")
    file.touch()
    assert bgbench.evaluate(red, "folder", weights=setting, output="results")["fps"].equals(first["fps"])
    before = file.stat()
    file.write_text("255"), os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    (table,) = bgbench.Results().tables()
    assert "its files have changed" in table.labels()[0] and not table.rows[0].ranked
    assert not bgbench.evaluate(red, "folder", weights=setting, output="results")["tp"].item() and len(labels()) == 2


def test_a_file_that_the_method_writes_does_not_outdate_it(red):
    Path("log.txt").touch()
    for level in (170, 180):
        bgbench.evaluate(red, "folder", log="log.txt", level=level, output="results")
    assert bgbench.load_results()["outdated"].tolist() == [False, False]


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
@pytest.mark.parametrize("inner", ["", "/a"])
def test_results_follow_their_data(move, inner, cli):
    own_sequence("first/a", VIDEO, TRUTH)
    cli("run", "-m", "dataset=folder", f"dataset.root=first{inner}", "algorithm=vibe,kde")
    move(f"first{inner}", "second")
    assert "1 of 1 units were stored" in cli("run", *FOLDER, "dataset.root=second")
    assert labels() == ["kde", "vibe"] and bgbench.load_results()["sequence"].unique().tolist() == [
        "second" if inner else "a"
    ]


def test_two_sites_keep_their_cameras_and_their_masks_apart(cli):
    for seed, site in enumerate(("north", "south")):
        own_sequence(f"{site}/videos/cam1", *moving_square(30, (24, 36), seed))
        cli("run", *FOLDER, f"dataset.root={site}/videos", "save_masks=true")
    assert bgbench.load_results()["sequence"].tolist() == ["cam1 (north)", "cam1 (south)"]
    assert len(list(Path("results/masks").rglob("bin*.png"))) == 60
    assert "stored already" in cli("run", *FOLDER, "dataset.root=north/videos", "save_masks=true")
    save("south/videos/cam1/groundtruth/0029.png", TRUTH[0])
    assert "stored already" not in cli("run", *FOLDER, "dataset.root=south/videos")
    assert len(labels()) == 2 and "Wrote" in cli("report")


def test_a_second_seed_on_one_video_hides_no_score(cdnet, cli):
    cli("run", "dataset=cdnet"), cli("run", "dataset=cdnet", "dataset.sequences=highway", "seed=1")
    assert pd.read_csv(pd.io.common.StringIO(bgbench.Results().tables()[0].csv()))["score"].notna().all()


def test_code_is_known_by_what_it_does(red, monkeypatch):
    before = code.source_digest("stored")
    Path("stored.py").write_text(f'"""A docstring."""\n# a comment\n{PLUG_IN}')
    assert code.source_digest("stored") == before
    Path("stored.py").write_text(PLUG_IN.replace("170", "171"))
    assert code.source_digest("stored") != before

    read, seen = code._read, set()
    monkeypatch.setattr(code, "_read", lambda name: seen.add(name) or read(name))
    code.source_digest("bgbench.runs.execute")
    assert {"bgbench.runs.passes", "bgbench.scoring.counts", "bgbench.frames.intake"} <= seen
    assert not {"bgbench.scoring.formats", "bgbench.report.html", "bgbench.algorithms.rivals.vibe"} & seen


@pytest.fixture
def format_1():
    """Written by 0.1.0, from the first two videos of the `cdnet` fixture."""
    zipfile.ZipFile(Path(__file__).with_name("format1.zip")).extractall()
    return pd.read_csv("results/scores.csv")


def test_results_of_format_1_open_whole_and_rank_with_new_ones(format_1, cli):
    numbers = ["f_measure", "similarity", "best_threshold_f", "fps"]
    pd.testing.assert_frame_equal(bgbench.load_results()[numbers], format_1[numbers])
    results = bgbench.Results()
    assert counts(results.scores) == counts(format_1) and all(map(results.masks, format_1["key"]))
    assert "Wrote" in cli("report") and "theirs" in Path("results/report.html").read_text()
    for seed, video in enumerate(["baseline/highway", "baseline/office"]):
        cdnet_video(Path("data/cdnet", video), seed)
    assert "theirs" in cli("run", "-m", "dataset=cdnet", "algorithm=kde,vibe", "dataset.sequences=[highway]")
    assert labels() == sorted([*format_1["label"], "kde"]) and len(bgbench.Results().contests) == 1
    save("data/cdnet/baseline/highway/groundtruth/gt000040.png", np.zeros((24, 35), np.uint8))
    cli("run", "dataset=cdnet", "algorithm=kde")
    assert [contest.name for contest in bgbench.Results().contests] == ["cdnet", "cdnet, on earlier truth"]


def test_an_algorithm_that_has_changed_since_format_1_keeps_its_label_and_replaces_its_row(format_1, cli):
    store = Store("results")
    for record in store.records():
        if record.unit.label == "vibe":  # as if 0.1.0 had lacked one of its settings
            header, arrays = read_archive(path := store.folder / f"{record.key}.npz", "result", 1)
            del header["unit"]["settings"]["radius"]
            write_archive(path, "result", 1, header, arrays)
    for seed, video in enumerate(["baseline/highway", "baseline/office"]):
        cdnet_video(Path("data/cdnet", video), seed)
    cli("run", "dataset=cdnet", "algorithm=vibe", "dataset.sequences=[highway]")
    rows = bgbench.load_results().query("algorithm == 'vibe'").set_index("sequence")["label"]
    assert rows.to_dict() == {"highway": "vibe", "office": "vibe (from 0.1.0)"} and len(rows) == 2
    cli("run", "dataset=cdnet", "algorithm=vibe")
    assert labels() == sorted(format_1["label"])


def test_models_of_format_1_load_with_all_that_they_learned(format_1):
    for name, background in np.load("models/backgrounds.npz").items():
        model = bgbench.load(f"models/{name}.npz")
        assert np.array_equal(model.background(), background), name
        assert model.model.frames_seen == 25 and model.apply(background).mean() < 0.1
