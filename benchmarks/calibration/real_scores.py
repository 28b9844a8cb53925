"""The calibration of real scores, on distributions whose means are known."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.memory import MemoryLab, conduct
from experiments.config.plan import Plan
from experiments.config.stages import plan_stages
from experiments.core.problem import Candidate, Played, Problem, score_metric
from experiments.core.sections import Weights
from experiments.problems.own.settings import OwnMeasure
from experiments.stats.samples import Samples

Row = dict[str, str]
Score = Callable[[float, Random], float]  # of the one weight, which is 0 in the baseline

SHAPES: Mapping[str, Any] = {
    "normal": stats.norm(-100, 3),
    "exponential": stats.expon(),
    "lognormal, σ = 1": stats.lognorm(1),  # noqa: RUF001
    "lognormal, σ = 1.5": stats.lognorm(1.5),  # noqa: RUF001
    "wins, 90%": stats.bernoulli(0.9),
    "100 in a tenth of calls, else 0": stats.rv_discrete(values=([0, 100], [0.9, 0.1])),
}
_METRIC = score_metric("higher")
_CALLS = (8, 64, 200)
_INTERVALS, _STUDIES = 4000, 400
_RIVALS = {"parameters": {"x": [0.25, 0.5, 0.75, 1]}}


def _auto(budget: int) -> dict[str, Any]:
    return {"method": "auto", "budget": budget, "parameters": {"x": {"min": 0, "max": 1}}}


@dataclass(frozen=True)
class Case:
    """A run that is extended through these searches and measures, for as long as it is open."""

    score: Score
    searches: list[dict[str, Any]] = field(default_factory=lambda: [_RIVALS])
    measures: list[dict[str, Any]] = field(default_factory=lambda: [{}])


def _normal(x: float, luck: Random) -> float:
    return luck.gauss(0, 1)


def _skewed_baseline(x: float, luck: Random) -> float:
    return luck.gauss(np.exp(0.5), 0.5) if x else luck.lognormvariate(0, 1)


def _jackpots(chance: float, x: float, luck: Random) -> float:
    return luck.gauss(0, 0.1) + (1 if x else (luck.random() < chance) / chance)


def _disasters(x: float, luck: Random) -> float:
    return luck.gauss(0, 0.1) + x * (-49 if luck.random() < 0.02 else 1)


# In each, every candidate's true score is the baseline's.
EQUALS: Mapping[str, Case] = {
    "normal noise": Case(_normal),
    "a lognormal baseline, steady rivals": Case(_skewed_baseline),
    "a baseline with a jackpot in a fifth of its calls, `budget: 12`": Case(
        partial(_jackpots, 0.2), [_auto(12)]
    ),
    "a baseline with a jackpot in 1 call of 16": Case(partial(_jackpots, 1 / 16)),
    "rivals with a disaster in 1 call of 50, `budget: 300`": Case(_disasters, [_auto(300)]),
    "`games` doubled four times": Case(_normal, measures=[{"games": 50 << n} for n in range(5)]),
    "`budget` doubled four times": Case(_normal, [_auto(40 << n) for n in range(5)]),
}


class _Scored(Problem):
    """Its candidates share no luck, which is the harder case."""

    MeasureSettings = OwnMeasure
    unit, counts = "calls", ("calls", "games")
    weights = {"x": 0.0}  # noqa: RUF012
    metric, block_size = _METRIC, 1

    def __init__(self, score: Score, measure: OwnMeasure) -> None:
        super().__init__(Weights(), measure, Path())
        self._score = score

    def play(self, candidate: Candidate, estimator: str, seed: int, size: int) -> Played:
        x = candidate.weights["x"]
        return Played({"calls": 1, "games": 1, "total": self._score(x, Random(f"{seed} {x}"))})


def plan_of(score: Score, seed: int, search: Mapping[str, Any], **measure: Any) -> Plan:
    return plan_stages(seed, partial(_Scored, score), OwnMeasure.parse(measure), search)


def winner_claimed(case: Case, seed: int) -> bool:
    plans = [plan_of(case.score, seed, s, **m) for s in case.searches for m in case.measures]
    lab = MemoryLab(plans[0])
    verdicts = (conduct(plan, lab).verdict for plan in plans)
    return any(verdict and verdict.significant for verdict in verdicts)


def best_dropped(chance: float, seed: int) -> bool:
    """The best setting usually scores 1 less than the baseline, but its jackpots make it 5 more."""

    def score(x: float, luck: Random) -> float:
        return luck.gauss(10, 0.2) + x * (6 * (luck.random() < chance) / chance - 1)

    found = conduct(plan_of(score, seed, {"parameters": {"x": [1]}})).candidates
    return bool((found["status"][found["x"] == 1] == "dropped").any())


def coverage(size: float) -> Iterator[Row]:
    random, noise = np.random.default_rng(1), Samples(_METRIC)
    for name, shape in SHAPES.items():
        row, rows = {"scores": name}, max(round(_INTERVALS * size), 1)
        for calls in _CALLS:
            values = shape.rvs(size=rows * calls, random_state=random)
            blocks = {"request": np.arange(rows).repeat(calls), "total": values, "calls": 1.0}
            _, low, high = noise.intervals(noise.summarise(pd.DataFrame(blocks), [])).to_numpy().T
            row[f"{calls} calls"] = f"{np.mean((low <= shape.mean()) & (shape.mean() <= high)):.1%}"
        yield row


def equals(size: float) -> Iterator[Row]:
    seeds = range(max(round(_STUDIES * size), 1))
    for name, case in EQUALS.items():
        share = np.mean([winner_claimed(case, seed) for seed in seeds])
        yield {"case": name, "error": "a winner is claimed", "share of runs": f"{share:.1%}"}
    for calls in (10, 16):
        share = np.mean([best_dropped(1 / calls, seed) for seed in seeds])
        name = f"the best has a jackpot in 1 call of {calls}"
        yield {"case": name, "error": "it is dropped", "share of runs": f"{share:.1%}"}
