"""Shares the rows of a frame among threads.

Threads claim bands of rows as they become free, and the caller works too. On a busy machine a helper that
gets no processor just claims nothing, where `prange` would wait for it at every barrier. It is also safe
after a fork and from several Python threads.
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

_PIXELS_PER_THREAD = 10_000  # waking a helper costs about as much as this many pixels of light work


@cache
def _available() -> int:
    return min(numba.config.NUMBA_NUM_THREADS, cpu_count())


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(256, thread_name_prefix="bgbench")  # threads start only when needed


def in_bands(
    kernel: Callable[..., None], shape: tuple[int, ...], *arguments: Any, effort: float = 1, least_rows: int = 16
) -> None:
    """Call `kernel(bands, *arguments)` on each thread. Bands start on multiples of 8 rows.

    `effort` is the cost of a pixel, with the DP-GMM's as 1.
    """
    height, width = shape[:2]
    threads = max(1, min(current_limit.get() or _available(), int(effort * height * width / _PIXELS_PER_THREAD)))
    per_thread = min(max(height // (threads * least_rows), 1), 8) if threads > 1 else 1
    rows = -(-height // (8 * threads * per_thread)) * 8
    bands = np.array([0, rows, height], np.int64)
    helpers = [_pool(os.getpid()).submit(kernel, bands, *arguments) for _ in range(threads - 1)]
    kernel(bands, *arguments)
    for helper in helpers:
        if not helper.cancel():
            helper.result()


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
