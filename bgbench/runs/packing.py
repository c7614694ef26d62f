"""Packs tasks into jobs, so that work is shared, memory is bounded, and workers finish together."""

from collections.abc import Iterator
from dataclasses import replace

from bgbench.runs.job import Job, Task
from bgbench.settings.describing import Describer

_MODEL_PIXELS_PER_JOB = 4_000_000  # bounds a worker's memory
_PASSES_PER_JOB = 16  # bounds the work that an interruption loses


def model_of(task: Task) -> tuple[object, ...]:
    """Equal for tasks that can share a model, since they differ at most in their refiner."""
    method = task.method
    if method.kind == "masks" or (method.kind == "parts" and method.target.needs_feedback):
        return (task.key,)
    settings = method.model.settings if method.kind == "parts" else Describer()(method.model.settings)
    return id(method.target), repr(settings), task.unit.seed, method.two_pass


def shared_passes(tasks: list[Task]) -> list[list[Task]]:
    passes: dict[object, list[Task]] = {}
    for task in tasks:
        passes.setdefault(model_of(task), []).append(task)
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
    """Cuts `videos`, which has one job for each video, into jobs for this many `workers`."""
    jobs = []
    for job in videos:
        # A method that is given the whole video may hold all of it, so it has a job to itself.
        jobs += [replace(job, passes=[tasks]) for tasks in job.passes if tasks[0].method.kind == "predict"]
        others = [tasks for tasks in job.passes if tasks[0].method.kind != "predict"]
        most = min(max(_MODEL_PIXELS_PER_JOB // job.pixels, 1), _PASSES_PER_JOB)
        parts = -(-len(others) // most)
        jobs += [replace(job, passes=others[part::parts]) for part in range(parts)]
    return list(_balanced(jobs, workers))
