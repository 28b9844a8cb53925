"""Short looks at the players before a run: for advice, a forecast, and the workers' proof."""

import logging
import math
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice
from statistics import fmean
from typing import Any

from experiments.backends.local import InlineBackend, ProcessBackend
from experiments.backends.sandbox import run_timed
from experiments.config import Experiment
from experiments.config.plan import Plan
from experiments.core.abilities import Looks, Pilots, smallest_block
from experiments.core.chains import AdvanceFit
from experiments.core.instances import Call
from experiments.core.jobs import Failure, Job, Look, PlayBlock
from experiments.core.problem import Candidate, Problem, Sums
from experiments.runner.dispatcher import kind_of
from tetrisai.errors import InputError

log = logging.getLogger(__name__)

_MOST_KINDS = 8  # every worker plays them all before its first block
_GROWTH = 4
_INSTANCES = 8  # that are timed
_TELLING_SECONDS = 0.1

Attend = Callable[[], object]  # is called during a wait, and may raise to end it


def look_at_samples(
    plan: Plan, method: Callable[..., Any], attend: Attend, cores: int, workers: int = 1
) -> Iterator[tuple[Candidate, Any]]:
    """Each sample with what a method of `Looks` says of it, unless it fails or there is none.

    Several are looked at on so many `cores` at once, since each may have kernels to compile. The
    children that do so are kept, and those of a pool's `workers` start along with them.
    """
    firsts: dict[str, Candidate] = {}
    for candidate in plan.candidates.values():
        firsts.setdefault(kind_of(candidate), candidate)
    fitted = (fitter.sample() for stage in plan.stages for fitter, _ in stage.fits.values())
    samples = [*islice(firsts.values(), _MOST_KINDS), *islice(fitted, 1)]
    tasks = max(len(samples), workers)
    cores, results = min(cores, tasks), dict[int, Any]()
    pool = ProcessBackend(plan.problem, (), cores) if cores > 1 else InlineBackend(plan.problem)
    try:
        for ticket in range(tasks):
            pool.submit(ticket, [(Look(method), samples[ticket % len(samples)])])
        while len(results) < tasks:
            attend()
            results |= {done.ticket: done.results[0] for done in pool.collect(0.1)}
    except BaseException:
        pool.close()
        raise
    for ticket, sample in enumerate(samples):
        if (found := results[ticket]) and not isinstance(found, Failure):
            yield sample, found
        elif found and sample.digest == plan.problem.baseline.digest:
            raise found.of_baseline()


def advised(experiment: Experiment, attend: Attend, cores: int, is_new: bool = True) -> Experiment:
    """Log what there is to say of the players. A new run is made to suit the slowest of them."""
    if not hasattr(experiment.plan.problem, "advice"):  # a child would start only to say so
        return experiment
    slowness = 1
    for _, advice in look_at_samples(experiment.plan, Looks.advice, attend, cores):
        slowness = max(slowness, advice.slowness)
        for remark in advice.remarks:
            log.warning("%s", remark)
    slowed = experiment.slowed(slowness) if is_new else experiment
    if slowed is not experiment:
        log.warning("To suit that speed, measure.slowness is %d.", slowness)
    return slowed


def forecast(plan: Plan, workers: int, idle: float) -> float:
    """The seconds of all the stages and the confirmation, if no candidate stops early."""
    seconds = [_stage_seconds(stage) or math.inf for stage in plan.stages]  # no budget, no end
    seconds[-1] += plan.finalists * plan.confirm_work().planned * _pace(plan, plan.problem.baseline)
    seconds[0] += idle * workers
    return sum(map(min, (each / workers for each in seconds), (s.duration for s in plan.stages)))


def _stage_seconds(plan: Plan) -> float:
    """Candidates that are not known beforehand are taken to play as fast as the baseline."""
    baseline = plan.problem.baseline
    others = [each for each in plan.candidates.values() if kind_of(each) != kind_of(baseline)]
    samples = {kind_of(candidate): candidate for candidate in others}
    usual = _pace(plan, baseline)
    total = usual * plan.search_work
    for kind, count in Counter(map(kind_of, others)).most_common(_MOST_KINDS):
        total += (_pace(plan, samples[kind]) - usual) * count * plan.candidate_budget
    if plan.fits:
        fitter, _ = next(iter(plan.fits.values()))
        _, step = _timed(plan.problem, AdvanceFit(fitter, None, 0, 0), baseline)
        total += step * sum(fitter.steps for fitter, _ in plan.fits.values())
    return total


def _pace(plan: Plan, candidate: Candidate) -> float:
    """The seconds for a unit of work."""
    problem, estimator = plan.problem, plan.usual_estimator
    if plan.pilot and isinstance(problem, Pilots):
        estimator = problem.choose_estimator(_time_block(problem, candidate, plan.pilot)[0])
    return _time_block(problem, candidate, estimator)[1] / problem.block_size


@lru_cache(_MOST_KINDS)
def _time_block(problem: Problem, candidate: Candidate, estimator: str) -> tuple[Sums, float]:
    """A deep search can take minutes over a block, so growing parts of one stand for the whole.

    A block has fixed costs, such as its warm-up. Only what a part adds to the last is scaled up.
    """
    _timed(problem, Look(Looks.fingerprint), candidate)  # loads the kernels
    if problem.calling.is_one_by_one:
        places = (problem.calling.instances.place(0, turn) for turn in range(_INSTANCES))
        jobs = (PlayBlock(estimator, 0, 1, False, call=Call(place)) for place in set(places))
        return {}, fmean(_timed(problem, job, candidate)[1] for job in jobs)
    whole = problem.block_size
    size, smaller, before = min(smallest_block(problem, estimator), whole), 0, math.inf
    while True:
        played, seconds = _timed(problem, PlayBlock(estimator, 0, size, False), candidate)
        if size == whole or seconds - before > _TELLING_SECONDS:
            pace = max(seconds - before, 0) / (size - smaller)
            return played.sums, seconds + pace * (whole - size)
        before, smaller, size = seconds, size, min(_GROWTH * size, whole)


def _timed(problem: Problem, job: Job, candidate: Candidate) -> tuple[Any, float]:
    (result,), (seconds,) = run_timed(problem, [(job, candidate)])
    if isinstance(result, Failure):
        raise InputError(f"the sample that was to be timed failed: {result.message}")
    return result, seconds
