"""Plays a design's candidates in doubling rounds, and stops those that need play no more."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from experiments.core.findings import BASELINE
from experiments.core.problem import Candidate
from experiments.search.designs import Design
from experiments.stats import racing
from experiments.stats.noise import FEWEST_BLOCKS
from experiments.study.confirmation import likely_start
from experiments.study.measurer import RANK, Measurer
from experiments.study.repeating import stage_for
from experiments.study.requests import Blocks, Steps
from experiments.study.standing import Standing, leader_entry


@dataclass(frozen=True)
class Round:
    table: pd.DataFrame  # every entrant's estimates so far, best first
    played: int  # the entrants that played in this round
    work_left: int  # if no more of them stop early


def run_design(measurer: Measurer, design: Design, standing: Standing) -> Steps[Standing]:
    players = dict(standing.players)

    def publish(earlier: tuple[pd.DataFrame, ...], work_later: int, latest: Round) -> None:
        nonlocal standing
        leader = str(latest.table.index[0])
        step = {
            "step": len(standing.history) + 1,
            "stage": RANK,
            "candidates": latest.played,
            **measurer.so_far,
            **leader_entry(latest.table, leader, measurer.noise),
        }
        standing = replace(
            standing,
            players=players,
            leader=leader,
            races=(*earlier, latest.table),
            history=(*standing.history, step),
            anchors=design.anchors(players[leader]),
        )
        measurer.publish(standing, latest.work_left + work_later)

    for number in range(design.races):
        entrants = design.ask()
        players |= entrants
        later = sum(design.sizes()[number + 1 :]) * measurer.plan.candidate_budget
        yield from race(measurer, entrants, partial(publish, standing.races, later))
        design.tell(players[str(standing.leader)])
    if measurer.plan.measure.precision:
        blocks = int(standing.races[-1]["blocks"].max())
        return replace(standing, needed=blocks * measurer.plan.problem.block_size)
    return standing


def race(
    measurer: Measurer, entrants: Mapping[str, Candidate], publish: Callable[[Round], None]
) -> Steps[None]:
    plan, noise = measurer.plan, measurer.noise
    precision, size = plan.measure.precision, plan.problem.block_size
    budget = plan.candidate_budget // size
    chosen = yield from measurer.estimators(list(entrants.values()))
    estimators = dict(zip(entrants, chosen, strict=True))
    stage = yield from stage_for(measurer, entrants.values())

    def first(name: str, count: int) -> Blocks:
        return Blocks(entrants[name], stage, estimators[name], count, size, plan.problem)

    played = np.zeros(len(entrants), int)
    dropped = np.zeros(len(entrants), bool)
    playing = ~dropped
    queue = list(entrants)  # those playing, best first
    for blocks in racing.rounds(budget):
        played[playing] = blocks
        wanted = {
            name: first(name, count) for name, count in zip(entrants, played.tolist(), strict=True)
        }
        ahead = [first(name, count) for name, count in _likeliest(queue, blocks, budget)]
        if blocks >= FEWEST_BLOCKS and BASELINE in entrants:
            ahead[:0] = likely_start(measurer, [first(name, 0) for name in (BASELINE, queue[0])])
        table = yield from measurer.measure(wanted, ahead)
        out = (table["dropped"] | table["disqualified"]).to_numpy()
        dropped |= out
        playing &= ~dropped
        if dropped.all():  # the one that outclassed the rest is out, so they race on
            dropped, playing = out.copy(), ~out
        has_seen_enough = blocks >= FEWEST_BLOCKS and blocks * size >= noise.fewest
        if has_seen_enough and blocks < budget and playing.any():
            if plan.measure.racing:
                risk = racing.risk(blocks, len(entrants))
                dropped[~dropped] = racing.outclassed(table[~dropped], noise, risk)
                playing &= ~dropped
            if precision:
                playing[playing] = ~racing.precise(table[playing], noise, precision)
            elif len(entrants) > 1 and playing.sum() == 1:
                playing[:] = False  # the order is settled, and the confirmation measures the winner
        table["playing"], table["dropped"] = playing & (blocks < budget), dropped
        table = noise.ranked(table).sort_values("dropped", kind="stable")
        queue = list(table.index[table["playing"]])
        publish(Round(table, int((played == blocks).sum()), len(queue) * (budget - blocks) * size))
        if not queue:
            return


def _likeliest(queue: Sequence[str], blocks: int, budget: int) -> Iterator[tuple[str, int]]:
    """What later rounds may want of those in `queue`, best first, starting with the surest."""
    if blocks >= FEWEST_BLOCKS:  # this round may drop most, and the best will play on for long
        for doublings in range(1, budget.bit_length()):
            best = queue[: max(len(queue) >> (2 * doublings + 2), 2)]
            yield from ((name, min(blocks << doublings, budget)) for name in best)
    for doublings in (1, 3):
        yield from ((name, min(blocks << doublings, budget)) for name in queue)
