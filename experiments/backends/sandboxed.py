"""Runs the jobs of a task and times them, in the process where they are played."""

import pickle
import sys
import time

from experiments.backends.base import Jobs, Timed
from experiments.core import keeper, streams
from experiments.core.abilities import Loads
from experiments.core.jobs import Failure
from experiments.core.problem import Problem
from experiments.core.processes import TimedOut
from tetrisai.errors import InputError, RunError
from tetrisai.usercode import pulse
from tetrisai.usercode.errors import explained

# One candidate may be far slower than those by which its task was sized.
_LONGEST_TASK_SECONDS = 1.0
_QUICKEST_START_SECONDS = 1e-4  # of a process
# On Windows a thread's time ticks only every 16 ms, so a short job would take none.
_processor_time = time.perf_counter if sys.platform == "win32" else time.thread_time

_problem: Problem  # of this child


def load(pickled: bytes) -> None:
    global _problem
    try:
        _problem = pickle.loads(pickled)
        if isinstance(_problem, Loads):
            _problem.load()
    except BaseException as error:
        raise InputError(explained(error)) from None
    keeper.spare_those_running()
    if _problem.outside_code(_problem.baseline):
        streams.find_in(_problem)


def play(jobs: Jobs, failures: int) -> Timed:
    """A first retry draws what the first try drew. Later ones do not, as that may be the cause."""
    return play_here(_problem, jobs, max(failures - 1, 0))


def play_here(problem: Problem, jobs: Jobs, redraws: int = 0) -> Timed:
    """The results end at the first failure of users' code, or when that has taken long."""
    results, seconds, began = [], [], time.perf_counter()
    for position, (job, candidate) in enumerate(jobs):
        is_outside = bool(problem.outside_code(candidate))
        # The work of users' code may be another process's, so it is timed by the clock on the wall.
        clock = time.perf_counter if is_outside else _processor_time
        if "numba" in sys.modules:  # a problem that plays without it should not pay for it
            clock = pulse.without_compiling(clock)
        pulse.beats[pulse.POSITION], pulse.beats[pulse.EXCUSES] = position, int(not is_outside)
        pulse.beat()
        start = clock()
        if is_outside:
            streams.seed_for(f"{getattr(job, 'seed', '')} {candidate.digest} {redraws}")
        try:
            result = job.run(problem, candidate)
        except BaseException as error:  # sys.exit() too
            if not is_outside or isinstance(error, RunError):
                raise
            result = Failure(explained(error), isinstance(error, TimedOut))
        results.append(result)
        seconds.append(clock() - start)
        if is_outside:
            if seconds[-1] > _QUICKEST_START_SECONDS:
                keeper.end_strays()
            if isinstance(result, Failure) or time.perf_counter() > began + _LONGEST_TASK_SECONDS:
                break
    return results, seconds
