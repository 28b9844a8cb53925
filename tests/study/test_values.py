"""A function gets the very values that were listed, and later stages keep their bounds."""

import ast
import enum

import numpy as np
import pytest

import experiments
from experiments.config import load
from tetrisai import InputError

QUIET = {"backend": "inline", "progress": False}
CHOICES = [
    ["3.9", "3.10", "3.1", " padded ", "", "true", "1e3"],
    ["sqrt", 0.5, 8, None],
    [None, 3, 10],
    [0, False, "auto", "0"],
    [0.5, 8, 2.0],
    [2**64 - 1, 2**64 - 2, 3**100, 1],
]


def typed(values):
    return {(type(value), value) for value in values}


def recording(log, best):
    def score(weights, seed):
        with log.open("a") as file:
            file.write(repr(weights["p"]) + "\n")
        return float(repr(weights["p"]) == repr(best)) * 3 + seed % 7 / 7

    return score


def values_in(config, stage=-1):
    return [
        axis.listed or (axis.low, axis.high, axis.whole)
        for axis in load(config).plan.stages[stage].axes
    ]


@pytest.mark.parametrize("method", ["auto", "grid"])
@pytest.mark.parametrize("choices", CHOICES, ids=repr)
def test_choices_arrive_unchanged_and_come_back_so(choices, method, tmp_path):
    log, best = tmp_path / "log", choices[2]
    overrides = (
        {}
        if method == "auto"
        else {"search.method": "grid", "search.budget": None, "measure.games": 4}
    )
    run = experiments.tune(
        recording(log, best),
        {"p": choices},
        budget=60,
        out=tmp_path / "run",
        overrides=overrides,
        **QUIET,
    )
    seen = typed(map(ast.literal_eval, log.read_text().splitlines()))
    assert seen == typed(choices) if method == "grid" else seen <= typed(choices)
    assert typed(run.candidates["p"].tolist()) == seen or {*map(type, choices)} == {int, float}
    if method == "grid":
        assert typed([run.best_weights["p"]]) == typed([best])
    stored = load(run.path / "config.yaml", {"problem.function": recording(log, best)})
    assert typed(stored.plan.axes[0].listed) == typed(choices)


def test_only_a_word_without_quotes_is_read_for_what_it_looks_like(tmp_path):
    (config := tmp_path / "my.yaml").write_text(
        "problem: {command: 'echo {a} {b} {c}', weights: {a: '3.10', b: 0.5, c: null}}\n"
        "search: {parameters: {a: ['3.10', '3.1', 3.2, null], b: [1, '2'],"
        " c: [18446744073709551615, x]}}"
    )
    plan = load(config).plan
    assert typed(plan.problem.baseline.weights.values()) == typed(["3.10", 0.5, None])
    assert [typed(axis.listed) for axis in plan.axes] == [
        typed(["3.10", "3.1", 3.2, None]),
        typed([1.0, 2.0]),
        typed([2**64 - 1, "x"]),
    ]


def test_numpys_numbers_are_numbers():
    search = {"parameters": {"n": {"choices": np.array([2, 2**62 + 1])}}}
    config = {"problem": {"command": "echo {n}", "weights": {"n": np.int64(1)}}, "search": search}
    assert typed(values_in(config)[0]) == typed([2, 2**62 + 1])


@pytest.mark.parametrize(
    "given", [[(64,), (64, 64)], [int, float], list(enum.IntEnum("E", "a b")), (0, 2**64)]
)
def test_what_could_not_arrive_unchanged_is_refused(given):
    with pytest.raises(InputError, match=r"give other things a name|too large|ends at 2\^53"):
        experiments.tune(lambda weights, seed: 0, {"p": given}, **QUIET)


@pytest.mark.parametrize("method", ["auto", "sobol"])
@pytest.mark.parametrize(
    "later", [None, ["*"], {"rate": {"step": 0.1}, "n": None, "style": None, "k": None}]
)
def test_a_later_stage_keeps_bounds_types_and_choices(method, later):
    parameters = {
        "rate": {"min": 0, "max": 0.8},
        "n": {"min": 1, "max": 8, "type": "int"},
        "style": ["flat", "tall"],
        "k": {"choices": [1, 4, 16]},
    }
    weights = {"rate": 0.5, "n": 2, "style": "flat", "k": 1, "fixed": "yes"}
    search = {
        "method": method,
        "parameters": parameters,
        "then": {"method": "cma_es", "parameters": later},
    }
    config = {
        "problem": {"function": lambda weights, seed: 0, "weights": weights},
        "search": search,
    }
    assert values_in(config) == [(0, 0.8, False), (1, 8, True), ("flat", "tall"), (1, 4, 16)]
    assert values_in({**load(config).config, "problem": config["problem"]}) == values_in(config)


def test_the_values_that_a_design_tries_of_a_games_weight_are_no_bounds():
    parameters = {"holes": [-5, -3], "row_transitions": {"min": -2, "max": -0.5}}
    config = {
        "problem": {"evaluator": "dellacherie"},
        "search": {"parameters": parameters, "then": {"method": "auto"}},
    }
    axes = {axis.name: axis for axis in load(config).plan.then.axes}
    assert len(axes) == 6
    assert axes["holes"].low < -5
    assert (axes["row_transitions"].low, axes["row_transitions"].high) == (-2, -0.5)


def test_a_baseline_outside_the_bounds_is_not_kept_in_silence(tmp_path):
    run = experiments.tune(
        lambda weights, seed: -weights["x"],
        {"x": (1.0, 9.0)},
        start={"x": 0.0},
        budget=40,
        out=tmp_path,
        **QUIET,
    )
    assert "outside the search's bounds of x" in str(run.verdict.notes)


@pytest.mark.parametrize("method", ["one_at_a_time", "grid", "coordinate"])
@pytest.mark.parametrize(("start", "listed"), [(False, [0, 1, 2]), (1, [True, None, "x"])])
def test_a_design_takes_no_switch_for_a_number(start, listed, method):
    problem = {"command": "echo {p}", "weights": {"p": start}}
    plan = load(
        {"problem": problem, "search": {"method": method, "parameters": {"p": listed}}}
    ).plan
    assert typed(each.weights["p"] for each in plan.candidates.values()) == typed([start, *listed])
