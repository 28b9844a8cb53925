"""Conducts a study in this process, with no folder and no workers."""

import math
from typing import Any

import pandas as pd

from experiments.config.plan import Plan
from experiments.core.chains import Chain
from experiments.core.files import short_hash
from experiments.core.findings import Findings
from experiments.core.problem import Arrays, Sums
from experiments.core.seeds import draw_seed
from experiments.store.arrays import Checkpoint
from experiments.study.course import Course
from experiments.study.repeating import job_for
from experiments.study.requests import Blocks, Fit, Measure, Probe, Remember, Request, Spare


class MemoryLab:
    """It keeps what it has played, so a second study with it is an extension of the first."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.blocks: dict[tuple[object, ...], Sums] = {}
        self.arrays: dict[str, Arrays] = {}
        self.chains: dict[str, Checkpoint] = {}

    def answer(self, request: Request) -> Any:
        match request:
            case Measure(wanted):
                self._causes: dict[int, str] = {}
                return self.measure(list(wanted)), self._causes
            case Fit(fits):
                return [self._fit(chain, stage) for chain, stage in fits]
            case Probe(jobs):
                return [job.run(self.plan.problem, candidate) for job, candidate in jobs]
            case Remember(name, arrays):
                if arrays is not None:
                    self.arrays.setdefault(name, arrays)
                return self.arrays.get(name)
            case Spare():
                return math.inf, math.inf

    def measure(self, wanted: list[Blocks]) -> pd.DataFrame:
        rows = []
        for position, blocks in enumerate(wanted):
            try:
                for number in range(blocks.count):
                    rows.append(
                        {"request": position, "number": number, **self._block(blocks, number)}
                    )
            except ValueError as error:
                if not self.plan.problem.outside_code(blocks.candidate):
                    raise
                self._causes[position] = str(error)
        metric = self.plan.problem.metric
        columns = ["request", "number", metric.numerator, metric.denominator]
        return pd.DataFrame(rows) if rows else pd.DataFrame(columns=columns, dtype=int)

    def play(self, blocks: Blocks, number: int) -> Sums:
        return job_for(blocks, number, self.plan).run(self.plan.problem, blocks.candidate).sums

    def _block(self, blocks: Blocks, number: int) -> Sums:
        series = blocks.candidate.digest, blocks.stage, blocks.estimator, blocks.size
        key: tuple[object, ...] = (*series, number)
        if blocks.problem.game != self.plan.problem.game:
            key += (repr(blocks.problem.game),)
        if key not in self.blocks:
            self.blocks[key] = self.play(blocks, number)
        return self.blocks[key]

    def _fit(self, chain: Chain, stage: str) -> Checkpoint:
        key = short_hash(*chain.identity, stage)
        state, curve = self.chains.get(key, Checkpoint())
        while chain.steps_left(curve):
            jobs = chain.jobs(state, len(curve), draw_seed(self.plan.seed, stage, len(curve)))
            results = [job.run(self.plan.problem, candidate) for job, candidate in jobs]
            state, sums = chain.join(state, len(curve), results)
            curve = [*curve, sums]
        self.chains[key] = Checkpoint(state, curve)
        return self.chains[key]


def conduct(plan: Plan, lab: MemoryLab | None = None) -> Findings:
    course, lab = Course(plan), lab or MemoryLab(plan)
    while request := course.request:
        course.tell(lab.answer(request))
    return course.findings()
