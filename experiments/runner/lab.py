"""Turns each of a study's requests into an errand: what the store lacks, and then the answer."""

from collections.abc import Callable
from functools import partial
from typing import Any

from experiments.config.plan import Plan
from experiments.core.files import short_hash
from experiments.core.problem import Arrays
from experiments.runner.dispatcher import Backlog, Dispatcher, Errand, Order, kind_of
from experiments.runner.failures import Failures
from experiments.runner.fitting import Fitting
from experiments.runner.measuring import Measuring
from experiments.runner.pacing import Tally
from experiments.store import Store
from experiments.study.requests import Fit, Measure, Probe, Remember, Request


class Lab:
    def __init__(self, plan: Plan, store: Store) -> None:
        self._plan, self._store = plan, store
        self.tally = Tally()
        self.failures = Failures(store.memory, plan.problem)
        self.measuring = Measuring(plan, store.blocks, self.failures, self.tally)

    def take_on(self, request: Request) -> Errand:
        match request:
            case Measure():
                return self.measuring.take_on(request)
            case Fit():
                return Fitting(request, self._plan, self._store.checkpoints, self.tally)
            case Probe():
                return _Probing(request)
            case Remember():
                return _Recalling(partial(self._remember, request))

    def _remember(self, request: Remember) -> Arrays | None:
        name, memory = request.name, self._store.memory
        if request.derived:  # from blocks of these methods, and from the failures that now stand
            if methods := self.measuring.methods:
                name += f"-{short_hash(sorted(methods))}"
            name += self.failures.era
        if request.arrays is None and name not in memory:
            return None
        return memory.setdefault(name, request.arrays or {})


class _Probing(Errand):
    def __init__(self, request: Probe) -> None:
        self._count = len(request.jobs)
        self._results: dict[int, Any] = {}
        orders = (
            Order(job, candidate, partial(self._results.__setitem__, place), kind_of(candidate))
            for place, (job, candidate) in enumerate(request.jobs)
        )
        self._backlog = Backlog(orders, self._count)

    def is_done(self) -> bool:
        return len(self._results) == self._count

    def feed(self, dispatcher: Dispatcher) -> None:
        dispatcher.feed(self._backlog)

    def answer(self) -> list[Any]:
        return [self._results[place] for place in range(self._count)]


class _Recalling(Errand):
    def __init__(self, recall: Callable[[], Arrays | None]) -> None:
        self._recall = recall

    def answer(self) -> Arrays | None:
        return self._recall()
