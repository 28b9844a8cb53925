"""Work that is a chain of pure steps, from a state and a seed to the next state."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from experiments.core.jobs import Failure, Job
from experiments.core.problem import Arrays, Candidate, Problem, Sums
from tetrisai.errors import InputError


class Chain(ABC):
    """Its last state is stored, with the *curve*: the sums that each step has returned."""

    steps: int

    @property
    @abstractmethod
    def identity(self) -> Sequence[object]:
        """Plain JSON data: all that decides its steps, but for the seeds. It is stored by this."""

    @abstractmethod
    def jobs(self, state: Arrays | None, number: int, seed: int) -> list[tuple[Job, Candidate]]:
        """Those of step `number`, which may run side by side. Step 0 has no state."""

    @abstractmethod
    def join(self, state: Arrays | None, number: int, results: list[Any]) -> tuple[Arrays, Sums]:
        """The next state and the step's sums, from the result or the `Failure` of each job."""

    def steps_left(self, curve: Sequence[Sums]) -> int:
        return max(self.steps - len(curve), 0)

    def work(self, steps: int) -> int:
        """What so many steps count as in a budget, in the problem's unit. A fit is not counted."""
        return 0


class Fitter(Chain):
    """Finds a candidate's arrays, with one job for each step. It is pickled to the workers."""

    start: Candidate
    settings: Mapping[str, Any]

    @abstractmethod
    def advance(self, state: Arrays | None, number: int, seed: int) -> tuple[Arrays, Sums]:
        """The sums are a point of the learning curve: first the work so far, then its readings."""

    @abstractmethod
    def candidate(self, state: Arrays) -> Candidate:
        """The player that the last step's state stands for."""

    @abstractmethod
    def sample(self) -> Candidate:
        """A very short fit, which a worker proves itself on."""

    @property
    def identity(self) -> Sequence[object]:
        return self.settings, self.steps

    def jobs(self, state: Arrays | None, number: int, seed: int) -> list[tuple[Job, Candidate]]:
        return [(AdvanceFit(self, state, number, seed), self.start)]

    def join(self, state: Arrays | None, number: int, results: list[Any]) -> tuple[Arrays, Sums]:
        if isinstance(result := results[0], Failure):
            raise InputError(f"a fit failed: {result.message}")
        return result[0], result[1]


class AdvanceFit(NamedTuple):
    fitter: Fitter
    state: Arrays | None
    number: int
    seed: int

    def run(self, problem: Problem, candidate: Candidate) -> tuple[Arrays, Sums]:
        return self.fitter.advance(self.state, self.number, self.seed)
