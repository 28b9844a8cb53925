import numpy as np
import pandas as pd
import pytest
from scipy import stats

from experiments.core.problem import Metric, Noise
from experiments.stats import sequential
from experiments.stats.models import noise_of
from experiments.stats.noise import ERROR_RATE, FEWEST_BLOCKS
from tests.scores import differences, gains, intervals, summarise

RATE = Metric("rate", "rate", True, "top", "bottom", {})
COST = Metric("cost", "cost", False, "top", "bottom", {})
SHARE = Metric("share", "share", True, "top", "bottom", {}, bounds=(0.0, 1.0))
REPEATS = 2000


def estimate(top, bottom, noise, metric=RATE):
    """A candidate for each row of the two arrays, and a block for each column."""
    top, bottom = np.broadcast_arrays(np.atleast_2d(top), np.atleast_2d(bottom))
    request = np.repeat(np.arange(len(top)), top.shape[1])
    blocks = pd.DataFrame({"request": request, "top": top.ravel(), "bottom": bottom.ravel()})
    return summarise(blocks, [noise] * len(top), metric)


def interval(top, bottom, noise, metric=RATE):
    return intervals(estimate(top, bottom, noise, metric), metric).iloc[0].tolist()


def covered(low, high, truth):
    return np.mean((low <= truth) & (truth <= high))


@pytest.mark.parametrize("lines", [1e7, 1e12])
def test_counted_games_get_the_exact_poisson_interval(lines):
    most, least = stats.chi2.ppf([0.975, 0.025], [22, 20]) / 2
    expected = [4 * lines / 10, 4 * lines / most, 4 * lines / least]
    assert interval(lines, [2, 3, 1, 4], Noise.EVENTS) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("noise", [Noise.EVENTS, Noise.FLOW])
def test_without_a_lost_game_only_the_lower_bound_is_finite(noise):
    score, low, high = interval(1e6, np.zeros(200), noise)
    assert score == high == np.inf
    assert low == pytest.approx(2e8 / -np.log(0.025), rel=0.02)


def test_a_player_that_never_scores_has_an_upper_bound():
    score, low, high = interval(0, [500, 500], Noise.EVENTS)
    assert score == low == 0
    assert high == pytest.approx(0.0037, rel=0.01)


def test_two_counts_that_differ_by_chance_keep_a_useful_interval():
    found = estimate(1e6, np.random.default_rng(0).poisson(15, (REPEATS, 2)), Noise.EVENTS)
    table = intervals(found, RATE)
    assert (table["high"] / table["low"]).quantile(0.99) < 30


def test_a_steady_mean_gets_students_interval():
    values = np.random.default_rng(0).normal(30, 0.1, 6)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert interval(values * 1e5, 1e5, Noise.MEAN)[1:] == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize("noise", [Noise.MEAN, Noise.FLOW])
def test_one_block_gives_no_interval(noise):
    assert interval(300, 10, noise) == [30, 0, np.inf]


@pytest.mark.parametrize("points", [0, 50, 100])
def test_blocks_that_all_agree_do_not_claim_certainty(points):
    score, low, high = interval(points, [100] * 8, Noise.MEAN, SHARE)
    assert 0 <= low <= score == points / 100 <= high <= 1
    assert 0.004 < high - low < 0.1


def clumps(random, shape):
    return random.poisson(20 * random.gamma(random.poisson(1.0, shape), 1))


DRAWS = {
    "few losses": (Noise.EVENTS, RATE, 2e6, lambda r, n: (1e6, r.poisson(0.5, n))),
    "losses in clumps": (Noise.EVENTS, RATE, 5e4, lambda r, n: (1e6, clumps(r, n))),
    "mean": (Noise.MEAN, RATE, 30, lambda r, n: (r.normal(3e4, 2e3, n), 1e3)),
    "rare share": (Noise.MEAN, SHARE, 2e-4, lambda r, n: (clumps(r, n), 1e5)),
}


@pytest.mark.parametrize("blocks", [8, 64])
@pytest.mark.parametrize("case", DRAWS)
def test_intervals_cover_the_truth(case, blocks):
    noise, metric, truth, draw = DRAWS[case]
    found = estimate(*draw(np.random.default_rng(1), (REPEATS, blocks)), noise, metric)
    table = intervals(found, metric)
    assert 0.92 <= covered(table["low"], table["high"], truth) <= 0.99


def test_a_difference_of_means_adds_the_margins_in_quadrature():
    values = np.random.default_rng(2).normal([[30], [31]], 0.1, (2, 10))
    both = estimate(values * 1e5, 1e5, Noise.MEAN, COST)
    gap = values[1].mean() - values[0].mean()
    margin = stats.t.isf(0.025, 9) * np.hypot(*stats.sem(values, axis=1))
    expected = np.array([gap, gap - margin, gap + margin])
    assert differences(both[1:], both[:1], COST).to_numpy()[0] == pytest.approx(expected, abs=1e-3)
    assert gains(both[1:], both[:1], COST).to_numpy()[0] == pytest.approx(
        -expected[[0, 2, 1]], abs=1e-3
    )


@pytest.mark.parametrize("ratio", [1, 0.1, 3])
def test_a_difference_between_estimators_covers_the_truth(ratio):
    random = np.random.default_rng(3)
    counted = estimate(1e6, random.poisson(1.0, (REPEATS, 16)), Noise.EVENTS)
    split = estimate(1e4, random.lognormal(-0.18, 0.6, (REPEATS, 16)) / 100 / ratio, Noise.FLOW)
    found = differences(split, counted, RATE)
    assert covered(found["difference_low"], found["difference_high"], (ratio - 1) * 1e6) >= 0.94


def test_the_test_of_a_gain_keeps_its_level_for_any_number_of_losses():
    losses = np.arange(80)
    ours, theirs = (each.reshape(-1, 1) for each in np.meshgrid(losses, losses))
    found = gains(estimate(1e6, ours, Noise.EVENTS), estimate(1e6, theirs, Noise.EVENTS), RATE)
    assert not found.isna().any(axis=None)
    won = (found["low"] > 0).to_numpy()
    for mean in (0.5, 2, 4, 8, 16, 40):
        chances = stats.poisson.pmf(ours, mean) * stats.poisson.pmf(theirs, mean)
        assert chances[won].sum() <= 0.025
    assert chances[won].sum() > 0.015
    assert won[(ours == 0).ravel() & (theirs >= 6).ravel()].all()


def test_the_work_to_settle_a_gap_is_that_of_the_usual_power_formula():
    both = estimate(1e6, [[1000] * 4, [1020] * 4], Noise.EVENTS)
    blocks_each = 2 * (1.96 + 0.84) ** 2 * 1010 / 20**2
    assert noise_of(RATE).growth_to_settle(both) == pytest.approx(blocks_each / 4, rel=0.02)
    assert noise_of(RATE).growth_to_settle(both.iloc[[0, 0]]) == np.inf


def test_rounds_double_whatever_the_budget():
    assert sequential.rounds(1) == [1]
    assert sequential.rounds(8) == [1, 2, 4, 8]
    assert sequential.rounds(11) == [1, 2, 4, 8, 11]


def test_the_risk_of_a_race_adds_up_to_the_error_rate():
    spent = sum(9 * sequential.risk_of_round(FEWEST_BLOCKS * 2**look, 10) for look in range(2000))
    assert 0.99 * ERROR_RATE < spent < ERROR_RATE


def test_unbeaten_players_rank_by_their_bounds():
    table = estimate([[1e3], [9e6], [1e6]], [[0], [1], [0]], Noise.EVENTS)
    assert noise_of(RATE).ranked(table).index.tolist() == [2, 0, 1]
