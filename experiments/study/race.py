"""Plays a design's candidates in doubling rounds, and stops those that need play no more."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from experiments.core.findings import BASELINE
from experiments.core.problem import Candidate
from experiments.search.designs import Design
from experiments.stats import racing
from experiments.stats.estimates import FEWEST_BLOCKS
from experiments.study.lab import Request
from experiments.study.measurer import RANK, Measurer
from experiments.study.standing import Standing, leader_entry


@dataclass(frozen=True)
class Round:
    table: pd.DataFrame  # every entrant's estimates so far, best first
    played: int  # the entrants that played in this round
    work_left: int  # if no more of them stop early


def run_design(measurer: Measurer, design: Design, standing: Standing) -> Standing:
    players = dict(standing.players)
    for number in range(design.races):
        entrants = design.ask()
        players |= entrants
        earlier = standing.races
        later = sum(design.sizes()[number + 1 :]) * measurer.plan.candidate_budget
        for latest in race(measurer, entrants):
            leader = str(latest.table.index[0])
            step = {
                "step": len(standing.history) + 1,
                "stage": RANK,
                "candidates": latest.played,
                **measurer.so_far,
                **leader_entry(latest.table, leader, measurer.metric),
            }
            standing = replace(
                standing,
                players=players,
                leader=leader,
                races=(*earlier, latest.table),
                history=(*standing.history, step),
                anchors=design.anchors(players[leader]),
            )
            measurer.publish(standing, latest.work_left + later)
        design.tell(players[leader])
    if measurer.plan.measure.precision:
        blocks = int(standing.races[-1]["blocks"].max())
        return replace(standing, needed=blocks * measurer.plan.problem.block_size)
    return standing


def race(measurer: Measurer, entrants: Mapping[str, Candidate]) -> Iterator[Round]:
    plan, metric = measurer.plan, measurer.metric
    precision, size = plan.measure.precision, plan.problem.block_size
    budget = plan.candidate_budget // size
    estimators = dict(zip(entrants, measurer.estimators(list(entrants.values())), strict=True))

    def request(name: str, numbers: range) -> Request:
        return Request(entrants[name], RANK, estimators[name], numbers, size, plan.problem)

    played = np.zeros(len(entrants), int)
    dropped = np.zeros(len(entrants), bool)
    playing = ~dropped
    queue = list(entrants)  # those playing, best first
    for blocks in racing.rounds(budget):
        played[playing] = blocks
        # Idle workers take first what is surest to be wanted.
        confirming = partial(measurer.confirming, needed=blocks * size if precision else None)
        next_round = range(blocks, min(2 * blocks, budget))
        beyond = range(next_round.stop, min(8 * blocks, budget))
        ahead = [
            *(request(name, next_round) for name in queue if next_round),
            *confirming(request(name, next_round) for name in {BASELINE} & entrants.keys()),
            *(request(name, beyond) for name in queue if beyond),
            *confirming([request(queue[0], next_round)]),
        ]
        requests = {
            name: request(name, range(count)) for name, count in zip(entrants, played, strict=True)
        }
        table = measurer.measure(requests, [wanted for wanted in ahead if wanted.numbers])

        out = (table["dropped"] | table["disqualified"]).to_numpy()
        dropped |= out
        playing &= ~dropped
        if dropped.all():  # the one that outclassed the rest is out, so they race on
            dropped, playing = out.copy(), ~out
        if FEWEST_BLOCKS <= blocks < budget and playing.any():
            if plan.measure.racing:
                risk = racing.risk(blocks, len(entrants))
                dropped[~dropped] = racing.outclassed(table[~dropped], metric, risk)
                playing &= ~dropped
            if precision:
                playing[playing] = ~racing.precise(table[playing], metric, precision)
            elif len(entrants) > 1 and playing.sum() == 1:
                playing[:] = False  # the order is settled, and the confirmation measures the winner

        table["playing"], table["dropped"] = playing & (blocks < budget), dropped
        table = racing.ranked(table, metric).sort_values("dropped", kind="stable")
        queue = list(table.index[table["playing"]])
        yield Round(table, int((played == blocks).sum()), len(queue) * (budget - blocks) * size)
        if not queue:
            return
