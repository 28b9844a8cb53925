"""Small steps on bits and lanes, built from the vector vocabulary."""

from collections.abc import Callable
from typing import cast

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from tetrisai.jit.decorators import step
from tetrisai.jit.vectors import Vector, bit_count, mask_to_bits, where

# For an index or a dividend: it spares the steps that numba takes for a negative one.
unsigned = cast(Callable[[int], int], np.uint32)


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
def sum_of_positions(bits: Vector) -> Vector:
    """The positions of the set bits, added up: one count for each binary digit of a position."""
    total = bit_count(bits & (-1 << 32))
    total = (total << 1) + bit_count(bits & ~0x0000FFFF0000FFFF)
    total = (total << 1) + bit_count(bits & ~0x00FF00FF00FF00FF)
    total = (total << 1) + bit_count(bits & ~0x0F0F0F0F0F0F0F0F)
    total = (total << 1) + bit_count(bits & ~0x3333333333333333)
    return (total << 1) + bit_count(bits & ~0x5555555555555555)


@step
def first_bit(bits: int) -> int:
    """The position of the lowest bit that is set."""
    return int(trailing_zeros(bits))


@step
def fall(bits: Vector, free: Vector) -> Vector:
    """`bits`, and all that lie under them without a break in `free`, in steps that double."""
    for distance in (1, 2, 4, 8, 16, 31):  # the last is no longer than the narrowest word allows
        bits |= (bits >> distance) & free
        free &= free >> distance
    return bits
