from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.memory import MemoryLab, conduct
from experiments.core.problem import Played
from experiments.search.optimisers import shape
from experiments.study.course import Course
from tests.toy import toy_plan

SWEEP = {"parameters": {"a": [0, 0.5, 1.5, 2], "b": [0, 2, 3], "table_1": [-1, 0, 2], "idle": [5]}}
EQUALS = {"parameters": {"idle": [2, 3, 4]}}
OPTIMISERS = ["cma_es", "cross_entropy", "mirrored"]
SEARCHES = [
    SWEEP,
    {"method": "grid", "parameters": ["a", "b"]},
    {"method": "sobol", "parameters": ["a", "b"], "population": 12},
    {"method": "coordinate", "parameters": ["a", "b"], "passes": 2},
    {"method": "learn"},
    *({"method": method, "population": 12, "generations": 6} for method in OPTIMISERS),
]


def study(search=None, **options):
    plan = toy_plan(search, **options)
    return conduct(plan)


def assert_same(first, second):
    assert first.verdict == second.verdict
    for table in ("candidates", "history", "parameters", "responses", "curves"):
        pd.testing.assert_frame_equal(getattr(first, table), getattr(second, table))


@pytest.mark.parametrize("metric", ["lines_per_game", "filled_cells"])
def test_a_sweep_finds_and_confirms_the_best(metric):
    found = study(SWEEP, metric=metric, pieces=64_000)
    assert (found.verdict.best, found.verdict.significant) == ("a=2", True)
    truth = 100 - 100 / np.e if metric == "lines_per_game" else 1
    assert found.verdict.gain_low < truth < found.verdict.gain_high
    table = found.candidates.set_index("name")
    assert table["confirmed_score"].dropna().index.tolist() == ["a=2", "baseline"]
    assert table["confirmed_score"]["a=2"] != table["score"]["a=2"]
    assert (table["status"] == "dropped").is_monotonic_increasing
    parameters = found.parameters.set_index("name")
    assert parameters["best"][["a", "b", "table_1"]].tolist() == [2, 1, 1]
    assert parameters["importance"]["idle"] < 0.02
    assert found.responses.query("parameter == 'b'")["value"].tolist() == [0, 1, 2, 3]


def test_racing_decides_as_equal_shares_do_for_a_third_of_the_pieces():
    raced, equal = (study(SWEEP, pieces=128_000, racing=racing) for racing in (True, False))
    assert raced.verdict.best == equal.verdict.best == "a=2"
    assert set(equal.candidates["pieces"]) == {128_000}
    assert raced.candidates["pieces"].sum() < equal.candidates["pieces"].sum() / 3


def test_differences_widen_with_the_number_of_comparisons():
    def width(values):
        table = study({"parameters": {"idle": values}}, racing=False).candidates.set_index("name")
        return (table["difference_high"] - table["difference_low"])["idle=2"]

    assert width(list(range(2, 22))) / width([2]) == pytest.approx(3.02 / 1.96, rel=0.03)


def test_precision_stops_a_run_short_of_its_budget():
    row = study(pieces=1e9, precision="6%").candidates.iloc[0]
    assert row["pieces"] == 64_000  # 6% takes 1,100 games of 38 pieces
    assert max(row["high"] / row["score"], row["score"] / row["low"]) < 1.064
    table = study(EQUALS, pieces=1e9, precision=0.1).candidates
    assert table["pieces"].max() <= 32_000


def test_auto_chooses_for_each_candidate_from_blocks_that_enter_no_score():
    found = study({"parameters": {"a": [-2, 2]}}, problem={"peak": 1e5}, racing=False)
    table = found.candidates.set_index("name")
    assert table["estimator"].to_dict() == {
        "a=2": "splitting",
        "baseline": "splitting",
        "a=-2": "count",
    }
    assert set(table["pieces"]) == {32_000}
    assert found.history["pieces"].iloc[-1] == 3 * 33_000
    assert "splitting for 2 candidates, count for 1" in found.verdict.notes[0]


def test_an_undecided_run_keeps_the_baseline_and_says_what_would_settle_it():
    verdict = study({"parameters": {"a": [1.01, 1.02]}}).verdict
    assert (verdict.best, verdict.significant) == ("baseline", False)
    assert verdict.contenders
    assert verdict.more_work > 64_000
    assert verdict.text.startswith("This run cannot tell")
    assert "would settle it" in verdict.text


def test_a_baseline_that_wins_the_confirmation_is_ahead():
    plan = toy_plan({"parameters": {"a": [1.1]}}, pieces=2000, confirm_pieces=640_000)
    problem, blocks = plan.problem, Counter()
    play, weak = problem.play, problem.with_weights(problem.baseline, {"a": 0})

    def lucky_at_first(candidate, *block):
        blocks[candidate.digest] += 1
        ranking = blocks[candidate.digest] <= 2
        is_baseline = candidate.digest == problem.baseline.digest
        return play(weak if ranking == is_baseline else candidate, *block)

    problem.play = lucky_at_first
    found = conduct(plan)
    assert found.candidates["status"].tolist() == ["leader", "ahead"]
    assert found.verdict.best == "baseline"


def test_players_that_never_lose_are_not_told_apart():
    found = study(EQUALS, problem={"peak": 1e15}, estimator="count")
    assert "survival cannot separate" in found.verdict.text
    assert not found.verdict.significant
    assert not found.candidates.filter(regex="^(score|low|high|diff)").isna().any(axis=None)


def test_the_verdict_says_when_every_game_reached_its_cap():
    plan = toy_plan(EQUALS, metric="filled_cells")
    plan.problem.metric = replace(plan.problem.metric, losses="losses")
    play = plan.problem.play
    plan.problem.play = lambda *block: Played({**play(*block).sums, "games": 9, "losses": 0})
    assert "reached its cap" in conduct(plan).verdict.text


def test_players_that_move_alike_tie_exactly():
    plan = toy_plan({"candidates": {"twice": {"weights": {"idle": 2}}}})
    play, baseline = plan.problem.play, plan.problem.baseline
    plan.problem.play = lambda candidate, *block: play(baseline, *block)
    found = conduct(plan)
    assert found.candidates["difference"].tolist() == [0, 0]
    assert (found.verdict.leader, found.verdict.contenders) == ("baseline", ("twice",))
    assert found.verdict.more_work is None
    assert "'twice' tied with the baseline in every block." in found.verdict.notes


def test_a_share_of_points_is_also_given_as_elo():
    plan = toy_plan({"parameters": {"a": [3]}}, metric="filled_cells")
    problem = plan.problem
    problem.metric = replace(problem.metric, higher_is_better=True, bounds=(0, 1), elo=True)
    problem.play = lambda candidate, *block: Played(
        {"pieces": 1000, "games": 0, "cells": 250 * (1 + (candidate.weights["a"] + 1) / 2)}
    )
    found = conduct(plan)
    assert found.candidates["score"].tolist() == [0.75, 0.5]
    assert found.candidates["elo"].tolist() == pytest.approx([190.85, 0], abs=0.01)
    assert (found.candidates["elo_low"] < found.candidates["elo"]).all()
    assert "+191 Elo" in found.verdict.text
    assert "elo" not in study().candidates


def test_coordinate_search_keeps_each_best_value():
    parameters = {"a": [1, 2, 3], "b": [1, 2]}
    found = study({"method": "coordinate", "parameters": parameters}, problem={"weights": {"b": 2}})
    assert found.parameters["best"].tolist() == [2, 1]
    assert found.verdict.best == "b=1 (step 2)"


def test_fits_are_raced_like_any_candidates():
    search = {"method": "learn", "settings": {"steps": 1}, "variants": {"short": {}}}
    search["variants"]["long"] = {"Steps": 6}
    plan = toy_plan(search, pieces=256_000)
    found = conduct(plan)
    assert found.verdict.best.startswith("long-")
    steps = found.curves["name"].value_counts().to_dict()
    assert steps == {"long-1": 6, "long-2": 6, "short-1": 1, "short-2": 1}
    assert found.candidates["digest"].is_unique


@pytest.mark.parametrize("search", SEARCHES, ids=lambda search: search.get("method", "sweep"))
def test_a_study_paused_anywhere_resumes_to_the_same_findings(search):
    plan = toy_plan(search, pieces=8_000)
    whole = MemoryLab(plan)
    expected = conduct(plan, whole)
    assert len(whole.blocks) * 1000 <= plan.most_work
    assert set(expected.players) == set(expected.candidates["name"])
    lab = MemoryLab(plan)
    for share in (0, 0.4, 0.9):
        course = Course(plan)
        while len(lab.blocks) < share * len(whole.blocks) - 16:
            course.tell(lab.answer(course.request))
        assert course.findings().verdict is None
    assert_same(conduct(plan, lab), expected)


@pytest.mark.parametrize("method", OPTIMISERS)
def test_stored_generations_are_replayed_whatever_this_machine_would_draw(method):
    search = {"method": method, "population": 8, "generations": 3}
    lab = MemoryLab(toy_plan(search))
    expected = conduct(toy_plan(search), lab)
    assert_same(conduct(toy_plan(search, seed=2), lab), expected)
    longer = search | {"generations": 5}
    pd.testing.assert_frame_equal(conduct(toy_plan(longer), lab).history, study(longer).history)


@pytest.mark.parametrize("metric", ["lines_per_game", "filled_cells"])
@pytest.mark.parametrize("method", OPTIMISERS)
def test_an_optimiser_climbs_to_the_optimum_within_its_bounds(method, metric):
    step = 0.2 if method == "mirrored" else 0.4  # whose steps never shrink
    parameters = {"a": {"scale": "log", "step": step}, "table_*": {"min": 1.5, "max": 4}}
    search = {"method": method, "parameters": parameters, "population": 24}
    search["generations"] = generations = 40 if method == "mirrored" else 12
    found = study(search, metric=metric, pieces=4_000, problem={"weights": {"table_1": 3}})
    assert (found.verdict.best, len(found.history)) == ("tuned", generations)
    assert found.parameters["best"].tolist() == pytest.approx([2, 1.5, 1.5], abs=0.25)
    assert found.candidates.query("name != 'baseline'")["table_2"].between(1.5, 4).all()
    assert found.history["a"].iloc[-1] == found.players["tuned"].weights["a"]


@pytest.mark.parametrize("method", OPTIMISERS)
def test_an_optimiser_plays_longer_only_when_noise_dominates(method):
    def effort(parameter, generations):
        search = {"method": method, "parameters": [parameter], "population": 64}
        return study(search | {"generations": generations}, pieces=8_000).history["blocks"].tolist()

    assert effort("idle", 4) == [2, 4, 8, 8]
    assert effort("a", 2) == [2, 2]


@pytest.mark.parametrize("peak", [0, 1e15])
@pytest.mark.parametrize("method", OPTIMISERS)
def test_an_optimiser_copes_with_players_that_lose_at_once_or_never(method, peak):
    search = {"method": method, "population": 8, "generations": 3}
    found = study(search, problem={"peak": peak}, estimator="count", pieces=4_000)
    assert np.isfinite(found.parameters["best"]).all()
    assert not found.verdict.significant
    assert "nan" not in found.verdict.text


def test_steps_are_shaped_by_the_inverse_of_the_stiffness():
    gradients = np.random.default_rng(0).normal(size=(30, 4)) * [5, 1, 0.1, 0]
    stiffness = sum(np.outer(row, row) / np.linalg.norm(row) for row in gradients)
    expected = np.linalg.inv(400 * stiffness / np.trace(stiffness) + np.eye(4))
    assert shape(gradients, 20) @ shape(gradients, 20) == pytest.approx(expected)


def test_idle_workers_are_offered_all_that_the_next_round_asks_for():
    class Recording(MemoryLab):
        def answer(self, request):
            if wanted := getattr(request, "wanted", None):
                if wanted[0].stage == "rank" and wanted[0].count > 1:
                    missing = keys(wanted) - self.blocks.keys()
                    assert missing or not request.ahead  # as when it reads its blocks once more
                    assert missing <= self.offered
                self.offered = keys(request.ahead)
            return super().answer(request)

    def keys(wanted):
        series = (((b.candidate.digest, b.stage, b.estimator, b.size), b.count) for b in wanted)
        return {(*key, number) for key, count in series for number in range(count)}

    plan = toy_plan(SWEEP)
    assert len(conduct(plan, Recording(plan)).history) >= 4
