"""The one function that runs units. An engine only decides where it is called."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from bgbench.errors import BgbenchError
from bgbench.kernels.limit import thread_limit
from bgbench.runs import identity
from bgbench.runs.job import Failure, Job, Task
from bgbench.runs.passes import Pass, pass_for
from bgbench.runs.recorder import Recorder
from bgbench.runs.shots import chunks


@dataclass(frozen=True)
class Conditions:
    threads: int = 1  # for each algorithm
    import_from: str | None = None  # where a remote worker finds the user's modules
    board: Path | None = None  # shared with the caller: frames done in each job, then a count of idle cores
    slot: int = 0


def run_job(job: Job, conditions: Conditions) -> list[Failure]:
    """Stores each unit that finishes, and returns the others. One that fails does not stop the rest."""
    failures: list[Failure] = []
    if conditions.import_from and conditions.import_from not in sys.path:
        sys.path.append(conditions.import_from)
    board = np.memmap(conditions.board, np.int64, "r+") if conditions.board else np.zeros(conditions.slot + 2, np.int64)

    @contextmanager
    def blame(tasks: list[Task], on_failure: Callable[[], object] = lambda: None) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            failures.extend(Failure.of(task.unit, error) for task in tasks)
            on_failure()

    passes: dict[Pass, list[Task]] = {}
    with thread_limit(conditions.threads):
        for tasks in job.passes:
            with blame(tasks):
                if conditions.import_from:
                    _check_code(tasks[0])
                passes[pass_for(job, [Recorder(job, task) for task in tasks])] = tasks
        try:
            for chunk in chunks(job, ahead=lambda: board[-1] > 0):
                for running, tasks in list(passes.items()):
                    with blame(tasks, partial(passes.pop, running)):
                        running.feed(chunk)
                board[conditions.slot] += len(chunk)
                if not passes:
                    break
        except Exception as error:
            return failures + [Failure.of(task.unit, error) for tasks in passes.values() for task in tasks]
    for running in passes:
        for recorder in running.recorders:
            with blame([recorder.task]):
                running.close()
                recorder.finish(conditions.threads)
    return failures


def _check_code(task: Task) -> None:
    """A long-lived worker may hold other code than the unit is about to be filed under."""
    if task.method and not identity.is_current(task.method, task.unit.code_digest):
        raise BgbenchError(
            f"A worker has other code for {task.unit.algorithm} than this run. Update and restart the workers."
        )
