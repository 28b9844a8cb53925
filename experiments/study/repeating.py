"""Plays blocks a second time, to see whether they come out the same."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from experiments.backends.clones import FindClonedStream
from experiments.config.plan import Plan
from experiments.core.files import short_hash
from experiments.core.instances import Call
from experiments.core.jobs import Failure, PlayBlock
from experiments.core.problem import NAMED, Candidate, Played, Problem
from experiments.core.seeds import draw_seed
from experiments.study.measurer import RANK, Measurer
from experiments.study.requests import Blocks, Measure, Probe, Remember, Steps
from tetrisai.errors import InputError

REPEATABLE = "repeatable"
REPEATED_BLOCKS = 4  # a win or a loss comes out the same by chance every other time
_ROUNDING = 1e-9  # libraries add in an order that depends on the processor


def job_for(blocks: Blocks, number: int, plan: Plan, keep_histogram: bool = False) -> PlayBlock:
    """`plan` is the run's first, whose problem the workers hold."""
    seed = draw_seed(plan.seed, blocks.stage, number) % blocks.problem.calling.seeds
    own, usual = blocks.problem, plan.problem
    variant = None if (own.block_settings, own.game) == (usual.block_settings, usual.game) else own
    call = None
    if own.calling.is_one_by_one:
        test = blocks.stage if blocks.is_test else ""
        place = own.calling.instances.place(plan.seed, blocks.first_turn + number, test)
        call = Call(place, *blocks.limits[place : place + 1])
    return PlayBlock(blocks.estimator, seed, blocks.size, keep_histogram, variant, call)


def agree(problem: Problem, again: Played | Failure, stored: Mapping[Any, float]) -> bool:
    """A sum that either lacks, as the blocks of an earlier release may, makes no difference.

    Nor does a user's further score that decides nothing, which is often a time.
    """
    if isinstance(again, Failure):
        return False
    limited = {metric.numerator for metric in problem.scores()}
    names = (name for name in again.sums if name in limited or not name.startswith(NAMED))
    pairs = ((again.sums[name], stored.get(name, math.nan)) for name in names)
    return all(math.isclose(a, b, rel_tol=_ROUNDING) or math.isnan(a + b) for a, b in pairs)


def is_repeatable(measurer: Measurer) -> Steps[bool]:
    """Whether the baseline's first blocks come out the same again, as our own games do."""
    problem = measurer.plan.problem
    if not problem.outside_code(problem.baseline):
        return True
    if problem.calling.is_timed:
        yield Remember(REPEATABLE, {REPEATABLE: np.array(False)}, derived=False)
    if (known := (yield Remember(REPEATABLE, derived=False))) is None:
        estimator = measurer.plan.usual_estimator
        usual = Blocks(problem.baseline, RANK, estimator, 1, problem.block_size, problem)
        latest = measurer.latest.get(problem.baseline.digest, usual)
        blocks = replace(latest, count=min(latest.count, REPEATED_BLOCKS))
        unweighted, _ = yield Measure([blocks])
        stored = unweighted.to_dict("records")
        jobs = [(job_for(blocks, n, measurer.plan), blocks.candidate) for n in range(blocks.count)]
        same = {
            REPEATABLE: np.array(all(map(partial(agree, problem), (yield Probe(jobs)), stored)))
        }
        if not same[REPEATABLE]:
            yield from _refuse_cloned_stream(blocks, measurer.plan)
        known = yield Remember(REPEATABLE, same, derived=False)
    return bool(known[REPEATABLE])


def _refuse_cloned_stream(blocks: Blocks, plan: Plan) -> Steps[None]:
    job = FindClonedStream(job_for(blocks, 0, plan), plan.problem)
    if (yield Probe([(job, blocks.candidate)])) == [True]:
        raise InputError(
            f"{plan.problem.outside_code(blocks.candidate)} draws from a random stream that starts "
            "alike in every process, so the same draws would be counted many times. Make its "
            "generator in each call, from the seed, as in random.Random(seed)."
        )


def stage_for(measurer: Measurer, rivals: Iterable[Candidate]) -> Steps[str]:
    """The stage in which these are ranked.

    Stored blocks serve, unless the time of a call may bear on its score. Then they play in turns,
    on seeds of their own.
    """
    problem = measurer.plan.problem
    if not problem.outside_code(problem.baseline):
        return RANK
    field = short_hash(sorted(rival.digest for rival in rivals))
    first = yield Remember("first-field", {"field": np.array(field)}, derived=False)
    is_usual = first["field"] == field or (yield from is_repeatable(measurer))
    return RANK if is_usual else f"{RANK}-{field[:6]}"
