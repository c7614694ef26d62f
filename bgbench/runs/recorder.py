"""Gathers what the store keeps of one unit, frame by frame."""

import heapq
import os
import platform
import re
import sys
import time
from array import array
from bisect import bisect_left
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from bgbench.frames.images import encode
from bgbench.frames.selection import format_ranges
from bgbench.results.store import Store, common_frames
from bgbench.runs import tracks
from bgbench.runs.job import Job, Task
from bgbench.runs.masks import saved_masks_folder
from bgbench.runs.shots import Shot
from bgbench.scoring.counts import Counts
from bgbench.scoring.metrics import f_measure, mean_similarity
from bgbench.storage.outputs import MASK_FILE, MASK_NAME

_WORST_FRAMES = 3
_PICTURE_WIDTH = 480


@cache
def processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    return next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.processor())


@cache
def _machine() -> dict[str, Any]:
    return {
        "versions": {
            "python": platform.python_version(),
            **{name: version(name) for name in ("bgbench", "numpy", "numba", "pillow", "av")},
        },
        "hardware": {
            "processor": processor(),
            "machine": platform.machine(),
            "cores": os.cpu_count(),
            "system": sys.platform,
        },
    }


class Recorder:
    def __init__(self, job: Job, task: Task) -> None:
        self.job, self.task = job, task
        self.seconds, self.timed_frames = 0.0, 0
        self.thresholds: Any = None
        self._numbers = job.sequence.footage.numbers
        self._counts = array("q")
        self._common_numbers = common_frames(job.scored)
        self._common: list[tuple[Shot, np.ndarray]] = []
        self._worst: list[tuple[int, int, Shot, np.ndarray]] = []
        self._masks = saved_masks_folder(job.output, task.unit) if job.save_masks and task.method else None
        if self._masks:
            self._masks.mkdir(parents=True, exist_ok=True)
            for old in self._masks.iterdir():
                if (
                    MASK_FILE.fullmatch(old.name)
                    or re.fullmatch(r"\.[0-9a-f]{16}", old.name)
                    or old.name in tracks.FILES
                ):
                    old.unlink(missing_ok=True)
        self._tracks: tracks.TrackWriter | None = None

    def add(self, shot: Shot, mask: np.ndarray, seconds: float | None = None) -> None:
        if seconds is not None:
            self.seconds += seconds
            self.timed_frames += 1
        if self._masks and not shot.training:
            (self._masks / MASK_NAME.format(shot.number)).write_bytes(encode(mask))
        if shot.reference is None:
            return
        counts = shot.reference.count(mask)
        self._counts.extend(counts)
        if shot.number in self._common_numbers:
            self._common.append((shot, np.packbits(mask)))
        errors = counts.fp + counts.fn
        if len(self._worst) < _WORST_FRAMES or errors > self._worst[0][0]:
            push = heapq.heappush if len(self._worst) < _WORST_FRAMES else heapq.heapreplace
            push(self._worst, (errors, shot.number, shot, np.packbits(mask)))

    def add_tracks(self, shot: Shot, sightings: list[Any]) -> None:
        if self._masks and not shot.training:
            self._tracks = self._tracks or tracks.TrackWriter(*(self._masks / name for name in tracks.FILES))
            self._tracks.add(bisect_left(self._numbers, shot.number) + 1, sightings)

    def finish(self, threads: int) -> None:
        job, store = self.job, Store(self.job.output)
        if self._tracks:
            self._tracks.close()
        readings = job.sequence.describe() | ({"masks": str(self.task.masks.scheme)} if self.task.masks else {})
        counts = np.array(self._counts, np.int64).reshape(len(job.scored), len(Counts._fields))
        totals = Counts(*counts.sum(axis=0).tolist())
        kept = {shot.number: (shot, mask) for shot, mask in self._common + [worst[2:] for worst in self._worst]}
        arrays = {
            "frame": np.array(job.scored),
            "counts": counts,
            "mask_frame": np.array(sorted(kept)),
            "mask": np.array([kept[number][1] for number in sorted(kept)]),
        }
        facts = {
            **totals._asdict(),
            "similarity": mean_similarity(*counts.T[:3]),
            "fps": self.timed_frames / self.seconds if self.seconds else None,
            "threads": threads if self.task.method else None,
            "frames": format_ranges(job.scored),
            "frame_count": len(job.scored),
            "readings": readings,
            "protocol": asdict(job.protocol),
            "finished": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            **_machine(),
        }
        if self.thresholds:
            arrays |= self.thresholds.arrays()
            tp = arrays["threshold_tp"]
            curve = f_measure(tp, arrays["threshold_fp"], totals.tp + totals.fn - tp)
            if totals.tp + totals.fn:
                facts |= {"best_threshold_f": curve.max(), "best_threshold": arrays["threshold"][curve.argmax()]}
        self._save_pictures(store, {number: shot for number, (shot, _) in kept.items()})
        if self._masks:
            (self._masks / f".{self.task.key}").touch()
        store.save(self.task.unit, facts, arrays, self.task.key)

    def _save_pictures(self, store: Store, shots: dict[int, Shot]) -> None:
        numbers = store.without_picture(self.task.unit, shots)
        if self.job.reads_masks:
            frames: Any = (
                self.job.sequence.intake()(image, origin)
                for _, image, origin in self.job.sequence.footage.read(numbers)
            )
        else:
            frames = (shots[number].frame for number in numbers)
        for number, frame in zip(numbers, frames, strict=True):
            reference, step = shots[number].reference, -(-frame.shape[1] // _PICTURE_WIDTH)
            assert reference
            store.save_picture(self.task.unit, number, encode(frame[::step, ::step], "JPEG"), reference.truth)
