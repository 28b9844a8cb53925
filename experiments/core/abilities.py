"""What a problem may offer beyond its blocks. It has an ability if it has those methods."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from experiments.core.chains import Fitter
from experiments.core.problem import Advice, Candidate, Parameter, Problem, Replay, Sums


class Looks(Protocol):
    """Short looks at a candidate, which run as jobs. A problem may have any of them."""

    def replay(self, candidate: Candidate, seed: int) -> Replay | None:
        """A short game for the report."""

    def advice(self, candidate: Candidate) -> Advice:
        """What to tell its author. It is asked before a run, and may compile."""

    def fingerprint(self, candidate: Candidate) -> str:
        """A hash of short fixed games, by which a worker proves that it plays like the driver."""

    def sensitivity(
        self, candidate: Candidate, names: Sequence[str], seed: int
    ) -> NDArray[np.float64] | None:
        """Gradients, with a row for each close decision and a column for each named weight."""

    def suggestions(self, candidate: Candidate, seed: int) -> Mapping[str, float]:
        """The features that it lacks most, each with a weight to start from."""

    def shortfall(self, candidate: Candidate, score: float) -> str | None:
        """A note for the verdict, if that score is far from what is possible."""


@runtime_checkable
class Loads(Protocol):
    def load(self) -> None:
        """Prepare the child process of outside code. A fault here stops the run."""


@runtime_checkable
class HasSettings(Protocol):
    def player_settings(self) -> list[Parameter]:
        """What a search may set besides weights. It reaches `Problem.candidate` by its name."""


@runtime_checkable
class Derives(Protocol):
    def weights_in_force(self, candidate: Candidate) -> Mapping[str, float]:
        """With those that it does not list, which may follow from the others."""


@runtime_checkable
class Pilots(Protocol):
    """Has several estimators, and chooses one for each candidate."""

    def pilot_estimator(self) -> str | None:
        """That of the block to choose by; None if the metric's first is the only choice."""

    def choose_estimator(self, pilot: Sums) -> str: ...


@runtime_checkable
class Cuts(Protocol):
    def smallest_block(self, estimator: str) -> int:
        """Any multiple of this is a size that `play` can take."""


def smallest_block(problem: Problem, estimator: str) -> int:
    return problem.smallest_block(estimator) if isinstance(problem, Cuts) else problem.block_size


@runtime_checkable
class Hurries(Protocol):
    def for_samples(self, estimator: str) -> Self:
        """This problem without the care that only an unbiased score needs, for short blocks."""


@runtime_checkable
class Fits(Protocol):
    def fitter(self, settings: Mapping[str, Any]) -> Fitter:
        """The fit that a `learn` search asks for with these settings."""
