"""Each rival against its slow, plain twin."""

from copy import deepcopy

import numpy as np
import plain_rivals as plain
import pytest
from scipy import ndimage

import bgbench
from bgbench.algorithms.rivals import feedback, pbas
from bgbench.algorithms.rivals.pawcs_words import LAST
from bgbench.testing import moving_square

HEIGHT, WIDTH = 8, 32
PIXELS = list(np.ndindex(HEIGHT, WIDTH))


def restless_video(frames):
    """A floor with texture at one end, a flickering patch, and a passing block with its shadow."""
    rng = np.random.default_rng(0)
    floor = np.array([150, 110, 70]) + rng.normal(0, 45, (HEIGHT, WIDTH, 1)) * (np.arange(WIDTH) > 18)[:, None]
    video = floor.clip(30, 240) + rng.normal(0, 2, (frames, HEIGHT, WIDTH, 3))
    video[:, :3, 4:9] += rng.normal(0, 30, (frames, 3, 5, 3))
    for time in range(10, frames):
        left = time % 40
        video[time, 1:, max(left - 5, 0) : left] *= 0.78
        video[time, 1:, left : left + 6] += (-90, 20, 130) if time < 120 else (60, 90, -50)
    return video.clip(1, 255).astype(np.uint8)


def steps(name, frames, checked, **settings):
    """For each of the last frames: it, the model's state before it, the model after it, and its raw mask."""
    algorithm = bgbench.create(name, **settings)
    for time, frame in enumerate(restless_video(frames)):
        before = deepcopy(algorithm.model.snapshot()) if time >= frames - checked else None
        algorithm.apply(frame)
        if before:
            yield frame.astype(int), before, algorithm.model, algorithm.evidence < 0


def by_pixel(samples):
    """From [slot, block, field, lane] to [y, x, slot, field]."""
    return samples.transpose(1, 3, 0, 2).reshape(HEIGHT, WIDTH, *samples.shape[::2]).astype(int)


def labels_by(rule):
    return np.array([rule(y, x) for y, x in PIXELS]).reshape(HEIGHT, WIDTH)


def test_vibe():
    writes = chances = 0
    for frame, before, model, raw in steps("vibe", 90, 50):
        old, new = by_pixel(before["values"]), by_pixel(model.values)
        assert np.array_equal(raw, labels_by(lambda y, x: plain.vibe(frame[y, x], old[y, x])))  # noqa: B023
        for y, x, slot in np.argwhere((old != new).any(axis=3)):
            near = np.s_[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2]
            assert new[y, x, slot].tolist() in frame[near][~raw[near]].tolist()
            writes += 1
        chances += 2 * np.count_nonzero(~raw)
    assert writes / chances == pytest.approx(1 / 8, rel=0.15)


def test_kde():
    for frame, before, model, raw in steps("kde", 135, 4, min_sigma=2):
        samples, sigmas = (
            by_pixel(before["values"]),
            1 / before["sharpness"].transpose(0, 2, 1).reshape(HEIGHT, WIDTH, 3),
        )
        odds = labels_by(lambda y, x: plain.kde_odds(frame[y, x], samples[y, x], sigmas[y, x]))  # noqa: B023
        assert raw.any() and np.array_equal(raw, odds < 1)
        np.testing.assert_allclose(model.evidence[odds > 0.1], np.log(odds[odds > 0.1].clip(max=100)), atol=0.01)
        measured = np.flatnonzero((model.sharpness != before["sharpness"]).any(axis=(1, 2)))
        for block in measured:
            expected = [plain.kde_sigmas(model.values[:, block, :, lane], 2) for lane in range(16)]
            np.testing.assert_allclose(1 / model.sharpness[block].T, expected, rtol=1e-5)


@pytest.mark.parametrize(("name", "darkest", "coherence"), [("sobs", 0.7, 0), ("sc_sobs", 1, 2)])
def test_sobs(name, darkest, coherence):
    video, model = restless_video(36), bgbench.create(name, calibration_frames=8, refiner="threshold")
    expected = np.array(list(plain.sobs(video, 8, darkest, coherence)))
    assert expected.mean() > 0.05 and np.mean([model.apply(frame) for frame in video] == expected) > 0.998


def check_feedback(before, model, y, x, foreground, distance, rates, steps, periods):
    old, new = before["controls"][y, :, x].astype(float), model.controls[y, :, x]
    means = old[feedback.DISTANCE :][:2] + np.array(rates) * (distance - old[feedback.DISTANCE :][:2])
    np.testing.assert_allclose(new[feedback.DISTANCE :][:2], means, atol=1e-4)
    expected = plain.feedback(*old[:3], means, foreground, *before["history"][:, y, x], steps, periods)
    np.testing.assert_allclose(new[:3], expected, rtol=1e-3)


def test_subsense():
    for frame, before, model, raw in steps("subsense", 134, 3):
        samples = by_pixel(before["values"])
        assert raw.any()
        for y, x in PIXELS:
            factor, unstable = before["controls"][y, [feedback.FACTOR, feedback.UNSTABLE], x].tolist()
            foreground, distance = plain.subsense(frame, y, x, samples[y, x], factor, unstable, before["shift"])
            assert raw[y, x] == foreground
            calming = 0.025 if before["history"][0, y, x] else 0.05 if model.controls[y, feedback.UNSTABLE, x] else 0.1
            check_feedback(before, model, y, x, foreground, distance, (1 / 25, 1 / 100), (1, calming), (4, 512))


def test_pawcs():
    algorithm, video = bgbench.create("pawcs"), restless_video(24)
    model, marked = algorithm.model, 0
    for time, frame in enumerate(video):
        if time >= 21:
            before, twin = deepcopy(model.snapshot()), deepcopy(model)
            raw = twin.observe(frame, True) < 0  # without the neighbours' updates, which come with the mask
            looks, times, after = (by_pixel(a.swapaxes(0, 1)) for a in (model.looks, model.times, twin.times))
            for y, x in PIXELS:
                shared = list(zip(model.global_words.astype(int), model.maps[y // 2, :, x // 2], strict=True))
                controls = before["controls"][y, [feedback.FACTOR, feedback.UNSTABLE], x].tolist()
                given = looks[y, x], times[y, x], shared, *controls, model.shift, time
                labels, distance, matches = plain.pawcs(frame.astype(int), y, x, *given)
                assert raw[y, x] in labels and matches <= (after[y, x, :, LAST] == time).sum() <= matches + 1
                check_feedback(before, twin, y, x, raw[y, x], distance, (1 / 12, 1 / (time + 1)), (2, 0.2), (1, 256))
            marked += raw.sum()
        algorithm.apply(frame)
    assert marked > 50


def test_pbas():
    for frame, before, model, raw in steps("pbas", 60, 3):
        expected = np.zeros((HEIGHT, WIDTH), bool)
        for c, name in enumerate(["red", "green", "blue"]):
            (levels, gradients), samples, failures = plain.pbas_features(frame[..., c]), by_pixel(before[name]), []
            for y, x in PIXELS:
                threshold, period, _ = before["controls"][c, y, :, x]
                usual_gradient, new = before["usual_gradients"][c], model.controls[c, y, :, x]
                foreground, failed = plain.pbas(levels[y, x], gradients[y, x], samples[y, x], threshold, usual_gradient)
                expected[y, x] |= foreground
                failures += failed
                assert new[:2] == pytest.approx(plain.pbas_feedback(threshold, period, new[pbas.DISTANCE], foreground))
            assert model.usual_gradients[c] == pytest.approx(max(np.mean(failures), 20), rel=1e-4)
            written = by_pixel(getattr(model, name))
            for y, x, slot in np.argwhere((written != samples).any(axis=3)):
                assert written[y, x, slot].tolist() == [levels[y, x], gradients[y, x]]
        assert raw.any() and np.array_equal(raw, expected)


@pytest.mark.parametrize("dims", [False, True], ids=["steady", "after a change of light"])
def test_li(dims):
    video, algorithm = restless_video(70), bgbench.create("li")
    video[40:] //= 1 + dims
    masks, raw = zip(*((algorithm.apply(frame), algorithm.evidence < 0) for frame in video), strict=True)
    expected = np.array(list(plain.li(video, masks)))
    assert expected.mean() > 0.05 and np.mean(raw == expected) > 0.999


def test_lis_post_processing():
    raw, refiner = np.random.default_rng(0).random((60, 64)) > 0.27, bgbench.create("li", min_box=40).refiner
    opened = ndimage.grey_opening(raw.view(np.uint8), 3, mode="nearest")
    labels, _ = ndimage.label(ndimage.grey_closing(opened, 3, mode="nearest"), np.ones((3, 3)))
    large = [number for number, box in enumerate(ndimage.find_objects(labels), 1) if labels[box].size >= 40]
    found = refiner.refine(np.zeros((60, 64, 3), np.uint8), np.where(raw, -8, 8).astype(np.float32), True)
    assert 0 < len(large) < labels.max() and np.array_equal(found, ndimage.binary_fill_holes(np.isin(labels, large)))


def test_prost():
    video, algorithm = moving_square(80, (120, 160))[0], bgbench.create("prost")
    for frame in video[:-1]:
        algorithm.apply(frame)
    model = algorithm.model
    basis, weights = model.basis.transpose(0, 2, 1).reshape(-1, 15).astype(float), model.weights.ravel().copy()
    picture = ndimage.gaussian_filter(
        (video[-1] - video.mean(axis=0)) / 255, 0.5, mode="nearest", radius=2, axes=(0, 1)
    )
    mask, turned = plain.prost(picture.ravel(), basis, weights, 0.005 * 0.02 ** (79 / 200))
    assert mask.any() and np.mean(algorithm.apply(video[-1]) == mask) > 0.9995
    found = model.basis.transpose(0, 2, 1).reshape(-1, 15)
    assert np.linalg.norm(found - turned) < 0.05 * np.linalg.norm(turned - basis)
    np.testing.assert_allclose(found.T @ found, np.eye(15), atol=1e-3)


def test_subsense_halves_its_whole_frame_gap_for_grey():
    def restarts(channels):
        model, floor = bgbench.create("subsense"), np.full((240, 320, 3), 90, np.uint8) + np.uint8(channels)
        return any((model.apply(floor + np.uint8(45 * (time >= 110))), model.model.cooldown)[1] for time in range(170))

    assert restarts((0, 20, 40)) and not restarts((0, 0, 0))
