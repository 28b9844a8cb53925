"""What each change is worth, where the truth is known."""

from functools import partial
from random import Random

import pytest

from benchmarks.memory import MemoryLab
from experiments import config
from experiments.config.plan import Plan
from experiments.core.sections import Measure
from experiments.study.changes import Changes
from experiments.study.course import Course
from experiments.study.explanation import Question, explain
from experiments.study.standing import Gain, Standing
from tests.called import called_plan


def explained(function, start, winner, gain, seed=1, budget=None, **measure):
    plan = called_plan(function, start, None, seed, **measure)
    run = Standing(plan)
    run.work_planned = 1000
    run.chosen = run.enter("winner", plan.problem.candidate({"weights": winner}))
    run.gain = Gain(gain, gain / 2, gain * 2, by_losing=False)
    course, lab = Course(plan, partial(explain, run, Question({}, budget))), MemoryLab(plan)
    while request := course.request:
        course.tell(lab.answer(request))
    return course.standing.explanation, lab


def noise(weights, seed):
    return Random(repr((weights, seed))).gauss(0, 1)


def test_losses_are_found_and_only_the_unclear_play_on():
    def bowl(weights, seed):
        return -6 * weights["big"] - weights["small"] + weights["harmful"] + noise(weights, seed)

    start = dict.fromkeys(["idle", "small", "harmful", "big", "same"], 0)
    winner = dict.fromkeys(start, 1) | {"same": 0}
    found, lab = explained(bowl, start, winner, 6, budget=2000)
    table = found.tables["ablation"]
    assert table["parameter"].tolist() == ["big", "small", "idle", "harmful"]
    assert table["finding"].tolist() == ["matters", "matters", "no loss shown", "better without"]
    assert ((table["loss_low"] < [6, 1, 0, -1]) & (table["loss_high"] > [6, 1, 0, -1])).all()
    assert found.simplest.weights == start | {"big": 1, "small": 1}
    assert len(lab.blocks) < 2000


def test_the_intervals_hold_all_at_once_wherever_they_stop():
    start, misses = dict.fromkeys("abcdefghijkl", 0), 0
    for seed in range(30):
        found, _ = explained(noise, start, dict.fromkeys(start, 1), 5, seed, budget=128)
        table = found.tables["ablation"]
        misses += ((table["loss_low"] > 0) | (table["loss_high"] < 0)).any()
    assert misses <= 2


def test_of_two_changes_that_replace_each_other_one_stays():
    def either(weights, seed):
        return -3 * max(weights["a"], weights["b"]) - weights["c"] + noise(weights, seed)

    found, _ = explained(either, dict.fromkeys("abc", 0), dict.fromkeys("abc", 1), 4)
    assert found.tables["ablation"]["finding"].tolist() == ["matters", *["no loss shown"] * 2]
    assert sorted(found.simplest.weights.values()) == [0, 1, 1]


def test_a_change_is_needed_if_a_call_fails_or_a_limit_breaks_without_it():
    def picky(weights, seed):
        if weights["a"] and not weights["b"]:
            raise ValueError("a needs b")
        return {"score": -weights["a"], "cost": 5 * (weights["a"] - weights["c"]) + 0.5}

    start, winner = dict.fromkeys("abcd", 0), dict.fromkeys("abcd", 1)
    found, _ = explained(picky, start, winner, 1, require={"cost": {"max": 2}})
    findings = found.tables["ablation"].set_index("parameter")["finding"].to_dict()
    assert findings == {"b": "fails", "a": "matters", "c": "breaks a limit", "d": "no loss shown"}
    assert found.simplest.weights == winner | {"d": 0}


def changes_of(problem, **changes):
    problem = config.load({"problem": problem}).plan.problem
    return problem, Changes(Plan(1, problem, Measure(), None), problem.candidate(changes))


def test_many_changes_are_grouped_by_their_stems():
    names = [each.name for each in config.load({}).plan.problem.parameters("**")]
    problem, changes = changes_of({}, weights=dict.fromkeys(names, 0.123))
    tables = ["height", "hollow", "area_width", "area_height", "level_height"]
    assert set(changes.groups) == {"altitude", "dead_factor", *(f"{each}_*" for each in tables)}
    assert "height_decay" in changes.groups["height_*"]
    in_force = problem.weights_in_force
    assert in_force(changes.without(changes.values)) == in_force(problem.baseline)


@pytest.mark.parametrize(
    ("problem", "changes", "expected"),
    [
        ({}, {"weights": {"height_decay": 0.5}}, {"height_decay"}),
        ({}, {"depth": 2, "weights": {"altitude": 3}}, {"depth", "altitude"}),
        ({}, {"evaluator": "dt10", "known_pieces": 2}, {"evaluator", "known_pieces", "depth"}),
        ({"evaluator": "dellacherie"}, {"weights": {"bumpiness": -1}}, {"bumpiness"}),
        ({"game": "connect-four"}, {"depth": 1}, {"depth"}),
        ({"game": "guideline"}, {"beam": 2, "weights": {"holes": -9}}, {"beam", "holes"}),
    ],
)
def test_each_change_can_be_put_back_alone(problem, changes, expected):
    problem, found = changes_of(problem, **changes)
    assert set(found.groups) == expected
    for name in expected:
        assert set(
            Changes(Plan(1, problem, Measure(), None), found.without([name])).groups
        ) == expected - {name}
