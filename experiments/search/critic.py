"""A search that is told which way to go: by a critic, which judges a player's close decisions."""

import math
from abc import abstractmethod
from bisect import bisect
from collections.abc import Sequence
from copy import copy
from itertools import compress
from typing import Protocol, Self, runtime_checkable

import numpy as np

from experiments.core.chains import Chain
from experiments.core.problem import Arrays, Candidate, Problem, Sums
from experiments.search.axes import Axis, Floats, candidate_at
from experiments.search.space import Space

_AVERAGED = 0.5  # the share of the rounds, from the last backwards, whose points make the result


class Critic(Chain):
    """Each step is a *round*, which moves a point of the space. Rounds never depend on the budget.

    A state has `held`, the axes that turned out to have no slope, and `failure`, if the rounds
    have ended on one. A round's sums are its point, and how much that weighs in a mean.
    """

    fewest: int  # rounds that are worth making
    usual: int  # rounds, after which little more is gained

    def __init__(self, problem: Problem, axes: Sequence[Axis]) -> None:
        self.problem, self.space, self.steps = problem, Space(axes, 1), 0

    @abstractmethod
    def work(self, steps: int) -> int: ...

    def within(self, work: float) -> Self:
        """This critic with as many rounds as that much work allows, but not too few."""
        critic = copy(self)
        beyond = self.fewest
        while self.work(beyond) <= work:
            beyond *= 2
        critic.steps = max(bisect(range(beyond), work, key=self.work) - 1, self.fewest)
        return critic

    def steps_left(self, curve: Sequence[Sums]) -> int:
        return 0 if curve and not curve[-1]["weight"] else super().steps_left(curve)

    def rounds_in(self, curve: Sequence[Sums]) -> int:
        """How many were sound."""
        return sum(sums["weight"] > 0 for sums in curve)

    def result(self, curve: Sequence[Sums]) -> Candidate:
        """The mean of the later points, which has none of their jitter."""
        later = curve[math.floor(len(curve) * (1 - _AVERAGED)) :]
        points = [[sums[str(axis)] for axis in range(self.space.dimensions)] for sums in later]
        return self.candidate(np.average(points, 0, [sums["weight"] for sums in later]))

    def candidate(self, point: Floats) -> Candidate:
        return candidate_at(self.problem, self.space.values(self.space.weights(point)[0]))

    def tuned_axes(self, state: Arrays) -> list[Axis]:
        return list(compress(self.space.axes, ~state["held"]))

    def sums(self, point: Floats, weight: float) -> Sums:
        """A weight of 0 ends the rounds."""
        return {"weight": weight} | {str(axis): place for axis, place in enumerate(point.tolist())}


@runtime_checkable
class HasCritic(Protocol):
    def critic(self, axes: Sequence[Axis]) -> Critic:
        """For some weights that are real numbers. An `InputError` says why there can be none."""
