"""The one function that runs units. An engine only decides where it is called."""

import logging
import sys
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

from bgbench.errors import BgbenchError
from bgbench.kernels.limit import thread_limit
from bgbench.methods.reel import Shared
from bgbench.results.store import Store
from bgbench.runs.identity import Identifier
from bgbench.runs.job import Failure, Fold, Job, Task, Work
from bgbench.runs.passes import Instance, Pass
from bgbench.runs.shots import chunks

log = logging.getLogger("bgbench")


class Status:
    """A worker's line to its engine. This one leads nowhere."""

    def advance(self, work: int) -> None:
        """Say that this much more of `Job.work` is done."""

    def has_idle_core(self) -> bool:
        return False


@dataclass(frozen=True)
class Conditions:
    threads: int = 1  # for each algorithm
    import_from: str | None = None  # where a remote worker finds the user's modules


def run_work(work: Work, conditions: Conditions, status: Status | None = None) -> list[Failure]:
    """Stores each unit that finishes, and returns the others. One that fails does not stop the rest."""
    if conditions.import_from and conditions.import_from not in sys.path:
        sys.path.append(conditions.import_from)
    run = _Run(conditions, status or Status())
    with thread_limit(conditions.threads):
        if isinstance(work, Fold):
            run.fold(work)
        else:
            run.job(work)
    return list(run.failures.values())


class _Run:
    def __init__(self, conditions: Conditions, status: Status) -> None:
        self.conditions, self.status = conditions, status
        self.failures: dict[str, Failure] = {}  # by key

    @cached_property
    def _identifier(self) -> Identifier:
        return Identifier()

    @contextmanager
    def _blame(self, tasks: list[Task]) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            if _is_eviction(error):
                raise
            for task in tasks:
                self.failures.setdefault(task.key, Failure.of(task.unit, error))

    def _check_code(self, task: Task) -> None:
        """A long-lived worker may hold other code than the unit is about to be filed under."""
        if self.conditions.import_from and not self._identifier.is_current(task.method, task.unit.code):
            raise BgbenchError(
                f"A worker has other code for {task.unit.algorithm} than this run. Update and restart the workers."
            )

    def fold(self, fold: Fold) -> None:
        jobs = [job for job in map(_unfinished, fold.jobs) if job.passes]
        if not jobs:
            return
        task, seed = jobs[0].tasks[0], jobs[0].tasks[0].unit.seed or 0
        # Copies may share what `close` releases, so none is closed before all have run.
        with self._blame([task for job in jobs for task in job.tasks]), ExitStack() as closing:
            self._check_code(task)
            fitted = Instance.of(task.method, seed, jobs[0].sequence.frame_rate)
            closing.callback(_close, fitted)
            fitted.fit(fold.lessons)
            if len(jobs) == 1:
                self.job(jobs[0], fitted)
                return
            with fitted.active(), ExitStack() as closing_copies:
                for job in jobs:
                    copy = fitted.copy(seed)
                    if copy.needs_closing:
                        closing_copies.callback(_close, copy)
                    self.job(job, copy)

    def job(self, job: Job, fitted: Instance | None = None) -> None:
        job, shared, passes = _unfinished(job), Shared(), list[Pass]()
        with shared.cleanup, ExitStack() as closing:
            for tasks in job.passes:
                with self._blame(tasks):
                    self._check_code(tasks[0])
                    passes.append(Pass(job, tasks, shared, fitted))
                    closing.callback(self._close_pass, passes[-1])
            if passes:
                with self._blame(job.tasks):
                    self._feed(job, passes, shared)
        for finished in filter(self._is_sound, passes):
            curve = finished.curve()
            for recorder in finished.recorders:
                with self._blame([recorder.task]):
                    recorder.finish(self.conditions.threads, curve)

    def _feed(self, job: Job, passes: list[Pass], shared: Shared) -> None:
        done, pixels = 0, job.pixels * len(job.passes)
        for chunk in chunks(job, ahead=self.status.has_idle_core):
            shared.frames = {index: shot.frame for index, shot in enumerate(chunk, done) if shot.frame is not None}
            for running in filter(self._is_sound, passes):
                with self._blame(running.tasks):
                    running.feed(chunk)
            done += len(chunk)
            self.status.advance(len(chunk) * pixels)
            if not any(map(self._is_sound, passes)):
                return

    def _is_sound(self, running: Pass) -> bool:
        return running.tasks[0].key not in self.failures

    def _close_pass(self, running: Pass) -> None:
        with self._blame(running.tasks):
            running.close()


def _is_eviction(error: BaseException) -> bool:
    """Submitit's handler for pre-emption and time-outs raises from inside whatever code is running."""
    modules = (frame.f_globals.get("__name__") for frame, _ in traceback.walk_tb(error.__traceback__))
    return "submitit.core.job_environment" in modules


def _unfinished(job: Job) -> Job:
    """Without the passes that an earlier attempt has stored, before a crash or a requeue."""
    store = Store(job.output)
    return replace(job, passes=[tasks for tasks in job.passes if not all(_is_stored(task, store) for task in tasks)])


def _is_stored(task: Task, store: Store) -> bool:
    return store.has(task.key) and (task.masks_folder is None or (task.masks_folder / f".{task.key}").exists())


def _close(instance: Instance) -> None:
    """Its results are stored by now, and a fault here takes nothing from them."""
    try:
        instance.close()
    except Exception as error:
        log.warning(f"close() of {type(instance.model).__name__} failed: {error}")
