"""The backends that need no server and open no port."""

import threading
from collections import deque
from concurrent.futures import ThreadPoolExecutor

from experiments.backends.base import BackendError, Background, Done, Fingerprints, Jobs
from experiments.backends.sandbox import close_sandbox, needs_sandbox, prove, run_timed, sandbox_for
from experiments.core.problem import Problem


class ProcessBackend(Background):
    """Each of its threads keeps one child process busy. One that has run a job here is taken over.

    `ProcessPoolExecutor` loses every task when one process dies, and has at most 61 on Windows.
    """

    shortest_task = 0.004
    workers = 1

    def __init__(self, problem: Problem, fingerprints: Fingerprints, workers: int) -> None:
        super().__init__()
        self._problem, self._fingerprints, self.workers = problem, fingerprints, workers
        self._threads = ThreadPoolExecutor(workers)
        self._closed = False

    def submit(self, ticket: int, jobs: Jobs) -> None:
        self._threads.submit(self._run, ticket, jobs)

    def close(self) -> None:
        self._closed = True
        self._threads.shutdown(cancel_futures=True)
        close_sandbox()

    def _run(self, ticket: int, jobs: Jobs) -> None:
        try:
            with sandbox_for(self._problem, self._attend) as sandbox:
                if self._fingerprints and not sandbox.is_proven:
                    prove(sandbox.run, self._fingerprints)
                    sandbox.is_proven = True
                done = Done(ticket, *sandbox.run(jobs))
            self._outcomes.put(done)
        except Exception as error:
            self._outcomes.put(error)

    def _attend(self) -> None:
        # Python waits for these threads when it exits, even if nobody has closed the backend.
        if self._closed or not threading.main_thread().is_alive():
            raise BackendError("the backend has been closed")


class InlineBackend(ProcessBackend):
    """Plays in this process, but for users' code: for small runs, tests and debuggers.

    Each call of `collect` plays one task, so that its caller can save or stop in between.
    """

    description = "1 worker, in this process"

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem, (), workers=1)
        self._waiting: deque[tuple[int, Jobs]] = deque()

    def submit(self, ticket: int, jobs: Jobs) -> None:
        if needs_sandbox(self._problem, jobs):
            super().submit(ticket, jobs)
        else:
            self._waiting.append((ticket, jobs))

    def collect(self, timeout: float) -> list[Done]:
        if not self._waiting:
            return super().collect(timeout)
        ticket, jobs = self._waiting.popleft()
        return [Done(ticket, *run_timed(self._problem, jobs))]
