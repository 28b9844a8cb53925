"""Races our critic and our search against other tuners, each with the same CPU time.

The peers are an extra: `pip install ".[race]"`.
"""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.memory import conduct
from benchmarks.runner import peers
from experiments import config
from experiments.config.plan import Plan
from experiments.core.problem import Candidate
from experiments.core.seeds import draw_seed
from experiments.search.axes import Floats, candidate_at
from experiments.search.space import Space

SECONDS = 5.0
_PILOT = 3_000_000  # pieces for each second, until a tuner has been timed
_REACH = 6  # default steps to each side of the start
_GAMES = 3000  # that each result then plays, for its score

_DT = ["landing_height", "eroded_cells", "row_transitions", "column_transitions", "holes"]
_DT += ["cumulative_wells_triangular", "hole_depth", "rows_with_holes", "pattern_diversity"]
_DELLACHERIE = dict(zip(_DT, (-1, 1, -1, -1, -4, -1, 0, 0, 0), strict=True))
_TENGSTRAND = ["height_0", "height_1", "height_decay", "hollow_1", "hollow_2", "altitude"]
_TENGSTRAND += ["area_width_1", "area_width_2", "area_width_3", "area_height_1", "area_height_2"]

# A game with its start, and the parameters to tune. The recipes were chosen on the first three.
TASKS: Mapping[str, tuple[dict[str, Any], list[str]]] = {
    "zeros": ({"board": "10x8", "evaluator": "dt10", "weights": dict.fromkeys(_DT, 0)}, ["*"]),
    "dellacherie": ({"board": "10x8", "evaluator": "dt10", "weights": _DELLACHERIE}, ["*"]),
    "tengstrand": ({"board": "10x8", "evaluator": "tengstrand-1.3"}, [*_TENGSTRAND, "dead_factor"]),
    "lee": ({"board": "8x12", "evaluator": "lee"}, ["*"]),
    "bcts": ({"board": "7x9", "evaluator": "bcts", "generator": "bag"}, ["*"]),
    "el-tetris": ({"board": "12x7", "evaluator": "el-tetris", "rules": "basic"}, ["*"]),
    "blog": ({"board": "9x10", "evaluator": "tengstrand-2011", "rules": "atari"}, ["*"]),
}


def race(
    tasks: list[str], tuners: list[str], seeds: int, seconds: float
) -> Iterator[dict[str, Any]]:
    """The lines per game of each tuner's result, on fresh games. Each run sizes the next one."""
    for task in tasks:
        problem, names = TASKS[task]
        game = {"problem": problem, "measure": {"estimator": "count"}}
        plan = config.load(game | {"search": {"method": "auto", "parameters": names}}).plan
        for tuner in tuners:
            pieces = round(_PILOT * seconds)
            for seed in range(-1, seeds + 1):  # the first compiles, and the second is timed
                result, spent = _timed(TUNERS[tuner], plan, problem, abs(seed), pieces)
                if seed > 0:
                    run = {"task": task, "tuner": tuner, "seed": seed, "seconds": round(spent, 1)}
                    yield run | {"score": _score(plan, result, seed)}
                if seed >= 0:
                    pieces = round(pieces * seconds / max(spent, seconds / 100))


def _timed(tuner: Callable[..., Candidate], *arguments: object) -> tuple[Candidate, float]:
    started = time.process_time()
    return tuner(*arguments), time.process_time() - started


def summarise(results: pd.DataFrame) -> pd.DataFrame:
    """Geometric means over the seeds with their standard errors, and over the tasks."""
    logs = np.log(results["score"]).groupby([results["tuner"], results["task"]], sort=False)
    tasks, tuners = results["task"].unique(), results["tuner"].unique()
    mean, error = (logs.agg(how).unstack().loc[tuners, tasks] for how in ("mean", "sem"))
    table: pd.DataFrame = mean.map(lambda log: f"{math.exp(log):,.{int(log < 4.6)}f}") + error.map(
        " ± {:.0%}".format
    )
    lead = (mean - mean.iloc[0]).mean(axis=1).map(math.expm1)
    doubt = (error**2 + error.iloc[0] ** 2).sum(axis=1) ** 0.5 / len(tasks)
    table[f"against {tuners[0]}"] = (
        lead.map("{:+.0%}".format) + doubt.map(" ± {:.1%}".format)
    ).iloc[1:]
    table["CPU s"] = results.groupby("tuner")["seconds"].mean().round(1)
    return table.fillna("").reset_index()


def _ours(method: str, plan: Plan, problem: object, seed: int, pieces: int) -> Candidate:
    """The leader of a real study, which is spared its confirmation."""
    space, bounds = Space(plan.axes, 1), {}
    ends = space.weights(np.outer([-_REACH, _REACH], np.ones(space.dimensions)))
    for axis, low, high in zip(plan.axes, *ends, strict=True):
        (parameter,) = plan.problem.parameters(axis.name)
        bounds[axis.name] = {"min": low, "max": high, "step": parameter.step}
    search = {"method": method, "budget": pieces, "parameters": bounds}
    keys = {"seed": seed, "problem": problem, "measure": {"confirm_pieces": 1}, "search": search}
    study = config.load(keys).plan
    findings = conduct(study)
    return findings.players[findings.candidates["name"][0]]


def _theirs(
    peer: peers.Peer, trials: int, plan: Plan, problem: object, seed: int, pieces: int
) -> Candidate:
    """A peer sees the log of the score, in our own coordinates, and plays no warm-up either."""
    space, game, numbers = Space(plan.axes, 1), plan.for_samples("count"), count()

    def candidate(point: Floats) -> Candidate:
        return candidate_at(game, space.values(space.weights(point)[0]))

    def objective(point: Floats) -> float:
        block = draw_seed(seed, "trial", next(numbers))
        sums = game.play(candidate(point), "count", block, pieces // trials).sums
        return math.log((sums["lines"] + 0.5) / (sums["losses"] + 0.5))

    return candidate(peer(objective, space.dimensions, _REACH, trials, seed))


def _score(plan: Plan, candidate: Candidate, seed: int) -> float:
    problem, lines, games, numbers = plan.problem, 0.0, 0.0, count()
    while games < _GAMES:
        block = draw_seed(seed, "score", next(numbers))
        sums = problem.play(candidate, "count", block, problem.block_size).sums
        lines, games = lines + sums["lines"], games + sums["losses"]
    return lines / games


TUNERS: Mapping[str, Callable[[Plan, object, int, int], Candidate]] = {
    "critic": partial(_ours, "critic"),
    "black_box": partial(_ours, "black_box"),
    "optuna-tpe": partial(_theirs, peers.optuna_tpe, 200),
    "optuna-cma": partial(_theirs, peers.optuna_cma, 480),
    "nevergrad": partial(_theirs, peers.nevergrad, 480),
    "start": lambda plan, *_: plan.problem.baseline,
}
