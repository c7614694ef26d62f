"""Each mechanism of dpgmm_plus, on the fault that it is for: with it, and with it switched off."""

import numpy as np
from builders import f_of

import bgbench
from bgbench.datasets.synthetic.walks import experiments

WALK = experiments(0)["clear view"]
WALKER = WALK.movers[0]
EMPTY = [WALK.picture(time) for time in range(-40, 0)]


def last_mask(frames, **settings):
    model = bgbench.create("dpgmm_plus", **settings)
    return [model.apply(frame) for frame in frames][-1]


def standing(frames):
    rng, picture = np.random.default_rng(0), WALK.picture(60)
    noisy = [(picture + rng.normal(0, 1.5, picture.shape)).clip(0, 255).astype(np.uint8) for _ in range(10)]
    return [noisy[index % 10] for index in range(frames)]


def test_a_person_who_stands_for_30_seconds_stays_foreground():
    frames = [*EMPTY, *map(WALK.picture, range(60)), *standing(900)]
    assert f_of(last_mask(frames), WALK.outline(WALKER, 60)) > 0.85
    assert not last_mask(frames[:300], absorb_seconds=3).any()


def test_a_ghost_goes():
    frames = [*standing(100), *EMPTY]
    assert last_mask(frames).sum() < 20 < 300 < last_mask(frames, ghost_ratio=0).sum()


def with_boxes(frames, *boxes):
    """Each box is (left, top, width, height, colour)."""
    frames = [frame.copy() for frame in frames]
    for frame in frames:
        for left, top, width, height, colour in boxes:
            frame[top : top + height, left : left + width] = colour
    return frames


def test_moved_furniture_goes_and_a_new_parcel_stays():
    red, green, figure = (200, 20, 20), (20, 200, 20), (120, 60, 80, 150, (20, 20, 160))

    def scene(colour):
        before = with_boxes(EMPTY * 2, (150, 110, 10, 40, red))
        return [*before, *with_boxes(EMPTY[:8], figure), *with_boxes(EMPTY * 2, (145, 150, 44, 24, colour))]

    assert last_mask(scene(red)).sum() < 20 < 700 < last_mask(scene(red), furniture_seconds=0).sum()
    assert last_mask(scene(green)).sum() > 700


def test_a_standing_person_stays_foreground_after_something_large_has_passed():
    passing = with_boxes(standing(8), (0, 60, 220, 150, (20, 20, 160)))
    frames = [*EMPTY, *map(WALK.picture, range(60)), *standing(30), *passing, *standing(120)]
    assert f_of(last_mask(frames), WALK.outline(WALKER, 60)) > 0.85


def test_a_light_switch_starts_the_model_again():
    frames = [*(frame // 5 for frame in EMPTY * 3), *EMPTY[:10], *map(WALK.picture, range(20, 40))]
    truth = WALK.outline(WALKER, 39)
    assert f_of(last_mask(frames, restart=False), truth) < 0.2 < 0.85 < f_of(last_mask(frames), truth)


def test_light_that_halves_and_returns_leaves_no_mark():
    assert last_mask([*EMPTY * 2, *(frame // 2 for frame in EMPTY * 3), *EMPTY]).mean() < 0.01


def test_a_large_object_is_no_light_switch():
    covered = EMPTY[0].copy()
    covered[:, :170] = (20, 20, 160)
    assert last_mask([*EMPTY * 2, *[covered] * 20])[:, :168].mean() > 0.95


def test_shake_is_undone():
    frames = [*EMPTY * 2, np.roll(WALK.picture(60), (4, -5), (0, 1))]
    truth = np.roll(WALK.outline(WALKER, 60), (4, -5), (0, 1))
    assert f_of(last_mask(frames, shake_reach=0), truth) < 0.3 < 0.85 < f_of(last_mask(frames), truth)


def test_texture_reveals_camouflage():
    scores = bgbench.evaluate(
        ["dpgmm_plus", {"use": "dpgmm_plus", "texture_weight": 0}], "synthetic", sequences=["camouflage"]
    )
    assert scores["f_measure"][0] > scores["f_measure"][1] + 0.05
