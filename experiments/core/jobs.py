"""The pure pieces of work that go to a worker, and where their seeds come from."""

import hashlib
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from experiments.core.problem import Candidate, Played, Problem
from tetrisai.errors import InputError

# Where failures are known to heal, so many times the retries are allowed. With the usual two, a
# call that fails 30% of the time then fails for good about once in a million.
FLAKY_FACTOR = 5


def draw_seed(run_seed: int, stage: str, number: int) -> int:
    """63 bits that depend on nothing else. A change to this is a change to the stored format."""
    digest = hashlib.blake2b(f"{run_seed} {stage} {number}".encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 1


class Job(Protocol):
    """It may be run twice. The candidate travels beside it, so that its arrays are sent once."""

    def run(self, problem: Problem, candidate: Candidate) -> Any: ...


class Failure(NamedTuple):
    """What a job gives in place of its result when the user's code raises, crashes or hangs."""

    message: str
    timed_out: bool = False

    def of_baseline(self) -> InputError:
        return InputError(
            f"the baseline failed, so nothing can be compared: {self.message}\n"
            "If the cause lies outside your code, the same command resumes the run once it is gone."
        )


class PlayBlock(NamedTuple):
    estimator: str
    seed: int
    size: int
    keep_histogram: bool
    variant: Problem | None = None  # measures otherwise than the problem that the workers hold

    def run(self, problem: Problem, candidate: Candidate) -> Played:
        played = (self.variant or problem).play(candidate, self.estimator, self.seed, self.size)
        return played if self.keep_histogram else Played(played.sums)


class Look(NamedTuple):
    """Calls one of the methods of `Looks` on the candidate. A problem that lacks it gives None."""

    method: Callable[..., Any]
    arguments: tuple[object, ...] = ()

    def run(self, problem: Problem, candidate: Candidate) -> Any:
        own = getattr(problem, self.method.__name__, None)
        return own and own(candidate, *self.arguments)
