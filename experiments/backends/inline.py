"""The backend that starts nothing: for small runs, tests and debuggers."""

from collections import deque
from collections.abc import Sequence

from experiments.backends.base import Backend, Done, Job
from experiments.backends.cpu_time import run_timed
from experiments.core.problem import Candidate, Problem


class InlineBackend(Backend):
    """Runs one task in each call of `collect`, so that its caller can save or stop in between."""

    description = "1 worker, in this process"

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._waiting: deque[tuple[int, Sequence[tuple[Job, Candidate]]]] = deque()

    @property
    def workers(self) -> int:
        return 1

    def submit(self, ticket: int, jobs: Sequence[tuple[Job, Candidate]]) -> None:
        self._waiting.append((ticket, jobs))

    def collect(self, timeout: float) -> list[Done]:
        if not self._waiting:
            return []
        ticket, jobs = self._waiting.popleft()
        return [Done(ticket, *run_timed(self._problem, jobs))]

    def close(self) -> None:
        self._waiting.clear()
