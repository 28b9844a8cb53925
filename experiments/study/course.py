"""The course of a study: fit, search in each stage, confirm, judge."""

import logging
from collections.abc import Callable
from typing import Any

import pandas as pd
from threadpoolctl import ThreadpoolController

from experiments.config.plan import Plan
from experiments.core.findings import Findings
from experiments.search.settings import Coordinate
from experiments.study.auto import Automatic
from experiments.study.confirmation import confirm
from experiments.study.generations import Generations
from experiments.study.measurer import Measurer
from experiments.study.race import race, race_each_parameter
from experiments.study.requests import Fit, Request, Steps
from experiments.study.standing import Stage, Standing
from experiments.study.tabulation import draw_up
from experiments.study.winners import confirm_best
from tetrisai.errors import InputError

log = logging.getLogger(__name__)

Conduct = Callable[[Measurer], Steps[None]]


class Course:
    """A study from its start. Answer its `request` with `tell`, until that is None."""

    def __init__(self, plan: Plan, conduct: Conduct | None = None) -> None:
        self.standing = Standing(plan)
        self._steps = (conduct or _conduct)(Measurer(self.standing))
        # Its matrices are small, and BLAS's threads would only spin on the workers' cores.
        self._threads = ThreadpoolController()
        self.request: Request | None = None
        self.tell(None)

    def tell(self, answer: Any) -> None:
        try:
            with self._threads.limit(limits=1, user_api="blas"):
                self.request = self._steps.send(answer)
        except StopIteration:
            self.request = None

    def findings(self) -> Findings:
        """The tables as they stand. They have a verdict once there is no request left."""
        return draw_up(self.standing)


def _conduct(measurer: Measurer) -> Steps[None]:
    standing = measurer.standing
    yield from _search(measurer)
    while then := standing.stage.plan.then:
        standing.stages.append(_next_stage(then, standing))
        yield from _search(measurer)
    measurer.publish(0)
    if standing.stage.plan.is_auto:
        yield from confirm_best(measurer)
    else:
        yield from confirm(measurer, standing.plan.confirm_work(standing.stage.needed))
    measurer.expect(0)
    standing.finished = True


def _search(measurer: Measurer) -> Steps[None]:
    standing = measurer.standing
    plan = measurer.plan = standing.stage.plan
    measurer.publish(plan.search_work)
    entrants = dict(plan.candidates)
    fitted = (yield Fit(list(plan.fits.values()))) if plan.fits else []
    for (name, (fitter, _)), (state, sums) in zip(plan.fits.items(), fitted, strict=True):
        entrants[name] = fitter.candidate(state)
        curve = pd.DataFrame(sums).rename_axis("step").reset_index()
        standing.curves.append(curve.assign(name=standing.enter(name, entrants[name])))
    if plan.is_auto:
        yield from Automatic(measurer).run()
    elif plan.is_optimised:
        yield from Generations(measurer).run()
    elif isinstance(plan.search, Coordinate):
        yield from race_each_parameter(measurer, plan.axes * plan.search.passes)
    else:
        yield from race(measurer, entrants)


def _next_stage(plan: Plan, standing: Standing) -> Stage:
    number, start = standing.stage.number + 1, standing.leader
    beginning = f"Search {number} starts from '{start}'"
    log.info("%s.", beginning)
    try:
        return Stage(plan.starting_from(standing.players[start]), number, start)
    except InputError as error:
        raise InputError(f"{beginning}, which it does not suit: {error}") from None
