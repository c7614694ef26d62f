"""What every built-in algorithm must do."""

import json
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import plain
import pytest
from builders import f_of
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage

import bgbench
from bgbench.algorithms import morphology, regions
from bgbench.datasets.synthetic.walks import experiments
from bgbench.kernels.limit import thread_limit
from bgbench.settings import catalog
from bgbench.storage.archive import read_archive, write_archive
from bgbench.testing import check_algorithm, moving_square

ALL = [name for name in catalog.entries("algorithm") if name not in ("custom", "command", "two_pass")]
OURS = [name for name in ALL if not name.startswith("opencv")]
BLURRING = ("pawcs", "pbas", "prost")  # their models mix neighbouring pixels
VIDEO, TRUTH = moving_square()
masks_2d = arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=40), elements=st.booleans(), fill=st.nothing())


def masks(name, frames, **settings):
    model = bgbench.create(name, **settings)
    return np.array([model.apply(frame) for frame in frames])


@pytest.fixture(scope="module")
def street():
    return list(experiments(0)["shadow"].pictures())[:112]


@pytest.mark.parametrize("name", [name for name in [*ALL, "two_pass"] if name != "mbgs"])
def test_contract(name):
    check_algorithm(name, least_f=0.8)


def test_mbgs_keeps_the_contract_but_for_the_square_since_that_is_no_person():
    with pytest.raises(AssertionError, match=r"F is 0\.00 on a bright square"):
        check_algorithm("mbgs")


@pytest.mark.parametrize("name", [name for name in ALL if name != "mbgs"])
def test_grey_and_narrow_16_bit_frames_keep_their_quality(name):
    grey = VIDEO[..., 1]
    plain_form = masks(name, grey)
    assert f_of(plain_form[-20:], TRUTH[-20:]) > 0.8
    assert np.array_equal(masks(name, grey[..., None]), plain_form)
    assert np.array_equal(masks(name, grey[..., None].repeat(3, axis=3)), plain_form)
    thermal = (7000 + grey * (2000 / 255)).astype(np.uint16)
    assert f_of(masks(name, thermal)[-20:], TRUTH[-20:]) > f_of(plain_form[-20:], TRUTH[-20:]) - 0.03


@pytest.mark.parametrize("name", ALL)
def test_other_forms_of_a_frame_give_the_same_masks(name):
    video = VIDEO[-40:, :, :50].copy()
    frozen = video.copy()
    frozen.flags.writeable = False
    alpha = np.concatenate([video, video[..., :1]], axis=3)
    expected = masks(name, video)
    for form in (
        video[..., ::-1].copy()[..., ::-1],
        np.asfortranarray(video),
        frozen,
        alpha,
        video / 255,
        video.astype(int),
    ):
        assert np.array_equal(masks(name, form), expected)
    assert video.flags.writeable


@pytest.mark.parametrize("name", OURS)
@pytest.mark.parametrize("size", [(1, 1), (1, 40), (40, 1), (3, 17)])
def test_tiny_frames(name, size):
    found = masks(name, moving_square(30, size)[0])
    assert found.shape == (30, *size) and found.dtype == bool


@pytest.mark.parametrize("name", OURS)
def test_black_and_frozen_pictures_stay_finite_and_empty(name):
    for frame in (np.zeros((16, 16, 3), np.uint8), VIDEO[0, :16, :16]):
        model = bgbench.create(name)
        assert not any([model.apply(frame) for _ in range(1500)][-1].ravel())
        for array in model.model.snapshot().values():
            size = np.abs(array[array != 0]) if array.dtype == np.float32 else np.ones(1)
            assert np.isfinite(array).all() and (size > 1e-30).all()  # no denormals, which slow processors down


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (np.zeros((48, 71, 3), np.uint8), "71×48.*70×48"),
        (np.full((48, 70), np.nan), "NaN"),
        (np.full((48, 70), 200.0), r"0\.\.1"),
        (np.zeros((3, 48, 70), np.uint8), "shape"),
        (np.zeros((2, 9000), np.uint8), "8192"),
        (None, "shape"),
    ],
)
def test_bad_frames_are_refused_before_any_kernel(frame, words):
    model = bgbench.create("dpgmm")
    model.apply(VIDEO[0])
    with pytest.raises(bgbench.BgbenchError, match=words):
        model.apply(frame)


def test_a_model_larger_than_memory_is_refused(monkeypatch):
    monkeypatch.setattr("bgbench.algorithms.pipeline._memory", lambda: 1e9)
    with pytest.raises(bgbench.BgbenchError, match=r"limit is this machine's 1\.0 GB"):
        bgbench.create("subsense").apply(np.zeros((2000, 2000), np.uint8))


@pytest.mark.parametrize(
    ("name", "settings", "words"),
    [
        ("dpgm", {}, "Did you mean dpgmm"),
        ("dpgmm", {"confidance_cap": 3}, "Did you mean confidence_cap"),
        ("dpgmm", {"threshold": 1.5}, "from 0.001 to 0.999"),
        ("dpgmm", {"component_cap": 2.5}, "whole number"),
        ("dpgmm", {"lighting": "no"}, "true or false"),
        ("dpgmm", {"seed": -1}, "seed must be"),
        ("vibe", {"device": "cuda"}, "Unknown vibe parameter"),
        ("mbgs", {"model": "vibe"}, "needs probabilities"),
    ],
)
def test_bad_settings(name, settings, words):
    with pytest.raises(bgbench.BgbenchError, match=words):
        bgbench.create(name, **settings)


@pytest.mark.parametrize("name", OURS)
def test_threads_do_not_change_masks(name, street, helpers_at_work):
    frames = [np.tile(frame, (3, 2, 1)) for frame in street[30:60]]
    with thread_limit(1):
        alone = masks(name, frames)
    assert not helpers_at_work
    with thread_limit(3):
        assert alone.any() and np.array_equal(masks(name, frames), alone)
    assert len(helpers_at_work) >= len(frames)


def test_saved_models_go_on_in_a_new_process(street, tmp_path, spawn):
    np.save("rest.npy", street[100:])
    expected = {}
    for name in OURS:
        model = bgbench.create(name, seed=5)
        for frame in street[:100]:
            model.apply(frame)
        model.save(f"{name}.model")
        expected[name] = np.array([model.apply(frame) for frame in street[100:]])
    script = f"""
import bgbench, numpy as np
for name in {OURS}:
    model = bgbench.load(name + ".model")
    np.save(name, [model.apply(frame) for frame in np.load("rest.npy")])
"""
    assert spawn("-c", script).wait() == 0
    for name in OURS:
        assert expected[name].any() and np.array_equal(np.load(f"{name}.npy"), expected[name]), name


@pytest.mark.parametrize("name", OURS)
def test_a_frozen_model_does_not_change(name, street):
    model, twin = bgbench.create(name), bgbench.create(name)
    for frame in street[:60]:
        model.apply(frame), twin.apply(frame)
    assert any([model.apply(frame, learn=False).any() for frame in street[60:65]])  # noqa: C419
    for part, other in ((model.model, twin.model), (model.refiner, twin.refiner)):
        np.testing.assert_equal(part.snapshot(), other.snapshot())
    assert np.array_equal(model.apply(street[60]), twin.apply(street[60]))
    assert np.median(np.abs(model.background() - street[0].astype(int))) < (8 if name in BLURRING else 4)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"format": 99}, "Upgrade"),
        ({"size": [8, 8]}, "Cannot load"),
        ({"settings": {"_target_": "builtins.dict"}}, "names code"),
    ],
)
def test_altered_model_files_are_refused(change, words):
    model = bgbench.create("dpgmm")
    model.apply(VIDEO[0])
    model.save("good")
    with zipfile.ZipFile("good") as good, zipfile.ZipFile("bad", "w") as bad:
        for name in good.namelist():
            content = good.read(name)
            bad.writestr(name, json.dumps(json.loads(content) | change) if name == "header.json" else content)
    with pytest.raises(bgbench.BgbenchError, match=words):
        bgbench.load("bad")


def altered_arrays(array):
    yield from (array[None], array.astype(np.complex64))
    if array.size:
        extremes = (np.nan, 1e30, -1e30) if array.dtype.kind == "f" else (10**9, -(10**9), 127, -1)
        yield from (np.full(array.shape, value).astype(array.dtype) for value in extremes)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", OURS)
def test_a_saved_model_with_an_altered_array_is_refused_or_harmless(name, street):
    model = bgbench.create(name)
    for frame in street[:60]:
        model.apply(frame[::2, ::2])
    model.save("good")
    header, arrays = read_archive(Path("good"), "model", 2)
    refused = set()
    for key, array in arrays.items():
        for index, altered in enumerate(altered_arrays(array)):
            write_archive(Path("bad"), "model", 2, header, arrays | {key: altered})
            try:
                loaded = bgbench.load("bad")
            except bgbench.BgbenchError:
                refused.add((key, index))
                continue
            assert all(loaded.apply(frame[::2, ::2]).shape == model.size for frame in street[60:65]), key
    assert {(key, 0) for key in arrays} <= refused
    if name == "dpgmm_plus":
        assert {("model.dy", 2), ("model.dx", 3), ("model.dx", 4)} <= refused


@pytest.mark.parametrize("name", ["dpgmm", "dpgmm_plus", "dpgmm_net", "pawcs", "mbgs"])
def test_memory_does_not_grow_with_the_video(name):
    model, held = bgbench.create(name), []
    tracemalloc.start()
    for _ in range(4):
        for frame in VIDEO:
            model.apply(frame)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] - held[1] < 50_000


def test_stauffer_grimson_agrees_with_the_plain_version():
    video = moving_square(80, (4, 16))[0]
    video[5::3, :, :8] //= 2
    video[7::11, :, 4:] += 100
    # Early weights are ratios of small numbers, so T = 0.7 would meet exact ties.
    expected = np.apply_along_axis(
        lambda pixel: plain.stauffer_grimson(pixel.reshape(-1, 3), 0.7071),
        2,
        video.transpose(1, 2, 0, 3).reshape(4, 16, -1),
    )
    found = masks("stauffer_grimson", video, min_area=0, background_weight=0.7071).transpose(1, 2, 0)
    assert expected.mean() > 0.1 and (found == expected).mean() > 0.998


@given(masks_2d, st.integers(0, 12))
def test_regions_agree_with_scipy(mask, min_area):
    labels, _ = ndimage.label(mask, np.ones((3, 3)))
    assert np.array_equal(
        regions.drop_small_regions(mask.copy(), min_area), mask & (np.bincount(labels.ravel()) >= min_area)[labels]
    )
    assert np.array_equal(regions.holes(mask) | mask, ndimage.binary_fill_holes(mask))


@given(masks_2d, st.integers(0, 6))
def test_morphology_agrees_with_scipy(mask, radius):
    pairs = {
        morphology.dilated: ndimage.maximum_filter,
        morphology.eroded: ndimage.minimum_filter,
        morphology.median: ndimage.median_filter,
    }
    for ours, theirs in pairs.items():
        assert np.array_equal(ours(mask, radius), theirs(mask.view(np.uint8), 2 * radius + 1, mode="nearest"))
