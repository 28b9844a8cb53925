"""Other tuners, with their default settings. Each maximises within a box, from its centre."""

import math
from collections.abc import Callable, Mapping
from importlib import import_module
from itertools import count
from typing import Any

import numpy as np
from cmaes import CMA

from experiments.search.axes import Floats
from tetrisai.errors import InputError

Objective = Callable[[Floats], float]
Peer = Callable[[Objective, int, float, int, int], Floats]
Weights = Mapping[str, Any]
Score = Callable[[Weights, int], float]  # of weights and the number of their trial


def optuna_tpe(objective: Objective, size: int, reach: float, trials: int, seed: int) -> Floats:
    sampler = load("optuna").samplers.TPESampler(seed=seed)
    return _optuna(sampler, objective, size, reach, trials)


def optuna_default(score: Score, space: Weights, start: Weights, trials: int, seed: int) -> Weights:
    """TPE, in a space as `experiments.tune` takes it."""
    return _best_trial(load("optuna").samplers.TPESampler(seed=seed), score, space, start, trials)


def large_cma(score: Score, space: Weights, start: Weights, trials: int, seed: int) -> Weights:
    """Plain CMA-ES on real ranges, with a population of the budget's root. It gives its mean."""
    bounds, size, numbers = np.array([*space.values()]), math.isqrt(trials), count()
    middle, step = np.array([start[name] for name in space]), np.ptp(bounds) / 5
    cma = CMA(middle, step, bounds=bounds, seed=seed, population_size=size)
    for _ in range(trials // size):
        points = [cma.ask() for _ in range(size)]
        cma.tell([(p, -score(dict(zip(space, p, strict=True)), next(numbers))) for p in points])
    return dict(zip(space, np.clip(cma.mean, *bounds.T), strict=True))


def optuna_cma(objective: Objective, size: int, reach: float, trials: int, seed: int) -> Floats:
    sampler = load("optuna").samplers.CmaEsSampler(seed=seed)
    return _optuna(sampler, objective, size, reach, trials)


def nevergrad(objective: Objective, size: int, reach: float, trials: int, seed: int) -> Floats:
    library = load("nevergrad")
    box = library.p.Array(init=np.zeros(size), lower=-reach, upper=reach)
    box.random_state = np.random.RandomState(seed)
    optimiser = library.optimizers.NGOpt(box, budget=trials)
    return np.asarray(optimiser.minimize(lambda point: -objective(point)).value)


def load(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise InputError(f'the race needs {name}: pip install ".[race]"') from None


def _optuna(sampler: Any, objective: Objective, size: int, reach: float, trials: int) -> Floats:
    def score(weights: Weights, _: int) -> float:
        return objective(np.array([weights[name] for name in box]))

    box = {str(axis): (-float(reach), float(reach)) for axis in range(size)}
    best = _best_trial(sampler, score, box, dict.fromkeys(box, 0.0), trials)
    return np.array([best[name] for name in box])


def _best_trial(sampler: Any, score: Score, space: Weights, start: Weights, trials: int) -> Weights:
    def objective(trial: Any) -> float:
        return score({name: _suggest(trial, name, space[name]) for name in space}, trial.number)

    optuna = load("optuna")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=sampler, direction="maximize")
    study.enqueue_trial(dict(start))
    study.optimize(objective, n_trials=trials, catch=ValueError)
    return dict(study.best_params)


def _suggest(trial: Any, name: str, values: Any) -> Any:
    if isinstance(values, list):
        return trial.suggest_categorical(name, values)
    return (trial.suggest_int if isinstance(values[0], int) else trial.suggest_float)(name, *values)
