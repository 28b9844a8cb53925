"""Compiles a user's function, and traces its errors to the user's own file and line."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from types import CellType, CodeType, FunctionType
from typing import Any

import numba
import numpy as np
from numba.core.dispatcher import Dispatcher
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from tetrisai.errors import InputError
from tetrisai.evaluators.custom import blamed, check_arguments
from tetrisai.jit.structs import entry_point

_SIGNATURE = numba.float64(
    numba.int64[::1],
    numba.int64,
    numba.float64,
    numba.int64,
    numba.int64,
    numba.types.Array(numba.float64, 1, "C", readonly=True),
)
_ESCAPES = re.compile(r"\x1b\[[0-9;]*m")
_PREAMBLE = re.compile(r"Failed in \w+ mode|^\s*$")


class Compiled:
    """The machine code of a function. An index out of range or a division by zero is an error."""

    def __init__(self, function: FunctionType) -> None:
        self._function, self._code = function, function.__code__
        self._place = f"{self._code.co_filename}:{self._code.co_firstlineno}"
        check_arguments(self._code.co_argcount, self._place)
        self._jitted = _jitted(function, {})
        try:
            with warnings.catch_warnings(action="ignore", category=numba.NumbaWarning):
                self._jitted.compile(_SIGNATURE)
        except (NumbaError, UnsupportedBytecodeError, TypeError, NotImplementedError) as error:
            raise self._refusal(error) from None
        self.address = entry_point(self._jitted.overloads[_SIGNATURE.args])

    def failure(self, rows: Any, *arguments: Any) -> InputError:
        """Why the function failed on these arguments. Compiled code keeps no lines; Python does."""
        *move, weights = arguments
        weights.flags.writeable = False
        file, line = self._code.co_filename, self._code.co_firstlineno
        for version, mode in ((self._function, "raise"), (self._jitted, "ignore")):
            try:
                with np.errstate(divide=mode, invalid=mode, over="ignore"):  # type: ignore[arg-type]
                    value = version(rows.copy(), *move, weights)
            except Exception as error:
                return blamed(error, file, line)
        return InputError(f"{self._place}: the evaluator returned {value}, which is no equity")

    def _refusal(self, error: Exception) -> InputError:
        text = _ESCAPES.sub("", str(error))
        reason = next((line for line in text.splitlines() if not _PREAMBLE.search(line)), "")
        if reason.startswith("No implementation") and (detail := re.search(r">>> (.*)", text)):
            reason = f"no implementation of {detail[1]}"
        # numba names the places from the innermost call outwards.
        name = re.escape(self._code.co_filename.replace("\\", "/").rpartition("/")[2])
        places = f"{text} {getattr(error, 'loc', '')}"  # the text of a NameError has none
        line = re.search(rf'{name}(?:", line | \(|:)(\d+)', places)
        place = f"{self._code.co_filename}:{line[1]}" if line else self._place
        return InputError(f"{place}: numba cannot compile this: {reason.strip()}")


@contextmanager
def without_disk_cache() -> Iterator[None]:
    """Let a user's `@njit(cache=True)` pass: numba would look for a file that workers lack."""
    dispatcher: Any = Dispatcher
    enable_caching, dispatcher.enable_caching = dispatcher.enable_caching, lambda _: None
    try:
        yield
    finally:
        dispatcher.enable_caching = enable_caching


@lru_cache(maxsize=64)
def compiled(function: Callable[..., float]) -> Compiled:
    plain = getattr(function, "py_func", function)  # the user may have jitted it already
    if not isinstance(plain, FunctionType):
        raise InputError(f"an evaluator must be a plain Python function, not {function!r}")
    return Compiled(plain)


def _jitted(function: FunctionType, done: dict[FunctionType, Any]) -> Any:
    """A jitted copy of `function`, which calls jitted copies of the user's other functions."""
    if function in done:
        return done[function]

    def converted(value: Any) -> Any:
        is_helper = isinstance(value, FunctionType) and value.__globals__ is function.__globals__
        return _jitted(value, done) if is_helper else value

    names = dict(function.__globals__)
    cells = [CellType() for _ in function.__closure__ or ()]
    copy = FunctionType(function.__code__, names, None, function.__defaults__, tuple(cells))
    done[function] = numba.njit(boundscheck=True)(copy)
    for name in _names_used(function.__code__) & names.keys():
        names[name] = converted(names[name])
    for cell, original in zip(cells, function.__closure__ or (), strict=True):
        cell.cell_contents = converted(original.cell_contents)
    return done[function]


def _names_used(code: CodeType) -> set[str]:
    inner = [_names_used(part) for part in code.co_consts if isinstance(part, CodeType)]
    return set(code.co_names).union(*inner)
