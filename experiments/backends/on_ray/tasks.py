"""Ray's workers: each task is one Ray Core task, which Ray runs again if its worker dies."""

import hashlib
import secrets
from concurrent.futures import Future
from typing import Any

import numpy as np
import psutil
import ray
from ray.exceptions import RayTaskError

from experiments.backends.base import BackendError
from experiments.backends.on_ray.shipping import make_entry
from experiments.backends.processes import is_alive
from experiments.backends.relay import ATTEMPTS, Workers


class RayWorkers(Workers):
    """The cores of the Ray that this process is connected to."""

    def __init__(self, place: str) -> None:
        self.place = place
        self._running: set[ray.ObjectRef[bytes]] = set()

    def count(self) -> int:
        return int(ray.cluster_resources().get("CPU", 0))

    def prepare(self, code: bytes, setup: bytes) -> None:
        entry = make_entry(f"tetrisai-{hashlib.sha256(code).hexdigest()[:16]}")
        options: dict[str, Any] = {"max_retries": ATTEMPTS - 1, "enable_task_events": False}
        self._entry = ray.remote(**options)(entry)
        self._setup = self.share(code), secrets.token_hex(8), self.share(setup)

    def share(self, candidate: bytes) -> object:
        """Ray sends an array to a node once, and its workers read it in place."""
        return ray.put(np.frombuffer(candidate, np.uint8))

    def start(self, task: bytes, *shared: Any) -> Future[bytes]:
        result = self._entry.remote(*self._setup, task, *shared)
        self._running.add(result)
        future: Future[bytes] = result.future()
        future.add_done_callback(lambda _: self._running.discard(result))
        return future

    def explain(self, error: BaseException) -> BaseException:
        if isinstance(error, RayTaskError):
            cause: BaseException = error.cause
            return cause
        reason = str(error).strip().partition("\n")[0]
        return BackendError(f"Ray gave a task up after at most {ATTEMPTS} attempts: {reason}")

    def cancel(self) -> None:
        for task in list(self._running):
            ray.cancel(task, force=True)


class PrivateWorkers(RayWorkers):
    """The cores of a Ray that this process has started. Ray is slow to miss a dead server."""

    def __init__(self, place: str, cores: int) -> None:
        super().__init__(place)
        self._cores = cores
        children = {child: child.name() for child in psutil.Process().children()}
        self._servers = {
            child: name for child, name in children.items() if name.startswith(("raylet", "gcs_"))
        }

    def count(self) -> int:
        for server, name in self._servers.items():
            if not is_alive(server):
                raise BackendError(f"Ray's {name} has died")
        return self._cores
