"""Races `experiments.tune` against Optuna's default, each with the same number of calls."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from itertools import product
from typing import Any

import pandas as pd

import experiments
from benchmarks.runner import functions, peers
from benchmarks.runner.functions import NoisyFunction, Shape
from experiments.study.repeating import REPEATED_BLOCKS

CALLS = (300, 3000)
_CONFIRM_SHARE = 0.25

# A shape, the number of parameters, and the noise as a share of the start's regret.
TASKS: Mapping[str, tuple[Shape, int, float]] = {
    "bowl": (functions.bowl, 3, 0.2),
    "banana": (functions.banana, 5, 0.05),
    "ripples": (functions.ripples, 8, 0.1),
    "valley": (functions.valley, 10, 0.1),
    "cone": (functions.cone, 15, 0.2),
}


def race(
    tasks: list[str], tuners: list[str], seeds: int, budgets: list[int]
) -> Iterator[dict[str, Any]]:
    """The regret of each tuner's result. Each seed has an optimum of its own."""
    for calls, seed, task, tuner in product(budgets, range(1, seeds + 1), tasks, tuners):
        function = NoisyFunction(*TASKS[task], instance=seed)
        regret = function.regret(TUNERS[tuner](function, calls, seed))
        yield {"calls": calls, "task": task, "tuner": tuner, "seed": seed, "regret": regret}


def summarise(results: pd.DataFrame) -> pd.DataFrame:
    """The mean share of the start's regret that is left, with its standard error."""
    regrets = results.groupby(["calls", "tuner", "task"], sort=False)["regret"]
    errors = regrets.sem().map(" ± {:.1%}".format, na_action="ignore").fillna("")
    cells = regrets.mean().map("{:.1%}".format) + errors
    return cells.unstack().reindex(columns=results["task"].unique()).reset_index()


def _tune(function: NoisyFunction, calls: int, seed: int) -> Mapping[str, Any]:
    """Every call counts, those of the confirmation too. Without a proven gain, the start stays."""
    with tempfile.TemporaryDirectory() as folder:
        run = experiments.tune(
            function,
            function.parameters,
            better="lower",
            budget=int((calls - REPEATED_BLOCKS) / (1 + _CONFIRM_SHARE)),
            seed=seed,
            overrides={"search.confirm_share": _CONFIRM_SHARE},
            out=folder,
            backend="inline",
            progress=False,
        )
    assert run.best_weights is not None
    return run.best_weights


def _optuna(function: NoisyFunction, calls: int, seed: int) -> Mapping[str, Any]:
    def objective(weights: Mapping[str, Any], trial: int) -> float:
        return -function(weights, trial)

    return peers.optuna_default(objective, function.parameters, function.start, calls, seed)


TUNERS: Mapping[str, Callable[[NoisyFunction, int, int], Mapping[str, Any]]] = {
    "auto": _tune,
    "optuna-tpe": _optuna,
}
