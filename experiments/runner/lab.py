"""Answers a study: from the store where it can, and else with what the workers bring."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from experiments.config.plan import Plan
from experiments.core.files import short_hash
from experiments.core.jobs import Job
from experiments.core.problem import Arrays, Candidate
from experiments.core.progress import Progress
from experiments.runner.dispatcher import Backlog, Errand, Order, kind_of
from experiments.runner.failures import Failures
from experiments.runner.fitting import Fitting
from experiments.runner.measuring import Measuring
from experiments.runner.pacing import Stopwatch
from experiments.store import Store
from experiments.study.course import Conduct, Course
from experiments.study.requests import Fit, Measure, Probe, Remember, Spare

_CLOSING_SECONDS = 1.5  # for the tables and the report, and the imports before the run
_FITS_SHARE = 0.8  # of a run, since they mostly take far longer than its play


class Lab:
    def __init__(
        self, plan: Plan, store: Store, stopwatch: Stopwatch, conduct: Conduct | None = None
    ) -> None:
        self._memory, self.course = store.memory, Course(plan, conduct)
        self._stopwatch, clock = stopwatch, stopwatch.clock
        self.failures = Failures(store.memory, plan.problem)
        self.measuring = Measuring(plan, store.blocks, self.failures, clock)
        self._fitting = Fitting(plan.seed, store.checkpoints, clock, self.measuring.count)
        self._shown = self._estimated = 0.0  # shares of the whole run

    def follow_study(self) -> Errand[None]:
        """From its start to its end. It yields only where the store lacks an answer."""
        answer: object
        while request := self.course.request:
            match request:
                case Measure():
                    answer = yield from self.measuring.measure(request)
                case Fit(fits):
                    answer = yield from self._fitting.fit(fits)
                case Probe(jobs):
                    answer = yield from probe(jobs)
                case Remember():
                    answer = self._remember(request)
                case Spare():
                    answer = self._spare(request)
            self.course.tell(answer)

    def progress(self) -> Progress:
        """Of the fits while they last, and else of the play."""
        standing, request = self.course.standing, self.course.request
        planned = standing.work_planned if request else 0
        fits, fitted = self._fitting.progress(), _FITS_SHARE * self._fitting.has_own_unit
        progress = fits or self.measuring.progress(planned)
        start, end = (0.0, fitted) if fits else (fitted, 1.0)
        before, self._estimated = self._estimated, start + (end - start) * progress.share_of_work
        # A later stage may lower the estimate. What is shown then closes its gap at the same pace.
        if self._estimated > before:
            self._shown = 1 - (1 - self._shown) * (1 - self._estimated) / (1 - before)
        leader = standing.leader if standing.races else None
        return replace(progress, leader=leader, share_shown=self._shown)

    def _spare(self, request: Spare) -> tuple[float, float]:
        stopwatch, speed = self._stopwatch, self.measuring.speed
        # Getting ready counts as the time of whichever stage is the first to play.
        now = np.array(stopwatch.seconds if speed.work else stopwatch.earlier.seconds)
        began = self._memory.setdefault(f"began{request.name}", {"seconds": now})
        if not speed.work or not (rate := speed.read() or stopwatch.earlier.rate):
            return math.inf, math.inf
        left = began["seconds"].item() + request.seconds - stopwatch.seconds - _CLOSING_SECONDS
        return max(left, 0) * rate, request.seconds * rate

    def _remember(self, request: Remember) -> Arrays | None:
        name = request.name
        if request.derived:  # from blocks of these methods, and from the failures that now stand
            if methods := self.measuring.methods:
                name += f"-{short_hash(sorted(methods))}"
            name += self.failures.era
        if request.arrays is None:
            return self._memory.get(name)
        return self._memory.setdefault(name, request.arrays)


def probe(jobs: Sequence[tuple[Job, Candidate]]) -> Errand[list[Any]]:
    results: dict[int, Any] = {}
    orders = (
        Order(job, candidate, partial(results.__setitem__, place), kind_of(candidate))
        for place, (job, candidate) in enumerate(jobs)
    )
    backlog = Backlog(orders, len(jobs))
    while len(results) < len(jobs):
        yield (backlog,)
    return [results[place] for place in range(len(jobs))]
