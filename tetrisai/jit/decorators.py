"""The decorators that all jitted code uses."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from tetrisai.jit.cache import KernelCache
from tetrisai.jit.lanes import word

Function = TypeVar("Function", bound=Callable[..., object])

# Kernels allocate nothing, so they need no reference counts, which are costly in a piece loop.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile an entry point, which Python calls. Its machine code is cached on disk.

    The cache notices edits to this toolkit and to the function's own folder, so its callees and
    constants belong there. It takes only data, and is no closure.
    """
    if (compiled := numba.njit(nogil=True, **_OPTIONS)(function)) is function:
        return function  # under NUMBA_DISABLE_JIT
    compiled._cache = KernelCache(function)  # where `cache=True` would put numba's own
    compiled.compile = partial(compiled._cache.compile_once, compiled.compile, compiled.targetctx)
    return cast(Function, compiled)


def step(function: Function) -> Function:
    """Compile a function that only jitted code calls. LLVM inlines it into its callers."""
    compiled = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    return cast(Function, compiled)


def routine(function: Function) -> Function:
    """Like `step`, for a function too large or too rarely called to be copied into each caller."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


@intrinsic  # type: ignore[untyped-decorator]
def unroll(typing: Any, count: Any, body: Any, *arguments: Any) -> Any:
    """`unroll(count, body, *arguments)`: call the step `body(i, *arguments)` for each i in turn.

    `count` is a constant. LLVM itself will not unroll a long loop, or one that holds a loop.
    """
    if not isinstance(count, types.IntegerLiteral):
        return None
    arguments = tuple(map(types.unliteral, arguments))
    signature = body.get_call_type(typing, (types.int64, *arguments), {})

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        call = context.get_function(body, signature)
        unpacked = cgutils.unpack_tuple(builder, values[2])
        for i in range(count.literal_value):
            call(builder, [context.get_constant(types.int64, i), *unpacked])
        return context.get_dummy_value()

    return types.none(count, body, types.StarArgTuple.from_types(arguments)), lower


@word
def align_stack() -> Any:
    """`align_stack()`, in a kernel that runs out of registers: spill vectors within cache lines."""
    return types.none, lambda _, builder: setattr(builder.function.attributes, "alignstack", 64)
