"""Gathers what the store keeps of one unit, frame by frame."""

import heapq
import os
import platform
import sys
import time
from array import array
from bisect import bisect_left
from dataclasses import asdict, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from bgbench.frames.images import encode
from bgbench.frames.selection import format_ranges
from bgbench.methods.contract import Step
from bgbench.results.store import Store, common_frames
from bgbench.results.units import FileWatch
from bgbench.runs import saved_masks, tracks
from bgbench.runs.job import Job, Task
from bgbench.runs.shots import Shot
from bgbench.scoring.counts import Counts
from bgbench.scoring.curves import curve_scores
from bgbench.scoring.metrics import mean_similarity
from bgbench.storage.outputs import MASK_NAME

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
        self._seconds, self._timed_frames = 0.0, 0
        self._looked_ahead: bool | None = False
        self._counts = array("q")
        self._common_numbers = common_frames(job.scored)
        self._common: list[tuple[Shot, np.ndarray]] = []
        self._worst: list[tuple[int, int, Shot, np.ndarray]] = []
        self._tracks: tracks.TrackWriter | None = None
        if task.masks_folder:
            self._numbers = job.sequence.footage.numbers
            saved_masks.clear(task.masks_folder)

    def add(self, shot: Shot, step: Step, row: int) -> None:
        """Take this unit's part of a step, which is the one at index `row`."""
        mask = step.masks[row]
        self._looked_ahead = self._looked_ahead or step.looked_ahead
        if step.seconds:
            self._seconds += step.seconds[row]
            self._timed_frames += 1
        if self.task.masks_folder and not shot.training:
            self._save(self.task.masks_folder, shot.number, mask, step.sightings[row] if step.sightings else None)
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

    def _save(self, folder: Path, number: int, mask: np.ndarray, sightings: list[Any] | None) -> None:
        (folder / MASK_NAME.format(number)).write_bytes(encode(mask))
        if sightings is not None:
            self._tracks = self._tracks or tracks.TrackWriter(*(folder / name for name in tracks.FILES))
            self._tracks.add(bisect_left(self._numbers, number) + 1, sightings)

    def close(self) -> None:
        if self._tracks:
            self._tracks.close()

    def finish(self, threads: int, curve: dict[str, np.ndarray]) -> None:
        """Store the unit, with its pass's counts at each threshold if there are any."""
        job, task, store = self.job, self.task, Store(self.job.output)
        counts = np.array(self._counts, np.int64).reshape(len(job.scored), len(Counts._fields))
        totals = Counts(*counts.sum(axis=0).tolist())
        kept = {shot.number: (shot, mask) for shot, mask in self._common + [worst[2:] for worst in self._worst]}
        arrays = {
            "frame": np.array(job.scored),
            "counts": counts,
            "mask_frame": np.array(sorted(kept)),
            "mask": np.array([kept[number][1] for number in sorted(kept)]),
            **curve,
        }
        readings = job.sequence.describe()
        if job.reads_masks:
            readings["masks"] = str(task.method.model.settings["pictures"].scheme)
        facts = {
            **totals._asdict(),
            "similarity": mean_similarity(*counts.T[:3]),
            **(curve_scores(curve, totals.tp + totals.fn, totals.fp + totals.tn) if curve else {}),
            "fps": self._timed_frames / self._seconds if self._seconds else None,
            "threads": None if task.method.kind in ("masks", "command") else threads,
            "looks_ahead": self._looked_ahead,
            "frames": format_ranges(job.scored),
            "frame_count": len(job.scored),
            "readings": readings,
            "protocol": asdict(job.protocol),
            "finished": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            **_machine(),
        }
        self._save_pictures(store, {number: shot for number, (shot, _) in kept.items()})
        if task.masks_folder:
            (task.masks_folder / f".{task.key}").touch()
        # A file that changed while the method ran is one that it writes, such as a log.
        written = FileWatch().changed_files(task.unit)
        unit = replace(task.unit, files={path: own for path, own in task.unit.files.items() if path not in written})
        store.save(unit, facts, arrays, task.key)

    def _save_pictures(self, store: Store, shots: dict[int, Shot]) -> None:
        numbers, sequence = store.without_picture(self.task.unit, shots), self.job.sequence
        if self.job.needs_frames:
            frames: Any = (shots[number].frame for number in numbers)
        else:
            frames = (sequence.intake()(image, origin) for _, image, origin in sequence.footage.read(numbers))
        for number, frame in zip(numbers, frames, strict=True):
            reference, step = shots[number].reference, -(-frame.shape[1] // _PICTURE_WIDTH)
            assert reference
            store.save_picture(self.task.unit, number, encode(frame[::step, ::step], "JPEG"), reference.truth)
