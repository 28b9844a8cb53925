"""A user's own `Problem` needs its weights, a metric and `play`, and is told what it lacks."""

import pytest

import experiments
from tetrisai import InputError

GAME = """
import math, random
from experiments import Metric, Played, Problem

class Darts(Problem):
    weights = {{"aim": 0.0, "hand": "left"}}
    metric = {metric}

    def play(self, candidate, estimator, seed, size):
        luck, aim = random.Random(seed), candidate.weights["aim"]
        points = sum({shift} - abs(luck.gauss(aim, 1) - 2) for _ in range(size))
        return {result}
"""
METRIC = 'Metric("points", "points a throw", True, "points", "games"{})'
SOUND = {
    "metric": METRIC.format(""),
    "shift": 20,
    "result": 'Played({"games": size, "points": points})',
}


def run(folder, **changes):
    (folder / "darts.py").write_text(GAME.format(**SOUND | changes))
    problem = {"game": f"{folder}/darts.py:Darts", "weights": {"aim": -1}}
    config = {
        "problem": problem,
        "measure": {"games": 100},
        "search": {"parameters": {"aim": [0, 2]}},
    }
    return experiments.run(config, out=folder / "run", backend="inline", progress=False)


@pytest.mark.parametrize(
    "changes", [{}, {"shift": 0, "metric": METRIC.format(", bounds=(-math.inf, math.inf)")}]
)
def test_it_is_tuned(tmp_path, changes):
    found = run(tmp_path, **changes)
    assert (found.title, found.best_weights) == ("Darts", {"aim": 2, "hand": "left"})
    assert found.verdict.gain_low < 2.2 < found.verdict.gain_high


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"metric": None}, "needs a `metric`"),
        ({"result": "points"}, "must return a Played with the sums games, points"),
        ({"shift": 0}, "outside its metric's bounds"),
    ],
)
def test_a_slip_is_named(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        run(tmp_path, **changes)
