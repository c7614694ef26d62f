"""dpgmm_net: its kernels against plain versions, its large frames, its training and its adaptation."""

from pathlib import Path

import numpy as np
import pytest
from builders import counts, f_of, own_sequence
from PIL import Image
from scipy import ndimage

import bgbench
from bgbench.algorithms.net import memory
from bgbench.algorithms.net.rendering.chance import Chance
from bgbench.algorithms.net.rendering.clip import render
from bgbench.algorithms.net.scaling import fitting_scale, reduced
from bgbench.algorithms.net.support import Supported
from bgbench.algorithms.net.training.examples import rendered_examples
from bgbench.algorithms.net.weights import DEFAULT_FILE, Judge, Weights
from bgbench.algorithms.parts import read_only
from bgbench.datasets.synthetic.walks import experiments
from bgbench.testing import moving_square

SHIPPED = Weights.load(DEFAULT_FILE)


def test_the_shipped_weights_are_small_and_need_no_pytorch(spawn):
    script = "import sys, bgbench, numpy; bgbench.create('dpgmm_net').apply(numpy.zeros((9, 9))); print(*sys.modules)"
    modules = spawn("-c", script).communicate()[0].split()
    assert "onnxruntime" in modules and not {"torch", "onnx"} & set(modules) and DEFAULT_FILE.stat().st_size < 1e6


def test_planes_agree_with_numpy():
    video, algorithm = moving_square(60, (32, 48))[0], bgbench.create("dpgmm_net")
    for frame in video[:-1]:
        algorithm.apply(frame)
    algorithm.apply(video[-1], learn=False)
    model, seen = algorithm.model.segmenter, video[-1].astype(float)
    fields = model.memory.transpose(1, 0, 2)
    kept = np.minimum(np.dstack(fields[:3]) * model.gain, 255)
    level, kept_level, gap = seen.sum(axis=2), kept.sum(axis=2), np.abs(seen - kept).sum(axis=2)

    def squeezed(levels):
        return np.sign(levels) * np.log2(1 + np.abs(levels) / 12) / 6

    def edges(picture):
        return sum(np.abs(ndimage.correlate1d(picture, [-1, 0, 1], axis, mode="nearest")) for axis in (0, 1))

    expected = {
        0: level / 765 - 0.5,
        3: squeezed(fields[memory.JOLT]),
        4: squeezed(level - kept_level),
        5: squeezed((seen - kept) @ [2, 0, -2]),
        7: np.log2((level + 24) / (kept_level + 24)) / 3,
        8: -model.dpgmm.mixture.evidence.clip(-12, 12) / 24,
        10: squeezed(np.abs(seen - video[-2]).sum(axis=2)),
        15: np.log2(1 + gap / (fields[memory.USUAL] + 3)) / 6,
        16: squeezed(edges(level)) - squeezed(edges(kept_level)),
    }
    for plane, values in expected.items():
        assert np.abs(model.planes[..., plane] - (128 + 127 * values).clip(0, 255)).max() < 0.6, plane


@pytest.mark.parametrize("scale", [2, 3, 7])
def test_reduction_is_the_mean(scale):
    frame = np.random.default_rng(0).integers(256, size=(50, 67, 3), dtype=np.uint8)
    whole = np.pad(frame, [(0, -50 % scale), (0, -67 % scale), (0, 0)], "edge")
    means = whole.reshape(len(whole) // scale, scale, -1, scale, 3).mean(axis=(1, 3))
    assert np.abs(reduced(read_only(frame), scale) - means).max() <= 0.501


def test_outlines_follow_the_full_frame_and_survive_saving():
    walk = experiments(0)["clear view"]
    assert [fitting_scale(*size) for size in ((240, 320), (480, 720), (1080, 1920))] == [1, 2, 4]
    model, coarse = bgbench.create("dpgmm_net", scale=3), bgbench.create("dpgmm_net")
    for time in range(-40, 60):
        mask, small = model.apply(frame := walk.picture(time)), coarse.apply(reduced(read_only(frame), 3))
    truth = walk.outline(walk.movers[0], 59)
    enlarged = np.asarray(Image.fromarray(coarse.probability()).resize((321, 240), Image.Resampling.BILINEAR))
    assert small.any() and f_of(mask, truth) > max(f_of(enlarged[:, :320] > 0.5, truth) + 0.02, 0.88)
    model.save("model.npz")
    assert np.array_equal(bgbench.load("model.npz").apply(walk.picture(60)), model.apply(walk.picture(60)))


def test_clips_repeat_from_their_seed_and_their_truth_marks_what_moves():
    first, second = (list(render(Chance(np.random.PCG64(5)), 30)) for _ in range(2))
    np.testing.assert_equal(first, second)
    planes, truth = map(np.array, zip(*rendered_examples([0], 8, SHIPPED), strict=True))
    assert planes[truth == 255, 15].mean() > planes[truth == 0, 15].mean() + 15


def test_the_graph_agrees_with_pytorch():
    torch = pytest.importorskip("torch")
    from bgbench.algorithms.net.training.network import Network

    planes = np.array([example.planes for example in rendered_examples([1], 3, SHIPPED)])
    exact, judge = Network.of(SHIPPED.parameters)(torch.tensor(planes)).detach().numpy(), Judge(SHIPPED)
    evidence = np.zeros(exact.shape, np.float32)
    for given, result in zip(planes, evidence, strict=True):
        judge(given, result)
    assert np.abs(evidence + exact)[np.abs(exact) < 4].mean() < 0.35 and f_of(evidence < 0, exact > 0) > 0.95


@pytest.mark.slow
def test_training_learns():
    pytest.importorskip("torch")
    from bgbench.algorithms.net.training.__main__ import train

    (_, first), (weights, second) = train(seed=0, rounds=2, clips=3, steps=60)
    assert second < first and weights.parameters.keys() == SHIPPED.parameters.keys()


def test_a_few_labelled_frames_adapt_it(cli):
    """Here only the red squares are wanted, which the shipped weights cannot know."""
    pytest.importorskip("torch")
    video, truth = moving_square(90)
    twins = truth[:, ::-1, ::-1] & ~truth
    video[twins] = 30, 60, 220
    own_sequence("camera", video, truth)
    split = {"use": "frames", "train": 12}
    shipped = bgbench.evaluate("dpgmm_net", "folder", root="camera")
    fitted = bgbench.evaluate("dpgmm_net", "folder", root="camera", split=split, fit_steps=120)
    assert (shipped["supervision"].item(), fitted["supervision"].item()) == ("none", "same videos")
    assert shipped["f_measure"].item() < 0.75 and fitted["f_measure"].item() > 0.9
    assert counts(bgbench.evaluate("dpgmm_net", "folder", root="camera", split="none")) == counts(shipped)

    cli("adapt", "dataset.root=camera", "output=adapted", "algorithm.fit_steps=120")
    cli("segment", "camera/input", "output=masks", "algorithm.weights=adapted/weights.npz")
    assert f_of([np.asarray(Image.open(path)) > 0 for path in sorted(Path("masks").glob("*.png"))], truth) > 0.9
    own_sequence("another", *moving_square(30, seed=1))
    roots = [{"root": "camera"}, {"root": "another"}]
    scores = bgbench.evaluate("dpgmm_net", roots, weights="adapted/weights.npz", output="both")
    assert scores.set_index("sequence")["supervision"].to_dict() == {"camera": "same videos", "another": "unknown"}
    assert "trained on these videos" in bgbench.Results("both").tables()[0].labels()[0]
    model = bgbench.create("dpgmm_net", weights="adapted/weights.npz")
    for frame in video[:-1]:
        model.apply(frame)
    model.save("model.npz")
    Path("adapted/weights.npz").unlink()
    assert np.array_equal(bgbench.load("model.npz").apply(video[-1]), model.apply(video[-1]))


def test_other_files_are_no_weights():
    bgbench.create("dpgmm").save("model.npz")
    with pytest.raises(bgbench.BgbenchError, match="weights file"):
        bgbench.create("dpgmm_net", weights="model.npz")


def test_the_network_is_overruled_where_nothing_differs():
    planes, evidence = np.full((32, 48, 20), 128, np.uint8), np.zeros((32, 48), np.float32)
    planes[10:13, 20:23, 15] = 200
    Supported(lambda _, result: result.fill(-5))(planes, evidence)
    assert np.array_equal(evidence < 0, ndimage.convolve(1 * (planes[..., 15] == 200), np.ones((11, 11))) >= 3)
