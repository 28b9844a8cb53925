"""Tests the leader against the first baseline, on seeds that had no part in choosing the leader.

The test is sequential. A run's folder remembers each test that was begun, since an extended run
may have another leader, and all its tests together must keep to one error rate.
"""

import logging
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from itertools import count, islice, zip_longest

import numpy as np
import pandas as pd

from experiments.config.plan import FEWEST_CONFIRMING_BLOCKS, Allowance, Plan
from experiments.core.abilities import smallest_block
from experiments.core.findings import BASELINE
from experiments.core.pairs import PENTANOMIAL
from experiments.core.problem import Candidate
from experiments.core.sections import SprtSettings
from experiments.stats import samples, sequential
from experiments.stats.noise import FEWEST_BLOCKS, TAIL, Floats, NoiseModel
from experiments.study.measurer import Measurer
from experiments.study.outliers import reach_of_luck
from experiments.study.repeating import is_repeatable
from experiments.study.requests import Blocks, Remember, Steps
from experiments.study.scores import UNLIMITED, by_merit, columns_of
from experiments.study.sprt import run_sprt
from experiments.study.standing import Gain, Standing

log = logging.getLogger(__name__)

CONFIRM = "confirm"
_SMALLEST_BLOCKS = 32  # in a block of the confirmation, so that its fixed costs stay small
_MOST_BLOCKS = 512  # into which the planned work is cut, if they are shorter than usual
_QUOTABLE = 0.7  # a gain is known well enough when at least this share of it is proven
_HOPELESS = 2  # a look with half of the blocks that it needs has less than an even chance
_LITTLE_NOISE = 0.15  # as a share of the variance among instances
_MOST_LOOKS = 48  # far more than any run can afford
_NOT_REPEATABLE = (
    "{} is not repeatable: the same seed gave another result. The verdict holds, but candidates "
    "share less of their luck, so a gain takes longer to prove, and no rerun will match this one."
)

Outcome = tuple[pd.DataFrame, Gain]  # with the finalists' intervals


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


def confirm(measurer: Measurer, allowance: Allowance) -> Steps[None]:
    standing = measurer.standing
    plan = measurer.plan = standing.plan
    if not ((yield from is_repeatable(measurer)) or plan.problem.calling.is_timed):
        code = plan.problem.outside_code(plan.problem.baseline)
        standing.notes.append(_NOT_REPEATABLE.format(code))
    if plan.problem.metric.exact and standing.leader != BASELINE:  # which needs no fresh seeds
        standing.gain = _gain(standing.noise, standing.raced.loc[[BASELINE, standing.leader]], TAIL)
    while allowance.most and standing.confirmed is None:  # until a leader does not fail
        if plan.stages[-1].sprt:
            standing.chosen = _challenger(standing)
        yield from _confirm_leader(measurer, allowance)


def likely_start(measurer: Measurer, finalists: list[Blocks]) -> list[Blocks]:
    """The first looks of a first test, for idle workers. Users' code must wait, to take turns."""
    plan = measurer.plan
    work = 0 if plan.then or plan.before or plan.sprt else plan.confirm_work().planned
    if not work or any(plan.problem.outside_code(each.candidate) for each in finalists):
        return []
    size = _block_size(plan, [each.estimator for each in finalists], work)
    count = min(4 * FEWEST_BLOCKS, math.ceil(work / size))
    return [replace(each, stage=CONFIRM, count=count, size=size) for each in finalists]


def compare(
    measurer: Measurer, finalists: Mapping[str, Candidate], stage: str, allowance: Allowance
) -> Steps[Outcome | None]:
    """A test with an error rate of its own, of the second against the first. None if one fails."""
    test, estimators = yield from _propose(measurer, finalists, allowance)
    test = replace(test, stage=stage, risk=TAIL)
    wanted = _wanted(measurer.plan, finalists, estimators, test, allowance)
    return (yield from _run(measurer, test, wanted, allowance, 0.0))


def _challenger(standing: Standing) -> str:
    """The leader, or else the best that is not the baseline's twin: only an SPRT may reject it."""
    names = standing.leader, *by_merit(standing.raced, standing.noise).index
    problem, players = standing.plan.problem, standing.players
    return next((name for name in names if not problem.is_opponent(players[name])), BASELINE)


def _confirm_leader(measurer: Measurer, allowance: Allowance) -> Steps[None]:
    standing, plan, leader = measurer.standing, measurer.plan, measurer.standing.leader
    finalists = {name: standing.players[name] for name in (BASELINE, leader)}
    reach = yield from reach_of_luck(measurer)
    proposed, estimators = yield from _propose(measurer, finalists, allowance)
    if sprt := plan.stages[-1].sprt:  # it may stop after any block
        size = plan.problem.block_size
        proposed = replace(proposed, leader=f"{proposed.leader} sprt", size=size)
    number, test = yield from _enter(proposed, is_test=leader != BASELINE)
    log.info("To confirm, each finalist plays at most %s.", plan.amount(allowance.most))
    wanted = _wanted(plan, finalists, estimators, test, allowance)
    if leader == BASELINE:
        measurer.expect(wanted[BASELINE].work * (plan.finalists - 1))
        standing.confirmed = _intervals(measurer, (yield from measurer.measure(wanted)), TAIL)
        return
    if not sprt:
        outcome = yield from _run(measurer, test, wanted, allowance, reach)
    else:
        outcome = yield from _run_sprt(measurer, wanted, sprt, allowance.most)
    if outcome:
        standing.confirmed, standing.gain = outcome
        if standing.gain.proven:
            yield Remember(f"proven-{number}", {}, derived=False)


def _run_sprt(
    measurer: Measurer, wanted: dict[str, Blocks], settings: SprtSettings, most: int
) -> Steps[Outcome | None]:
    if not (stop := (yield from run_sprt(measurer, wanted, settings, most))):
        return None
    table, state = stop
    gain = _gain(measurer.noise, table, TAIL)._replace(sprt=state)
    return _intervals(measurer, table, TAIL), gain


def _propose(
    measurer: Measurer, finalists: Mapping[str, Candidate], allowance: Allowance
) -> Steps[tuple[Test, list[str]]]:
    """With the finalists' estimators."""
    plan, players = measurer.plan, list(finalists.values())
    estimators = yield from measurer.estimators(players)
    size = _block_size(plan, estimators, allowance.planned)
    first = sequential.first_look(plan.problem.metric, size)
    name, planned = f"{players[-1].digest} {estimators[-1]}", math.ceil(allowance.planned / size)
    instances = plan.problem.calling.instances
    if (pool := len(instances.pool(is_test=True))) < first:
        first += -first % pool
    name += f" {planned}" * bool(instances.tests)  # such a test cannot be made longer
    return Test(name, CONFIRM, size, first, planned, 0.0), estimators


def _wanted(
    plan: Plan,
    finalists: Mapping[str, Candidate],
    estimators: list[str],
    test: Test,
    allowance: Allowance,
) -> dict[str, Blocks]:
    planned = math.ceil(allowance.planned / test.size)  # an extension may plan another length
    return {
        name: Blocks(player, test.stage, estimator, planned, test.size, plan.problem, is_test=True)
        for (name, player), estimator in zip(finalists.items(), estimators, strict=True)
    }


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
) -> Steps[Outcome | None]:
    """Look until the answer is clear, or the next look would take more than is allowed."""
    noise, planned = measurer.noise, wanted[BASELINE].count
    work = measurer.plan.finalists * test.size  # of a block of each
    most, precision = planned * allowance.most // allowance.planned, measurer.plan.measure.precision
    # Test instances limit what can be known, so no risk is kept for going on beyond the plan.
    on_unseen = bool(measurer.plan.problem.calling.instances.tests)
    schedule = sequential.looks_up_to if on_unseen else sequential.looks
    looks = list(islice(schedule(test.first, test.planned, test.risk), _MOST_LOOKS))
    proven, played, gaps = -math.inf, 0, np.empty(0)
    for look, following in zip_longest(looks, looks[1:]):
        measurer.expect((max(look.blocks, planned) - played) * work)
        so_far = {name: replace(each, count=look.blocks) for name, each in wanted.items()}
        # A false winner may come of a false gain, or of a limit that the baseline seems to break.
        tail, played = look.tail / (1 + len(measurer.plan.constraints)), look.blocks
        table = yield from measurer.measure(so_far, [*wanted.values()], tail)
        if table["dropped"].any():
            return None
        table["reach"] = reach * table["blocks"].max() / played  # where a value is many calls
        if on_unseen:
            table["reach"] = table["reach"].clip(lower=samples.reach_of_sign(*table["values"]))
            earlier, gaps = gaps, np.subtract(*table["values"])
            if following and _are_settled(earlier, gaps):  # so this is the last look
                tail, following = tail * looks[-1].tail / look.tail, None
                table = (yield from measurer.measure(so_far, tail=tail)).assign(
                    reach=table["reach"]
                )
        gain = _gain(noise, table, tail)
        # The bounds of all looks hold together, so a proof is not lost by playing on.
        proven = max(proven, gain.low) if proven > 0 and not gain.gain < proven else gain.low
        gain = gain._replace(low=proven)
        needs_gain = not table["excess"].iloc[0]
        is_out = gain.by_losing or table["breaks"].iloc[1] or (gain.high < 0 and needs_gain)
        if is_out or not following or following.blocks > most:
            break
        if played < planned:
            if gain.proven and (gain.low <= 0 or _is_quotable(noise, table, gain, precision)):
                break
        elif gain.proven or (needs_gain and _is_hopeless(noise, table, gain, following, played)):
            break
    if gain.low <= 0 <= gain.high and not (is_out or gain.proven or on_unseen):
        later = (each for each in looks if each.blocks > played)
        if enough := next((e for e in later if _shortfall(noise, table, e, played) <= 1), None):
            gain = gain._replace(more_work=(enough.blocks - played) * work)
    return _intervals(measurer, table, tail), gain


def _are_settled(earlier: Floats, gaps: Floats) -> bool:
    """Whether instances differ by so much more than their noise that further calls would not help.

    This stops a test where its spread looks large, which errs on the safe side.
    """
    if len(gaps) != len(earlier):
        return False
    return bool(np.mean((gaps - earlier) ** 2) <= _LITTLE_NOISE * gaps.var())


def _gain(noise: NoiseModel, table: pd.DataFrame, tail: float) -> Gain:
    """Of the leader, in a table of the baseline and it."""
    gain, low, high = noise.gains(table[1:], table[:1], tail).to_numpy()[0].tolist()
    baseline, leader = table[["disqualified", "meets", "breaks"]].to_dict("records")
    return Gain(gain, low, high, leader["disqualified"], leader["meets"], baseline["breaks"])


def _intervals(measurer: Measurer, table: pd.DataFrame, tail: float) -> pd.DataFrame:
    limited = (name for each in measurer.plan.constraints for name in columns_of(each.metric))
    kept = dict.fromkeys(["heavy_tail", "denominator", *UNLIMITED, *limited])
    kept |= dict.fromkeys(table.columns.intersection(PENTANOMIAL))
    return measurer.noise.intervals(table, tail).join(table[list(kept)])


def _is_hopeless(
    noise: NoiseModel, table: pd.DataFrame, gain: Gain, following: sequential.Look, played: int
) -> bool:
    return gain.gain <= 0 or _shortfall(noise, table, following, played) > _HOPELESS


def _is_quotable(
    noise: NoiseModel, table: pd.DataFrame, gain: Gain, precision: float | None
) -> bool:
    if precision:
        return bool(sequential.precise(table, noise, precision).all())
    return gain.low >= _QUOTABLE * gain.gain


def _shortfall(noise: NoiseModel, table: pd.DataFrame, look: sequential.Look, played: int) -> float:
    """What a look would need if the gap is as it seems, as a multiple of what it has."""
    return noise.growth_to_settle(table, look.tail) * played / look.blocks


def _block_size(plan: Plan, estimators: list[str], work: int) -> int:
    """Shorter than usual, so that the test can stop early, unless the config sets the size."""
    problem = plan.problem
    if plan.measure.block_size is not None:
        return problem.block_size
    least = max(smallest_block(problem, estimator) for estimator in estimators)
    size = min(max(_SMALLEST_BLOCKS * least, work // _MOST_BLOCKS), plan.largest_block(work))
    size = min(size, work // FEWEST_CONFIRMING_BLOCKS)
    return problem.block_size if size == problem.block_size else max(size // least, 1) * least
