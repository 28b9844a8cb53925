"""Tries a user's function on sample moves, to find what it means and how it can be run."""

import math
import pickle
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from tetrisai.engine.samples import Sample, sample_moves
from tetrisai.errors import InputError
from tetrisai.evaluators.base import TIE_TOLERANCE, tie_tolerance
from tetrisai.evaluators.linear import features_of
from tetrisai.evaluators.own.code import Code
from tetrisai.evaluators.own.compiling import Compiled, Request, compiled
from tetrisai.evaluators.own.plain import Plain, ways_to_call
from tetrisai.kernels.custom import Custom
from tetrisai.kernels.layout import word_for
from tetrisai.usercode.pulse import beat

_ROUNDING = 1e-9  # of a value: numba and Python may add in different orders
_BATCH_TIES = 1e-12  # of a value: what double precision may lose in a sum
_BATCH_NOISE = 0.01  # of the values' spread: half precision rounds otherwise in another batch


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


def struct_for(weights: Mapping[str, float], width: int, height: int) -> Custom:
    move = Custom(word_for(width, height))
    move.width, move.height, move.weight_count = width, height, len(weights)
    move.weights[: len(weights)] = list(weights.values())
    return move


@lru_cache(maxsize=256)
def trial(code: Code, weights: tuple[tuple[str, float], ...], width: int, height: int) -> Trial:
    """What Python gives is the truth. Compiled code plays only if it gives the same."""
    move = struct_for(dict(weights), width, height)
    plain, truth = _interpretation(code, dict(weights), move)
    state = _random_state()
    again = _in_python(plain, move)
    tolerance = _tolerance([weight for _, weight in weights], truth.values)
    as_python = partial(Trial, plain, None, tolerance=tolerance)
    if len(truth.differences(again)) or _random_state() != state:
        return as_python("it gives different values for the same move", False)
    if any(isinstance(error.__cause__, RecursionError) for error in truth.errors):
        return as_python("it recurses so deeply that compiled code could crash", True)
    machine = compiled(code.function, Request(plain.asked, tuple(plain.weights), width, height))
    if isinstance(machine, str):
        return as_python(machine, True)
    fast = _outcomes(partial(machine.call, move), move, machine.features)
    for sample in truth.differences(fast)[:1]:
        values = f"{fast.values[sample]:.10g} where Python gives {truth.values[sample]:.10g}"
        cause = "in numba, 2 ** -1 is 0, whole numbers have 64 bits, and it gets arrays for lists"
        return as_python(f"compiled, it gives {values} ({cause})", True)
    return Trial(plain, machine, "", True, tolerance)


def batch_trial(
    code: Code,
    predict: Callable[[NDArray[np.float32]], NDArray[np.float64]],
    names: Sequence[str],
    width: int,
    height: int,
) -> float:
    """The tolerance for ties, once samples have shown that a move's value is its own."""
    samples = sample_moves(width, height)
    rows = np.array([[move.features[name] for name in names] for move in samples], np.float32)
    values = predict(rows)
    half = len(rows) // 2
    apart = np.concatenate([predict(rows[:half]), predict(rows[half:])])
    finite = values[np.isfinite(values)]
    noise = _BATCH_NOISE * np.ptp(finite) if len(finite) else 0
    if not np.allclose(values, apart, atol=noise):
        raise InputError(
            f"{code.label} gives the same move different values, by chance or by the other rows "
            "of its batch; switch off dropout and batch statistics, as torch's eval() does"
        )
    # The least, since a chance of losing may tell safe moves apart by very little.
    return _BATCH_TIES * float(min(abs(finite), default=0))


def ambiguity(plain: Plain, width: int, height: int) -> str:
    """A remark, if the function works with lists and with arrays, but gives other values."""
    if not (sequences := [name for name in ("grid", "heights") if name in plain.asked]):
        return ""
    move = struct_for(plain.weights, width, height)
    chosen, other = (
        _in_python(replace(plain, as_arrays=form), move)
        for form in (plain.as_arrays, not plain.as_arrays)
    )
    if other.errors or not len(chosen.differences(other)):
        return ""
    given, remedy = ("an array", "{}.tolist()") if plain.as_arrays else ("a list", "np.array({})")
    return (
        f"{plain.code.label} gets `{sequences[0]}` as {given}, and would give other values "
        f"otherwise, as + and == differ for the two. If need be, use {remedy.format(sequences[0])}."
    )


def _interpretation(
    code: Code, weights: Mapping[str, float], move: Custom
) -> tuple[Plain, _Outcomes]:
    """The likeliest way to call the function, of those that fail on the fewest samples."""
    tried = []
    for plain in ways_to_call(code, weights):
        if not (outcomes := _in_python(plain, move)).errors:
            return plain, outcomes
        tried.append((plain, outcomes))
    plain, outcomes = min(tried, key=lambda attempt: len(attempt[1].errors))
    if len(outcomes.errors) == len(outcomes.values):
        raise outcomes.errors[0] from None
    return plain, outcomes  # a move that it fails on may never come up


def _in_python(plain: Plain, move: Custom) -> _Outcomes:
    features = features_of(move.width)
    with plain.code.watched():
        return _outcomes(plain.bound(move, features), move, features)


def _outcomes(value: Callable[[], float], move: Custom, features: Sequence[str]) -> _Outcomes:
    values, errors = [], []
    for sample in sample_moves(move.width, move.height):
        _describe(sample, move, features)
        beat()
        try:
            values.append(value())
        except Exception as error:
            values.append(math.nan)
            errors.append(error)
    return _Outcomes(np.array(values), errors)


def _describe(sample: Sample, move: Custom, features: Sequence[str]) -> None:
    """Put a move into the struct, as the kernel would."""
    amounts, width = sample.features, move.width
    move.rows[: len(sample.rows)], move.grid[: len(sample.cells)] = sample.rows, sample.cells
    move.heights[:width] = [amounts[f"column_height_{x}"] for x in range(width)]
    move.landing_height = amounts["landing_height"]
    move.lines, move.eroded_cells = int(amounts["lines"]), int(amounts["eroded_cells"])
    move.feature_count = len(features)
    move.features[: len(features)] = [amounts[name] for name in features]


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
