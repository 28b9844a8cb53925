"""The calibration in small, on pools whose truth is known."""

import pandas as pd
import pytest

from benchmarks.calibration import resampling
from tests.toy import toy_plan

EQUALS = {"parameters": {"idle": [2, 3, 4, 5, 6, 7, 8]}}


def pool_of(estimator):
    plan = toy_plan(EQUALS, estimator=estimator, problem={"peak": 1000})
    problem = plan.problem
    played = (problem.play(problem.baseline, estimator, seed, 1000) for seed in range(2000))
    pool = pd.DataFrame(block.sums for block in played)
    return plan, pool, problem.metric.estimators[estimator]


@pytest.fixture(scope="module", params=["count", "splitting"])
def case(request):
    return pool_of(request.param)


def test_intervals_cover_the_truth_and_miss_a_falsehood(case):
    plan, pool, noise = case
    problem = plan.problem
    truth = problem.truth(problem.baseline)
    assert resampling.coverage(pool, noise, problem.metric, truth, 32, 1000)["covered"] > 0.93
    assert resampling.coverage(pool, noise, problem.metric, truth / 2, 32, 1000)["too high"] > 0.9


def test_blocks_for_a_margin_follow_from_the_spread(case):
    plan, pool, _ = case
    metric = plan.problem.metric
    errors = sum(
        sign * pool[column] / pool[column].mean()
        for sign, column in [(1, metric.numerator), (-1, metric.denominator)]
    )
    by_normal_theory = (1.96 * errors.std() / 0.05) ** 2
    found = resampling.blocks_for(pool, metric, 0.05, 2000)
    assert found == pytest.approx(by_normal_theory, rel=0.2)
    assert resampling.blocks_for(pool[:10], metric, 0.001, 2000) is None


def test_equal_players_are_rarely_crowned_or_dropped(case):
    plan, pool, _ = case
    rates = resampling.decisions(plan, pool, pool, repeats=40)
    assert rates["winner claimed"] <= 0.05
    assert rates["best dropped"] <= 0.05


def test_a_player_twice_as_good_is_found(case):
    plan, pool, noise = case
    best = resampling.improved(pool, noise, plan.problem.metric, 2)
    assert resampling.decisions(plan, pool, best, repeats=10)["best confirmed"] >= 0.9


def test_correlation_tells_shared_luck_from_none(case):
    plan, pool, _ = case
    metric = plan.problem.metric
    assert resampling.correlation(pool, pool, metric) == pytest.approx(1)
    assert abs(resampling.correlation(pool[:1000], pool[1000:], metric)) < 0.1
