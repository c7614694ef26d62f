"""Sixteen neighbouring pixels as one value.

Per-pixel maths is written once, without branches, on the operators and functions of this module. Given
`Lanes` it is vector code by construction, and LLVM fits it to the processor at hand. Given scalars it
serves a GPU thread or plain Python. A scalar beside lanes is broadcast and takes their type.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import lower_cast
from numba.core.typeconv import Conversion
from numba.extending import lower_builtin, models, overload, register_model, type_callable

from bgbench.kernels.jit import inline

LANES = 16
Value = Any  # lanes on a CPU, one number on a GPU
f32 = np.float32  # wrap constants in this: beside a scalar, a bare literal would widen it to float64


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if _is_scalar(other) else None

    def unify(self, context: Any, other: Any) -> Any:
        return self if _is_scalar(other) else None


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), LANES))


def _is_scalar(kind: Any) -> bool:
    return isinstance(kind, types.Number | types.Boolean)


def _lanes_among(*kinds: Any) -> Lanes | None:
    found = {kind for kind in kinds if not _is_scalar(kind)}
    return only if len(found) == 1 and isinstance(only := found.pop(), Lanes) else None


def shuffle(builder: Any, vector: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), len(picks))(picks))


@lower_cast(types.Number, Lanes)
@lower_cast(types.Boolean, Lanes)
def _broadcast(context: Any, builder: Any, scalar: Any, lanes: Lanes, value: Any) -> Any:
    empty = context.get_value_type(lanes)(ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, scalar, lanes.dtype), ir.IntType(32)(0))
    return shuffle(builder, first, [0] * LANES)


def _define(function: Any, arity: int, emit: Callable[..., Any], result: Any = None) -> None:
    """Teach numba `function` on lanes. `emit(builder, dtype, *vectors)` writes its LLVM."""

    def typer(*kinds: Any) -> Any:
        lanes = _lanes_among(*kinds)
        return lanes and (result or lanes)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = _lanes_among(*signature.args)
        assert lanes
        vectors = [context.cast(builder, v, kind, lanes) for v, kind in zip(values, signature.args, strict=True)]
        return emit(builder, lanes.dtype, *vectors)

    # numba reads the typer's signature, so it needs named arguments.
    if arity == 1:
        type_callable(function)(lambda context: lambda a: typer(a))
        lower_builtin(function, Lanes)(lower)
    else:
        type_callable(function)(lambda context: lambda a, b: typer(a, b))
        for scalar in (Lanes, types.Number, types.Boolean):
            for pair in {(Lanes, scalar), (scalar, Lanes)}:
                lower_builtin(function, *pair)(lower)


def _arithmetic(name: str) -> Callable[..., Any]:
    def emit(builder: Any, dtype: Any, a: Any, b: Any) -> Any:
        if isinstance(dtype, types.Float):
            return getattr(builder, f"f{name}")(a, b, flags=("contract",))
        return getattr(builder, name)(a, b)

    return emit


def _comparison(symbol: str) -> Callable[..., Any]:
    def emit(builder: Any, dtype: Any, a: Any, b: Any) -> Any:
        if isinstance(dtype, types.Float):
            return builder.fcmp_ordered(symbol, a, b)
        return (builder.icmp_signed if dtype.signed else builder.icmp_unsigned)(symbol, a, b)

    return emit


def _negate(builder: Any, dtype: Any, a: Any) -> Any:
    return builder.fneg(a) if isinstance(dtype, types.Float) else builder.sub(a.type(None), a)


def _extreme(symbol: str) -> Callable[..., Any]:
    return lambda builder, dtype, a, b: builder.select(_comparison(symbol)(builder, dtype, a, b), a, b)


def _llvm(builder: Any, name: str, vector: Any) -> Any:
    suffix = f"v{LANES}{vector.type.element.intrinsic_name}"
    kind = ir.FunctionType(vector.type, [vector.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.{suffix}"), [vector])


def _absolute(builder: Any, dtype: Any, a: Any) -> Any:
    if isinstance(dtype, types.Float):
        return _llvm(builder, "fabs", a)
    return _extreme(">")(builder, dtype, a, _negate(builder, dtype, a))


for _name, _emit in {
    "add": _arithmetic("add"),
    "sub": _arithmetic("sub"),
    "mul": _arithmetic("mul"),
    "truediv": _arithmetic("div"),
    "and": lambda builder, dtype, a, b: builder.and_(a, b),
    "or": lambda builder, dtype, a, b: builder.or_(a, b),
    "xor": lambda builder, dtype, a, b: builder.xor(a, b),
    "lshift": lambda builder, dtype, a, b: builder.shl(a, b),
    "rshift": lambda builder, dtype, a, b: (builder.ashr if dtype.signed else builder.lshr)(a, b),
}.items():
    _define(getattr(operator, f"__{_name}__"), 2, _emit)
    _define(getattr(operator, f"__i{_name}__"), 2, _emit)
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define(getattr(operator, _name), 2, _comparison(_symbol), Lanes(types.boolean))
_define(operator.neg, 1, _negate)
_define(operator.invert, 1, lambda builder, dtype, a: builder.not_(a))
_define(min, 2, _extreme("<"))
_define(max, 2, _extreme(">"))
_define(abs, 1, _absolute)


def _unary(scalar: Callable[[Any], Any], emit: Callable[..., Any], result: Any = None) -> Callable[[Any], Any]:
    """A function of one value: `scalar` for a number, `emit` for lanes."""
    overload(scalar, jit_options={"forceinline": True})(lambda x: scalar if _is_scalar(x) else None)
    _define(scalar, 1, emit, result)
    return scalar


def _conversion(scalar: Callable[[Any], Any], target: Any) -> Callable[[Any], Any]:
    to_float = isinstance(target, types.Float)
    vector = ir.VectorType(ir.FloatType() if to_float else ir.IntType(target.bitwidth), LANES)

    def emit(builder: Any, dtype: Any, a: Any) -> Any:
        signed = getattr(dtype, "signed", False)
        if isinstance(dtype, types.Float):
            return a if to_float else builder.fptosi(a, vector)
        if to_float:
            return (builder.sitofp if signed else builder.uitofp)(a, vector)
        if a.type.element.width > target.bitwidth:
            return builder.trunc(a, vector)
        return (builder.sext if signed else builder.zext)(a, vector)

    return _unary(scalar, emit, Lanes(target))


def _reinterpret(element: Any) -> Callable[..., Any]:
    return lambda builder, dtype, a: builder.bitcast(a, ir.VectorType(element, LANES))


def _any_lane(builder: Any, dtype: Any, a: Any) -> Any:
    return builder.icmp_unsigned("!=", builder.bitcast(a, ir.IntType(LANES)), ir.IntType(LANES)(0))


def _count_lanes(builder: Any, dtype: Any, a: Any) -> Any:
    return builder.zext(builder.ctpop(builder.bitcast(a, ir.IntType(LANES))), ir.IntType(64))


# Floats convert to integers towards zero, and integers wrap.
to_float = _conversion(lambda x: np.float32(x), types.float32)
to_int32 = _conversion(lambda x: np.int32(x), types.int32)
to_int16 = _conversion(lambda x: np.int16(x), types.int16)
to_uint32 = _conversion(lambda x: np.uint32(x), types.uint32)
to_uint8 = _conversion(lambda x: np.uint8(x), types.uint8)
float_bits = _unary(lambda x: np.float32(x).view(np.int32), _reinterpret(ir.IntType(32)), Lanes(types.int32))
from_bits = _unary(lambda x: np.int32(x).view(np.float32), _reinterpret(ir.FloatType()), Lanes(types.float32))
sqrt = _unary(lambda x: np.float32(math.sqrt(x)), lambda builder, dtype, a: _llvm(builder, "sqrt", a))
count_bits = _unary(lambda x: int(x).bit_count(), lambda builder, dtype, a: _llvm(builder, "ctpop", a))
any_lane = _unary(lambda x: bool(x), _any_lane, types.boolean)
count_lanes = _unary(lambda x: int(x), _count_lanes, types.int64)


def where(condition: Value, chosen: Value, otherwise: Value) -> Value:
    return chosen if condition else otherwise


@overload(where, jit_options={"forceinline": True}, strict=False)
def _scalar_where(condition: Any, chosen: Any, otherwise: Any) -> Any:
    return where if all(map(_is_scalar, (condition, chosen, otherwise))) else None


@type_callable(where)
def _type_where(context: Any) -> Any:
    def typer(condition: Any, chosen: Any, otherwise: Any) -> Any:
        if isinstance(condition, Lanes):
            return _lanes_among(chosen, otherwise) or Lanes(types.unliteral(chosen))
        return _lanes_among(chosen, otherwise)

    return typer


@lower_builtin(where, types.Any, types.Any, types.Any)
def _lower_where(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    chosen, otherwise = (context.cast(builder, values[i], signature.args[i], signature.return_type) for i in (1, 2))
    return builder.select(values[0], chosen, otherwise)


@inline
def zeros_like(value: Value) -> Value:
    """Where a running value starts, so that its type is known before the loop that updates it."""
    return where(value == value, f32(0), f32(0))


def counting_from(first: int) -> Value:
    """Lanes of `first`, `first + 1`, ..., as int32."""
    return np.arange(first, first + LANES, dtype=np.int32)


@type_callable(counting_from)
def _type_counting(context: Any) -> Any:
    return lambda first: Lanes(types.int32)


@lower_builtin(counting_from, types.Integer)
def _lower_counting(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    first = context.cast(builder, values[0], signature.args[0], signature.return_type)
    return builder.add(first, first.type(list(range(LANES))))


def padded(width: int) -> int:
    """`width`, rounded up to whole blocks of lanes."""
    return -(-width // LANES) * LANES
