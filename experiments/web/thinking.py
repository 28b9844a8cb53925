"""Players think in worker processes, so that one that hangs or crashes costs only its answer."""

import os
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

import anyio
from anyio import to_process

from tetrisai.errors import InputError

Answer = TypeVar("Answer")

_TICK_SECONDS = 0.05
_COMPILING_SECONDS = 600.0  # at most, on a slow machine that is busy with a run
_SEARCH_SHARE = 0.25  # of the patience, for a search that may end whenever it likes


async def think(patience: float, task: Callable[..., Answer], *arguments: object) -> Answer:
    """`task(*arguments)`, unless it takes more than `patience` seconds, compiling apart."""
    os.environ["PYTHONSAFEPATH"] = "1"  # or a worker would import from the current folder
    started = time.monotonic()
    try:
        with anyio.fail_after(patience + _COMPILING_SECONDS):
            return await to_process.run_sync(_timed, patience, task, arguments, cancellable=True)
    except (TimeoutError, anyio.BrokenWorkerProcess):
        if time.monotonic() - started < patience:
            raise InputError("the player crashed the process that it was thinking in") from None
        raise InputError(
            f"no answer came within {patience:g} seconds, so the search was stopped. "
            "Make it less deep, or start the workbench with more --patience"
        ) from None


def has_time() -> bool:
    """For a task that could go on for ever: whether to go on."""
    return _Watchdog.share_spent < _SEARCH_SHARE


def _timed(patience: float, task: Callable[..., Answer], arguments: tuple[Any, ...]) -> Answer:
    from numba.core import event

    watchdog = _Watchdog(patience)
    with event.install_recorder("numba:compiler_lock") as recorder:
        threading.Thread(target=watchdog.watch, args=(recorder.buffer,), daemon=True).start()
        try:
            return task(*arguments)
        finally:
            watchdog.done.set()


class _Watchdog:
    """Ends its own process, which is the only way to stop a kernel."""

    share_spent = 0.0  # of the patience, by the task in hand

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self.done = threading.Event()
        _Watchdog.share_spent = 0.0

    def watch(self, compiler_events: list[Any]) -> None:
        """`compiler_events` grows whenever numba takes its lock or lets go of it."""
        while not self.done.wait(_TICK_SECONDS):
            if not sum(1 if event.is_start else -1 for _, event in compiler_events):
                _Watchdog.share_spent += _TICK_SECONDS / self._patience
            if _Watchdog.share_spent >= 1:
                os._exit(1)
