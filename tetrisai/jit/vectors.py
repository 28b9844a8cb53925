"""The vector vocabulary: `Lanes` of numbers that one instruction works on at once.

Python's arithmetic, bitwise and comparison operators work on lanes, and a plain number beside them
is repeated in every lane. All of it is generic LLVM, which picks AVX-512, AVX2 or NEON, and none of
it rounds differently from one processor to the next.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

Vector = Any  # how annotations spell a value of type `Lanes`


def _has(feature: str) -> bool:
    features = config.CPU_FEATURES  # None unless the user has overridden the host's
    if features is None:
        features = binding.get_host_cpu_features().flatten()
    return f"+{feature}" in features.split(",")


LANES = 16 if _has("avx512f") else 8
_COUNTS_BITS = _has("avx512vpopcntdq")  # of whole lanes, in one instruction
_COUNTS_ZEROS = _has("avx512cd") or _has("neon")


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"Lanes{LANES}({element})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.element).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, LANES))


_MASK = Lanes(types.boolean)
_FLOATS = Lanes(types.float64)
_BYTES = ir.VectorType(ir.IntType(8), 4 * LANES)  # of 32-bit lanes


def _word(typing: Callable[..., tuple[Any, Callable[..., Any]]]) -> Callable[..., Any]:
    """Make a word of the vocabulary from a function of the arguments' types.

    That function returns the result's type, and `emit(context, builder, *values)`.
    """

    @intrinsic  # type: ignore[untyped-decorator]
    def word(_: Any, *arguments: Any) -> Any:
        result, emit = typing(*map(types.unliteral, arguments))

        def lower(context: Any, builder: Any, _: Any, packed: Any) -> Any:
            value = emit(context, builder, *cgutils.unpack_tuple(builder, packed[0]))
            return context.get_dummy_value() if result == types.none else value

        return result(types.StarArgTuple.from_types(arguments)), lower

    return word  # type: ignore[no-any-return]


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    """`value` as `lanes`: a number is repeated."""
    if isinstance(kind, Lanes):
        if kind != lanes:
            raise TypeError(f"cannot mix {kind} with {lanes}")
        return value
    vector = ir.Constant(context.get_value_type(lanes), ir.Undefined)
    number = context.cast(builder, value, kind, lanes.element)
    first = builder.insert_element(vector, number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, vector, ir.VectorType(ir.IntType(32), LANES)(None))


def _llvm(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """Call one of LLVM's own functions, in its version for the type of the first value."""
    suffix = f"v{values[0].type.count}{values[0].type.element.intrinsic_name}"
    signature = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
    return builder.call(function, values)


def _first_lanes(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, Lanes)), None)


# Operators


def _define_operator(function: Any, on_integers: str, on_floats: str = "") -> None:
    compares = on_integers[0] in "<>=!"

    @infer_global(function)
    class Template(AbstractTemplate):  # type: ignore[misc]
        def generic(self, arguments: Any, _: Any) -> Any:
            lanes = _first_lanes(*arguments)
            return lanes and (_MASK if compares else lanes)(*map(types.unliteral, arguments))

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = _first_lanes(*signature.args)
        pairs = zip(values, signature.args, strict=True)
        operands = [_spread(context, builder, value, kind, lanes) for value, kind in pairs]
        floats = isinstance(lanes.element, types.Float)
        if compares:
            return (builder.fcmp_ordered if floats else builder.icmp_signed)(on_integers, *operands)
        return getattr(builder, on_floats if floats else on_integers)(*operands)

    for kinds in [(Lanes,), (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)]:
        lower_builtin(function, *kinds)(lower)


for _name, *_instructions in [
    ("add", "add", "fadd"),
    ("sub", "sub", "fsub"),
    ("mul", "mul", "fmul"),
    ("and", "and_"),
    ("or", "or_"),
    ("xor", "xor"),
    ("lshift", "shl"),  # a count outside the element's width is undefined
    ("rshift", "ashr"),
]:
    _define_operator(getattr(operator, f"__{_name}__"), *_instructions)
    _define_operator(getattr(operator, f"__i{_name}__"), *_instructions)
for _name, _symbol in {
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
    "eq": "==",
    "ne": "!=",
}.items():
    _define_operator(getattr(operator, _name), _symbol)
_define_operator(operator.invert, "not_")


# Memory


def _pointer(context: Any, builder: Any, array: Any, value: Any, index: Any) -> Any:
    wide = ir.IntType(64)
    padded = [builder.sext(part, wide) for part in index] + [wide(0)] * (array.ndim - len(index))
    parts = context.make_array(array)(context, builder, value)
    item = cgutils.get_item_pointer(context, builder, array, parts, padded)
    return builder.bitcast(item, context.get_value_type(Lanes(array.dtype)).as_pointer())


@_word
def load(array: Any, *_: Any) -> Any:
    """`load(array, *index)`: the items from `index` on. Indexes left out are 0."""

    def emit(context: Any, builder: Any, value: Any, *index: Any) -> Any:
        return builder.load(_pointer(context, builder, array, value, index), align=4)

    return Lanes(array.dtype), emit


@_word
def store(kind: Any, array: Any, *_: Any) -> Any:
    """`store(lanes, array, *index)`: the reverse of `load`."""

    def emit(context: Any, builder: Any, lanes: Any, value: Any, *index: Any) -> None:
        lanes = _spread(context, builder, lanes, kind, Lanes(array.dtype))
        builder.store(lanes, _pointer(context, builder, array, value, index), align=4)

    return types.none, emit


# Making lanes


def _like(model: Any) -> Lanes:
    return model if isinstance(model, Lanes) else Lanes(getattr(model, "dtype", model))


@_word
def repeat(number: Any, model: Any) -> Any:
    """`repeat(number, model)`: lanes with the element type of `model`, all holding `number`."""
    lanes = _like(model)
    return lanes, lambda context, builder, value, _: _spread(context, builder, value, number, lanes)


@_word
def lane_numbers(model: Any) -> Any:
    """0, 1, 2, ..., with the element type of `model`."""
    lanes = _like(model)
    return lanes, lambda context, *_: context.get_value_type(lanes)(list(range(LANES)))


@_word
def as_floats(_: Any) -> Any:
    return _FLOATS, lambda context, builder, x: builder.sitofp(x, context.get_value_type(_FLOATS))


@_word
def resize(kind: Any, model: Any) -> Any:
    """`resize(lanes, model)`: the same integers, in the narrower or wider type of `model`."""
    lanes = _like(model)

    def emit(context: Any, builder: Any, x: Any, _: Any) -> Any:
        narrows = lanes.element.bitwidth < kind.element.bitwidth
        return (builder.trunc if narrows else builder.sext)(x, context.get_value_type(lanes))

    return lanes, emit


# Lane by lane


@_word
def where(_: Any, *kinds: Any) -> Any:
    """`where(mask, this, otherwise)`."""
    lanes = _first_lanes(*kinds)

    def emit(context: Any, builder: Any, mask: Any, *values: Any) -> Any:
        pairs = zip(values, kinds, strict=True)
        return builder.select(mask, *(_spread(context, builder, *pair, lanes) for pair in pairs))

    return lanes, emit


@_word
def bit_count(kind: Any) -> Any:
    """The number of bits set, in each lane or in a plain integer."""

    def emit(_: Any, builder: Any, x: Any) -> Any:
        return _llvm(builder, "ctpop", x.type, x) if isinstance(kind, Lanes) else builder.ctpop(x)

    return kind, emit


def _by_bytes(kind: Lanes) -> bool:
    return kind.element.bitwidth == 32 and not _COUNTS_BITS


@_word
def tally(kind: Any) -> Any:
    """`bit_count`, left unfinished: add 31 tallies at most, and then `sum_up`.

    Most processors count bits by the byte, and take as long again to add up a lane's bytes.
    """

    def emit(_: Any, builder: Any, x: Any) -> Any:
        parts = builder.bitcast(x, _BYTES) if _by_bytes(kind) else x
        return builder.bitcast(_llvm(builder, "ctpop", parts.type, parts), x.type)

    return kind, emit


@_word
def sum_up(kind: Any) -> Any:
    """The count that a sum of tallies stands for."""

    def emit(_: Any, builder: Any, x: Any) -> Any:
        if _by_bytes(kind):
            for shift, mask in (8, 0x00FF00FF), (16, 0x0000FFFF):
                upper = builder.lshr(x, x.type(shift))
                x = builder.add(builder.and_(x, x.type(mask)), builder.and_(upper, x.type(mask)))
        return x

    return kind, emit


@_word
def bit_length(kind: Any) -> Any:
    """As `int.bit_length`, in each lane or of a plain integer. It must not be negative."""

    def emit(context: Any, builder: Any, x: Any) -> Any:
        if not isinstance(kind, Lanes):
            return builder.sub(x.type(x.type.width), builder.ctlz(x, cgutils.false_bit))
        if kind.element.bitwidth == 32 and not _COUNTS_ZEROS:
            return _length_by_exponent(builder, x)
        leading_zeros = _llvm(builder, "ctlz", x.type, x, cgutils.false_bit)
        return builder.sub(x.type(x.type.element.width), leading_zeros)

    return kind, emit


def _length_by_exponent(builder: Any, x: Any) -> Any:
    """Read the length off the number as a float, in a third of the steps that LLVM would take."""
    sparse = builder.and_(x, builder.not_(builder.lshr(x, x.type(1))))  # so that it cannot round up
    floats = builder.sitofp(sparse, ir.VectorType(ir.FloatType(), LANES))
    exponent = builder.lshr(builder.bitcast(floats, x.type), x.type(23))
    return _llvm(builder, "usub.sat", x.type, exponent, x.type(126))


# Across the lanes


@_word
def mask_to_bits(_: Any) -> Any:
    """A mask as an integer, with bit i for lane i."""

    def emit(_: Any, builder: Any, mask: Any) -> Any:
        return builder.zext(builder.bitcast(mask, ir.IntType(LANES)), ir.IntType(64))

    return types.int64, emit


@_word
def bits_to_mask(_: Any) -> Any:
    def emit(context: Any, builder: Any, bits: Any) -> Any:
        narrow = builder.trunc(bits, ir.IntType(LANES))
        return builder.bitcast(narrow, context.get_value_type(_MASK))

    return _MASK, emit


@_word
def lowest(lanes: Any) -> Any:
    """The least number in any lane."""

    def emit(_: Any, builder: Any, x: Any) -> Any:
        half = LANES // 2
        while half:
            partners = ir.VectorType(ir.IntType(32), LANES)([i ^ half for i in range(LANES)])
            other = builder.shuffle_vector(x, x, partners)
            x = builder.select(builder.fcmp_ordered("<", other, x), other, x)
            half //= 2
        return builder.extract_element(x, ir.IntType(32)(0))

    return lanes.element, emit
