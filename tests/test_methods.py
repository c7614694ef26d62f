"""One contract for every kind of method: online, offline, learned, and outside programs."""

import importlib
import os
import random
import shlex
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import psutil
import pytest
from builders import COUNTS, Red, cdnet_video, counts, own_sequence, save, write_video
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import bgbench
from bgbench.testing import check_algorithm, moving_square

VIDEO, TRUTH = moving_square(40, (24, 36))


class Median:
    def predict(self, video):
        background = np.median([video[i] for i in range(0, len(video), 3)], axis=0)
        return (np.abs(frame - background).max(axis=2) > 50 for frame in video)


class Causal:
    def predict(self, video):
        return map(Red().apply, video)


class Soft:
    def apply(self, frame):
        return frame[..., 0] / 255


@pytest.fixture
def data():
    own_sequence("data/folder/a", VIDEO, TRUTH)


def test_an_offline_median_is_scored_and_marked(data, cli):
    check_algorithm(Median, least_f=0.99)
    scores = bgbench.evaluate([Median, Causal, Red], "folder", output="out").set_index("label")
    assert (scores["errors"] == 0).all() and (scores["fps"] > 0).all()
    assert scores["looks_ahead"].to_dict() == {"Causal": False, "Median": True, "Red": False}
    assert bgbench.Results("out").tables()[0].labels().count("Median (looks ahead)") == 1
    cli("segment", "data/folder/a", "output=masks", "algorithm=custom", f"algorithm._target_={__name__}.Median")
    cli("score", "masks", "dataset=folder")
    assert bgbench.load_results()["errors"].item() == 0


@pytest.mark.parametrize("extra", [-1, 1])
def test_a_result_too_few_or_too_many_gives_no_score(extra, data):
    class Miscounts:
        def predict(self, video):
            return [TRUTH[0]] * (len(video) + extra)

    with pytest.raises(bgbench.BgbenchError, match="Give one for each"):
        bgbench.evaluate(Miscounts, "folder", frames="0-9")


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_a_video_gives_any_frame_in_any_order_and_no_truth(suffix, monkeypatch):
    monkeypatch.setattr("bgbench.methods.reel._KEPT_BYTES", 1)
    monkeypatch.setattr("bgbench.runs.shots._CHUNK_FRAMES", 1)
    write_video(f"data/folder/clip.{suffix}", moving_square(300, (24, 36))[0]), save("data/folder/gt/0.png", TRUTH[0])
    frames = list(bgbench.frames_of("folder", "folder"))

    class Jumps:
        def predict(self, video):
            assert (video.name, len(video), video.frame_rate) == ("folder", 300, 30) and not hasattr(video, "labelled")
            for index in [*random.sample(range(300), 25), -1, 0]:
                assert np.array_equal(video[index], frames[index])
            return [TRUTH[0]] * 300

    assert bgbench.evaluate(Jumps, "folder")["errors"].item() == 0


def exact_scores(probability, truth):
    """Average precision and the best F, from every distinct value as a threshold."""
    tp, marked = np.array(
        [(truth[probability >= v].sum(), (probability >= v).sum()) for v in np.unique(probability)[::-1]]
    ).T
    return np.diff(tp, prepend=0) @ (tp / marked) / truth.sum(), (2 * tp / (marked + truth.sum())).max()


@given(arrays(np.uint8, (3, 5, 7), fill=st.nothing()), arrays(bool, (3, 5, 7), fill=st.nothing()).filter(np.any))
def test_score_agrees_with_plain_sums(levels, truth):
    found, mask = bgbench.score(truth, levels / 255), levels > 127
    assert [found[name] for name in COUNTS] == [
        (t & m).sum() for t, m in ((truth, mask), (~truth, mask), (truth, ~mask), (~truth, ~mask))
    ]
    assert (found["average_precision"], found["best_threshold_f"]) == pytest.approx(exact_scores(levels, truth))


def test_score_takes_one_frame_and_cdnets_labels():
    found = bgbench.score(np.uint8([[0, 50, 85, 170, 255, 255]]), [[0, 255, 255, 255, 255, 127]])
    assert [found[name] for name in (*COUNTS, "f_measure", "shadow_fpr")] == [1, 1, 1, 1, 0.5, 1]
    assert np.isnan(found["average_precision"])
    for truth, mask, words in (
        (TRUTH, TRUTH[0], "one shape"),
        (VIDEO[0], VIDEO[0], "colour"),
        (TRUTH, 7 * TRUTH, "0/255"),
    ):
        with pytest.raises(bgbench.BgbenchError, match=words):
            bgbench.score(truth, mask)


def test_probabilities_from_a_class_and_from_files_give_curves_and_take_refiners(data, cli):
    levels = np.where(np.random.default_rng(0).random(TRUTH.shape) < 0.03, 200, VIDEO[..., 0] * 0.7).astype(np.uint8)
    for number, picture in enumerate(levels):
        save(f"soft/{number}.png", picture)

    class Given:
        def predict(self, video):
            return levels / 255

    ran = bgbench.evaluate([Given, {"use": Given, "refiner": "median", "median_radius": 1}], "folder", output="results")
    (
        cli("score", "soft", "dataset=folder"),
        cli("score", "soft", "dataset=folder", "refiner=median", "algorithm.median_radius=1"),
    )
    scores = bgbench.load_results().set_index("label")
    plain, refined = (
        scores.loc[["Given", "soft"]],
        scores.loc[[f"{n} median_radius=1 refiner=median" for n in ("Given", "soft")]],
    )
    assert len(ran) == 2 and all(len(rows[COUNTS].drop_duplicates()) == 1 for rows in (plain, refined))
    assert plain["tp"].iloc[0] == (TRUTH & (levels > 127)).sum() and refined["errors"].max() < plain["errors"].min() / 2
    assert scores[["average_precision", "best_threshold_f"]].to_numpy() == pytest.approx(
        np.tile(exact_scores(levels, TRUTH), (4, 1))
    )
    assert len(bgbench.Results().curve(scores["key"].iloc[0])) > 256


@pytest.mark.parametrize("refiner", ["mrf", "tidied_mrf", "connected_components", "fill_and_median", "silhouettes"])
def test_each_refiner_runs_on_a_users_probabilities(refiner, data):
    row, model = (
        bgbench.evaluate(Soft, "folder", refiner=refiner, threshold=0.3).iloc[0],
        bgbench.create(Soft, refiner=refiner, threshold=0.3),
    )
    assert row[COUNTS].tolist() == [
        bgbench.score(TRUTH, masks)[name] for masks in [[model.apply(f) for f in VIDEO]] for name in COUNTS
    ]
    assert row["recall"] > 0.5 or refiner == "silhouettes"  # a square is no person


def learner(events):
    class Learner:
        """Learns the level of red that parts foreground from background."""

        def fit(self, videos):
            seen = {video.name: list(video.labelled()) for video in videos}
            for video in videos:
                assert all(np.array_equal(video[i], frame) for i, frame, _ in seen[video.name])
            events.append({name: [i + 1 for i, _, _ in labelled] for name, labelled in seen.items()})
            pairs = [(frame[..., 0], truth) for labelled in seen.values() for _, frame, truth in labelled]
            assert all(set(np.unique(truth)) == {0, 170, 255} for _, truth in pairs)
            self.level = np.mean([red[truth == level].mean() for red, truth in pairs for level in (0, 255)])
            self.used = False

        def predict(self, video):
            assert not self.used and not hasattr(video, "labelled")
            self.used = True
            return (frame[..., 0] > self.level for frame in video)

        def close(self):
            events.append("closed")

    return Learner


@pytest.fixture
def in_this_process(monkeypatch):
    """So that a test sees what a method does."""
    monkeypatch.setattr(
        "bgbench.runs.local._Worker.run", lambda self, work: bgbench.runs.local.run_work(work, self.session.conditions)
    )


ALL_FRAMES = list(range(21, 41))


@pytest.mark.parametrize(
    ("split", "folds"),
    [
        ({"use": "videos", "folds": 2}, [["office"], ["highway", "cubicle"]]),
        ({"use": "videos", "folds": "all"}, [["office", "cubicle"], ["highway", "cubicle"], ["highway", "office"]]),
        ("bsuv", None),
    ],
)
def test_folds_of_videos_are_fitted_once_each_and_make_one_row(split, folds, cdnet, in_this_process):
    events = []
    scores = bgbench.evaluate([learner(events), {"use": "vibe"}], "cdnet", split=split, output="out")
    fitted = [event for event in events if event != "closed"]
    if folds is None:
        fold_of = {row["video"]: row["fold"] for row in bgbench.published.published_rows("bsuv-folds")}
        names = "highway", "office", "cubicle"
        folds = [[name for name in names if fold_of[name] != fold] for fold in {fold_of[name] for name in names}]
    assert sorted(map(sorted, fitted)) == sorted(map(sorted, folds)) and events.count("closed") >= len(folds)
    assert all(frames == ALL_FRAMES for event in fitted for frames in event.values())
    assert scores.groupby("label")["supervision"].agg(list).tolist() == [["unseen videos"] * 3, ["none"] * 3]
    assert scores.query("supervision != 'none'")["f_measure"].min() > 0.9 and len(bgbench.Results("out").contests) == 1


@pytest.mark.parametrize(
    ("train", "text", "frames"),
    [
        (4, None, [23, 28, 33, 38]),
        (0.1, None, [26, 36]),
        ("list.txt", "# frames\nhighway: 21-23, 30\r\noffice 21-23 30\ncubicle\t[21,22,23,30]", [21, 22, 23, 30]),
        (
            "list.csv",
            "\ufeffvideo,frame\n" + "".join(f"x/{v},{n}\n" for v in ("Highway", "office", "cubicle") for n in (25, 26)),
            [25, 26],
        ),
        ("list.json", '{"highway": [40], "office": "40", "cubicle": [40]}', [40]),
    ],
)
def test_training_frames_are_never_scored(train, text, frames, cdnet, in_this_process):
    events = []
    if text:
        Path(train).write_text(text, "utf-8")
    bgbench.evaluate("vibe", "cdnet", output="out")
    scores = bgbench.evaluate([learner(events), "vibe"], "cdnet", split={"use": "frames", "train": train}, output="out")
    assert sorted(str(event) for event in events if event != "closed") == [
        str({v: frames}) for v in ("cubicle", "highway", "office")
    ]
    results = bgbench.Results("out")
    assert all(results.frames(key).index.tolist() == sorted(set(ALL_FRAMES) - set(frames)) for key in scores["key"])
    assert sorted(len(contest.scores) for contest in results.contests) == [3, 6]
    assert "Learner (trained on these videos)" in results.tables()[-1].labels()


@pytest.mark.parametrize(
    ("split", "words"),
    [(None, "split=videos"), ("videos", "needs 4 videos"), ({"use": "frames", "train": 20}, "leave some to score")],
)
def test_a_split_that_cannot_be_is_said_before_the_work(split, words, cdnet):
    with pytest.raises(bgbench.BgbenchError, match=words):
        bgbench.evaluate(learner([]), "cdnet", split=split, output="out")
    assert not Path("out").exists()


def test_a_frame_list_with_grouped_digits_is_refused(cdnet):
    Path("list.csv").write_text('video,frame\nhighway,"1,200"\n')
    with pytest.raises(bgbench.BgbenchError, match="one frame or two"):
        bgbench.evaluate("vibe", "cdnet", split={"use": "frames", "train": "list.csv"})


def test_a_copy_of_a_video_is_in_the_same_fold(in_this_process):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        cdnet_video(Path("data/folder", name), seed)
    bgbench.evaluate(learner(events := []), "folder", split={"folds": "all"})
    assert sorted(sorted(event) for event in events if event != "closed") == [["a", "b"], ["c"]]


PROGRAM = """
import subprocess, sys, time
from pathlib import Path
import numpy as np
from PIL import Image

frames, masks, level = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
print("started with", level)
assert not list(masks.iterdir()) and not any(path.is_symlink() for path in frames.iterdir())
if level == "hangs":
    Path("child.pid").write_text(str(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(99)"]).pid))
    time.sleep(99)
for path in sorted(frames.iterdir())[level == "skips" :]:
    Image.fromarray(np.asarray(Image.open(path))[..., 0] > float(level.replace("skips", "0"))).save(masks / path.name)
"""
COMMAND = "run", "-m", "dataset=folder", "algorithm=command"


@pytest.fixture
def program(data):
    Path("my prog.py").write_text(PROGRAM)
    return f"algorithm.command={shlex.quote(sys.executable)} 'my prog.py' {{frames}} {{masks}} {{level}}"


def test_an_outside_program_is_swept_timed_and_known_by_its_files(program, cli):
    cli(*COMMAND, program, "algorithm.level=170,255")
    scores = bgbench.load_results().set_index("label")
    assert scores["f_measure"].to_dict() == {"command level=170": 1, "command level=255": 0}
    assert (scores["fps"] > 0).all() and scores["looks_ahead"].all()
    assert "1 of 1 units were stored" in cli(*COMMAND, program, "algorithm.level=170", "algorithm.time_limit=50")
    Path("my prog.py").write_text(PROGRAM.replace("> float", "< float"))
    cli(*COMMAND, program, "algorithm.level=170")
    assert bgbench.load_results()["f_measure"].tolist() == [0]


def test_a_program_that_fails_hangs_or_skips_is_named_with_its_output(program, cli):
    message = cli(
        *COMMAND, program, "algorithm.level='x; touch hacked',hangs,skips,170", "algorithm.time_limit=4", fails=True
    )
    assert all(words in message for words in ("status 1", "time_limit=4", "in000001.png (mask 1) is missing"))
    assert "started with x; touch hacked" in Path("results/failures.log").read_text() and not Path("hacked").exists()
    child = int(Path("child.pid").read_text())
    assert not psutil.pid_exists(child) or psutil.Process(child).status() == "zombie"
    assert bgbench.load_results()["label"].tolist() == ["command level=170"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["algorithm=command", "algorithm.command=./absent {frames} {masks}"], "./absent, does not exist"),
        (["algorithm=command", "algorithm.command=ls {masks} {rate}"], "set algorithm.rate"),
        (
            ["algorithm=command", "algorithm.command=ls {masks} {rate}", "algorithm.rate=1", "algorithm.rat=1"],
            "mean rate",
        ),
        (["algorithm=mbgs", "algorithm.silhouettes=absent.npz"], "absent.npz"),
    ],
)
def test_what_can_be_known_before_the_work_is_said_once(words, message, cdnet, cli):
    said = cli("run", "dataset=cdnet", *words, fails=True)
    assert message in said and "failed" not in said and not Path("results").exists()


LEAKS = """
import functools, threading
import numpy as np
import leaky_helper

SEEN, FIRST = [], None

def differs(frame, first):
    return abs(frame.astype(int) - first).max(axis=2) > 50

class OnTheClass:
    frames = []
    def apply(self, frame):
        self.frames.append(frame)
        return differs(frame, OnTheClass.frames[0])

class AddedToTheClass:
    def apply(self, frame):
        type(self).first = getattr(self, "first", frame)
        return differs(frame, self.first)

class InAList:
    def apply(self, frame):
        SEEN.append(frame)
        return differs(frame, SEEN[0])

class InAGlobal:
    def apply(self, frame):
        global FIRST
        FIRST = frame if FIRST is None else FIRST
        return differs(frame, FIRST)

class InADefault:
    def apply(self, frame, seen={}):
        return differs(frame, seen.setdefault("first", frame))

class InAHelper:
    def apply(self, frame):
        return differs(frame, leaky_helper.first_of(frame))

@functools.cache
def store():
    return {}

class InACache:
    def apply(self, frame):
        return differs(frame, store().setdefault("first", frame))

class InSomethingUncopyable:
    local = threading.local()
    def apply(self, frame):
        return differs(frame, vars(self.local).setdefault("first", frame))
"""


@pytest.mark.parametrize("name", [line[6:-1] for line in LEAKS.splitlines() if line.startswith("class")])
def test_no_state_passes_between_videos_or_settings(name, monkeypatch, in_this_process):
    Path("leaky.py").write_text(LEAKS)
    Path("leaky_helper.py").write_text("KEPT = []\ndef first_of(frame):\n    KEPT.append(frame)\n    return KEPT[0]\n")
    monkeypatch.syspath_prepend(os.curdir)
    for module in ("leaky", "leaky_helper"):
        monkeypatch.delitem(sys.modules, module, raising=False)
    for number in range(2):
        own_sequence(f"data/folder/{number}", VIDEO ^ np.uint8(255 * number), TRUTH)
    target = getattr(importlib.import_module("leaky"), name)
    scores = bgbench.evaluate(target, "folder", seed=[0, 1], engine={"workers": 1})
    assert len(scores) == 4 and not scores["errors"].any() and not sys.modules["leaky"].SEEN


def test_global_random_numbers_follow_the_seed_alone(cdnet, in_this_process):
    class Dice:
        def apply(self, frame):
            return np.random.random(frame.shape[:2]) < random.random()  # noqa: NPY002

    both = bgbench.evaluate(Dice, "cdnet", seed=[0, 1])
    assert (
        counts(both.query("seed == 1"))
        == counts(bgbench.evaluate(Dice, "cdnet", seed=1))
        != counts(both.query("seed == 0"))
    )


def test_close_is_called_after_a_failure_too(data):
    closed = []

    class Fails:
        def apply(self, frame):
            raise RuntimeError("boom")

        def close(self):
            closed.append(True)

    with pytest.raises(bgbench.BgbenchError, match="boom"):
        bgbench.evaluate(Fails, "folder")
    assert closed == [True]


@pytest.mark.parametrize("kind", ["apply", "predict", "refined", "fit", "command"])
def test_memory_is_flat_in_the_length_of_the_video(kind, monkeypatch):
    class Glances(Causal):
        def fit(self, videos):
            assert sum(1 for _ in videos[0].labelled()) > 100

    Path("prog.py").write_text(PROGRAM)
    monkeypatch.setattr("bgbench.methods.reel._KEPT_BYTES", 1_000_000)
    settings = {
        "apply": {"algorithm": Soft},
        "predict": {"algorithm": Causal},
        "refined": {"algorithm": Causal, "refiner": "median"},
        "fit": {"algorithm": Glances, "split": {"use": "frames", "train": 0.9}},
        "command": {"algorithm": "command", "command": [sys.executable, "prog.py", "{frames}", "{masks}", "170"]},
    }[kind]
    save("frame.bmp", np.tile(VIDEO[0], (3, 3, 1))), save("truth.png", np.tile(TRUTH[-1], (3, 3)))
    peaks = []
    for length in (130, 130, 700):
        for folder, file in (("input", "frame.bmp"), ("gt", "truth.png")):
            Path(f"{len(peaks)}/{folder}").mkdir(parents=True)
            for number in range(length):
                Path(f"{len(peaks)}/{folder}/{number}{file[-4:]}").hardlink_to(file)
        tracemalloc.start()
        bgbench.evaluate(dataset="folder", root=str(len(peaks)), **settings)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 0.15 * 570 * VIDEO[0].nbytes * 9
