"""Searches that move a distribution of candidates, a generation at a time.

They work in the coordinates of a `Space`, and maximise. Each is a function of its seed and of what
it has been told, so a run is resumed by telling it the stored generations again.
"""

import math
from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

import numpy as np

from experiments.search.axes import Floats
from experiments.search.settings import CmaEs, CrossEntropy, Mirrored, Optimisation
from experiments.search.space import Space

Kind = TypeVar("Kind", bound=Optimisation)


class Optimiser(ABC, Generic[Kind]):
    def __init__(self, settings: Kind, space: Space, seed: int) -> None:
        self._settings, self._space, self._random = settings, space, np.random.default_rng(seed)
        self._means = [np.zeros(space.dimensions)]

    @abstractmethod
    def ask(self) -> Floats:
        """A generation: one point in each row."""

    @abstractmethod
    def tell(self, points: Floats, fitness: Floats) -> None:
        """Add a mean, from the fitness of a generation, of which higher is better."""

    def recommend(self) -> Floats:
        """The best guess so far: not the luckiest point, but the last means less their jitter."""
        count = max(math.ceil(self._settings.averaging * (len(self._means) - 1)), 1)
        return np.asarray(np.mean(self._means[-count:], axis=0))


class CmaOptimiser(Optimiser[CmaEs]):
    def __init__(self, settings: CmaEs, space: Space, seed: int) -> None:
        from cmaes import CMA  # it imports scipy.stats, for which other searches need not wait

        super().__init__(settings, space, seed)
        self._cma = CMA(
            mean=np.zeros(space.dimensions),
            sigma=1.0,
            bounds=np.column_stack([space.low, space.high]),
            seed=int(self._random.integers(2**32)),
            population_size=settings.population,
        )

    def ask(self) -> Floats:
        return np.array([self._cma.ask() for _ in range(self._settings.population)])

    def tell(self, points: Floats, fitness: Floats) -> None:
        self._cma.tell(list(zip(points, -fitness, strict=True)))
        self._means.append(np.array(self._cma.mean))


class CrossEntropyOptimiser(Optimiser[CrossEntropy]):
    """Szita and Lőrincz (2006). The added noise keeps the spread from collapsing too soon."""

    def __init__(self, settings: CrossEntropy, space: Space, seed: int) -> None:
        super().__init__(settings, space, seed)
        self._deviation = np.ones(space.dimensions)

    def ask(self) -> Floats:
        shape = (self._settings.population, self._space.dimensions)
        return self._space.clip(self._random.normal(self._means[-1], self._deviation, shape))

    def tell(self, points: Floats, fitness: Floats) -> None:
        size = max(round(self._settings.elite * len(points)), 2)
        elite = points[np.argsort(-fitness, kind="stable")[:size]]
        self._means.append(elite.mean(axis=0))
        self._deviation = np.sqrt(elite.var(axis=0) + self._settings.noise**2)


class MirroredOptimiser(Optimiser[Mirrored]):
    """Climbs the slope that pairs of opposite steps show.

    Its steps never shrink, so noise cannot stall it; averaging the last means removes their jitter.
    """

    # The typical half difference of a pair is brought into this range, so that one rate suits both
    # scores that differ by a few per cent and scores that differ a thousandfold.
    _TYPICAL_RISE = (0.25, 1.0)

    def __init__(self, settings: Mirrored, space: Space, seed: int) -> None:
        super().__init__(settings, space, seed)
        self._shape = np.eye(space.dimensions)

    def point_to_probe(self) -> Floats | None:
        """Where it would like to know how the weights change decisions, before the next `ask`."""
        renews = (len(self._means) - 1) % self._settings.renewal == 0
        is_shaped = self._settings.shaping and self._space.is_smooth
        return self._means[-1] if is_shaped and renews else None

    def reshape(self, gradients: Floats) -> None:
        slopes = self._space.slopes(self._means[-1])
        self._shape = shape(gradients * slopes, self._settings.shaping)

    def ask(self) -> Floats:
        mean = self._means[-1]
        pairs = self._settings.population // 2
        steps = self._random.standard_normal((pairs, len(mean))) @ self._shape
        return np.concatenate([mean + steps, mean - steps])

    def tell(self, points: Floats, fitness: Floats) -> None:
        pairs = len(points) // 2
        steps = (points[:pairs] - points[pairs:]) / 2
        rises = (fitness[:pairs] - fitness[pairs:]) / 2
        if typical := np.sqrt(np.mean(rises**2)):
            rises *= np.clip(typical, *self._TYPICAL_RISE) / typical
        move = self._settings.rate * (steps * rises[:, np.newaxis]).mean(axis=0)
        self._means.append(self._space.clip(self._means[-1] + move))


OPTIMISERS: dict[type[Optimisation], type[Optimiser[Any]]] = {
    CmaEs: CmaOptimiser,
    CrossEntropy: CrossEntropyOptimiser,
    Mirrored: MirroredOptimiser,
}


def shape(gradients: Floats, shaping: float) -> Floats:
    """The symmetric A with A·A ∝ (shaping² F + I)⁻¹, where F says which steps change decisions.

    F sums v·vᵀ / |v| over the rows v of `gradients`, and is scaled to a trace of 1. The direction
    that changes decisions least keeps its full step.
    """
    lengths = np.linalg.norm(gradients, axis=1)
    usable = np.isfinite(lengths) & (lengths > 0)
    if not usable.any():
        return np.eye(gradients.shape[1])
    rows = gradients[usable] / np.sqrt(lengths[usable, np.newaxis])
    stiffness, directions = np.linalg.eigh(rows.T @ rows / lengths[usable].sum())
    scales = (shaping**2 * np.maximum(stiffness, 0) + 1) ** -0.5
    return np.asarray((directions * scales / scales.max()) @ directions.T)
