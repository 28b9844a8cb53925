"""Runs chains side by side, and stores the latest state of each."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from experiments.core.chains import Chain
from experiments.core.files import short_hash
from experiments.core.progress import Clock, Progress
from experiments.core.seeds import draw_seed
from experiments.runner.dispatcher import Backlog, Errand, Order
from experiments.runner.pacing import Speedometer
from experiments.store.arrays import Checkpoint, Checkpoints


class Fitting:
    """It tells `count` of a chain's work, and whether that was done just now or found stored."""

    def __init__(
        self, seed: int, checkpoints: Checkpoints, clock: Clock, count: Callable[[int, bool], None]
    ) -> None:
        self._seed, self._checkpoints, self._speed = seed, checkpoints, Speedometer(clock)
        self._chains: dict[str, tuple[Chain, str]] = {}
        self._count, self._counted = count, dict[str, int]()
        self._waiting: deque[Order] = deque()
        self.has_own_unit = False  # whether any chain's work so far has been counted in steps

    def fit(self, fits: Sequence[tuple[Chain, str]]) -> Errand[list[Checkpoint]]:
        keys = [short_hash(*chain.identity, stage) for chain, stage in fits]
        self._chains = dict(zip(keys, fits, strict=True))
        self.has_own_unit |= not all(chain.work(1) for chain, _ in fits)
        self._reached = {key: self._checkpoints.read(key) for key in keys}
        for key in self._chains:
            self._go_on(key, is_new=False)
        while any(map(self._steps_left, self._chains)):
            yield (Backlog(self._orders(), len(self._waiting)),)
        return [self._reached[key] for key in keys]

    def progress(self) -> Progress | None:
        """None unless chains are under way whose work is not counted."""
        left = [self._steps_left(key) for key, (c, _) in self._chains.items() if not c.work(1)]
        if not any(left):
            return None
        done = sum(len(point.curve) for point in self._reached.values())
        return Progress(
            "steps", "fit", left.count(0), len(left), done, sum(left), self._speed.read()
        )

    def _steps_left(self, key: str) -> int:
        return self._chains[key][0].steps_left(self._reached[key].curve)

    def _orders(self) -> Iterator[Order]:
        while self._waiting:
            yield self._waiting.popleft()

    def _go_on(self, key: str, *, is_new: bool) -> None:
        (chain, stage), (state, curve) = self._chains[key], self._reached[key]
        work = chain.work(min(len(curve), chain.steps))
        if work:
            self._count(work - self._counted.get(key, 0), is_new)
        self._counted[key] = work
        if self._steps_left(key):
            jobs = chain.jobs(state, len(curve), draw_seed(self._seed, stage, len(curve)))
            results: dict[int, Any] = {}
            for place, (job, candidate) in enumerate(jobs):
                deliver = partial(self._receive, key, results, len(jobs), place)
                self._waiting.append(Order(job, candidate, deliver, (key, type(job))))

    def _receive(
        self, key: str, results: dict[int, Any], count: int, place: int, result: object
    ) -> None:
        results[place] = result
        if len(results) < count:
            return
        (chain, _), (state, curve) = self._chains[key], self._reached[key]
        state, sums = chain.join(state, len(curve), [results[each] for each in range(count)])
        point = {name: float(value) for name, value in sums.items()}
        self._reached[key] = Checkpoint(state, [*curve, point])
        self._checkpoints.write(key, self._reached[key])
        self._speed.work += 1
        self._go_on(key, is_new=True)
