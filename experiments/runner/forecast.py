"""How long a plan will take, judged by a little play in this process."""

from collections import Counter
from functools import lru_cache
from typing import Any

from experiments.backends.sandbox import run_job, run_timed
from experiments.config.plan import Plan
from experiments.core.abilities import Looks, Pilots, smallest_block
from experiments.core.jobs import AdvanceFit, Failure, Look, PlayBlock
from experiments.core.problem import Candidate, Problem, Sums
from experiments.runner.dispatcher import kind_of
from tetrisai.errors import InputError

_MOST_KINDS_TIMED = 8
_GROWTH = 4
_TELLING_SECONDS = 0.1


def cpu_seconds(plan: Plan) -> float:
    """The processor time of all the stages and the confirmation, if no candidate stops early."""
    confirmation = 2 * plan.confirm_work().planned * _pace(plan, plan.problem.baseline)
    return confirmation + sum(map(_stage_seconds, plan.stages))


def _stage_seconds(plan: Plan) -> float:
    """Candidates that are not known beforehand are taken to play as fast as the baseline."""
    baseline = plan.problem.baseline
    others = [each for each in plan.candidates.values() if kind_of(each) != kind_of(baseline)]
    samples = {kind_of(candidate): candidate for candidate in others}
    usual = _pace(plan, baseline)
    total = usual * plan.search_work
    for kind, count in Counter(map(kind_of, others)).most_common(_MOST_KINDS_TIMED):
        total += (_pace(plan, samples[kind]) - usual) * count * plan.candidate_budget
    if plan.fits:
        fitter, _ = next(iter(plan.fits.values()))
        _, (step,) = run_timed(plan.problem, [(AdvanceFit(fitter, None, 0, 0), baseline)])
        total += step * sum(fitter.steps for fitter, _ in plan.fits.values())
    return total


def _pace(plan: Plan, candidate: Candidate) -> float:
    """The seconds for a unit of work."""
    problem, estimator = plan.problem, plan.usual_estimator
    if plan.pilot and isinstance(problem, Pilots):
        estimator = problem.choose_estimator(_time_block(problem, candidate, plan.pilot)[0])
    return _time_block(problem, candidate, estimator)[1] / problem.block_size


@lru_cache(_MOST_KINDS_TIMED)
def _time_block(problem: Problem, candidate: Candidate, estimator: str) -> tuple[Sums, float]:
    """A deep search can take minutes over a block, so growing parts of one stand for the whole.

    A block has fixed costs, such as its warm-up. Only what a part adds to the last is scaled up.
    """
    _checked(run_job(problem, Look(Looks.fingerprint), candidate))  # loads the kernels
    least, whole = smallest_block(problem, estimator), problem.block_size

    def timed(size: int) -> tuple[Sums, float]:
        job = PlayBlock(estimator, 0, size, keep_histogram=False)
        (played,), (seconds,) = run_timed(problem, [(job, candidate)])
        return _checked(played).sums, seconds

    size = min(least, whole)
    sums, seconds = timed(size)
    while size < whole:
        before, smaller, size = seconds, size, min(_GROWTH * size, whole)
        sums, seconds = timed(size)
        if seconds - before > _TELLING_SECONDS:
            return sums, seconds + (seconds - before) * (whole - size) / (size - smaller)
    return sums, seconds


def _checked(result: Any) -> Any:
    if isinstance(result, Failure):
        raise InputError(f"the sample that was to be timed failed: {result.message}")
    return result
