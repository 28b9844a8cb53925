"""Runs the jobs of a task and times them, in the same way on every backend."""

import sys
import threading
import time
from collections.abc import Callable
from functools import cache
from typing import Any

from experiments.backends.base import Job, Jobs, Timed
from experiments.backends.sandbox import needs_sandbox, sandbox_for
from experiments.core.problem import Candidate, Problem

# On Windows a thread's time ticks only every 16 ms, so a short job would take none.
_now = time.perf_counter if sys.platform == "win32" else time.thread_time


def run_job(
    problem: Problem, job: Job, candidate: Candidate, attend: Callable[[], object] = lambda: None
) -> Any:
    """One job's result, or its `Failure`. `attend` may raise to stop a wait for users' code."""
    if problem.outside_code(candidate):
        return sandbox_for(problem).run([(job, candidate)], attend)[0][0]
    return job.run(problem, candidate)


def run_timed(problem: Problem, jobs: Jobs) -> Timed:
    """Each job's result, and its processor time with compilation left out."""
    if needs_sandbox(problem, jobs):
        return sandbox_for(problem).run(jobs)
    # A problem that plays without numba should not pay for importing it.
    clock = _clock_without_compilation() if "numba" in sys.modules else _now
    results, seconds = [], []
    for job, candidate in jobs:
        start = clock()
        results.append(job.run(problem, candidate))
        seconds.append(clock() - start)
    return results, seconds


@cache
def _clock_without_compilation() -> Callable[[], float]:
    """This thread's processor time, stopped while numba compiles or loads its cache."""
    from numba.core import event

    class Clock(event.Listener, threading.local):  # type: ignore[misc]
        depth = 0  # the compiler's lock is taken again for each callee
        stopped = 0.0

        def on_start(self, _: object) -> None:
            if self.depth == 0:
                self.stopped -= _now()
            self.depth += 1

        def on_end(self, _: object) -> None:
            self.depth -= 1
            if self.depth == 0:
                self.stopped += _now()

    clock = Clock()
    event.register("numba:compiler_lock", clock)
    return lambda: _now() - clock.stopped
