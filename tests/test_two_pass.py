"""`two_pass`: what is there from the first frame."""

from pathlib import Path

import numpy as np
import pytest
from builders import f_of, own_sequence, passing, write_video
from PIL import Image

import bgbench
from bgbench.algorithms.empty_scene import empty_scene

VIDEO, TRUTH = passing(lambda i: (10 + 3 * max(i - 90, 0), 15), side=18)  # it stands for three quarters of the time


def test_every_way_in_finds_what_stands_there_from_the_start(cli):
    masks = np.array(list(bgbench.create("two_pass").predict(VIDEO)))
    assert f_of(masks, TRUTH) > 0.9
    cli("segment", write_video("a.mkv", VIDEO, "ffv1", "bgr0"), "output=out", "two_pass=true")
    assert np.array_equal([np.asarray(Image.open(path)) > 0 for path in sorted(Path("out").glob("bin*"))], masks)
    own_sequence("data/folder/a", VIDEO, TRUTH)
    others = [{"use": name, "two_pass": True} for name in ("dpgmm", "opencv_mog2")]
    rows = bgbench.evaluate(["two_pass", "dpgmm_net", *others], "folder").set_index("label")
    assert rows.loc["two_pass", "tp"] == (masks & TRUTH).sum() and rows.loc["dpgmm_net", "f_measure"] < 0.5
    assert rows["looks_ahead"].to_dict() == {label: label != "dpgmm_net" for label in rows.index}
    assert (rows.loc[["dpgmm two_pass=true", "opencv_mog2 two_pass=true"], "f_measure"] > 0.75).all()


@pytest.mark.parametrize("case", ["arrives early and stays", "night falls", "drifting light"])
def test_the_scene_is_that_of_the_start(case):
    wall = passing()[0]
    video = passing(lambda i: (30, 15) if i > 10 else None, side=18)[0] if case.startswith("arr") else wall.copy()
    if case == "night falls":
        video[30:] = passing(seed=3)[0][30:, ..., ::-1] // 3
    if case == "drifting light":
        video = (VIDEO * np.linspace(1, 0.7, 120)[:, None, None, None]).astype(np.uint8)
    scene = empty_scene(list(video[::2]))
    assert all(np.quantile(np.abs(view - wall[0].astype(int)), 0.999) < 20 for view in scene.views)
    assert scene.opening.any() == (case == "drifting light")


@pytest.mark.parametrize("shape", [(1, 1, 1, 3), (2, 5, 50), (3, 400, 500, 3)])
def test_odd_sizes_and_lengths(shape):
    masks = np.array(list(bgbench.create("dpgmm", two_pass=True).predict(np.full(shape, 90, np.uint8))))
    assert masks.shape == shape[:3] and not masks.any()


def test_it_finds_the_man_in_cavignal_and_raises_the_mean_on_sbi(real):
    assert bgbench.evaluate("two_pass", "folder", root=real("extra/CaVignal"))["f_measure"].item() >= 0.85
    means = bgbench.evaluate(["two_pass", "dpgmm_net"], "sbi", root=real("sbi")).groupby("label")["f_measure"].mean()
    assert means["two_pass"] > means["dpgmm_net"]
