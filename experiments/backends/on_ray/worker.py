"""What happens in a worker of Ray's, once it has the code.

Everything arrives and leaves pickled by us. Ray would hand over arrays read-only, which numba
takes for another type and compiles for again.
"""

import pickle
from functools import partial

from experiments.backends.base import BackendError
from experiments.backends.sandbox import close_sandbox, prove, run_timed
from experiments.core.child import with_traceback
from experiments.core.problem import Problem

_proven: dict[str, Problem] = {}


def run_task(setup_name: str, setup: memoryview, task: memoryview, *large: memoryview) -> bytes:
    """Run a task's jobs. In `task`, a number stands for that one of the `large` candidates."""
    try:
        if setup_name not in _proven:
            close_sandbox()  # of an earlier run
            problem, fingerprints = pickle.loads(setup)
            prove(partial(run_timed, problem), fingerprints)
            _proven[setup_name] = problem
        candidates = [pickle.loads(candidate) for candidate in large]
        jobs = [
            (job, candidates[candidate] if isinstance(candidate, int) else candidate)
            for job, candidate in pickle.loads(task)
        ]
        return pickle.dumps(run_timed(_proven[setup_name], jobs))
    except ImportError as error:
        raise BackendError(
            f"a worker cannot import what it needs ({error}); the code is "
            "sent to every node, but its dependencies must be installed there"
        ) from None
    except Exception as error:
        raise with_traceback(error) from None
