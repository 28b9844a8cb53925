"""Intervals of real scores hold the truth, and pairs make use of shared seeds."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from experiments.core.problem import score_metric
from experiments.stats import samples

NOISE = samples.Samples(score_metric("higher"))
SHAPES = {
    "normal": stats.norm(-1e6, 3),
    "skewed": stats.lognorm(1, loc=-5),
    "skewed to the left": stats.weibull_max(0.8),
    "wins": stats.bernoulli(0.9),
    "jackpots": stats.rv_discrete(values=([0, 100], [0.9, 0.1])),
    "counts": stats.poisson(0.7),
}


def estimates(rows, stage="rank"):
    request = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
    blocks = {"request": request, "total": np.concatenate(rows), "calls": 1.0, "stage": stage}
    return NOISE.summarise(pd.DataFrame(blocks), [])


def interval(row):
    return NOISE.intervals(estimates([row])).to_numpy()[0]


def difference(ours, theirs):
    both = estimates([ours, theirs])
    return NOISE.differences(both[:1], both[1:]).to_numpy()[0]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("count", [10, 40, 200])
def test_intervals_cover_the_mean(shape, count):
    rows = SHAPES[shape].rvs(size=(2000, count), random_state=1)
    _, low, high = NOISE.intervals(estimates(rows)).to_numpy().T
    truth = SHAPES[shape].mean()
    assert np.mean((low <= truth) & (truth <= high)) >= (0.94 if count > 10 else 0.93)
    if count == 200:
        assert np.median(high - low) < 1.5 * 2 * 1.96 * SHAPES[shape].std() / count**0.5


@pytest.mark.parametrize("wins", [0, 1, 13, 20])
def test_wins_and_losses_get_clopper_and_pearsons_interval(wins):
    exact = stats.binomtest(wins, 20).proportion_ci()
    assert interval(np.arange(20) < wins) == pytest.approx([wins / 20, exact.low, exact.high])


def test_exact_scores_have_no_doubt_and_one_call_has_no_bounds():
    assert interval([-0.1] * 7).tolist() == [-0.1] * 3
    assert interval([-0.1]).tolist() == [-0.1, -np.inf, np.inf]
    assert difference([4.0] * 8, [1.0] * 8).tolist() == [3, 3, 3]


def test_shared_noise_cancels_and_rounding_is_no_gain():
    noise = np.random.default_rng(1).normal(0, 100, 50)
    assert difference(noise[:20] + 0.01, noise) == pytest.approx([0.01] * 3)
    assert difference(noise * (1 + 2e-16), noise).tolist() == [0, 0, 0]
    apart = NOISE.differences(estimates([noise + 0.01], "other"), estimates([noise]))
    assert apart.iloc[0, 1] < -20 < 20 < apart.iloc[0, 2]


def test_a_few_whole_numbers_that_keep_their_distance_prove_nothing():
    assert difference([3, 5, 3, 4], [2, 4, 2, 3])[1] < 0


def test_those_that_stopped_early_are_ranked_without_the_luck_of_their_seeds():
    luck = np.array([9.0, 7, 0, 1, 2, 1, 0, 4])
    assert samples.levelled(estimates([luck, luck[:2] - 1])) == pytest.approx([3, 2])
