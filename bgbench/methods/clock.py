"""Wall time, less what this thread spends on decoding frames, and on compiling or loading kernels."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any


class _Thread(threading.local):
    excluded = 0.0
    compiler: Any = None


_thread = _Thread()


def now() -> float:
    compiler = _thread.compiler
    return perf_counter() - _thread.excluded - (compiler.duration if compiler and compiler.done else 0)


@contextmanager
def stopped() -> Iterator[None]:
    start = now()
    try:
        yield
    finally:
        _thread.excluded += now() - start


@contextmanager
def without_compiling() -> Iterator[None]:
    """Within this, `now` leaves out numba's time."""
    event = sys.modules.get("numba.core.event")
    if event is None:
        yield
        return
    _thread.compiler = timer = event.TimingListener()
    try:
        with event.install_listener("numba:compiler_lock", timer):
            yield
    finally:
        _thread.excluded += timer.duration if timer.done else 0
        _thread.compiler = None
