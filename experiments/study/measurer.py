"""A study's side of the lab: from named requests to tables of estimates."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from experiments.config.plan import Plan
from experiments.core.findings import BASELINE
from experiments.core.problem import Candidate
from experiments.stats.comparisons import loses_far_more
from experiments.stats.estimates import summarise
from experiments.study.lab import Lab, Request
from experiments.study.standing import Standing
from experiments.study.tabulation import draw_up

PILOT, RANK, CONFIRM = "pilot", "rank", "confirm"


class Measurer:
    def __init__(self, plan: Plan, lab: Lab) -> None:
        self.plan = plan
        self.lab = lab
        self.metric = plan.problem.metric
        self.pieces = 0  # in all the blocks asked for so far, each counted once
        self._counted: dict[tuple[str, str, str], int] = {}

    def pilots(self, candidates: Sequence[Candidate]) -> list[Request]:
        """The blocks that `estimators` needs."""
        if self.plan.pilot is None:
            return []
        return [Request(candidate, PILOT, self.plan.pilot, range(1)) for candidate in candidates]

    def estimators(self, candidates: Sequence[Candidate]) -> list[str]:
        """Chosen from blocks that enter no score, so that the choice cannot bias one."""
        problem = self.plan.problem
        if self.plan.estimator != "auto":
            return [self.plan.estimator] * len(candidates)
        if self.plan.pilot is None:
            return [problem.choose_estimator({})] * len(candidates)
        sums = self.blocks(self.pilots(candidates)).drop(columns=["request", "number"])
        names = list(sums.columns)
        return [problem.choose_estimator(dict(zip(names, row, strict=True))) for row in sums.values]

    def blocks(self, requests: Sequence[Request], ahead: Sequence[Request] = ()) -> pd.DataFrame:
        """The blocks of requests whose numbers start from 0."""
        blocks = self.lab.measure(requests, ahead)
        counted = np.zeros(len(requests))
        for position, request in enumerate(requests):
            key = (request.candidate.digest, request.stage, request.estimator)
            counted[position] = before = self._counted.get(key, 0)
            self._counted[key] = max(before, len(request.numbers))
        new = blocks["number"].to_numpy() >= counted[blocks["request"].to_numpy(np.intp)]
        self.pieces += round(blocks["pieces"].to_numpy()[new].sum())
        return blocks

    def tabulate(self, requests: Mapping[str, Request], blocks: pd.DataFrame) -> pd.DataFrame:
        """For each name its estimates, `estimator`, `pieces`, `games` and the metric's losses.

        Where losing pays, one that loses far more often than the baseline is `disqualified`.
        """
        estimators = [request.estimator for request in requests.values()]
        noises = [self.metric.estimators[estimator] for estimator in estimators]
        table = summarise(blocks, noises, self.metric).assign(estimator=estimators, dropped=False)
        for column in blocks.columns.intersection(["pieces", "games", self.metric.losses or ""]):
            table[column] = np.bincount(blocks["request"], blocks[column], len(requests))
        # Equal for candidates that score alike in every block, and not merely in total.
        marks = np.sqrt(blocks["number"] + 2) * (blocks[self.metric.numerator] + 1)
        marks /= blocks[self.metric.denominator] + 1
        table["signature"] = np.bincount(blocks["request"], marks, len(requests))
        table = table.set_axis(list(requests))
        table["disqualified"] = False
        if self.metric.losing_pays:  # a race without the baseline is led by the one to beat
            rival = table.loc[[BASELINE]] if BASELINE in requests else table.iloc[:1]
            table["disqualified"] = loses_far_more(table, rival, self.metric)
        return table

    def measure(
        self, requests: Mapping[str, Request], ahead: Sequence[Request] = ()
    ) -> pd.DataFrame:
        return self.tabulate(requests, self.blocks(list(requests.values()), ahead))

    def publish(self, standing: Standing, blocks_left: float) -> None:
        """`blocks_left` leaves out the confirmation, which is added here."""
        blocks_left += 2 * self.plan.confirmation(standing.needed)
        work_left = round(blocks_left * self.plan.problem.block_size)
        self.lab.publish(partial(draw_up, self.plan, standing), standing.leader, work_left)
