"""What a study may ask of the machinery below it, which stores results and schedules work."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from experiments.core.findings import Findings
from experiments.core.problem import Arrays, Candidate, Fitter, Problem


@dataclass(frozen=True)
class Request:
    """Blocks of one candidate. Each is seeded by the run's seed, the stage and its number."""

    candidate: Candidate
    stage: str  # "pilot", "rank", "confirm", "generation-7", ...
    estimator: str
    numbers: range
    size: int  # of each block
    problem: Problem  # the run's own, or a variant that measures the same score another way

    @property
    def work(self) -> int:
        return len(self.numbers) * self.size


@dataclass(frozen=True)
class Fitted:
    candidate: Candidate
    curve: pd.DataFrame  # `step`, and the sums that the step returned


class Lab(Protocol):
    """Answers from the store where it can, and plays the rest. Any call may raise, to pause."""

    def measure(self, requests: Sequence[Request], ahead: Sequence[Request] = ()) -> pd.DataFrame:
        """One row for each block, ordered by request and number.

        The columns are `request` (its position in `requests`), `number` and the problem's sums.
        Workers that would otherwise idle may play the blocks of `ahead`, the first ones first.
        A request in which outside code fails ends there, in a row with the cause under `failure`.
        """

    def is_repeatable(self, request: Request) -> bool:
        """Whether these blocks, which have been measured, come out the same a second time."""

    def fit(self, fits: Sequence[tuple[Fitter, str]]) -> list[Fitted]:
        """Run fits side by side. Each comes with the stage that its seeds are drawn from."""

    def sensitivity(
        self, candidate: Candidate, names: Sequence[str], stage: str
    ) -> NDArray[np.float64] | None:
        """`Problem.sensitivity`, run on a worker and stored."""

    def remember(self, name: str, make: Callable[[], Arrays]) -> Arrays:
        """The arrays stored under `name`, made and stored first if there are none."""

    def publish(self, findings: Callable[[], Findings], leader: str | None, work_left: int) -> None:
        """Offer the standing so far, which is drawn up only if it is to be written.

        `work_left` is an estimate, in the problem's unit, of all that the study has yet to ask for.
        """
