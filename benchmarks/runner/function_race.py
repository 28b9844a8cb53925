"""Races the search of `experiments.tune` against its peers, on noisy functions."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.memory import conduct
from benchmarks.runner import functions, peers
from benchmarks.runner.functions import Bbob, NoisyFunction
from experiments.config.keywords import span_of
from experiments.config.plan import Plan
from experiments.config.stages import plan_stages
from experiments.core.problem import Candidate, Played, Problem, score_metric
from experiments.core.sections import Weights
from experiments.problems.own.settings import OwnMeasure

CALLS = (100, 1000)
_SEARCHED = 0.8  # of the calls, which leaves some to confirm with
_FLOOR = 0.003  # is added to a regret, since an optimum on a bound can be hit exactly
_FIRST_INSTANCE = 700  # the constants were fitted on lower ones

Function = NoisyFunction | Bbob

# A shape, the number of parameters, the noise as a share of the start's regret, and a trait.
TASKS: Mapping[str, Callable[[int], Function]] = {
    "bowl": partial(NoisyFunction, functions.bowl, 3, 0.2, ""),
    "banana": partial(NoisyFunction, functions.banana, 5, 0.05, ""),
    "ripples": partial(NoisyFunction, functions.ripples, 8, 0.1, ""),
    "valley": partial(NoisyFunction, functions.valley, 10, 0.1, ""),
    "cone": partial(NoisyFunction, functions.cone, 15, 0.2, ""),
    "many": partial(NoisyFunction, functions.bowl, 60, 0.05, ""),
    "skewed": partial(NoisyFunction, functions.bowl, 8, 0.2, "skewed"),
    "shared": partial(NoisyFunction, functions.bowl, 8, 0.1, "shared"),
    "failures": partial(NoisyFunction, functions.bowl, 8, 0.1, "failures"),
    **{f"bbob-{number}": partial(Bbob, number) for number in range(1, 25)},
}


class Called(Problem):
    """A function to minimise, in this process."""

    MeasureSettings = OwnMeasure
    unit, counts = "calls", ("calls", "games")
    metric, block_size = score_metric("lower"), 1

    def __init__(self, function: peers.Score, start: peers.Weights, measure: OwnMeasure) -> None:
        self._function, self.weights = function, start
        super().__init__(Weights(), measure, Path())

    def play(self, candidate: Candidate, estimator: str, seed: int, size: int) -> Played:
        total = sum(self._function(candidate.weights, seed + call) for call in range(size))
        return Played({"calls": size, "games": size, "total": total})

    def outside_code(self, candidate: Candidate) -> str:
        return "the function"


def plan_for(
    function: peers.Score, space: peers.Weights, start: peers.Weights, seed: int, **search: Any
) -> Plan:
    search |= {"method": "auto", "parameters": {n: span_of(each) for n, each in space.items()}}
    return plan_stages(seed, partial(Called, function, start), OwnMeasure.parse({}), search)


def race(
    tasks: list[str], tuners: list[str], seeds: int, budgets: list[int]
) -> Iterator[dict[str, Any]]:
    """The regret of each tuner's result. Each seed has an optimum of its own."""
    for calls, seed, task, tuner in product(budgets, range(1, seeds + 1), tasks, tuners):
        function = TASKS[task](_FIRST_INSTANCE + seed)
        if tuner != "cma" or isinstance(function, Bbob):  # which knows only real numbers
            regret = function.regret(TUNERS[tuner](function, calls, seed))
            yield {"calls": calls, "task": task, "tuner": tuner, "seed": seed, "regret": regret}


def summarise(results: pd.DataFrame) -> pd.DataFrame:
    """The share of the start's regret that is left: a geometric mean, with its standard error."""
    results = results.assign(log=np.log(results["regret"] + _FLOOR))
    results["task"] = results["task"].str.partition("-")[0]
    by_seed = results.groupby(["calls", "tuner", "task", "seed"], sort=False)["log"].mean()
    logs = by_seed.groupby(["calls", "tuner", "task"], sort=False)
    means = logs.mean().map(math.exp)
    errors = (means * logs.sem()).map(" ± {:.1%}".format, na_action="ignore").fillna("")
    cells = means.map("{:.1%}".format) + errors
    return cells.unstack().reindex(columns=results["task"].unique()).reset_index()


def _ours(function: Function, calls: int, seed: int) -> Mapping[str, Any]:
    """The study of `tune`. Without a proven gain, the start stays."""
    budget = round(_SEARCHED * calls)
    findings = conduct(plan_for(function, function.parameters, function.start, seed, budget=budget))
    assert findings.verdict
    return findings.players[findings.verdict.best].weights


def _theirs(peer: Callable[..., Any], function: Function, calls: int, seed: int) -> Any:
    def objective(weights: Mapping[str, Any], trial: int) -> float:
        return -function(weights, trial)

    return peer(objective, function.parameters, function.start, calls, seed)


TUNERS: Mapping[str, Callable[[Function, int, int], Mapping[str, Any]]] = {
    "auto": _ours,
    "optuna-tpe": partial(_theirs, peers.optuna_default),
    "cma": partial(_theirs, peers.large_cma),
}
