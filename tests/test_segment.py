"""`bgbench segment`: whole videos are whole, damage is said, and nobody's files are lost."""

import shutil
from pathlib import Path

import av
import numpy as np
import pytest
from builders import Red, save, write_video
from PIL import Image

import bgbench
from bgbench.datasets.synthetic.walks import experiments
from bgbench.frames.video import probe_video
from bgbench.testing import moving_square

VIDEO, TRUTH = moving_square(40, (48, 64))
QUICK = "output=out", "algorithm=vibe"


def written():
    return {str(path.relative_to("out")): path.read_bytes() for path in Path("out").glob("[!.]*") if path.is_file()}


def encode(path, first_pts=0, audio_seconds=0):
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 30, {"crf": "12", "g": "10", "bf": "0"}, width=64, height=48)
        sound = container.add_stream("aac", 8000, layout="mono") if audio_seconds else None
        for number, image in enumerate(VIDEO):
            frame = av.VideoFrame.from_ndarray(image)
            frame.pts = first_pts + number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if sound:
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * audio_seconds), "f4"), "fltp", "mono")
            silence.sample_rate, silence.pts = 8000, 0
            container.mux([*sound.encode(silence), *sound.encode()])
    return Path(path)


def test_masks_and_extras(cli):
    video = write_video(Path("clip.mkv"), VIDEO, rate=25)
    assert "rate: 25" in cli("segment", video, "output=out", "overlay=true", "probability=true", "background=true")
    masks = [np.asarray(Image.open(path)) for path in sorted(Path("out").glob("bin*.png"))]
    assert len(masks) == len(list(Path("out/probability").iterdir())) == 40 and (masks[-1] > 0)[TRUTH[-1]].mean() > 0.7
    assert probe_video(Path("out/overlay.mp4")) == probe_video(video)
    assert np.median(np.abs(np.asarray(Image.open("out/background.png")) - VIDEO[0].astype(int))) < 5


@pytest.mark.parametrize(
    ("name", "options", "frames"),
    [("a.mp4", {"first_pts": -15}, 25), ("a.mkv", {"audio_seconds": 5}, 40), ("a.mp4", {"audio_seconds": 5}, 40)],
)
def test_a_whole_video_is_not_called_damaged(name, options, frames, cli):
    assert "damage" not in cli("segment", encode(name, **options), *QUICK) and len(written()) == frames


def without_a_packet(path):
    data = path.read_bytes()
    cut = next(at for at in range(len(data) // 376 * 188, len(data), 188) if data[at + 1 : at + 3] == b"\x01\x00")
    path.write_bytes(data[:cut] + data[cut + 188 :])
    return path


def test_segment_goes_on_after_a_lost_packet_and_across_joined_clips(cli):
    Path("joined.ts").write_bytes(2 * encode("a.ts").read_bytes())
    cli("segment", "joined.ts", *QUICK)
    assert len(written()) == 80
    assert "damaged near frame" in cli("segment", without_a_packet(Path("a.ts")), *QUICK) and len(written()) >= 39


def test_a_damaged_video_is_scored_only_if_its_truth_shows_that_no_frame_was_lost():
    Path("data").mkdir(), without_a_packet(encode("data/a.ts"))
    save("data/gt/0.png", TRUTH[0]), save("data/gt/38.png", TRUTH[38])
    with pytest.raises(bgbench.BgbenchError, match="may not pair"):
        bgbench.evaluate(Red, "folder", root="data")
    for number, truth in enumerate(TRUTH):
        save(f"data/gt/{number}.png", truth)
    assert bgbench.evaluate(Red, "folder", root="data")["frame_count"].item() == 40


def test_a_cut_off_video_keeps_its_masks_unless_that_would_cost_earlier_ones(cli):
    whole = encode("whole.mkv")
    Path("cut.mkv").write_bytes(whole.read_bytes()[: whole.stat().st_size * 3 // 4])
    message = cli("segment", "cut.mkv", *QUICK, fails=True)
    assert 0 < len(written()) < 40 and f"breaks after {len(written())} frames" in message
    cli("segment", whole, *QUICK)
    before = written()
    assert "earlier output is unchanged" in cli("segment", "cut.mkv", *QUICK, "seed=1", fails=True)
    assert written() == before and len(before) == 40 and not list(Path("out/.bgbench").glob("delivery-*"))


def test_a_second_run_replaces_all_of_its_own_files_and_no_others(cli):
    cli("segment", encode("long.mkv"), "output=out", "overlay=true", "probability=true", "background=true")
    theirs = {"bin000030_fixed_v2.png", "bin000999.png", "notes.txt"}
    for name in theirs:
        shutil.copy("out/bin000030.png", f"out/{name}")
    cli("segment", write_video("short.mkv", VIDEO[:5]), *QUICK)
    assert {path.name for path in Path("out").glob("[!.]*")} == theirs | {f"bin{n:06d}.png" for n in range(5)}


@pytest.mark.parametrize(
    ("name", "words"), [("bin000003.png", "has been changed"), ("bin000020.png", "not written by")]
)
def test_a_mask_that_a_person_made_or_mended_stops_a_second_run(name, words, cli):
    cli("segment", write_video("short.mkv", VIDEO[:5]), *QUICK)
    save(f"out/{name}", TRUTH[30])
    before = written()
    assert words in cli("segment", encode("long.mkv"), *QUICK, fails=True) and written() == before


def test_output_from_before_manifests_is_replaced(cli):
    Path("out/.bgbench").mkdir(parents=True)
    for name in (".bgbench/bin%5B0-9%5D%2A%5B0-9%5D%2Epng", ".bgbench/overlay%2Emp4", "overlay.mp4"):
        Path("out", name).touch()
    save("out/bin000077.png", TRUTH[0]), save("out/bin000077_v2.png", TRUTH[0])
    cli("segment", write_video("short.mkv", VIDEO[:2]), *QUICK)
    assert written().keys() == {"bin000000.png", "bin000001.png", "bin000077_v2.png"}


def test_tracks_are_as_trackeval_wants_them(cli):
    write_video("walk.mkv", list(experiments(0)["clear view"].pictures())[:90])
    cli("segment", "walk.mkv", "output=out", "algorithm=mbgs")
    tracks = np.loadtxt("out/tracks.csv", delimiter=",")
    silhouettes = np.loadtxt("out/track_silhouettes.csv", delimiter=",", skiprows=1)
    assert len(tracks) > 10 and tracks.shape[1] == 10 and (tracks[:, 7:] == -1).all()
    assert np.array_equal(silhouettes[:, :2], tracks[:, :2]) and len(set(silhouettes[:, 2])) > 3
