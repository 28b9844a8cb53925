"""A study's side of the lab: from named requests to tables of estimates."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from experiments.config.plan import FEWEST_CONFIRMING_BLOCKS, Plan
from experiments.core.findings import BASELINE
from experiments.core.problem import Candidate, Problem
from experiments.stats.comparisons import loses_far_more
from experiments.stats.estimates import summarise
from experiments.study.lab import Lab, Request
from experiments.study.standing import Standing
from experiments.study.tabulation import draw_up

PILOT, RANK, CONFIRM = "pilot", "rank", "confirm"


class Measurer:
    def __init__(self, plan: Plan, lab: Lab) -> None:
        self.plan = self._first = plan  # of the stage in hand, and of the run
        self.lab = lab
        self.metric = plan.problem.metric
        self.pieces = 0
        self.work = (
            0  # in the problem's unit, in all the blocks asked for so far, each counted once
        )
        self._counted: dict[tuple[object, ...], int] = {}

    def request(
        self,
        stage: str,
        estimator: str,
        candidate: Candidate,
        work: int,
        *,
        problem: Problem | None = None,
    ) -> Request:
        """At least so much work. If the plan lets it, a score gets enough blocks for an interval.

        A sample's `problem` is named, and it needs no interval.
        """
        wanted = FEWEST_CONFIRMING_BLOCKS if problem is None else 1
        problem = problem or self.plan.problem
        least = self.plan.smallest_block(problem, estimator)
        blocks = max(math.ceil(work / problem.block_size), min(wanted, work // least))
        size = math.ceil(work / blocks / least) * least
        return Request(candidate, stage, estimator, range(blocks), size, problem)

    def confirming(self, finalists: Iterable[Request], needed: int | None = None) -> list[Request]:
        """What the confirmation will ask for, if that can be told yet."""
        plan = self._first
        if plan.then or plan.auto_budget or not (work := plan.confirm_work(needed)):
            return []
        return [self.request(CONFIRM, each.estimator, each.candidate, work) for each in finalists]

    def pilots(self, candidates: Sequence[Candidate]) -> list[Request]:
        """The blocks that `estimators` needs."""
        if self.plan.pilot is None:
            return []
        pilot, problem = self.plan.pilot, self.plan.problem
        return [
            Request(each, PILOT, pilot, range(1), problem.block_size, problem)
            for each in candidates
        ]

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
            key = (request.candidate.digest, request.stage, request.estimator, request.size)
            counted[position] = before = self._counted.get(key, 0)
            self._counted[key] = max(before, len(request.numbers))
        new = blocks["number"].to_numpy() >= counted[blocks["request"].to_numpy(np.intp)]
        self.pieces += round(blocks["pieces"].to_numpy()[new].sum())
        self.work += round(blocks[self.plan.problem.unit].to_numpy()[new].sum())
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

    def publish(self, standing: Standing, work_left: int) -> None:
        """`work_left` is that of this stage. Later ones and the confirmation are added here."""
        work_left += sum(stage.search_work for stage in standing.plan.stages[1:])
        work_left += 2 * self._first.confirm_work(None if standing.plan.then else standing.needed)
        leader = standing.name_in_run(standing.leader or BASELINE) if standing.begun else None
        self.lab.publish(partial(draw_up, standing), leader, work_left)
