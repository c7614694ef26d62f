"""The engine for one machine: this process and spawned workers, one job to a core."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import loky
import numpy as np

from bgbench.runs import identity
from bgbench.runs.execute import Conditions, run_job
from bgbench.runs.job import Failure, Job
from bgbench.settings.parameters import Within

Progress = Callable[[float], None]  # takes the share of the work that is done
_THREAD_VARIABLES = (
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)
_WORK_WORTH_A_WORKER = 30_000_000  # pixels: about what is done in the time that a process takes to start


def _start_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C, and ends us

    def follow_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


@dataclass(frozen=True)
class Local:
    workers: Annotated[int, Within(1, 4096)] | None
    threads: Annotated[int, Within(1, 256)]

    @property
    def width(self) -> int:
        return self.workers or max(loky.cpu_count() // self.threads, 1)

    def run(self, jobs: list[Job], progress: Progress) -> list[Failure]:
        with TemporaryDirectory(prefix="bgbench-") as folder:
            return _Session(self, jobs, Path(folder) / "board").run(progress)


class _Session:
    """Each lane takes jobs from one queue. A lane has its own process, so that a crash has one suspect."""

    def __init__(self, engine: Local, jobs: list[Job], board: Path) -> None:
        self.engine, self.jobs = engine, jobs
        self.queue = deque(enumerate(jobs))
        self.board = np.memmap(board, np.int64, "w+", shape=len(jobs) + 1)
        self.conditions = Conditions(engine.threads, board=board)
        self.failures: list[Failure] = []
        self.pools: list[loky.ProcessPoolExecutor] = []
        self.stopped = threading.Event()
        self.lock = threading.Lock()

    def run(self, progress: Progress) -> list[Failure]:
        methods = [task.method for job in self.jobs for task in job.tasks if task.method]
        trusted = all(map(identity.is_built_in, methods))
        small = trusted and not self.engine.workers and sum(job.work for job in self.jobs) < _WORK_WORTH_A_WORKER
        lanes = 1 if small else min(self.engine.width, len(self.jobs))
        # This process is a lane too, unless a user's class could take other units down with it.
        here = trusted or len(methods) == 1
        self.board[-1] = loky.cpu_count() - lanes * self.engine.threads
        first = [self.queue.popleft()] if here else []
        with ThreadPoolExecutor(lanes + 1) as threads:
            try:
                threads.submit(self._report, progress)
                others = [threads.submit(self._lane, self._in_worker) for _ in range(lanes - here)]
                if here:
                    self._lane(self._here, *first)
                while wait(others, timeout=0.1).not_done:  # a timeout lets Ctrl-C through on Windows
                    pass
                for lane in others:
                    lane.result()
            finally:
                with self.lock:
                    self.stopped.set()
                    for pool in self.pools:
                        pool.shutdown(kill_workers=True)
        return self.failures

    def _report(self, progress: Progress) -> None:
        work = np.array([job.work for job in self.jobs], float)
        per_frame = work / [job.length for job in self.jobs] / work.sum()
        while not self.stopped.wait(0.25):
            progress(min(float(self.board[:-1] @ per_frame), 1.0))

    def _lane(self, runner: Callable[[], Callable[[Job, Conditions], list[Failure]]], *first: tuple[int, Job]) -> None:
        run, own = runner(), deque(first)
        while not self.stopped.is_set():
            try:
                slot, job = (own or self.queue).popleft()
            except IndexError:
                break
            self.failures.extend(run(job, replace(self.conditions, slot=slot)))
        self.board[-1] += self.engine.threads

    def _here(self) -> Callable[[Job, Conditions], list[Failure]]:
        return run_job

    def _in_worker(self) -> Callable[[Job, Conditions], list[Failure]]:
        pool: loky.ProcessPoolExecutor | None = None

        def run(job: Job, conditions: Conditions) -> list[Failure]:
            nonlocal pool
            with self.lock:
                if self.stopped.is_set():
                    return []
                if pool is None:
                    limits = dict.fromkeys(_THREAD_VARIABLES, str(self.engine.threads))
                    pool = loky.ProcessPoolExecutor(1, initializer=_start_worker, initargs=(os.getpid(),), env=limits)
                    self.pools.append(pool)
                future = pool.submit(run_job, job, conditions)
            try:
                return future.result()
            except Exception as error:
                pool = None
                if len(job.passes) > 1:  # find the culprit by giving each pass a process
                    return [
                        failure for tasks in job.passes for failure in run(replace(job, passes=[tasks]), conditions)
                    ]
                return [Failure.of_worker(task.unit, error) for task in job.tasks]

        return run
