"""How long an optimiser's samples play, in each generation."""

import math
from abc import ABC, abstractmethod

import numpy as np
import pandas as pd

from experiments.config.plan import Plan
from experiments.core.problem import Problem
from experiments.search.axes import Floats
from experiments.search.recipe import Recipe
from experiments.search.settings import Optimisation
from experiments.stats.effects import agreement, fitness
from experiments.stats.models import noise_of


class Effort(ABC):
    """Work is in the problem's unit, and generations are numbered from 1."""

    settings: Optimisation

    @abstractmethod
    def of_sample(self, generation: int) -> int: ...

    @abstractmethod
    def of_mean(self, generation: int) -> int:
        """The mean plays only for the history."""

    @abstractmethod
    def problem(self, estimator: str) -> Problem:
        """What the samples play."""

    def observe(self, blocks: pd.DataFrame, spent: int) -> None:  # noqa: B027
        """Take the blocks of a generation's samples, and the work of the search so far."""

    def affords(self, generation: int) -> bool:
        return generation <= self.settings.generations

    def affords_pilot(self) -> bool:
        return True

    def after(self, generation: int) -> int:
        """An estimate of the work of all later generations."""
        return sum(map(self._of_generation, range(generation + 1, self.settings.generations + 1)))

    def _of_generation(self, generation: int) -> int:
        return self.settings.population * self.of_sample(generation) + self.of_mean(generation)


class Doubling(Effort):
    """Whole blocks, which double when noise outweighs the true differences."""

    _SAMPLES_TO_JUDGE = 64
    # Halves agree this well when, in the whole, noise and true differences have equal variance.
    _LEAST_AGREEMENT = 1 / 3
    _MEAN_PLAYS = 4  # times as long as a sample

    def __init__(self, plan: Plan, settings: Optimisation) -> None:
        self.settings, self._plan = settings, plan
        self._work = min(2 * plan.problem.block_size, plan.candidate_budget)
        self._agreements: list[float] = []

    def of_sample(self, generation: int) -> int:
        return self._work

    def of_mean(self, generation: int) -> int:
        return min(self._MEAN_PLAYS * self._work, self._plan.candidate_budget)

    def problem(self, estimator: str) -> Problem:
        return self._plan.problem

    def observe(self, blocks: pd.DataFrame, spent: int) -> None:
        if self._work == (most := self._plan.candidate_budget) or blocks.empty:
            return
        even, odd = _halves(blocks, self._plan.problem)
        self._agreements.append(agreement(even, odd))
        window = math.ceil(self._SAMPLES_TO_JUDGE / len(even))
        recent = self._agreements[-window:]
        if len(recent) == window and np.mean(recent) < self._LEAST_AGREEMENT:
            self._work, self._agreements = min(2 * self._work, most), []


class Budgeted(Effort):
    """A recipe's efforts, for as long as its budget lasts."""

    PILOTS = 0.01  # their most, as a share of the work

    def __init__(self, plan: Plan, recipe: Recipe, budget: int) -> None:
        self.settings = recipe.settings
        self._plan, self._recipe, self._budget = plan, recipe, budget
        self._spent = self._spent_at_pilot = 0

    def of_sample(self, generation: int) -> int:
        return self._recipe.efforts[generation - 1]

    def of_mean(self, generation: int) -> int:
        return self._recipe.mean_plays * self.of_sample(generation)

    def problem(self, estimator: str) -> Problem:
        return self._plan.for_samples(estimator)

    def observe(self, blocks: pd.DataFrame, spent: int) -> None:
        self._spent = spent

    def affords(self, generation: int) -> bool:
        if not super().affords(generation):
            return False
        # Samples play more than was planned if a later pilot calls for a costlier estimator.
        return generation == 1 or self._spent + self._of_generation(generation) <= self._budget

    def affords_pilot(self) -> bool:
        if self.PILOTS * (self._spent - self._spent_at_pilot) < self._plan.problem.block_size:
            return False
        self._spent_at_pilot = self._spent
        return True


def _halves(blocks: pd.DataFrame, problem: Problem) -> list[Floats]:
    """The samples' fitness, as measured by each half of their blocks."""
    metric = problem.metric
    sums = blocks.assign(numerator=blocks[metric.numerator], denominator=blocks[metric.denominator])
    halves = sums.groupby(blocks["number"] % 2)
    return [fitness(half.groupby("request").sum(), noise_of(metric)) for _, half in halves]
