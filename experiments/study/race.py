"""Plays a design's candidates in doubling rounds, and stops those that need play no more."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, product

import numpy as np

from experiments.core.findings import BASELINE
from experiments.core.instances import CUT
from experiments.core.problem import Candidate
from experiments.search.axes import Axis
from experiments.search.designs import field_of_step
from experiments.stats import sequential
from experiments.stats.noise import FEWEST_BLOCKS, TAIL
from experiments.study.confirmation import likely_start
from experiments.study.measurer import RANK, Measurer
from experiments.study.repeating import stage_for
from experiments.study.requests import Blocks, Steps
from experiments.study.scores import by_merit


def race_each_parameter(measurer: Measurer, axes: Sequence[Axis]) -> Steps[None]:
    """Each race is between the last winner and its changes. A candidate keeps its first name."""
    plan, standing = measurer.plan, measurer.standing
    names = {plan.problem.baseline.digest: BASELINE}
    for step, axis in enumerate(axes, 1):
        winner = standing.stage.anchors[axis.name] = standing.players[standing.leader]
        field = field_of_step(step, plan.problem.starting_from(winner), axis, plan.rules)
        field |= plan.starts if step == 1 else {}
        entrants = {names.setdefault(each.digest, name): each for name, each in field.items()}
        later = sum(len(each.values()) for each in axes[step:]) * plan.candidate_budget
        yield from race(measurer, entrants, later)


def race(measurer: Measurer, field: Mapping[str, Candidate], work_later: int = 0) -> Steps[None]:
    standing, number = measurer.standing, len(measurer.standing.races)
    entrants = {standing.enter(name, candidate): candidate for name, candidate in field.items()}
    plan, noise = measurer.plan, standing.noise
    precision, size = plan.measure.precision, plan.problem.block_size
    budget, has_limits = plan.candidate_budget // size, bool(plan.constraints)
    chosen = yield from measurer.estimators(list(entrants.values()))
    estimators = dict(zip(entrants, chosen, strict=True))
    stage = yield from stage_for(measurer, entrants.values())

    def first(name: str, count: int) -> Blocks:
        return Blocks(entrants[name], stage, estimators[name], count, size, plan.problem)

    played = np.zeros(len(entrants), int)
    dropped = np.zeros(len(entrants), bool)
    playing = ~dropped
    # It takes an SPRT to reject the best challenger, so the baseline has no part in that race.
    is_apart = np.array([*map(plan.problem.is_opponent, entrants.values())]) & bool(plan.sprt)
    queue = list(entrants)  # those playing, best first
    for blocks in sequential.rounds(budget):
        played[playing] = blocks
        wanted = {
            name: first(name, count) for name, count in zip(entrants, played.tolist(), strict=True)
        }
        ahead = [first(name, count) for name, count in _likeliest(queue, blocks, budget)]
        if blocks >= FEWEST_BLOCKS and BASELINE in entrants:
            ahead[:0] = likely_start(measurer, [first(name, 0) for name in (BASELINE, queue[0])])
        table = yield from measurer.measure(wanted, ahead, TAIL)
        out = (table["dropped"] | table["disqualified"]).to_numpy()
        dropped |= out
        if plan.problem.calling.is_timed and blocks >= FEWEST_BLOCKS and plan.measure.racing:
            dropped |= table[CUT].to_numpy() == blocks  # no rare outcome could make up for that
        playing &= ~dropped
        if dropped.all():  # the one that outclassed the rest is out, so they race on
            dropped, playing = out.copy(), ~out
        has_seen_enough = blocks >= FEWEST_BLOCKS and blocks * size >= noise.metric.fewest
        if has_seen_enough and blocks < budget and playing.any():
            if plan.measure.racing:
                risk = sequential.risk_of_round(blocks, len(entrants))
                sure = (yield from measurer.measure(wanted, tail=risk)) if has_limits else table
                dropped |= sure["breaks"].to_numpy()
                rivals = ~dropped & ~is_apart
                dropped[rivals] = sequential.outclassed(sure[rivals], noise, risk)
                playing &= ~dropped
            playing &= ~is_apart
            if precision:
                playing[playing] = ~sequential.precise(table[playing], noise, precision)
            elif len(entrants) > 1 and playing.sum() == 1:
                playing[:] = False  # the order is settled, and the confirmation measures the winner
        table["playing"], table["dropped"] = playing & (blocks < budget), dropped
        table = by_merit(table, noise).sort_values("dropped", kind="stable")
        queue = list(table.index[table["playing"]])
        step = {"step": len(standing.stage.history) + 1, "stage": RANK, **measurer.so_far}
        step["candidates"] = int((played == blocks).sum())
        standing.record(number, table, str(table.index[0]), step)
        measurer.publish(len(queue) * (budget - blocks) * size + work_later)
        if not queue:
            break
    whole = yield from measurer.measure(wanted)  # in every round, workers would wait for it
    standing.races[number] = table.join(whole[whole.columns.difference(table.columns, sort=False)])
    if precision:
        standing.stage.needed = int(table["blocks"].max()) * size


def _likeliest(queue: Sequence[str], blocks: int, budget: int) -> Iterator[tuple[str, int]]:
    """What later rounds may want of those in `queue`, best first, starting with the surest."""
    if blocks < FEWEST_BLOCKS:  # all go on
        yield from ((name, min(2 * blocks, budget)) for name in queue)
    # About a quarter survive a round, so a place four times as far down is worth one round less.
    ends = [0, *(2 << 2 * power for power in range(len(queue).bit_length() // 2 + 1))]
    groups = [queue[start:end] for start, end in pairwise(ends)]
    rounds = range(1, (budget // blocks).bit_length() + 1)
    for place, later in sorted(product(range(len(groups)), rounds), key=sum):
        yield from ((name, min(blocks << later, budget)) for name in groups[place])
