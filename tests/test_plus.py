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


def test_a_standing_person_stays_foreground_after_something_large_has_passed():
    passing = with_boxes(standing(8), (0, 60, 220, 150, (20, 20, 160)))
    frames = [*EMPTY, *map(WALK.picture, range(60)), *standing(30), *passing, *standing(120)]
    assert f_of(last_mask(frames), WALK.outline(WALKER, 60)) > 0.85


def test_a_lamp_of_another_colour_renews_the_model():
    frames = [*(frame // np.uint8([2, 3, 6]) for frame in EMPTY * 3), *EMPTY[:10], *map(WALK.picture, range(20, 40))]
    truth = WALK.outline(WALKER, 39)
    assert f_of(last_mask(frames, restart=False), truth) < 0.2 < 0.85 < f_of(last_mask(frames), truth)


def test_shake_is_undone():
    frames = [*EMPTY * 2, np.roll(WALK.picture(60), (4, -5), (0, 1))]
    truth = np.roll(WALK.outline(WALKER, 60), (4, -5), (0, 1))
    assert f_of(last_mask(frames, shake_reach=0), truth) < 0.3 < 0.85 < f_of(last_mask(frames), truth)


def test_what_is_never_still_is_held_for_a_bounded_time():
    rng, frames = np.random.default_rng(0), [*EMPTY * 2]
    for time in range(400):
        frames += with_boxes([EMPTY[time % 40]], (96, 96, 48, 48, [(200, 30, 30), (30, 30, 110)][rng.integers(2)]))
    assert last_mask(frames, absorb_seconds=2).sum() < 200 < 2000 < last_mask(frames).sum()


def test_restless_places_need_more_evidence():
    rng, frames = np.random.default_rng(0), [frame.copy() for frame in EMPTY * 8]
    for frame in frames:
        for top, left in rng.integers(60, 120, (12, 2)):
            frame[top : top + 2, left : left + 2] = rng.integers(256, size=3)
    calm, restless = np.s_[150:210, 60:120], np.s_[64:116, 64:116]
    for weight, least, most in ((0, -0.1, 0.1), (3, 0.5, 10)):
        model = bgbench.create("dpgmm_plus", unrest_weight=weight)
        for frame in frames:
            model.apply(frame)
        doubt = model.model.cells[1].repeat(8, axis=0).repeat(8, axis=1)
        assert least < doubt[restless].mean() < most and doubt[calm].max() < 0.1


def test_the_first_frame_is_trusted():
    frames, truth = [EMPTY[0], WALK.picture(60)], WALK.outline(WALKER, 60)
    assert f_of(last_mask(frames), truth) > f_of(last_mask(frames, trust_first_frame=False), truth) + 0.1


def test_a_noisy_first_frame_is_not():
    assert bgbench.evaluate("dpgmm_plus", "synthetic", sequences=["noisy_night"])["f_measure"].item() > 0.7


def test_texture_reveals_camouflage():
    scores = bgbench.evaluate(
        ["dpgmm_plus", {"use": "dpgmm_plus", "texture_weight": 0}], "synthetic", sequences=["camouflage"]
    )
    assert scores["f_measure"][0] > scores["f_measure"][1] + 0.05
