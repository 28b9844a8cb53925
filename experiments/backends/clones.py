"""Finds a random stream that users' code keeps where `core.streams` cannot seed it."""

from contextlib import closing, suppress
from itertools import pairwise
from typing import NamedTuple

from experiments.backends.sandbox import Sandbox
from experiments.core.jobs import PlayBlock
from experiments.core.problem import Candidate, Played, Problem
from tetrisai.errors import InputError
from tetrisai.usercode.pulse import beat

_SWINGS = 8  # up and down. Wins and losses agree over so many by chance less than once in 30,000.
_CALLS_PER_SWING = 16  # at most: a score that only drifts, or seldom changes, is let be


class FindClonedStream(NamedTuple):
    """Whether two new processes go through the same ups and downs when they repeat one block."""

    block: PlayBlock
    unloaded: Problem  # the worker's own has drawn from its streams

    def run(self, problem: Problem, candidate: Candidate) -> bool:
        scores: list[float] = []
        swings = 0
        one, other = Sandbox(self.unloaded, beat), Sandbox(self.unloaded, beat)
        with closing(one), closing(other), suppress(InputError):
            while swings < _SWINGS and len(scores) < _CALLS_PER_SWING * (swings + 1):
                first, second = (each.run([(self.block, candidate)])[0][0] for each in (one, other))
                if not (isinstance(first, Played) and first == second):
                    break
                scores.append(first.sums[problem.metric.numerator])
                steps = [after - before for before, after in pairwise(scores)]
                swings = min(sum(step > 0 for step in steps), sum(step < 0 for step in steps))
        return swings >= _SWINGS
