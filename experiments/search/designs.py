"""Searches that propose whole fields of candidates, to be raced."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from experiments.core import formatting
from experiments.core.findings import BASELINE
from experiments.core.problem import Candidate, Problem, Value
from experiments.search.axes import Axis, candidate_at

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

    def tell(self, winner: Candidate) -> None:  # noqa: B027 (most designs do not adapt)
        pass

    def anchors(self, leader: Candidate) -> Mapping[str, Candidate]:
        """For each parameter that is varied alone, the candidate that holds the others' values."""
        return {}

    def hints(self) -> list[str]:
        """What the config may not have meant."""
        return []

    def _changed(self, changes: Mapping[str, Mapping[Axis, Value]]) -> Entrants:
        baseline = self.problem.baseline
        entrants = {baseline.digest: (BASELINE, baseline)}
        for name, values in changes.items():
            candidate = candidate_at(self.problem, values)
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
        return [sum(not axis.is_baseline(value) for axis in self.axes for value in axis.values())]

    def ask(self) -> Entrants:
        changes = (
            {axis: value}
            for axis in self.axes
            for value in axis.values()
            if not axis.is_baseline(value)
        )
        return self._changed({_label(values): values for values in changes})

    def anchors(self, leader: Candidate) -> Mapping[str, Candidate]:
        return {axis.name: self.problem.baseline for axis in self.axes}


class GridDesign(Design):
    def sizes(self) -> list[int]:
        has_baseline = all(any(map(axis.is_baseline, axis.values())) for axis in self.axes)
        return [math.prod(len(axis.values()) for axis in self.axes) - has_baseline]

    def ask(self) -> Entrants:
        points = itertools.product(*(axis.values() for axis in self.axes))
        changes = (dict(zip(self.axes, point, strict=True)) for point in points)
        return self._changed({_label(values): values for values in changes})

    def anchors(self, leader: Candidate) -> Mapping[str, Candidate]:
        return {axis.name: leader for axis in self.axes}


class SobolDesign(Design):
    """The first points of a scrambled sequence, so that a larger population keeps the earlier."""

    def __init__(self, problem: Problem, axes: Sequence[Axis], population: int, seed: int) -> None:
        super().__init__(problem, axes)
        self._population = population
        self._seed = seed

    def sizes(self) -> list[int]:
        repeats = all(axis.is_discrete for axis in self.axes)
        return [len(self.ask()) - 1 if repeats else self._population]

    def hints(self) -> list[str]:
        pairs = (axis for axis in self.axes if len(axis.listed) == 2 and axis.low < axis.high)
        return [
            f"A list is no range here, so {axis.name} takes only those two values. "
            f"For all between them, write {{min: {axis.low:g}, max: {axis.high:g}}}."
            for axis in pairs
        ]

    def ask(self) -> Entrants:
        from scipy.stats import qmc  # too slow to import for checking a config

        sequence = qmc.Sobol(len(self.axes), rng=self._seed)
        points = sequence.random_base2((self._population - 1).bit_length())[: self._population]
        columns = (axis.across(column) for axis, column in zip(self.axes, points.T, strict=True))
        return self._changed(
            {
                f"sobol-{number}": dict(zip(self.axes, values, strict=True))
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

    def sizes(self) -> list[int]:
        return [len(axis.values()) for axis in self.axes] * (self.races // len(self.axes))

    def ask(self) -> Entrants:
        axis = self.axes[self._settled % len(self.axes)]
        self._anchors[axis.name] = self._winner
        entrants = {self._names[self._winner.digest]: self._winner}
        for value in axis.values():
            if value != axis.value_in(self._winner):
                candidate = candidate_at(self.problem.starting_from(self._winner), {axis: value})
                name = f"{_label({axis: value})} (step {self._settled + 1})"
                entrants[self._names.setdefault(candidate.digest, name)] = candidate
        return entrants

    def tell(self, winner: Candidate) -> None:
        self._winner = winner
        self._settled += 1

    def anchors(self, leader: Candidate) -> Mapping[str, Candidate]:
        return dict(self._anchors)


def _label(values: Mapping[Axis, Value]) -> str:
    return ", ".join(f"{axis.name}={formatting.setting(value)}" for axis, value in values.items())
