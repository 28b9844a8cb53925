"""A problem and jobs that report on the worker that runs them."""

import os
import signal
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType

import psutil

from experiments.backends import open_backend
from experiments.core.problem import Calling, Candidate

ROOT = Path(__file__).parents[2]
PLAIN = Candidate({"weights": {"a": 1.0}})


class Probe:
    title, baseline, timeout, calling = "a probe", PLAIN, None, Calling()
    game = MappingProxyType({})

    def load(self):
        pass

    def fingerprint(self, candidate):
        return os.environ.get("PROBE_FINGERPRINT", "usual")

    def outside_code(self, candidate):
        return None


@dataclass
class Call:
    """A job that calls `function(candidate)`."""

    function: object

    def run(self, problem, candidate):
        return self.function(candidate)


@dataclass
class Then:
    """A job, and a function to call before its result is returned."""

    job: object
    function: object

    def run(self, problem, candidate):
        result = self.job.run(problem, candidate)
        self.function(candidate)
        return result


def open_probe(name="ray", fingerprint="usual", **options):
    return open_backend(name, Probe(), [(PLAIN, fingerprint)], **options)


def finish(backend, count):
    done = []
    deadline = time.monotonic() + 180
    while len(done) < count:
        assert time.monotonic() < deadline, f"only {len(done)} of {count} tasks finished"
        done += backend.collect(1)
    return sorted(done, key=lambda task: task.ticket)


def call(backend, *functions, candidate=PLAIN):
    """Each function's result, from a task of its own."""
    for ticket, function in enumerate(functions):
        backend.submit(ticket, [(Call(function), candidate)])
    return [task.results[0] for task in finish(backend, len(functions))]


def first_time(marker, action):
    """A function that does `action` in the first worker to call it, and else returns its pid."""

    def function(_):
        if not marker.exists():
            draft = marker.with_suffix(".draft")
            draft.write_text(str(os.getpid()))
            draft.rename(marker)
            action()
        return os.getpid()

    return function


def die(*_):
    psutil.Process().kill()


def hang():
    """Out of Python's reach, as in a kernel."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    time.sleep(600)


def wait_until(condition, seconds=120, pause=0.1):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)


def alive(processes):
    def lives(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return [process for process in processes if lives(process)]
