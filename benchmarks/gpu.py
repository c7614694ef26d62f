"""For a machine with an NVIDIA GPU: agreement with the CPU, and speed with transfers included."""

import sys

import numpy as np

import bgbench
from benchmarks.algorithms import UNTIMED, pass_seconds
from benchmarks.common import clip, print_table
from bgbench.datasets.registry import resolve_dataset

LEAST_AGREEMENT = 0.995


def main() -> None:
    try:
        bgbench.create("dpgmm", device="cuda")
    except bgbench.BgbenchError as error:
        sys.exit(f"error: {error}")
    rows, worst = [], 1.0
    for size in ((320, 240), (1920, 1080)):
        frames = clip(resolve_dataset("synthetic"), "bootstrap", 0, 200, size)
        for name in ("dpgmm", "dpgmm_no_post", "dpgmm_con_com", "dpgmm_plus"):
            cpu, gpu = bgbench.create(name, rest_frames=1), bgbench.create(name, device="cuda")
            agreement = float(np.mean([np.mean(cpu.apply(frame) == gpu.apply(frame)) for frame in frames]))
            took = np.median(
                [pass_seconds(lambda name=name: bgbench.create(name, device="cuda"), frames) for _ in range(3)]
            )
            rows.append(
                [f"`{name}` at {size[0]}×{size[1]}", f"{agreement:.3%}", f"{(len(frames) - UNTIMED) / took:.0f}"]
            )
            worst = min(worst, agreement)
    print_table("On the GPU", ["what", "pixels that agree with the CPU", "frames a second"], rows)
    if worst < LEAST_AGREEMENT:
        sys.exit(f"error: agreement is under {LEAST_AGREEMENT:.1%}.")
