"""Logarithms, powers and random numbers that work on lanes, where libm calls would not vectorise."""

import math
from hashlib import blake2s

import numpy as np

from bgbench.kernels.jit import inline
from bgbench.kernels.lanes import Value, f32, float_bits, from_bits, to_float, to_int32, to_uint32

LN2 = f32(math.log(2))
_ROOT_HALF_BITS = 0x3F3504F3
_MANTISSA_BITS = 23
_GOLDEN = np.uint32(0x9E3779B1)
_LCG_MULTIPLIER, _LCG_INCREMENT = np.uint32(747796405), np.uint32(2891336453)
_MIX_FIRST, _MIX_SECOND = np.uint32(0x21F0AAAD), np.uint32(0x735A2D97)


@inline
def log2(x: Value) -> Value:
    """Within 3e-5 for normal, positive x, and exact at 1."""
    bits = float_bits(x)
    exponent = to_int32(bits - _ROOT_HALF_BITS) >> _MANTISSA_BITS
    m = from_bits(bits - (exponent << _MANTISSA_BITS)) - f32(1)  # 1 + m lies within a factor √2 of 1
    series = f32(0.485737842) + m * (f32(-0.389675224) + m * f32(0.250287847))
    return to_float(exponent) + m * (f32(1.44264046) + m * (f32(-0.720629216) + m * series))


@inline
def exp2(x: Value) -> Value:
    """Within 1e-5, relatively, for x up to 60. It stops at 2^-60, so that products never go denormal."""
    x = max(x, f32(-60))
    biased = to_int32(x + f32(127.5))
    r = x - to_float(biased - 127)
    series = f32(0.240225301) + r * (f32(0.0558382829) + r * f32(0.00965671029))
    return from_bits(biased << _MANTISSA_BITS) * (f32(1) + r * (f32(0.693136734) + r * series))


def frame_key(seed: int, frame: int, *purpose: int) -> np.uint32:
    return np.uint32(
        int.from_bytes(blake2s(" ".join(map(str, (seed, frame, *purpose))).encode(), digest_size=4).digest())
    )


@inline
def random_stream(key: Value, pixel: Value) -> Value:
    """32 random bits that depend on (seed, frame, pixel) alone, and so not on threads or devices."""
    bits = to_uint32(to_uint32(pixel) * _GOLDEN + key)
    bits = to_uint32((bits ^ (bits >> np.uint32(16))) * _MIX_FIRST)
    bits = to_uint32((bits ^ (bits >> np.uint32(15))) * _MIX_SECOND)
    return to_uint32(bits ^ (bits >> np.uint32(15)))


@inline
def advance(stream: Value) -> Value:
    return to_uint32(stream * _LCG_MULTIPLIER + _LCG_INCREMENT)


@inline
def uniform(stream: Value) -> Value:
    """In (0, 1]."""
    return to_float(to_int32(stream >> np.uint32(8)) + 1) * f32(2.0**-24)
