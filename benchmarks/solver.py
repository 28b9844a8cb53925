"""Race auto, Optuna's TPE and irace on configs/cadical.yaml, at equal calls of the solver."""

import argparse
import json
import math
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import count, product
from pathlib import Path
from typing import Any, cast

import pandas as pd

import experiments
from benchmarks.runner.peers import load
from experiments import config
from experiments.config.plan import Plan
from experiments.core.instances import Call
from experiments.core.problem import TOTAL
from experiments.problems.own.problem import OwnProblem
from tetrisai.cli.command import execute

Weights = dict[str, Any]

_CONFIG = "cadical"
_FEW = 8  # instances, on which plain TPE scores each trial
_IRACE = """
task <- commandArgs(TRUE)
play <- function(experiment, scenario) {
  values <- c(experiment$configuration, instance = experiment$instance, seed = experiment$seed)
  command <- task[1]
  for (name in names(values)) {
    value <- if (is.na(values[[name]])) task[6] else format(values[[name]], scientific = FALSE)
    command <- gsub(paste0("{", name, "}"), value, command, fixed = TRUE)
  }
  time <- system.time(system(command, ignore.stdout = TRUE))
  list(cost = time[["user.child"]] + time[["sys.child"]])
}
scenario <- list(targetRunner = play, instances = Sys.glob(task[2]), logFile = "",
                 maxExperiments = as.integer(task[3]), seed = as.integer(task[4]),
                 configurationsFile = "defaults.txt")
best <- irace::irace(scenario, irace::readParameters(text = task[5]))
write.csv(irace::removeConfigurationsMetaData(best[1, ]), "best.csv", row.names = FALSE)
"""


def auto(plan: Plan, calls: int, seed: int) -> Weights:
    """The baseline's pilot calls count, and the confirmation is cut to nothing."""
    budget = calls - len(plan.problem.calling.instances.pool(is_test=False))
    changes = {"seed": seed, "search.budget": budget, "measure.confirm_games": 2}
    with tempfile.TemporaryDirectory() as out:
        run = experiments.run(_CONFIG, out=out, backend="inline", overrides=changes, progress=False)
    leader = run.candidates.to_dict("records")[0]
    return {axis.name: leader[axis.name] for axis in plan.axes}


def tpe(plan: Plan, calls: int, seed: int, *, prunes: bool = False) -> Weights:
    """A trial's value is its mean log time: on a few instances, or on all until it is pruned."""
    optuna, draw, made = load("optuna"), random.Random(seed), count(1)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    pool = plan.problem.calling.instances.pool(is_test=False)
    places = list(pool) if prunes else draw.sample(pool, _FEW)
    study = optuna.create_study(
        sampler=optuna.samplers.TPESampler(seed=seed), pruner=optuna.pruners.WilcoxonPruner()
    )
    study.enqueue_trial(dict(plan.problem.baseline.weights))
    best, least = dict(plan.problem.baseline.weights), math.inf
    while True:
        weights, values = _suggested(plan, trial := study.ask()), []
        for place in draw.sample(places, len(places)):
            if next(made) > calls:
                return best
            values.append(math.log(_seconds(plan, weights, place, seed)))
            trial.report(values[-1], place)
            if prunes and trial.should_prune():
                break
        study.tell(trial, mean := sum(values) / len(values))
        if len(values) == len(places) and mean < least:
            best, least = weights, mean


def irace(plan: Plan, calls: int, seed: int) -> Weights:
    lines, usual = [], plan.problem.baseline.weights
    for axis in plan.axes:
        low, high = int(axis.low), int(axis.high)
        listed = range(low, high + 1, int(axis.multiple)) if axis.multiple else axis.listed
        kind = "c" if axis.listed else "o" if listed else "i,log" if axis.log else "i"
        domain = ", ".join(map(json.dumps, listed or (low, high)))
        when = plan.rules.when.get(axis.name, {}).items()
        tests = " & ".join(f'{key} == "{json.dumps(cast(Any, each)[0])}"' for key, each in when)
        lines.append(f'{axis.name} "" {kind} ({domain})' + f" | {tests}" * bool(tests))
    problem, (idle,) = cast(OwnProblem, plan.problem), plan.rules.resting.values()
    task = [" ".join(problem.game["command"]), problem.folder / "cnf/train/*", calls, seed]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "race.R").write_text(_IRACE)
        defaults = " ".join(usual), " ".join(f'"{json.dumps(v)}"' for v in usual.values()), ""
        Path(folder, "defaults.txt").write_text("\n".join(defaults))
        words = ["Rscript", "race.R", *map(str, task), "\n".join(lines), str(idle)]
        subprocess.run(words, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        (best,) = pd.read_csv(Path(folder, "best.csv")).dropna(axis=1).to_dict("records")
    return {str(name): value for name, value in best.items()}


TUNERS: dict[str, Callable[[Plan, int, int], Weights]] = {
    "auto": auto,
    "tpe": tpe,
    "tpe-wilcoxon": lambda *given: tpe(*given, prunes=True),
    "irace": irace,
}


def _suggested(plan: Plan, trial: Any) -> Weights:
    weights: Weights = {}
    for axis in plan.axes:
        so_far = plan.problem.with_weights(plan.problem.baseline, weights)
        if axis.listed:
            weights[axis.name] = trial.suggest_categorical(axis.name, axis.listed)
        elif axis.name not in plan.rules.idle(so_far):
            ends, step = map(int, (axis.low, axis.high)), int(axis.grain)
            weights[axis.name] = trial.suggest_int(axis.name, *ends, step=step, log=axis.log)
    return weights


def _seconds(plan: Plan, weights: Weights, place: int, seed: int) -> float:
    problem = cast(OwnProblem, plan.problem)
    candidate = problem.with_weights(problem.baseline, weights)
    return problem.play(candidate, plan.usual_estimator, seed, 1, Call(place)).sums[TOTAL]


def _entry(tuner: str, calls: int, seed: int) -> dict[str, Any]:
    """Its result's time on the test instances, as a share of that of the solver's defaults."""
    plan = config.load(_CONFIG).plan
    weights = TUNERS[tuner](plan, calls, seed)
    places = plan.problem.calling.instances.pool(is_test=True)
    times = pd.DataFrame(
        [_seconds(plan, w, place, seed) for w in (weights, {})] for place in places
    )
    typical = math.exp((times[0] / times[1]).map(math.log).mean())
    row = {"tuner": tuner, "total": times[0].sum() / times[1].sum(), "geometric mean": typical}
    print(seed, row, weights, file=sys.stderr)
    return row


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tuners", nargs="+", choices=[*TUNERS], default=[*TUNERS])
    parser.add_argument("--calls", type=int, default=500)
    parser.add_argument("--seeds", type=int, default=6, help="runs of each tuner")


def run(options: argparse.Namespace) -> None:
    entries = product(range(1, options.seeds + 1), options.tuners)
    with ProcessPoolExecutor() as pool:
        begun = [pool.submit(_entry, tuner, options.calls, seed) for seed, tuner in entries]
        rows = pd.DataFrame([each.result() for each in begun])
    print(rows.groupby("tuner", sort=False).agg(["mean", "sem"]).round(3))


if __name__ == "__main__":
    sys.exit(execute("benchmarks.solver"))
