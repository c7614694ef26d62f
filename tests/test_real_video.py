"""Against official totals and other programs' scores. They skip where the videos are absent."""

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import bgbench
from bgbench.datasets.registry import resolve_dataset
from bgbench.published import published_rows
from bgbench.scoring.counts import Reference
from bgbench.scoring.metrics import f_measure

THREE = ["highway", "pedestrians", "traffic"]


@pytest.fixture(scope="module")
def cdnet_scores(real):
    for video in ("baseline/highway", "baseline/pedestrians", "cameraJitter/traffic"):
        real(f"cdnet/{video}")
    algorithms = ["dpgmm", "stauffer_grimson", "subsense", "vibe", "sobs", "kde", "pbas", "sc_sobs"]
    return bgbench.evaluate(algorithms, "cdnet", root=real("cdnet"), sequences=THREE).set_index(
        ["algorithm", "sequence"]
    )


def f_on_three(scores, algorithm):
    return scores.loc[algorithm].loc[THREE, "f_measure"].to_numpy()


def test_totals_are_the_official_ones(cdnet_scores):
    official = {row["video"]: row for row in published_rows("cdnet-stauffer-grimson-counts")}
    for (_, video), row in cdnet_scores.iterrows():
        for first, second in (("tp", "fn"), ("fp", "tn")):
            assert row[first] + row[second] == int(official[video][first]) + int(official[video][second])


@pytest.mark.parametrize(
    ("algorithm", "theirs", "allowed"),
    [
        ("dpgmm", [0.919, 0.930, 0.786], 0.003),  # the author's program
        ("stauffer_grimson", [0.924, 0.954, 0.664], 0.04),  # CDnet's entry
        ("subsense", [0.944, 0.954, 0.795], 0.015),  # BGSLibrary
        ("sobs", [0.933, 0.949, 0.730], 0.03),  # CDnet's entry
    ],
)
def test_scores_match_other_programs(cdnet_scores, algorithm, theirs, allowed):
    assert f_on_three(cdnet_scores, algorithm) == pytest.approx(theirs, abs=allowed)


@pytest.mark.parametrize("algorithm", ["vibe", "kde", "pbas", "sc_sobs"])
def test_rivals_are_not_weakened(cdnet_scores, algorithm):
    assert f_on_three(cdnet_scores, algorithm)[:2].mean() >= 0.87


@pytest.mark.parametrize(
    ("algorithm", "mean"), [("dpgmm_plus", 0.8), pytest.param("dpgmm_net", 0.85, marks=pytest.mark.slow)]
)
def test_our_methods_on_the_sixteen_videos(algorithm, mean, real):
    # SuBSENSE's, as measured by `make bench ARGS=accuracy`; they take minutes to repeat.
    subsense = {
        "highway": 0.956, "pedestrians": 0.963, "traffic": 0.801, "canoe": 0.741, "CaVignal": 0.403, "Board": 0.584,
        "CAVIAR2": 0.882, "Foliage": 0.157, "office": 0.953, "fall": 0.850, "HighwayI": 0.559, "HallAndMonitor": 0.773,
        "Lobby": 0.766, "PETS2001": 0.595, "ClosePersonRGB": 0.577, "ClosePersonT": 0.823,
    }  # fmt: skip
    datasets = [
        {"use": "cdnet", "root": real("cdnet"), "sequences": THREE},
        {"use": "sbi", "root": real("sbi")},
        {"root": real("extra/canoe")},
        {"root": real("extra/CaVignal")},
        {"root": real("wider"), "first_frame": 0},
    ]
    scores = bgbench.evaluate(algorithm, datasets).set_index("sequence")["f_measure"]
    assert scores.mean() >= mean and (scores - pd.Series(subsense)).min(skipna=False) >= -0.05


@pytest.mark.parametrize("algorithm", ["dpgmm_plus", "dpgmm_net"])
def test_our_methods_after_ghosts_and_changes_of_light(algorithm, real):
    for name, frames in (("extra/CaVignal", "180-"), ("clips/TimeOfDay", None), ("clips/LightSwitch", None)):
        assert bgbench.evaluate(algorithm, "folder", root=real(name), frames=frames)["f_measure"].item() >= 0.7, name


def test_pawcs_agrees_with_bgslibrary(real):
    scores = bgbench.evaluate("pawcs", "cdnet", root=real("cdnet"), sequences=["pedestrians", "traffic"])
    assert scores.sort_values("sequence")["f_measure"].tolist() == pytest.approx([0.947, 0.827], abs=0.02)


@pytest.mark.parametrize("form", ["grey", "thermal", pytest.param("enlarged", marks=pytest.mark.slow)])
def test_highway_in_other_forms(form, real):
    highway = resolve_dataset("cdnet", {"root": real("cdnet/baseline/highway")}).open("highway")
    model, total, scored = bgbench.create("dpgmm"), np.zeros(6, int), highway.truth.numbers
    for number, image, _ in highway.footage.read(highway.footage.numbers):
        picture = Image.fromarray(image)
        if form == "enlarged":
            mask = model.apply(cv2.resize(image, (1920, 1080)))
            mask = mask[(4.5 * np.arange(240) + 2).astype(int), 3::6]
        else:
            grey = np.asarray(picture.convert("L"))
            mask = model.apply(
                np.dstack([grey] * 3) if form == "grey" else (7000 + grey * (2000 / 255)).astype(np.uint16)
            )
        total += Reference(highway.truth.read(number)).count(mask) if number in scored else 0
    assert f_measure(*total[:3]) >= 0.85


def test_waving_trees(real):
    scores = bgbench.evaluate(["dpgmm", "dpgmm_plus"], "wallflower", root=real("wallflower/WavingTrees"))
    assert (scores["tp"] + scores["fn"] == 5876).all() and (scores["f_measure"] >= 0.96).all()


@pytest.mark.parametrize(("name", "frames"), [("cdnet/baseline/pedestrians", None), ("extra/CaVignal", "180-")])
def test_mbgs_with_default_silhouettes(name, frames, real):
    assert bgbench.evaluate("mbgs", "folder", root=real(name), frames=frames)["f_measure"].item() >= 0.7


def test_another_programs_masks(real, cli):
    words = [
        "score",
        real("extra/course-masks"),
        f"dataset.root={real('cdnet')}",
        "dataset.sequences=[highway]",
        "pattern=test_A_*",
    ]
    assert "frames=1201-1400" in cli(*words, fails=True)
    cli(*words, "frames=1201-1400")
    row = bgbench.load_results().iloc[0]
    masks = np.array([Image.open(path) for path in sorted(real("extra/course-masks").glob("test_A_*"))]) > 0
    truths = sorted(real("cdnet/baseline/highway/groundtruth").glob("gt*.png"))[1200:1400]
    truth = np.array([Image.open(path).convert("L") for path in truths])
    expected = [(mask & kind).sum() for mask in (masks, ~masks) for kind in (truth == 255, truth <= 50)]
    assert row["frame_count"] == 200 and row[["tp", "fp", "fn", "tn"]].tolist() == expected


def test_folders_with_five_labels_and_without_foreground(real):
    assert bgbench.evaluate("vibe", "folder", root=real("extra/abandonedBox"))["shadow"].item() > 0
    scores = bgbench.evaluate("vibe", "folder", root=real("clips")).set_index("sequence")
    assert len(scores) == 4 and scores["f_measure"].isna().tolist() == (scores.index == "MovedObject").tolist()


def test_sbi_and_star_on_their_own_files(real):
    scores = bgbench.evaluate("vibe", "sbi", root=real("sbi")).set_index("sequence")
    for name, first in (("Board", 1), ("CAVIAR2", 0), ("Foliage", 0)):
        files = sorted(real(f"sbi/{name}/groundtruth").iterdir())[first:]
        levels = np.array([Image.open(file).convert("L") for file in files])
        row = scores.loc[name]
        assert (row["tp"] + row["fn"], row["fp"] + row["tn"]) == ((levels == 255).sum(), (levels == 0).sum())
    (row,) = bgbench.evaluate("vibe", {"use": "star", "scored_frames": 2}, root=real("extra/star-layout")).itertuples()
    assert (row.sequence, row.frames, row.tp + row.fn) == ("Lobby", "2245 2247", 689)


def test_segment_gives_a_mask_for_each_frame(real, cli, tmp_path):
    video = real("clips/ForegroundAperture/ForegroundAperture.mp4")
    cli("segment", video, "output=masks")
    assert len(list(tmp_path.glob("masks/*.png"))) == cv2.VideoCapture(str(video)).get(cv2.CAP_PROP_FRAME_COUNT)
