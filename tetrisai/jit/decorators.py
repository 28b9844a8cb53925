"""The decorators that all jitted code uses."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

from tetrisai.jit.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., object])

# Kernels allocate nothing, so they need no reference counts, which are costly in a piece loop.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile an entry point, which Python calls. Its machine code is cached on disk.

    The cache notices edits to this toolkit and to the function's own folder, so its callees and
    constants belong there.
    """
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    compiled._cache = KernelCache(function)  # where `cache=True` would put numba's own
    return cast(Function, compiled)


def step(function: Function) -> Function:
    """Compile a function that only jitted code calls. LLVM inlines it into its callers."""
    compiled = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    return cast(Function, compiled)


def routine(function: Function) -> Function:
    """Like `step`, for a function too large or too rarely called to be copied into each caller."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))
