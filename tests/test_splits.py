"""Methods with `fit`: what each split lets them learn from, and what it scores them on."""

from pathlib import Path

import numpy as np
import pytest
from builders import cdnet_video, save, write_video

import bgbench
from bgbench.testing import moving_square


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


def test_a_row_never_mixes_two_cross_validations(cdnet, cli, in_this_process, caplog):
    Path("taught.py").write_text(
        "class Taught:\n def fit(self, videos): self.level = 85 * len(videos)\n"
        " def apply(self, frame): return frame[..., 0] > self.level"
    )
    run = "run", "-m", "dataset=cdnet", "algorithm=vibe,custom", "algorithm._target_=taught.Taught"
    run += "split=videos", "split.folds=all"
    cli(*run)
    whole = bgbench.load_results()
    cli(*run, "dataset.sequences=[highway,office]")
    videos = bgbench.load_results().groupby("algorithm")["sequence"].agg(list).to_dict()
    assert videos == {"Taught": ["highway", "office"], "vibe": ["highway", "office", "cubicle"]}
    assert "folds of other videos" in caplog.text
    assert "6 of 6 units were stored already" in cli(*run) and bgbench.load_results().equals(whole)


def test_a_fitted_method_has_the_frame_rate_of_the_video_that_it_is_run_on(in_this_process):
    class Paced:
        def __init__(self, frame_rate):
            self.frame_rate = frame_rate

        def fit(self, videos):
            pass

        def predict(self, video):
            return [np.full((24, 36), self.frame_rate != video.frame_rate)] * len(video)

    for rate in (10, 25, 30):
        write_video(f"data/folder/{rate}/clip.mp4", moving_square(5, (24, 36), rate)[0], rate=rate)
        save(f"data/folder/{rate}/gt/0.png", np.zeros((24, 36), bool))
    assert bgbench.evaluate(Paced, "folder", split={"folds": 2})["fp"].tolist() == [0, 0, 0]
