"""Teaches numba the rules: integers of 128 bits, and positions that have methods."""

import inspect
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core.imputils import lower_constant
from numba.core.typing import templates

from experiments.duels.engines import connect_four, ywf
from experiments.duels.engines.position import Wide, count

_POSITIONS = (connect_four.ConnectFour, ywf.Ywf)
_INLINED = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_I64, _I128 = ir.IntType(64), ir.IntType(128)


class WideType(types.Number):  # type: ignore[misc]
    """numba's own integers end at 64 bits, and YWF has 81 squares."""


WIDE = WideType("wide")
extending.register_model(WideType)(
    lambda manager, kind: extending.models.PrimitiveModel(manager, kind, _I128)
)
extending.typeof_impl.register(Wide, lambda value, context: WIDE)
extending.typeof_impl.register(
    ywf.Ywf, lambda value, context: types.NamedTuple((WIDE, WIDE, WIDE, types.int64), ywf.Ywf)
)
lower_constant(WideType)(lambda context, builder, kind, value: _I128(int(value)))


@extending.unbox(WideType)  # type: ignore[untyped-decorator]
def _from_python(kind: WideType, number: Any, c: Any) -> Any:
    mask = c.pyapi._get_function(
        ir.FunctionType(_I64, [c.pyapi.pyobj]), name="PyLong_AsUnsignedLongLongMask"
    )
    width = c.pyapi.long_from_longlong(_I64(64))
    upper = c.pyapi.number_rshift(number, width)
    low, high = (c.builder.zext(c.builder.call(mask, [part]), _I128) for part in (number, upper))
    c.pyapi.decref(width)
    c.pyapi.decref(upper)
    return extending.NativeValue(c.builder.or_(low, c.builder.shl(high, _I128(64))))


@extending.box(WideType)  # type: ignore[untyped-decorator]
def _to_python(kind: WideType, value: Any, c: Any) -> Any:
    halves = (value, c.builder.lshr(value, _I128(64)))
    low, high = (c.pyapi.long_from_ulonglong(c.builder.trunc(half, _I64)) for half in halves)
    width = c.pyapi.long_from_longlong(_I64(64))
    upper = c.pyapi.number_lshift(high, width)
    number = c.pyapi.number_or(upper, low)
    for temporary in (low, high, width, upper):
        c.pyapi.decref(temporary)
    return number


def _define(
    function: Any, result: Any, operands: tuple[Any, ...], emit: Callable[..., Any]
) -> None:
    """Make `function` of these types compile to what `emit(builder, *values)` builds."""
    signature = result(*operands)
    template = templates.make_concrete_template(function.__name__, function, [signature])
    templates.infer_global(function, types.Function(template))
    extending.lower_builtin(function, *operands)(
        lambda context, builder, signature, values: emit(builder, *values)
    )


for _operator in (operator.and_, operator.iand):
    _define(_operator, WIDE, (WIDE, WIDE), ir.IRBuilder.and_)
for _operator in (operator.or_, operator.ior):
    _define(_operator, WIDE, (WIDE, WIDE), ir.IRBuilder.or_)
for _operator in (operator.xor, operator.ixor):
    _define(_operator, WIDE, (WIDE, WIDE), ir.IRBuilder.xor)
_define(operator.invert, WIDE, (WIDE,), ir.IRBuilder.not_)
_define(operator.neg, WIDE, (WIDE,), ir.IRBuilder.neg)
_define(operator.lshift, WIDE, (WIDE, types.int64), lambda b, x, n: b.shl(x, b.zext(n, _I128)))
_define(operator.rshift, WIDE, (WIDE, types.int64), lambda b, x, n: b.lshr(x, b.zext(n, _I128)))
_define(bool, types.boolean, (WIDE,), lambda b, x: b.icmp_unsigned("!=", x, _I128(0)))
_define(operator.not_, types.boolean, (WIDE,), lambda b, x: b.icmp_unsigned("==", x, _I128(0)))
_define(count, types.int64, (WIDE,), lambda b, x: b.trunc(b.ctpop(x), _I64))
_define(count, types.int64, (types.int64,), ir.IRBuilder.ctpop)


def _add_method(method: Callable[..., Any]) -> None:
    """Make a call of this method compile to the method of that name in the position's class."""

    def implementation(position: Any, *arguments: Any) -> Any:
        kind = getattr(position, "instance_class", None)
        return getattr(kind, method.__name__, None) if kind in _POSITIONS else None

    implementation.__signature__ = inspect.signature(method)  # type: ignore[attr-defined]
    # On the base of all tuples, so that another named tuple's field of this name comes first.
    register = extending.overload_method(
        types.BaseTuple, method.__name__, jit_options=_INLINED, strict=False
    )
    register(implementation)


for _rules in connect_four, ywf:
    for _, _helper in inspect.getmembers(_rules, inspect.isfunction):
        if _helper.__module__ == _rules.__name__:
            extending.register_jitable(**_INLINED)(_helper)
for _name in ("moves", "first", "after", "outcome", "features", "empty", "lead"):
    _add_method(getattr(ywf.Ywf, _name))
