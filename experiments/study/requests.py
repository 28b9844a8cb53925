"""What a study may ask for. It yields a request, and is sent the answer.

A study reads no file and no clock, and waits for no worker. Whoever drives it answers from a store
where that is possible, so a study that is started again comes to the same point at no cost.
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import pandas as pd

from experiments.core.chains import Chain
from experiments.core.jobs import Job
from experiments.core.problem import Arrays, Candidate, Problem


@dataclass(frozen=True)
class Blocks:
    """The first blocks of one candidate. Each is seeded by the run's seed, stage and number."""

    candidate: Candidate
    stage: str  # "pilot", "rank", "confirm", "generation-7", ...
    estimator: str
    count: int
    size: int  # of each block
    problem: Problem  # the run's own, or a variant: measured another way, or another game
    # These two follow from the stage. A test is on the test instances, and is never cut short.
    first_turn: int = 0  # of the instances
    is_test: bool = False
    limits: Sequence[float] = ()  # by instance: the seconds after which a call is cut short

    @property
    def work(self) -> int:
        return self.count * self.size


@dataclass(frozen=True)
class Measure:
    """The answer is a table with a row for each block, and the causes of failures by request.

    The table is ordered by `request` (a position in `wanted`) and `number`, and has the problem's
    sums. Where a candidate's code fails, its rows end before that block. Workers that would
    otherwise idle may play the blocks of `ahead`, the first ones first. Those of `later` are sure
    to be wanted next, and keep the workers busy while the study thinks.
    """

    wanted: Sequence[Blocks]
    ahead: Sequence[Blocks] = ()
    later: Sequence[Blocks] = ()


@dataclass(frozen=True)
class Fit:
    """Chains to run side by side, each with the stage of its seeds.

    The answer lists each one's last state, with the sums that each of its steps returned. A stored
    chain may have gone further than was asked.
    """

    fits: Sequence[tuple[Chain, str]]


@dataclass(frozen=True)
class Probe:
    """Jobs to run afresh, in this order. The answer lists their results, which are not stored."""

    jobs: Sequence[tuple[Job, Candidate]]


@dataclass(frozen=True)
class Remember:
    """The answer is what was first remembered under `name`: these `arrays`, or else None.

    What is `derived` from blocks is forgotten when those blocks are found to be outdated.
    """

    name: str
    arrays: Arrays | None = None
    derived: bool = True


@dataclass(frozen=True)
class Spare:
    """The answer is the work that would fit in what is left of a duration, and in all of it.

    It began when `name` was first asked for. Both are infinite until new work has shown its speed.
    """

    name: str
    seconds: float


Measured = tuple[pd.DataFrame, dict[int, str]]
Request = Measure | Fit | Probe | Remember | Spare
Result = TypeVar("Result")
Steps = Generator[Request, Any, Result]


def numbered(pattern: str) -> Steps[list[Arrays]]:
    """What is remembered under a name with 1, 2 and so on in place of `{}`, up to the first gap."""
    found: list[Arrays] = []
    while (stored := (yield Remember(pattern.format(len(found) + 1), derived=False))) is not None:
        found.append(stored)
    return found
