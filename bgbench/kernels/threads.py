"""Shares the rows of a frame among threads.

Each thread claims bands of rows from its own part of the frame, which so stays in its cache, and then from the
others' parts. The caller works too. On a busy machine a helper that gets no processor just claims nothing, where
`prange` would wait for it at every barrier. It is also safe after a fork and from several Python threads.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from loky import cpu_count
from numba.core import cgutils, types
from numba.core.imputils import RefType, iternext_impl
from numba.extending import intrinsic, lower_builtin, models, register_model

from bgbench.kernels.limit import current_limit

_PIXELS_PER_THREAD = 16_000  # waking a helper and waiting for it cost about as much as this many pixels of DP-GMM


@cache
def _available() -> int:
    return min(numba.config.NUMBA_NUM_THREADS, cpu_count())


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(256, thread_name_prefix="bgbench")  # threads start only when needed


def allowed_threads(work: float) -> int:
    """How many to use for `work`, which is in pixels of DP-GMM."""
    return max(min(current_limit.get() or _available(), int(work / _PIXELS_PER_THREAD)), 1)


def in_bands(
    kernel: Callable[..., None], shape: tuple[int, ...], *arguments: Any, effort: float = 1, least_rows: int = 16
) -> None:
    """Call `kernel(bands, *arguments)` on each thread. Bands start on multiples of 8 rows.

    `effort` is the cost of a pixel, with the DP-GMM's as 1.
    """
    height, width = shape[:2]
    threads = allowed_threads(effort * height * width)
    if threads == 1:
        kernel(np.array([0, height, height], np.int64), *arguments)
        return
    per_thread = min(max(height // (threads * least_rows), 1), 8)
    rows = -(-height // (8 * threads * per_thread)) * 8
    share = rows * per_thread
    parts = [np.array([top, rows, min(top + share, height)], np.int64) for top in range(0, height, share)]

    def work(first: int) -> None:
        for bands in parts[first:] + parts[:first]:
            if bands[0] < bands[2]:
                kernel(bands, *arguments)

    pending = [_pool(os.getpid()).submit(work, first) for first in range(1, threads)]
    work(0)
    for future in pending:
        if not future.cancel():
            future.result()


class _Claims(types.SimpleIteratorType):
    def __init__(self) -> None:
        super().__init__("Claims", types.UniTuple(types.int64, 2))


@register_model(_Claims)
class _ClaimsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, claims: _Claims) -> None:
        super().__init__(manager, claims, ir.IntType(64).as_pointer())


@intrinsic
def claim(typing_context: Any, bands: Any) -> Any:
    """`for top, bottom in claim(bands)` takes free bands until none is left."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_array(bands)(context, builder, values[0]).data

    return _Claims()(bands), lower


@lower_builtin("iternext", _Claims)
@iternext_impl(RefType.UNTRACKED)
def _next_band(context: Any, builder: Any, signature: Any, values: Any, result: Any) -> None:
    rows, height = (builder.load(cgutils.gep(builder, values[0], field)) for field in (1, 2))
    top = builder.atomic_rmw("add", values[0], rows, "monotonic")
    bottom = builder.add(top, rows)
    bottom = builder.select(builder.icmp_signed("<", bottom, height), bottom, height)
    result.set_valid(builder.icmp_signed("<", top, height))
    result.yield_(cgutils.pack_array(builder, [top, bottom]))
