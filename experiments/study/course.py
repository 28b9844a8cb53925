"""The course of a study: fit, search in each stage, confirm, judge."""

import logging
from dataclasses import replace
from typing import Any

from experiments.config.plan import Plan
from experiments.core.findings import BASELINE, Findings
from experiments.core.problem import Candidate
from experiments.search.designs import ListDesign
from experiments.study.confirmation import confirm
from experiments.study.generations import Generations
from experiments.study.measurer import Measurer
from experiments.study.race import run_design
from experiments.study.requests import Fit, Request, Steps
from experiments.study.standing import Standing
from experiments.study.tabulation import draw_up
from tetrisai.errors import InputError

log = logging.getLogger(__name__)


class Course:
    """A study from its start. Answer its `request` with `tell`, until that is None."""

    def __init__(self, plan: Plan) -> None:
        self._measurer = Measurer(plan)
        self._steps = _conduct(self._measurer)
        self.request: Request | None = next(self._steps)

    def tell(self, answer: Any) -> None:
        try:
            self.request = self._steps.send(answer)
        except StopIteration:
            self.request = None

    @property
    def standing(self) -> Standing:
        """Another object whenever there is something new to show."""
        return self._measurer.standing

    @property
    def work_planned(self) -> int:
        """An estimate of all that the study asks for, in the problem's unit."""
        return self._measurer.work_planned

    @property
    def leader(self) -> tuple[str, Candidate]:
        name = self.standing.leader or BASELINE
        return self.standing.name_in_run(name), self.standing.players[name]

    def findings(self) -> Findings:
        """The tables as they stand. They have a verdict once there is no request left."""
        return draw_up(self.standing, self._measurer.failures)


def _conduct(measurer: Measurer) -> Steps[None]:
    standing = yield from _search(measurer, measurer.standing)
    while then := standing.plan.then:
        standing = _next_stage(then, standing.without(measurer.failures))
        standing = yield from _search(measurer, standing)
    measurer.publish(standing, 0)
    standing = yield from confirm(measurer, standing)
    measurer.standing = replace(standing, finished=True)


def _search(measurer: Measurer, standing: Standing) -> Steps[Standing]:
    plan = measurer.plan = standing.plan
    measurer.publish(standing, plan.search_work)
    if plan.is_optimised:
        return (yield from Generations(measurer, standing).run())
    if not plan.fits:
        return (yield from run_design(measurer, plan.design(), standing))
    fits = dict(zip(plan.fits, (yield Fit(list(plan.fits.values()))), strict=True))
    curves = tuple(fit.curve.assign(name=name) for name, fit in fits.items())
    design = ListDesign(plan.problem, {name: fit.candidate for name, fit in fits.items()})
    return (yield from run_design(measurer, design, replace(standing, curves=curves)))


def _next_stage(plan: Plan, earlier: Standing) -> Standing:
    leader = earlier.leader or BASELINE
    beginning = f"Search {earlier.number + 1} starts from '{earlier.name_in_run(leader)}'"
    log.info("%s.", beginning)
    try:
        return Standing.before(plan.starting_from(earlier.players[leader]), earlier)
    except InputError as error:
        raise InputError(f"{beginning}, which it does not suit: {error}") from None
