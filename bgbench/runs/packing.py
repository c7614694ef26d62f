"""Packs tasks into jobs, so that work is shared, memory is bounded, and workers finish together."""

from collections.abc import Iterator
from dataclasses import replace

from bgbench.runs.job import Job, Task
from bgbench.settings import catalog

_MODEL_PIXELS_PER_JOB = 4_000_000  # bounds a worker's memory
_PASSES_PER_JOB = 16  # bounds the work that an interruption loses


def shared_passes(tasks: list[Task]) -> list[list[Task]]:
    passes: dict[object, list[Task]] = {}
    for task in tasks:
        method = task.method
        shared = method and method.refiner and not catalog.load_target(method.model.target).needs_feedback
        passes.setdefault((repr(method.model), task.unit.seed) if method and shared else task.key, []).append(task)
    return [tasks[i : i + _PASSES_PER_JOB] for tasks in passes.values() for i in range(0, len(tasks), _PASSES_PER_JOB)]


def _balanced(jobs: list[Job], workers: int) -> Iterator[Job]:
    """Fill each worker to an equal share, cutting a job where a share ends (McNaughton's rule).

    It costs at most one more decoding for each worker after the first.
    """
    share = sum(job.work for job in jobs) / workers
    room = share
    for job in sorted(jobs, key=lambda job: -job.work):
        each, passes = job.work / len(job.passes), job.passes
        while passes:
            taken = min(max(round(room / each), 1), len(passes))
            yield replace(job, passes=passes[:taken])
            passes, room = passes[taken:], room - taken * each
            room = room if room > each / 2 else share


def packed(videos: list[Job], workers: int) -> list[Job]:
    """From one job for each video. The longest come first."""
    jobs = []
    for job in videos:
        most = min(max(_MODEL_PIXELS_PER_JOB // job.pixels, 1), _PASSES_PER_JOB)
        parts = -(-len(job.passes) // most)
        jobs += [replace(job, passes=job.passes[part::parts]) for part in range(parts)]
    return sorted(_balanced(jobs, workers), key=lambda job: -job.work)
