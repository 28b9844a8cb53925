"""Whole numbers, switches and choices, in designs and in optimisers."""

import pytest

import experiments
from benchmarks.memory import conduct
from experiments.config import load
from tests.toy import toy_plan
from tetrisai.errors import InputError

MIXED = {
    "a": {"min": -3, "max": 5, "type": "int"},
    "b": [False, True],
    "table_1": {"choices": [3, 1, -2]},
    "table_2": {"min": -1, "max": 3},
}
SMALL = {"board": "6x8", "evaluator": "dellacherie"}


@pytest.mark.parametrize("method", ["auto", "cma_es", "cross_entropy", "mirrored", "coordinate"])
def test_every_search_finds_the_best_of_each_kind(method):
    start = {"weights": {"a": 1, "b": 0, "table_1": 3}}
    plan = toy_plan({"method": method, "parameters": MIXED}, problem=start, metric="filled_cells")
    findings = conduct(plan)
    table = findings.candidates
    assert table[["a", "b", "table_1"]].iloc[0].tolist() == [2, True, 1]
    assert [table[name].dtype.kind for name in MIXED] == ["i", "b", "f", "f"]
    assert set(table["table_1"]) == {3, 1, -2}


@pytest.mark.parametrize(
    ("parameters", "names"),
    [
        ({"before_clearing": ["true", "false"]}, ["before_clearing=true"]),
        ({"beforeClearing": None}, ["before_clearing=true"]),
        ({"depth": [1, 2]}, ["depth=2"]),
        ({"evaluator": ["bcts", "dellacherie"]}, ["evaluator=bcts"]),
    ],
)
def test_a_players_settings_are_searched(parameters, names):
    plan = load({"problem": SMALL, "search": {"method": "grid", "parameters": parameters}}).plan
    assert list(plan.candidates) == ["baseline", *names]
    key, value = names[0].split("=")
    assert plan.candidates[names[0]].digest == plan.problem.candidate({key: value}).digest


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"evaluator": None}, "list its values"),
        ({"evaluator": ["bcts", "dt2O"]}, "parameters.evaluator: .*'dt20'"),
        ({"depth": [1, 1.5]}, "whole number"),
        ({"depth": {"max": 4}}, "from 1 to 3"),
        ({"before_clearing": ["true", "maybe"]}, "true or false"),
        ({"height": [1]}, "one of .*landing_height"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_play(parameters, message):
    with pytest.raises(InputError, match=message):
        load({"problem": SMALL, "search": {"method": "cma_es", "parameters": parameters}})


@pytest.mark.parametrize("method", ["grid", "sobol", "auto"])
def test_a_run_stores_and_shows_values_of_every_kind(method, tmp_path):
    parameters = {"evaluator": ["lee", "bcts"], "before_clearing": None, "holes": [-8, -2]}
    measure = {"estimator": "count", "pieces": 400}
    config = {
        "problem": SMALL,
        "measure": measure,
        "search": {"method": method, "parameters": parameters},
    }
    config["search"] |= {"budget": 20_000} if method == "auto" else {}
    experiments.run(config, out=tmp_path, backend="inline", progress=False)
    run = experiments.load(tmp_path)
    assert run.parameters["baseline"].tolist() == ["dellacherie", False, -4]
    assert set(run.candidates["evaluator"]) == {"dellacherie", "lee", "bcts"}
    again = experiments.run(
        tmp_path / "config.yaml", out=tmp_path, backend="inline", progress=False
    )
    assert again.verdict == run.verdict
