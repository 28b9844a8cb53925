"""The parameters of a search, checked against the problem and given their ranges and scales."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from experiments.core.problem import Parameter, Problem
from experiments.search.settings import Span
from tetrisai.errors import InputError, KeyPath, under

Floats = NDArray[np.float64]

# A searched parameter is a column of the run's tables, beside these.
TAKEN_NAMES = frozenset(
    {"name", "score", "low", "high", "pieces", "games", "estimator", "status", "digest"}
    | {"difference", "difference_low", "difference_high"}
    | {"confirmed_score", "confirmed_low", "confirmed_high", "elo", "elo_low", "elo_high"}
    | {"step", "stage", "candidates", "leader", "blocks", "median"}
)

_DEFAULT_COUNT = 5
_DEFAULT_REACH = 2  # steps to each side of the baseline, where a design is given no bound
_LARGEST = 1e15  # keeps a drifting optimiser's weights finite


@dataclass(frozen=True)
class Axis:
    """One searched parameter. Its *position* is its value, or on a log scale the logarithm."""

    name: str
    baseline: float
    low: float
    high: float
    log: bool = False
    step: float = 0  # a difference of positions
    count: int = 0  # of the values that a design tries
    listed: tuple[float, ...] = ()

    def position(self, value: float) -> float:
        return _position(value, self.log)

    def at(self, positions: ArrayLike) -> list[float]:
        """The values at some positions, within the bounds and rounded to be readable."""
        inside = np.clip(positions, self.position(self.low), self.position(self.high))
        sign = math.copysign(1, self.low)
        exact = sign * np.exp(sign * inside) if self.log else inside
        if not self.log:  # or a range through 0 would have a value such as 5.55e-17
            exact = np.where(np.abs(exact) < 1e-12 * self.step, 0.0, exact)
        rounded = np.clip([float(f"{value:.6g}") for value in exact], self.low, self.high)
        at_baseline = np.isclose(exact, self.baseline, rtol=1e-12, atol=0)
        return list(map(float, np.where(at_baseline, self.baseline, rounded)))

    def across(self, fractions: Floats) -> list[float]:
        """The values at some fractions of the way through the range, or through the list."""
        if self.listed:
            return [self.listed[int(fraction * len(self.listed))] for fraction in fractions]
        low, high = self.position(self.low), self.position(self.high)
        return self.at(low + fractions * (high - low))

    def values(self) -> list[float]:
        """What a design tries."""
        return list(self.listed or dict.fromkeys(self.across(np.linspace(0, 1, self.count))))


class Space:
    """An optimiser's view of its axes: the start is the origin, and a first step has length 1."""

    def __init__(self, axes: Sequence[Axis], step: float) -> None:
        self.axes = axes
        self.names = [axis.name for axis in axes]
        self._steps = step * np.array([axis.step for axis in axes])
        self._start = np.array(
            [axis.position(min(max(axis.baseline, axis.low), axis.high)) for axis in axes]
        )
        ends = np.array([[axis.position(axis.low), axis.position(axis.high)] for axis in axes])
        self.low, self.high = (ends.T - self._start) / self._steps

    def clip(self, points: Floats) -> Floats:
        return np.asarray(np.clip(points, self.low, self.high))

    def weights(self, points: Floats) -> Floats:
        """A row of weights for each row of `points`."""
        positions = (self._start + np.atleast_2d(points) * self._steps).T
        return np.array([axis.at(row) for axis, row in zip(self.axes, positions, strict=True)]).T

    def slopes(self, point: Floats) -> Floats:
        """How fast each weight changes with its coordinate."""
        logs = [axis.log for axis in self.axes]
        return np.asarray(self._steps * np.where(logs, np.abs(self.weights(point)[0]), 1.0))


def resolve(
    parameters: Mapping[str, list[float] | Span], problem: Problem, *, optimised: bool
) -> list[Axis]:
    """An axis for each parameter that is named. Its own name overrides a pattern that covers it."""
    chosen: dict[str, tuple[str, Parameter]] = {}
    for pattern in parameters:
        with under("search", "parameters", pattern):
            for parameter in _matches(pattern, problem):
                earlier = chosen.get(parameter.name, ("*",))[0]
                if "*" in earlier:
                    chosen[parameter.name] = (pattern, parameter)
                elif "*" not in pattern:
                    raise InputError(f"the parameter '{parameter.name}' is repeated")
    axes = []
    for pattern, parameter in chosen.values():
        with under("search", "parameters", pattern):
            given = parameters[pattern]
            if isinstance(given, Span):
                axes.append(_spanned(parameter, given, optimised))
            else:
                axes.append(_listed(parameter, given, optimised))
    return axes


def _matches(pattern: str, problem: Problem) -> list[Parameter]:
    try:
        parameters = problem.parameters(pattern)
    except InputError as error:
        raise InputError(str(error)) from None
    if not parameters:
        raise InputError(f"the evaluator has no parameter that matches {pattern!r}")
    if taken := TAKEN_NAMES.intersection(parameter.name for parameter in parameters):
        raise InputError(
            f"rename the weight '{min(taken)}': the results have a column of that name"
        )
    return parameters


def _listed(parameter: Parameter, values: list[float], optimised: bool) -> Axis:
    for position, value in enumerate(values):
        _check_limits(parameter, value, (position,))
    low, high = min(values), max(values)
    if not optimised:
        return Axis(
            parameter.name, parameter.value, low, high, count=len(values), listed=(*values,)
        )
    if low == high:
        raise InputError("an optimiser needs a range; to fix a weight, set it in problem.weights")
    return _spanned(parameter, Span(min=low, max=high), optimised)


def _spanned(parameter: Parameter, span: Span, optimised: bool) -> Axis:
    given = {key: end for key, end in (("min", span.min), ("max", span.max)) if end is not None}
    for key, end in given.items():
        _check_limits(parameter, end, (key,))
    low = given.get("min", max(parameter.low, -_LARGEST))
    high = given.get("max", min(parameter.high, _LARGEST))
    if low >= high:
        raise InputError(f"this leaves {parameter.name} no room: {_limits(parameter)}")
    start = min(max(parameter.value, low), high)

    has_ratios = start != 0 and all(end * start > 0 for end in given.values())
    if span.scale == "log" and not has_ratios:
        raise InputError(
            f"a log scale needs a min and a max of one sign, and not 0 "
            f"({parameter.name} is {parameter.value:g})",
            ("scale",),
        )
    # A design's own range is spaced evenly unless it says otherwise: 0.3 to 0.6 is 0.3, 0.4, ...
    by_default = parameter.log and has_ratios and (optimised or len(given) < 2)
    if log := (span.scale == "log" if span.scale else by_default):
        tiny = min(1 / _LARGEST, abs(start))
        low, high = (max(low, tiny), high) if start > 0 else (low, min(high, -tiny))

    step = span.step or parameter.step
    step = math.log1p(step / abs(start)) if log else step
    if len(given) == 2 and span.step is None:
        quarter = (_position(high, log) - _position(low, log)) / 4
        # The problem's step is that of a tuned weight, and says nothing of one that starts afresh.
        step = min(step, quarter) if start == parameter.value != 0 else quarter
    count = span.count or _DEFAULT_COUNT
    axis = Axis(parameter.name, parameter.value, low, high, log=log, step=step, count=count)
    if optimised:
        return axis
    below, above = axis.at(axis.position(start) + _DEFAULT_REACH * step * np.array([-1, 1]))
    return replace(axis, low=given.get("min", below), high=given.get("max", above))


def _position(value: float, log: bool) -> float:
    return math.copysign(1, value) * math.log(abs(value)) if log else value


def _check_limits(parameter: Parameter, value: float, key: KeyPath) -> None:
    if not parameter.low <= value <= parameter.high:
        raise InputError(f"{value:g} is out of range: {_limits(parameter)}", key)


def _limits(parameter: Parameter) -> str:
    return f"{parameter.name} may be from {parameter.low:g} to {parameter.high:g}"
