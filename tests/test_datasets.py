import functools
import http.server
import shutil
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest
from builders import cdnet_video, counts, save, write_video
from hypothesis import given
from hypothesis import strategies as st

import bgbench
from bgbench import catalog
from bgbench.cli.main import main
from bgbench.datasets.cdnet import read_temporal_roi
from bgbench.datasets.registry import resolve_dataset
from bgbench.datasets.wallflower import read_script
from bgbench.testing import check_dataset, moving_square

VIDEO, TRUTH = moving_square(40, (24, 36))
SMALL = {"width": 160, "training_frames": 6, "scored_frames": 36}
SCRIPT = "A test\n00000 - start\n\nTesting\n00005 - 19 Train (still)\n00019 - 00030 Run\n00030 Evaluate (done)"
text_files = st.tuples(
    st.sampled_from(["", "\ufeff"]), st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "\n", " \n\n"])
)


class Red:
    """Finds the square by its colour, and so needs no learning."""

    def apply(self, frame):
        return frame[..., 0] > 170


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    main(["data", "export", f"output={folder}", *(f"dataset.{key}={value}" for key, value in SMALL.items())])
    return folder


@pytest.fixture
def roots(tmp_path, cdnet, exported):
    data = cdnet.parent
    for number, frame in enumerate(VIDEO):
        save(data / f"wallflower/All/wavingtrees/b{number:05d}.bmp", frame)
        save(data / f"folder/frames/input/{number + 7}.png", frame)
        for folder, stem, shift in (("Hall", "airport", 1000), ("Escalator/Escalator", "Escalator", 1010)):
            save(data / f"star/{folder}/airport{number + shift}.bmp", frame)
            if number >= 20:
                save(data / f"star/GroundTruth/gt_new_{stem}{number + shift}.bmp", np.dstack([TRUTH[number]] * 3))
    save(data / "wallflower/All/wavingtrees/hand_segmented_00030.BMP", TRUTH[30])
    (data / "wallflower/All/wavingtrees/script.txt").write_text(SCRIPT)
    save(data / "folder/frames/groundtruth/gt37.png", TRUTH[30])
    (data / "folder/frames").rename(data / "folder/mine")
    (data / "sabs").symlink_to(exported)
    return data


@pytest.mark.parametrize("name", catalog.entries("dataset"))
def test_contract(name, roots):
    check_dataset(name, **(SMALL if name == "synthetic" else {}))


@pytest.mark.parametrize(("name", "frames"), [("wallflower", [1]), ("star", [20, 20]), ("folder", [1])])
def test_frames_meet_their_own_truth(name, frames, roots):
    scores = bgbench.evaluate(Red, name)
    assert (
        scores["frame_count"].tolist() == frames and (scores["errors"] == 0).all() and (scores["similarity"] == 1).all()
    )


def test_wallflower_feeds_the_scripted_frames_once_and_ends_training(roots):
    events = []

    class Spy(Red):
        def apply(self, frame):
            events.append(next(n for n, known in enumerate(VIDEO) if np.array_equal(frame, known)))
            return super().apply(frame)

        def end_training(self):
            events.append("end")

    bgbench.evaluate(Spy, "wallflower")
    assert events == [*range(5, 20), "end", *range(20, 31)]


@given(text_files, st.integers(1, 9999), st.integers(0, 9999), st.sampled_from([" ", "\t", ",", "\n"]))
def test_text_files_as_people_save_them(tmp_path_factory, form, first, more, gap):
    mark, newline, ending = form
    path = tmp_path_factory.getbasetemp() / "text"
    path.write_text(f"{mark}{first}{gap}{first + more}{ending}", "utf-8", newline=newline)
    assert read_temporal_roi(path) == range(first, first + more + 1)
    path.write_text(mark + SCRIPT + ending, "utf-8", newline=newline)
    assert read_script(path) == (range(5, 20), range(20, 31))


@given(st.binary(max_size=30))
def test_junk_text_gives_a_message(tmp_path_factory, junk):
    (path := tmp_path_factory.getbasetemp() / "junk").write_bytes(b"x" + junk)
    for read in (read_temporal_roi, read_script):
        with pytest.raises(bgbench.BgbenchError, match="junk"):
            read(path)


def test_cdnet_years_nesting_and_case(tmp_path):
    root = tmp_path / "copy"
    (
        cdnet_video(root / "dataset2014/dataset/BASELINE/Highway"),
        cdnet_video(root / "dataset2014/dataset/PTZ/continuousPan"),
    )
    assert resolve_dataset("cdnet", {"root": root}).present() == {"highway": "baseline", "continuousPan": "PTZ"}
    for year, present, listed in ((2012, 1, 31), (2014, 2, 53), (None, 2, 53)):
        source = resolve_dataset("cdnet", {"root": root, "year": year})
        assert (len(source.present()), sum(map(len, source.protocol.videos.values()))) == (present, listed)


def test_the_synthetic_scenes_score_the_same_through_the_sabs_adapter(exported):
    rendered = bgbench.evaluate("stauffer_grimson", {"use": "synthetic", **SMALL})
    assert len(rendered) == 9 and counts(bgbench.evaluate("stauffer_grimson", "sabs", root=exported)) == counts(
        rendered
    )


def test_sabs_pairing_is_taken_from_the_pictures(exported, cli):
    shifted = {"root": exported, "sequences": ["basic"], "challenges": {"basic": {"offset": 800}}}
    assert resolve_dataset("sabs", shifted).open("basic").truth.offset == 801
    check = ["data", "check", "sabs", f"dataset.root={exported}", "dataset.sequences=[basic]"]
    assert "basic: ok" in cli(*check)
    cli(*check, "dataset.challenges.basic.offset=802", fails=True)
    assert "Set dataset.challenges.basic.offset=801" in cli.printed


def test_table2_sets_sabs_beside_published_rows_but_never_the_stand_in(exported, cli):
    printed = cli("reproduce", "table2", f"dataset.root={exported}", "output=real")
    assert "Maddalena (published)" in printed and "stand-in" not in printed
    printed = cli("reproduce", "table2", *(f"dataset.{key}={value}" for key, value in SMALL.items()))
    assert "stand-in" in printed and "(published)" not in printed and "data fetch sabs" in printed
    assert all(row in printed for row in ("dpgmm_con_com", "vibe", "sobs", "kde", "opencv_mog2"))
    assert all(Path(f"results/table2.{suffix}").stat().st_size > 500 for suffix in ("csv", "md", "tex", "png"))


def test_partial_datasets_compare_only_like_with_like(roots, cli):
    printed = cli("reproduce", "table4")
    ours, published = printed.split("Published: ")
    assert "3 of 31 videos" in ours and "(published)" not in ours and ".7763" in published
    cli("tune", "dataset=star", "per_sequence=true", "trials=3")
    beside = cli("reproduce", "table3").split("Published rows are from")[0]
    assert "Culibrk (published)" in beside and "tuned on test per sequence" in beside and "mean" not in beside
    assert "total" in cli("reproduce", "wallflower")


@pytest.mark.parametrize(
    ("first", "kept"), [(0, range(40)), (1, range(40)), (0, [25, 33])], ids=["from 0", "from 1", "sparse"]
)
def test_a_video_pairs_with_numbered_truth(first, kept, tmp_path):
    write_video(tmp_path / "own/clip.mkv", VIDEO, "ffv1", "bgr0")
    for index in kept:
        save(tmp_path / f"own/gt/{index + first}.png", TRUTH[index])
    row = bgbench.evaluate(Red, "folder", root=tmp_path / "own").iloc[0]
    assert (row["frame_count"], row["errors"]) == (len(kept), 0)


@pytest.mark.parametrize("dataset", ["cdnet", "folder"])
@pytest.mark.parametrize("damage", ["missing", "empty", "cut", "resized"])
@pytest.mark.parametrize("file", ["input/in000030.jpg", "groundtruth/gt000030.png"])
def test_a_damaged_file_is_named_and_gives_no_score(dataset, damage, file, cdnet, cli):
    path = cdnet / "baseline/highway" / file
    if damage == "resized":
        save(path, np.zeros((9, 9), np.uint8))
    else:
        path.unlink() if damage == "missing" else path.write_bytes(path.read_bytes()[: 60 * (damage == "cut")])
    where = [f"dataset={dataset}", f"dataset.root={cdnet / 'baseline/highway'}"]
    assert path.name in cli("run", *where, fails=True)
    assert bgbench.load_results("results").empty
    cli("data", "check", *where, fails=True)
    assert path.name in cli.printed


def test_check_compares_official_totals(cdnet, cli):
    cli("data", "check", fails=True)
    assert "official totals are 5,457,989 and 86,654,469" in cli.printed
    assert "3 of 31 videos" in cli("data", "list")


@pytest.fixture
def server(tmp_path):
    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

    cdnet_video(tmp_path / "source/highway")
    shutil.make_archive(tmp_path / "site/baseline/highway", "zip", tmp_path / "source")
    with http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Quiet, directory=tmp_path / "site")) as site:
        threading.Thread(target=site.serve_forever, args=(0.02,)).start()
        yield ["data", "fetch", "cdnet", f"dataset.download.base=http://127.0.0.1:{site.server_port}/"]
        site.shutdown()


def test_fetch(server, cli):
    assert "Fetched 1" in cli(*server, "dataset.sequences=[highway]")
    assert Path("data/cdnet/baseline/highway/temporalROI.txt").exists()
    assert "Fetched 0" in cli(*server, "dataset.sequences=[highway]")
    assert "microsoft.com" in cli("data", "fetch", "wallflower")


@pytest.mark.parametrize("fault", ["absent", "cut", "escaping"])
def test_a_failed_fetch_leaves_nothing(fault, server, cli, tmp_path):
    archive = tmp_path / "site/baseline/office.zip"
    if fault == "cut":
        archive.write_bytes(archive.with_stem("highway").read_bytes()[:9000])
    if fault == "escaping":
        with zipfile.ZipFile(archive, "w") as file:
            file.writestr("../../../../escaped.txt", "x")
    assert "office.zip" in cli(*server, "dataset.sequences=[office]", fails=True)
    assert not list((tmp_path / "data/cdnet").iterdir()) and not list(tmp_path.rglob("escaped.txt"))
