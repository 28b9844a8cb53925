"""`when`, `allowed`, `multiple_of` and further starts."""

import random
import shutil

import pytest

import experiments
from benchmarks.memory import conduct
from experiments import config
from experiments.config.keywords import config_of
from tests.called import called_plan
from tetrisai.errors import InputError

START = {"restarts": "none", "interval": 100, "jitter": 0.0}
SPACE = {
    "restarts": ["none", "luby"],
    "interval": {"choices": [10, 100, 1000], "when": {"restarts": "luby"}},
    "jitter": {"min": 0, "max": 0.3, "multiple_of": 0.1, "when": {"interval": {"max": 100}}},
}
UNIT = {"min": 0, "max": 1}


def field(**search):
    plan = called_plan(abs, START, {"parameters": SPACE, **search})
    assert plan.count == len(plan.candidates)
    return {name: tuple(each.weights.values()) for name, each in plan.candidates.items()}


def tuned(loss, baseline, budget=400, **search):
    played = []

    def function(weights, seed):
        played.append(weights)
        return loss(weights) + random.Random(seed).gauss(0, 0.01)

    found = conduct(called_plan(function, baseline, {"budget": budget, **search}))
    return found.players[found.verdict.best].weights, played, found


def test_a_grid_has_each_candidate_that_differs_once():
    found = field(method="grid")
    jittered = [("luby", n, jitter) for n in (10, 100) for jitter in (0, 0.1, 0.2, 0.3)]
    assert list(found.values()) == [("none", 100, 0), *jittered, ("luby", 1000, 0)]
    assert list(found)[-1] == "restarts=luby, interval=1000"


@pytest.mark.parametrize("method", ["grid", "sobol"])
def test_a_design_has_its_starts_and_only_what_is_allowed(method):
    start = [{"restarts": "luby", "interval": 7}, {"interval": 5}]
    found = field(method=method, start=start, allowed=lambda w: w["interval"] != 10)
    assert {interval for _, interval, _ in found.values()} == {7, 100, 1000}
    assert found["start-1"] == ("luby", 7, 0) and "start-2" not in found


def test_auto_keeps_to_conditions_and_multiples():
    def loss(w):
        return 1 if w["restarts"] == "none" else abs(w["interval"] - 320) / 1000 + w["jitter"]

    interval = {"min": 10, "max": 1000, "multiple_of": 20, "when": {"restarts": "luby"}}
    best, played, _ = tuned(loss, START, parameters=SPACE | {"interval": interval})
    assert {(w["interval"], w["jitter"]) for w in played if w["restarts"] == "none"} == {(100, 0)}
    assert all(type(w["interval"]) is int and w["interval"] % 20 == 0 for w in played)
    assert {w["jitter"] for w in played} <= {0, 0.1, 0.2, 0.3}
    assert best["restarts"] == "luby" and abs(best["interval"] - 320) <= 40


@pytest.mark.parametrize(
    ("allowed", "x", "y"),
    [
        (lambda w: w["x"] + w["y"] <= 1, 0.7, 0.3),
        (lambda w: abs(w["x"] - w["y"]) < 0.02, 0.8, 0.8),
    ],
)
def test_auto_finds_the_best_on_the_edge_of_what_is_allowed(allowed, x, y):
    def loss(w):
        return (w["x"] - 1) ** 2 + (w["y"] - 0.6) ** 2

    space = {"x": UNIT, "y": UNIT}
    best, played, found = tuned(loss, {"x": 0.2, "y": 0.2}, parameters=space, allowed=allowed)
    assert all(map(allowed, played)) and "failed" not in set(found.candidates["status"])
    assert loss(best) < loss({"x": x, "y": y}) + 0.01


def test_auto_never_plays_a_forbidden_pair_of_choices():
    def allowed(w):
        return not (w["a"] and w["b"])

    space = dict.fromkeys("ab", (False, True))
    best, played, _ = tuned(
        lambda w: -2 * w["a"] - w["b"],
        dict.fromkeys("ab", False),
        100,
        parameters=space,
        allowed=allowed,
    )
    assert all(map(allowed, played)) and best == {"a": True, "b": False}


def test_an_optimiser_never_plays_what_is_forbidden():
    def function(weights, seed):
        assert weights["x"] <= 0.6
        return -weights["x"]

    search = {"method": "cma_es", "generations": 3, "parameters": {"x": UNIT, "y": UNIT}}
    search["allowed"] = lambda w: w["x"] <= 0.6
    found = conduct(called_plan(function, {"x": 0.5, "y": 0.5}, search, games=2))
    assert set(found.candidates["failure"].dropna()) == {"`allowed` forbids it"}


def test_auto_goes_on_from_the_best_start():
    def loss(w):
        return min(sum((value - 0.9) ** 2 for value in w.values()), 0.2)

    def near(value):
        return dict.fromkeys("abcdef", value)

    space, starts = dict.fromkeys("abcdef", UNIT), [near(0.4), near(0.8)]
    best, played, _ = tuned(loss, near(0.1), parameters=space, start=starts)
    assert all(start in played[:30] for start in starts) and loss(best) < 0.03


def test_a_run_is_copied_in_as_a_start(here, sweep):
    (here / "f.py").write_text("def f(w, seed): return w['x']\ndef ok(w): return w['x'] != 3")
    problem = {"function": "f.py:f", "weights": {"x": 0}}
    sweep(problem, {"parameters": {"x": [7]}}, out="earlier", confirm_games=8)
    search = {"parameters": {"x": [1, 3]}, "start": "earlier", "allowed": "f.py:ok"}
    for _ in range(2):
        run = sweep(problem, search, confirm_games=8)
        shutil.rmtree(here / "earlier", ignore_errors=True)
        assert run.candidates["x"].tolist() == [7, 1, 0]
        assert run.config["search"]["start"] == [{"x": 7}]
    with pytest.raises(InputError, match="the folder of a finished run"):
        sweep(problem, search, out="another")


@pytest.mark.parametrize(
    ("search", "message"),
    [
        ({"interval": {"when": {"restarts": "lubi"}}}, "never 'lubi', but one of none, luby"),
        ({"interval": {"when": {"restart": "luby"}}}, "did you mean 'restarts'"),
        ({"restarts": {"choices": ["none", "luby"], "when": {"jitter": 0}}}, "depend on itself"),
        ({"jitter": {"min": 0.11, "max": 0.25, "multiple_of": 0.1}}, "fewer than two multiples"),
        ({"interval": {"type": "int", "multiple_of": 0.5}}, "expected a whole number"),
        ({"interval": {"min": 1, "max": 9, "log": True}}, "scale: log"),
        ({"interval": {"low": 1, "high": 9}}, "{min: 0, max: 1}"),
        ({"interval": {"values": [1, 2]}}, "choices"),
        ({"interval": {"distribution": "log_uniform_values"}}, "scale: log"),
        ({"interval": {"distribution": "normal"}}, "type: int"),
        ({"interval": {"type": "categorical"}}, "choices"),
        ({"allowed": lambda w: False}, "forbids the baseline"),
        ({"allowed": lambda w: w["typo"]}, "`allowed` failed: KeyError"),
        ({"allowed": lambda w: None}, "True or False"),
        ({"start": [{"restarts": "sometimes"}]}, "restarts=sometimes is not among"),
    ],
)
def test_faults_are_named(search, message):
    search = search if search.keys() & {"allowed", "start"} else {"parameters": SPACE | search}
    data = {"problem": {"command": "solver {weights_file}", "weights": START}}
    with pytest.raises(InputError, match=message):
        config.load(data | {"search": {"method": "auto", "parameters": SPACE, **search}})


def test_the_default_baseline_is_a_multiple_within_the_range():
    span = {"min": 1, "max": 1000, "multiple_of": 64, "scale": "log", "type": "int"}
    assert config_of("f", {"y": span}, {})["problem"]["weights"] == {"y": 64}


@pytest.mark.parametrize(
    ("method", "count"), [("one_at_a_time", 2), ("coordinate", 2), ("grid", 0)]
)
def test_a_parameter_that_can_never_count_is_pointed_out(method, count):
    search = {"method": method, "parameters": dict(reversed(SPACE.items()))}
    assert len(called_plan(abs, START, search).hints) == count


def test_tune_names_a_wrong_keyword():
    with pytest.raises(InputError, match="did you mean 'instances'"):
        experiments.tune(abs, {"x": (0, 1)}, instance=[1])
