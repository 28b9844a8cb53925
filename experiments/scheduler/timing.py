"""The driver's clocks: when to pause, when a chore is due, and how fast the work is going."""

import math
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Clock = Callable[[], float]

# A limit shorter than the start-up would otherwise pause every invocation before it did anything.
_GRACE_SECONDS = 30.0
_RATE_WINDOW_SECONDS = 30.0


class Pause:
    """Whether the run should stop for now, because of its time limit or of SIGTERM."""

    def __init__(self, clock: Clock, time_limit: float | None) -> None:
        self._clock = clock
        self._deadline = math.inf if time_limit is None else clock() + time_limit
        self.terminated = False

    def is_due(self, *, awaiting_first_result: bool) -> bool:
        grace = _GRACE_SECONDS if awaiting_first_result else 0.0
        return self.terminated or self._clock() >= self._deadline + grace

    @contextmanager
    def on_sigterm(self) -> Iterator[None]:
        """The handler only takes note: an exception could land inside numba's or Ray's own code."""
        previous = signal.getsignal(signal.SIGTERM)
        # Only the main thread may set a handler, and one set outside Python cannot be put back.
        if threading.current_thread() is not threading.main_thread() or previous is None:
            yield
            return
        signal.signal(signal.SIGTERM, lambda *_: setattr(self, "terminated", True))
        try:
            yield
        finally:
            signal.signal(signal.SIGTERM, previous)


class Chore:
    """Done every `period` seconds, or less often if it would take more than `share` of the time."""

    def __init__(
        self, action: Callable[[], object], clock: Clock, period: float, share: float = 0.02
    ) -> None:
        self._action, self._clock, self._period, self._share = action, clock, period, share
        self._due = -math.inf

    def do_if_due(self) -> None:
        if (start := self._clock()) >= self._due:
            self._action()
            self._due = start + max(self._period, (self._clock() - start) / self._share)


class Speedometer:
    """Work for each second of late. It starts at the first result, which waited for a compiler."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._readings: deque[tuple[float, float]] = deque()

    def read(self, work: float) -> float | None:
        """The rate, given all the work so far."""
        now, readings = self._clock(), self._readings
        if work > (readings[-1][1] if readings else 0):
            readings.append((now, work))
        while len(readings) > 2 and now - readings[1][0] > _RATE_WINDOW_SECONDS:
            readings.popleft()
        if len(readings) < 2 or now == readings[0][0]:
            return None
        return (work - readings[0][1]) / (now - readings[0][0])
