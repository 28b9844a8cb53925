"""Runs the jobs of users' code in a child process, which may hang or crash without taking us along.

It protects the run from accidents. It is no defence against code that means harm.
"""

import atexit
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import cloudpickle

from experiments.backends import sandboxed
from experiments.backends.base import Jobs, Timed
from experiments.core import guard
from experiments.core.jobs import Failure
from experiments.core.problem import Problem
from experiments.core.processes import APART, Program, overdue
from tetrisai.errors import InputError

_LOADING_SECONDS = 300.0  # imports can take far longer than a call
_ENTRY = f"import sys; sys.path[:] = sys.argv[2:]; import {sandboxed.__name__} as s; s.serve()"


class Sandbox:
    """Takes one task at a time. The child starts when it is needed, and again after a crash."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._child: _Child | None = None
        self._jobs: Jobs = ()
        self._crash: Timed = [], []  # of the job after `_jobs`
        self._retried = False

    def start(self, jobs: Jobs) -> None:
        """Begin a task, in place of any that is unfinished."""
        if self._jobs:
            self.close()
        self._crash, self._retried = ([], []), False
        self._send(jobs)

    def poll(self) -> Timed | None:
        """The task's results, which end at its first `Failure`. None if they are not in yet."""
        assert self._child is not None
        child, jobs = self._child, self._jobs
        try:
            timed = child.poll(self.problem.timeout)
        except InputError as fault:
            position, seconds = child.position, child.silence
            self.close()
            # A batch system sends SIGTERM to every process, and that is no fault of the candidate.
            if child.program.process.returncode == -signal.SIGTERM and not self._retried:
                self._retried = True
                self._send(jobs)
                return None
            name = self.problem.outside_code(jobs[position or 0][1]) or self.problem.title
            if position is None:  # which is no candidate's fault
                raise InputError(f"while it was being loaded, {name}{fault}") from None
            self._crash = [Failure(f"{name}{fault}")], [seconds]
            if position == 0:
                return self._crash
            self._send(jobs[:position])  # their results went down with the child
            return None
        if timed is None:
            return None
        if isinstance(timed, InputError):
            self.close()
            raise timed
        self._jobs, (results, times) = (), timed
        if len(results) < len(jobs) or isinstance(results[-1], Failure):
            return timed
        return results + self._crash[0], times + self._crash[1]

    def run(self, jobs: Jobs, attend: Callable[[], object] = lambda: None) -> Timed:
        """Wait for a task. `attend` is called again and again meanwhile, and may raise."""
        try:
            self.start(jobs)
            while (timed := self.poll()) is None:
                attend()
        except BaseException:
            self.close()
            raise
        return timed

    def close(self) -> None:
        child, self._child, self._jobs = self._child, None, ()
        if child:
            child.close()

    def _send(self, jobs: Jobs) -> None:
        self._child, self._jobs = self._child or _Child(self.problem), jobs
        self._child.send(jobs)


class _Child:
    """The process, and the memory in which it shows how it is getting on."""

    def __init__(self, problem: Problem) -> None:
        with ExitStack() as cleanup:
            scratch = tempfile.TemporaryDirectory(prefix="tetrisai-", ignore_cleanup_errors=True)
            folder = Path(cleanup.enter_context(scratch))
            (folder / sandboxed.PROBLEM).write_bytes(cloudpickle.dumps(problem))
            self._gauges = sandboxed.Gauges(folder)
            cleanup.callback(self._gauges.close)
            imports = [str(Path(entry).absolute()) for entry in sys.path]
            words = [sys.executable, "-c", _ENTRY, str(folder), *imports]
            self.program = Program(words, read=sandboxed.read_message, name="")
            pid = self.program.process.pid
            words = [sys.executable, "-P", guard.__file__, str(pid), str(folder)]
            watcher = cleanup.enter_context(subprocess.Popen(words, stdin=subprocess.PIPE, **APART))
            cleanup.callback(watcher.kill)
            cleanup.callback(self.program.stop)
            self.close = cleanup.pop_all().close
        self._beats, self._heard = 0, time.monotonic()

    @property
    def position(self) -> int | None:
        """Of the job in hand, in its task; None if the child has yet to begin any."""
        return self._gauges.position[0] if self._gauges.beats[0] else None

    @property
    def silence(self) -> float:
        return time.monotonic() - self._heard

    def send(self, jobs: Jobs) -> None:
        self._gauges.position[0], self._heard = 0, time.monotonic()
        self.program.forget_errors()
        # A large task waits in the pipe while the child loads, and we must not wait with it.
        task = sandboxed.framed(cloudpickle.dumps(jobs))
        threading.Thread(target=self.program.send, args=[task], daemon=True).start()

    def poll(self, timeout: float | None) -> Timed | InputError | None:
        if message := self.program.receive():
            timed: Timed | InputError = pickle.loads(message)
            return timed
        if message is not None:
            raise self.program.fault(self.program.ending)
        if self._gauges.beats[0] != self._beats:
            self._beats, self._heard = self._gauges.beats[0], time.monotonic()
            self.program.note_progress()
        elif timeout:
            allowed = timeout if self._beats else max(timeout, _LOADING_SECONDS)
            if self.silence > allowed:
                raise self.program.fault(overdue(allowed))
        return None


class _Kept(threading.local):
    sandbox: Sandbox | None = None


_kept = _Kept()


def needs_sandbox(problem: Problem, jobs: Jobs) -> bool:
    return any(problem.outside_code(candidate) for _, candidate in jobs)


def sandbox_for(problem: Problem) -> Sandbox:
    """This thread's sandbox. It is kept, so that the user's code is loaded and compiled once."""
    if _kept.sandbox is None or _kept.sandbox.problem is not problem:
        close_sandbox()
        _kept.sandbox = Sandbox(problem)
    return _kept.sandbox


@atexit.register
def close_sandbox() -> None:
    sandbox, _kept.sandbox = _kept.sandbox, None
    if sandbox:
        sandbox.close()
