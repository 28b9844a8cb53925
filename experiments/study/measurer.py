"""A study's side of the lab: from named requests to tables of estimates."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from experiments.config.plan import FEWEST_CONFIRMING_BLOCKS, Plan
from experiments.core.findings import BASELINE
from experiments.core.problem import BAD_LUCK, Candidate, Problem
from experiments.stats.comparisons import loses_far_more
from experiments.stats.estimates import summarise
from experiments.study.lab import Lab, Request
from experiments.study.standing import Standing
from experiments.study.tabulation import draw_up

PILOT, RANK, CONFIRM = "pilot", "rank", "confirm"

REPEATED_BLOCKS = 4  # a win or a loss comes out the same by chance every other time


class Measurer:
    def __init__(self, plan: Plan, lab: Lab) -> None:
        self.plan = self._first = plan  # of the stage in hand, and of the run
        self.lab = lab
        self.metric = plan.problem.metric
        self.failures: dict[str, Mapping[str, Any]] = {}  # by digest: cells of the tables
        # In all the blocks asked for so far, each counted once.
        self._totals = dict.fromkeys(plan.problem.counts, 0)
        self._of_baseline: Request | None = None
        self._counted: dict[tuple[object, ...], int] = {}

    @property
    def work(self) -> int:
        """So far, in the problem's unit."""
        return self._totals[self.plan.problem.unit]

    @property
    def so_far(self) -> dict[str, int]:
        """The history's column of work."""
        column = self.plan.problem.counts[0]
        return {column: self._totals[column]}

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
        blocks = max(math.ceil(work / max(problem.block_size, least)), min(wanted, work // least))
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
        blocks = self.blocks(self.pilots(candidates)).drop(columns="number").set_index("request")
        sums: Mapping[Any, Any] = blocks.to_dict("index")
        return [problem.choose_estimator(sums.get(place, {})) for place in range(len(candidates))]

    def blocks(self, requests: Sequence[Request], ahead: Sequence[Request] = ()) -> pd.DataFrame:
        """The blocks of requests whose numbers start from 0. A candidate that fails has none."""
        if self.failures:
            requests = [replace(r, numbers=range(0)) if self._failed(r) else r for r in requests]
        blocks = self.lab.measure(requests, [each for each in ahead if not self._failed(each)])
        counted = np.zeros(len(requests))
        for position, request in enumerate(requests):
            key = (request.candidate.digest, request.stage, request.estimator, request.size)
            counted[position] = before = self._counted.get(key, 0)
            self._counted[key] = max(before, len(request.numbers))
            if key[:2] == (self._first.problem.baseline.digest, RANK):
                self._of_baseline = request
        new = blocks["number"].to_numpy() >= counted[blocks["request"].to_numpy(np.intp)]
        for column in self._totals.keys() & set(blocks.columns):
            self._totals[column] += round(np.nansum(blocks[column].to_numpy()[new]))
        return self._without_failures(requests, blocks) if "failure" in blocks else blocks

    def tabulate(self, requests: Mapping[str, Request], blocks: pd.DataFrame) -> pd.DataFrame:
        """For each name its estimates, `estimator`, the problem's counts and the metric's losses.

        One that has failed is `dropped`, and its figures are NaN.
        Where losing pays, one that loses far more often than the baseline is `disqualified`.
        """
        if any(failed := [self._failed(request) for request in requests.values()]):
            sound = {name: each for name, each in requests.items() if not self._failed(each)}
            places = np.cumsum(np.logical_not(failed)) - 1
            table = self.tabulate(sound, blocks.assign(request=places[blocks["request"]]))
            table = table.reindex(list(requests)).fillna({"blocks": 0, "disqualified": False})
            return table.assign(dropped=failed).astype({"blocks": int, "disqualified": bool})
        estimators = [request.estimator for request in requests.values()]
        noises = [self.metric.estimators[estimator] for estimator in estimators]
        table = summarise(blocks, noises, self.metric).assign(estimator=estimators, dropped=False)
        table["seeds"] = [f"{request.stage} {request.size}" for request in requests.values()]
        summed = [*self._totals, self.metric.losses or "", BAD_LUCK]
        for column in blocks.columns.intersection(summed):
            table[column] = np.bincount(blocks["request"], blocks[column], len(requests))
        # Equal for candidates that score alike in every block, and not merely in total.
        marks = np.sqrt(blocks["number"] + 2) * (blocks[self.metric.numerator] + 1)
        marks /= blocks[self.metric.denominator] + 1
        table["signature"] = np.bincount(blocks["request"], marks, len(requests))
        table = table.set_axis(list(requests))
        table["disqualified"] = False
        if self.metric.losing_pays and requests:
            # A race without the baseline is led by the one to beat.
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
        self.lab.publish(partial(draw_up, standing, dict(self.failures)), leader, work_left)

    def is_repeatable(self) -> bool:
        """Whether the baseline's first blocks come out the same again, as our own games do."""
        request = self._of_baseline
        if request is None or not request.problem.outside_code(request.candidate):
            return True
        return self.lab.is_repeatable(replace(request, numbers=request.numbers[:REPEATED_BLOCKS]))

    def _failed(self, request: Request) -> bool:
        return request.candidate.digest in self.failures

    def _without_failures(self, requests: Sequence[Request], blocks: pd.DataFrame) -> pd.DataFrame:
        """Take note of the candidates that have failed, and leave all their blocks out."""
        counts = blocks.reindex(columns=[*self._totals]).groupby(blocks["request"]).sum()
        for position, cause in blocks[["request", "failure"]].dropna().to_numpy():
            request = requests[position]
            cells = {**counts.loc[position], "estimator": request.estimator, "failure": cause}
            self.failures.setdefault(request.candidate.digest, cells)
        failed = np.array([self._failed(request) for request in requests])
        return blocks[~failed[blocks["request"]]].drop(columns="failure")
