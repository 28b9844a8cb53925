"""The backend that starts nothing: for small runs, tests and debuggers."""

from collections import deque

from experiments.backends.base import Backend, Done, Jobs
from experiments.backends.cpu_time import run_timed
from experiments.backends.sandbox import close_sandbox, needs_sandbox, sandbox_for
from experiments.core.problem import Problem


class InlineBackend(Backend):
    """Runs one task in each call of `collect`, so that its caller can save or stop in between."""

    description = "1 worker, in this process"

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._waiting: deque[tuple[int, Jobs]] = deque()
        self._sandboxed: int | None = None  # the ticket of a task that the sandbox is running

    @property
    def workers(self) -> int:
        return 1

    def submit(self, ticket: int, jobs: Jobs) -> None:
        self._waiting.append((ticket, jobs))

    def collect(self, timeout: float) -> list[Done]:
        if self._sandboxed is None and self._waiting:
            if not needs_sandbox(self._problem, self._waiting[0][1]):
                ticket, jobs = self._waiting.popleft()
                return [Done(ticket, *run_timed(self._problem, jobs))]
            self._start_next()
        if self._sandboxed is None or (timed := sandbox_for(self._problem).poll()) is None:
            return []
        done, self._sandboxed = Done(self._sandboxed, *timed), None
        if self._waiting and needs_sandbox(self._problem, self._waiting[0][1]):
            self._start_next()  # so that it works while the driver does
        return [done]

    def close(self) -> None:
        self._waiting.clear()
        close_sandbox()

    def _start_next(self) -> None:
        self._sandboxed, jobs = self._waiting.popleft()
        sandbox_for(self._problem).start(jobs)
