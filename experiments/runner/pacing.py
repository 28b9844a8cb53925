"""The driver's clocks: when to pause, and how fast the work is going."""

import math
import signal
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from experiments.core.progress import Clock, Progress

# A limit shorter than the start-up would otherwise pause every invocation before it did anything.
_GRACE_SECONDS = 30.0
_RATE_WINDOW_SECONDS = 30.0


class Paused(Exception):
    """Unwinds a run from wherever it is waiting."""


class Pause:
    """Whether the run should stop for now, because of its time limit or of SIGTERM."""

    def __init__(self, clock: Clock, time_limit: float | None) -> None:
        self._clock = clock
        self._deadline = math.inf if time_limit is None else clock() + time_limit
        self._interrupted = False
        self.terminated = False

    def check(self, *, awaiting_first_result: bool = True) -> None:
        """Raises `Paused` if it should."""
        if self._interrupted:  # the first was raised in a callback from LLVM, which swallowed it
            raise KeyboardInterrupt
        grace = _GRACE_SECONDS if awaiting_first_result else 0.0
        if self.terminated or self._clock() >= self._deadline + grace:
            raise Paused

    @contextmanager
    def on_signals(self) -> Iterator[None]:
        """Take note of SIGTERM, and of Ctrl-C unless the caller has other plans for it."""
        with ExitStack() as restoring:
            if threading.current_thread() is threading.main_thread():
                # A handler that was set outside Python reads as None, and cannot be put back.
                if signal.getsignal(signal.SIGTERM) is not None:
                    previous = signal.signal(signal.SIGTERM, self._terminate)
                    restoring.callback(signal.signal, signal.SIGTERM, previous)
                if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
                    previous = signal.signal(signal.SIGINT, self._interrupt)
                    restoring.callback(signal.signal, signal.SIGINT, previous)
            yield

    def _terminate(self, *_: object) -> None:
        self.terminated = True

    def _interrupt(self, *_: object) -> None:
        self._interrupted = True
        raise KeyboardInterrupt


class Stopwatch(NamedTuple):
    """The time of a run, over all its invocations. This one `began` then, by the clock."""

    clock: Clock
    began: float = 0.0
    earlier: Progress = Progress()

    @property
    def seconds(self) -> float:
        return self.earlier.seconds + self.clock() - self.began


class Speedometer:
    """Work for each second of late, between results: the first one waited for a compiler."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.work = 0  # all that this invocation has done
        self.since = 0.0  # the work that this rate would have done since the latest result
        self._readings: deque[tuple[float, float]] = deque()

    def read(self) -> float | None:
        now, work, readings = self._clock(), self.work, self._readings
        if work > (readings[-1][1] if readings else 0):
            readings.append((now, work))
        while len(readings) > 2 and readings[-1][0] - readings[1][0] > _RATE_WINDOW_SECONDS:
            readings.popleft()
        if not readings or not (seconds := readings[-1][0] - readings[0][0]):
            return None
        rate = (work - readings[0][1]) / seconds
        self.since = rate * (now - readings[-1][0])
        return rate
