"""The course of a study: fit, search, confirm, judge."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from experiments.findings import BASELINE, Findings
from experiments.lab import Lab, Request
from experiments.search.designs import ListDesign
from experiments.search.planning import Plan
from experiments.search.settings import Optimisation
from experiments.study.bench import CONFIRM, Bench
from experiments.study.generations import Generations
from experiments.study.race import run_design
from experiments.study.standing import Standing
from experiments.study.tables import draw_up

if TYPE_CHECKING:
    from experiments.config.experiment import Experiment


def conduct(experiment: Experiment, lab: Lab) -> Findings:
    """Run a study from its start. What the lab has stored saves time, and changes nothing."""
    plan = Plan(experiment)
    bench = Bench(plan, lab)
    standing = Standing({BASELINE: plan.problem.baseline})
    if isinstance(plan.search, Optimisation):
        bench.publish(standing, plan.count * min(2, plan.budget))
        standing = Generations(bench, plan.search).run()
    else:
        bench.publish(standing, plan.count * plan.budget)
        standing = (
            _learn(bench, standing) if plan.fits else run_design(bench, plan.design(), standing)
        )
    bench.publish(standing, 0)
    return draw_up(plan, replace(_confirm(bench, standing), finished=True))


def _learn(bench: Bench, standing: Standing) -> Standing:
    plan = bench.plan
    fits = dict(zip(plan.fits, bench.lab.fit(list(plan.fits.values())), strict=True))
    curves = tuple(fit.curve.assign(name=name) for name, fit in fits.items())
    design = ListDesign(plan.problem, {name: fit.candidate for name, fit in fits.items()})
    return run_design(bench, design, replace(standing, curves=curves))


def _confirm(bench: Bench, standing: Standing) -> Standing:
    """Play the leader and the baseline on seeds that had no part in choosing the leader."""
    if not (numbers := range(bench.plan.confirmation(standing.needed))):
        return standing
    finalists = {name: standing.players[name] for name in (BASELINE, standing.leader) if name}
    estimators = bench.estimators(list(finalists.values()))
    requests = {
        name: Request(candidate, CONFIRM, estimator, numbers)
        for (name, candidate), estimator in zip(finalists.items(), estimators, strict=True)
    }
    return replace(standing, confirmed=bench.measure(requests))
