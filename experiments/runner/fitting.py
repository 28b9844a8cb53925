"""Runs fits side by side. Each is a chain of steps, whose latest state is stored."""

from collections.abc import Iterator, Sequence
from functools import partial

from experiments.config.plan import Plan
from experiments.core.files import short_hash
from experiments.core.jobs import AdvanceFit, Failure, draw_seed
from experiments.core.problem import Arrays, Fitter, Sums
from experiments.core.progress import Clock, Progress
from experiments.runner.dispatcher import Backlog, Errand, Order
from experiments.runner.pacing import Speedometer
from experiments.store.arrays import Checkpoint, Checkpoints
from tetrisai.errors import InputError


class Fitting:
    def __init__(self, plan: Plan, checkpoints: Checkpoints, clock: Clock) -> None:
        self._plan, self._checkpoints, self._speed = plan, checkpoints, Speedometer(clock)
        self._chains: dict[str, tuple[Fitter, str]] = {}

    def fit(self, fits: Sequence[tuple[Fitter, str]]) -> Errand[list[Checkpoint]]:
        keys = [short_hash(fitter.settings, fitter.steps, stage) for fitter, stage in fits]
        self._chains = dict(zip(keys, fits, strict=True))
        self._reached = {key: self._checkpoints.read(key) for key in keys}
        self._idle = list(self._chains)
        while any(map(self._steps_left, self._chains)):
            yield (Backlog(self._orders(), len(self._idle)),)
        return [self._reached[key] for key in keys]

    def progress(self) -> Progress | None:
        """None unless fits are under way."""
        if not any(left := list(map(self._steps_left, self._chains))):
            return None
        done = sum(len(point.curve) for point in self._reached.values())
        return Progress(
            "steps", "fit", left.count(0), len(left), done, sum(left), self._speed.read()
        )

    def _steps_left(self, key: str) -> int:
        return self._chains[key][0].steps - len(self._reached[key].curve)

    def _orders(self) -> Iterator[Order]:
        while self._idle:
            if self._steps_left(key := self._idle.pop(0)):
                (fitter, stage), (state, curve) = self._chains[key], self._reached[key]
                seed = draw_seed(self._plan.seed, stage, len(curve))
                job = AdvanceFit(fitter, state, len(curve), seed)
                yield Order(job, self._plan.problem.baseline, partial(self._keep, key), key)

    def _keep(self, key: str, result: tuple[Arrays, Sums] | Failure) -> None:
        if isinstance(result, Failure):
            raise InputError(f"a fit failed: {result.message}")
        point = {name: float(value) for name, value in result[1].items()}
        self._reached[key] = Checkpoint(result[0], [*self._reached[key].curve, point])
        self._checkpoints.write(key, self._reached[key])
        self._speed.work += 1
        self._idle.append(key)
