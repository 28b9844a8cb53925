"""Compiles a user's function with numba, or says in a few words why that cannot be done."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from types import CellType, CodeType, FunctionType
from typing import Any

import numba
from numba import types
from numba.core.dispatcher import Dispatcher

from tetrisai.errors import InputError
from tetrisai.evaluators.own.arguments import call_text
from tetrisai.evaluators.own.named_arrays import naming
from tetrisai.jit.structs import entry_point
from tetrisai.kernels.custom import Custom
from tetrisai.usercode.functions import digests_of
from tetrisai.usercode.ownership import is_own_file

# Each argument, as jitted code takes it from the struct `move`
_ARGUMENTS = {
    "grid": "move.grid[: move.height * move.width].reshape(move.height, move.width)",
    "rows": "move.rows[: move.height]",
    "heights": "move.heights[: move.width]",
    "features": "as_features(move.features[: move.feature_count])",
    "weights": "as_weights(move.weights[: move.weight_count])",
    **{name: f"move.{name}" for name in ("width", "landing_height", "lines", "eroded_cells")},
}
_ESCAPES = re.compile(r"\x1b\[[0-9;]*m")
# numba's commonest refusals, and what each means to someone who has never used it
_REFUSALS = {
    r"yield": "a generator expression needs [brackets] around it",
    r"global name '(\w+)'.*'(dict|list|set)'": r"the global \2 \1 must be a tuple or an array",
    r"global name '(\w+)'": r"it does not know \1",
    r"\*args in function call": "it cannot spread a list with *",
    r"Unknown attribute '(\w+)'": r"it does not know .\1 there",
    r"No implementation of function Function\(<[\w -]*?(\w+)(>| at)": r"it has no such \1",
    r"unexpected keyword argument '(\w+)'": r"it takes no \1= there",
}
_MOST_KEPT = 64

_kept: dict[str, "Compiled"] = {}
_digests = lru_cache(_MOST_KEPT)(digests_of)  # each reading of some code is a new function


class Compiled:
    """A function's machine code. An index out of range or a division by zero is an error."""

    def __init__(
        self,
        function: FunctionType,
        asked: Sequence[str],
        weights: Sequence[str],
        features: Sequence[str],
    ) -> None:
        jitted: dict[FunctionType, Any] = {}
        scope = {"function": _jitted(function, jitted)}
        # Only the features that its text mentions are computed. It can reach no others.
        words = {word for each in jitted for word in _words(each)}
        self.features = [name for name in features if name in words]
        scope |= {"as_features": naming(self.features), "as_weights": naming(weights)}
        call = f"lambda move: function({call_text(function, asked, _ARGUMENTS)})"
        self.call = numba.njit(eval(call, scope))
        self._refusal = ""

    def address(self, move: Custom) -> int:
        """Where the code for this kind of struct starts. Raises `InputError` if there is none."""
        arguments = (numba.typeof(move),)
        if not self._refusal:
            try:
                with warnings.catch_warnings(action="ignore"):
                    self.call.compile(types.float64(*arguments))
                return entry_point(self.call.overloads[arguments])
            except Exception as error:  # numba gives up with errors of all kinds
                self._refusal = _reason(error)
        raise InputError(self._refusal)


def compiled(function: Callable[..., Any], *names: tuple[str, ...]) -> Compiled:
    """The `Compiled` of these arguments. It is reused while all that the function uses is equal."""
    if not isinstance(function, FunctionType):
        raise InputError("only a plain function can be compiled")
    try:
        key = repr((function.__code__.co_filename, _digests(function), names))
    except InputError:
        return Compiled(function, *names)
    _kept[key] = _kept.pop(key, None) or Compiled(function, *names)
    if len(_kept) > _MOST_KEPT:
        del _kept[next(iter(_kept))]
    return _kept[key]


@contextmanager
def without_disk_cache() -> Iterator[None]:
    """Let a user's `@njit(cache=True)` pass: numba would look for a file that workers lack."""
    dispatcher: Any = Dispatcher
    enable_caching, dispatcher.enable_caching = dispatcher.enable_caching, lambda _: None
    try:
        yield
    finally:
        dispatcher.enable_caching = enable_caching


def _jitted(function: FunctionType, done: dict[FunctionType, Any]) -> Any:
    """A jitted copy of `function`, which calls jitted copies of the user's other functions."""
    if function in done:
        return done[function]

    def converted(value: Any) -> Any:
        is_helper = isinstance(value, FunctionType) and (
            value.__globals__ is function.__globals__ or is_own_file(value.__code__.co_filename)
        )
        return _jitted(value, done) if is_helper else value

    names = dict(function.__globals__)
    cells = [CellType() for _ in function.__closure__ or ()]
    copy = FunctionType(function.__code__, names, None, function.__defaults__, tuple(cells))
    done[function] = numba.njit(boundscheck=True)(copy)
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
