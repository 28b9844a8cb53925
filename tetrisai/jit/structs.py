"""Blocks of memory with named fields, shared by Python and jitted code, and calls by address.

A struct reaches a kernel as one pointer, and its fields lie at fixed offsets, so it costs no
registers and little compile time. A kernel that is called by its address is compiled and cached on
its own: the game loop is compiled once for all scorers, and each scorer once for all loops.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, Generic, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import NativeValue, models, register_model, unbox
from numpy.typing import DTypeLike, NDArray

from tetrisai.jit.lanes import word

Value = TypeVar("Value")

WORD = object()  # in place of a dtype: the integer that holds a column, chosen for each struct
_CACHE_LINE = 64


class Field(Generic[Value]):
    def __init__(self, dtype: Any, shape: tuple[int, ...] = ()) -> None:
        self.dtype, self.shape = dtype, shape

    def __set_name__(self, _: type, name: str) -> None:
        self.name = name

    def __get__(self, struct: "Struct", _: type) -> Value:
        value = struct.record[self.name]
        return cast(Value, value if self.shape else value.item())

    def __set__(self, struct: "Struct", value: Value) -> None:
        struct.record[self.name] = value


def integer() -> Field[int]:
    return Field(np.int64)


def real() -> Field[float]:
    return Field(np.float64)


def flag() -> Field[bool]:
    return Field(np.bool_)


def table(dtype: Any, *shape: int) -> Field[NDArray[Any]]:
    return Field(dtype, shape)


class Struct:
    """Declare fields as class attributes. They start at zero, and untouched pages cost nothing."""

    def __init__(self, word: DTypeLike = np.int64) -> None:
        struct: type = type(self)
        dtype, self._numba_type_ = _layout(struct, np.dtype(word))
        memory = np.zeros(dtype.itemsize + _CACHE_LINE, np.uint8)
        start = -memory.ctypes.data % _CACHE_LINE
        self.record = memory[start : start + dtype.itemsize].view(dtype)[0]
        self.address = memory.ctypes.data + start


class _StructType(types.Record):  # type: ignore[misc]
    label: str

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        # A plain record's symbols carry a number that differs between processes, so that code
        # from the cache could be linked against code for another layout.
        return self.label, ()


register_model(_StructType)(models.RecordModel)


@unbox(_StructType)  # type: ignore[untyped-decorator]
def _unbox_struct(kind: Any, struct: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(struct, "address")
    pointer = c.pyapi.long_as_voidptr(address)
    c.pyapi.decref(address)
    return NativeValue(c.builder.bitcast(pointer, c.context.get_value_type(kind)))


@cache
def _layout(struct: type, word: np.dtype[Any]) -> tuple[np.dtype[Any], _StructType]:
    declared = (each for base in struct.__mro__[::-1] for each in vars(base).values())
    fields = [each for each in declared if isinstance(each, Field)]
    formats = [np.dtype((word if f.dtype is WORD else f.dtype, f.shape)) for f in fields]
    offsets, size = [], 0
    for field, format in zip(fields, formats, strict=True):
        size += -size % (_CACHE_LINE if field.shape else 8)
        offsets.append(size)
        size += format.itemsize
    names = [field.name for field in fields]
    dtype = np.dtype({"names": names, "formats": formats, "offsets": offsets})
    members = [
        (name, {"type": numba.from_dtype(format), "offset": offset})
        for name, format, offset in zip(names, formats, offsets, strict=True)
    ]
    kind = _StructType(members, size, aligned=True)
    kind.label = struct.__name__ + (word.name if any(f.dtype is WORD for f in fields) else "")
    return dtype, kind


def address_of(kernel: Callable[..., Any], *examples: object) -> int:
    """Where the machine code of `kernel` starts, for arguments with the types of `examples`."""
    dispatcher: Any = kernel
    signature = tuple(numba.typeof(example) for example in examples)
    if signature not in dispatcher.overloads:  # `compile` would read all the sources again
        dispatcher.compile(signature)
    return entry_point(dispatcher.overloads[signature])


def entry_point(compiled: Any) -> int:
    """The address of one compiled version of a jitted function."""
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


@word
def call(_: Any, *arguments: Any) -> Any:
    """`call(address, *arguments)`: run the code at an `address_of`, which returns a float.

    The result is NaN if that code raises. A struct may be passed as its `address`.
    """

    def emit(context: Any, builder: Any, address: Any, *values: Any) -> Any:
        kind = context.call_conv.get_function_type(types.float64, arguments)
        function = builder.inttoptr(address, kind.as_pointer())
        status, result = context.call_conv.call_function(
            builder, function, types.float64, arguments, values
        )
        if numba.config.BOUNDSCHECK:  # an index out of range must not pass for a NaN
            with builder.if_then(status.is_error):
                context.call_conv.return_status_propagate(builder, status)
        return builder.select(status.is_ok, result, ir.DoubleType()(float("nan")))

    return types.float64, emit


@word
def struct_at(_: Any, model: Any) -> Any:
    """`struct_at(address, model)`: the struct at `address`, which has the type of `model`."""
    return model, lambda context, builder, at, _: builder.inttoptr(
        at, context.get_value_type(model)
    )
