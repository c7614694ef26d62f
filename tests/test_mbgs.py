from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from builders import f_of, write_video

import bgbench
from bgbench.algorithms.mbgs.gait import Gait
from bgbench.algorithms.mbgs.learning import kl_means, mean_shift
from bgbench.algorithms.mbgs.matching import REACH, Neighbourhood, Pose, patch_at
from bgbench.algorithms.mbgs.silhouettes import DEFAULT_FILE, Silhouettes
from bgbench.datasets.synthetic.walks import EMPTY_FRAMES, experiments
from bgbench.reproduce.mbgs import measure

SCENES = experiments(0)
LIBRARY = Silhouettes.load(DEFAULT_FILE)


def test_a_walker_in_clear_view_is_matched_as_often_as_in_the_paper():
    assert measure(SCENES["clear view"], seed=0)[0]["right"] >= 98


def test_the_right_silhouette_is_found_and_the_shadow_left():
    row, _ = measure(SCENES["shadow"], seed=0)
    assert row["right"] >= 95 and row["chance"] < 5 and row["shadow"] >= 90 and row["silhouette"] > row["kde"]


def test_a_hidden_walker_is_kept_whole_and_recovers():
    row, _ = measure(SCENES["legs wholly hidden"], seed=0)
    assert row["recovery"] <= 5 and row["ids"] == 1 and min(row["silhouette"], row["evidence"]) > row["kde"] + 0.1


@pytest.mark.parametrize(
    ("scene", "published"), [("trees", 88), ("legs largely hidden", 80), ("legs wholly hidden", 41)]
)
def test_the_gait_carries_the_pose_through_an_occlusion(scene, published):
    assert measure(SCENES[scene], seed=0)[0]["right"] >= published


def test_a_gait_is_found_in_a_rhythm_and_not_in_noise():
    cycle, rng = LIBRARY.representatives[:20], np.random.default_rng(0)
    regular, erratic = Gait(), Gait()
    for age in range(60):
        regular.note(age, cycle[int(age % 18.5 / 18.5 * 10)])
        erratic.note(age, rng.integers(len(LIBRARY.shapes)))
    assert regular.surprise(114, LIBRARY).argmin() == cycle[1] and erratic.surprise(114, LIBRARY) is None
    assert regular.surprise(1000, LIBRARY) is None


def test_two_who_cross_are_both_kept():
    row, _ = measure(SCENES["two crossing"], seed=0)
    assert row["tracked"] == 100 and row["ids"] == 2


@pytest.mark.parametrize("movers", [(), SCENES["passing car"].movers[:1]], ids=["nobody", "a car"])
def test_without_people_masks_are_empty(movers):
    model = bgbench.create("mbgs")
    assert sum(model.apply(frame).sum() for frame in replace(SCENES["passing car"], movers=movers).pictures()) == 0


def test_a_track_ends_when_its_walker_leaves_and_kde_can_be_the_model():
    walk = replace(SCENES["clear view"], movers=(replace(SCENES["clear view"].movers[0], x=250),), frames=90)
    model = bgbench.create("mbgs", model="kde", sample_period=1, samples=20)
    seen = [(model.apply(frame).any(), len(model.refiner.live)) for frame in walk.pictures()]
    assert seen[EMPTY_FRAMES + 20] == (True, 1) and seen[-1] == (False, 0)


def test_correlation_is_the_cosine_of_template_and_window():
    soft, pose = np.random.default_rng(0).random((200, 208), np.float32), Pose(100.3, 90.8, 70)
    score = Neighbourhood(soft, None, 208, pose).scores(LIBRARY, np.array([[7, 2, REACH, REACH]]))[0]
    window, template = patch_at(soft, 208, pose), LIBRARY.templates[7]
    assert score == pytest.approx(
        (window * template).sum() / np.sqrt((template**2).sum() * ((window**2).sum() + 20)), rel=1e-4
    )


def test_successors_follow_the_marginalised_matrix():
    drawn = LIBRARY.successors(np.full(50_000, 11), np.random.default_rng(0))
    expected = LIBRARY.leaf_transitions[LIBRARY.leaf[11]]
    np.testing.assert_allclose(np.bincount(LIBRARY.leaf[drawn], minlength=len(expected)) / 50_000, expected, atol=0.01)


def test_mean_shift_and_kl_means():
    soft = np.zeros((100, 112), np.float32)
    soft[30:70, 55:66] = 1
    assert mean_shift(soft, Pose(50, 44, 40))[:2] == pytest.approx((60, 49.5), abs=0.3)
    labels = kl_means(LIBRARY.shapes[[0, 100, 200] * 5], 3, np.random.default_rng(0))
    assert len(set(labels[:3])) == 3 and np.array_equal(labels, np.tile(labels[:3], 5))


def test_learn_track_and_save(cli, tmp_path):
    walk = replace(SCENES["clear view"], frames=90)
    cli("learn-silhouettes", write_video(tmp_path / "walk.mp4", list(walk.pictures())), "output=shapes")
    assert Path("shapes/silhouettes.png").stat().st_size > 5000

    other = replace(experiments(1)["clear view"], frames=40)
    write_video(tmp_path / "other.mp4", list(other.pictures()))
    cli("segment", "other.mp4", "output=masks", "algorithm=mbgs", "algorithm.silhouettes=shapes/silhouettes.npz")
    tracks = pd.read_csv("masks/tracks.csv", header=None)
    frame, _, left, top, _, height = tracks.iloc[-1, :6]
    rows, columns = np.nonzero(other.outline(other.movers[0], 39))
    assert tracks.shape[1] == 10 and tracks[1].nunique() == 1 and frame == 80
    assert (left - 1, top - 1, height) == pytest.approx((columns.min(), rows.min(), np.ptp(rows) + 1), abs=4)

    model = bgbench.create("mbgs", silhouettes="shapes/silhouettes.npz")
    for picture in list(other.pictures())[:-1]:
        model.apply(picture)
    model.save("model")
    Path("shapes/silhouettes.npz").unlink()  # the model holds its own copy
    assert f_of(bgbench.load("model").apply(other.picture(39)), other.outline(other.movers[0], 39)) > 0.85


def test_learning_from_nobody_says_so(cli, tmp_path):
    video = write_video(tmp_path / "empty.mp4", list(replace(SCENES["trees"], movers=(), frames=20).pictures()))
    assert "Found nobody" in cli("learn-silhouettes", video, fails=True)
