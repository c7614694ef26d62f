import itertools
import math

import numpy as np
import plain
import pytest
from builders import f_of
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

import bgbench
from bgbench.algorithms.dpgmm import pixel
from bgbench.algorithms.mrf import cpu as field_kernels
from bgbench.algorithms.mrf import node
from bgbench.algorithms.parts import evidence_map
from bgbench.kernels import maths
from bgbench.kernels.limit import thread_limit
from bgbench.kernels.threads import in_bands
from bgbench.testing import moving_square


@given(st.floats(-30, 30))
def test_fast_logarithm_and_power(power):
    assert maths.log2(np.float32(2**power)) == pytest.approx(power, abs=4e-5)
    assert maths.exp2(np.float32(power)) == pytest.approx(2**power, rel=2e-5)


def test_random_numbers_are_uniform_and_unrelated_between_frames():
    pixels = np.arange(20_000)
    first, second = (maths.uniform(maths.advance(maths.random_stream(maths.frame_key(0, f), pixels))) for f in (0, 1))
    assert stats.kstest(first, "uniform").pvalue > 0.01
    assert max(abs(np.corrcoef(first, second)[0, 1]), abs(np.corrcoef(first[1:], first[:-1])[0, 1])) < 0.03


@pytest.mark.parametrize("weight", [0.05, 1, 9, 128])
def test_density_is_scipys_student_t_up_to_its_constant(weight):
    mean, scatter, x = np.float32([[0.4, 0.5, 0.6], [0.01, 0.002, 0.004], [0.41, 0.495, 0.61]])
    mixture = np.float32([weight, *mean, *scatter]).reshape(1, 1, 7, 1)
    scene = pixel.Scene(mean, scatter, np.float32(1), False)
    _, height, stretch = pixel.component_terms(mixture, 0, pixel.Place(0, 0, 1), x, scene)
    ours = height * maths.exp2(pixel.log2_falloff(np.float32(weight), stretch)) / weight
    n = 1 + weight
    theirs = stats.t.pdf(x, n, mean, np.sqrt((n + 1) / n**2 * scatter)).prod()
    constant = math.exp(special.gammaln((n + 1) / 2) - special.gammaln(n / 2)) / math.sqrt(n * math.pi)
    assert ours * (constant * math.sqrt(2 * math.pi)) ** 3 == pytest.approx(theirs, rel=1e-3)


@given(st.lists(st.floats(0, 1), min_size=5, max_size=5))
def test_equation_17_is_the_variance_over_the_pixel(values):
    x, north, east, south, west = values

    def moment(power):
        planes = itertools.product((north, south), (east, west))
        return sum(
            integrate.dblquad(lambda u, v, a=a, b=b: (x + (a - x) * u + (b - x) * v) ** power, 0, 0.5, 0, 0.5)[0]
            for a, b in planes
        )

    rules = pixel.Rules(*[1] * 7)
    assert pixel.shake_variance(x, (north, east, south, west), rules) == pytest.approx(
        moment(2) - moment(1) ** 2, abs=1e-6
    )


@pytest.mark.parametrize(("grey", "slots"), [(False, 8), (False, 2), (True, 8)])
def test_kernel_agrees_with_the_plain_model(grey, slots):
    video, _ = moving_square(45, (6, 16))
    video[::3, :, :5] //= 2  # a second mode
    video[1::7, :, 3:8] = video[1::7, :, 3:8, ::-1]  # and a third
    video = video[..., 1:2].repeat(3, axis=3) if grey else video
    ours = bgbench.create(
        "dpgmm_no_post", seed=3, confidence_cap=12, component_cap=slots, lighting=False, rest_frames=1
    )
    theirs = plain.DPGMM(3, 12, slots, grey)
    for frame in video:
        ours.apply(frame)
        np.testing.assert_allclose(ours.evidence, theirs.log_odds(frame), atol=0.01)
    assert grey or ours.mixture_count().max() > 1


@pytest.mark.parametrize("grey", [False, True])
def test_resting_agrees_with_the_plain_model(grey):
    video, _ = moving_square(90, (6, 16))
    video[40:60:3, 2:4, :5] //= 2
    video = video[..., 1:2].repeat(3, axis=3) if grey else video
    ours = bgbench.create("dpgmm_no_post", seed=3, lighting=False, rest_frames=4, sd_mult=0.6)
    theirs = plain.RestingDPGMM(3, 128, 8, grey, 4)
    for frame in video[[*range(60)] * 3]:
        ours.apply(frame)
        np.testing.assert_allclose(ours.evidence, theirs.log_odds(frame), atol=0.1)
    assert 100 < theirs.rested < 0.75 * 6 * 180


@pytest.mark.parametrize("frame_rate", [10, 30, 60])
def test_resting_learns_what_the_paper_learns_under_drifting_light(frame_rate):
    rng = np.random.default_rng(0)
    wall, light = rng.uniform(90, 110, (48, 64, 3)), np.linspace(1, 1.6, 400) + 0.03 * (np.arange(400) % 2)
    models = [bgbench.create("dpgmm", frame_rate=frame_rate, rest_frames=frames) for frames in (1, 8)]
    for gain in light:
        frame = rng.normal(wall * gain, 2).astype(np.uint8)
        assert not np.any([model.apply(frame) for model in models])
    exact, resting = (model.model.mixture.used()[0].mean(axis=(0, 2)) for model in models)
    assert [model.model.mixture.sketches.any() for model in models] == [False, True]
    assert resting == pytest.approx(exact, rel=0.02)
    assert np.abs(models[1].background() - wall * light[-1]).mean() < 1
    assert 0 < np.abs(models[0].evidence - models[1].evidence).mean() < 0.3


@pytest.mark.parametrize("gain", [0.25, 0.4, 0.5])
def test_a_large_change_of_light_is_followed_there_and_back(gain):
    video, truth = moving_square(200)
    bright, model = (video * 1.5).clip(max=255), bgbench.create("dpgmm")
    bright[100:150] *= gain
    masks = np.array([model.apply(frame) for frame in bright.astype(np.uint8)])
    assert masks[100:180].mean() < 0.01 and (masks[180:] == truth[180:]).mean() > 0.98


def test_a_red_thing_as_bright_as_its_grey_floor_is_found():
    video, model = np.random.default_rng(0).normal(100, 2, (90, 120, 160, 1)).repeat(3, axis=3), bgbench.create("dpgmm")
    truth = np.zeros((90, 120, 160), bool)
    for step in range(30):
        truth[60 + step, 50:62, 4 * step : 4 * step + 12] = True
    video[truth] += 100, -50, -50
    video[:, :8, :8] = 50, 50, 200  # a logo, which has been there all along
    masks = np.array([model.apply(frame) for frame in video.astype(np.uint8)])
    assert masks[truth].mean() > 0.9 and masks[30:][~truth[30:]].mean() < 0.001


def test_lighting_follows_a_global_gain():
    video, _ = moving_square(100)
    shares = {}
    for lighting in (True, False):
        model = bgbench.create("dpgmm_no_post", lighting=lighting, sd_mult=0)
        for frame in video[:79]:
            model.apply(frame)
        shares[lighting] = model.apply((video[79] * 1.3).astype(np.uint8)).mean()
        assert model.model.mixture.scene[6] == pytest.approx(1.3 if lighting else 1, abs=0.02)
    assert shares[True] < 0.02 < 0.9 < shares[False]


def test_background_mixture_count_and_components():
    video, _ = moving_square(120)
    video = video[:100]
    wall = video.mean(axis=0)
    video[12::2, :10] = (200, 40, 40)
    model = bgbench.create("dpgmm")
    for frame in video:
        model.apply(frame)
    assert np.abs(model.background()[12:] - wall[12:]).mean() < 1.5
    assert np.median(model.mixture_count()[:9]) == 2 and np.median(model.mixture_count()[12:]) == 1
    assert model.probability().max() < 0.5
    slots = model.components(x=5, y=30)
    assert np.abs(slots["rgb"][slots["weight"].argmax()] - wall[30, 5]).max() < 4


def test_a_camera_that_turns_grey_needs_no_restart():
    video, truth = moving_square(300)
    video[0] = 0
    video[100:] = video[100:].mean(axis=3, keepdims=True)
    model = bgbench.create("dpgmm")
    assert f_of([model.apply(frame) for frame in video][-20:], truth[-20:]) > 0.95


def test_grey_footage_that_turns_to_colour_needs_no_restart():
    video, truth = moving_square(320)
    video[:200] = video[:200].mean(axis=3, keepdims=True)
    model = bgbench.create("dpgmm")
    assert f_of([model.apply(frame) for frame in video][-20:], truth[-20:]) > 0.95


def noisy_scene(height, width, seed):
    rng = np.random.default_rng(seed)
    frame = moving_square(20, (height, width), seed)[0][10]
    frame.flags.writeable = False
    evidence = evidence_map(height, width)
    evidence[:] = rng.normal(5, 2, evidence.shape)
    evidence[height // 4 : height * 3 // 4, width // 3 : width * 2 // 3] -= 7 + seed
    return frame, evidence


@pytest.mark.parametrize("size", [(1, 1), (9, 50), (67, 131), (261, 277)])
@pytest.mark.parametrize("tile_evidence", [0, 2])
def test_field_agrees_with_the_plain_solver(size, tile_evidence):
    refiner = bgbench.create("dpgmm", tile_evidence=tile_evidence).refiner
    refiner.start(*size)
    for seed in (0, 1):  # the second meets tiles that the first left open
        frame, evidence = noisy_scene(*size, seed)
        beliefs = plain.field_beliefs(frame, evidence[:, : size[1]].astype(float), tile_evidence)
        clear = np.abs(beliefs) > 0.5  # int16 costs round
        assert (refiner.refine(frame, evidence, True) != (beliefs < 0))[clear].mean() <= 0.0005 and clear.mean() > 0.95


@given(st.integers(0, 2**32), st.booleans())
def test_belief_propagation_finds_the_best_labels_of_a_chain(seed, vertical):
    rng, length = np.random.default_rng(seed), 9
    data, links = rng.integers(-340, 340, length), rng.integers(0, 300, length - 1)
    height, width = (length, 1) if vertical else (1, length)
    costs = np.zeros((height, node.FIELDS, 32), np.int16)
    chain = costs[:, :, 0].T if vertical else costs[0, :, :length]
    back, forth = (node.UP, node.DOWN) if vertical else (node.LEFT, node.RIGHT)
    chain[node.DATA], chain[back, 1:], chain[forth, :-1] = data, links, links
    mask, nothing = np.zeros((height, 16), np.uint8), np.zeros((height, 4, 16), np.int16)
    tiles = np.ones((2, 1), np.uint8)
    in_bands(field_kernels.propagate, (height, width), costs, tiles, 0, width, length, nothing, nothing, mask)

    def energy(labels):
        return data @ labels + links @ (np.diff(labels) != 0)

    energies = sorted(energy(np.array(labels)) for labels in itertools.product((0, 1), repeat=length))
    assert energy(mask[:, :width].ravel().astype(int)) == energies[0] or energies[0] == energies[1]


def test_field_does_not_depend_on_where_bands_meet(helpers_at_work):
    frame, evidence = noisy_scene(520, 530, 0)
    refiner = bgbench.create("dpgmm", tile_evidence=0).refiner
    refiner.start(520, 530)
    masks = []
    for threads in (1, 2, 5):
        with thread_limit(threads):
            masks.append(refiner.refine(frame, evidence, True))
    assert {1, 2} <= set(helpers_at_work)
    assert masks[0].any() and np.array_equal(masks[0], masks[1]) and np.array_equal(masks[0], masks[2])
