"""Events, boxes and clips from `bgbench segment`, and the sources that are files."""

import tracemalloc
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pytest
from builders import passing, save, write_video
from PIL import Image
from scipy import ndimage

from bgbench.algorithms.regions import boxes_and_areas
from bgbench.frames.footage import VideoFootage
from bgbench.frames.video import probe_video

EVENTS = "output=out", "events=true", "masks=false"
RED = "algorithm=custom", "algorithm._target_=builders.Red"


def crossing(start, stop, top=10, backwards=False):
    def path(index):
        share = (index - start) / (stop - 1 - start)
        return (84 * (1 - share if backwards else share), top) if start <= index < stop else None

    return path


def spans():
    return pd.read_csv("out/events.csv")[["start_frame", "end_frame"]].to_numpy().tolist()


def test_events_boxes_and_clips_of_two_visits(cli):
    video, truth = passing(crossing(40, 70), crossing(130, 160, top=30), frames=200)
    assert "Found 2 events" in cli("segment", write_video("a.mp4", video, rate=25), *EVENTS, "boxes=true", "clips=true")
    events, boxes = pd.read_csv("out/events.csv"), pd.read_csv("out/boxes.csv")
    assert spans() == [[40, 69], [130, 159]] and events["objects"].tolist() == [1, 1]
    assert events[["start_seconds", "end_seconds"]].to_numpy().tolist() == [[1.6, 2.76], [5.2, 6.36]]
    assert events["peak_area"].between(120, 200).all() and not list(Path("out").glob("bin*"))
    assert boxes.groupby("id")["frame"].agg(["min", "max"]).to_numpy().tolist() == spans()
    for box in boxes.itertuples():
        rows, columns = ndimage.find_objects(truth[box.frame].astype(int))[0]
        assert np.allclose([box.left, box.top, box.width, box.height], [columns.start, rows.start, 12, 12], atol=3)
    assert all(abs(probe_video(Path("out", clip)).frames - (25 + 30 + 25)) <= 2 for clip in events["clip"])
    assert len(list(Path("out/clips").iterdir())) == 2 and Image.open("out/activity.png").width == 1000


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ([], [[10, 59], [100, 109]]),
        (["gap_seconds=0.2"], [[10, 29], [40, 59], [100, 109]]),
        (["gap_seconds=2"], [[10, 109]]),
        (["min_seconds=0.5"], [[10, 59]]),
        (["min_area=200"], []),
        (["frames=45-103"], [[45, 59]]),
        (["frames=[0-25,40-59]"], [[10, 25], [40, 59]]),
        (["roi=low.png"], [[100, 109]]),
    ],
)
def test_the_rules_of_an_event(settings, expected, cli):
    video, _ = passing(lambda i: crossing(10, 30)(i) or crossing(40, 60)(i) or crossing(100, 110, top=30)(i))
    save("low.png", np.mgrid[:48, :96][0] > 25)
    cli("segment", write_video("a.mkv", video, "ffv1", "bgr0"), *EVENTS, *RED, *settings)
    assert spans() == expected


@pytest.mark.parametrize("algorithm", ["dpgmm_net", "dpgmm", "vibe"])
@pytest.mark.parametrize("change", ["none", "switch", "lamp", "cut", "fade"])
def test_an_empty_scene_has_no_event(change, algorithm, cli):
    video = passing(frames=160)[0].astype(float)
    if change == "switch":
        video[60:110] *= 0.3
    elif change == "lamp":
        video[60:] *= 1 + 0.9 * np.exp(-np.square(np.arange(96) / 30))[:, None]
    elif change == "cut":
        video[60:] = passing(frames=100, seed=5)[0][..., ::-1]
    elif change == "fade":
        video *= np.interp(np.arange(160), [60, 75], [1, 0.35])[:, None, None, None]
    source = write_video("a.mp4", video.clip(0, 255).astype(np.uint8))
    cli("segment", source, *EVENTS, "clips=true", f"algorithm={algorithm}")
    assert Path("out/events.csv").read_text().count("\n") == 1 and not list(Path("out").glob("clips/*"))


def test_a_slow_object_is_an_event_and_one_that_has_stopped_is_over(cli):
    video, _ = passing(lambda i: (min(i, 150) // 10, 10) if i >= 10 else None, frames=300)
    cli("segment", write_video("a.mkv", video, "ffv1", "bgr0"), *EVENTS, *RED, "still_seconds=2")
    ((start, end),) = spans()
    assert start == 10 and 200 <= end <= 215


def test_two_objects_that_cross_keep_their_ids(cli):
    video, _ = passing(crossing(10, 90), crossing(10, 90, top=14, backwards=True))
    cli("segment", write_video("a.mkv", video, "ffv1", "bgr0"), *EVENTS, *RED, "boxes=true")
    tracks = pd.read_csv("out/boxes.csv").groupby("id")["left"].agg(["first", "last"])
    assert sorted(tracks.to_numpy().tolist()) == [[0, 84], [84, 0]] and pd.read_csv("out/events.csv").objects[0] == 2


def test_boxes_are_scipys():
    mask = np.random.default_rng(0).random((40, 50)) > 0.7
    regions, _ = ndimage.label(mask, np.ones((3, 3)))
    edges, areas = boxes_and_areas(mask)
    assert edges.tolist() == [[x.start, y.start, x.stop, y.stop] for y, x in ndimage.find_objects(regions)]
    assert areas.tolist() == np.bincount(regions.ravel())[1:].tolist()


@pytest.mark.parametrize("frames", ["0-", "1100-"])
def test_times_are_the_videos_own(frames, cli):
    video, _ = passing(crossing(20, 40), frames=50)
    stamps = np.cumsum([7000] + [40] * 600 + [100] * 549)  # a camera that slows down at dusk
    with av.open("a.mkv", "w") as container:
        stream = container.add_stream("libx264", 25, {"crf": "12"}, width=96, height=48)
        stream.codec_context.time_base = Fraction(1, 1000)
        for stamp, image in zip(stamps, [video[0]] * 1100 + list(video), strict=True):
            frame = av.VideoFrame.from_ndarray(image)
            frame.pts, frame.time_base = int(stamp), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    cli("segment", "a.mkv", *EVENTS, *RED, f"frames={frames}")
    (event,) = pd.read_csv("out/events.csv").itertuples()
    assert (event.start_seconds, event.end_seconds) == pytest.approx((stamps[[1120, 1139]] - 7000) / 1000)


def test_images_are_timed_by_their_names(cli):
    for index, frame in enumerate(passing(crossing(3, 6), frames=12)[0]):
        save(f"trap/2026-03-01_10-{5 * index:02d}-00.png", frame)
    cli("segment", "trap", *EVENTS, *RED)
    (event,) = pd.read_csv("out/events.csv").itertuples()
    assert (event.start_seconds, event.end_seconds, event.file) == (900, 1500, "2026-03-01_10-15-00.png")


def test_a_folder_of_clips_is_one_stream(cli):
    video, _ = passing(crossing(50, 100))
    for name, part in zip(["=9", "=10", "=11"], np.split(video, 3), strict=True):
        write_video(f"clips/{name}.mkv", part, "ffv1", "bgr0", rate=20)
    cli("segment", write_video("whole.mkv", video, "ffv1", "bgr0", rate=20), "output=whole", "algorithm=dpgmm")
    assert "120 frames in 3 clips" in cli("segment", "clips", "output=out", "events=true", "algorithm=dpgmm")
    assert all(path.read_bytes() == Path("out", path.name).read_bytes() for path in Path("whole").glob("bin*"))
    (event,) = pd.read_csv("out/events.csv").itertuples()
    assert event[1:5] == (50, 99, 2.5, 4.95) and (event.file, event.file_seconds) == ("'=10.mkv", 0.5)


def test_chosen_frames_have_the_masks_of_a_whole_run(cli):
    source = write_video("a.mp4", passing(crossing(50, 100))[0])
    cli("segment", source, "output=whole", "algorithm=dpgmm")
    cli("segment", source, "output=out", "algorithm=dpgmm", "frames=70-72")
    masks = sorted(Path("out").glob("bin*"))
    assert [path.name for path in masks] == ["bin000070.png", "bin000071.png", "bin000072.png"]
    assert all(path.read_bytes() == Path("whole", path.name).read_bytes() for path in masks)


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("roi=small.png", "small.png is 5×4, but the frames are 96×48"),
        ("roi=black.png", "has no white"),
        ("roi=none.png", "does not exist"),
        ("frames=500-", "holds none of the frames, which are 0-9"),
        ("gap_seconds=-1", "gap_seconds must be a number from 0 up"),
        ("events=false", "nothing to write"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(setting, words, cli):
    save("small.png", np.ones((4, 5), bool)), save("black.png", np.zeros((48, 96), bool))
    assert words in cli("segment", write_video("a.mp4", passing(frames=10)[0]), *EVENTS, *RED, setting, fails=True)
    assert not list(Path("out").glob("[!.]*"))


def test_memory_does_not_grow_with_the_video(cli):
    loop, peaks = passing(crossing(10, 30), frames=100)[0][:, :32], []
    for repeats in (1, 4, 28):
        source = write_video(f"{repeats}.mp4", list(loop) * repeats)
        tracemalloc.start()
        cli("segment", source, f"output=out{repeats}", "events=true", "boxes=true", *RED)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 1_500_000  # a few batches of frames, which threads may or may not hold at the peak


def test_the_events_of_pedestrians_are_its_people(real, cli):
    folder = real("cdnet/baseline/pedestrians")
    cli("segment", folder, *EVENTS)
    numbers = np.arange(300, 1100)
    people = np.array([255 in np.asarray(Image.open(folder / f"groundtruth/gt{n:06d}.png")) for n in numbers])
    covered = np.any([(start <= numbers) & (numbers <= end) for start, end in spans()], axis=0)
    assert covered[people].mean() >= 0.95 and covered[~people].mean() <= 0.05


def test_a_real_light_switch_in_an_empty_room_is_no_event(real, cli):
    frames = [frame.image for frame in VideoFootage.of(real("clips/LightSwitch/LightSwitch.mp4")).read(range(1200))]
    cli("segment", write_video("a.mp4", frames[500:700] + frames[1000:1200] + frames[500:700], rate=15), *EVENTS)
    assert spans() == []
