"""The relay: a child process that is Ray's driver. Each task is one Ray Core task.

Ray reads its settings once in a process, takes over its signals and its output, and ends it when a
raylet dies. In the relay none of that matters, so Ray needs no patch.

| it reports | when |
|---|---|
| `("workers", count, address)` | each second; the count is 0 for our own Ray, which is known |
| `("ended", ticket, results or error)` | a task has ended |
| `("news", line)` | Ray has printed something |
| an error | it cannot go on |
"""

import hashlib
import io
import os
import pickle
import secrets
import sys
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any

import numpy as np
import psutil

from experiments.backends.base import ATTEMPTS, BackendError
from experiments.backends.on_ray.shipping import make_entry
from experiments.core import child
from experiments.core.keeper import is_alive

_RECOUNT_SECONDS = 1.0
_BREATHING_SECONDS = 0.5  # times the square of the attempts, for a node that ran out of memory

# A ticket, its jobs, the keys of their large candidates, and those candidates that are new.
Order = tuple[int, bytes, Sequence[int], Mapping[int, bytes]]
Report = Callable[[object], None]


def serve_as_child(connect: Callable[[], None], code: bytes, setup: bytes, argv: list[str]) -> None:
    sys.argv = argv  # Ray's workers import from the folder of the driver's script
    sys.stdout = _News()
    # Under `uv run`, Ray would upload the current folder and build an environment per worker.
    os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"
    connect()
    servers = [s for s in psutil.Process().children() if s.name().startswith(("raylet", "gcs_"))]
    serve(code, setup, map(pickle.loads, child.orders()), child.tell, servers)


def serve(
    code: bytes,
    setup: bytes,
    orders: Iterable[Order],
    report: Report,
    servers: Sequence[psutil.Process] = (),
) -> None:
    """Carry out orders on the Ray that this process is connected to. It may own its `servers`."""
    import ray
    from ray.exceptions import OutOfMemoryError, RayTaskError

    def share(pickled: bytes) -> object:
        """Ray sends an array to a node once, and its workers read it in place."""
        return ray.put(np.frombuffer(pickled, np.uint8))

    def begin(ticket: int, parcels: Sequence[object], attempt: int = 1) -> None:
        if not ended.is_set():
            running[ticket] = task = entry.remote(*common, *parcels)
            task.future().add_done_callback(partial(finish, ticket, parcels, attempt))

    def finish(ticket: int, parcels: Sequence[object], attempt: int, task: Future[bytes]) -> None:
        del running[ticket]
        if not (error := task.exception()):
            report(("ended", ticket, task.result()))
        elif isinstance(error, RayTaskError):
            report(("ended", ticket, error.cause))
        elif attempt < ATTEMPTS:
            pause = _BREATHING_SECONDS * attempt**2 * isinstance(error, OutOfMemoryError)
            retry = threading.Timer(pause, begin, [ticket, parcels, attempt + 1])
            retry.daemon = True
            retry.start()
        else:
            reason = str(error).strip().partition("\n")[0]
            failure = f"Ray gave a task up after {ATTEMPTS} attempts: {reason}"
            report(("ended", ticket, BackendError(failure)))

    # If Ray may try a task again at all, it does so without end when the cause is want of memory.
    options: dict[str, Any] = {"max_retries": 0, "enable_task_events": False}
    entry = ray.remote(**options)(make_entry(f"tetrisai-{hashlib.sha256(code).hexdigest()[:16]}"))
    common = share(code), secrets.token_hex(8), share(setup)
    shared: dict[int, object] = {}
    running: dict[int, ray.ObjectRef[bytes]] = {}
    ended = threading.Event()
    # The count has a thread of its own, because Ray waits a minute for the answer of a dead head.
    threading.Thread(target=_keep_count, args=(servers, report, ended), daemon=True).start()
    try:
        for ticket, task, keys, new in orders:
            shared |= {key: share(candidate) for key, candidate in new.items()}
            begin(ticket, [task, *(shared[key] for key in keys)])
    finally:
        ended.set()
    for unfinished in list(running.values()):  # whose workers may outlive the relay
        ray.cancel(unfinished, force=True)


def _keep_count(servers: Sequence[psutil.Process], report: Report, ended: threading.Event) -> None:
    import ray

    names = {server: server.name() for server in servers}
    try:
        address = ray.get_runtime_context().gcs_address
        while not ended.is_set():
            for server, name in names.items():  # Ray is slow to miss them
                if not is_alive(server):
                    raise BackendError(f"Ray's {name} has died")
            count = 0 if servers else int(ray.cluster_resources().get("CPU", 0))
            report(("workers", count, address))
            ended.wait(_RECOUNT_SECONDS)
    except Exception as error:
        report(BackendError(f"the workers are lost: {error}"))


class _News(io.TextIOBase):
    """Stands in for standard output, where Ray prints its news, such as a lost node."""

    def write(self, text: str) -> int:
        if text.strip():
            child.tell(("news", text))
        return len(text)
