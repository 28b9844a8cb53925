"""Estimates and bounds from trees whose tail is known, and from recorded blocks of splitting."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from experiments.core.problem import Metric, Noise, Played
from experiments.core.trees import tree_sums
from experiments.terminal.summary import print_summary
from tests.scores import gains, intervals, summarise
from tests.toy import Toy

RATE = Metric("rate", "rate", True, "lines", "losses", {})
TREES = 400  # in a block
# Blocks of the default size. `trapped` is 1.4.1 with an area_width_1 of 8, in blocks of 51,200, and
# `preview` is dt20 with two known pieces on 10x10.
POOLS = pd.read_csv(Path(__file__).with_name("pools.csv"), index_col="player")
RUNS = 400


def block(losses, unfinished=0.0):
    lines = np.ones(len(losses))
    return {"lines": len(losses), "losses": losses.sum(), **tree_sums(lines, losses, unfinished)}


def pareto(index, blocks, seed=0):
    """One tree in ten loses, a weight with that Pareto index and a mean of 0.001."""
    random = np.random.default_rng(seed)
    weights = random.pareto(1 / index, (blocks, TREES)) * (1 / index - 1) / 1000
    return [block(losses) for losses in weights * (random.random(weights.shape) < 0.1)]


def estimates(blocks, each):
    table = pd.DataFrame(blocks).assign(request=np.arange(len(blocks)) // each)
    return summarise(table, [Noise.FLOW] * (len(blocks) // each), RATE)


def runs_of(player, blocks):
    return estimates(POOLS.loc[player].sample(RUNS * blocks, replace=True, random_state=1), blocks)


def holds(table, truth):
    return ((table["low"] <= truth) & (truth <= table["high"])).mean()


@pytest.mark.parametrize("blocks", [1, 4, 10])
@pytest.mark.parametrize(
    ("player", "truth"),  # by counting, or by far longer runs
    [
        ("tables-analyzer", 1.6e9),
        ("tables-analyzer", 3.2e9),
        ("tables-10x20", 56e9),
        ("tables-10x20", 114e9),
        ("preview", 1.8e6),
        ("trapped", 12_850),
        ("tengstrand-1.4.1", 4.43e6),
    ],
)
def test_bounds_hold_in_short_runs_of_real_blocks(player, truth, blocks):
    assert holds(intervals(runs_of(player, blocks), RATE), truth) >= 0.95


@pytest.mark.parametrize(
    ("player", "blocks", "share"),
    [
        ("tengstrand-1.4.1", 1, 0),
        ("tengstrand-1.4.1", 4, 1),
        ("tengstrand-1.4.1", 10, 1),
        ("dt20 on 10x21", 10, 1),  # some 130 million lines
        ("trapped", 3, 0),
        ("preview", 10, 0),
        *(
            (tables, blocks, 0)
            for tables in ("tables-analyzer", "tables-10x20")
            for blocks in (4, 64)
        ),
    ],
)
def test_only_enough_tame_blocks_earn_an_estimate(player, blocks, share):
    found = runs_of(player, blocks)
    estimated = intervals(found, RATE)["score"].notna()
    assert estimated.mean() == pytest.approx(share, abs=0.05)
    assert estimated.equals(~found["heavy_tail"]) and found["score"].notna().all()


def test_the_bounds_of_the_tables_prove_them_better_than_the_record_holder():
    tables, holder = runs_of("tables-10x20", 10), runs_of("dt20", 10)[:1]
    found = gains(tables, holder, RATE, 0.005)
    assert (found["low"] > 0).mean() > 0.97
    assert found["gain"].isna().all() and gains(holder, tables[:1], RATE)["gain"].isna().all()


def test_the_rarer_its_losses_the_longer_a_tame_player_takes_to_earn_its_estimate():
    pool = POOLS.loc["tengstrand-1.4.1"].sample(1200, replace=True, random_state=1)
    pool["lines"] *= 70_000  # for a score of 300 billion
    assert estimates(pool, 10)["heavy_tail"].all()
    score, low, high = intervals(estimates(pool, 1200), RATE).iloc[0]
    assert 0.9 * score < low < score < high < 1.1 * score


@pytest.mark.parametrize("blocks", [4, 16])
def test_intervals_from_tame_trees_cover_the_truth(blocks):
    table = intervals(estimates(pareto(0.25, RUNS * blocks), blocks), RATE)
    assert 0.94 < holds(table, 1e4) < 0.998
    assert table["score"].notna().mean() > 0.98


def test_the_index_of_a_heavy_tail_is_found_and_flagged():
    random = np.random.default_rng(0)
    found = estimates([block(y) for y in random.random((64 * 30, TREES)) ** -1.2], 64)
    assert found["tail_index"].mean() == pytest.approx(1.2, abs=0.1)
    assert found["heavy_tail"].mean() > 0.9


def test_one_outlier_among_many_tame_blocks_is_flagged():
    tame = pareto(0.3, 64)
    outlier = block(np.append(np.zeros(TREES - 1), 0.3))  # seven blocks' worth
    assert estimates([*tame, *tame[1:], outlier], 64)["heavy_tail"].tolist() == [False, True]


@pytest.mark.parametrize("blocks", [4, 64])
def test_a_single_lost_tree_bounds_a_score_no_better_than_none(blocks):
    none, one = block(np.zeros(TREES)), block(np.append(np.zeros(TREES - 1), 1e-9))
    played = [each for lost in (0, 1, 3) for each in [one] * lost + [none] * (blocks - lost)]
    found = estimates(played, blocks)
    assert found["heavy_tail"].tolist() == [False, True, True]
    by_none, by_one, by_three = intervals(found, RATE)["low"]
    assert by_one < by_none < by_three


def test_blocks_that_spread_more_than_their_trees_widen_the_interval():
    tame = pd.DataFrame(pareto(0.3, 32))
    uneven = tame.assign(losses=tame["losses"] * np.tile([0.1, 1.9], 16))
    table = intervals(estimates(pd.concat([tame, uneven]), 32), RATE)
    narrow, wide = table["high"] / table["low"] - 1
    assert wide > 2 * narrow


def test_unfinished_games_widen_both_ends_and_are_flagged():
    tame = pd.DataFrame(pareto(0.3, 16))
    found = estimates(pd.concat([tame, tame.assign(unfinished=tame["losses"])]), 16)
    whole, cut = intervals(found, RATE).to_dict("records")
    assert found["heavy_tail"].tolist() == [False, True]
    assert cut["low"] < whole["low"] / 3 and cut["high"] > 1.9 * whole["high"]


@pytest.mark.parametrize(("a", "wins"), [(1.3, False), (2, True)])
def test_a_run_shows_its_flags_everywhere(run_toy, monkeypatch, capsys, a, wins):
    def play(toy, candidate, estimator, seed, size):
        """Tame trees, of which all but the baseline leave some unfinished."""
        losses = np.random.default_rng(seed).exponential(1 / toy.truth(candidate), TREES)
        unfinished = 0.1 * losses.sum() * (candidate.digest != toy.baseline.digest)
        return Played({"pieces": size, "games": losses.sum(), **block(losses, unfinished)})

    monkeypatch.setattr(Toy, "play", play)
    run = run_toy({"parameters": {"a": [a]}}, measure={"estimator": "splitting"})

    flags = run.candidates.set_index("name")[["heavy_tail", "confirmed_heavy_tail"]]
    assert flags.T.to_dict("list") == {f"a={a}": [True, True], "baseline": [False, False]}
    assert run.verdict.gain is None and run.verdict.significant == wins
    assert f"Only bounds can be given for 'a={a}'" in run.verdict.text
    (note,) = run.notes
    assert note.startswith(f"Bounds only: 'a={a}'.")
    print_summary(run)
    assert capsys.readouterr().out.count("†") == 2  # the score and the legend
    page = (run.path / "report.html").read_text(encoding="utf-8")
    assert "†</" in page and "† Here only bounds" in page
