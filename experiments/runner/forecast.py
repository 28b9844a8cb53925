"""How long a plan will take, judged by a little play in this process."""

from collections import Counter

from experiments.backends.cpu_time import run_timed
from experiments.config.plan import Plan
from experiments.core.jobs import AdvanceFit, PlayBlock
from experiments.core.problem import Candidate, Problem, Sums
from experiments.runner.dispatcher import kind_of

_MOST_KINDS_TIMED = 8
_PROBES_IN_A_BLOCK = 64
_LONG_PROBE_SECONDS = 0.25


def cpu_seconds(plan: Plan) -> float:
    """The processor time of the whole plan, if no candidate stops early.

    Candidates that are not known beforehand are taken to play as fast as the baseline.
    """
    baseline = plan.problem.baseline
    others = [each for each in plan.candidates.values() if kind_of(each) != kind_of(baseline)]
    samples = {kind_of(candidate): candidate for candidate in others}
    timed = Counter(map(kind_of, others)).most_common(_MOST_KINDS_TIMED)
    usual = _block_seconds(plan, baseline)
    total = usual * plan.most_work / plan.problem.block_size
    for kind, count in timed:
        total += (_block_seconds(plan, samples[kind]) - usual) * count * plan.budget
    if plan.fits:
        fitter, _ = next(iter(plan.fits.values()))
        _, (step,) = run_timed(plan.problem, [(AdvanceFit(fitter, None, 0, 0), baseline)])
        total += step * plan.fit_steps
    return total


def _block_seconds(plan: Plan, candidate: Candidate) -> float:
    problem, estimator = plan.problem, plan.estimator
    problem.fingerprint(candidate)  # loads the kernels
    if estimator == "auto":
        pilot = _time_block(problem, candidate, plan.pilot)[0] if plan.pilot else {}
        estimator = problem.choose_estimator(pilot)
    return _time_block(problem, candidate, estimator)[1]


def _time_block(problem: Problem, candidate: Candidate, estimator: str) -> tuple[Sums, float]:
    """A deep search can take minutes over a block, so a slow part of one stands for the whole."""
    for size in (max(problem.block_size // _PROBES_IN_A_BLOCK, 1), problem.block_size):
        job = PlayBlock(estimator, 0, size, keep_histogram=False)
        (played,), (seconds,) = run_timed(problem, [(job, candidate)])
        if seconds > _LONG_PROBE_SECONDS:
            break
    return played.sums, seconds * problem.block_size / size
