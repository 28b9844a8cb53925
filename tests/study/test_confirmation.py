"""The verdict keeps its error rate where that is hardest, and a clear gain costs little."""

from itertools import islice

import numpy as np
import pytest
from scipy import stats

from benchmarks.calibration import real_scores
from benchmarks.calibration.real_scores import EQUALS, plan_of
from benchmarks.memory import MemoryLab, conduct
from experiments.stats import sequential
from experiments.stats.noise import TAIL
from tests.toy import toy_plan

RIVAL = {"parameters": {"x": [1]}}


def confirming(lab):
    """The blocks of each test."""
    stages = [key[1] for key in lab.blocks if key[1].startswith("confirm")]
    return {stage: stages.count(stage) // 2 for stage in stages}


@pytest.mark.parametrize(("first", "planned"), [(4, 1), (4, 4), (4, 11), (64, 100), (4, 5000)])
def test_all_looks_of_all_tests_share_one_error_rate(first, planned):
    looks = list(islice(sequential.looks(first, planned, 1.0), 2000))
    assert 0.999 < sum(look.tail for look in looks) <= 1
    assert sorted({look.blocks for look in looks}) == [look.blocks for look in looks]
    assert 0.999 * TAIL < sum(map(sequential.risk_of_test, range(2000))) <= TAIL


def test_a_normal_mean_that_is_watched_for_ever_is_seldom_proven():
    looks = list(islice(sequential.looks(4, 100, TAIL), 25))
    blocks, tails = np.array(looks).T
    steps = np.random.default_rng(1).normal(size=(100_000, 25)) * np.sqrt(
        np.diff(blocks, prepend=0)
    )
    proven = (steps.cumsum(axis=1) / np.sqrt(blocks) > stats.norm.isf(tails)).any(axis=1)
    assert 0.7 * TAIL < proven.mean() < TAIL


@pytest.mark.parametrize("case", [name for name in EQUALS if "jackpot" in name])
def test_rare_outcomes_crown_no_equal(case):
    assert sum(real_scores.winner_claimed(EQUALS[case], seed) for seed in range(8)) <= 1


def test_racing_keeps_a_rare_jackpot():
    assert not any(real_scores.best_dropped(0.1, seed) for seed in range(8))


def test_a_disaster_that_only_the_search_has_met_is_allowed_for():
    def play(lab, blocks, number):
        sums = MemoryLab.play(lab, blocks, number)
        is_hit = (
            blocks.candidate.weights["x"] > 0.9 and blocks.stage.startswith("gen") and not number
        )
        if is_hit and met.setdefault("by", blocks.candidate.digest) == blocks.candidate.digest:
            return {**sums, "total": disaster}
        return sums

    search = {
        "method": "cma_es",
        "population": 8,
        "generations": 6,
        "parameters": {"x": {"min": 0, "max": 1}},
    }
    plan = plan_of(lambda x, luck: x + luck.gauss(0, 0.1), 1, search, games=1, confirm_games=128)
    for disaster in (-1.0, -100.0):
        met = {}
        verdict = conduct(plan, type("Lab", (MemoryLab,), {"play": play})(plan)).verdict
        assert met
        assert verdict.significant == (disaster == -1)


def test_weights_that_are_always_terrible_are_no_disaster():
    search = {
        "method": "cma_es",
        "population": 8,
        "generations": 6,
        "parameters": {"x": {"min": 0, "max": 1}},
    }
    plan = plan_of(
        lambda x, luck: -1e6 if x > 0.7 else x + luck.gauss(0, 0.1),
        1,
        search,
        games=1,
        confirm_games=128,
    )
    assert conduct(plan).verdict.significant


def test_a_clear_gain_is_proven_early_unless_precision_is_asked_for():
    labs = [
        MemoryLab(toy_plan({"parameters": {"a": [2]}}, confirm_pieces=1e6, **asked))
        for asked in ({}, {"precision": 0.05})
    ]
    for lab in labs:
        verdict = conduct(lab.plan, lab).verdict
        assert verdict.gain / 2 <= verdict.gain_low < 63.2 < verdict.gain_high
    quick, precise = (confirming(lab)["confirm"] for lab in labs)
    assert quick <= 64 < precise < 2000


def test_an_extension_goes_on_with_the_same_test_and_a_new_leader_begins_a_stricter_one():
    def score(x, luck):
        return 0.15 * x + luck.gauss(0, 1)

    def extend(values, calls):
        plan = plan_of(
            score, 3, {"parameters": {"x": values}}, games=2000, confirm_games=calls, racing=False
        )
        return conduct(plan, lab).verdict

    lab = MemoryLab(plan_of(score, 3, RIVAL))
    first = extend([1], 64)
    assert first.text.startswith("This run cannot tell 'x=1' from the baseline")
    other = extend([1, 2], 64)
    assert (other.leader, confirming(lab)) == ("x=2", {"confirm": 64, "confirm-2": 64})
    assert other.gain_high - other.gain_low > 1.1 * (first.gain_high - first.gain_low)
    assert extend([1], 64) == first
    assert extend([1], 4096).significant
    assert confirming(lab)["confirm"] > 64 == confirming(lab)["confirm-2"]


@pytest.mark.parametrize(("calls", "blocks"), [(100, 64), (128, 128), (300, 256)])
def test_an_extended_test_keeps_to_its_limit(calls, blocks):
    def plan(calls):
        return plan_of(lambda x, luck: luck.gauss(0, 1), 3, RIVAL, games=4, confirm_games=calls)

    lab = MemoryLab(plan(64))
    verdicts = [conduct(plan(each), lab).verdict for each in (64, calls)]
    assert [(each.leader, each.significant) for each in verdicts] == [("x=1", False)] * 2
    assert confirming(lab) == {"confirm": blocks}


def test_a_disaster_that_befalls_the_baseline_too_is_no_obstacle():
    class SharedLuck(MemoryLab):
        def play(self, blocks, number):
            sums = super().play(blocks, number)
            return {**sums, "total": sums["total"] - 1000 * (blocks.stage == "rank" and not number)}

    search = {"method": "auto", "budget": 100, "parameters": {"x": {"min": -9, "max": 9}}}
    plan = plan_of(lambda x, luck: -abs(x) + luck.gauss(0, 0.001), 1, search)
    assert conduct(plan, SharedLuck(plan)).verdict.best == "baseline"
