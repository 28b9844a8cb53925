"""How far a run has come, and how often that is told."""

from collections.abc import Callable
from dataclasses import dataclass

Clock = Callable[[], float]

_PAUSE_PER_SECOND = 0.005


@dataclass(frozen=True)
class Progress:
    """Plain data, stored as JSON. Work is counted in `unit`, over all invocations of the run."""

    unit: str = "pieces"  # the problem's, or "steps" while fits last
    stage: str = ""  # of the round being played
    sets_done: int = 0  # the candidates (or fits) that have completed this round
    sets: int = 0
    work_done: int = 0
    work_left: int = 0  # an estimate, which racing lowers as it goes
    rate: float | None = None  # work for each second of late, with compilation left out
    leader: str | None = None
    workers: int = 0
    seconds: float = 0.0  # on the clock
    cpu_seconds: float = 0.0  # of the workers
    under_way: int = 0  # how much of `work_left` has probably been played, in blocks still out
    share_shown: float = 0.0  # of the whole run, whose fits and play have their own units
    last_news: float | None = None  # when a result last came, in seconds since 1970

    @property
    def share_done(self) -> float:
        return self.share_shown or self.share_of_work

    @property
    def share_of_work(self) -> float:
        return (self.work_done + self.under_way) / max(self.work_done + self.work_left, 1)

    @property
    def seconds_left(self) -> float | None:
        return (self.work_left - self.under_way) / self.rate if self.rate else None


# It is called on the run's thread, a few times a second at most, while there is work to play.
# What is said once goes to the "experiments" logger instead.
Observer = Callable[[Progress], object]


@dataclass
class Periodic:
    """Done every `period` seconds, or less often if it would take more than `share` of the time.

    It is first due after a period. With a `longest` period it also slows down as it grows old.
    """

    action: Callable[[], object]
    clock: Clock
    period: float
    longest: float = 0.0
    share: float = 0.02

    def __post_init__(self) -> None:
        self._born = self.clock()
        self._due = self._born + self.period

    def do_if_due(self) -> None:
        if (start := self.clock()) >= self._due:
            self.action()
            aged = min((start - self._born) * _PAUSE_PER_SECOND, self.longest)
            self._due = start + max(self.period, aged, (self.clock() - start) / self.share)
