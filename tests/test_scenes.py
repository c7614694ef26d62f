"""What cameras and scenes do every day. Our own methods may neither go blind nor stay locked after it."""

import numpy as np
import pytest
from builders import f_of

import bgbench
from bgbench.datasets.synthetic.walks import experiments

WALK = experiments(0)["clear view"]
EMPTY = [WALK.picture(time) for time in range(-40, 0)]
TIMES = range(0, 100, 2)
WALKING, OUTLINES = [WALK.picture(time) for time in TIMES], [WALK.outline(WALK.movers[0], time) for time in TIMES]
pytestmark = pytest.mark.parametrize("name", ["dpgmm_plus", "dpgmm_net"])


def masks(name, frames, **settings):
    model = bgbench.create(name, **settings)
    return [model.apply(np.clip(frame, 0, 255).astype(np.uint8)) for frame in frames]


def grey(frame):
    return np.dstack([frame.mean(axis=2)] * 3)


def unchanged(frame):
    return frame


CHANGES = {
    "white balance": (unchanged, lambda frame: frame * np.array([0.8, 1, 1.25])),
    "more exposure": (unchanged, lambda frame: frame * 1.6),
    "less exposure": (lambda frame: frame * 1.6, lambda frame: frame * 0.6),
    "to colour": (grey, unchanged),
    "to infrared": (unchanged, lambda frame: 255 * (grey(frame) / 255) ** 0.7),
    "a lamp at one side": (unchanged, lambda frame: frame * np.linspace(0.5, 1.5, 320)[:, None]),
    "from darkness": (lambda frame: frame * 0.02, unchanged),
    "a cut": (lambda frame: frame[::-1, ::-1], unchanged),
}


@pytest.mark.parametrize("change", CHANGES)
def test_two_seconds_after_the_whole_frame_changes(name, change):
    before, after = CHANGES[change]
    found = masks(name, [*map(before, EMPTY * 2), *map(after, EMPTY + EMPTY[:10] + WALKING)])
    undisturbed = masks(name, map(after, EMPTY * 2 + WALKING))
    assert f_of(found[-40:], OUTLINES[-40:]) > max(f_of(undisturbed[-40:], OUTLINES[-40:]) - 0.05, 0.75)


def test_someone_who_stands_through_a_change_of_light_stays(name):
    frames = [*EMPTY * 2, *WALKING, *[WALKING[-1]] * 10, *[WALKING[-1] * np.array([0.55, 0.6, 0.7])] * 60]
    assert f_of(masks(name, frames)[-1], OUTLINES[-1]) > 0.8


def test_a_large_object_is_no_change_of_light(name):
    frames = [frame.copy() for frame in EMPTY]
    for time, frame in enumerate(frames):
        frame[20:220, 10 : min(20 + 10 * time, 190)] = (20, 20, 160)
    assert masks(name, [*EMPTY * 2, *frames])[-1][24:216, 14:186].mean() > 0.9


def test_someone_who_stands_for_a_minute_stays_foreground(name):
    rng = np.random.default_rng(0)
    standing = [WALKING[-1][130:230, 70:170] + rng.normal(0, 1.5, (100, 100, 3)) for _ in range(20)]
    frames = [frame[130:230, 70:170] for frame in EMPTY + WALKING] + standing * 90
    assert f_of(masks(name, frames)[-1], OUTLINES[-1][130:230, 70:170]) > 0.85
    assert not masks(name, frames[:500], absorb_seconds=3)[-1].any()


def animal(size, radii, floor, colour, frames):
    """An ellipse that wanders over a grey floor, from the middle of the video on."""
    rng, (y, x) = np.random.default_rng(1), np.ogrid[: size[0], : size[1]]
    ground = floor + rng.normal(0, 3, (size[0] // 4, size[1] // 4)).repeat(4, axis=0).repeat(4, axis=1)
    noise = rng.normal(0, 2, (5, *size)).astype(np.float32)
    for time in range(frames):
        across, down = (
            x - size[1] // 2 - round(50 * np.cos(time / 19)),
            y - size[0] // 2 - round(35 * np.sin(time / 13)),
        )
        truth = ((across / radii[0]) ** 2 + (down / radii[1]) ** 2 <= 1) & (time >= frames // 2)
        yield np.where(truth[..., None], colour, ground[..., None]) + noise[time % 5, ..., None], truth


@pytest.mark.parametrize(
    ("size", "radii", "floor", "colour"),
    [
        ((120, 160), (2, 1.5), 170, (50, 45, 40)),
        ((120, 160), (1.6, 4), 60, (220, 220, 210)),
        ((120, 160), (6, 8), 110, (40, 90, 200)),
        ((1080, 1920), (3, 2), 170, (50, 45, 40)),
    ],
    ids=["dark speck", "light speck", "as bright as the floor", "speck at 1080p"],
)
def test_small_things(name, size, radii, floor, colour):
    model, found, truths = bgbench.create(name), [], []
    middle = np.s_[size[0] // 2 - 60 : size[0] // 2 + 60, size[1] // 2 - 80 : size[1] // 2 + 80]
    for frame, truth in animal(size, radii, floor, colour, 120 if size[0] < 200 else 50):
        found.append(model.apply(frame.clip(0, 255).astype(np.uint8))[middle].copy())
        truths.append(truth[middle].copy())
    assert f_of(found, truths) > 0.7
