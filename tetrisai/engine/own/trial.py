"""Tries a user's function on sample moves, to find how it can be run."""

import math
import pickle
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from tetrisai.engine.own.compiling import Compiled, Request, compiled
from tetrisai.engine.own.plain import Plain
from tetrisai.engine.own.samples import Samples
from tetrisai.evaluators.base import TIE_TOLERANCE, tie_tolerance
from tetrisai.evaluators.linear import features_of
from tetrisai.kernels.custom import Custom
from tetrisai.kernels.layout import word_for
from tetrisai.usercode.code import Code
from tetrisai.usercode.pulse import beat

_ROUNDING = 1e-9  # of a value: numba and Python may add in different orders


@dataclass(frozen=True)
class Trial:
    plain: Plain
    compiled: Compiled | None
    reason: str  # why it is not compiled
    is_repeatable: bool
    tolerance: float


@dataclass(frozen=True)
class _Outcomes:
    values: NDArray[np.float64]  # NaN for an error
    errors: Sequence[Exception]

    def differences(self, other: "_Outcomes") -> NDArray[np.intp]:
        finite = abs(self.values[np.isfinite(self.values)])
        noise = _ROUNDING**1.5 * np.median(finite) if len(finite) else 0  # where terms cancel
        same = np.isclose(other.values, self.values, _ROUNDING, noise, equal_nan=True)
        return np.flatnonzero(~same)


def struct_for(weights: Mapping[str, float], samples: Samples) -> Custom:
    move = Custom(word_for(samples.width, samples.height))
    move.width, move.height, move.weight_count = samples.width, samples.height, len(weights)
    move.weights[: len(weights)] = list(weights.values())
    return move


@lru_cache(maxsize=256)
def trial(code: Code, weights: tuple[tuple[str, float], ...], samples: Samples) -> Trial:
    """What Python gives is the truth. Compiled code plays only if it gives the same."""
    move, plain = struct_for(dict(weights), samples), Plain.of(code, dict(weights))
    if (truth := _in_python(plain, move, samples)).errors:
        other = replace(plain, as_arrays=not plain.as_arrays)
        if len((outcomes := _in_python(other, move, samples)).errors) < len(truth.errors):
            plain, truth = other, outcomes
    if len(truth.errors) == len(truth.values):  # or else a move that it fails on may never come up
        raise truth.errors[0] from None
    state = _random_state()
    again = _in_python(plain, move, samples)
    tolerance = _tolerance([weight for _, weight in weights], truth.values)
    as_python = partial(Trial, plain, None, tolerance=tolerance)
    if len(truth.differences(again)) or _random_state() != state:
        return as_python("it gives different values for the same move", False)
    if any(isinstance(error.__cause__, RecursionError) for error in truth.errors):
        return as_python("it recurses so deeply that compiled code could crash", True)
    machine = compiled(code.function, Request(tuple(plain.weights), move.width, move.height))
    if isinstance(machine, str):
        return as_python(machine, True)
    fast = _outcomes(partial(machine.call, move), move, machine.features, samples)
    for sample in truth.differences(fast)[:1]:
        values = f"{fast.values[sample]:.10g} where Python gives {truth.values[sample]:.10g}"
        cause = "in numba, 2 ** -1 is 0, whole numbers have 64 bits, and it gets arrays for lists"
        return as_python(f"compiled, it gives {values} ({cause})", True)
    return Trial(plain, machine, "", True, tolerance)


def ambiguity(plain: Plain, samples: Samples) -> str:
    """A remark, if the function works with lists and with arrays, but gives other values."""
    if not (sequences := [name for name in ("grid", "heights") if name in plain.asked]):
        return ""
    move = struct_for(plain.weights, samples)
    chosen, other = (
        _in_python(replace(plain, as_arrays=form), move, samples)
        for form in (plain.as_arrays, not plain.as_arrays)
    )
    if other.errors or not len(chosen.differences(other)):
        return ""
    given, remedy = ("an array", "{}.tolist()") if plain.as_arrays else ("a list", "np.array({})")
    return (
        f"{plain.code.label} gets `{sequences[0]}` as {given}, and would give other values "
        f"otherwise, as + and == differ for the two. If need be, use {remedy.format(sequences[0])}."
    )


def _in_python(plain: Plain, move: Custom, samples: Samples) -> _Outcomes:
    features = features_of(move.width)
    return _outcomes(plain.bound(move, features), move, features, samples)


def _outcomes(
    value: Callable[[], float], move: Custom, features: Sequence[str], samples: Samples
) -> _Outcomes:
    """Puts each sample into the struct, as the kernel would."""
    values, errors = [], []
    for rows, grid, amounts in samples.moves:
        move.rows[: len(rows)], move.grid[: grid.size] = rows, grid.ravel()
        move.heights[: move.width] = [amounts[f"column_height_{x}"] for x in range(move.width)]
        move.landing_height = amounts["landing_height"]
        move.lines, move.eroded_cells = int(amounts["lines"]), int(amounts["eroded_cells"])
        move.features[: len(features)] = [amounts[name] for name in features]
        beat()
        try:
            values.append(value())
        except Exception as error:
            values.append(math.nan)
            errors.append(error)
    return _Outcomes(np.array(values), errors)


def _random_state() -> object:
    """That of Python's and numpy's own generators, which shows even a draw that rarely matters."""
    return random.getstate(), pickle.dumps(np.random.get_state())


def _tolerance(weights: Sequence[float], values: NDArray[np.float64]) -> float:
    """The usual one, unless the weights or the gaps between values are too small for it."""
    ranked = np.sort(values[np.isfinite(values)])
    gaps = np.diff(ranked)
    gaps = gaps[gaps > _ROUNDING * abs(ranked[1:])]
    typical = [float(np.median(gaps))] if len(gaps) else []
    return min(tie_tolerance(TIE_TOLERANCE, sizes) for sizes in (weights, typical))
