"""The contract that every kind of method is run under, and the scoring of its results."""

import random
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from builders import COUNTS, PROGRAM, Red, save, write_video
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


def test_an_offline_median_is_scored_and_marked(square, cli):
    check_algorithm(Median, least_f=0.99)
    scores = bgbench.evaluate([Median, Causal, Red], "folder", output="out").set_index("label")
    assert (scores["errors"] == 0).all() and (scores["fps"] > 0).all()
    assert scores["looks_ahead"].to_dict() == {"Causal": False, "Median": True, "Red": False}
    assert bgbench.Results("out").tables()[0].labels().count("Median (looks ahead)") == 1
    cli("segment", "data/folder/a", "output=masks", "algorithm=custom", f"algorithm._target_={__name__}.Median")
    cli("score", "masks", "dataset=folder")
    assert bgbench.load_results()["errors"].item() == 0


@pytest.mark.parametrize("extra", [-1, 1])
def test_a_result_too_few_or_too_many_gives_no_score(extra, square):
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


def test_probabilities_from_a_class_and_from_files_give_curves_and_take_refiners(square, cli):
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
def test_each_refiner_runs_on_a_users_probabilities(refiner, square):
    row, model = (
        bgbench.evaluate(Soft, "folder", refiner=refiner, threshold=0.3).iloc[0],
        bgbench.create(Soft, refiner=refiner, threshold=0.3),
    )
    assert row[COUNTS].tolist() == [
        bgbench.score(TRUTH, masks)[name] for masks in [[model.apply(f) for f in VIDEO]] for name in COUNTS
    ]
    assert row["tp"] == 0 if refiner == "silhouettes" else row["recall"] > 0.5  # a square is no person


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


def test_close_is_called_after_a_failure_too(square):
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
