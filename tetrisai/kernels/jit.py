"""The two decorators that all jitted code uses, and the cache behind them."""

import hashlib
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])

# Kernels allocate nothing, so they need no reference counts, which are costly in a piece loop.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile an entry point, which Python calls. Its machine code is cached on disk."""
    folder = Path(function.__code__.co_filename).parent
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    # numba misses edits to a callee in another file, so the cache is named after them all.
    name = hashlib.sha256(sources).hexdigest()[:16]
    numba.config.CACHE_DIR = str(Path(tempfile.gettempdir(), "tetrisai-cache", name))
    return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))


def step(function: Function) -> Function:
    """Compile a function that only jitted code calls. LLVM inlines it into its callers."""
    return cast(Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


def routine(function: Function) -> Function:
    """Like `step`, for a function too large or too rarely called to be copied into each caller."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))
