"""Workers that are plain processes on this machine. They need no server, and open no port."""

import multiprocessing
import os
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from experiments.backends.base import BackendError
from experiments.backends.relay import ATTEMPTS, Workers
from experiments.backends.worker import run_task

_SPAWNING = multiprocessing.get_context("spawn")  # the one way that every system has


class Pool(Workers):
    """Each of its threads keeps one process busy, and replaces it if it dies.

    `ProcessPoolExecutor` loses every task when one process dies, and has at most 61 on Windows.
    """

    place = "in a pool of processes"

    def __init__(self, size: int) -> None:
        os.environ.setdefault("OMP_NUM_THREADS", "1")  # as on Ray: a worker has one core
        self._size = size
        self._threads = ThreadPoolExecutor(size)
        self._own = threading.local()

    def count(self) -> int:
        return self._size

    def prepare(self, code: bytes, setup: bytes) -> None:
        self._setup = setup

    def start(self, task: bytes, *shared: Any) -> Future[bytes]:
        return self._threads.submit(self._run, task, *shared)

    def _run(self, *task: bytes) -> bytes:
        for _ in range(ATTEMPTS):
            worker = getattr(self._own, "worker", None) or _Worker(self._setup)
            self._own.worker = worker
            if (outcome := worker.run(task)) is not None:
                if isinstance(outcome, Exception):
                    raise outcome
                return outcome
            self._own.worker = None
        raise BackendError(
            f"a task was given up after {ATTEMPTS} attempts: each time its worker died, "
            f"last with exit code {worker.exit_code()}"
        )


class _Worker:
    def __init__(self, setup: bytes) -> None:
        self._pipe, theirs = _SPAWNING.Pipe()
        self._process = _SPAWNING.Process(target=_work, args=(theirs,))
        with theirs:
            self._process.start()
        with suppress(OSError):
            self._pipe.send(setup)

    def run(self, task: tuple[bytes, ...]) -> bytes | Exception | None:
        """The task's results, or its error, or None if the process has died."""
        try:
            self._pipe.send(task)
            outcome: bytes | Exception = self._pipe.recv()
        except (EOFError, OSError):
            return None
        return outcome

    def exit_code(self) -> int | None:
        self._process.join()
        return self._process.exitcode


def _work(pipe: Any) -> None:
    with suppress(EOFError, OSError):  # the relay has gone
        setup = pipe.recv()
        while True:
            task = pipe.recv()
            try:
                outcome: bytes | Exception = run_task("", setup, *task)
            except Exception as error:
                outcome = error
            pipe.send(outcome)
