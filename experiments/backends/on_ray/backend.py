"""The backend whose workers are Ray's. It reaches them through a relay (`relay.py`)."""

import logging
import pickle
import re
import sys
import threading
from collections.abc import Callable, Iterator
from functools import partial
from queue import SimpleQueue
from typing import Any

import cloudpickle

from experiments.backends.base import BackendError, Background, Done, Fingerprints, Jobs
from experiments.backends.on_ray import relay
from experiments.backends.on_ray.shipping import pack_code
from experiments.core.child import Child
from experiments.core.problem import Candidate, Problem
from tetrisai.errors import InputError

_LARGE_CANDIDATES_KEPT = 256
_CLOSING_SECONDS = 3.0
_LOST = (
    "the workers are lost: their relay has ended, as it does "
    "when Ray's head or this machine's raylet dies"
)

_log = logging.getLogger("experiments")


class RayBackend(Background):
    """Takes tasks at once, while its workers are still starting.

    Args:
        connect: Called in the relay, to which it is pickled. None for a Ray that this process is
            the driver of, whose relay is a thread.
        count: How many workers there will be, if that is known.
        most_running: A limit on the tasks that are sent, for workers that are shared with others.
        folder: One that Ray uses, to be removed when it ends.
    """

    def __init__(
        self,
        problem: Problem,
        fingerprints: Fingerprints,
        connect: Callable[[], None] | None,
        *,
        count: int = 0,
        most_running: int | None = None,
        folder: str = "",
    ) -> None:
        super().__init__()
        self._count = self._fixed_count = count
        self._most_running = most_running or sys.maxsize
        self._address = ""
        self._answered = threading.Event()
        self._room = threading.Semaphore(self._most_running)
        self._waiting: SimpleQueue[tuple[int, Jobs] | None] = SimpleQueue()
        self._closed = False
        code = pack_code(["tetrisai", "experiments", type(problem).__module__])
        setup = cloudpickle.dumps((problem, fingerprints))
        self._relay: Child | None = None
        if connect:
            self._relay = Child("the relay", folder=folder)
            start = partial(relay.serve_as_child, connect, code, setup, sys.argv[:1])
            self._sender = self._in_background(self._send, self._relay, start)
            self._in_background(self._listen, self._relay)
        else:
            serve = partial(relay.serve, code, setup, self._orders(), self._receive)
            self._sender = self._in_background(serve)

    def await_workers(self) -> str:
        """The address of their head, once the relay has reached it."""
        while not self._answered.wait(0.2):  # on Windows, Ctrl-C does not end a wait
            pass
        if not self._address:
            self.collect(0)  # which raises the reason
        return self._address

    @property
    def workers(self) -> int:
        return min(self._count, self._most_running)

    def submit(self, ticket: int, jobs: Jobs) -> None:
        self._waiting.put((ticket, jobs))

    def close(self) -> None:
        self._closed = True
        self._waiting.put(None)
        self._room.release()
        if self._relay:
            self._relay.stop()
        self._sender.join(_CLOSING_SECONDS)

    def _orders(self) -> Iterator[relay.Order]:
        keys: dict[Candidate, int] = {}  # of the large candidates that the relay has
        for ticket, jobs in iter(self._waiting.get, None):
            self._room.acquire()
            if self._closed:
                return
            if len(keys) >= _LARGE_CANDIDATES_KEPT:
                keys.clear()  # and the relay's are replaced, one by one
            large = list(dict.fromkeys(candidate for _, candidate in jobs if candidate.arrays))
            task = [(job, large.index(each) if each.arrays else each) for job, each in jobs]
            unsent = [each for each in large if each not in keys]
            new = {keys.setdefault(each, len(keys)): cloudpickle.dumps(each) for each in unsent}
            yield ticket, cloudpickle.dumps(task), [keys[each] for each in large], new

    def _send(self, child: Child, start: Callable[[], None]) -> None:
        child.post(start)
        for order in self._orders():
            child.post(order)

    def _listen(self, child: Child) -> None:
        try:
            while not self._closed:
                if report := child.reply():
                    self._receive(report)
        except InputError as fault:
            last_words = str(fault).splitlines()[-1]
            reason = _LOST if self._address else f"the workers did not start: {last_words}"
            raise BackendError(reason) from None

    def _receive(self, report: Any) -> None:
        match report:
            case "news", text:
                _log.warning("Ray: %s", _gist(text))
                return
            case "workers", count, address:
                self._count, self._address = self._fixed_count or count, address
            case "ended", ticket, outcome:
                self._room.release()
                is_done = isinstance(outcome, bytes)
                self._outcomes.put(Done(ticket, *pickle.loads(outcome)) if is_done else outcome)
            case error:
                self._outcomes.put(error)
        self._answered.set()

    def _in_background(self, function: Callable[..., None], *arguments: object) -> threading.Thread:
        def run() -> None:
            try:
                function(*arguments)
            except Exception as error:
                self._receive(error)

        (thread := threading.Thread(target=run, daemon=True)).start()
        return thread


def _gist(news: str) -> str:
    """Its first sentence, without Ray's colours and prefix."""
    plain = re.sub(r"\x1b\[[\d;]*m|\(raylet\)", "", news)
    return plain.strip().partition("\n")[0].partition(". ")[0]
