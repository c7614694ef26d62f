"""How many threads an algorithm may use. Apart from `threads`, so that setting it does not import numba."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

current_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)


@contextmanager
def thread_limit(threads: int) -> Iterator[None]:
    token = current_limit.set(threads)
    try:
        yield
    finally:
        current_limit.reset(token)
