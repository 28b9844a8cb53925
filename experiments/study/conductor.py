"""The course of a study: fit, search in each stage, confirm, judge."""

import logging
from dataclasses import replace

from experiments.config.plan import Plan
from experiments.core.findings import BASELINE, Findings
from experiments.search.designs import ListDesign
from experiments.study.generations import Generations
from experiments.study.lab import Lab
from experiments.study.measurer import CONFIRM, Measurer
from experiments.study.race import run_design
from experiments.study.standing import Standing
from experiments.study.tabulation import draw_up
from tetrisai.errors import InputError

log = logging.getLogger(__name__)

_NOT_REPEATABLE = (
    "{} is not repeatable: the same seed gave another result. The verdict holds, but candidates "
    "share less of their luck, so a gain takes longer to prove, and no rerun will match this one."
)


def conduct(plan: Plan, lab: Lab) -> Findings:
    """Run a study from its start. What the lab has stored saves time, and changes nothing."""
    measurer = Measurer(plan, lab)
    standing = _search(measurer, Standing.before(plan))
    while then := standing.plan.then:
        standing = _search(measurer, _next_stage(then, standing.without(measurer.failures)))
    measurer.publish(standing, 0)
    standing = _confirm(measurer, standing)
    if not measurer.is_repeatable():
        note = _NOT_REPEATABLE.format(plan.problem.outside_code(plan.problem.baseline))
        standing = replace(standing, notes=(*standing.notes, note))
    return draw_up(replace(standing, finished=True), measurer.failures)


def _search(measurer: Measurer, standing: Standing) -> Standing:
    plan = measurer.plan = standing.plan
    measurer.publish(standing, plan.search_work)
    if plan.is_optimised:
        return Generations(measurer, standing).run()
    if plan.fits:
        return _learn(measurer, standing)
    return run_design(measurer, plan.design(), standing)


def _next_stage(plan: Plan, earlier: Standing) -> Standing:
    leader = earlier.leader or BASELINE
    beginning = f"Search {earlier.number + 1} starts from '{earlier.name_in_run(leader)}'"
    log.info("%s.", beginning)
    try:
        return Standing.before(plan.starting_from(earlier.players[leader]), earlier)
    except InputError as error:
        raise InputError(f"{beginning}, which it does not suit: {error}") from None


def _learn(measurer: Measurer, standing: Standing) -> Standing:
    plan = measurer.plan
    fits = dict(zip(plan.fits, measurer.lab.fit(list(plan.fits.values())), strict=True))
    curves = tuple(fit.curve.assign(name=name) for name, fit in fits.items())
    design = ListDesign(plan.problem, {name: fit.candidate for name, fit in fits.items()})
    return run_design(measurer, design, replace(standing, curves=curves))


def _confirm(measurer: Measurer, standing: Standing) -> Standing:
    """Play the leader and the first baseline on seeds that had no part in choosing the leader."""
    standing = standing.without(measurer.failures)
    whole = standing.whole()
    plan = measurer.plan = whole.plan
    if not (work := plan.confirm_work(standing.needed)):
        return standing
    finalists = {name: whole.players[name] for name in (BASELINE, whole.leader) if name}
    log.info("To confirm, each finalist plays %s on fresh seeds.", plan.amount(work))
    estimators = measurer.estimators(list(finalists.values()))
    requests = {
        name: measurer.request(CONFIRM, estimator, candidate, work)
        for (name, candidate), estimator in zip(finalists.items(), estimators, strict=True)
    }
    confirmed = measurer.measure(requests)
    if confirmed["dropped"].any():  # the leader has failed, and the next takes its place
        return _confirm(measurer, standing)
    return replace(standing, confirmed=confirmed)
