"""`Lanes`, the type of a row of numbers that one instruction works on, and its operators.

Python's arithmetic, bitwise and comparison operators work on lanes, and a plain number beside them
is repeated in every lane. A comparison gives a mask, and takes integers as signed.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

from tetrisai.jit.processor import LANES


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any, count: int = LANES) -> None:
        self.element, self.count = element, count
        super().__init__(f"Lanes{count}({element})")

    def of(self, element: Any) -> "Lanes":
        return Lanes(element, self.count)


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.element).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def word(typing: Callable[..., tuple[Any, Callable[..., Any]]]) -> Callable[..., Any]:
    """Make a word of the vocabulary from a function of the arguments' types.

    That function returns the result's type, and `emit(context, builder, *values)`.
    """

    @intrinsic  # type: ignore[untyped-decorator]
    def typed(_: Any, *arguments: Any) -> Any:
        result, emit = typing(*map(types.unliteral, arguments))

        def lower(context: Any, builder: Any, _: Any, packed: Any) -> Any:
            value = emit(context, builder, *cgutils.unpack_tuple(builder, packed[0]))
            return context.get_dummy_value() if result == types.none else value

        return result(types.StarArgTuple.from_types(arguments)), lower

    return typed  # type: ignore[no-any-return]


def spread(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    """`value` as `lanes`: a number is repeated."""
    if isinstance(kind, Lanes):
        if kind != lanes:
            raise TypeError(f"cannot mix {kind} with {lanes}")
        return value
    vector = ir.Constant(context.get_value_type(lanes), ir.Undefined)
    number = context.cast(builder, value, kind, lanes.element)
    first = builder.insert_element(vector, number, ir.IntType(32)(0))
    return shuffle(builder, first, vector, [0] * lanes.count)


def shuffle(builder: Any, one: Any, other: Any, picks: Sequence[int]) -> Any:
    """The lanes with those numbers, where the lanes of `other` follow those of `one`."""
    return builder.shuffle_vector(one, other, ir.VectorType(ir.IntType(32), len(picks))([*picks]))


def call_llvm(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """Call one of LLVM's own functions. A {} in its name stands for the first value's type."""
    name = name.format(f"v{values[0].type.count}{values[0].type.element.intrinsic_name}")
    signature = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}")
    return builder.call(function, values)


def first_lanes(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, Lanes)), None)


# Operators


def _define_operator(function: Any, on_integers: str, on_floats: str = "") -> None:
    compares = on_integers[0] in "<>=!"

    @infer_global(function)
    class Template(AbstractTemplate):  # type: ignore[misc]
        def generic(self, arguments: Any, _: Any) -> Any:
            lanes = first_lanes(*arguments)
            result = lanes and (lanes.of(types.boolean) if compares else lanes)
            return result and result(*map(types.unliteral, arguments))

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = first_lanes(*signature.args)
        pairs = zip(values, signature.args, strict=True)
        operands = [spread(context, builder, value, kind, lanes) for value, kind in pairs]
        floats = isinstance(lanes.element, types.Float)
        if compares:
            return (builder.fcmp_ordered if floats else builder.icmp_signed)(on_integers, *operands)
        if on_integers == "ashr" and not lanes.element.signed:
            return builder.lshr(*operands)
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
