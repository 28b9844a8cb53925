"""The relay: a process between the driver and its workers, which is Ray's driver or holds the pool.

Ray reads its settings once in a process, takes over its signals and its output, and ends it when a
raylet dies. In the relay none of that matters, so Ray needs no patch. And as the relay plays
nothing itself, it is always free to notice that the driver has gone, and to clear up.

The driver sends orders on the relay's standard input, and reads reports from its standard output:

| order | report |
|---|---|
| first, a function that opens the `Workers` | `("workers", count, place)`, each second |
| `("prepare", code, setup)` | |
| `("share", key, candidate)`, `("forget",)` | |
| `("task", ticket, jobs, keys)` | `("done", ticket, results)` or `("failed", ticket, error)` |
| None, to end | `("news", line)`; `("ended", error)` if it cannot go on |
"""

import io
import os
import pickle
import signal
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import IO, Any

import cloudpickle

from experiments.backends.base import BackendError
from experiments.backends.processes import clear_up

ATTEMPTS = 6  # at a task whose worker dies: not endless, because the task may be what kills it

_RECOUNT_SECONDS = 1.0

Report = Callable[[tuple[Any, ...]], None]


class Workers(ABC):
    """Processes that call `worker.run_task`. All that they are given is pickled."""

    place: str  # where they are, in words

    @abstractmethod
    def count(self) -> int:
        """How many tasks can run at once, now."""

    @abstractmethod
    def prepare(self, code: bytes, setup: bytes) -> None:
        """Take what every task needs: a zip of the code, and the problem with its fingerprints."""

    def share(self, candidate: bytes) -> object:
        """What stands for a large candidate in the tasks that play it."""
        return candidate

    @abstractmethod
    def start(self, task: bytes, *shared: Any) -> Future[bytes]:
        """Start a task, and start it again if its worker dies."""

    def explain(self, error: BaseException) -> BaseException:
        """The error to show for a task that has failed with `error`."""
        return error

    def cancel(self) -> None:  # noqa: B027
        """Stop the unfinished tasks of workers that will outlive the relay."""


def serve(orders: SimpleQueue[Any], report: Report) -> None:
    """Carry out the driver's orders, until it says None."""
    ended = threading.Event()
    try:
        workers: Workers = orders.get()()
        report(("workers", workers.count(), workers.place))
        in_background(_keep_count, workers, report, ended)
        shared = {}
        for order in iter(orders.get, None):
            match order:
                case "prepare", code, setup:
                    workers.prepare(code, setup)
                case "share", key, candidate:
                    shared[key] = workers.share(candidate)
                case ("forget",):
                    shared.clear()
                case "task", ticket, jobs, keys:
                    task = workers.start(jobs, *(shared[key] for key in keys))
                    task.add_done_callback(partial(_report_task, workers, report, ticket))
        workers.cancel()
    except Exception as error:
        report(("ended", error))
    finally:
        ended.set()


def _keep_count(workers: Workers, report: Report, ended: threading.Event) -> None:
    """This has a thread of its own, because Ray waits a minute for the answer of a dead head."""
    try:
        while not ended.wait(_RECOUNT_SECONDS):
            report(("workers", workers.count(), workers.place))
    except Exception as error:
        report(("ended", BackendError(f"the workers are lost: {error}")))


def _report_task(workers: Workers, report: Report, ticket: int, task: Future[bytes]) -> None:
    if error := task.exception():
        report(("failed", ticket, workers.explain(error)))
    else:
        report(("done", ticket, task.result()))


def in_background(function: Callable[..., object], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def write_messages(messages: SimpleQueue[Any], pipe: IO[bytes]) -> None:
    """Send what is put in the queue, up to and with a None, so that no sender waits for a pipe."""
    with suppress(OSError), pipe:
        for message in iter(messages.get, None):
            cloudpickle.dump(message, pipe)
            pipe.flush()
        pickle.dump(None, pipe)  # a fork of this process may keep the pipe from closing


def read_messages(pipe: IO[bytes], receive: Callable[[Any], None]) -> None:
    """Hand on what arrives, until a None or the death of the sender."""
    with suppress(EOFError, pickle.UnpicklingError), pipe:
        for message in iter(partial(pickle.load, pipe), None):
            receive(message)


class _News(io.TextIOBase):
    """Stands in for standard output, where Ray prints its news, such as a lost node."""

    def __init__(self, report: Report) -> None:
        self._report = report

    def write(self, text: str) -> int:
        if text.strip():
            self._report(("news", text))
        return len(text)


def main() -> None:
    """The relay's process. Its arguments: the workers' folder or "", and the driver's script."""
    folder, *sys.argv = sys.argv[1:]  # Ray's workers import from the folder of `sys.argv[0]`
    orders: SimpleQueue[Any] = SimpleQueue()
    reports: SimpleQueue[Any] = SimpleQueue()
    from_driver, to_driver = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "r+b") as nothing:  # noqa: PTH123
        for stream in (0, 1):  # which the workers inherit
            os.dup2(nothing.fileno(), stream)
    sys.stdout = _News(reports.put)
    # A batch system sends SIGTERM to every process, and it is for the driver to act on it.
    signal.signal(signal.SIGTERM, lambda *_: None)

    in_background(write_messages, reports, to_driver)
    in_background(serve, orders, reports.put)  # off the main thread, Ray leaves signals alone
    try:
        read_messages(from_driver, orders.put)
    finally:
        clear_up(os.getpid(), folder)
        os._exit(0)  # Ray's own goodbyes take seconds, and there is nobody left to hear them
