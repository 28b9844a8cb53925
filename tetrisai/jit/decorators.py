"""The decorators that all jitted code uses."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
from numba import types
from numba.core import cgutils, codegen, compiler
from numba.extending import intrinsic

from tetrisai.jit.cache import KernelCache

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


class _Part(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Each kernel gets a copy of what it calls, so a callee needs no machine code of its own."""

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # takes that copy
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
        super()._finalize_final_module()


class _PartCompiler(compiler.Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        self.state.library = _Part(self.state.targetctx.codegen(), "part")
        return super().define_pipelines()


_part = partial(numba.njit, no_cpython_wrapper=True, pipeline_class=_PartCompiler, **_OPTIONS)


def step(function: Function) -> Function:
    """Compile a function that only jitted code calls. LLVM inlines it into its callers."""
    return cast(Function, _part(forceinline=True)(function))


def routine(function: Function) -> Function:
    """Like `step`, for a function too large or too rarely called to be copied into each caller."""
    return cast(Function, _part()(function))


def _unroll(typing: Any, count: Any, body: Any, *arguments: Any) -> Any:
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


unroll: Callable[..., None] = intrinsic(_unroll)


def _align_stack(_: Any) -> Any:
    """`align_stack()`, in a kernel that runs out of registers: spill vectors within cache lines."""

    def lower(context: Any, builder: Any, *_: Any) -> Any:
        builder.function.attributes.alignstack = 64
        return context.get_dummy_value()

    return types.none(), lower


align_stack: Callable[[], None] = intrinsic(_align_stack)
