import os
from importlib.util import find_spec
from pathlib import Path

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
