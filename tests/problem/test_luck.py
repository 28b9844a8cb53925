"""Slow players' scores are corrected for the luck of their pieces, and stay true to counts."""

import numpy as np
import pandas as pd
import pytest

import experiments
from experiments.core.problem import BAD_LUCK
from experiments.stats.effects import fitness
from experiments.stats.models import noise_of
from tests.problem.helpers import pooled, problem_of
from tests.scores import intervals, summarise

GAME = {"board": "8x6", "evaluator": "dellacherie"}
SLOW = {"estimator": "count", "slowness": 100, "warm_up": 40}


@pytest.fixture(scope="module")
def slow():
    return problem_of(SLOW, **GAME)


@pytest.fixture(scope="module")
def pool(slow):
    return pd.DataFrame(slow.play(slow.baseline, "count", seed, 500).sums for seed in range(60))


def estimates(blocks, metric):
    if "request" not in blocks:
        blocks = blocks.assign(request=0)
    return summarise(blocks, [metric.estimators["count"]] * blocks["request"].nunique(), metric)


def test_reckoning_leaves_the_game_as_it_is(slow):
    quick = problem_of(SLOW | {"slowness": 1}, **GAME)
    sums = pooled(slow, "count", 1, 2000)
    assert sums.pop(BAD_LUCK) != 0
    assert sums == pooled(quick, "count", 1, 2000)


@pytest.mark.parametrize("foreseen", [{"generator": "bag"}, {"known_pieces": 2}])
def test_luck_is_not_reckoned_where_it_would_not_average_zero(foreseen):
    assert BAD_LUCK not in pooled(problem_of(SLOW, **GAME, **foreseen), "count", 1, 50)


def test_a_corrected_score_is_nearer_to_a_long_count(slow, pool):
    truth = pooled(problem_of(**GAME), "count", 1, 3_000_000)
    corrected, counted = (
        intervals(estimates(blocks, slow.metric), slow.metric).iloc[0]
        for blocks in (pool, pool.drop(columns=BAD_LUCK))
    )
    assert abs(pool[BAD_LUCK].mean()) < 3 * pool[BAD_LUCK].sem()
    assert corrected["low"] < truth["lines"] / truth["losses"] < corrected["high"]
    assert corrected["high"] - corrected["low"] < 0.6 * (counted["high"] - counted["low"])


@pytest.mark.parametrize("explained", [0, 0.9])
def test_intervals_cover_whether_luck_explains_much_or_nothing(slow, explained):
    random, shape = np.random.default_rng(1), (1000, 30)
    lucky = random.poisson(10 * explained, shape)
    losses = lucky + random.poisson(10 * (1 - explained), shape)
    luck = 3 * (lucky - 10 * explained) + random.normal(size=shape)
    columns = {"request": np.indices(shape)[0], "losses": losses, BAD_LUCK: luck}
    blocks = pd.DataFrame({name: values.ravel() for name, values in columns.items()})
    found = intervals(estimates(blocks.assign(lines=500), slow.metric), slow.metric)
    assert np.mean((found["low"] < 50) & (found["high"] > 50)) > 0.935


def test_few_blocks_or_few_losses_stand_as_counted(slow, pool):
    rare = pool.assign(losses=pool["losses"] % 2)
    for blocks in (pool[:29], rare):
        counted = blocks["lines"].sum() / blocks["losses"].sum()
        assert estimates(blocks, slow.metric)["score"].item() == counted


def test_equal_samples_look_more_alike_without_their_luck(slow, pool):
    samples = estimates(pool.assign(request=pool.index), slow.metric)
    corrected = fitness(samples.assign(**{BAD_LUCK: pool[BAD_LUCK]}), noise_of(slow.metric))
    assert corrected.std() < 0.6 * fitness(samples, noise_of(slow.metric)).std()


def test_a_stored_run_compares_corrected_scores(tmp_path):
    measure = SLOW | {"pieces": 20_000, "block_pieces": 500, "confirm_pieces": 2000}
    search = {"method": "one_at_a_time", "parameters": {"holes": [-1]}}
    config = {"problem": GAME, "measure": measure | {"racing": False}, "search": search}
    run = experiments.run(config, out=tmp_path, backend="inline")
    scores = run.candidates.set_index("name")["score"]
    counted = run.blocks.query("name == 'baseline' and stage == 'rank'")[["lines", "losses"]].sum()
    assert scores["baseline"] != counted["lines"] / counted["losses"]
    gap = run.difference("baseline", "holes=-1").estimate
    assert gap == pytest.approx(scores["baseline"] - scores["holes=-1"])
    assert any("luck" in note for note in run.verdict.notes)
