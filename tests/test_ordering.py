"""Frames come in order of capture, whatever names the camera gave them."""

from datetime import datetime, timedelta
from itertools import accumulate
from pathlib import Path

import pytest
from builders import Red, own_sequence, save
from hypothesis import given
from hypothesis import strategies as st

import bgbench
from bgbench.frames.ordering import in_order
from bgbench.testing import moving_square

DATED = [
    "%Y-%m-%d_%H-%M-%S",
    "%Y%m%d%H%M%S",
    "cam2_%Y%m%d_%H%M%S",
    "%Y-%m-%dT%H.%M.%S.%fZ",
    "IMG_%Y%m%d_%H%M%S%f",
    "Shot %Y-%m-%d at %I.%M.%S %p",
    "%d-%b-%Y %Hh%Mm%Ss",
    "%d.%m.%Y %H:%M:%S",
    "%y%m%d_%H%M%S_cam1",
]
CLOCKS = ["%H-%M-%S", "%H%M%S", "t_%H_%M_%S_%f", "%Hh%Mm%Ss", "%H%M%S.%f"]
starts = st.sampled_from(
    [datetime(2023, 12, 31, 23, 59, 40), datetime(2024, 5, 31, 23, 59, 50), datetime(2024, 5, 17, 12, 59, 45)]
)
steps = st.lists(st.sampled_from([1, 1, 1, 2, 7, 61]), min_size=25, max_size=60)


def ordered(stems, order="auto"):
    images = in_order(Path("frames"), sorted(f"{stem}.png" for stem in stems), order)
    return [path.stem for path in images.values()]


@pytest.mark.parametrize("form", DATED + CLOCKS)
@given(starts, steps)
def test_times_are_in_order_across_noon_midnight_and_new_year(form, start, gaps):
    stems = [(start + timedelta(seconds=seconds)).strftime(form) for seconds in accumulate(gaps)]
    try:
        found = ordered(stems)
    except bgbench.BgbenchError as error:  # 231231 to 240101 is a day, or years backwards
        assert form.startswith("%y") and "dataset.order" in str(error)
        found = ordered(stems, form)
    assert found == stems


@pytest.mark.parametrize("form", ["{:.6f}", "{}", "rgb_{:.3f}s"])
@given(st.sampled_from([0, 9.5, 1305031102.975304]), steps)
def test_decimal_seconds_are_in_order(form, start, gaps):
    stems = [form.format(round(start + ticks / 30, 6)) for ticks in accumulate(gaps)]
    assert ordered(stems) == stems


@pytest.mark.parametrize(
    "form", ["{n}", "in{n:06d}", "m1.10_{n:04d}", "20240501_{n:04d}", "{n:05d}_{noise}", "f{noise}_{n}", "clip.{n}"]
)
@given(st.integers(0, 2400), st.integers(3, 130), st.sampled_from([1, 5]), st.randoms(use_true_random=True))
def test_a_counter_gives_the_numbers(form, first, count, step, random):
    numbers = range(first, first + count * step, step)
    noise = random.sample(range(10**5, 10**6), count)
    names = [form.format(n=n, noise=own) + ".png" for n, own in zip(numbers, noise, strict=True)]
    assert in_order(Path("frames"), sorted(names)).names == dict(zip(numbers, names, strict=True))


@pytest.mark.parametrize(
    "name",
    [
        lambda n: f"{1305031102 + n // 30}_{n % 30 * 33333333:09d}",
        lambda n: f"{n}_{datetime(2024, 1, 1, 23, 59, 30) + timedelta(seconds=n):%H-%M-%S}",
        lambda n: f"{7 * n // 60}m{7 * n % 60:02d}s",
    ],
)
def test_a_number_that_starts_again_is_not_taken_for_the_counter(name):
    stems = list(map(name, range(60)))
    assert ordered(stems) == stems


@pytest.mark.parametrize(
    ("stems", "words"),
    [
        ([f"cam{c}_{n:04d}" for c in (1, 2) for n in range(9)], "pattern such as"),
        ([f"cam{c}.{n:04d}" for c in (1, 2) for n in range(9)], "pattern such as"),
        ([f"{side}_2024-05-01_22-59-{n + 30}" for side in ("left", "right") for n in range(9)], "pattern such as"),
        (["01-05-2024_10-00-00", "02-05-2024_10-00-00", "01-06-2024_10-00-00"], "day first"),
        ([f"lap{(n + 30) // 60}x{(n + 30) % 60}" for n in range(60)], "two different orders"),
        (["01-00-00", "09-00-00", "15-00-00", "23-00-00"], "midnight"),
    ],
)
def test_names_that_leave_the_order_open_are_refused(stems, words):
    with pytest.raises(bgbench.BgbenchError, match=f"{words}.*dataset.order"):
        ordered(stems)
    assert sorted(ordered(stems, "name")) == sorted(stems)


@pytest.mark.parametrize(
    "name",
    [
        lambda n: f"{1305031102975 + 33 * n + 99 * (n > 25)}",
        lambda n: f"{datetime(2024, 5, 1, 23, 59, 30) + timedelta(seconds=n + 3 * (n > 25)):%H%M%S}",
        lambda n: f"{datetime(2024, 5, 1, 10, 0, 5) + timedelta(seconds=n + 3 * (n > 25)):%Y-%m-%d_%H-%M-%S}",
        lambda n: f"{40 * n + 80 * (n > 25):06d}ms",
        "face_mask_{}".format,
    ],
)
def test_gaps_in_time_are_not_lost_frames_and_sparse_truth_pairs_by_name(name, cli):
    video, truth = moving_square(40, (24, 36))
    for number, frame in enumerate(video):
        save(f"data/{name(number)}.png", frame)
    for number in (22, 31):
        save(f"data/{name(number)}_gt.png", truth[number]), save(f"theirs/{name(number)}.png", truth[number])
    assert [frame.tolist() for frame in bgbench.frames_of("folder", "data", root="data")] == video.tolist()
    row = bgbench.evaluate(Red, "folder", root="data").iloc[0]
    assert (row["tp"], row["errors"]) == (128, 0)
    cli("score", "theirs", "dataset=folder", "dataset.root=data")
    assert bgbench.load_results()["f_measure"].item() == 1


def test_a_gap_in_a_counter_can_be_declared():
    own_sequence("data", *moving_square(40, (24, 36)))
    Path("data/input/0030.png").unlink(), Path("data/groundtruth/0030.png").unlink()
    with pytest.raises(bgbench.BgbenchError, match=r"0030\.png.*dataset\.order=name"):
        bgbench.evaluate(Red, "folder", root="data")
    row = bgbench.evaluate(Red, {"order": "name"}, root="data").iloc[0]
    assert (row["frame_count"], row["errors"]) == (39, 0)
