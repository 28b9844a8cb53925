"""Calls a user's function as plain Python, on the move that a struct describes."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Self

import numpy as np

from tetrisai.engine.own.arguments import Features, asked_by, call_text, named_weights
from tetrisai.errors import InputError, shorten
from tetrisai.kernels.custom import Custom
from tetrisai.usercode.code import Code
from tetrisai.usercode.errors import blamed


@dataclass(frozen=True)
class Plain:
    """A function with its weights. Hobbyists write for lists, and researchers for arrays."""

    code: Code
    weights: Mapping[str, float]
    asked: tuple[str, ...]
    as_arrays: bool

    @classmethod
    def of(cls, code: Code, weights: Mapping[str, float]) -> Self:
        function = code.function
        try:
            asked = asked_by(function)
        except (ValueError, TypeError) as error:
            raise blamed(error, code.label, function) from None
        return cls(code, weights, asked, "rows" in asked or _uses_numpy(function))

    def bound(self, move: Custom, features: Sequence[str]) -> Callable[[], float]:
        """Gives the value of whatever move is in the struct, or raises `InputError`."""
        width, height, function = move.width, move.height, self.code.function
        fresh = "copy" if self.as_arrays else "tolist"
        grid, amounts = move.grid[: height * width].reshape(height, width), move.features
        weights = named_weights(self.weights, self.as_arrays)
        sources = {
            "grid": getattr(grid, fresh),
            "rows": getattr(move.rows[:height], fresh),
            "heights": getattr(move.heights[:width], fresh),
            "features": lambda: Features(zip(features, _numbers(amounts), strict=False)),
            "weights": lambda: weights,
            "width": lambda: width,
            "landing_height": lambda: move.landing_height,
            "lines": lambda: move.lines,
            "eroded_cells": lambda: move.eroded_cells,
        }
        arguments = call_text(function, {name: f"{name}()" for name in sources})
        call = eval(f"lambda: function({arguments})", {"function": function, **sources})
        at_home = self.code.at_home

        def value() -> float:
            try:
                with at_home(), np.errstate(all="log", call=_Arithmetic):
                    return _as_value(call())
            except (Exception, SystemExit) as error:
                fault = str(blamed(error, self.code.label, function)).rstrip(".")
                raise InputError(fault + self._hint(error)) from error

        return value

    def _hint(self, error: BaseException) -> str:
        if "rows" in self.asked and re.search("scalar variable|'int' object|int64", str(error)):
            return ". Each of `rows` is a bitmask; for rows of 0 and 1, name the argument `grid`"
        if isinstance(error, IndexError) and "weights" in self.asked and not self.weights:
            return ". No weights were given; list them under `weights`, or use --weight"
        if "weights" in self.asked and re.search(r"indices|unknown feature '-?\d", str(error)):
            return ". A loop over `weights` gives their values; for their names, use weights.keys()"
        return ""


def _uses_numpy(function: Callable[..., Any]) -> bool:
    scope = getattr(function, "__globals__", {})
    modules = [value.__name__ for value in scope.values() if isinstance(value, ModuleType)]
    return "numpy" in modules or any(isinstance(value, np.ndarray) for value in scope.values())


class _Arithmetic:
    """Hears of numpy's faults. Dividing one number by zero is an error, as it is in Python."""

    @staticmethod
    def write(message: str) -> None:
        if re.search(r"(zero|invalid value) .* scalar (divide|floor_divide|remainder)", message):
            raise ZeroDivisionError("division by zero")


def _numbers(amounts: Any) -> list[float]:
    return [int(amount) if amount.is_integer() else amount for amount in amounts.tolist()]


def _as_value(returned: Any) -> float:
    try:
        value = float(returned.item() if hasattr(returned, "item") else returned)
    except (TypeError, ValueError):
        value = math.nan
    if math.isnan(value):
        raise InputError(f"the evaluator returned {shorten(str(returned))}, which is not a number")
    return value
