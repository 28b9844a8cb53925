"""What happens in a Ray worker, once it has the code.

Everything arrives and leaves pickled by us. Ray would hand over arrays read-only, which numba
takes for another type and compiles for again.
"""

import pickle
import socket
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from experiments.backends.base import BackendError
from experiments.backends.cpu_time import run_timed
from experiments.core.problem import Candidate, Problem

Parcel = NDArray[np.uint8]  # bytes that Ray sends to a node once, and its workers read in place

_proven: dict[str, Problem] = {}


def run_task(setup_name: str, setup: Parcel, task: bytes, *large: Parcel) -> bytes:
    """Run a task's jobs. In `task`, a number stands for that one of the `large` candidates."""
    if setup_name not in _proven:
        _proven[setup_name] = _prove(setup)
    candidates = [pickle.loads(candidate.data) for candidate in large]
    jobs = [
        (job, candidates[candidate] if isinstance(candidate, int) else candidate)
        for job, candidate in pickle.loads(task)
    ]
    return pickle.dumps(run_timed(_proven[setup_name], jobs))


def _prove(setup: Parcel) -> Problem:
    content: tuple[Problem, Sequence[tuple[Candidate, str]]] = pickle.loads(setup.data)
    problem, fingerprints = content
    for candidate, expected in fingerprints:
        if (found := problem.fingerprint(candidate)) != expected:
            raise BackendError(
                f"a worker on {socket.gethostname()} does not play as the driver does (its "
                f"fingerprint is {found}, not {expected}), so it has played nothing; give every "
                "node the same versions of numba and numpy"
            )
    return problem
