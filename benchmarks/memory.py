"""Conducts a study in this process, with no folder and no workers."""

from typing import Any

import pandas as pd

from experiments.config.plan import Plan
from experiments.core.findings import Findings
from experiments.core.jobs import draw_seed
from experiments.core.problem import Arrays, Fitter, Sums
from experiments.study.course import Course
from experiments.study.repeating import job_for
from experiments.study.requests import Blocks, Fit, Measure, Probe, Remember, Request


class MemoryLab:
    """It keeps what it has played, so a second study with it is an extension of the first."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.blocks: dict[tuple[object, ...], Sums] = {}
        self.arrays: dict[str, Arrays] = {}

    def answer(self, request: Request) -> Any:
        match request:
            case Measure(wanted):
                return self.measure(list(wanted)), {}
            case Fit(fits):
                return [self._fit(fitter, stage) for fitter, stage in fits]
            case Probe(jobs):
                return [job.run(self.plan.problem, candidate) for job, candidate in jobs]
            case Remember(name, arrays):
                if arrays is not None:
                    self.arrays.setdefault(name, arrays)
                return self.arrays.get(name)

    def measure(self, wanted: list[Blocks]) -> pd.DataFrame:
        return pd.DataFrame(
            {"request": position, "number": number, **self._block(blocks, number)}
            for position, blocks in enumerate(wanted)
            for number in range(blocks.count)
        )

    def play(self, blocks: Blocks, number: int) -> Sums:
        return job_for(blocks, number, self.plan).run(self.plan.problem, blocks.candidate).sums

    def _block(self, blocks: Blocks, number: int) -> Sums:
        key = (blocks.candidate.digest, blocks.stage, blocks.estimator, blocks.size, number)
        if key not in self.blocks:
            self.blocks[key] = self.play(blocks, number)
        return self.blocks[key]

    def _fit(self, fitter: Fitter, stage: str) -> tuple[Arrays, list[Sums]]:
        state: Arrays = {}
        curve = []
        for step in range(fitter.steps):
            state, sums = fitter.advance(
                state or None, step, draw_seed(self.plan.seed, stage, step)
            )
            curve.append(sums)
        return state, curve


def conduct(plan: Plan, lab: MemoryLab | None = None) -> Findings:
    course, lab = Course(plan), lab or MemoryLab(plan)
    while request := course.request:
        course.tell(lab.answer(request))
    return course.findings()
