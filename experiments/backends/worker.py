"""What happens in a worker, on Ray or in the pool, once it has the code.

Everything arrives and leaves pickled by us. Ray would hand over arrays read-only, which numba
takes for another type and compiles for again.
"""

import pickle
import socket
import traceback
from collections.abc import Sequence

from experiments.backends.base import BackendError
from experiments.backends.cpu_time import run_job, run_timed
from experiments.core.jobs import Failure, TakeFingerprint
from experiments.core.problem import Candidate, Problem
from tetrisai.errors import InputError

Pickled = bytes | memoryview

_proven: dict[str, Problem] = {}


def run_task(setup_name: str, setup: Pickled, task: Pickled, *large: Pickled) -> bytes:
    """Run a task's jobs. In `task`, a number stands for that one of the `large` candidates."""
    try:
        if setup_name not in _proven:
            _proven[setup_name] = _prove(setup)
        candidates = [pickle.loads(candidate) for candidate in large]
        jobs = [
            (job, candidates[candidate] if isinstance(candidate, int) else candidate)
            for job, candidate in pickle.loads(task)
        ]
        return pickle.dumps(run_timed(_proven[setup_name], jobs))
    except (InputError, BackendError):
        raise
    except ImportError as error:
        raise BackendError(
            f"a worker cannot import what it needs ({error}); the code is "
            "sent to every node, but its dependencies must be installed there"
        ) from None
    except Exception as error:
        error.add_note(f"In a worker:\n{traceback.format_exc()}")  # pickling drops a traceback
        raise


def _prove(setup: Pickled) -> Problem:
    content: tuple[Problem, Sequence[tuple[Candidate, str]]] = pickle.loads(setup)
    problem, fingerprints = content
    for candidate, expected in fingerprints:
        found = run_job(problem, TakeFingerprint(), candidate)
        if isinstance(found, Failure):
            raise BackendError(f"on {socket.gethostname()}, but not in the driver: {found.message}")
        if found != expected:
            raise BackendError(
                f"a worker on {socket.gethostname()} does not play as the driver does (its "
                f"fingerprint is {found}, not {expected}), so it has played nothing; give every "
                "node the same versions of numba and numpy"
            )
    return problem
