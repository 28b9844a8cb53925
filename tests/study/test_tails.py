"""Intervals and warnings from trees whose tail is known."""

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


@pytest.mark.parametrize("blocks", [1, 4, 16])
def test_intervals_from_tame_trees_cover_the_truth_and_are_seldom_flagged(blocks):
    found = estimates(pareto(0.35, 400 * blocks), blocks)
    table = intervals(found, RATE)
    assert 0.94 < ((table["low"] < 1e4) & (table["high"] > 1e4)).mean() < 0.998
    assert found["heavy_tail"].mean() < 0.02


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
def test_a_score_from_a_few_lost_trees_is_flagged_and_a_bound_from_none_is_not(blocks):
    none, one = block(np.zeros(TREES)), block(np.append(np.zeros(TREES - 1), 1e-9))
    played = [each for lost in (0, 1, 3) for each in [one] * lost + [none] * (blocks - lost)]
    assert estimates(played, blocks)["heavy_tail"].tolist() == [False, True, True]


def test_blocks_that_spread_more_than_their_trees_widen_the_interval():
    tame = pd.DataFrame(pareto(0.3, 32))
    uneven = tame.assign(losses=tame["losses"] * np.tile([0.1, 1.9], 16))
    table = intervals(estimates(pd.concat([tame, uneven]), 32), RATE)
    narrow, wide = table["high"] / table["low"] - 1
    assert wide > 2 * narrow


@pytest.mark.parametrize(("factor", "wins"), [(1.6, False), (3, True)])
def test_a_flagged_gain_needs_room_to_spare(factor, wins):
    baseline = estimates(pareto(0.3, 64), 64)
    leader = estimates(pd.DataFrame(pareto(0.3, 64, 1)).eval(f"lines = lines * {factor}"), 64)
    assert gains(leader, baseline, RATE)["low"].item() > 0
    assert (gains(leader.assign(heavy_tail=True), baseline, RATE)["low"].item() > 0) == wins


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
    assert "between" in run.verdict.text
    (note,) = run.notes
    assert note.startswith(f"Heavy tail: 'a={a}'.")
    print_summary(run)
    assert capsys.readouterr().out.count("†") == 2  # the score and the legend
    page = (run.path / "report.html").read_text(encoding="utf-8")
    assert "†</" in page and "† Here only bounds" in page
