import os
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import bgbench

needs_extra = pytest.mark.skipif(find_spec("numba_cuda") is None, reason="needs the cuda extra")


@needs_extra
@pytest.mark.parametrize("check", ["compile", "simulate"])
def test_without_a_gpu(check, spawn):
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": str(int(check == "simulate"))}
    process = spawn("-W", "ignore", Path(__file__).with_name("cuda_checks.py"), check, env=environment)
    printed = process.communicate()[0]
    assert process.returncode == 0, printed


@needs_extra
def test_no_gpu_is_said_and_never_passed_over(spawn):
    process = spawn("-m", "bgbench", "run", "algorithm.device=cuda", env=os.environ | {"CUDA_VISIBLE_DEVICES": ""})
    assert "needs an NVIDIA GPU" in process.communicate()[0] and process.returncode == 1


@needs_extra
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("lambda: Namespace(device=Namespace(compute_capability=(6, 1)))", "capability 6.1, and CUDA 13 needs 7.5"),
        ("full", "too little free memory"),
    ],
)
def test_an_old_or_full_card_is_said_once(fault, words, spawn):
    script = f"""
from argparse import Namespace
from numba import cuda
from numba.cuda.cudadrv.driver import CudaAPIError
from bgbench.cli.main import main

def full():
    raise CudaAPIError(2, "Call to cuDevicePrimaryCtxRetain results in CUDA_ERROR_OUT_OF_MEMORY")

cuda.current_context = {fault}
main(["run", "algorithm.device=cuda"])
"""
    (line,) = spawn("-W", "ignore", "-c", script).communicate()[0].splitlines()
    assert words in line


@needs_extra
def test_a_reversed_view_on_the_gpu_is_refused():
    from bgbench.algorithms.cuda.device import on_device

    view = np.zeros((4, 5, 3), np.uint8)[..., ::-1]
    with pytest.raises(bgbench.BgbenchError, match="reversed view"):
        on_device(SimpleNamespace(__cuda_array_interface__=view.__array_interface__))


def test_a_missing_extra_is_said(monkeypatch):
    monkeypatch.setattr("bgbench.algorithms.cuda.device.find_spec", lambda name: None)
    with pytest.raises(bgbench.BgbenchError, match=r"\[cuda\]"):
        bgbench.create("dpgmm", device="cuda")


def test_the_cpu_path_imports_no_cuda(spawn):
    script = """
import sys, numpy, bgbench
bgbench.create("dpgmm").apply(numpy.zeros((4, 4), "uint8"))
assert not [name for name in sys.modules if name.startswith(("numba.cuda", "bgbench.algorithms.cuda"))]
"""
    assert spawn("-c", script).wait() == 0
