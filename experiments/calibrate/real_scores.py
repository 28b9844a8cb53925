"""The calibration of real scores, on distributions whose means are known."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from experiments.problems.own.problem import score_metric
from experiments.stats import racing
from experiments.stats.comparisons import gains
from experiments.stats.estimates import FEWEST_BLOCKS, Floats, intervals, summarise

Row = dict[str, str]
Draw = Callable[[np.random.Generator, int, int], Floats]  # a row of calls for each candidate

SHAPES: Mapping[str, Any] = {
    "normal": stats.norm(-100, 3),
    "exponential": stats.expon(),
    "lognormal, σ = 1": stats.lognorm(1),  # noqa: RUF001
    "lognormal, σ = 1.5": stats.lognorm(1.5),  # noqa: RUF001
    "wins, 90%": stats.bernoulli(0.9),
    "100 in a tenth of calls, else 0": stats.rv_discrete(values=([0, 100], [0.9, 0.1])),
}

_METRIC = score_metric("higher")
_CALLS = (8, 32, 200)
_INTERVALS, _STUDIES, _ENTRANTS = 4000, 400, 12


def _unshared(shape: str) -> Draw:
    return lambda random, rows, calls: SHAPES[shape].rvs(size=(rows, calls), random_state=random)


def _shared(random: np.random.Generator, rows: int, calls: int) -> Floats:
    return random.lognormal(0, 1, calls) * random.lognormal(0, 0.2, (rows, calls))


def _risky_baseline(random: np.random.Generator, rows: int, calls: int) -> Floats:
    """The hardest case: a sample that lacks the baseline's outliers makes it look worse."""
    steady = random.normal(np.exp(0.5), 0.5, (rows - 1, calls))
    return np.vstack([random.lognormal(0, 1, calls), steady])


EQUALS: Mapping[str, Draw] = {
    "shared seeds, skewed": _shared,
    **{f"seed ignored, {shape}": _unshared(shape) for shape in SHAPES},
    "a skewed baseline, steady rivals": _risky_baseline,
}


def coverage(size: float) -> Iterator[Row]:
    random = np.random.default_rng(1)
    for name, shape in SHAPES.items():
        row = {"scores": name}
        for calls in _CALLS:
            values = _unshared(name)(random, max(round(_INTERVALS * size), 1), calls)
            _, low, high = intervals(_estimates(values), _METRIC).to_numpy().T
            row[f"{calls} calls"] = f"{np.mean((low <= shape.mean()) & (shape.mean() <= high)):.1%}"
        yield row


def equals(size: float) -> Iterator[Row]:
    studies = max(round(_STUDIES * size), 1)
    for name, draw in EQUALS.items():
        claimed = {f"claimed, {n} calls": f"{winner_claimed(draw, n, studies):.1%}" for n in _CALLS}
        dropped = f"{baseline_dropped(draw, _CALLS[1], math.ceil(studies / 2)):.1%}"
        yield {"equal candidates": name, **claimed, "baseline dropped": dropped}


def winner_claimed(draw: Draw, calls: int, studies: int) -> float:
    """How often a confirmation crowns an equal. Its seeds are fresh, so any rival may have led."""
    random, claims = np.random.default_rng(calls), []
    for _ in range(studies):
        table = _estimates(draw(random, _ENTRANTS, calls))
        claims.append(np.mean(gains(table[1:], table[:1], _METRIC)["low"] > 0))
    return float(np.mean(claims))


def baseline_dropped(draw: Draw, calls: int, studies: int) -> float:
    """How often it is outclassed in any round of a race among equals."""
    random, drops = np.random.default_rng(0), 0
    rounds = [blocks for blocks in racing.rounds(calls) if FEWEST_BLOCKS <= blocks < calls]
    for _ in range(studies):
        values = draw(random, _ENTRANTS, calls)
        drops += any(
            racing.outclassed(_estimates(values[:, :n]), _METRIC, racing.risk(n, _ENTRANTS))[0]
            for n in rounds
        )
    return drops / studies


def _estimates(values: Floats) -> pd.DataFrame:
    request = np.repeat(np.arange(len(values)), values.shape[1])
    blocks = {"request": request, _METRIC.numerator: values.ravel(), _METRIC.denominator: 1.0}
    return summarise(pd.DataFrame(blocks), [*_METRIC.estimators.values()] * len(values), _METRIC)
