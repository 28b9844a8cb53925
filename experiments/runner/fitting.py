"""Runs fits side by side. Each is a chain of steps, whose latest state is stored."""

from functools import partial

import pandas as pd

from experiments.config.plan import Plan
from experiments.core.files import short_hash
from experiments.core.jobs import AdvanceFit, Failure, draw_seed
from experiments.core.problem import Arrays, Sums
from experiments.runner.dispatcher import Dispatcher, Errand, Order
from experiments.runner.pacing import Tally
from experiments.store.arrays import Checkpoint, Checkpoints
from experiments.study.requests import Fit, Fitted
from tetrisai.errors import InputError


class Fitting(Errand):
    def __init__(self, request: Fit, plan: Plan, checkpoints: Checkpoints, tally: Tally) -> None:
        self._plan, self._checkpoints, self._tally = plan, checkpoints, tally
        self._keys = [short_hash(fit.settings, fit.steps, stage) for fit, stage in request.fits]
        self._chains = dict(zip(self._keys, request.fits, strict=True))
        self._reached = {key: checkpoints.read(key) for key in self._chains}
        self._idle = [key for key in self._chains if not self._has_ended(key)]
        tally.fit_steps = sum(fitter.steps for fitter, _ in self._chains.values())
        tally.fit_steps_done = sum(len(point.curve) for point in self._reached.values())

    def is_done(self) -> bool:
        return self._tally.fit_steps_done >= self._tally.fit_steps

    def feed(self, dispatcher: Dispatcher) -> None:
        idle, self._idle = self._idle, []
        for key in idle:
            (fitter, stage), point = self._chains[key], self._reached[key]
            number = len(point.curve)
            job = AdvanceFit(fitter, point.state, number, draw_seed(self._plan.seed, stage, number))
            dispatcher.send([Order(job, self._plan.problem.baseline, partial(self._keep, key))])
        tally = self._tally
        tally.stage = f"fit step {tally.fit_steps_done + 1} of {tally.fit_steps}"
        tally.sets, tally.sets_done = len(self._chains), sum(map(self._has_ended, self._chains))

    def answer(self) -> list[Fitted]:
        return [self._fitted(key) for key in self._keys]

    def _has_ended(self, key: str) -> bool:
        return len(self._reached[key].curve) >= self._chains[key][0].steps

    def _keep(self, key: str, result: tuple[Arrays, Sums] | Failure) -> None:
        if isinstance(result, Failure):
            raise InputError(f"a fit failed: {result.message}")
        state, sums = result
        point = {name: float(value) for name, value in sums.items()}
        self._reached[key] = Checkpoint(state, [*self._reached[key].curve, point])
        self._checkpoints.write(key, self._reached[key])
        self._tally.fit_steps_done += 1
        self._tally.fit_steps_played += 1
        if not self._has_ended(key):
            self._idle.append(key)

    def _fitted(self, key: str) -> Fitted:
        (fitter, _), point = self._chains[key], self._reached[key]
        curve = pd.DataFrame(point.curve).rename_axis("step").reset_index()
        return Fitted(fitter.candidate(point.state or {}), curve)
