"""Signs of life and clocks, by which the watcher of users' code tells long work from a hang."""

import threading
import time
from collections.abc import Callable
from functools import cache

# The watched process puts memory here that it shares with its watcher. It holds a count of signs
# of life, a count of reasons not to time the work in hand, and that work's place in its task.
BEATS, EXCUSES, POSITION = range(3)
beats: "memoryview[int] | list[int]" = [0, 0, 0]

_LONGEST_TICK = 0.5

Clock = Callable[[], float]


def beat() -> None:
    """Say that the work in hand is getting on."""
    beats[BEATS] += 1


class Stopwatch:
    """Leaves out the time in which the job was frozen or the machine asleep.

    No clock of the system does that. It shows as a long gap between two readings, so whoever
    waits must look several times a second.
    """

    def __init__(self) -> None:
        self._seconds, self._last = 0.0, time.monotonic()

    def read(self) -> float:
        before, self._last = self._last, time.monotonic()
        self._seconds += min(self._last - before, _LONGEST_TICK)
        return self._seconds


@cache
def without_compiling(now: Clock) -> Clock:
    """The clock `now`, stopped while numba compiles. From now on the watcher's stops too."""
    from numba.core import event

    class Listener(event.Listener, threading.local):  # type: ignore[misc]
        depth = 0  # the compiler's lock is taken again for each callee
        stopped = 0.0

        def on_start(self, _: object) -> None:
            if self.depth == 0:
                self.stopped -= now()
                beats[EXCUSES] += 1
            self.depth += 1

        def on_end(self, _: object) -> None:
            self.depth -= 1
            if self.depth == 0:
                self.stopped += now()
                beats[EXCUSES] -= 1

    listener = Listener()
    event.register("numba:compiler_lock", listener)
    return lambda: now() - listener.stopped
