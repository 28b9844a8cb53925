"""Players think in child processes, so that one that hangs or crashes costs only its answer."""

import math
import os
import threading
import time
from collections.abc import Callable
from functools import partial

from anyio import from_thread, to_thread

from experiments.core.child import Answer, Child
from experiments.core.processes import TimedOut
from tetrisai.errors import InputError
from tetrisai.usercode.pulse import without_compiling

_SEARCH_SHARE = 0.25  # of the patience, for a search that may end whenever it likes

_idle: list[Child] = []
_cores = threading.Semaphore(os.cpu_count() or 1)
_search_ends = math.inf  # in a child, by its clock
closing = threading.Event()  # the server is about to stop, and waits for every answer


class _Closing(InputError):
    """Nobody will wait for the answer."""


async def think(patience: float, task: Callable[..., Answer], *arguments: object) -> Answer:
    """`task(*arguments)`, unless it takes more than `patience` seconds, compiling apart."""
    call = partial(_think_here, patience, partial(task, *arguments))
    return await to_thread.run_sync(_wait_for, call, patience)


def has_time() -> bool:
    """For a task that could go on for ever: whether to go on."""
    return without_compiling(time.monotonic)() < _search_ends


def _wait_for(call: Callable[[], Answer], patience: float) -> Answer:
    with _cores:
        child = _idle.pop() if _idle else None
        if child is None or child.process.poll() is not None:
            child = Child("the player")
        try:
            return child.call(call, patience, _check_wanted, in_all=True)
        except TimedOut:
            raise TimedOut(
                f"no answer came within {patience:g} seconds, so the search was stopped. "
                "Make it less deep, or start the workbench with more --patience"
            ) from None
        except _Closing:
            child.stop()
            raise
        except Exception:
            if not child.stopped:
                raise
            raise InputError("the player crashed the process that it was thinking in") from None
        except BaseException:  # the question was cancelled
            child.stop()
            raise
        finally:
            if not child.stopped:
                _idle.append(child)


def _check_wanted() -> None:
    if closing.is_set():
        raise _Closing("the workbench has been stopped")
    from_thread.check_cancelled()


def _think_here(patience: float, task: Callable[[], Answer]) -> Answer:
    global _search_ends
    _search_ends = without_compiling(time.monotonic)() + _SEARCH_SHARE * patience
    return task()
