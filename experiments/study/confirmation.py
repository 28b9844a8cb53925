"""Tests the leader against the first baseline, on seeds that had no part in choosing the leader.

The test is sequential. A run's folder remembers each test that was begun, since an extended run
may have another leader, and all its tests together must keep to one error rate.
"""

import logging
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from itertools import count, islice

import numpy as np
import pandas as pd

from experiments.config.plan import FEWEST_CONFIRMING_BLOCKS, Allowance, Plan
from experiments.core.findings import BASELINE
from experiments.core.problem import Noise
from experiments.stats import racing, sequential
from experiments.stats.noise import FEWEST_BLOCKS, TAIL, NoiseModel
from experiments.study.measurer import Measurer
from experiments.study.outliers import reach_of_luck
from experiments.study.repeating import is_repeatable
from experiments.study.requests import Blocks, Remember, Steps
from experiments.study.standing import Confirmation, Gain, Standing

log = logging.getLogger(__name__)

CONFIRM = "confirm"
_SMALLEST_BLOCKS = 32  # in a block of the confirmation, so that its fixed costs stay small
_MOST_BLOCKS = 512  # into which the planned work is cut, if they are shorter than usual
_QUOTABLE = 0.5  # a gain is known well enough when at least this share of it is proven
_HOPELESS = 2  # a look with half of the blocks that it needs has less than an even chance
_MOST_LOOKS = 48  # far more than any run can afford
_NOT_REPEATABLE = (
    "{} is not repeatable: the same seed gave another result. The verdict holds, but candidates "
    "share less of their luck, so a gain takes longer to prove, and no rerun will match this one."
)


@dataclass(frozen=True)
class Test:
    """What is fixed before a leader's first fresh block."""

    leader: str  # its digest and its estimator
    stage: str
    size: int  # of a block
    first: int  # blocks, at the first look
    planned: int
    risk: float  # 0 if the baseline leads, and is only measured

    def remembered(self, number: int) -> Remember:
        arrays = {name: np.array(value) for name, value in asdict(self).items()}
        return Remember(f"test-{number}", arrays, derived=False)


def confirm(measurer: Measurer, standing: Standing) -> Steps[Standing]:
    standing = standing.without(measurer.failures)
    whole = standing.whole()
    plan = measurer.plan = whole.plan
    if not (yield from is_repeatable(measurer)):
        note = _NOT_REPEATABLE.format(plan.problem.outside_code(plan.problem.baseline))
        standing = replace(standing, notes=(*standing.notes, note))
    if not (allowance := plan.confirm_work(standing.needed)).most:
        return standing
    while True:  # until a leader does not fail
        if confirmation := (yield from _confirm_leader(measurer, standing.whole(), allowance)):
            return replace(standing, confirmation=confirmation)
        standing = standing.without(measurer.failures)


def likely_start(measurer: Measurer, finalists: list[Blocks]) -> list[Blocks]:
    """The first look of a first test, for idle workers. Users' code must wait, to take turns."""
    plan = measurer.plan
    work = 0 if plan.then or plan.before else plan.confirm_work().planned
    if not work or any(plan.problem.outside_code(each.candidate) for each in finalists):
        return []
    size = _block_size(plan, [each.estimator for each in finalists], work)
    return [replace(each, stage=CONFIRM, count=FEWEST_BLOCKS, size=size) for each in finalists]


def _confirm_leader(
    measurer: Measurer, whole: Standing, allowance: Allowance
) -> Steps[Confirmation | None]:
    plan, leader = whole.plan, whole.leader or BASELINE
    finalists = {name: whole.players[name] for name in (BASELINE, leader)}
    reach = yield from reach_of_luck(measurer, whole)
    estimators = yield from measurer.estimators(list(finalists.values()))
    size = _block_size(plan, estimators, allowance.planned)
    first = max(math.ceil(measurer.noise.fewest / size), FEWEST_BLOCKS)
    name = f"{finalists[leader].digest} {estimators[-1]}"
    proposed = Test(name, CONFIRM, size, first, math.ceil(allowance.planned / size), 0.0)
    number, test = yield from _enter(proposed, is_test=leader != BASELINE)
    log.info("To confirm, each finalist plays at most %s.", plan.amount(allowance.most))
    wanted = {
        name: Blocks(candidate, test.stage, estimator, test.planned, test.size, plan.problem)
        for (name, candidate), estimator in zip(finalists.items(), estimators, strict=True)
    }
    if leader == BASELINE:
        blocks = replace(wanted[BASELINE], count=math.ceil(allowance.planned / test.size))
        return Confirmation((yield from measurer.measure({BASELINE: blocks})), TAIL)
    confirmation = yield from _run(measurer, test, wanted, allowance, reach)
    if confirmation and confirmation.gain and confirmation.gain.proven:
        yield Remember(f"proven-{number}", {}, derived=False)
    return confirmation


def _enter(proposed: Test, *, is_test: bool) -> Steps[tuple[int, Test]]:
    """The test that this leader has begun, or else a new one, and its number in the folder.

    Each has seeds of its own, so that both finalists play them at the same time.
    """
    unproven = 0
    for number in count(1):
        stage = CONFIRM if number == 1 else f"{CONFIRM}-{number}"
        risk = sequential.risk_of_test(unproven) if is_test else 0.0
        stored = yield replace(proposed, stage=stage, risk=risk).remembered(number)
        test = Test(**{name: array.item() for name, array in stored.items()})
        if test.leader == proposed.leader:
            break
        if test.risk and (yield Remember(f"proven-{number}", derived=False)) is None:
            unproven += 1
    return number, test


def _run(
    measurer: Measurer, test: Test, wanted: Mapping[str, Blocks], allowance: Allowance, reach: float
) -> Steps[Confirmation | None]:
    """Look until the answer is clear or the allowance is used. None if the leader fails."""
    noise, precision = measurer.noise, measurer.plan.measure.precision
    looks = list(islice(sequential.looks(test.first, test.planned, test.risk), _MOST_LOOKS))
    proven = -math.inf
    for place, look in enumerate(looks):
        work = look.blocks * test.size
        planned = max(look.blocks, math.ceil(allowance.planned / test.size))
        measurer.expect(2 * (planned - (looks[place - 1].blocks if place else 0)) * test.size)
        table = yield from measurer.measure(
            {name: replace(each, count=look.blocks) for name, each in wanted.items()},
            [replace(each, count=planned) for each in wanted.values()],
        )
        if table["dropped"].any():
            return None
        table["reach"] = reach
        estimate, low, high = noise.gains(table[1:], table[:1], look.tail).to_numpy()[0].tolist()
        # The bounds of all looks hold together, so a proof is not lost by playing on.
        proven = max(proven, low) if proven > 0 and not estimate < proven else low
        gain = Gain(estimate, proven, high, bool(table["disqualified"].iloc[1]))
        if gain.by_losing or gain.high < 0 or work >= allowance.most:
            break
        if work < allowance.planned:
            if gain.proven and _is_quotable(noise, table, gain, precision):
                break
        elif (
            gain.proven or gain.gain <= 0 or _shortfall(noise, table, looks[place + 1]) > _HOPELESS
        ):
            break
    more_work = None
    if gain.low <= 0 <= gain.high:
        enough = (each for each in looks[place + 1 :] if _shortfall(noise, table, each) <= 1)
        more_work = next((2 * (each.blocks - look.blocks) * test.size for each in enough), None)
    return Confirmation(table, look.tail, gain, more_work)


def _is_quotable(
    noise: NoiseModel, table: pd.DataFrame, gain: Gain, precision: float | None
) -> bool:
    if precision:
        return bool(racing.precise(table, noise, precision).all())
    return gain.low >= _QUOTABLE * gain.gain


def _shortfall(noise: NoiseModel, table: pd.DataFrame, look: sequential.Look) -> float:
    """What a look would need if the gap is as it seems, as a multiple of what it has."""
    return noise.growth_to_settle(table, look.tail) * int(table["blocks"].max()) / look.blocks


def _block_size(plan: Plan, estimators: list[str], work: int) -> int:
    """Shorter than usual, so that the test can stop early, unless the config sets the size."""
    problem = plan.problem
    if plan.measure.block_size is not None:
        return problem.block_size
    least = max(problem.smallest_block(estimator) for estimator in estimators)
    size = min(max(_SMALLEST_BLOCKS * least, work // _MOST_BLOCKS), problem.block_size)
    if any(problem.metric.estimators[estimator] is Noise.FLOW for estimator in estimators):
        size = problem.block_size  # splitting spends the start of a block on learning its weights
    size = min(size, work // FEWEST_CONFIRMING_BLOCKS)
    return problem.block_size if size == problem.block_size else max(size // least, 1) * least
