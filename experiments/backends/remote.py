"""The backend whose workers are other processes. It reaches them through a relay (`relay.py`)."""

import logging
import os
import pickle
import re
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from queue import Empty, SimpleQueue
from typing import IO, Any

import cloudpickle

from experiments.backends.base import Backend, BackendError, Done, Job
from experiments.backends.on_ray.shipping import pack_code
from experiments.backends.processes import clear_up
from experiments.backends.relay import Workers, in_background, read_messages, serve, write_messages
from experiments.core.problem import Candidate, Problem

_LARGE_CANDIDATES_KEPT = 256
_CLOSING_SECONDS = 3.0
_LOST = (
    "the workers are lost: their relay has ended, as it does on Ray "
    "when the head or this machine's raylet dies"
)
# Out of reach of the terminal's Ctrl-C and of signals to the driver's group, on any system.
_APART: dict[str, Any] = {
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
}

Jobs = Sequence[tuple[Job, Candidate]]

_log = logging.getLogger("experiments")


class RemoteBackend(Backend):
    """Takes tasks at once, while its workers are still starting.

    Args:
        open_workers: Called in the relay, to which it is pickled.
        count: How many workers there will be, if that is known.
        most_running: A limit on the tasks that are sent, for workers that are shared with others.
        folder: One that the workers use, to be removed when they end.
        in_thread: Makes the relay a thread, for a Ray that this process is the driver of.
    """

    def __init__(
        self,
        open_workers: Callable[[], Workers],
        *,
        count: int = 0,
        most_running: int | None = None,
        folder: str = "",
        in_thread: bool = False,
    ) -> None:
        self._count, self._most_running = count, most_running
        self._place = ""
        self._answered = threading.Event()
        self._waiting: deque[tuple[int, Jobs]] = deque()
        self._running = 0
        self._keys: dict[Candidate, int] = {}  # of the large candidates that the relay has
        self._orders: SimpleQueue[Any] = SimpleQueue()
        self._outcomes: SimpleQueue[tuple[Any, ...]] = SimpleQueue()
        self._failure: BaseException | None = None
        self._orders.put(open_workers)
        with ExitStack() as self._closing:
            if in_thread:
                relay = in_background(serve, self._orders, self._receive)
                self._closing.callback(relay.join, _CLOSING_SECONDS)
            else:
                self._start_relay(folder)
            self._closing.callback(self._orders.put, None)
            self._closing = self._closing.pop_all()

    def await_workers(self) -> str:
        """Where the workers are, once the relay has reached them."""
        while not self._answered.wait(0.2):  # on Windows, Ctrl-C does not end a wait
            pass
        if not self._place:
            self.collect(0)  # which raises the reason
        return self._place

    def prepare(self, problem: Problem, fingerprints: Sequence[tuple[Candidate, str]]) -> None:
        code = pack_code(["tetrisai", "experiments", type(problem).__module__])
        self._orders.put(("prepare", code, cloudpickle.dumps((problem, fingerprints))))

    @property
    def workers(self) -> int:
        return min(self._count, self._most_running or self._count)

    def submit(self, ticket: int, jobs: Jobs) -> None:
        self._waiting.append((ticket, jobs))
        self._dispatch()

    def collect(self, timeout: float) -> list[Done]:
        done: list[Done] = []
        with suppress(Empty):
            while self._failure is None:
                match self._outcomes.get(timeout=0 if done else timeout):
                    case "done", ticket, results:
                        self._running -= 1
                        done.append(Done(ticket, *pickle.loads(results)))
                    case "failed", _, error:
                        self._running -= 1
                        self._failure = error
                    case "ended", error:
                        self._failure = error
        self._dispatch()
        if self._failure is not None and not done:
            failure, self._failure = self._failure, None
            raise failure
        return done

    def close(self) -> None:
        self._closing.close()
        self._waiting.clear()

    def _dispatch(self) -> None:
        while self._waiting and self._running != self._most_running:
            ticket, jobs = self._waiting.popleft()
            if len(self._keys) >= _LARGE_CANDIDATES_KEPT:
                self._keys.clear()
                self._orders.put(("forget",))
            large = list(dict.fromkeys(candidate for _, candidate in jobs if candidate.arrays))
            task = [(job, large.index(each) if each.arrays else each) for job, each in jobs]
            keys = [self._share(candidate) for candidate in large]
            self._orders.put(("task", ticket, cloudpickle.dumps(task), keys))
            self._running += 1

    def _share(self, candidate: Candidate) -> int:
        if candidate not in self._keys:
            self._keys[candidate] = len(self._keys)
            self._orders.put(("share", self._keys[candidate], cloudpickle.dumps(candidate)))
        return self._keys[candidate]

    def _receive(self, report: tuple[Any, ...]) -> None:
        match report:
            case "workers", count, place:
                self._count, self._place = count, place
                self._answered.set()
            case "news", text:
                _log.warning("Ray: %s", _gist(text))
            case _:
                self._outcomes.put(report)
                self._answered.set()

    def _start_relay(self, folder: str) -> None:
        log = self._closing.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        relay = subprocess.Popen(
            [sys.executable, "-P", "-m", "experiments.backends", folder, *sys.argv[:1]],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            **_APART,
        )
        in_background(write_messages, self._orders, relay.stdin)
        listener = in_background(self._listen, relay.stdout, log)
        # The relay clears up by itself, unless it has died or is stuck.
        self._closing.callback(relay.wait)
        self._closing.callback(clear_up, relay.pid, folder)
        self._closing.callback(listener.join, _CLOSING_SECONDS)

    def _listen(self, reports: IO[bytes], log: IO[bytes]) -> None:
        try:
            read_messages(reports, self._receive)
        finally:
            reason = _LOST if self._place else f"the workers did not start: {_last_line(log)}"
            self._receive(("ended", BackendError(reason)))


def _last_line(log: IO[bytes]) -> str:
    with suppress(ValueError, IndexError):  # closed, so that nobody is asking, or empty
        log.seek(0)
        return log.read().decode(errors="replace").strip().splitlines()[-1]
    return "their relay was killed"


def _gist(news: str) -> str:
    """Its first sentence, without Ray's colours and prefix."""
    plain = re.sub(r"\x1b\[[\d;]*m|\(raylet\)", "", news)
    return plain.strip().partition("\n")[0].partition(". ")[0]
