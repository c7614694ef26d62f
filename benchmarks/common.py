"""Footage, timers and tables for the benchmarks."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from bgbench.datasets.registry import Source, resolve_dataset

BGBENCH = [sys.executable, "-m", "bgbench"]
THREE = ["highway", "pedestrians", "traffic"]


def three_videos() -> Source | None:
    source = resolve_dataset("cdnet", {"sequences": THREE})
    return source if set(THREE) <= source.adapter.categories().keys() else None


def clip(
    source: Source, name: str, start: int, count: int, size: tuple[int, int] | None = None, tiled: bool = False
) -> list[np.ndarray]:
    """Frames in memory, enlarged or tiled to `size`, which is (width, height)."""
    footage = source.open(name).footage
    images = [frame.image for frame in footage.read(footage.numbers[start : start + count])]
    if size is None:
        return images
    if tiled:
        repeats = -(-size[1] // images[0].shape[0]), -(-size[0] // images[0].shape[1]), 1
        return [np.tile(image, repeats)[: size[1], : size[0]].copy() for image in images]
    return [np.asarray(Image.fromarray(image).resize(size, Image.Resampling.BILINEAR)) for image in images]


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def command_seconds(*words: str | Path) -> float:
    start = time.perf_counter()
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(done.args)} failed:\n{done.stderr}")
    return time.perf_counter() - start


def print_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{title}\n\n| {' | '.join(headings)} |\n|:--|{'--:|' * (len(headings) - 1)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
