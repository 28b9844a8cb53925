"""Plays jobs in a child process, and finds out whose fault a failure is.

What comes out is a result, a `Failure` that is the candidate's own, or an error that stops the run.
"""

import atexit
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from weakref import WeakSet

import cloudpickle

from experiments.backends import sandboxed
from experiments.backends.base import ATTEMPTS, BackendError, Fingerprints, Jobs, Timed
from experiments.core.abilities import Looks
from experiments.core.child import Child
from experiments.core.jobs import FLAKY_FACTOR, Failure, Job, Look
from experiments.core.masking import masked
from experiments.core.problem import Candidate, Problem
from experiments.core.processes import KILLED_BY, TimedOut
from tetrisai.errors import InputError
from tetrisai.usercode import pulse

_LOADING_SECONDS = 300.0  # imports can take far longer than a call
_SLOW_SECONDS = 5.0

_flaky: WeakSet[Problem] = WeakSet()  # those in which a failure has healed
_idle: list["Sandbox"] = []  # kept, so that users' code is loaded and compiled once
_taking = threading.Lock()


def run_timed(problem: Problem, jobs: Jobs) -> Timed:
    """Each job's result and time. Only users' code is played in a child process."""
    if not needs_sandbox(problem, jobs):
        return sandboxed.play_here(problem, jobs)
    with sandbox_for(problem, lambda: None) as sandbox:
        return sandbox.run(jobs)


def needs_sandbox(problem: Problem, jobs: Jobs) -> bool:
    return any(problem.outside_code(candidate) for _, candidate in jobs)


def prove(run: Callable[[Jobs], Timed], fingerprints: Fingerprints) -> None:
    """Refuse a worker that plays otherwise than the driver."""
    for candidate, expected in fingerprints:
        (found,), _ = run([(Look(Looks.fingerprint), candidate)])
        if isinstance(found, Failure):
            raise BackendError(f"on {socket.gethostname()}, but not in the driver: {found.message}")
        if found != expected:
            raise BackendError(
                f"a worker on {socket.gethostname()} does not play as the driver does (its "
                f"fingerprint is {found}, not {expected}), so it has played nothing; give every "
                "node the same versions of numba and numpy"
            )


@contextmanager
def sandbox_for(problem: Problem, attend: Callable[[], object]) -> Iterator["Sandbox"]:
    """One that no other thread is using. `attend` is called again and again while it is awaited."""
    with _taking:
        fitting = [place for place, each in enumerate(_idle) if each.problem is problem]
        sandbox = _idle.pop(fitting[-1]) if fitting else Sandbox(problem, attend)
    sandbox.attend = attend
    try:
        yield sandbox
    except BaseException:
        sandbox.close()
        raise
    _idle.append(sandbox)


@atexit.register
def close_sandbox() -> None:
    """End the child processes that are idle."""
    with _taking:
        idle = [_idle.pop() for _ in range(len(_idle))]
    for child in filter(None, (sandbox.child for sandbox in idle)):
        child.process.terminate()  # so that they all clear up at once
    for sandbox in idle:
        sandbox.close()


class Sandbox:
    """Takes one task at a time. The child starts when it is needed, and again after a crash."""

    def __init__(self, problem: Problem, attend: Callable[[], object]) -> None:
        self.problem, self.attend = problem, attend
        self.is_proven = False  # whether its child is known to play as the driver does
        self.child: Child | None = None

    def run(self, jobs: Jobs) -> Timed:
        """The results end at the first job that failed, whether or not it has healed."""
        position, (results, seconds) = self._attempt(jobs)
        if isinstance(failure := results[-1], Failure):
            if len(results) <= position:  # the earlier results went down with the child
                earlier, times = self.run(jobs[:position])
                if len(earlier) < position:
                    return earlier, times
                results, seconds = earlier + results, times + seconds
            job, candidate = jobs[position]
            if self.problem.outside_code(candidate):
                results[-1:], seconds[-1:] = self._judge(job, candidate, failure, seconds[-1])
            else:
                results[-1:], seconds[-1:] = self._insist(job, candidate)
        return results, seconds

    def close(self) -> None:
        child, self.child, self.is_proven = self.child, None, False
        if child:
            child.stop()

    def _insist(self, job: Job, candidate: Candidate) -> Timed:
        """Our own code has no failures, but its worker may be killed."""
        for _ in range(ATTEMPTS - 1):
            _, timed = self._attempt([(job, candidate)])
            if not isinstance(result := timed[0][0], Failure):
                return timed
        raise BackendError(f"a task was given up after {ATTEMPTS} attempts: {result.message}")

    def _judge(self, job: Job, candidate: Candidate, failure: Failure, seconds: float) -> Timed:
        """Try a failed job again. If it still fails, the baseline shows whether anything works."""
        failures, baseline = [failure], self.problem.baseline
        if healed := self._persist(job, candidate, failures):
            return healed
        # The baseline's own failures stand for the control, if more would be long in coming.
        is_baseline = candidate.digest == baseline.digest
        is_slow = failure.timed_out or seconds > _SLOW_SECONDS
        controls = failures if is_baseline and is_slow else []
        if not (control := self._persist(job, baseline, controls)):
            self.close()  # an earlier call may have spoilt the process
            if not (control := self._persist(job, baseline, controls, extra=1)):
                raise controls[-1].of_baseline()
            self.close()
        if is_baseline:
            _flaky.add(self.problem)
            return control
        deserves_more = self.problem.calling.retries > 0 or KILLED_BY in failure.message
        healed = self._persist(job, candidate, failures, extra=int(deserves_more))
        return healed or (failures[-1:], [seconds])

    def _persist(
        self, job: Job, candidate: Candidate, failures: list[Failure], extra: int = 0
    ) -> Timed | None:
        """Try until the job works, or its `failures` are too many. A timeout takes only `extra`."""
        retries = self.problem.calling.retries * (FLAKY_FACTOR if self.problem in _flaky else 1)
        while len(failures) <= retries + extra:
            if sum(failure.timed_out for failure in failures) > extra:
                break
            _, timed = self._attempt([(job, candidate)], len(failures))
            if not isinstance(result := timed[0][0], Failure):
                if failures:
                    _flaky.add(self.problem)
                return timed
            failures.append(result)
        return None

    def _attempt(self, jobs: Jobs, failures: int = 0) -> tuple[int, Timed]:
        """The position of the last job that began, and the results: after a crash, only its own."""
        if self.child and self.child.process.poll() is not None:
            self.close()
        child = self.child or self._start()
        began, play = time.monotonic(), partial(sandboxed.play, jobs, failures)
        try:
            results, seconds = child.call(play, self.problem.timeout, self.attend)
            position = len(results) - 1
        except InputError as fault:
            if not child.stopped:
                raise
            self.close()
            position = child.pulse[pulse.POSITION]
            name = self.problem.outside_code(jobs[position][1]) or "its worker"
            results = [Failure(f"{name}{fault}", isinstance(fault, TimedOut))]
            seconds = [time.monotonic() - began]
        if isinstance(failure := results[-1], Failure):
            results[-1] = failure._replace(message=self._masked(failure.message))
        return position, (results, seconds)

    def _masked(self, message: str) -> str:
        return masked(message, self.problem.game, self.problem.calling.env)

    def _start(self, *, again: bool = False) -> Child:
        problem = self.problem
        cores = {"OMP_NUM_THREADS": os.environ.get("OMP_NUM_THREADS", "1")}  # as on Ray
        self.child = child = Child("", {**cores, **problem.calling.env})
        patience = problem.timeout and max(problem.timeout, _LOADING_SECONDS)
        try:
            child.call(partial(sandboxed.load, cloudpickle.dumps(problem)), patience, self.attend)
        except InputError as fault:
            if not child.stopped:
                raise InputError(self._masked(str(fault))) from None
            if not again and not isinstance(fault, TimedOut):  # it may have been killed
                return self._start(again=True)
            name = problem.outside_code(problem.baseline) or problem.title
            raise InputError(self._masked(f"while it was being loaded, {name}{fault}")) from None
        return child
