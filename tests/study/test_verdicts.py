"""Verdicts on real games, where a score alone would mislead."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.memory import conduct
from experiments.config import load
from experiments.problems.tetris.settings import METRICS
from experiments.stats.effects import fitness
from experiments.stats.models import noise_of
from tetrisai import Board, Player

TOWER = {"evaluator": "linear", "weights": {"landing_height": 1, "max_height": 5, "holes": 1}}


def study(problem, measure, candidates):
    config = {"problem": problem, "measure": measure, "search": {"candidates": candidates}}
    plan = load(config).plan
    return conduct(plan)


@pytest.mark.parametrize("metric", ["filled_cells", "tail_share"])
def test_losing_does_not_pay(metric):
    measure = {"metric": metric, "pieces": 40_000, "block_pieces": 5000}
    rivals = {"tower": TOWER, "sound": {"evaluator": "dellacherie"}}
    found = study({"board": "10x10", "evaluator": "lee"}, measure, rivals)
    table = found.candidates.set_index("name")
    assert table["score"]["tower"] < table["score"]["baseline"]
    assert table["status"]["tower"] == "disqualified"
    assert found.verdict.best == "sound"
    assert any("rules out 'tower'" in note for note in found.verdict.notes)


def test_a_baseline_that_profits_from_losing_is_pointed_out():
    measure = {"metric": "filled_cells", "pieces": 5000, "block_pieces": 5000}
    found = study({"board": "10x10", **TOWER}, measure, {"sound": {"evaluator": "lee"}})
    assert any("loses far more often than 'sound'" in note for note in found.verdict.notes)


def test_only_a_proven_doubling_of_losses_disqualifies_and_an_optimiser_shuns_it():
    metric = METRICS["filled_cells"]
    rows = pd.DataFrame({"losses": [0, 150, 215, 300, 900], "denominator": 1e4})
    rows["numerator"] = [30, 29, 28, 20, 10]
    rows["disqualified"] = noise_of(metric).loses_far_more(rows, rows[:1].assign(losses=100))
    assert rows["disqualified"].tolist() == [False, False, False, True, True]
    assert np.argsort(-fitness(rows, noise_of(metric))).tolist() == [2, 1, 0, 3, 4]


def test_a_fixed_sequence_gets_an_exact_verdict():
    sequence = "OISZLJTTLSI" * 20
    found = study(
        {"evaluator": "lee", "sequence": sequence},
        {"metric": "points", "line_points": [1, 2, 3, 4], "pieces": 1},
        {"tower": TOWER, "twin": {}},
    )
    lines = Player("lee").play(Board(10, 20), sequence=sequence).lines
    assert found.candidates[["score", "low", "high"]].iloc[0].tolist() == [lines] * 3
    assert f"scores exactly {lines} points" in found.verdict.text
    assert (found.verdict.contenders, found.verdict.more_work) == (("twin",), None)

    found = study(
        {"evaluator": "lee", "sequence": sequence},
        {"metric": "points", "pieces": 1},
        {"d": {"evaluator": "dellacherie"}, "b": {"evaluator": "bcts"}},
    )
    verdict = found.verdict
    assert "exactly 3,980 against 3,800" in verdict.text
    assert (verdict.significant, verdict.gain_low, verdict.gain_high) == (True, 180, 180)
