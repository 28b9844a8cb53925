"""Noisy test functions of mixed parameters, whose optimum is known."""

import math
import random
from collections.abc import Callable, Mapping
from itertools import cycle
from typing import Any

import numpy as np

from benchmarks.runner.peers import load
from experiments.search.axes import Floats

_REAL, _WHOLE, _CHOICE, _SWITCH = (-5.0, 5.0), (0, 10), ["a", "b", "c", "d"], [False, True]
_KINDS = (_REAL, _WHOLE, _CHOICE, _REAL, _REAL, _SWITCH)  # of a function's parameters, in turn
_SHIFT = 0.5  # a wrong choice moves the best numbers by about so much, which makes a local optimum
_BBOB_SIZES, _BBOB_NOISE = (3, 5, 10, 20), 0.1

Shape = Callable[[Floats], float]  # of the numbers' offsets from their best values; 0 at 0


def bowl(offsets: Floats) -> float:
    return float(offsets @ offsets)


def valley(offsets: Floats) -> float:
    """Schwefel's problem 1.2, in which every number's best value depends on the others."""
    return bowl(offsets.cumsum())


def cone(offsets: Floats) -> float:
    """With a kink at the optimum, and a tenfold range of slopes."""
    return float(np.abs(offsets) @ np.geomspace(1, 10, len(offsets)))


def ripples(offsets: Floats) -> float:
    """Rastrigin's function, with a local optimum every 2.5 units."""
    return bowl(offsets) + float(3 * (1 - np.cos(2 * np.pi * offsets / 2.5)).sum())


def banana(offsets: Floats) -> float:
    """Rosenbrock's function, on a logarithmic scale."""
    x = 1 + offsets / 2.5
    return float(np.log1p(bowl(10 * (x[1:] - x[:-1] ** 2)) + bowl(1 - x[:-1])))


class NoisyFunction:
    """To be minimised. Without noise it is 0 at an optimum drawn by `instance`, and 1 at the start.

    Other weights get other noise from the same seed, unless its `trait` is that luck is "shared".
    Noise may also be "skewed", and with "failures" it raises just beyond its optimum.
    """

    def __init__(self, shape: Shape, size: int, noise: float, trait: str, instance: int) -> None:
        self._trait = trait
        self.parameters = dict(zip((f"p{n}" for n in range(size)), cycle(_KINDS), strict=False))
        self._shape, self._noise = shape, noise
        self._numbers = [name for name, kind in self.parameters.items() if isinstance(kind, tuple)]
        self.start = {name: _middle(kind) for name, kind in self.parameters.items()}

        chance = np.random.default_rng(instance)
        whole = np.array([self.parameters[name] is _WHOLE for name in self._numbers])
        offsets = chance.uniform(1, 4, len(whole)) * chance.choice([-1, 1], len(whole))
        offsets = np.where(whole, offsets.round(), offsets)
        self._best = np.array([self.start[name] for name in self._numbers]) + offsets
        # Each wrong choice costs about as much as a number does at the start.
        usual = shape(-offsets) / len(offsets)
        self._wrong: dict[tuple[str, Any], tuple[float, Floats]] = {}
        for name, kind in self.parameters.items():
            for place in chance.permutation(len(kind))[1:] if isinstance(kind, list) else ():
                penalty = usual * chance.uniform(0.3, 1)
                self._wrong[name, kind[place]] = penalty, chance.normal(0, _SHIFT, len(whole))
        self._unit = self._cost(self.start)

    def __call__(self, weights: Mapping[str, Any], seed: int) -> float:
        chance = random.Random(repr((seed, sorted(weights.items()))))
        luck = chance.gauss(0, 1)
        if self._trait == "skewed":
            luck = (math.exp(luck) - math.exp(0.5)) / 2
        elif self._trait == "shared":
            luck = luck / 4 + 4 * random.Random(seed).gauss(0, 1)
        elif self._trait == "failures" and weights["p0"] * np.sign(self._best[0]) > abs(
            self._best[0]
        ):
            raise ValueError("no result")
        return self.regret(weights) + self._noise * luck

    def regret(self, weights: Mapping[str, Any]) -> float:
        return self._cost(weights) / self._unit

    def _cost(self, weights: Mapping[str, Any]) -> float:
        offsets, cost = np.array([weights[name] for name in self._numbers]) - self._best, 0.0
        for choice, (penalty, shift) in self._wrong.items():
            if choice in weights.items():
                offsets, cost = offsets + shift, cost + penalty
        return cost + self._shape(offsets)


class Bbob:
    """A function of COCO's bbob suite (Hansen et al., 2021), in 3 to 20 dimensions by its instance.

    Its regret is the square root of its gap, and 1 at the start. Every call adds noise of its own.
    """

    def __init__(self, number: int, instance: int) -> None:
        size = _BBOB_SIZES[(number + instance) % len(_BBOB_SIZES)]
        self._problem = load("cocoex").BareProblem("bbob", number, size, instance)
        self.parameters = {f"p{n}": _REAL for n in range(size)}
        self.start = dict.fromkeys(self.parameters, 0.0)
        self._unit = self._gap(self.start)

    def __call__(self, weights: Mapping[str, Any], seed: int) -> float:
        return self.regret(weights) + random.Random(repr((seed, weights))).gauss(0, _BBOB_NOISE)

    def regret(self, weights: Mapping[str, Any]) -> float:
        return math.sqrt(self._gap(weights) / self._unit)

    def _gap(self, weights: Mapping[str, Any]) -> float:
        point = np.array([weights[name] for name in self.parameters])
        return max(float(self._problem(point) - self._problem.best_value()), 0.0)


def _middle(kind: Any) -> Any:
    return kind[0] if isinstance(kind, list) else type(kind[0])(sum(kind) / 2)
