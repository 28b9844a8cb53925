"""Searches that propose whole fields of candidates, to be raced.

A field has its entrants by name, led by the problem's baseline, and none of them twice.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from experiments.core import formatting
from experiments.core.findings import BASELINE
from experiments.core.problem import Candidate, Problem, Value
from experiments.search.axes import Axis, candidate_at
from experiments.search.rules import Rules
from experiments.search.settings import Coordinate, Design, Grid, Sobol

Point = Mapping[Axis, Value]


def field_of(
    design: Design, problem: Problem, axes: Sequence[Axis], rules: Rules, seed: int
) -> dict[str, Candidate]:
    """For a coordinate search, that of its first step."""
    points: Iterable[Point]
    match design:
        case Coordinate():
            return field_of_step(1, problem, axes[0], rules)
        case Sobol(population=population):
            numbered = enumerate(_sobol_points(axes, population, seed), 1)
            return _field(problem, rules, ((f"sobol-{n}", point) for n, point in numbered))
        case Grid():
            rows = itertools.product(*(axis.values() for axis in axes))
            points = (dict(zip(axes, row, strict=True)) for row in rows)
        case _:
            points = _single_changes(axes)
    return _field(problem, rules, (("", point) for point in points))


def field_of_step(step: int, problem: Problem, axis: Axis, rules: Rules) -> dict[str, Candidate]:
    """A coordinate search races the last winner, which is this baseline, against its changes."""
    settled = replace(axis, baseline=axis.value_in(problem.baseline))
    points = ({axis: value} for value in axis.values() if not settled.is_baseline(value))
    return _field(problem, rules, ((f"{_label(point)} (step {step})", point) for point in points))


def size_of(design: Design, axes: Sequence[Axis]) -> int:
    """The most candidates besides the baseline, without making them."""
    match design:
        case Coordinate(passes=passes):
            return passes * sum(len(axis.values()) for axis in axes)
        case Sobol(population=population):
            return population
        case Grid():
            has_baseline = all(any(map(axis.is_baseline, axis.values())) for axis in axes)
            return math.prod(len(axis.values()) for axis in axes) - has_baseline
    return sum(1 for _ in _single_changes(axes))


def _single_changes(axes: Sequence[Axis]) -> Iterator[Point]:
    return ({axis: v} for axis in axes for v in axis.values() if not axis.is_baseline(v))


def _sobol_points(axes: Sequence[Axis], population: int, seed: int) -> Iterator[Point]:
    """The first points of a scrambled sequence, so that a larger population keeps the earlier."""
    from scipy.stats import qmc  # too slow to import for checking a config

    sequence = qmc.Sobol(len(axes), rng=seed)
    fractions = sequence.random_base2((population - 1).bit_length())[:population]
    columns = map(Axis.across, axes, fractions.T)
    return (dict(zip(axes, row, strict=True)) for row in zip(*columns, strict=True))


def _field(
    problem: Problem, rules: Rules, points: Iterable[tuple[str, Point]]
) -> dict[str, Candidate]:
    """A point without a name goes by the values that count."""
    entrants = {problem.baseline.digest: (BASELINE, problem.baseline)}
    for name, point in points:
        candidate = rules.settled(problem, candidate_at(problem, point))
        if rules.allows(candidate):
            idle = rules.idle(candidate)
            name = name or _label({axis: point[axis] for axis in point if axis.name not in idle})
            entrants.setdefault(candidate.digest, (name, candidate))
    return dict(entrants.values())


def _label(point: Point) -> str:
    return ", ".join(f"{axis.name}={formatting.setting(value)}" for axis, value in point.items())
