"""A short look at the players before a run: what to tell their author, and how long to play."""

import logging
from collections.abc import Callable

from experiments.backends.sandbox import run_job
from experiments.config import Experiment
from experiments.config.plan import Plan
from experiments.core.jobs import Failure, TakeAdvice
from experiments.runner.identity import samples

log = logging.getLogger(__name__)


def advise(plan: Plan, attend: Callable[[], object] = lambda: None) -> int:
    """Log what there is to say of each kind of player. Returns the slowness of the slowest."""
    slowness = 1
    for sample in samples(plan):
        advice = run_job(plan.problem, TakeAdvice(), sample, attend)
        if not isinstance(advice, Failure):
            slowness = max(slowness, advice.slowness)
            for remark in advice.remarks:
                log.warning("%s", remark)
        elif sample.digest == plan.problem.baseline.digest:
            raise advice.of_baseline()
    return slowness


def suited(experiment: Experiment, slowness: int) -> Experiment:
    slowed = experiment.slowed(slowness)
    if (description := slowed.plan.description) != experiment.plan.description:
        log.warning("To suit that speed, measure.slowness is %d: %s", slowness, description)
    return slowed
