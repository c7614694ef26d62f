"""`bgbench segment` as a whole process: against the plain script, and in memory on a very long video."""

import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from time import sleep

import cv2
import numpy as np
import psutil

from benchmarks.common import BGBENCH, clip, command_seconds, print_table, three_videos
from bgbench.datasets.registry import resolve_dataset
from bgbench.frames.video import VideoWriter

PLAIN = [sys.executable, Path(__file__).with_name("plain_segment.py")]
SIZES, FRAMES = ((320, 240), (720, 480), (1920, 1080)), 1800
LONG_SIZE, LONG_FRAMES = (160, 120), (10_000, 100_000)
EVENTS = ["masks=false", "events=true"]


def _film(path: Path, frames: Iterable[np.ndarray], size: tuple[int, int], count: int) -> Path:
    """The frames over and over, at 30 a second."""
    with path.open("wb") as file, closing(VideoWriter(file, 30, preset="veryfast")) as video:
        for frame in islice(cycle(frames), count):
            video.write(cv2.resize(frame, size))
    return path


def _speed(frames: list[np.ndarray], scratch: Path) -> Iterator[list[str]]:
    for size in SIZES:
        video, folder = _film(scratch / "clip.mp4", frames, size, FRAMES), scratch / f"out{size[0]}"
        ours = [*BGBENCH, "segment", video]
        for name in ("dpgmm", "dpgmm_net"):  # compiles them
            command_seconds(*ours, f"algorithm={name}", *EVENTS, "frames=0-40", f"output={folder}/first")
        with_masks, without = command_seconds(*PLAIN, video, folder / "plain"), command_seconds(*PLAIN, video)
        ratios = (
            with_masks / command_seconds(*ours, "algorithm=dpgmm", f"output={folder}/masks"),
            without / command_seconds(*ours, "algorithm=dpgmm", *EVENTS, f"output={folder}/events"),
            without / command_seconds(*ours, *EVENTS, f"output={folder}/default"),
        )
        yield [f"{size[0]}×{size[1]}", f"{with_masks:.1f}, {without:.1f}", *(f"{ratio:.2f}" for ratio in ratios)]


def _peak_megabytes(*words: str | Path) -> float:
    with psutil.Popen(list(map(str, words)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        peak = 0
        with suppress(psutil.NoSuchProcess):
            while process.poll() is None:
                peak = max(peak, process.memory_info().rss)
                sleep(0.02)
    if process.returncode:
        sys.exit(f"{' '.join(process.args)} failed.")
    return peak / 1e6


def _memory(frames: list[np.ndarray], scratch: Path) -> Iterator[list[str]]:
    for count in LONG_FRAMES:
        video, output = _film(scratch / "long.mp4", frames, LONG_SIZE, count), f"output={scratch}/long{count}"
        peak = _peak_megabytes(*BGBENCH, "segment", video, "algorithm=dpgmm", "events=true", "boxes=true", output)
        yield [f"{count:,}", f"{peak:.0f}"]


def main() -> None:
    real = three_videos()
    frames = clip(real, "highway", 0, FRAMES) if real else clip(resolve_dataset("synthetic"), "basic", 0, FRAMES)
    headings = ["size", "plain script's seconds", "masks, dpgmm", "events, dpgmm", "events, dpgmm_net"]
    with TemporaryDirectory() as scratch:
        title = f"segment's speed over the plain script, on a minute of {'highway' if real else 'synthetic video'}"
        print_table(title, headings, _speed(frames, Path(scratch)))
        print_table("segment's memory", ["frames", "peak MB"], _memory(frames, Path(scratch)))
