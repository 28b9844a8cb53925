"""The pure pieces of work that go to a worker."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from experiments.core.instances import Call
from experiments.core.problem import Candidate, Played, Problem
from tetrisai.errors import InputError

# Where failures are known to heal, so many times the retries are allowed. With the usual two, a
# call that fails 30% of the time then fails for good about once in a million.
FLAKY_FACTOR = 5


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
    call: Call | None = None  # where the problem's `calling` is one by one

    def run(self, problem: Problem, candidate: Candidate) -> Played:
        block: tuple[Any, ...] = self.estimator, self.seed, self.size, *filter(None, [self.call])
        played = (self.variant or problem).play(candidate, *block)
        return played if self.keep_histogram else Played(played.sums, remark=played.remark)


class Look(NamedTuple):
    """Calls one of the methods of `Looks` on the candidate. A problem that lacks it gives None."""

    method: Callable[..., Any]
    arguments: tuple[object, ...] = ()

    def run(self, problem: Problem, candidate: Candidate) -> Any:
        own = getattr(problem, self.method.__name__, None)
        return own and own(candidate, *self.arguments)
