"""The model that small budgets get, and the race that it was chosen by."""

import numpy as np
import pytest

from benchmarks.runner import function_race
from benchmarks.runner.functions import NoisyFunction
from experiments.search.axes import Axis
from experiments.search.space import Space
from experiments.search.surrogate import Surrogate


def hill(points):
    return -((points - 0.5) ** 2).sum(axis=1)


@pytest.mark.parametrize("scale", [1e-30, 1e90])
def test_the_model_sees_through_noise_shared_luck_and_a_huge_penalty(scale):
    random = np.random.default_rng(1)
    generations = []
    for points in random.uniform(-2, 2, (12, 12, 2)):
        fitness = hill(points) + random.normal(0, 2, 12) + random.normal(0, 1000)
        generations.append((points, scale * fitness))
    generations[0][1][0] = -1e9 * scale
    fresh = random.uniform(-2, 2, (200, 2))
    assert np.corrcoef(Surrogate(generations).predict(fresh), hill(fresh))[0, 1] > 0.93


def test_a_model_of_equal_scores_prefers_nothing():
    points = np.zeros((8, 2))
    assert not Surrogate([(points, np.ones(8))]).predict(points + np.arange(8)[:, None]).any()


def test_features_tell_candidates_apart_and_nothing_else():
    whole = Axis("n", 2, low=0, high=9, step=2, whole=True)
    space = Space([whole, Axis("style", "b", listed=("a", "b", "c"))], 1)
    start, same, more, first, second = space.features(
        np.array([[0, 0, 0], [0.1, 0.2, -1], [1, 0, 0], [0, 1, 0], [0, 0, 1]])
    )
    gaps = [same - start, more - start, first - start, second - first]
    assert np.linalg.norm(gaps, axis=1) == pytest.approx([0, 1, 1, 1])


def test_tune_keeps_to_the_calls_of_the_race_and_nears_the_optimum(here):
    class Counted(NoisyFunction):
        def __call__(self, weights, seed):
            with (here / "calls").open("a") as calls:
                calls.write(".")
            return super().__call__(weights, seed)

    function = Counted(*function_race.TASKS["ripples"], instance=1)
    assert function.regret(function.start) == 1
    assert function.regret(function_race.TUNERS["auto"](function, 300, 1)) < 0.2
    assert 240 < len((here / "calls").read_text()) <= 300
