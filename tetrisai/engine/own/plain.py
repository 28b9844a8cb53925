"""Calls a user's function as plain Python, on the move that a struct describes."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from tetrisai.engine.own.arguments import Features, asked_by, call_of, named_weights, whole
from tetrisai.errors import InputError, shorten
from tetrisai.kernels.custom import Custom
from tetrisai.usercode.code import Code
from tetrisai.usercode.errors import blamed


def in_python(
    code: Code, weights: Mapping[str, float], move: Custom, features: Sequence[str], as_arrays: bool
) -> Callable[[], float]:
    """Gives the value of whatever move is in the struct, or raises `InputError`.

    Hobbyists write for lists, and researchers for arrays.
    """
    function, at_home, named = code.function, code.at_home, named_weights(weights, as_arrays)
    call = call_of(
        function,
        ".copy()" if as_arrays else ".tolist()",
        move,
        features,
        as_features=lambda amounts: Features(whole(zip(features, amounts.tolist(), strict=True))),
        as_weights=lambda _: named,
    )

    def value() -> float:
        try:
            with at_home(), np.errstate(all="log", call=_Arithmetic):
                return _as_value(call(move))
        except (Exception, SystemExit) as error:
            fault = str(blamed(error, code.label, function)).rstrip(".")
            raise InputError(fault + _hint(error, asked_by(function), weights)) from error

    return value


def _hint(error: BaseException, asked: Sequence[str], weights: Mapping[str, float]) -> str:
    if "rows" in asked and re.search("scalar variable|'int' object|int64", str(error)):
        return ". Each of `rows` is a bitmask; for rows of 0 and 1, name the argument `grid`"
    if isinstance(error, IndexError) and "weights" in asked and not weights:
        return ". No weights were given; list them under `weights`, or use --weight"
    if "weights" in asked and re.search(r"indices|unknown feature '-?\d", str(error)):
        return ". A loop over `weights` gives their values; for their names, use weights.keys()"
    return ""


def uses_numpy(function: Callable[..., Any]) -> bool:
    scope = getattr(function, "__globals__", {})
    modules = [value.__name__ for value in scope.values() if isinstance(value, ModuleType)]
    return "numpy" in modules or any(isinstance(value, np.ndarray) for value in scope.values())


class _Arithmetic:
    """Hears of numpy's faults. Dividing one number by zero is an error, as it is in Python."""

    @staticmethod
    def write(message: str) -> None:
        if re.search(r"(zero|invalid value) .* scalar (divide|floor_divide|remainder)", message):
            raise ZeroDivisionError("division by zero")


def _as_value(returned: Any) -> float:
    try:
        value = float(returned.item() if hasattr(returned, "item") else returned)
    except (TypeError, ValueError):
        value = math.nan
    if math.isnan(value):
        raise InputError(f"the evaluator returned {shorten(str(returned))}, which is not a number")
    return value
