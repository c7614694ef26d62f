"""Waits for work that was handed to other machines."""

import time
from collections.abc import Callable
from typing import Protocol

from bgbench.runs.job import Failure, Progress, Work, after_a_crash


class Pending(Protocol):
    def done(self) -> bool: ...

    def result(self) -> list[Failure]:
        """Raises if the worker died."""

    def cancel(self) -> object: ...


def gather(works: list[Work], submit: Callable[[list[Work]], list[Pending]], progress: Progress) -> list[Failure]:
    """Work whose worker died is submitted once more, a pass at a time. On an error or Ctrl-C, the rest is cancelled."""
    failures: list[Failure] = []
    running = list(zip(works, submit(works), strict=True))
    total = sum(work.work for work in works)
    try:
        while running:
            time.sleep(0.1)
            for work, pending in [pair for pair in running if pair[1].done()]:
                running = [pair for pair in running if pair[1] is not pending]
                try:
                    failures += pending.result()
                except Exception as error:
                    again, lost = after_a_crash(work, error)
                    running += zip(again, submit(again) if again else [], strict=True)
                    failures += lost
            progress(1 - sum(work.work for work, _ in running) / total)
    finally:
        for _, pending in running:
            pending.cancel()
    return failures
