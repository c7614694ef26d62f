"""Views that read and write lanes with the indices that would read one pixel of the plain array.

- `wide(a)[y, x]` is `a[y, x], a[y, x + 1], ...`
- `doubled(a)[y, x]` is `a[y, x], a[y, x], a[y, x + 1], a[y, x + 1], ...`
- `pairs(a)[y, x, c]` and `triples(a)[y, x, c]` are `a[y, x, c], a[y, x + 1, c], ...`, for a last axis of
  two or three.

Arrays must be C-contiguous. Only `wide` views can be written.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import impl_ret_borrowed
from numba.extending import intrinsic, lower_builtin, models, register_jitable, register_model, type_callable

from bgbench.kernels.lanes import LANES, Lanes, shuffle

_DOUBLED = 0.5


class View(types.Type):
    def __init__(self, dtype: Any, ndim: int, step: float) -> None:
        self.dtype, self.ndim, self.step = dtype, ndim, step
        super().__init__(f"View({dtype}, {ndim}, {step})")


@register_model(View)
class _ViewModel(models.StructModel):
    def __init__(self, manager: Any, view: View) -> None:
        members = [
            ("meminfo", types.MemInfoPointer(view.dtype)),
            ("data", types.CPointer(view.dtype)),
            ("shape", types.UniTuple(types.intp, view.ndim)),
        ]
        super().__init__(manager, view, members)


def _view_of(context: Any, builder: Any, kind: View, source: Any, shape: Any) -> Any:
    """It shares in the array's memory, which numba would otherwise free at the last mention of the array's name."""
    view = context.make_helper(builder, kind)
    view.meminfo, view.data, view.shape = source.meminfo, source.data, shape
    return impl_ret_borrowed(context, builder, kind, view._getvalue())


def _view_maker(step: float) -> Any:
    @intrinsic
    def make(typing_context: Any, array: Any) -> Any:
        assert array.layout == "C", "lanes need a contiguous array"

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            source = context.make_array(array)(context, builder, values[0])
            return _view_of(context, builder, signature.return_type, source, source.shape)

        return View(array.dtype, array.ndim, step)(array), lower

    return make


wide, doubled, pairs, triples = map(_view_maker, (1, _DOUBLED, 2, 3))


@intrinsic
def blocked(typing_context: Any, array: Any, fields: Any) -> Any:
    """`wide`, for an array that ends in (`fields`, LANES). With those known, addresses are constant offsets."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source = context.make_array(array)(context, builder, values[0])
        outer = cgutils.unpack_tuple(builder, source.shape)[:-2]
        shape = cgutils.pack_array(builder, [*outer, values[1], cgutils.intp_t(LANES)])
        return _view_of(context, builder, signature.return_type, source, shape)

    return View(array.dtype, array.ndim, 1)(array, types.intp), lower


def _locate(context: Any, builder: Any, signature: Any, values: Any) -> tuple[Any, Any]:
    """A pointer to the run of memory that holds the lanes, and the last index."""
    kind, index_kind = signature.args[:2]
    view = context.make_helper(builder, kind, values[0])
    shape = cgutils.unpack_tuple(builder, view.shape)
    single = isinstance(index_kind, types.Integer)
    parts = (
        [(values[1], index_kind)] if single else zip(cgutils.unpack_tuple(builder, values[1]), index_kind, strict=True)
    )
    indices = [context.cast(builder, value, part, types.intp) for value, part in parts]
    last = indices[-1]
    if kind.step > 1:
        shape[-1], indices[-1] = last.type(kind.step), last.type(0)
    offset = last.type(0)
    for size, index in zip(shape, indices, strict=True):
        offset = builder.add(builder.mul(offset, size), index)
    run = ir.VectorType(context.get_data_type(kind.dtype), int(LANES * kind.step))
    return builder.bitcast(builder.gep(view.data, [offset]), run.as_pointer()), last


@type_callable(operator.getitem)
def _type_load(context: Any) -> Any:
    return lambda view, index: Lanes(view.dtype) if isinstance(view, View) else None


@type_callable(operator.setitem)
def _type_store(context: Any) -> Any:
    return lambda view, index, value: types.none if isinstance(view, View) and view.step == 1 else None


@lower_builtin(operator.getitem, View, types.Any)
def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    step = signature.args[0].step
    pointer, last = _locate(context, builder, signature, values)
    run = builder.load(pointer, align=1)
    lanes = shuffle(builder, run, [int(lane * step) for lane in range(LANES)])
    for phase in range(1, int(step)):  # folds away once the last index is a constant
        other = shuffle(builder, run, [lane * step + phase for lane in range(LANES)])
        lanes = builder.select(builder.icmp_signed("==", last, last.type(phase)), other, lanes)
    return lanes


@lower_builtin(operator.setitem, View, types.Any, types.Any)
def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    view, _, kind = signature.args
    pointer, _ = _locate(context, builder, signature, values)
    builder.store(context.cast(builder, values[2], kind, Lanes(view.dtype)), pointer, align=1)
    return context.get_dummy_value()


@intrinsic
def prefetch(typing_context: Any, view: Any, index: Any) -> Any:
    """Ask for the memory at `view[index]` early. An index out of bounds is harmless."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = builder.bitcast(_locate(context, builder, signature, values)[0], cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [pointer, *map(cgutils.int32_t, (0, 3, 1))])  # a read, to the first cache, of data
        return context.get_dummy_value()

    return types.none(view, index), lower


@register_jitable
def scratch(shape: tuple[int, int, int]) -> np.ndarray:
    """Uninitialised float32 that starts on a cache line."""
    size = shape[0] * shape[1] * shape[2]
    raw = np.empty(size + LANES, np.float32)
    offset = (-np.int64(raw.ctypes.data) & 63) // 4
    return raw[offset : offset + size].reshape(shape)
