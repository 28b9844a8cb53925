import subprocess
import sys

import numpy as np
import pytest

from experiments.runner.identity import identity
from experiments.search.settings import parse_search
from tests.toy import toy_plan
from tetrisai.errors import InputError


def planned(search, **options):
    return toy_plan(search, **options)


@pytest.mark.parametrize(
    ("given", "values"),
    [
        (["3", 1e1, 3], [3, 10]),
        (4, [4]),
        (None, [0, 0.5, 1, 1.5, 2]),
        ({"step": 0.1, "count": 3}, [0.8, 1, 1.2]),
        ({"min": 0.3, "max": 0.6, "count": 4}, [0.3, 0.4, 0.5, 0.6]),
        ({"min": -0.3, "max": 0.6, "count": 4}, [-0.3, 0, 0.3, 0.6]),
        ({"min": 0.01, "max": 10, "count": 4, "scale": "LOG"}, [0.01, 0.1, 1, 10]),
        ({"min": -8, "max": -1, "count": 4, "scale": "log"}, [-8, -4, -2, -1]),
        ({"min": 5, "count": 3}, [5, 5.5, 6]),
        ({"min": 0, "max": 0.3, "step": 0.1}, [0, 0.1, 0.2, 0.3]),
        ({"min": -5, "max": -4, "step": 0.3}, [-5, -4.7, -4.4, -4.1]),
        (
            {"min": 0.999999, "max": 0.9999993, "count": 4},
            [0.999999, 0.9999991, 0.9999992, 0.9999993],
        ),
        ({"min": 1, "max": 7, "type": "int"}, [1, 2, 3, 4, 5, 6, 7]),
        ({"min": 1, "max": 64, "type": "int", "scale": "log", "count": 4}, [1, 4, 16, 64]),
        ({"choices": [4, 1, 2]}, [4, 1, 2]),
        (["no", "YES"], [False, True]),
    ],
)
def test_the_values_of_a_parameter(given, values):
    assert planned({"parameters": {"a": given}}).axes[0].values() == values


@pytest.mark.parametrize("order", [1, -1])
def test_a_name_overrides_a_pattern(order):
    parameters = dict([("table_*", [2]), ("table_2", [3])][::order])
    assert set(planned({"parameters": parameters}).candidates) == {
        "baseline",
        "table_1=2",
        "table_2=3",
    }


def test_the_baseline_is_not_entered_twice():
    grid = planned({"method": "grid", "parameters": {"a": [1, 2], "b": [1, 0.5]}})
    assert list(grid.candidates) == ["baseline", "a=1, b=0.5", "a=2, b=1", "a=2, b=0.5"]
    assert grid.count == 4


def test_sobol_points_fill_the_range_and_stay_as_the_population_grows():
    def points(population):
        search = {"method": "sobol", "parameters": {"a": {"min": 0, "max": 16}}}
        candidates = planned(search | {"population": population}).candidates
        return [candidate.weights["a"] for candidate in candidates.values()][1:]

    assert sorted(np.floor(points(16))) == list(range(16))
    assert points(21)[:16] == points(16)


def test_sobol_counts_the_points_that_lists_leave_and_says_that_they_are_no_range():
    plan = planned({"method": "sobol", "parameters": {"a": [0, 8], "b": [0, 3]}})
    assert plan.count == len(plan.candidates) == 5
    assert "{min: 0, max: 8}" in plan.hints[0]


@pytest.mark.parametrize(
    ("search", "key", "message"),
    [
        ({"method": "gird"}, ("method",), "did you mean 'grid'"),
        ({"method": "grid"}, ("parameters",), "required"),
        ({"parameters": {"tabel_1": [1]}}, ("parameters", "tabel_1"), "did you mean 'table_1'"),
        ({"parameters": {"a": [1, "x"]}}, ("parameters", "a", 1), "number"),
        ({"parameters": {"a": [1, 500]}}, ("parameters", "a", 1), "from -100 to 100"),
        ({"parameters": {"a": []}}, ("parameters", "a"), "at least one value"),
        ({"parameters": {"a": [2], "A": [3]}}, ("parameters", "A"), "repeated"),
        ({"parameters": {"a": {"min": 2, "max": 1}}}, ("parameters", "a", "min"), "less than"),
        ({"parameters": {"a": {"min": 100}}}, ("parameters", "a"), "no room"),
        (
            {"parameters": {"a": {"min": 0, "max": 1, "scale": "log"}}},
            ("parameters", "a", "scale"),
            "one sign",
        ),
        ({"method": "cma_es", "parameters": {"a": 2}}, ("parameters", "a"), "needs a range"),
        ({"parameters": {"a": {"min": 0.5, "type": "int"}}}, ("parameters", "a", "min"), "whole"),
        ({"parameters": {"a": {"choices": [1], "max": 2}}}, ("parameters", "a", "max"), "no range"),
        (
            {"parameters": {"a": {"min": 0, "max": 1, "step": 2}}},
            ("parameters", "a", "step"),
            "only one",
        ),
        (
            {"parameters": {"a": {"min": 0, "max": 1, "step": 1e-9}}},
            ("parameters", "a", "step"),
            "over",
        ),
        ({"method": "auto", "then": {"parameters": ["c"]}}, ("then", "parameters", "c"), "'c'"),
        ({"method": "auto", "then": {"measure": {"pieces": 9}}}, ("then",), "needs a method"),
        (
            {"method": "auto", "then": {"budget": 9, "measure": {"pieces": 0}}},
            ("then", "measure", "pieces"),
            "least",
        ),
        (
            {"method": "auto", "then": {"budget": 9, "measure": {"metric": "filled_cells"}}},
            ("then", "measure"),
            "but not which",
        ),
        ({"method": "mirrored", "population": 7}, ("population",), "even"),
        ({"method": "grid", "parameters": {"*": {"count": 100}}}, (), "limit is 100,000"),
        ({"method": "cma_es", "generations": 50_000}, (), "limit is 100,000"),
        ({"candidates": {"x": {"weights": {"c": 1}}}}, ("candidates", "x", "weights", "c"), "'c'"),
        ({"candidates": {"Baseline": {"weights": {"a": 2}}}}, ("candidates", "Baseline"), "kept"),
        ({"method": "learn", "settings": {"steps": 0}}, ("settings", "steps"), "at least"),
        ({"method": "learn", "variants": {"v": {"steps": 0}}}, ("variants", "v", "steps"), "least"),
    ],
)
def test_a_wrong_search_is_refused_with_its_key(search, key, message):
    with pytest.raises(InputError, match=message) as refusal:
        planned(search)
    assert refusal.value.key == ("search", *key)


@pytest.mark.parametrize("method", ["grid", "sobol", "coordinate", "cma_es", "mirrored"])
def test_a_resolved_search_reads_back_as_itself(method):
    search = parse_search({"method": method, "parameters": {"a": [1, 2], "b": None}})
    assert parse_search(search.plain()) == search


def test_only_what_changes_the_past_changes_the_identity():
    def of(search, **options):
        return identity(toy_plan(search, **options))

    assert of({"parameters": {"a": [2]}}) == of({"parameters": {"a": [2, 3]}}, pieces=1e6)
    assert of(None) != of(None, seed=2)
    assert of(None) != of(None, block_pieces=10)
    assert of(None) != of(None, problem={"weights": {"a": 3}})
    optimiser = {"method": "cma_es"}
    assert of(optimiser) == of(optimiser | {"generations": 99})
    assert of(optimiser) != of(optimiser | {"population": 8})
    assert of(optimiser) != of(optimiser, pieces=1e6)
    assert of(optimiser | {"parameters": ["a", "b"]}) != of(optimiser | {"parameters": ["b", "a"]})


def test_checking_a_search_imports_nothing_slow():
    code = "import sys, experiments.config.plan; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "scipy", "cmaes"}.intersection(loaded)
