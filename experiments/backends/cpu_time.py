"""Runs the jobs of a task and times them, in the same way on every backend."""

import sys
import threading
import time
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from experiments.backends.base import Job
from experiments.core.problem import Candidate, Problem


def run_timed(
    problem: Problem, jobs: Iterable[tuple[Job, Candidate]]
) -> tuple[list[Any], list[float]]:
    """Each job's result, and its processor time with compilation left out."""
    # A problem that plays without numba should not pay for importing it.
    clock = _clock_without_compilation() if "numba" in sys.modules else time.thread_time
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
                self.stopped -= time.thread_time()
            self.depth += 1

        def on_end(self, _: object) -> None:
            self.depth -= 1
            if self.depth == 0:
                self.stopped += time.thread_time()

    clock = Clock()
    event.register("numba:compiler_lock", clock)
    return lambda: time.thread_time() - clock.stopped
