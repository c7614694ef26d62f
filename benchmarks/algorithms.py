"""Each algorithm's speed over OpenCV's MOG2: the same frames in memory, one process, default threads."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from statistics import median
from typing import Any

import cv2
import llvmlite.binding as llvm
import numpy as np

import bgbench
from benchmarks.common import THREE, clip, print_table, seconds, three_videos
from bgbench.datasets.registry import data_folder, resolve_dataset
from bgbench.kernels.limit import thread_limit

ALGORITHMS = ("dpgmm", "dpgmm_no_post", "stauffer_grimson", "dpgmm_plus", "dpgmm_net")
RIVALS = ("vibe", "sobs", "sc_sobs", "kde", "pbas", "li", "prost", "subsense", "pawcs", "opencv_cnt")
FRAMES = {(320, 240): 400, (720, 480): 300, (1920, 1080): 120}
UNTIMED, PASSES = 20, 3


def pass_seconds(make: Callable[[], Any], frames: list[np.ndarray]) -> float:
    model = make()
    for frame in frames[:UNTIMED]:
        model.apply(frame)
    return seconds(lambda: [model.apply(frame) is None for frame in frames[UNTIMED:]])


def ratios(clips: Iterator[list[np.ndarray]], names: tuple[str, ...]) -> list[str]:
    """MOG2's frames a second, then each algorithm's speed over it: medians of alternating passes."""
    makers = [cv2.createBackgroundSubtractorMOG2, *(partial(bgbench.create, name) for name in names)]
    times, count = np.zeros((PASSES, len(makers))), 0
    for frames in clips:
        times += [[pass_seconds(make, frames) for make in makers] for _ in range(PASSES)]
        count += len(frames) - UNTIMED
    return [
        f"{count / np.median(times[:, 0]):.0f}",
        *(f"{r:.2f}" for r in np.median(times[:, :1] / times[:, 1:], axis=0)),
    ]


def table(names: tuple[str, ...], title: str) -> None:
    real, synthetic = three_videos(), resolve_dataset("synthetic")
    source, videos, start = (real, THREE, 600) if real else (synthetic, ["basic"], 0)

    def rows() -> Iterator[list[str]]:
        for size, count in FRAMES.items():
            clips = (clip(source, video, start, count, size) for video in videos)
            yield [f"{size[0]}×{size[1]}, {'real' if real else 'synthetic'}", *ratios(clips, names)]
        for size, count in list(FRAMES.items())[::2]:
            busy = iter([clip(synthetic, "bootstrap", 0, count, size, tiled=True)])
            yield [f"{size[0]}×{size[1]}, busy synthetic street, tiled", *ratios(busy, names)]
        if (fall := data_folder() / "wider" / "fall").exists():
            leaves = clip(resolve_dataset("folder", {"root": fall, "first_frame": 0}), "fall", 0, FRAMES[720, 480])
            yield ["720×480, fall: a tree in the wind", *ratios(iter([leaves]), names)]
        if (canoe := data_folder() / "extra" / "canoe").exists():
            for size, count in list(FRAMES.items())[::2]:
                water = iter([clip(resolve_dataset("folder", {"root": canoe}), "canoe", 800, count, size)])
                yield [f"{size[0]}×{size[1]}, canoe: moving water", *ratios(water, names)]

    print_table(title, ["footage", "MOG2 fps", *names], rows())


def rivals() -> None:
    """On one video and fewer frames, since some are slow."""
    real = three_videos()
    source, video, start = (real, "highway", 600) if real else (resolve_dataset("synthetic"), "basic", 0)
    rows = (
        [f"{size[0]}×{size[1]}", *ratios(iter([clip(source, video, start, count // 2, size)]), RIVALS)]
        for size, count in FRAMES.items()
    )
    print_table(f"The rivals' speed over MOG2, on {video}", ["size", "MOG2 fps", *RIVALS], rows)


def under_load() -> None:
    frames = clip(resolve_dataset("synthetic"), "basic", 0, 200, (720, 480))
    with ExitStack() as stack:
        for _ in range(os.cpu_count() or 1):
            hog = stack.enter_context(
                subprocess.Popen(
                    [sys.executable, "-c", "import time\nend = time.time() + 120\nwhile time.time() < end: pass"]
                )
            )
            stack.callback(hog.kill)
        found = []
        for _ in range(3 * PASSES):  # the scheduler makes these noisy
            threaded = pass_seconds(partial(bgbench.create, "dpgmm"), frames)
            with thread_limit(1):
                found.append(pass_seconds(partial(bgbench.create, "dpgmm"), frames) / threaded)
    print(f"\nWith every core kept busy, dpgmm at 720×480 runs at {median(found):.2f} times its speed on one thread.")


def bandwidth() -> None:
    """What bounds a large model, which is read and written once a frame."""
    arrays = [np.ones(30_000_000, np.float32) for _ in range(os.cpu_count() or 1)]
    with ThreadPoolExecutor(len(arrays)) as threads:
        took = min(seconds(lambda: list(threads.map(lambda a: np.add(a, 1, out=a), arrays))) for _ in range(10))
    print(
        f"All cores read and write memory at {2 * sum(a.nbytes for a in arrays) / took / 1e9:.0f} GB/s, both counted."
    )


def main() -> None:
    table(ALGORITHMS, "Speed over OpenCV's MOG2")
    rivals()
    under_load()
    bandwidth()
    features = llvm.get_host_cpu_features().flatten()
    if "+avx512f" not in features:
        print("This processor has no AVX-512, so the table above is the one without it.")
        return
    without = {
        "NUMBA_CPU_NAME": "haswell",
        "NUMBA_CPU_FEATURES": features.replace("+avx512", "-avx512").replace("+evex", "-evex"),
    }
    again = "from benchmarks.algorithms import *; table(ALGORITHMS[:3], 'The same, without AVX-512')"
    subprocess.run([sys.executable, "-c", again], env=os.environ | without, check=True)
