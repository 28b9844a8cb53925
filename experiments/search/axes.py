"""A searched parameter: its values, and the candidates that have them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from experiments.core.problem import Candidate, Problem, Value, like
from tetrisai.inputs import as_number

Floats = NDArray[np.float64]

_FEWEST_DIGITS, _MOST_DIGITS = 6, 17


@dataclass(frozen=True, eq=False)
class Axis:
    """A list of values, or a range. A value's *position* is itself, or its logarithm."""

    name: str
    baseline: Value
    low: float = 0.0
    high: float = 0.0
    log: bool = False
    step: float = 0  # a difference of positions
    count: int = 0  # of the values that a design tries
    listed: tuple[Value, ...] = ()
    whole: bool = False
    setting: bool = False  # of the player, and not a weight
    guessed: bool = False  # a user's own parameter, as in `Parameter`
    multiple: float = 0  # of which every value is one, the bounds too

    @property
    def grain(self) -> float:
        """How far apart neighbouring values of a range lie; 0 if it has all real numbers."""
        return self.multiple or float(self.whole)

    @property
    def is_discrete(self) -> bool:
        return bool(self.grain or self.listed)

    @property
    def is_smooth(self) -> bool:
        """Whether it is a weight with a gradient."""
        return not (self.is_discrete or self.setting)

    @property
    def key(self) -> list[object]:
        """What stored generations are found by. A change to this is a change to the format."""
        numbers = not self.setting and all(type(value) in (int, float) for value in self.listed)
        listed = list(map(as_number, self.listed)) if numbers else self.listed
        bounds = [self.low, self.high, self.log, self.step, self.count]
        kind = [self.whole, self.setting, *filter(None, [self.multiple])]
        return [self.name, self.baseline, *bounds, listed, *kind]

    def position(self, value: float) -> float:
        return math.copysign(1, value) * math.log(abs(value)) if self.log else value

    def holds(self, value: Value) -> bool:
        return value in self.listed if self.listed else self.low <= as_number(value) <= self.high

    def ends(self) -> tuple[float, float]:
        """The positions between which values are drawn, with as much room for each multiple."""
        margin = self.grain / 2
        return self.position(self.low - margin), self.position(self.high + margin)

    def at(self, positions: ArrayLike) -> list[float]:
        """The values at some positions, within the bounds and rounded to be readable."""
        inside = np.clip(positions, self.position(self.low), self.position(self.high))
        sign = math.copysign(1, self.low)
        exact = sign * np.exp(sign * inside) if self.log else inside
        if self.grain:
            values = (nearest_multiple(value, self.grain) for value in exact)
            return [round(value) if self.whole else value for value in values]
        if not self.log:  # or a range through 0 would have a value such as 5.55e-17
            exact = np.where(np.abs(exact) < 1e-12 * self.step, 0.0, exact)
        baseline = float(as_number(self.baseline))
        return [
            baseline if abs(value - baseline) <= 1e-12 * abs(baseline) else self._rounded(value)
            for value in np.asarray(exact).tolist()
        ]

    def across(self, fractions: Floats) -> Sequence[Value]:
        """The values at some fractions of the way through the range, or through the list."""
        if self.listed:
            return [self.listed[int(fraction * len(self.listed))] for fraction in fractions]
        low, high = self.ends()
        return self.at(low + fractions * (high - low))

    def values(self) -> list[Value]:
        """What a design tries."""
        if self.listed:
            return list(self.listed)
        low, high = self.position(self.low), self.position(self.high)
        return list(dict.fromkeys(self.at(low + np.linspace(0, 1, self.count) * (high - low))))

    def value_of(self, number: float) -> Value:
        """What a search's number stands for. The choices stand in line behind the baseline's."""
        if self.listed:
            return self._line[int(number)]
        return int(number) if self.whole else float(number)

    def number_in(self, candidate: Candidate) -> float:
        """The inverse of `value_of`, for a candidate's value."""
        value = self.value_in(candidate)
        if not self.listed:
            return value if isinstance(value, float) else as_number(value)
        is_same = [(each == value, type(each) is type(value)) for each in self._line]
        return is_same.index(max(is_same))

    def value_in(self, candidate: Candidate) -> Value:
        """A candidate's value, as the kind of value that this axis has."""
        values = {**candidate.settings, **candidate.labels} if self.setting else candidate.weights
        value: Value = values.get(self.name, self.baseline)
        if not isinstance(value, float):
            return value
        if self.listed and all(isinstance(each, bool) for each in self.listed):
            return bool(value)
        return int(value) if self.whole and value.is_integer() else value

    def is_baseline(self, value: Value) -> bool:
        return value == self.baseline and isinstance(value, bool) == isinstance(self.baseline, bool)

    @cached_property
    def _line(self) -> list[Value]:
        return sorted(self.listed, key=lambda choice: not self.is_baseline(choice))

    @cached_property
    def _spacing(self) -> float:
        between = (self.position(self.high) - self.position(self.low)) / max(self.count - 1, 1)
        return min(between, self.step)

    def _rounded(self, value: float) -> float:
        """To six digits, or to as many as tell neighbouring values well apart."""
        fineness = (1 if self.log else abs(value)) / self._spacing
        digits = _FEWEST_DIGITS
        if fineness > 10 ** (digits - 2):
            digits = min(math.ceil(math.log10(fineness)) + 2, _MOST_DIGITS)
        rounded = float(f"{value:.{digits}g}")
        return float(min(max(rounded, self.low), self.high))


def nearest_multiple(value: float, grain: float) -> float:
    """As it is typed: 0.15, and not 0.15000000000000002."""
    return float(round(value / grain) * Decimal(str(grain)))


def candidate_at(problem: Problem, values: Mapping[Axis, Value]) -> Candidate:
    """The problem's baseline, with other values on some axes."""
    values = {axis: v if axis.listed else like(axis.baseline, v) for axis, v in values.items()}
    weights = {axis.name: value for axis, value in values.items() if not axis.setting}
    settings = {axis.name: value for axis, value in values.items() if axis.setting}
    if settings:  # which may name another evaluator, so the weights need checking too
        return problem.candidate({**settings, "weights": weights})
    return problem.with_weights(problem.baseline, weights)
