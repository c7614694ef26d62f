"""The engine for one machine: this process and spawned workers, one job to a core."""

import os
import signal
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from multiprocessing import Pipe
from typing import Annotated, Any

import loky

from bgbench.runs.execute import Conditions, Status, run_work
from bgbench.runs.job import Failure, Progress, Work, after_a_crash
from bgbench.settings.parameters import Within

_THREAD_VARIABLES = (
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)
_WORK_WORTH_A_WORKER = 30_000_000  # pixels: about what is done in the time that a process takes to start


@dataclass(frozen=True)
class Local:
    workers: Annotated[int, Within(1, 4096)] | None
    threads: Annotated[int, Within(1, 256)]

    is_local = True

    @property
    def width(self) -> int:
        return self.workers or max(loky.cpu_count() // self.threads, 1)

    def run(self, works: list[Work], progress: Progress) -> list[Failure]:
        # Workers keep their temporary files here, so that none is left when they are killed.
        with tempfile.TemporaryDirectory(prefix="bgbench-", ignore_cleanup_errors=True) as scratch:
            return _Session(self, works, progress, scratch).run()


class _PipedStatus(Status):
    """In a worker. It sends work that is done, and is sent a word when a core falls idle."""

    pipe: Any = None

    def advance(self, work: int) -> None:
        self.pipe.send(work)

    def has_idle_core(self) -> bool:
        return self.pipe.poll()


def _start_worker(parent: int, pipe: Any, scratch: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C, and ends us
    _PipedStatus.pipe, tempfile.tempdir = pipe, scratch

    def follow_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


class _Session(Status):
    """Each lane takes work from one queue. A lane has its own process, so that a crash has one suspect."""

    def __init__(self, engine: Local, works: list[Work], progress: Progress, scratch: str) -> None:
        self.engine, self.progress, self.scratch = engine, progress, scratch
        self.queue, self.conditions = deque(works), Conditions(engine.threads)
        self.total, self.done, self.idle_cores = sum(work.work for work in works), 0, 0
        self.failures: list[Failure] = []
        self.pools: list[loky.ProcessPoolExecutor] = []
        self.stopped, self.lock = threading.Event(), threading.Lock()

    def advance(self, work: int) -> None:
        with self.lock:
            self.done += work
        self.progress(min(self.done / self.total, 1.0))

    def has_idle_core(self) -> bool:
        return self.idle_cores > 0

    def run(self) -> list[Failure]:
        methods = [task.method for work in self.queue for task in work.tasks]
        trusted = all(method.is_built_in for method in methods)
        is_small = self.total < _WORK_WORTH_A_WORKER and all(method.kind != "command" for method in methods)
        lanes = 1 if trusted and is_small and not self.engine.workers else min(self.engine.width, len(self.queue))
        # This process is a lane too, unless a user's class could take other units down with it.
        here = trusted or len(methods) == 1
        self.idle_cores = loky.cpu_count() - lanes * self.engine.threads
        first = [self.queue.popleft()] if here else []
        with ThreadPoolExecutor(lanes) as threads:
            try:
                others = [threads.submit(self._lane, _Worker(self).run) for _ in range(lanes - here)]
                if here:
                    self._lane(lambda work: run_work(work, self.conditions, self), *first)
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

    def _lane(self, run: Callable[[Work], list[Failure]], *first: Work) -> None:
        own = deque(first)
        while not self.stopped.is_set():
            try:
                work = (own or self.queue).popleft()
            except IndexError:
                break
            self.failures.extend(run(work))
        with self.lock:
            self.idle_cores += self.engine.threads


class _Worker:
    """A process, which is started when it is first needed and again after a crash."""

    def __init__(self, session: _Session) -> None:
        self.session = session
        self.pool: Any = None

    def _start(self) -> None:
        session = self.session
        self.pipe, self._its_end = Pipe()
        self._was_told = False
        self.pool = loky.ProcessPoolExecutor(
            1,
            initializer=_start_worker,
            initargs=(os.getpid(), self._its_end, session.scratch),
            env=dict.fromkeys(_THREAD_VARIABLES, str(session.engine.threads)),
        )
        session.pools.append(self.pool)

    def run(self, work: Work) -> list[Failure]:
        session = self.session
        with session.lock:
            if session.stopped.is_set():
                return []
            if self.pool is None:
                self._start()
            future = self.pool.submit(run_work, work, session.conditions, _PipedStatus())
        while wait([future], timeout=0.1).not_done and not session.stopped.is_set():
            self._exchange_news()
        try:
            return [] if session.stopped.is_set() else future.result()
        except Exception as error:
            self.pool = None
            again, failures = after_a_crash(work, error)
            return failures + [failure for part in again for failure in self.run(part)]

    def _exchange_news(self) -> None:
        while self.pipe.poll():
            self.session.advance(self.pipe.recv())
        if self.session.has_idle_core() and not self._was_told:
            self.pipe.send("idle")
            self._was_told = True
