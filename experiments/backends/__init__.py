"""Where jobs run: in this process, in a pool of processes, or on Ray."""

import re
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

from experiments.backends.base import Backend, BackendError
from experiments.backends.cores import usable_cores
from experiments.backends.inline import InlineBackend
from experiments.backends.on_ray import cluster, private
from experiments.backends.pool import Pool
from experiments.backends.remote import RemoteBackend
from experiments.core.problem import Candidate, Problem
from tetrisai.errors import InputError, match_name

__all__ = [
    "Backend",
    "BackendError",
    "check_options",
    "open_backend",
    "usable_cores",
]


def check_options(
    name: str | None, *, workers: int | None = None, address: str | None = None
) -> str:
    """The backend's proper name, if the options make sense together. Nothing is started."""
    if name is None:
        name = "processes" if sys.platform == "win32" and not _has_cluster(address) else "ray"
    name = match_name(name, ("ray", "processes", "inline"), "backend")
    if workers is not None and workers < 1:
        raise InputError(f"the number of workers must be at least 1, not {workers}")
    if name != "ray" and address is not None:
        raise InputError(f"the {name} backend runs on this machine, so it takes no address")
    if address is not None:
        _check_address(address)
    return name


def open_backend(
    name: str,
    problem: Problem,
    fingerprints: Sequence[tuple[Candidate, str]],
    *,
    workers: int | None = None,
    address: str | None = None,
) -> Backend:
    """Start the backend called `name`, on the Ray cluster at `address` if there is one.

    `fingerprints` are what this process got from `problem.fingerprint`. A worker that gets
    others plays no block.
    """
    name = check_options(name, workers=workers, address=address)
    if name == "inline":
        return InlineBackend(problem)
    with ExitStack() as on_failure:
        if name == "ray" and _has_cluster(address):
            backend = _join(address or "auto", workers)
            on_failure.enter_context(backend)
            place = backend.await_workers()
            backend.description = f"{_count(backend.workers)} so far, {place}"
        else:
            backend = _start_here(name, workers)
            on_failure.enter_context(backend)
        backend.prepare(problem, fingerprints)
        on_failure.pop_all()
    return backend


def _has_cluster(address: str | None) -> bool:
    return address is not None or cluster.is_ray_job() or cluster.own_ray() is not None


def _start_here(name: str, workers: int | None) -> RemoteBackend:
    cores, source = (workers, "as asked") if workers else usable_cores()
    if name == "ray":
        folder = private.short_folder()
        backend = RemoteBackend(partial(private.start, cores, folder), count=cores, folder=folder)
    else:
        backend = RemoteBackend(partial(Pool, cores), count=cores)
    place = private.PLACE if name == "ray" else Pool.place
    backend.description = f"{_count(cores)} ({source}), {place}"
    return backend


def _join(address: str, workers: int | None) -> RemoteBackend:
    if not (own := cluster.own_ray()):
        cluster.check_reach(address)
        return RemoteBackend(partial(cluster.join, address), most_running=workers)
    if address not in ("auto", own):
        raise InputError(
            f"this process already uses the Ray at {own}, so it cannot join {address}; "
            "leave the address out, or call ray.shutdown() first"
        )
    return RemoteBackend(cluster.borrow, most_running=workers, in_thread=True)


def _count(workers: int) -> str:
    return f"{workers} worker{'s' * (workers != 1)}"


def _check_address(address: str) -> None:
    if "://" in address:
        raise InputError(
            f"{address!r} is the address of a Ray client or dashboard; give the head node's "
            "HOST:PORT (usually port 6379), or submit the sweep as a Ray job"
        )
    parts = re.fullmatch(r"(?:[\w.-]+|\[[\w:.%]+\]):([0-9]{1,5})", address)
    if address != "auto" and not (parts and 0 < int(parts[1]) < 2**16):
        raise InputError(f"a Ray cluster's address is HOST:PORT or auto, not {address!r}")
