import struct

import numpy as np
import pytest
from builders import save, write_video
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from bgbench import BgbenchError
from bgbench.frames.footage import ImageFootage, VideoFootage
from bgbench.frames.images import read_frame
from bgbench.frames.intake import Intake
from bgbench.frames.selection import Selection, format_ranges
from bgbench.frames.video import probe_video
from bgbench.testing import moving_square

DISC = np.hypot(*(np.mgrid[:64, :64] - 32)) <= 15
VIDEO = moving_square(40, (48, 64))[0]


def decode_video(path):
    footage = VideoFootage.of(path)
    return (frame.image for frame in footage.read(footage.numbers))


@pytest.mark.parametrize("name", ["{}.png", "IMG_{:04d}.PNG", "cam2_{}_1080p.Bmp"])
def test_frames_come_in_numeric_order_without_strays(name, tmp_path):
    for number in range(1, 13):
        save(tmp_path / name.format(number), np.full((2, 2), number, np.uint8))
    for stray in ("Thumbs.db", ".DS_Store", "._1.png", "notes.txt", "ROI.bmp"):
        (tmp_path / stray).write_bytes(b"junk")
    footage = ImageFootage.of(tmp_path)
    assert [(frame.number, frame.image[0, 0]) for frame in footage.read(footage.numbers)] == [
        (n, n) for n in range(1, 13)
    ]


def test_gaps_and_doubles_are_named(tmp_path):
    for number in (10, 20, 30, 50, 60):
        save(tmp_path / f"f{number:03d}.png", DISC)
    with pytest.raises(BgbenchError, match=r"f040\.png"):
        ImageFootage.of(tmp_path)
    save(tmp_path / "g010.png", DISC)
    with pytest.raises(BgbenchError, match="both frame 10"):
        ImageFootage.of(tmp_path)


@pytest.mark.parametrize("suffix", ["png", "jpg", "bmp", "tif"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_an_empty_or_cut_off_image_is_named(suffix, kept, tmp_path):
    save(path := tmp_path / f"frame.{suffix}", VIDEO[0])
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(BgbenchError, match=f"frame.{suffix}"):
        read_frame(path)


def test_a_huge_image_is_refused_unread(tmp_path):
    Image.new("1", (9000, 9000)).save(tmp_path / "huge.png")
    with pytest.raises(BgbenchError, match="8192×8192"):
        read_frame(tmp_path / "huge.png")


def test_16_bits_survive_png_tiff_and_ffv1(tmp_path):
    deep = (7000 + 8 * VIDEO[..., 1].astype(int)).astype(np.uint16)
    for suffix in ("png", "tif"):
        save(tmp_path / f"deep.{suffix}", deep[0])
        assert np.array_equal(read_frame(tmp_path / f"deep.{suffix}"), deep[0])
    colour = deep[:1, ..., None].repeat(3, axis=3)
    assert np.array_equal(read_frame(write_video(tmp_path / "rgb.png", colour, "png", "rgb48be", "rgb48le")), colour[0])
    assert np.array_equal(
        list(decode_video(write_video(tmp_path / "deep.mkv", deep, "ffv1", "gray16le", "gray16le"))), deep
    )


def test_the_16_bit_window_recovers_from_a_black_start_and_then_holds():
    deep, intake = (7000 + 8 * VIDEO[..., 1].astype(int)).astype(np.uint16), Intake()
    intake(np.zeros_like(deep[0]))
    first = intake(deep[0])
    for frame in deep:
        intake(frame)
    assert np.ptp(first) > 60 and np.array_equal(intake(deep[0]), first)


@pytest.mark.parametrize(("suffix", "options"), [("mkv", {}), ("mp4", {"movflags": "faststart"}), ("avi", {})])
def test_whole_and_cut_off_videos(suffix, options, tmp_path):
    path = write_video(tmp_path / f"é (1):{suffix}.{suffix}", VIDEO, rate=25, **options)
    assert (probe_video(path).frames, probe_video(path).frame_rate, len(list(decode_video(path)))) == (40, 25, 40)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    assert probe_video(path).cut_off
    with pytest.raises(BgbenchError, match=r"damaged after [1-3]?\d frames"):
        list(decode_video(path))


def test_tags_in_any_encoding_and_a_percent_sign_in_the_name(tmp_path):
    path = write_video(tmp_path / "clip.avi", VIDEO)
    assert b"Lavf" in path.read_bytes()
    odd = tmp_path / "100%d.avi"
    odd.write_bytes(path.read_bytes().replace(b"Lavf", "Café".encode("latin-1")))
    assert np.array_equal(list(decode_video(odd)), list(decode_video(path)))


@pytest.mark.parametrize(
    ("matrix", "seen"),
    [
        ((0, 1, -1, 0), lambda stored: np.rot90(stored, -1)),  # a phone's quarter turn clockwise
        ((0, -1, 1, 0), np.rot90),
        ((-1, 0, 0, -1), lambda stored: np.rot90(stored, 2)),
        ((-1, 0, 0, 1), np.fliplr),
        ((1, 0, 0, -1), np.flipud),
        ((0, 1, 1, 0), lambda stored: stored.swapaxes(0, 1)),
    ],
)
def test_a_tag_that_turns_or_mirrors_a_video_is_obeyed(matrix, seen, tmp_path):
    path = write_video(tmp_path / "phone.mp4", VIDEO[:3])
    stored, data = next(decode_video(path)), bytearray(path.read_bytes())
    start, (a, b, c, d) = data.index(b"tkhd") + 44, (65536 * value for value in matrix)
    data[start : start + 20] = struct.pack(">5i", a, b, 0, c, d)
    path.write_bytes(data)
    assert np.array_equal(next(decode_video(path)), seen(stored))


@given(st.sets(st.integers(0, 60), min_size=1))
def test_ranges_survive_being_written_and_read(numbers):
    for written in (format_ranges(sorted(numbers)), list(numbers), str(sorted(numbers))):
        assert {n for n in range(-1, 62) if n in Selection.parse(written)} == numbers


def test_selections_as_people_type_them(tmp_path):
    (tmp_path / "list.txt").write_bytes(b"\xef\xbb\xbf3\r\n4\r\n\r\n9 - 11")
    assert str(Selection.parse(str(tmp_path / "list.txt"))) == str(Selection.parse("[3;4, 9..11]")) == "3-4 9-11"
    assert 10**9 in Selection.parse("900-") and str(Selection.parse("900-")) == "900-"
    for wrong in ("9-3", "", "missing.txt", "1.5"):
        with pytest.raises(BgbenchError, match="frames: cannot read"):
            Selection.parse(wrong)
    (tmp_path / "list.txt").write_text("3 4", "utf-16")
    with pytest.raises(BgbenchError, match="UTF-16"):
        Selection.parse(str(tmp_path / "list.txt"))
