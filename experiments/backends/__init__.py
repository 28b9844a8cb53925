"""Where jobs run: in this process, or on Ray. This is the only package that imports Ray."""

import logging
import re
from collections.abc import Sequence

from experiments.backends.base import Backend, BackendError
from experiments.backends.cores import usable_cores
from experiments.backends.inline import InlineBackend
from experiments.core.problem import Candidate, Problem
from tetrisai.errors import InputError, match_name

__all__ = ["Backend", "BackendError", "check_options", "open_backend", "usable_cores"]


def check_options(name: str, *, workers: int | None = None, address: str | None = None) -> str:
    """The backend's proper name, if the options make sense together. Nothing is started."""
    name = match_name(name, ("ray", "inline"), "backend")
    if workers is not None and workers < 1:
        raise InputError(f"the number of workers must be at least 1, not {workers}")
    if name == "inline" and address is not None:
        raise InputError("the inline backend runs in this process, so it takes no address")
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
    if check_options(name, workers=workers, address=address) == "inline":
        return InlineBackend(problem)
    # In a notebook, importing Ray would ask for widgets that a run does not use.
    logging.getLogger("ray.widgets").setLevel(logging.WARNING)
    from experiments.backends.on_ray.tasks import RayBackend

    return RayBackend(problem, fingerprints, workers, address)


def _check_address(address: str) -> None:
    if "://" in address:
        raise InputError(
            f"{address!r} is the address of a Ray client or dashboard; give the head node's "
            "HOST:PORT (usually port 6379), or submit the sweep as a Ray job"
        )
    parts = re.fullmatch(r"(?:[\w.-]+|\[[\w:.%]+\]):([0-9]{1,5})", address)
    if address != "auto" and not (parts and 0 < int(parts[1]) < 2**16):
        raise InputError(f"a Ray cluster's address is HOST:PORT or auto, not {address!r}")
