"""What the scheduler needs from whatever runs its jobs."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any

from experiments.core.jobs import Job
from experiments.core.problem import Candidate
from tetrisai.errors import RunError

ATTEMPTS = 6  # at a task whose worker dies: not endless, because the task may be what kills it


class BackendError(RunError):
    """The workers cannot do their work, through no fault in the input. The message says why."""


Jobs = Sequence[tuple[Job, Candidate]]
Fingerprints = Sequence[tuple[Candidate, str]]
Timed = tuple[list[Any], list[float]]  # results, and the seconds that each took


@dataclass(frozen=True)
class Done:
    """A task's results, in the order of its jobs. In a child process, it may have stopped short."""

    ticket: int
    results: Sequence[Any]
    seconds: Sequence[float]  # the processor time of each job, compilation left out


class Backend(AbstractContextManager["Backend"]):
    """Runs tasks, each a list of jobs, in any order. Used as a context manager."""

    description: str  # where the work runs, and where the number of workers came from
    shortest_task = 0.04  # seconds, since a task costs its worker some milliseconds on Ray

    @property
    @abstractmethod
    def workers(self) -> int:
        """How many tasks can run at once, now. On a cluster it changes, and may be 0."""

    @abstractmethod
    def submit(self, ticket: int, jobs: Jobs) -> None:
        """Start a task, without waiting."""

    @abstractmethod
    def collect(self, timeout: float) -> list[Done]:
        """The tasks that have finished, after waiting up to `timeout` seconds for the first.

        A task's error is raised here, once the results that came with it have been handed over.
        """

    @abstractmethod
    def close(self) -> None:
        """Abandon the unfinished tasks, and end whatever this backend started."""

    def __exit__(self, *exception: object) -> None:
        self.close()


class Background(Backend):
    """A backend whose tasks end in other threads, which put their outcomes in a queue."""

    def __init__(self) -> None:
        self._outcomes: SimpleQueue[Done | BaseException] = SimpleQueue()

    def collect(self, timeout: float) -> list[Done]:
        done: list[Done] = []
        with suppress(Empty):
            while isinstance(outcome := self._outcomes.get(timeout=0 if done else timeout), Done):
                done.append(outcome)
            if not done:
                raise outcome
            self._outcomes.put(outcome)
        return done
