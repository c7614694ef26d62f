"""The `folder` dataset: finding footage and truth, pairing them, and leaving nothing out in silence."""

import shutil
from pathlib import Path

import av
import numpy as np
import pytest
from builders import Red, counts, f_of, own_sequence, save, write_video
from PIL import Image

import bgbench
from bgbench.frames.turning import turned
from bgbench.testing import moving_square

VIDEO, TRUTH = moving_square(40, (24, 36))


def perfect(root="data", **settings):
    """Each sequence's number of scored frames, all of which must meet their own truth."""
    scores = bgbench.evaluate(Red, {"root": root, **settings})
    assert (scores["errors"] == 0).all() and scores["tp"].all()
    return scores.set_index("sequence")["frame_count"].to_dict()


def refused(words, root="data", **settings):
    with pytest.raises(bgbench.BgbenchError, match=words):
        bgbench.evaluate(Red, {"root": root, **settings})


def clip(path="data/walk.mkv", truth="data/gt", kept=range(40), first=0, **options):
    write_video(path, VIDEO, "ffv1", "bgr0", **options)
    for index in kept:
        save(f"{truth}/{index + first}.png", TRUTH[index])


@pytest.mark.parametrize(("first", "kept"), [(0, range(40)), (1, range(40)), (0, [0, 25]), (1, [25, 39])])
def test_truth_that_shows_where_it_counts_from(first, kept):
    clip(kept=kept, first=first)
    assert perfect() == {"data": len(kept)}


@pytest.mark.parametrize(("first", "kept"), [(0, [25, 33]), (1, [25, 33]), (1, range(39)), (0, range(1, 40))])
def test_truth_that_does_not_must_be_told(first, kept):
    clip(kept=kept, first=first)
    refused(r"dataset\.first_frame")
    assert perfect(first_frame=first) == {"data": len(kept)}


@pytest.mark.parametrize("output", ["data/masks", "data/gt", "data", "data/results"])
def test_our_own_output_is_neither_truth_nor_footage(output, cli):
    clip()
    cli("segment", "data/walk.mkv", f"output={output}", "algorithm=vibe", "overlay=true")
    assert perfect() == {"data": 40}
    for number in range(40):
        Path(f"data/gt/{number}.png").unlink()
    refused("No truth")


def test_two_places_for_truth_are_both_named():
    clip()
    shutil.copytree("data/gt", "data/labels")
    refused(r"Both .*gt.* and .*labels.*dataset\.truth")
    assert perfect(truth="data/labels") == {"data": 40}


def test_no_sequence_vanishes(caplog):
    for folder in ("north/cam1", "south/cam1", "east", "west"):
        own_sequence(f"data/{folder}", VIDEO, TRUTH)
    Path("data/west/groundtruth").rename("data/west/drawn")
    shutil.copytree("data/east/input", "data/east/depth")
    clip("data/loose.mkv", "data/gt")
    assert perfect().keys() == {"data", "north/cam1", "south/cam1", "east"}
    assert all(name in caplog.text for name in ("west", "cam1", "depth"))


def test_one_truth_folder_serves_one_sequence():
    clip("data/a.mkv"), clip("data/b.mkv")
    refused("cannot be the truth of several")
    assert perfect(sequences=["a"]) == perfect("data/a.mkv") == {"a": 40}
    shutil.rmtree("data/gt")
    clip("data/a.mkv", "truth/a"), clip("data/b.mkv", "truth/b", kept=[0, 30])
    assert perfect(truth="truth") == {"a": 40, "b": 2}


@pytest.mark.parametrize("root", ["", "JPEGImages/480p", "JPEGImages/480p/bear"])
def test_the_layout_of_davis(root):
    for name in ("bear", "dog"):
        for number, (frame, truth) in enumerate(zip(VIDEO, TRUTH, strict=True)):
            save(f"DAVIS/JPEGImages/480p/{name}/{number:05d}.png", frame)
            save(f"DAVIS/Annotations/480p/{name}/{number:05d}.png", truth)
    assert perfect(f"DAVIS/{root}") == ({"bear": 40} if "bear" in root else {"bear": 40, "dog": 40})


@pytest.mark.parametrize(
    ("kept", "frames", "whole"),
    [
        (range(10, 25), 40, False),
        (range(28, 40), 40, False),
        ([*range(10, 14), *range(36, 40)], 40, False),
        (range(10, 26, 3), 40, False),
        (range(10, 30), 30, False),
        (range(12, 40, 5), 40, True),
    ],
)
def test_truth_must_fill_its_stated_range(kept, frames, whole):
    own_sequence("data", VIDEO[:frames], TRUTH[:frames])
    for number in set(range(frames)) - set(kept):
        Path(f"data/groundtruth/{number:04d}.png").unlink()
    Path("data/temporalROI.txt").write_text("10 39")
    if not whole:
        refused(r"dataset\.sparse=true")
    assert perfect(sparse=not whole) == {"data": len(kept)}


def save_tagged(path, upright, tag):
    """Stores the pixels that Pillow turns into `upright`."""
    exif = Image.Exif()
    exif[0x0112] = tag
    save(path, np.ascontiguousarray(turned(upright, {6: 8, 8: 6}.get(tag, tag))), exif=exif)


@pytest.mark.parametrize("tag", range(2, 9))
@pytest.mark.parametrize("truth_is", ["tagged", "upright", "stored"])
def test_frames_truth_and_masks_are_turned_alike(tag, truth_is, cli):
    video, truth = np.roll(VIDEO[20:], -5, axis=1), np.roll(TRUTH[20:], -5, axis=1)
    for number in range(20):
        save_tagged(f"data/input/{number}.png", video[number], tag)
        save_tagged(path := f"data/gt/{number}.png", truth[number], 1 if truth_is == "upright" else tag)
        if truth_is != "tagged":
            save(path, np.asarray(Image.open(path)))
    assert np.array_equal(next(bgbench.frames_of("folder", "data", root="data", orientation="upright")), video[0])
    settled = "stored" if truth_is == "stored" and tag < 5 else "auto"  # a quarter turn shows in the size
    if settled != "auto":
        refused(r"dataset\.orientation=stored")
    assert perfect(orientation=settled) == {"data": 20}
    settings = f"dataset.orientation={settled}", f"orientation={settled}"
    cli("score", "data/gt", "dataset=folder", "dataset.root=data", *settings)
    assert bgbench.load_results()["f_measure"].item() == 1


@pytest.mark.parametrize("suffix", ["tif", "png", "gif", "webp"])
def test_a_stack_is_a_video_and_so_may_its_truth_be(suffix):
    Path("data").mkdir()
    first, *rest = map(Image.fromarray, VIDEO)
    first.save(f"data/cells.{suffix}", save_all=True, append_images=rest, lossless=True, duration=40)
    first, *rest = map(Image.fromarray, TRUTH)
    first.save("data/cells_mask.tif", save_all=True, append_images=rest)
    assert perfect() == {"data": 40}
    first.save("data/cells_mask.tif", save_all=True, append_images=rest[1:])
    refused("39 pages for 40 frames")


def test_a_16_bit_stack_keeps_its_depth():
    deep = (7000 + 8 * VIDEO[..., 1].astype(int)).astype(np.uint16)
    first, *rest = map(Image.fromarray, deep)
    save("stack/deep.tif", first, save_all=True, append_images=rest)
    own_sequence("files", deep, TRUTH), shutil.copytree("files/groundtruth", "stack/gt")
    stack, files = (list(bgbench.frames_of("folder", name, root=name)) for name in ("stack", "files"))
    assert np.array_equal(stack, files) and np.ptp(stack) > 100


class Rate(Red):
    def __init__(self, frame_rate, expected):
        assert frame_rate == expected


@pytest.mark.parametrize("rate", [12, 2000])
def test_a_video_keeps_its_own_frame_rate(rate, caplog):
    write_video("data/walk.mp4", VIDEO, rate=rate), save("data/gt/0.png", TRUTH[0])
    bgbench.evaluate(Rate, "folder", root="data", expected=rate)
    assert ("2000 frames a second" in caplog.text) == (rate == 2000)
    bgbench.evaluate([{"use": Rate, "expected": 50}, "dpgmm"], {"root": "data", "frame_rate": 50})


def test_a_header_that_gives_its_time_unit_for_the_rate(caplog):
    Path("data").mkdir(), save("data/gt/0.png", TRUTH[0])
    with av.open("data/walk.avi", "w") as container:
        stream = container.add_stream("mjpeg", rate=600, width=36, height=24, pix_fmt="yuvj420p")
        for number, image in enumerate(VIDEO):
            frame = av.VideoFrame.from_ndarray(image)
            frame.pts = 20 * number
            container.mux(stream.encode(frame))
    bgbench.evaluate(Rate, "folder", root="data", expected=30)
    assert "header states 600" in caplog.text


def thermal(blemish):
    rng, (y, x) = np.random.default_rng(0), np.mgrid[:72, :96]
    truth = np.zeros((110, 72, 96), bool)
    for number in range(50, 110):
        truth[number, 30:55, (left := 8 + 2 * number % 70) : left + 12] = True
    video = 7600 + 300 * np.sin(x / 9) + 200 * np.cos(y / 7) + 300 * truth + rng.normal(0, 8, truth.shape)
    match blemish:
        case "clock":
            video[:, :8, 2:40:2] = 65535
        case "border":
            video[:, :14] = video[:, -14:] = 16383
        case "hot pixels":
            video[:, rng.integers(0, 25, 60), rng.integers(0, 96, 60)] = rng.uniform(12000, 60000, 60)
        case "telemetry":
            video[:, :2] = rng.uniform(0, 65535, (2, 96))
        case "garbled" | "garbled first":
            video[20 * (blemish == "garbled")] = rng.uniform(0, 65535, (72, 96))
    return video.astype(np.uint16), truth


@pytest.mark.parametrize("blemish", ["clock", "border", "hot pixels", "telemetry", "garbled", "garbled first"])
def test_a_blemish_does_not_flatten_16_bits(blemish):
    video, truth = thermal(blemish)
    own_sequence("files", video, truth)
    write_video("video/v.mkv", video, "ffv1", "gray16le", "gray16le"), shutil.copytree("files/groundtruth", "video/gt")
    clean = np.ptp(next(iter(bgbench.create("vibe").intake(frame) for frame in thermal(None)[0]))[20:50])
    for root in ("files", "video"):
        frames = list(bgbench.frames_of("folder", root, root=root))
        assert 0.6 * clean < np.ptp(frames[30][26:50]) < 255
        assert bgbench.evaluate("dpgmm", "folder", root=root, frames="50-")["f_measure"].item() > 0.95
    model = bgbench.create("dpgmm")  # which cannot look ahead
    assert f_of([model.apply(frame) for frame in video][50:], truth[50:]) > 0.95


def test_16_bits_whose_level_jumps_keep_their_contrast():
    video, truth = thermal(None)
    video[55:] += 9000
    own_sequence("data", video, truth)
    frames = list(bgbench.frames_of("folder", "data", root="data"))
    assert min(np.ptp(frames[number]) for number in (0, 54, 55, 109)) > 150


def test_frames_of_two_depths_are_refused():
    own_sequence("data", VIDEO, TRUTH), save("data/input/0007.png", VIDEO[7, ..., 0].astype(np.uint16))
    refused(r"0007\.png.*one bit depth")


def test_check_prints_each_reading_and_draws_the_truth_and_results_keep_them(cli):
    clip(rate=25, first=1)
    printed = cli("data", "check", "folder", "dataset.root=data")
    picture = np.asarray(Image.open(printed.split("truth over frames: ")[1].strip()))
    assert (picture == (230, 159, 0)).all(axis=2).sum() > 1000
    scores = bgbench.evaluate(Red, "folder", root="data", output="out")
    readings = bgbench.Results("out").records[scores["key"].item()].facts["readings"]
    assert readings.keys() >= {"frames", "depth", "frame rate", "pairing", "labels", "scored"}
    assert all(f"{what}: {how}" in printed for what, how in readings.items())
    assert "first frame as 1" in readings["pairing"] and readings["frame rate"].startswith("25")


def test_a_stray_folder_of_frames_does_not_change_the_counts():
    own_sequence("data/a", VIDEO, TRUTH)
    before = counts(bgbench.evaluate(Red, "folder", root="data"))
    save("data/preview1.png", VIDEO[0]), save("data/a/input/ROI.png", VIDEO[0])
    assert counts(bgbench.evaluate(Red, "folder", root="data")) == before
