"""Run by test_cuda.py in processes of their own, because numba picks the simulator when it is imported."""

import re
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from builders import cdnet_video
from numba import cuda, typeof

import bgbench
from bgbench.algorithms.cuda import dpgmm_kernels, mrf
from bgbench.testing import moving_square


def compile_all():
    from numba.cuda import dispatcher

    dispatcher.get_current_device = lambda: SimpleNamespace(compute_capability=(9, 0))  # there is no driver to ask
    model = bgbench.create("dpgmm")
    model.apply(frame := np.zeros((4, 4, 3), np.uint8))
    state, terms, costs = model.model.mixture, model.refiner.terms, model.refiner.costs[0]
    values, space, evidence, flags = state.values, state.space, state.evidence, np.zeros((4, 4), np.uint8)
    examples = {
        dpgmm_kernels.survey_frame: (frame, 1, values, flags, state.sample, space, 2, state.scene),
        dpgmm_kernels.observe: (
            frame,
            values,
            flags,
            state.scene,
            space,
            model.model.rules,
            np.uint32(1),
            True,
            flags,
            evidence,
        ),
        dpgmm_kernels.read_strongest: (values, flags, state.strongest()),
        dpgmm_kernels.adopt_frame: (frame, flags, space, values, flags),
        dpgmm_kernels.threshold: (evidence, np.float32(1), flags),
        mrf.open_tiles: (evidence, 1, terms, flags),
        mrf.build_costs: (frame, evidence, flags, space, terms, costs),
        mrf.coarsen: (costs[None].copy(), 1, costs),
        mrf.propagate: (costs, 1, 1, costs, True, costs, flags),
    }
    kernels = {
        item for module in (dpgmm_kernels, mrf) for item in vars(module).values() if type(item) is type(mrf.coarsen)
    }
    assert kernels == set(examples)
    for kernel, arguments in examples.items():
        ptx, _ = cuda.compile(kernel.py_func, tuple(map(typeof, arguments)), device=False, cc=(9, 0), abi="numba")
        assert ".target sm_90" in ptx and not re.search(r"\.f64", ptx), kernel


def agree(name, size, warm_up, frames, **settings):
    """Both go on from one saved model; then the GPU's is saved, and goes on on the CPU."""
    video, _ = moving_square(warm_up + 20, size)
    cpu = bgbench.create(name, confidence_cap=8, **settings)
    for frame in video[:warm_up]:
        cpu.apply(frame)
    cpu.save("from-cpu")
    gpu = bgbench.load("from-cpu", device="cuda")
    pairs = np.array([(cpu.apply(frame), gpu.apply(frame)) for frame in video[-frames - 1 : -1]])
    assert pairs[:, 0].any() and (pairs[:, 0] == pairs[:, 1]).mean() >= 0.995, name
    assert np.abs(cpu.probability() - gpu.probability()).mean() < 1e-3
    assert np.abs(cpu.background().astype(int) - gpu.background()).mean() < 0.1
    gpu.save("from-gpu")
    assert (bgbench.load("from-gpu").apply(video[-1]) == cpu.apply(video[-1])).mean() >= 0.995


def frame_on_device():
    class Foreign:
        def __init__(self):
            self.__cuda_array_interface__ = {}

    video, _ = moving_square(22, (6, 14))
    cuda.as_cuda_array = lambda frame: cuda.to_device(video[-1])  # the simulator has no such function
    models = [bgbench.create("dpgmm_no_post", device="cuda") for _ in range(2)]
    assert np.array_equal(models[0].apply(Foreign()), models[1].apply(video[-1]))
    assert np.array_equal(models[0].probability(), models[1].probability())


def uploads_ahead():
    cdnet_video(Path("cdnet/baseline/highway"), 0, size=(8, 20))
    scores = bgbench.evaluate(["dpgmm_no_post", {"use": "dpgmm_no_post", "device": "cuda"}], "cdnet", root="cdnet")
    on_cpu, on_gpu = scores[["tp", "fp", "fn", "tn"]].to_numpy()
    assert on_cpu[0] and np.abs(on_cpu - on_gpu).max() <= 0.005 * on_cpu.sum()


def simulate():
    mrf.THREADS, dpgmm_kernels.SURVEY_THREADS = 2, 8  # each is a Python thread here
    agree("dpgmm", (65, 67), 20, 1)  # two levels, and several blocks
    agree("dpgmm_no_post", (9, 20), 0, 12)
    agree("dpgmm_con_com", (12, 20), 20, 2, min_area=4)
    agree("dpgmm_plus", (12, 20), 30, 6, absorb_seconds=0.01)
    frame_on_device()
    uploads_ahead()


if __name__ == "__main__":
    {"compile": compile_all, "simulate": simulate}[sys.argv[1]]()
