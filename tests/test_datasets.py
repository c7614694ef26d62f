import functools
import http.server
import shutil
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest
from builders import COUNTS, Red, cdnet_video, counts, own_sequence, save
from hypothesis import given
from hypothesis import strategies as st

import bgbench
from bgbench.cli.main import main
from bgbench.datasets.cdnet import read_temporal_roi
from bgbench.datasets.registry import resolve_dataset
from bgbench.datasets.wallflower import read_script
from bgbench.settings import catalog
from bgbench.testing import check_dataset, moving_square

VIDEO, TRUTH = moving_square(40, (24, 36))
SMALL = {"width": 160, "training_frames": 6, "scored_frames": 36}
SCRIPT = "A test\n00000 - start\n\nTesting\n00005 - 19 Train (still)\n00019 - 00030 Run\n00030 Evaluate (done)"
text_files = st.tuples(
    st.sampled_from(["", "\ufeff"]), st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "\n", " \n\n"])
)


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
    own_sequence(data / "sbi/SBI2015/Candela_m1.10", VIDEO, TRUTH, "Candela_m1.10_{:06d}".format)
    for number, (frame, truth) in enumerate(zip(VIDEO, TRUTH, strict=True), 1):
        colours = truth[..., None] * np.uint8([255, 0, 0] if number < 36 else [255, 255, 255])
        colours[0] = 128
        save(data / f"lasiesta/I_SI_01/I_SI_01/I_SI_01-{number}.bmp", frame)
        save(data / f"lasiesta/I_SI_01/I_SI_01_GT/I_SI_01-GT_{number}.png", colours)
    (data / "sabs").symlink_to(exported)
    return data


@pytest.mark.parametrize("name", catalog.entries("dataset"))
def test_contract(name, roots):
    check_dataset(name, **(SMALL if name == "synthetic" else {}))


@pytest.mark.parametrize(
    ("name", "frames"), [("wallflower", [1]), ("star", [20, 20]), ("folder", [1]), ("sbi", [40]), ("lasiesta", [40])]
)
def test_frames_meet_their_own_truth(name, frames, roots):
    scores = bgbench.evaluate(Red, name)
    assert (
        scores["frame_count"].tolist() == frames and (scores["errors"] == 0).all() and (scores["similarity"] == 1).all()
    )


def test_lasiesta_leaves_out_grey_and_scores_stopped_objects_as_told(roots):
    found = {
        stopped: bgbench.evaluate(Red, {"use": "lasiesta", "stopped": stopped}).iloc[0][COUNTS].tolist()
        for stopped in ("foreground", "ignored", "background")
    }
    clear = 40 * 23 * 36 - 20 * 64
    assert found == {
        "foreground": [1280, 0, 0, clear],
        "ignored": [960, 0, 0, clear],
        "background": [960, 320, 0, clear],
    }
    assert bgbench.evaluate(Red, "folder", root=roots / "lasiesta").iloc[0][COUNTS].tolist() == found["foreground"]


@pytest.mark.parametrize(
    ("name", "video", "file"),
    [("cdnet", "baseline/highway", "input/in000001.jpg"), ("wallflower", "All/wavingtrees", "b00000.bmp")],
)
def test_a_second_video_of_one_name_is_named_unless_it_is_a_copy(name, video, file, roots):
    before = counts(bgbench.evaluate(Red, name))
    shutil.copytree(roots / name / video, roots / name / "again" / video)
    assert counts(bgbench.evaluate(Red, name)) == before
    save(roots / name / "again" / video / file, VIDEO[-1])
    with pytest.raises(bgbench.BgbenchError, match=r"Both .* and .*again.* differ"):
        bgbench.evaluate(Red, name)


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


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_utf16_text_is_named(encoding, tmp_path):
    (tmp_path / "text").write_text("1 20", encoding)
    with pytest.raises(bgbench.BgbenchError, match="UTF-16"):
        read_temporal_roi(tmp_path / "text")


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


@pytest.mark.parametrize("wrong", [798, 800, 803])
def test_sabs_stops_where_the_pictures_show_another_pairing(wrong, exported, cli):
    shifted = {"root": exported, "sequences": ["basic"], "challenges": {"basic": {"offset": wrong}}}
    with pytest.raises(bgbench.BgbenchError, match=r"Set dataset\.challenges\.basic\.offset=801"):
        resolve_dataset("sabs", shifted).open("basic")
    assert resolve_dataset("sabs", shifted | {"pair_by_pictures": False}).open("basic").truth.offset == wrong
    assert "the pictures confirm" in cli("data", "check", "sabs", f"dataset.root={exported}", "dataset.sequences=basic")


@pytest.mark.parametrize("speed", [1, 2, 4])
def test_a_trailing_shadow_does_not_move_the_sabs_pairing(speed, tmp_path):
    rng = np.random.default_rng(0)
    floor = 150 + rng.integers(-15, 15, (40, 300, 1)).repeat(3, axis=2)
    for number in range(1, 61):
        frame, truth, left = floor + rng.normal(0, 2, floor.shape), np.zeros((40, 300), bool), 20 + speed * number
        truth[10:30, left : left + 16] = True
        frame[16:30, left - 14 : left] *= 0.45
        frame[truth] = 170, 140, 120  # fainter than its shadow
        save(f"sabs/Test/Bootstrap/{number}.png", frame.astype(np.uint8)), save(f"sabs/GT/GT{number:04d}.png", truth)
    assert "confirm" in resolve_dataset("sabs", {"root": "sabs"}).open("bootstrap").readings["pairing"]


def test_sabs_archives_unpacked_side_by_side(exported):
    for archive, parts in {
        "SABS-Basic": ["Test/Basic", "Train/NoForegroundDay"],
        "SABS-Darkening": ["Test/Darkening", "Train/NoForegroundDay"],
        "SABS-GT": ["GT"],
    }.items():
        for part in parts:
            shutil.copytree(exported / "SABS" / part, Path("sabs", archive, "SABS", part))
    found = bgbench.evaluate("vibe", "sabs", root="sabs")
    assert found["sequence"].tolist() == ["basic", "darkening", "dynamic_background"]
    assert counts(found) == counts(bgbench.evaluate("vibe", "sabs", root=exported, sequences=found["sequence"]))
    shutil.rmtree("sabs/SABS-GT")
    with pytest.raises(bgbench.BgbenchError, match="no folder GT"):
        bgbench.evaluate("vibe", "sabs", root="sabs")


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


def test_fetching_star_says_where_its_truth_goes(server, cli, tmp_path):
    for number, frame in enumerate(VIDEO):
        save(tmp_path / f"star/Lobby/SwitchLight{number}.bmp", frame)
    shutil.make_archive(tmp_path / "site/Lobby", "zip", tmp_path / "star")
    fetch = ["data", "fetch", "star", server[-1], "dataset.sequences=[Lobby]"]
    assert str(tmp_path / "data/star/GroundTruth") in cli(*fetch, fails=True)
    for number in range(20, 40):
        save(f"data/star/GroundTruth/gt_new_SwitchLight{number}.bmp", TRUTH[number])
    assert "Now run" in cli(*fetch)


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
