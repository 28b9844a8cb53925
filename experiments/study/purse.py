"""Says how far `auto` may go. Nothing else in it knows the budget, and nothing at all the time.

A duration ends as a budget, which is stored. From there on the two are the same.
"""

import math
from bisect import bisect

import numpy as np

from experiments.core.problem import Arrays
from experiments.study.measurer import Measurer
from experiments.study.requests import Remember, Spare, Steps, numbered

_MOST_TO_CONFIRM = 2 / 3  # of a duration: a test that needs more is left for a longer one
_UNKNOWN = 100  # times the next step: what is said to be left until the speed is known


class Purse:
    """`reserve` is the work of a last ranking. It never falls, so a budget repeats every step."""

    def __init__(self, measurer: Measurer, lineage: str) -> None:
        self._measurer, self._stage, self._lineage = measurer, measurer.standing.stage, lineage
        self._budget, self._duration = measurer.plan.budget or math.inf, measurer.plan.duration
        self.spent = self.reserve = self._granted = 0
        self._needed, self._needed_before, self._sized_at = math.inf, math.inf, 0
        self._stop = ""  # the name under which the clock's budget is to be stored

    @property
    def budget(self) -> int:
        """Once the search has ended."""
        return max(int(self._budget), 1)

    def open(self) -> Steps[None]:
        """Find where the clock has stopped this search before, if it had as much time."""
        pattern = "stop-{}" + self._lineage
        stored = yield from numbered(pattern)
        stops = [stop for stop in stored if stop["duration"] >= self._duration]
        if stops:
            self._end(min(stops, key=lambda stop: stop["duration"].item()))
        elif self._duration < math.inf:
            self._stop = pattern.format(len(stored) + 1)

    def room(self, wanted: int) -> Steps[int]:
        """How much of this work may be done."""
        taken = self.spent + self.reserve
        left = self._budget - taken
        if self._stop:
            left = yield from self._left_by_the_clock(wanted, taken)
        room = int(max(min(wanted, left), 0))
        self._granted = max(self._granted, taken + room)
        self._size_confirmation(taken + max(int(left), 0))
        self._measurer.publish(max(int(left), 0) + self.reserve)
        return room

    def spend(self, work: int) -> None:
        self.spent += work

    def need(self, work: float) -> None:
        """What a check has found that each finalist needs to be confirmed."""
        self._needed_before, self._needed = self._needed_at(self.spent), work
        self._sized_at = self.spent

    def close(self) -> None:
        self._size_confirmation(self.budget)

    def _left_by_the_clock(self, wanted: int, taken: int) -> Steps[float]:
        """The search stops when its next step would leave too little time for the confirmation."""
        spare, whole = yield Spare(self._lineage, self._duration)
        left = self._budget - taken
        if spare == math.inf:
            return left if left < math.inf else _UNKNOWN * wanted
        confirms = self._confirming(1) <= _MOST_TO_CONFIRM * whole

        def work_with(more: int) -> int:
            return more + self.reserve + int(confirms) * self._confirming(taken + more)

        fitting = max(bisect(range(int(spare) + 1), spare, key=work_with) - 1, 0)
        if min(fitting, left) >= wanted or (confirms and fitting >= left):
            return min(fitting, left)
        budget = max(taken + fitting, self._granted, self._measurer.plan.least_budget)
        stop = {"duration": self._duration, "budget": budget, "confirms": confirms}
        arrays = {key: np.array(value) for key, value in stop.items()}
        self._end((yield Remember(self._stop, arrays, derived=False)))
        return self._budget - taken

    def _end(self, stop: Arrays) -> None:
        self._stop, self._budget = "", min(self._budget, int(stop["budget"]))
        self._stage.has_time = bool(stop["confirms"])

    def _needed_at(self, budget: int) -> float:
        """It rises no faster than the budget, so that there is one that fills any duration."""
        return min(self._needed, self._needed_before + max(budget - self._sized_at, 0))

    def _size_confirmation(self, budget: int) -> None:
        self._stage.budget, self._stage.needed = budget, self._needed_at(budget)

    def _confirming(self, budget: int) -> int:
        plan = self._measurer.standing.plan
        each = (
            0 if self._stage.plan.then else plan.confirm_work(self._needed_at(budget), budget).most
        )
        return plan.finalists * each
