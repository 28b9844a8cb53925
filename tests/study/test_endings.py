"""However a study ends, its verdict claims what was shown and no more, and its progress adds up."""

from dataclasses import replace

import pytest

from benchmarks.calibration.real_scores import plan_of
from benchmarks.memory import MemoryLab, conduct
from experiments.core.problem import Played
from experiments.study.course import Course
from experiments.study.requests import Measure
from tests.toy import toy_plan

CMA = {"method": "cma_es", "parameters": ["a"], "population": 4, "generations": 2}


class Failing(MemoryLab):
    """`fails(x, stage)` says which blocks do."""

    def __init__(self, plan, fails):
        super().__init__(plan)
        self.fails = fails

    def answer(self, request):
        if not isinstance(request, Measure):
            return super().answer(request)
        wanted, causes = list(request.wanted), {}
        for place, each in enumerate(wanted):
            if each.count and self.fails(each.candidate.weights["x"], each.stage):
                wanted[place], causes[place] = replace(each, count=0), "no good"
        return self.measure(wanted), causes


def follow(slope, search, fails=lambda x, stage: False):
    """The findings, and the work that was planned at the last request over what was done."""
    plan = plan_of(lambda x, luck: slope * x + luck.gauss(0, 1), 1, search, games=64)
    course, lab = Course(plan), Failing(plan, fails)
    while course.request:
        course.tell(lab.answer(course.request))
    return course.findings(), course.standing.work_planned / len(lab.blocks)


@pytest.mark.parametrize(
    ("failing", "opening"),
    [
        ((), "Nothing beat the baseline, which on fresh seeds scores"),
        ((1,), "No tested rival beat the baseline, which"),
        ((1, 2), "The baseline on fresh seeds scores"),
    ],
)
def test_nothing_beat_the_baseline_only_if_every_rival_is_shown_to_be_worse(failing, opening):
    found, planned = follow(-3, {"parameters": {"x": [1, 2]}}, lambda x, stage: x in failing)
    assert found.verdict.text.startswith(opening)
    assert (found.verdict.more_work, planned) == (None, 1)


def test_a_baseline_that_leads_by_luck_leaves_the_question_open():
    verdict = follow(-0.25, {"parameters": {"x": [1, 20, 21, 22]}})[0].verdict
    assert verdict.text.startswith("This run cannot tell if anything beats the baseline")
    assert (verdict.leader, verdict.contenders) == ("baseline", ("x=1",))
    assert verdict.more_work > 0


def test_when_the_leader_fails_on_fresh_seeds_the_next_is_tested():
    search = {"parameters": {"x": [1, 2]}}
    found, planned = follow(3, search, lambda x, stage: (x, stage) == (2, "confirm"))
    assert (found.verdict.best, planned) == ("x=1", 1)
    assert found.verdict.text.endswith("'x=2' failed.")


@pytest.mark.parametrize(
    ("score", "opening"),
    [
        (
            lambda a: 100 * (a == 1),
            "The leader, 'tuned', is worse than the baseline: it scores exa",
        ),
        (lambda a: 100, "'tuned' ties with the baseline"),
    ],
)
def test_an_exact_result_that_is_no_better_says_nothing_of_its_samples(score, opening):
    plan = toy_plan(CMA, metric="filled_cells")
    plan.problem.metric = replace(plan.problem.metric, exact=True, higher_is_better=True)
    plan.problem.play = lambda player, *_: Played(
        {"pieces": 1, "cells": score(player.weights["a"])}
    )
    verdict = conduct(plan).verdict
    assert verdict.text.startswith(opening)
    assert (verdict.best, verdict.more_work) == ("baseline", None)


def test_a_stage_whose_start_fails_is_not_put_down_to_another_candidate():
    class Brittle(Failing):
        def answer(self, request):
            self.is_long = any(each.count > 64 for each in getattr(request, "wanted", ()))
            return super().answer(request)

    then = {"parameters": {"x": [1.5]}, "measure": {"games": 128, "racing": False}}
    search = {"parameters": {"x": [1, 2]}, "then": then}
    plan = plan_of(lambda x, luck: x + luck.gauss(0, 0.1), 1, search, games=8)
    found = conduct(plan, lab := Brittle(plan, lambda x, stage: x == 2 and lab.is_long))
    assert found.verdict.best == "x=1.5"
    assert set(found.history["leader"]) == {"x=2", "x=1.5"}
    assert found.responses.query("search == 2")["value"].tolist() == [1.5]
