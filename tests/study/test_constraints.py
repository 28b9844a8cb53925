"""Limits on other scores: every search respects them, and a winner is shown to meet them."""

from random import Random

import pytest

from benchmarks.memory import conduct
from experiments import config
from tests.called import called_plan
from tetrisai import InputError

LIMIT = {"cost": {"max": 6}}
RANGE = {"x": {"min": 0.0, "max": 10.0}, "y": {"min": 0.0, "max": 10.0}}


def costly(weights, seed, noise=0.5):
    """The best within the limit is at x + y = 6, with both at 3."""
    random, x, y = Random(repr((weights, seed))), weights["x"], weights.get("y", 0)
    loss = (x - 9) ** 2 + (y - 9) ** 2
    return {"score": loss + random.gauss(0, 1), "cost": x + y + random.gauss(0, noise)}


def study(search, start, function=costly, seed=1, require=LIMIT, **measure):
    return conduct(called_plan(function, start, search, seed, require=require, **measure))


@pytest.mark.parametrize("start", [1.0, 8.0])
@pytest.mark.parametrize(
    "search",
    [{"method": "auto", "budget": 400}, {"method": "cma_es", "population": 12, "generations": 15}],
    ids=["auto", "cma_es"],
)
def test_a_search_ends_just_inside_the_limit_from_either_side(search, start):
    found = study(search | {"parameters": RANGE}, {"x": start, "y": start})
    assert found.verdict.significant
    assert 5 < sum(found.players[found.verdict.best].weights.values()) < 6
    assert found.candidates["confirmed_cost_high"][0] <= 6
    assert (found.verdict.gain < 0) == (start == 8) == ("baseline breaks" in found.verdict.text)


def test_a_whole_number_may_lie_on_the_limit():
    def exact(weights, seed):
        return costly(weights, seed, noise=0)

    search = {"method": "auto", "budget": 200, "parameters": {"x": RANGE["x"] | {"type": "int"}}}
    found = study(search, {"x": 1}, exact)
    assert found.players[found.verdict.best].weights == {"x": 6}


def test_a_race_drops_what_breaks_a_limit_and_passes_over_what_cannot_be_shown():
    found = study({"parameters": {"x": [3, 5, 5.98, 8]}}, {"x": 1}, games=200)
    rows = found.candidates.set_index("name")
    assert (found.verdict.best, found.verdict.significant) == ("x=5", True)
    assert (rows["status"]["x=8"], rows["calls"]["x=8"]) == ("infeasible", 64)
    assert (rows["cost_low"] < rows["x"] + 0.05).all()
    assert (rows["cost_high"] > rows["x"] - 0.05).all()


def test_nothing_wins_if_nothing_meets_the_limits():
    found = study({"parameters": {"x": [7, 8]}}, {"x": 9})
    assert (found.verdict.best, found.verdict.significant) == ("baseline", False)
    assert "breaks the limits: cost is 7" in found.verdict.text


@pytest.mark.parametrize("case", ["the rival is just outside", "the baseline is just inside"])
def test_a_false_winner_is_rare_at_the_limit_itself(case):
    def on_the_limit(weights, seed):
        random, is_rival = Random(repr((weights, seed))), weights["x"] > 0
        if "rival" in case:
            return {"score": -is_rival, "cost": 6.001 * is_rival + random.gauss(0, 1)}
        return {"score": random.gauss(0, 1), "cost": 6 - 3 * is_rival + random.gauss(0, 1)}

    search = {"parameters": {"x": [1, 2]}}
    found = (study(search, {"x": 0}, on_the_limit, seed, games=1) for seed in range(50))
    assert sum(each.verdict.significant for each in found) <= 1


def test_a_weight_keeps_its_column_if_a_score_has_its_name():
    def clashing(weights, seed):
        return {"score": -weights["x"], "x": 7, "status": 8}

    found = study({"parameters": {"x": [2]}}, {"x": 1}, clashing, require=None, games=4)
    best = found.candidates.iloc[0]
    assert best[["x", "score_x", "score_status", "status"]].tolist() == [2, 7, 8, "leader"]
    assert found.scores["column"].tolist() == ["score", "score_status", "score_x"]


def test_a_games_scores_are_those_of_its_sums_and_may_be_limited():
    measure = {"metric": "points", "max_pieces": 200, "pieces": 40_000, "block_pieces": 5000}
    problem = {"board": "6x10", "evaluator": "dellacherie"}
    search = {"parameters": {"eroded_cells": [-1]}}
    data = {"problem": problem, "measure": measure, "search": search}
    free = conduct(config.load(data).plan).candidates
    assert free["points"].equals(free["score"])
    assert free["name"][0] == "baseline"
    assert free["lines_per_game_low"][0] > free["lines_per_game_high"][1]
    measure["require"] = {"Lines per game": {"max": free["lines_per_game"].mean()}}
    limited = conduct(config.load(data).plan).verdict
    assert (limited.best, limited.gain < 0) == ("eroded_cells=-1", True)


@pytest.mark.parametrize(
    ("measure", "message"),
    [
        ({"require": {"point": {"min": 1}}}, "did you mean 'points'"),
        ({"require": {"points": 5}}, "expected a mapping"),
        ({"require": {"points": {"min": 2, "max": 1}}}, "less than max"),
        ({"require": {"tail_share": {"max": 0}}}, "strictly between 0 and 1"),
        ({"require": {"points": {"min": 1}}, "estimator": "splitting"}, "counts no points"),
    ],
)
def test_limits_that_make_no_sense_are_refused(measure, message):
    with pytest.raises(InputError, match=message):
        config.load({"measure": measure})
