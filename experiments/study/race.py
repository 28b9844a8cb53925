"""Plays a design's candidates in doubling rounds, and stops those that need play no more."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from experiments.core.findings import BASELINE
from experiments.core.problem import Candidate
from experiments.search.designs import Design
from experiments.stats import racing
from experiments.stats.estimates import FEWEST_BLOCKS
from experiments.study.lab import Request
from experiments.study.measurer import CONFIRM, RANK, Measurer
from experiments.study.standing import Standing, leader_entry


@dataclass(frozen=True)
class Round:
    table: pd.DataFrame  # every entrant's estimates so far, best first
    played: int  # the entrants that played in this round
    blocks_left: int  # if no more of them stop early


def run_design(measurer: Measurer, design: Design, standing: Standing) -> Standing:
    players = dict(standing.players)
    for number in range(design.races):
        entrants = design.ask()
        players |= entrants
        earlier = standing.races
        later = sum(design.sizes()[number + 1 :]) * measurer.plan.budget
        for latest in race(measurer, entrants):
            leader = str(latest.table.index[0])
            step = {
                "step": len(standing.history) + 1,
                "stage": RANK,
                "candidates": latest.played,
                "pieces": measurer.pieces,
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
            measurer.publish(standing, latest.blocks_left + later)
        design.tell(leader)
    if measurer.plan.measure.precision:
        return replace(standing, needed=int(standing.races[-1]["blocks"].max()))
    return standing


def race(measurer: Measurer, entrants: Mapping[str, Candidate]) -> Iterator[Round]:
    plan, metric = measurer.plan, measurer.metric
    precision = plan.measure.precision
    estimators = dict(zip(entrants, measurer.estimators(list(entrants.values())), strict=True))

    def request(name: str, numbers: range, stage: str = RANK) -> Request:
        return Request(entrants[name], stage, estimators[name], numbers)

    played = np.zeros(len(entrants), int)
    dropped = np.zeros(len(entrants), bool)
    playing = ~dropped
    queue = list(entrants)  # those playing, best first
    for blocks in racing.rounds(plan.budget):
        played[playing] = blocks
        # Idle workers take first what is surest to be wanted.
        confirming = range(plan.confirmation(blocks if precision else None))
        next_round = range(blocks, min(2 * blocks, plan.budget))
        beyond = range(next_round.stop, min(8 * blocks, plan.budget))
        ahead = [
            *(request(name, next_round) for name in queue if next_round),
            *(request(name, confirming, CONFIRM) for name in {BASELINE} & entrants.keys()),
            *(request(name, beyond) for name in queue if beyond),
            request(queue[0], confirming, CONFIRM),
        ]
        requests = {
            name: request(name, range(count)) for name, count in zip(entrants, played, strict=True)
        }
        table = measurer.measure(requests, [wanted for wanted in ahead if wanted.numbers])

        dropped |= table["disqualified"].to_numpy()
        playing &= ~dropped
        if FEWEST_BLOCKS <= blocks < plan.budget:
            if plan.measure.racing:
                risk = racing.risk(blocks, len(entrants))
                dropped[~dropped] = racing.outclassed(table[~dropped], metric, risk)
                playing &= ~dropped
            if precision:
                playing[playing] = ~racing.precise(table[playing], metric, precision)
            elif len(entrants) > 1 and playing.sum() == 1:
                playing[:] = False  # the order is settled, and the confirmation measures the winner

        table["playing"], table["dropped"] = playing & (blocks < plan.budget), dropped
        table = racing.ranked(table, metric).sort_values("dropped", kind="stable")
        queue = list(table.index[table["playing"]])
        yield Round(table, int((played == blocks).sum()), len(queue) * (plan.budget - blocks))
        if not queue:
            return
