"""The Ray backend: each task is one Ray Core task, which Ray runs again if its worker dies."""

import hashlib
import os
import pickle
import secrets
import time
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack
from functools import lru_cache
from typing import Any

import numpy as np
import ray
from ray import cloudpickle
from ray.exceptions import RayError, RayTaskError

from experiments.backends.base import Backend, BackendError, Done, Job
from experiments.backends.cores import usable_cores
from experiments.backends.on_ray.connection import cluster_at, cluster_cores, private_instance
from experiments.backends.on_ray.shipping import make_entry, pack_code
from experiments.core.problem import Candidate, Problem
from tetrisai.errors import InputError

RETRIES = 5  # not endless, because a task may be what kills its worker

_RECOUNT_SECONDS = 1.0
_LARGE_CANDIDATES_KEPT = 256

Jobs = Sequence[tuple[Job, Candidate]]


class RayBackend(Backend):
    """Uses the Ray that this process already has, else the one at `address`, else a private one."""

    def __init__(
        self,
        problem: Problem,
        fingerprints: Sequence[tuple[Candidate, str]],
        workers: int | None,
        address: str | None,
    ) -> None:
        self._most_running = workers
        self._waiting: deque[tuple[int, Jobs]] = deque()
        self._running: dict[ray.ObjectRef[bytes], int] = {}
        self._failure: BaseException | None = None
        self._cores, self._counted = 0, -_RECOUNT_SECONDS
        self._put_candidate = lru_cache(_LARGE_CANDIDATES_KEPT)(_put_pickled)

        code = pack_code(["tetrisai", "experiments", type(problem).__module__])
        with ExitStack() as self._cleanup:
            self.description = self._connect(workers, address)
            self._cleanup.callback(self._put_candidate.cache_clear)
            entry = make_entry(f"tetrisai-{hashlib.sha256(code).hexdigest()[:16]}")
            options: dict[str, Any] = {"max_retries": RETRIES, "enable_task_events": False}
            self._entry = ray.remote(**options)(entry)
            self._setup = _put(code), secrets.token_hex(8), _put_pickled((problem, fingerprints))
            self._cleanup = self._cleanup.pop_all()

    def _connect(self, workers: int | None, address: str | None) -> str:
        if ray.is_initialized():
            place = ray.get_runtime_context().gcs_address
            if address not in (None, "auto", place):
                raise InputError(
                    f"this process already uses the Ray at {place}, so it cannot join {address}; "
                    "leave the address out, or call ray.shutdown() first"
                )
            self._cleanup.callback(self._cancel)
            return f"{_count(self.workers)}, on the Ray that this process already uses"
        if address is not None or "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ:  # a Ray job's driver
            self._cleanup.enter_context(cluster_at(address or "auto"))
            place = ray.get_runtime_context().gcs_address
            return f"{_count(self.workers)} so far, on the Ray cluster at {place}"
        cores, source = (workers, "as asked") if workers else usable_cores()
        self._cleanup.enter_context(private_instance(cores))
        self._most_running = None  # Ray keeps to it, and has the next task ready for each worker
        return f"{_count(cores)} ({source}), on a private local Ray"

    @property
    def workers(self) -> int:
        if time.monotonic() - self._counted >= _RECOUNT_SECONDS:
            if (cores := cluster_cores()) is not None:
                self._cores = cores
            self._counted = time.monotonic()
        return min(self._cores, self._most_running or self._cores)

    def submit(self, ticket: int, jobs: Jobs) -> None:
        self._waiting.append((ticket, jobs))
        self._dispatch()

    def collect(self, timeout: float) -> list[Done]:
        done = []
        if self._running and self._failure is None:
            running = list(self._running)
            ready, _ = ray.wait(running, num_returns=len(running), timeout=0)
            for finished in ready or ray.wait(running, timeout=timeout)[0]:
                ticket = self._running.pop(finished)
                try:
                    done.append(Done(ticket, *pickle.loads(ray.get(finished))))
                except RayError as error:
                    self._failure = _explain(error)
            self._dispatch()
        if self._failure is not None and not done:
            failure, self._failure = self._failure, None
            raise failure
        return done

    def close(self) -> None:
        self._cleanup.close()
        self._waiting.clear()
        self._running.clear()

    def _dispatch(self) -> None:
        while self._waiting and len(self._running) != self._most_running:
            ticket, jobs = self._waiting.popleft()
            large = list(dict.fromkeys(candidate for _, candidate in jobs if candidate.arrays))
            task = [(job, large.index(each) if each.arrays else each) for job, each in jobs]
            arguments = cloudpickle.dumps(task), *map(self._put_candidate, large)
            self._running[self._entry.remote(*self._setup, *arguments)] = ticket

    def _cancel(self) -> None:
        for task in self._running:
            ray.cancel(task, force=True)


def _put(content: bytes) -> "ray.ObjectRef[Any]":
    return ray.put(np.frombuffer(content, np.uint8))


def _put_pickled(value: object) -> "ray.ObjectRef[Any]":
    return _put(cloudpickle.dumps(value))


def _count(workers: int) -> str:
    return f"{workers} worker{'s' * (workers != 1)}"


def _explain(error: RayError) -> BaseException:
    """The error to show for a failed task. A fault in our code keeps the worker's traceback."""
    if not isinstance(error, RayTaskError):
        reason = str(error).strip().splitlines()[0]
        return BackendError(f"Ray gave a task up after at most {RETRIES + 1} attempts: {reason}")
    if isinstance(error.cause, InputError | BackendError):
        return error.cause
    if isinstance(error.cause, ImportError):
        return BackendError(
            f"a worker cannot import what it needs ({error.cause}); the code is "
            "sent to every node, but its dependencies must be installed there"
        )
    return error
