"""Matches between simulated engines, conducted in memory."""

from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import pytest

import experiments
from benchmarks.engines import BELOW_PEAK, Engine, chances
from benchmarks.memory import MemoryLab, conduct
from experiments.config import load
from experiments.config.stages import plan_stages
from experiments.core.sections import MatchMeasure
from experiments.presentation.answer import advice
from experiments.problems.own.match import MatchProblem
from experiments.problems.own.settings import MatchSettings
from tests.called import Called


class Refereed(Called, MatchProblem):
    pass


def plan_of(play, weights, search, seed=1, problem=None, **measure):
    settings = MatchSettings.parse({"function": play, "weights": weights, **(problem or {})})
    return plan_stages(
        seed, lambda each: Refereed(settings, each, Path()), MatchMeasure.parse(measure), search
    )


def referee(elo):
    def play(first, second, seed):
        win, loss = chances(elo(first) - elo(second))
        luck = Random(f"{seed} {first}").random()
        return 1 if luck < win else 0 if luck > 1 - loss else 0.5

    return play


by_elo = referee(lambda weights: weights["x"])


def patches(*elos):
    return {"candidates": {f"patch{elo}": {"weights": {"x": elo}} for elo in elos}}


def tuned(found):
    return found.players[found.verdict.leader].weights


@pytest.mark.parametrize(
    ("kind", "least"), [("plain", 17.5), ("cliffs", 15), ("lopsided", 15), ("wide", 17)]
)
def test_auto_finds_most_of_the_elo(kind, least):
    engine, names = Engine(kind, 6, 1), [f"x{number}" for number in range(6)]
    spans = {name: {"min": -engine.bound, "max": engine.bound} for name in names}
    search = {"budget": 20_000, "parameters": spans}
    found = conduct(plan_of(engine.play, dict.fromkeys(names, 0.01), search, confirm_games=2))
    assert BELOW_PEAK + engine.elo(np.array([*tuned(found).values()])) > least


def test_auto_plays_head_to_head_only_to_beat_the_baseline():
    def pairings(**problem):
        search = {"budget": 200, "parameters": {"x": {"min": 0, "max": 9}}}
        met = set()

        def play(first, second, seed):
            met.add(frozenset([first["x"], second["x"]]))
            return by_elo(first, second, seed)

        conduct(plan_of(play, {"x": 1.5}, search, problem=problem))
        return met

    assert np.mean([1.5 in each for each in pairings()]) < 0.2
    assert all(2.5 in each for each in pairings(opponent={"weights": {"x": 2.5}}))


def test_choices_whole_numbers_and_rules_are_tuned():
    def elo(weights):
        assert weights["n"] + weights["x"] <= 9
        style = {"a": 0, "b": 40, "c": 80, "d": -40}[weights["style"]]
        return style - 30 * (weights["n"] - 3) ** 2 + 10 * weights["x"]

    spans = {"style": [*"abcd"], "n": {"min": 0, "max": 6, "type": "int"}}
    search = {"budget": 4000, "parameters": spans | {"x": {"min": 0, "max": 10}}}
    search["allowed"] = lambda weights: weights["n"] + weights["x"] <= 9
    found = conduct(plan_of(referee(elo), {"style": "a", "n": 5, "x": 1.0}, search))
    assert found.verdict.significant and not found.verdict.notes
    assert (tuned(found)["style"], tuned(found)["n"]) == ("c", 3) and tuned(found)["x"] > 4.5


def test_only_the_side_that_fails_against_the_baseline_is_charged():
    def elo(weights):
        if weights["x"] > 0.7:
            raise ValueError("too bold")
        return -200 * (weights["x"] - 0.5) ** 2

    search = {"budget": 4000, "parameters": {"x": {"min": -1, "max": 1}}}
    found = conduct(plan_of(referee(elo), {"x": -0.2}, search))
    failed = found.candidates.query("status == 'failed'")
    assert 0 < len(failed) < 100 and (failed["x"] > 0.7).all()
    assert found.verdict.significant and 0.2 < tuned(found)["x"] < 0.7


def test_a_pairing_that_fails_only_together_is_nobodys_fault():
    def play(first, second, seed):
        if 0 not in (first["x"], second["x"]) and round(first["x"] + second["x"], 1) % 2 == 0:
            raise ValueError("a clash")
        return by_elo(first, second, seed)

    search = {"budget": 1000, "parameters": {"x": {"min": -100, "max": 100}}}
    found = conduct(plan_of(play, {"x": 0}, search))
    assert found.verdict.significant and "failed" not in set(found.candidates["status"])
    assert "with no side at fault: a clash" in str(found.verdict.notes)


def test_the_search_leaves_weights_that_fail_now_and_then():
    def play(first, second, seed):
        if max(first["x"], second["x"]) > 20 and Random(seed).random() < 0.3:
            raise ValueError("too bold")
        return by_elo(first, second, seed)

    search = {"budget": 6000, "parameters": {"x": {"min": -100, "max": 40}}}
    found = conduct(plan_of(play, {"x": -60}, search))
    assert found.verdict.significant and -30 < tuned(found)["x"] <= 20


@pytest.mark.parametrize("measure", [{}, {"sprt": [0, 20]}])
def test_crashing_in_lost_games_proves_nothing(measure):
    def play(first, second, seed):
        points = by_elo(first, second, seed)
        if (first if points == 0 else second)["x"] and points != 0.5 and seed % 5 == 0:
            raise ValueError("a sore loser")
        return points

    verdict = conduct(plan_of(play, {"x": 0}, patches(1e-9), games=8000, **measure)).verdict
    assert verdict.gain > 0 and not verdict.significant


def test_a_twin_of_the_baseline_is_no_challenger():
    assert conduct(plan_of(by_elo, {"x": 0}, patches(0), sprt=[0, 20])).verdict.sprt is None
    verdict = conduct(plan_of(by_elo, {"x": 0}, patches(0, -80), sprt=[0, 20])).verdict
    assert (verdict.leader, verdict.sprt.decision) == ("patch-80", "H0")


def test_the_baseline_is_known_to_score_a_half():
    table = conduct(plan_of(by_elo, {"x": 0}, patches(3), games=400)).candidates
    baseline, patch = (table.set_index("name").loc[name] for name in ("baseline", "patch3"))
    assert baseline[["score", "low", "high", "elo", "nelo", "games"]].tolist() == [0.5] * 3 + [
        0,
        0,
        8,
    ]
    assert patch["difference_low"] == pytest.approx(patch["low"] - 0.5)
    assert patch["nelo"] == pytest.approx(2 * patch["elo"], rel=0.25)  # a quarter are decisive


def test_an_equal_rival_is_seldom_proven():
    plans = (plan_of(by_elo, {"x": 0}, patches(1e-9), seed, games=16) for seed in range(60))
    assert sum(conduct(plan).verdict.significant for plan in plans) <= 3


def test_the_sprt_stops_at_the_first_pair_past_a_limit():
    plan = plan_of(by_elo, {"x": 0}, patches(-50, 60), sprt=[0, 20])
    verdict = conduct(plan, lab := MemoryLab(plan)).verdict
    pairs = [sums for key, sums in lab.blocks.items() if key[1] == "confirm-sprt"]
    counts = np.cumsum([[each[f"pairs_{n}"] for n in range(5)] for each in pairs], axis=0)
    first = next(each for each in counts if experiments.sprt(each, (0, 20)).decision)
    assert (verdict.best, verdict.sprt.decision) == ("patch60", "H1")
    assert verdict.sprt.counts == tuple(first) and sum(verdict.sprt.games) == 2 * first.sum()
    assert f"Ptnml(0-2): {', '.join(map(str, first))}" in str(verdict)


@pytest.mark.parametrize(
    ("elo", "measure", "decision", "said"),
    [
        (-80, {"sprt": [0, 20]}, "H0", "Keep the baseline"),
        (60, {"sprt": [0, 20], "games": 40}, None, "Keep the baseline"),
        (-1, {"sprt": {"bounds": [-40, 0], "model": "logistic"}}, "H1", "not proven better"),
    ],
)
def test_an_sprt_may_prove_no_gain(elo, measure, decision, said):
    verdict = conduct(plan_of(by_elo, {"x": 0}, patches(elo), **measure)).verdict
    assert (verdict.sprt.decision, verdict.significant) == (decision, False)
    assert said in advice(verdict)


@pytest.mark.parametrize(
    ("play", "note"),
    [
        (lambda first, second, seed: seed % 2, "Do the weights reach the players"),
        (
            lambda first, second, seed: first["x"] > second["x"],
            "No score changed with the seed",
        ),
    ],
)
def test_a_referee_that_ignores_its_input_is_noticed(play, note):
    assert note in str(conduct(plan_of(play, {"x": 0}, patches(5), games=100)).verdict.notes)


@pytest.mark.parametrize(
    "problem",
    [
        {"game": "connect-four", "depth": 2},
        {"game": "guideline", "beam": 2, "opponent": {"beam": 2}},
    ],
    ids=lambda problem: problem["game"],
)
def test_a_built_in_duel_plays_the_opponent_that_a_pairing_names(problem):
    plan = load({"problem": problem, "measure": {"sprt": [0, 5]}, "search": {"budget": 9}}).plan
    game = plan.problem
    weak = game.with_weights(game.baseline, {k: -v for k, v in game.baseline.weights.items()})
    sums = game.play(replace(game.baseline, opponent=weak), "count", 1, 100).sums
    assert sums["pair_scores"] > 0.75 * sums["pairs"]
    assert sum(sums[f"pairs_{n}"] * n / 4 for n in range(5)) == sums["pair_scores"]
