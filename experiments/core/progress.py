"""How far a run has come, and who is told about it."""

from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Progress:
    """Plain data, stored as JSON. Work is counted in `unit`, over all invocations of the run."""

    unit: str = "pieces"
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

    # Fits come before any play, and are counted in steps.
    fit_steps_done: int = 0
    fit_steps_left: int = 0
    fit_rate: float | None = None

    @property
    def share_done(self) -> float:
        """Of the fits while they last, and then of the play."""
        done, left = self.work_done, self.work_left
        if self.fit_steps_left:
            done, left = self.fit_steps_done, self.fit_steps_left
        return done / max(done + left, 1)

    @property
    def seconds_left(self) -> float | None:
        """Of the fits while they last, and then of the play."""
        if self.fit_steps_left:
            return self.fit_steps_left / self.fit_rate if self.fit_rate else None
        return self.work_left / self.rate if self.rate else None


class Observer(Protocol):
    """Shows a run while it goes. What is said once goes to the "experiments" logger instead."""

    def update(self, progress: Progress) -> None:
        """Called on the run's thread, a few times a second at most, while there is work to play."""
