"""Splitting estimates what counting counts."""

import numpy as np
import pytest

from tests.problem.helpers import pooled, problem_of
from tetrisai import Board
from tetrisai.engine.core import Engine
from tetrisai.engine.ensemble import WeightedEnsemble
from tetrisai.generators import Supply
from tetrisai.player_files import load_strategy


@pytest.mark.parametrize(
    "settings",
    [
        {"board": "10x9", "evaluator": "tengstrand-1.4.1"},
        {"board": "10x8", "evaluator": "bcts"},
        {"board": "10x6", "evaluator": "dt10", "generator": "bag"},
        {"board": "10x12", "evaluator": "dellacherie", "generator": "sz"},
        {"board": "10x4", "evaluator": "dt10", "generator": "bag", "known_pieces": 2},
        {"board": "10x7", "evaluator": "dt10", "start_board": ["XX-XXXX-XX"] * 4},
    ],
    ids=lambda settings: " ".join(map(str, list(settings.values())[:3])),
)
def test_splitting_agrees_with_counting(settings):
    problem = problem_of(**settings)
    size = 50_000 if "known_pieces" in settings else 400_000
    counted, split = pooled(problem, "count", 2, size), pooled(problem, "splitting", 1, size)
    assert counted["losses"] > 300
    error = 4 / np.sqrt(counted["losses"])
    for top, bottom, tolerance in (("lines", "losses", error), ("cells", "moves", 0.05)):
        expected = counted[top] / counted[bottom]
        assert split[top] / split[bottom] == pytest.approx(expected, rel=tolerance)


def test_a_block_finds_a_rate_that_counting_could_not():
    sums = pooled(problem_of(evaluator="dt20"), "splitting", 3)
    assert sums["lines"] / sums["losses"] == pytest.approx(51e6, rel=0.5)  # as published


def test_the_ensemble_keeps_its_weight_and_spreads_over_all_heights():
    games = WeightedEnsemble(Engine(load_strategy("dt20"), 10, 20), Board(10, 20), Supply(), 100)
    games.play(500)
    weights = games.ensemble.weights[:100]
    assert weights.sum() == pytest.approx(1, abs=1e-12)
    assert 0 < weights.min() < 1e-6
    assert games.boards().max() >= 1 << 16


@pytest.mark.parametrize(("board", "estimator"), [("10x7", "count"), ("10x14", "splitting")])
def test_auto_counts_only_where_games_are_often_lost(board, estimator):
    problem = problem_of(board=board, evaluator="dt10")
    assert problem.choose_estimator(pooled(problem, problem.pilot_estimator(), 1)) == estimator


@pytest.mark.parametrize(
    ("settings", "measure"),
    [({"generator": "lcg"}, {}), ({}, {"metric": "filled_cells"}), ({}, {"block_pieces": 1000})],
)
def test_auto_counts_where_splitting_cannot_work(settings, measure):
    problem = problem_of(measure, **settings)
    assert problem.pilot_estimator() is None
    assert problem.choose_estimator({}) == "count"


@pytest.mark.parametrize(
    "settings",
    [
        {"board": "10x9", "evaluator": "dt10", "start_board": ["X-X-XX-X-X", "-X-XX-X-X-"] * 3},
        {"board": "10x10", "evaluator": "dt10", "start_board": ["XXXX-XXXXX"] * 6},
    ],
    ids=["ragged", "tidy"],
)
def test_splitting_agrees_with_counting_from_a_high_start(settings):
    problem = problem_of(**settings)
    counted, split = pooled(problem, "count", 1, 1_000_000), pooled(problem, "splitting", 1)
    expected, error = counted["lines"] / counted["losses"], 3 / np.sqrt(counted["losses"])
    assert split["lines"] / split["losses"] == pytest.approx(expected, rel=error + 0.05)
