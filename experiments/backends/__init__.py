"""Where jobs run: in this process, in a pool of processes, or on Ray."""

import re
import sys
from functools import partial

from experiments.backends.base import Backend, BackendError, Fingerprints
from experiments.backends.cores import usable_cores
from experiments.backends.local import InlineBackend, ProcessBackend
from experiments.backends.on_ray import cluster, private
from experiments.backends.on_ray.backend import RayBackend
from experiments.core.formatting import count
from experiments.core.problem import Problem
from tetrisai.errors import InputError, match_name

__all__ = ["Backend", "BackendError", "check_options", "open_backend", "usable_cores"]

_USUAL = "processes" if sys.platform == "win32" else "ray"


def check_options(
    name: str | None, *, workers: int | None = None, address: str | None = None, usual: str = _USUAL
) -> str:
    """The backend's proper name, if the options make sense together. Nothing is started."""
    if name is None:
        name = "ray" if _has_cluster(address) else usual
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
    fingerprints: Fingerprints,
    *,
    workers: int | None = None,
    address: str | None = None,
) -> Backend:
    """Start the backend that `check_options` has named, on the Ray at `address` if there is one.

    `fingerprints` are what this process got from `problem.fingerprint`. A worker that gets
    others plays no block.
    """
    if name == "inline":
        return InlineBackend(problem)
    if name == "ray" and _has_cluster(address):
        return _join(problem, fingerprints, address or "auto", workers)
    cores, source = (workers, "as asked") if workers else usable_cores()
    backend: Backend
    if name == "ray":
        start = partial(private.start, cores, folder := private.short_folder())
        backend = RayBackend(problem, fingerprints, start, count=cores, folder=folder)
    else:
        backend = ProcessBackend(problem, fingerprints, cores)
    place = "on a private local Ray" if name == "ray" else "in a pool of processes"
    backend.description = f"{count(cores, 'workers')} ({source}), {place}"
    return backend


def _has_cluster(address: str | None) -> bool:
    return address is not None or cluster.is_ray_job() or cluster.own_ray() is not None


def _join(problem: Problem, fingerprints: Fingerprints, address: str, most: int | None) -> Backend:
    if not (own := cluster.own_ray()):
        cluster.check_reach(address)
    elif address not in ("auto", own):
        raise InputError(
            f"this process already uses the Ray at {own}, so it cannot join {address}; "
            "leave the address out, or call ray.shutdown() first"
        )
    connect = None if own else partial(cluster.join, address)
    backend = RayBackend(problem, fingerprints, connect, most_running=most)
    try:
        head = backend.await_workers()
    except BaseException:
        backend.close()
        raise
    place = "the Ray that this process already uses" if own else f"the Ray cluster at {head}"
    backend.description = f"{count(backend.workers, 'workers')} so far, on {place}"
    return backend


def _check_address(address: str) -> None:
    if "://" in address:
        raise InputError(
            f"{address!r} is the address of a Ray client or dashboard; give the head node's "
            "HOST:PORT (usually port 6379), or submit the sweep as a Ray job"
        )
    parts = re.fullmatch(r"(?:[\w.-]+|\[[\w:.%]+\]):([0-9]{1,5})", address)
    if address != "auto" and not (parts and 0 < int(parts[1]) < 2**16):
        raise InputError(f"a Ray cluster's address is HOST:PORT or auto, not {address!r}")
