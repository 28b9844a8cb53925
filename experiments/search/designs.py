"""Searches that propose whole fields of candidates, to be raced."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from experiments.core.findings import BASELINE
from experiments.core.problem import Candidate, Problem
from experiments.search.space import Axis

Entrants = dict[str, Candidate]


class Design(ABC):
    """Ask for the entrants of a race and tell its winner, `races` times."""

    races = 1

    def __init__(self, problem: Problem, axes: Sequence[Axis] = ()) -> None:
        self.problem = problem
        self.axes = axes

    @abstractmethod
    def sizes(self) -> list[int]:
        """The most entrants in each race, not counting the baseline or the last race's winner."""

    @abstractmethod
    def ask(self) -> Entrants:
        """The next race's entrants by name, led by the one to beat."""

    def tell(self, winner: str) -> None:  # noqa: B027 (most designs do not adapt)
        pass

    def anchors(self, leader: Candidate) -> Mapping[str, Candidate]:
        """For each parameter that is varied alone, the candidate that holds the others' values."""
        return {}

    def _changed(self, changes: Mapping[str, Mapping[str, float]]) -> Entrants:
        baseline = self.problem.baseline
        entrants = {baseline.digest: (BASELINE, baseline)}
        for name, weights in changes.items():
            candidate = self.problem.with_weights(baseline, weights)
            if any(baseline.weights.get(key) != value for key, value in weights.items()):
                entrants.setdefault(candidate.digest, (name, candidate))
        return dict(entrants.values())


class ListDesign(Design):
    def __init__(self, problem: Problem, named: Entrants, axes: Sequence[Axis] = ()) -> None:
        super().__init__(problem, axes)
        self._named = named

    def sizes(self) -> list[int]:
        return [len(self._named.keys() - {BASELINE})]

    def ask(self) -> Entrants:
        return {BASELINE: self.problem.baseline, **self._named}


class OneAtATimeDesign(Design):
    def sizes(self) -> list[int]:
        return [sum(value != axis.baseline for axis in self.axes for value in axis.values())]

    def ask(self) -> Entrants:
        changes = (
            {axis.name: value}
            for axis in self.axes
            for value in axis.values()
            if value != axis.baseline
        )
        return self._changed({_label(weights): weights for weights in changes})

    def anchors(self, leader: Candidate) -> Mapping[str, Candidate]:
        return {axis.name: self.problem.baseline for axis in self.axes}


class GridDesign(Design):
    def sizes(self) -> list[int]:
        has_baseline = all(axis.baseline in axis.values() for axis in self.axes)
        return [math.prod(len(axis.values()) for axis in self.axes) - has_baseline]

    def ask(self) -> Entrants:
        names = [axis.name for axis in self.axes]
        points = itertools.product(*(axis.values() for axis in self.axes))
        changes = (dict(zip(names, point, strict=True)) for point in points)
        return self._changed({_label(weights): weights for weights in changes})

    def anchors(self, leader: Candidate) -> Mapping[str, Candidate]:
        return {axis.name: leader for axis in self.axes}


class SobolDesign(Design):
    """The first points of a scrambled sequence, so that a larger population keeps the earlier."""

    def __init__(self, problem: Problem, axes: Sequence[Axis], population: int, seed: int) -> None:
        super().__init__(problem, axes)
        self._population = population
        self._seed = seed

    def sizes(self) -> list[int]:
        return [self._population]

    def ask(self) -> Entrants:
        from scipy.stats import qmc  # too slow to import for checking a config

        sequence = qmc.Sobol(len(self.axes), rng=self._seed)
        points = sequence.random_base2((self._population - 1).bit_length())[: self._population]
        names = [axis.name for axis in self.axes]
        columns = (axis.across(column) for axis, column in zip(self.axes, points.T, strict=True))
        return self._changed(
            {
                f"sobol-{number}": dict(zip(names, values, strict=True))
                for number, values in enumerate(zip(*columns, strict=True), 1)
            }
        )


class CoordinateDesign(Design):
    """A race for each parameter in turn, between the last winner and its changes."""

    def __init__(self, problem: Problem, axes: Sequence[Axis], passes: int) -> None:
        super().__init__(problem, axes)
        self.races = passes * len(axes)
        self._settled = 0
        self._winner = problem.baseline
        self._anchors: dict[str, Candidate] = {}
        self._names = {problem.baseline.digest: BASELINE}
        self._entrants: Entrants = {}

    def sizes(self) -> list[int]:
        return [len(axis.values()) for axis in self.axes] * (self.races // len(self.axes))

    def ask(self) -> Entrants:
        axis = self.axes[self._settled % len(self.axes)]
        self._anchors[axis.name] = self._winner
        self._entrants = {self._names[self._winner.digest]: self._winner}
        for value in axis.values():
            if value != self._winner.weights.get(axis.name, axis.baseline):
                candidate = self.problem.with_weights(self._winner, {axis.name: value})
                name = f"{_label({axis.name: value})} (step {self._settled + 1})"
                self._entrants[self._names.setdefault(candidate.digest, name)] = candidate
        return self._entrants

    def tell(self, winner: str) -> None:
        self._winner = self._entrants[winner]
        self._settled += 1

    def anchors(self, leader: Candidate) -> Mapping[str, Candidate]:
        return dict(self._anchors)


def _label(weights: Mapping[str, float]) -> str:
    return ", ".join(f"{name}={value!r}".removesuffix(".0") for name, value in weights.items())
