"""Signs of life, by which the process that watches users' code tells long work from a hang."""

import threading
import time

_BEAT_SECONDS = 0.2

# The watched process puts memory here that it shares with its watcher.
beats: "memoryview[int] | list[int]" = [0]


def beat() -> None:
    """Say that the work in hand is getting on."""
    beats[0] += 1


def beat_while_compiling() -> None:
    """From now on. One step of numba's can take longer than any call of a user's code should."""
    from numba.core.compiler_lock import global_compiler_lock

    def keep_beating() -> None:
        while True:
            time.sleep(_BEAT_SECONDS)
            if global_compiler_lock._lock.acquire(blocking=False):
                global_compiler_lock._lock.release()
            else:
                beat()

    threading.Thread(target=keep_beating, daemon=True).start()
