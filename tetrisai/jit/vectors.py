"""The vector vocabulary: the words that load, combine and reduce `Lanes`.

All but `look_up` is generic LLVM, which picks AVX-512, AVX2 or NEON, and none of it rounds
differently from one processor to the next.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from tetrisai.jit import processor
from tetrisai.jit.lanes import Lanes, call_llvm, first_lanes, shuffle, spread, word
from tetrisai.jit.processor import COUNTS_BITS, COUNTS_ZEROS, HAS_NEON

Vector = Any  # how annotations spell a value of type `Lanes`
LANES = processor.LANES  # in a vector, unless it comes from `load16` or `load32`


# Memory


def _pointer(context: Any, builder: Any, array: Any, value: Any, index: Any) -> Any:
    wide = ir.IntType(64)
    padded = [builder.sext(part, wide) for part in index] + [wide(0)] * (array.ndim - len(index))
    parts = context.make_array(array)(context, builder, value)
    return cgutils.get_item_pointer(context, builder, array, parts, padded)


def _loader(count: int) -> Callable[..., Any]:
    @word
    def load(array: Any, *_: Any) -> Any:
        lanes = Lanes(array.dtype, count)

        def emit(context: Any, builder: Any, value: Any, *index: Any) -> Any:
            item = _pointer(context, builder, array, value, index)
            vector = builder.bitcast(item, context.get_value_type(lanes).as_pointer())
            return builder.load(vector, align=1)

        return lanes, emit

    return load


# `load(array, *index)`: the items from `index` on. Indexes left out are 0.
load, load16, load32 = _loader(LANES), _loader(16), _loader(32)


@word
def store(kind: Any, array: Any, *_: Any) -> Any:
    """`store(lanes, array, *index)`: the reverse of `load`."""

    def emit(context: Any, builder: Any, lanes: Any, value: Any, *index: Any) -> None:
        lanes = spread(context, builder, lanes, kind, _like(kind).of(array.dtype))
        item = _pointer(context, builder, array, value, index)
        builder.store(lanes, builder.bitcast(item, lanes.type.as_pointer()), align=1)

    return types.none, emit


# Making lanes


def _like(model: Any) -> Lanes:
    return model if isinstance(model, Lanes) else Lanes(getattr(model, "dtype", model))


@word
def repeat(number: Any, model: Any) -> Any:
    """`repeat(number, model)`: lanes like `model`, or of its type, all holding `number`."""
    lanes = _like(model)
    return lanes, lambda context, builder, value, _: spread(context, builder, value, number, lanes)


@word
def lane_numbers(model: Any) -> Any:
    """0, 1, 2, ..., in lanes like `model`."""
    lanes = _like(model)
    return lanes, lambda context, *_: context.get_value_type(lanes)(list(range(lanes.count)))


@word
def as_floats(kind: Any) -> Any:
    floats = kind.of(types.float64)
    return floats, lambda context, builder, x: builder.sitofp(x, context.get_value_type(floats))


@word
def resize(kind: Any, model: Any) -> Any:
    """`resize(lanes, model)`: the same numbers, in the type of `model`. A fraction is cut off."""
    lanes = kind.of(_like(model).element)

    def emit(context: Any, builder: Any, x: Any, _: Any) -> Any:
        if isinstance(lanes.element, types.Float):
            convert = builder.sitofp
        elif isinstance(kind.element, types.Float):
            convert = builder.fptosi
        elif lanes.element.bitwidth < kind.element.bitwidth:
            convert = builder.trunc
        else:
            convert = builder.sext if kind.element.signed else builder.zext
        return convert(x, context.get_value_type(lanes))

    return lanes, emit


@word
def first16(kind: Any, _: Any) -> Any:
    """`first16(one, other)`: the first 16 lanes of the two, end to end."""

    def emit(_: Any, builder: Any, one: Any, other: Any) -> Any:
        return shuffle(builder, one, other, range(16))

    return Lanes(kind.element, 16), emit


@word
def join_bytes(kind: Any, _: Any) -> Any:
    """`join_bytes(low, high)`: the 16-bit numbers that have those bytes."""
    lanes = kind.of(types.uint16)

    def emit(context: Any, builder: Any, low: Any, high: Any) -> Any:
        picks = [lane + half for lane in range(kind.count) for half in (0, kind.count)]
        return builder.bitcast(shuffle(builder, low, high, picks), context.get_value_type(lanes))

    return lanes, emit


# Lane by lane


@word
def where(_: Any, *kinds: Any) -> Any:
    """`where(mask, this, otherwise)`."""
    lanes = first_lanes(*kinds)

    def emit(context: Any, builder: Any, mask: Any, *values: Any) -> Any:
        pairs = zip(values, kinds, strict=True)
        return builder.select(mask, *(spread(context, builder, *pair, lanes) for pair in pairs))

    return lanes, emit


@word
def add_capped(kind: Any, _: Any) -> Any:
    """`add_capped(one, other)`: the sum of signed lanes, which stops at the ends of their range."""
    return kind, lambda _, builder, *both: call_llvm(builder, "sadd.sat.{}", both[0].type, *both)


@word
def look_up(_: Any, kind: Any) -> Any:
    """`look_up(table, indexes)`: entries of a table of 16 bytes, or 0 for a negative index.

    No index may be over 15, and the processor must be one that `SHUFFLES_BYTES`. Its instruction is
    named, since inside a kernel LLVM makes scalar code of any generic spelling.
    """
    name, count = ("aarch64.neon.tbl1.{}", 16) if HAS_NEON else ("x86.avx2.pshuf.b", 32)

    def emit(_: Any, builder: Any, table: Any, indexes: Any) -> Any:
        table = shuffle(builder, table, table, [lane % 16 for lane in range(count)])
        found = []
        for first in range(0, kind.count, count):
            part = shuffle(builder, indexes, indexes, range(first, first + count))
            found.append(call_llvm(builder, name, table.type, table, part))
        return shuffle(builder, found[0], found[-1], range(kind.count))

    return kind, emit


@word
def bit_count(kind: Any) -> Any:
    """The number of bits set, in each lane or in a plain integer."""

    def emit(_: Any, builder: Any, x: Any) -> Any:
        return (
            call_llvm(builder, "ctpop.{}", x.type, x)
            if isinstance(kind, Lanes)
            else builder.ctpop(x)
        )

    return kind, emit


def _by_bytes(kind: Lanes) -> bool:
    return kind.element.bitwidth == 32 and not COUNTS_BITS


@word
def tally(kind: Any) -> Any:
    """`bit_count`, left unfinished: add 31 tallies at most, and then `sum_up`.

    Most processors count bits by the byte, and take as long again to add up a lane's bytes.
    """

    def emit(_: Any, builder: Any, x: Any) -> Any:
        parts = x
        if _by_bytes(kind):
            parts = builder.bitcast(x, ir.VectorType(ir.IntType(8), 4 * kind.count))
        return builder.bitcast(call_llvm(builder, "ctpop.{}", parts.type, parts), x.type)

    return kind, emit


@word
def sum_up(kind: Any) -> Any:
    """The count that a sum of tallies stands for."""

    def emit(_: Any, builder: Any, x: Any) -> Any:
        if _by_bytes(kind):
            for shift, mask in (8, 0x00FF00FF), (16, 0x0000FFFF):
                upper = builder.lshr(x, x.type(shift))
                x = builder.add(builder.and_(x, x.type(mask)), builder.and_(upper, x.type(mask)))
        return x

    return kind, emit


@word
def bit_length(kind: Any) -> Any:
    """As `int.bit_length`, in each lane or of a plain integer. It must not be negative."""

    def emit(context: Any, builder: Any, x: Any) -> Any:
        if not isinstance(kind, Lanes):
            return builder.sub(x.type(x.type.width), builder.ctlz(x, cgutils.false_bit))
        if kind.element.bitwidth == 32 and not COUNTS_ZEROS:
            return _length_by_exponent(builder, x)
        leading_zeros = call_llvm(builder, "ctlz.{}", x.type, x, cgutils.false_bit)
        return builder.sub(x.type(x.type.element.width), leading_zeros)

    return kind, emit


def _length_by_exponent(builder: Any, x: Any) -> Any:
    """Read the length off the number as a float, in a third of the steps that LLVM would take."""
    sparse = builder.and_(x, builder.not_(builder.lshr(x, x.type(1))))  # so that it cannot round up
    floats = builder.sitofp(sparse, ir.VectorType(ir.FloatType(), x.type.count))
    exponent = builder.lshr(builder.bitcast(floats, x.type), x.type(23))
    return call_llvm(builder, "usub.sat.{}", x.type, exponent, x.type(126))


# Across the lanes


@word
def mask_to_bits(kind: Any) -> Any:
    """A mask as an integer, with bit i for lane i."""

    def emit(_: Any, builder: Any, mask: Any) -> Any:
        return builder.zext(builder.bitcast(mask, ir.IntType(kind.count)), ir.IntType(64))

    return types.int64, emit


@word
def bits_to_mask(_: Any, model: Any = types.boolean) -> Any:
    """`bits_to_mask(bits)`, or `bits_to_mask(bits, model)` for as many lanes as `model` has."""
    mask = _like(model).of(types.boolean)

    def emit(context: Any, builder: Any, bits: Any, *_: Any) -> Any:
        if mask.count <= 16:
            narrow = builder.trunc(bits, ir.IntType(mask.count))
            return builder.bitcast(narrow, context.get_value_type(mask))
        # LLVM would move so many bits one at a time.
        octets = builder.bitcast(bits, ir.VectorType(ir.IntType(8), 8))
        octets = shuffle(builder, octets, octets, [lane // 8 for lane in range(mask.count)])
        own_bits = octets.type([1 << (lane % 8) for lane in range(mask.count)])
        return builder.icmp_signed("==", builder.and_(octets, own_bits), own_bits)

    return mask, emit


def _reduction(combine: Callable[[Any, Any, Any, bool], Any]) -> Callable[..., Any]:
    """Make a word that folds lanes in half until one number is left."""

    @word
    def reduce(kind: Any) -> Any:
        def emit(_: Any, builder: Any, x: Any) -> Any:
            half = kind.count // 2
            while half:
                other = shuffle(builder, x, x, [lane ^ half for lane in range(kind.count)])
                x = combine(builder, x, other, isinstance(kind.element, types.Float))
                half //= 2
            return builder.extract_element(x, ir.IntType(32)(0))

        return kind.element, emit

    return reduce


@_reduction
def lowest(builder: Any, x: Any, other: Any, floats: bool) -> Any:
    """The least number in any lane."""
    less = (builder.fcmp_ordered if floats else builder.icmp_signed)("<", other, x)
    return builder.select(less, other, x)


@_reduction
def total(builder: Any, x: Any, other: Any, floats: bool) -> Any:
    """The sum of the lanes. With floats, its rounding depends on their number."""
    return (builder.fadd if floats else builder.add)(x, other)


@_reduction
def union(builder: Any, x: Any, other: Any, _: bool) -> Any:
    """The bits that are set in any lane."""
    return builder.or_(x, other)
