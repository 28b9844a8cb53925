"""Other tuners, with their default settings. Each maximises within a box, from its centre."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from experiments.search.axes import Floats
from tetrisai.errors import InputError

Objective = Callable[[Floats], float]
Peer = Callable[[Objective, int, float, int, int], Floats]


def optuna_tpe(objective: Objective, size: int, reach: float, trials: int, seed: int) -> Floats:
    sampler = load("optuna").samplers.TPESampler(seed=seed)
    return _optuna(sampler, objective, size, reach, trials)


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
    optuna, names = load("optuna"), list(map(str, range(size)))
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=sampler, direction="maximize")
    study.enqueue_trial(dict.fromkeys(names, 0.0))

    def score(trial: Any) -> float:
        return objective(np.array([trial.suggest_float(name, -reach, reach) for name in names]))

    study.optimize(score, n_trials=trials)
    return np.array([study.best_params[name] for name in names])
