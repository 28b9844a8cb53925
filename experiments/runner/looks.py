"""Short looks at a player of each kind: for advice, and for the workers to prove themselves by."""

import logging
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from experiments.backends.sandbox import run_job
from experiments.config import Experiment
from experiments.config.plan import Plan
from experiments.core.abilities import Looks
from experiments.core.jobs import Failure, Look
from experiments.core.problem import Candidate
from experiments.runner.dispatcher import kind_of

log = logging.getLogger(__name__)

_MOST_KINDS = 8  # every worker plays them all before its first block


def look_at_samples(
    plan: Plan, method: Callable[..., Any], attend: Callable[[], object]
) -> Iterator[tuple[Candidate, Any]]:
    """Each sample with what a method of `Looks` says of it, unless it fails or there is none."""
    firsts: dict[str, Candidate] = {}
    for candidate in plan.candidates.values():
        firsts.setdefault(kind_of(candidate), candidate)
    fitted = (fitter.sample() for stage in plan.stages for fitter, _ in stage.fits.values())
    for sample in (*islice(firsts.values(), _MOST_KINDS), *islice(fitted, 1)):
        found = run_job(plan.problem, Look(method), sample, attend)
        if isinstance(found, Failure) and sample.digest == plan.problem.baseline.digest:
            raise found.of_baseline()
        if found and not isinstance(found, Failure):
            yield sample, found


def advised(
    experiment: Experiment, attend: Callable[[], object] = lambda: None, *, is_new: bool = True
) -> Experiment:
    """Log what there is to say of the players. A new run is made to suit the slowest of them."""
    slowness = 1
    for _, advice in look_at_samples(experiment.plan, Looks.advice, attend):
        slowness = max(slowness, advice.slowness)
        for remark in advice.remarks:
            log.warning("%s", remark)
    slowed = experiment.slowed(slowness) if is_new else experiment
    if (description := slowed.plan.description) != experiment.plan.description:
        log.warning("To suit that speed, measure.slowness is %d: %s", slowness, description)
    return slowed
