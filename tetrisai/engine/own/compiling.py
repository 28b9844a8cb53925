"""Compiles a user's function with numba, or says in a few words why that cannot be done."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from types import CellType, CodeType, FunctionType
from typing import Any

import numba
from numba import types

from tetrisai.engine.own.arguments import call_of
from tetrisai.engine.own.named_arrays import naming
from tetrisai.engine.own.rewriting import rewritten
from tetrisai.errors import InputError
from tetrisai.evaluators.linear import features_of
from tetrisai.jit.structs import entry_point
from tetrisai.kernels.custom import Custom
from tetrisai.usercode.sources import is_own_file
from tetrisai.usercode.survey import Survey

_ESCAPES = re.compile(r"\x1b\[[0-9;]*m")
# numba's commonest refusals, and what each means to someone who has never used it
_REFUSALS = {
    r"yield": "it takes no generator there; a list in [brackets] may do",
    r"global name '(\w+)'.*'(dict|list|set)'": r"the global \2 \1 must be a tuple or an array",
    r"global name '(\w+)'": r"it does not know \1",
    r"\*args in function call": "it cannot spread a list with *",
    r"Unknown attribute '(\w+)'": r"it does not know .\1 there",
    r"No implementation of function Function\(<[\w -]*?(\w+)(>| at)": r"it has no such \1",
    r"unexpected keyword argument '(\w+)'": r"it takes no \1= there",
}

_Rewrite = Callable[[CodeType], CodeType]

_MOST_KEPT = 64
_compiled: dict[object, "Compiled | str"] = {}  # oldest first


class Compiled:
    """A function's machine code. An index out of range or a division by zero is an error."""

    def __init__(
        self, function: FunctionType, weights: Sequence[str], move: Custom, rewrite: _Rewrite
    ) -> None:
        jitted: dict[FunctionType, Any] = {}
        twin = _jitted(function, rewrite, jitted)
        # Only the features that its text mentions are computed. It can reach no others.
        words = {word for each in jitted for word in _words(each)}
        self.features = [name for name in features_of(move.width) if name in words]
        names = {"as_features": naming(self.features), "as_weights": naming(weights)}
        self.call = numba.njit(call_of(twin, "", move, self.features, **names))
        arguments = (numba.typeof(move),)
        with warnings.catch_warnings(action="ignore"):
            self.call.compile(types.float64(*arguments))
        self.address = entry_point(self.call.overloads[arguments])


def compiled(function: Callable[..., Any], weights: Sequence[str], move: Custom) -> Compiled | str:
    """The machine code for weights of those names and that board, or else why there is none."""
    if not isinstance(function, FunctionType):
        return "only a plain function can be compiled"
    key = _identity(function), *weights, move.width, move.height
    if key not in _compiled:
        for old in [*_compiled][:-_MOST_KEPT]:
            del _compiled[old]
        _compiled[key] = _compile(partial(Compiled, function, weights, move))
    return _compiled[key]


@lru_cache(_MOST_KEPT)
def _identity(function: FunctionType) -> object:
    """Functions are equal while all that they use is, so a new `Player` need not compile anew."""
    with suppress(InputError):
        return function.__code__, *Survey(function).digests.items()
    return function


def _compile(make: Callable[[_Rewrite], Compiled]) -> Compiled | str:
    changed = False

    def rewrite(code: CodeType) -> CodeType:
        nonlocal changed
        changed |= (new := rewritten(code)) != code
        return new

    try:
        return make(rewrite)
    except Exception as error:  # numba gives up with errors of all kinds
        with suppress(Exception):
            if changed:
                return make(lambda code: code)
        return _reason(error)


def _jitted(function: FunctionType, rewrite: _Rewrite, done: dict[FunctionType, Any]) -> Any:
    """A jitted copy of `function`, which calls jitted copies of the user's other functions."""
    if function in done:
        return done[function]

    def converted(value: Any) -> Any:
        is_helper = isinstance(value, FunctionType) and (
            value.__globals__ is function.__globals__ or is_own_file(value.__code__.co_filename)
        )
        return _jitted(value, rewrite, done) if is_helper else value

    names = dict(function.__globals__)
    cells = [CellType() for _ in function.__closure__ or ()]
    code = rewrite(function.__code__)
    copy = FunctionType(code, names, None, function.__defaults__, tuple(cells))
    done[function] = numba.njit(boundscheck=True, forceinline=True)(copy)
    for name in set(_texts(function.__code__)) & names.keys():
        names[name] = converted(names[name])
    for cell, original in zip(cells, function.__closure__ or (), strict=True):
        cell.cell_contents = converted(original.cell_contents)
    return done[function]


def _words(function: FunctionType) -> Iterator[str]:
    """The names and strings in a function, and the strings in the constants that it refers to."""
    for word in _texts(function.__code__):
        yield from _texts((word, function.__globals__.get(word)))
    yield from _texts(tuple(cell.cell_contents for cell in function.__closure__ or ()))


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, CodeType):
        yield from _texts((value.co_names, value.co_consts))
    elif isinstance(value, tuple):
        for part in value:
            yield from _texts(part)


def _reason(error: Exception) -> str:
    text = _ESCAPES.sub("", str(error))
    # numba names the places from the innermost call outwards.
    places = re.findall(r'File "(.+?)", line (\d+)', f"{text}\n{getattr(error, 'loc', '')}")
    line = next((f"line {line}" for file, line in places if is_own_file(file)), "it")
    known = (m.expand(words) for sign, words in _REFUSALS.items() if (m := re.search(sign, text)))
    return f"numba cannot compile {line}" + next((f" ({words})" for words in known), "")
