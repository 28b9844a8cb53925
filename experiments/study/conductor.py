"""The course of a study: fit, search, confirm, judge."""

from dataclasses import replace

from experiments.config.plan import Plan
from experiments.core.findings import BASELINE, Findings
from experiments.search.designs import ListDesign
from experiments.search.settings import Optimisation
from experiments.study.generations import Generations
from experiments.study.lab import Lab, Request
from experiments.study.measurer import CONFIRM, Measurer
from experiments.study.race import run_design
from experiments.study.standing import Standing
from experiments.study.tabulation import draw_up


def conduct(plan: Plan, lab: Lab) -> Findings:
    """Run a study from its start. What the lab has stored saves time, and changes nothing."""
    measurer = Measurer(plan, lab)
    standing = Standing({BASELINE: plan.problem.baseline})
    if isinstance(plan.search, Optimisation):
        measurer.publish(standing, plan.count * min(2, plan.budget))
        standing = Generations(measurer, plan.search).run()
    else:
        measurer.publish(standing, plan.count * plan.budget)
        standing = (
            _learn(measurer, standing)
            if plan.fits
            else run_design(measurer, plan.design(), standing)
        )
    measurer.publish(standing, 0)
    return draw_up(plan, replace(_confirm(measurer, standing), finished=True))


def _learn(measurer: Measurer, standing: Standing) -> Standing:
    plan = measurer.plan
    fits = dict(zip(plan.fits, measurer.lab.fit(list(plan.fits.values())), strict=True))
    curves = tuple(fit.curve.assign(name=name) for name, fit in fits.items())
    design = ListDesign(plan.problem, {name: fit.candidate for name, fit in fits.items()})
    return run_design(measurer, design, replace(standing, curves=curves))


def _confirm(measurer: Measurer, standing: Standing) -> Standing:
    """Play the leader and the baseline on seeds that had no part in choosing the leader."""
    if not (numbers := range(measurer.plan.confirmation(standing.needed))):
        return standing
    finalists = {name: standing.players[name] for name in (BASELINE, standing.leader) if name}
    estimators = measurer.estimators(list(finalists.values()))
    requests = {
        name: Request(candidate, CONFIRM, estimator, numbers)
        for (name, candidate), estimator in zip(finalists.items(), estimators, strict=True)
    }
    return replace(standing, confirmed=measurer.measure(requests))
