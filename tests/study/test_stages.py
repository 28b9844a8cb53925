"""`method: auto`, and searches that follow one another."""

import pytest

from benchmarks.memory import MemoryLab, conduct
from tests.runner.helpers import assert_same_search
from tests.toy import toy_plan

SWEEP = {"parameters": {"a": [0, 1.5]}}
AUTO = {"method": "auto", "parameters": ["a", "b", "table_*"], "budget": 1_000_000}


def study(search, **options):
    plan = toy_plan(search, **{"estimator": "count", **options})
    return plan, conduct(plan, lab := MemoryLab(plan)), lab


def work(lab, wanted):
    return sum(sums["pieces"] for (_, stage, *_), sums in lab.blocks.items() if wanted(stage))


@pytest.mark.parametrize("budget", [30_000, 1_000_000])
def test_auto_spends_its_budget_and_confirms_with_no_more_again(budget):
    _, _, lab = study(AUTO | {"budget": budget})
    assert 0.9 * budget < work(lab, lambda stage: stage != "confirm") <= budget
    assert work(lab, lambda stage: stage == "confirm") <= 1.02 * budget


def test_auto_finds_the_optimum_and_confirms_it_in_little_time():
    plan, findings, _ = study(AUTO, problem={"peak": 30})
    assert findings.verdict.best == "tuned"
    assert plan.problem.truth(findings.players["tuned"]) > 0.9 * 30
    assert findings.verdict.gain_low >= findings.verdict.gain / 2
    assert findings.verdict.gain_low < 0.63 * 30 < findings.verdict.gain_high


def test_auto_makes_do_with_any_budget():
    assert study(AUTO | {"budget": 1})[1].verdict.leader in ("tuned", "baseline")


def test_a_stage_starts_from_the_last_leader_and_only_its_own_leader_is_confirmed():
    _, findings, lab = study(SWEEP | {"then": {"parameters": {"a": [0, 2], "b": [3]}}})
    table = findings.candidates.set_index("name")
    assert table["search"].to_dict() == {
        **{"baseline": 1, "a=0": 1, "a=1.5": 1},
        **{"a=0 (search 2)": 2, "a=2": 2, "b=3": 2},
    }
    assert table.loc["b=3", ["a", "b"]].tolist() == [1.5, 3]
    assert findings.verdict.best == "a=2"
    confirmed = {digest for digest, stage, *_ in lab.blocks if stage == "confirm"}
    assert confirmed == set(table["digest"][["baseline", "a=2"]])
    parameters = findings.parameters[["search", "name", "baseline", "best"]].to_numpy().tolist()
    assert parameters == [[1, "a", 1, 1.5], [2, "a", 1.5, 2], [2, "b", 1, 1]]
    assert findings.history["search"].unique().tolist() == [1, 2]


def test_a_stage_has_its_own_measure_but_the_confirmation_has_the_runs():
    then = {"parameters": {"a": [2]}, "measure": {"block_pieces": 250, "pieces": 8000}}
    _, _, lab = study(SWEEP | {"then": then})
    sizes = {(stage, size) for _, stage, _, size, _ in lab.blocks}
    assert sizes == {("rank", 1000), ("rank", 250), ("confirm", 1000)}


SMALL = AUTO | {"budget": 20_000}
CMA = {"method": "cma_es", "parameters": ["a"], "population": 4, "generations": 2}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (SWEEP, SWEEP | {"then": SMALL}),
        (CMA, CMA | {"then": CMA}),
        (SWEEP | {"then": CMA}, SWEEP | {"then": CMA | {"generations": 3}}),
        (SWEEP | {"then": CMA}, SWEEP | {"then": CMA | {"step": 2}}),
        (SWEEP | {"then": SMALL}, {"parameters": {"a": [0, 1.5, 2]}, "then": SMALL}),
        (SMALL, SMALL | {"budget": 40_000}),
    ],
    ids=["stage", "after an optimiser", "generations", "settings", "start", "budget"],
)
def test_an_extended_run_equals_a_fresh_one(run_toy, monkeypatch, before, after):
    monkeypatch.setattr("experiments.report.write_report", lambda run: None)
    run_toy(before)
    extended = run_toy(after)
    assert_same_search(extended, run_toy(after, out="fresh"))
