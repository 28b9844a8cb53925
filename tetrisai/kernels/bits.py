"""Small steps on bits and lanes, built from the vector vocabulary."""

from numba.cpython.unsafe.numbers import trailing_zeros

from tetrisai.kernels.jit import step
from tetrisai.kernels.vectors import Vector, mask_to_bits, where


@step
def any_lane(mask: Vector) -> bool:
    return bool(mask_to_bits(mask) != 0)


@step
def minimum(one: Vector, other: Vector) -> Vector:
    return where(one < other, one, other)


@step
def maximum(one: Vector, other: Vector) -> Vector:
    return where(one > other, one, other)


@step
def clip(lanes: Vector, low: int, high: int) -> Vector:
    return minimum(maximum(lanes, low), high)


@step
def ones(count: Vector) -> Vector:
    """The lowest `count` bits, for lanes or a plain integer."""
    return ~(-1 << count)


@step
def first_bit(bits: int) -> int:
    """The position of the lowest bit that is set."""
    return int(trailing_zeros(bits))
