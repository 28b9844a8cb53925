"""Packs jobs into tasks of a good length, and hands each result to whoever ordered it."""

import json
import math
from collections import deque
from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice
from typing import Any, NamedTuple, TypeVar

from experiments.backends.base import Backend
from experiments.core.jobs import Job
from experiments.core.problem import Candidate

_TASKS_PER_WORKER = 2  # one running and one waiting, which hides the driver's own delays
_AHEAD_PER_WORKER = 1.25  # tasks: more would make wanted work wait behind them
_QUEUED_SECONDS = 0.25  # for each worker, at least: the driver may be away for so long, to save
_TASK_SECONDS = 0.5
# A task costs the driver a millisecond or two on Ray, so more workers need longer tasks.
_SHORTEST_TASK_PER_WORKER = 0.002
_LONGEST_TASK_PER_WORKER = 0.008
_MOST_JOBS = 1000  # in a task
_NEW_TIMING_WEIGHT = 0.2
_WAIT_SECONDS = 0.2


def kind_of(candidate: Candidate) -> str:
    """Candidates that differ only in their weights run the same code, at about the same speed."""
    rest = {key: value for key, value in candidate.settings.items() if key != "weights"}
    return json.dumps(rest, sort_keys=True)


class Order(NamedTuple):
    job: Job
    candidate: Candidate
    deliver: Callable[[Any], None]  # takes the job's result
    kind: Hashable = None  # jobs of one kind take about equally long
    is_wanted: Callable[[], bool] = lambda: True  # asked before it is sent a second time


@dataclass
class Backlog:
    """Orders that are made only as they are sent, and roughly how many are left."""

    orders: Iterator[Order]
    size: int
    is_sure: bool = True


Result = TypeVar("Result")
# It yields what to feed to the dispatcher, again and again, until it can return its result.
Errand = Generator[tuple[Backlog, ...], None, Result]


class Dispatcher:
    def __init__(self, open_backend: Callable[[], Backend]) -> None:
        self._open_backend = open_backend
        self._tickets = count()
        self._tasks: dict[int, tuple[Sequence[Order], float]] = {}  # with their likely seconds
        self._returned: deque[Order] = deque()  # those that a task stopped short of
        self._job_seconds: dict[Hashable, float] = {}
        self.jobs_done = 0
        self.cpu_seconds = 0.0

    @cached_property
    def backend(self) -> Backend:
        """It starts on first use, so that a run with nothing to play starts nothing."""
        return self._open_backend()

    def feed(self, *backlogs: Backlog) -> None:
        """Queue them in turn. What is not sure to be wanted goes to workers that would idle."""
        # With no workers, a waiting task is what makes an autoscaling cluster add some.
        workers = max(self.backend.workers, 1)
        for backlog in (Backlog(self._still_wanted(), len(self._returned)), *backlogs):
            while self._has_room(workers, backlog) and (orders := self._pack(backlog, workers)):
                self._send(orders)

    def collect(self) -> None:
        """Deliver the results that have come, after a short wait if none has."""
        for done in self.backend.collect(_WAIT_SECONDS):
            orders, _ = self._tasks.pop(done.ticket)
            self._returned.extend(orders[len(done.results) :])
            for order, result, seconds in zip(orders, done.results, done.seconds, strict=False):
                order.deliver(result)
                usual = self._job_seconds.get(order.kind, seconds)
                self._job_seconds[order.kind] = usual + _NEW_TIMING_WEIGHT * (seconds - usual)
            self.jobs_done += len(done.results)
            self.cpu_seconds += sum(done.seconds)

    def drain(self) -> None:
        """Wait for the tasks that are out, and drop what they stopped short of."""
        while self._tasks:
            self.collect()
        self._returned.clear()

    def _send(self, orders: Sequence[Order]) -> None:
        ticket = next(self._tickets)
        self.backend.submit(ticket, [(order.job, order.candidate) for order in orders])
        self._tasks[ticket] = orders, sum(self._job_seconds.get(o.kind, math.inf) for o in orders)

    def _has_room(self, workers: int, backlog: Backlog) -> bool:
        if not backlog.is_sure:
            return len(self._tasks) < int(_AHEAD_PER_WORKER * workers)
        if len(self._tasks) < _TASKS_PER_WORKER * workers:
            return True
        return sum(seconds for _, seconds in self._tasks.values()) < _QUEUED_SECONDS * workers

    def _still_wanted(self) -> Iterator[Order]:
        while self._returned:
            if (order := self._returned.popleft()).is_wanted():
                yield order

    def _pack(self, backlog: Backlog, workers: int) -> list[Order]:
        """The next task. Tasks shrink with the backlog, so that the workers finish together."""
        longest = max(_TASK_SECONDS, _LONGEST_TASK_PER_WORKER * workers)
        share = backlog.size / (_TASKS_PER_WORKER * workers)
        orders: list[Order] = []
        seconds = 0.0
        for order in islice(backlog.orders, _MOST_JOBS):
            orders.append(order)
            seconds += self._job_seconds.get(order.kind, longest)  # it may be slow, until timed
            engaged = min(workers, backlog.size / len(orders)) if backlog.is_sure else workers
            shortest = max(self.backend.shortest_task, _SHORTEST_TASK_PER_WORKER * engaged)
            if seconds >= longest or (seconds >= shortest and len(orders) >= share):
                break
        backlog.size -= len(orders)
        return orders
