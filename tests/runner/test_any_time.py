"""`auto` under a budget or a duration that is raised, by a clock that only calls move."""

import shutil
from collections import Counter
from dataclasses import replace
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest

import experiments
from benchmarks.memory import MemoryLab, conduct
from benchmarks.runner import costs
from benchmarks.runner.function_race import plan_for
from benchmarks.runner.simulation import SimulatedCluster, SlowCalls
from experiments import config
from experiments.runner.pacing import Pause
from experiments.runner.start import run_in
from experiments.study import sampling
from tests.runner.helpers import assert_same_tables, toy_config
from tests.runner.test_formats import FORMATS

SPACE, START = dict.fromkeys("abc", (-5.0, 5.0)), dict.fromkeys("abc", 0.0)


def bowl(deviation, calls=None):
    def loss(weights, seed):
        if calls is not None:
            calls[repr((weights, seed))] += 1
        luck = Random(repr((weights, seed))).gauss(0, deviation)
        return sum((x - 2) ** 2 for x in weights.values()) + luck

    return loss


@pytest.fixture
def experiment(toy_game, monkeypatch):
    still = SimpleNamespace(process_time=lambda: 0.0)
    monkeypatch.setattr("benchmarks.runner.simulation.time", still)
    monkeypatch.setattr("experiments.runner.driver._RANK_SECONDS", 1e9)
    # The function runs in this process, and its config stands in for one that could name it.
    monkeypatch.setattr("experiments.backends.sandbox.needs_sandbox", lambda *_: False)
    monkeypatch.setattr("experiments.runner.identity.resumed", lambda _, __, given: given)
    toy = config.load(toy_config())
    return lambda loss, **search: replace(toy, plan=plan_for(loss, SPACE, START, 1, **search))


@pytest.fixture
def timed(experiment, tmp_path):
    """Returns the run and the seconds that it took."""

    def run(loss, call_seconds, out="run", workers=2, time_limit=None, **search):
        given = experiment(loss, **search)
        cluster = SimulatedCluster(SlowCalls(given.plan.problem, call_seconds), workers, 0)
        options = {"pause": Pause(cluster.clock, time_limit), "clock": cluster.clock}
        return run_in(tmp_path / out, given, lambda *_: cluster, **options), cluster.clock()

    return run


@pytest.mark.parametrize(("deviation", "call_seconds"), [(1, 0.7), (20, 0.3)])
def test_a_duration_ends_on_time_and_its_budget_repeats_the_run(timed, deviation, call_seconds):
    run, seconds = timed(bowl(deviation), call_seconds, duration="2m")
    assert seconds == pytest.approx(120, rel=0.1)
    assert (run.path / "best.yaml").exists()
    assert f"`budget: {run.verdict.budget}` repeats it" in run.notes[0]
    again, _ = timed(bowl(deviation), call_seconds, "again", workers=7, budget=run.verdict.budget)
    assert_same_tables(again, run)
    assert again.verdict == replace(run.verdict, notes=run.verdict.notes[1:])


@pytest.mark.slow
def test_a_pause_and_a_longer_duration_go_on_and_a_rerun_or_a_shorter_one_plays_nothing(timed):
    loss = bowl(1, calls := Counter())
    paused, first = timed(loss, 0.6, duration="2m", time_limit=50)
    run, second = timed(loss, 0.6, duration="2m")
    assert (paused.state, first + second) == ("paused", pytest.approx(120, rel=0.1))
    for duration in ("2m", "1m"):
        before = len(calls)
        assert timed(loss, 0.6, duration=duration)[0].verdict == run.verdict
        assert len(calls) == before
    longer, third = timed(loss, 0.6, duration="4m")
    assert third == pytest.approx(120, rel=0.1)
    assert (
        len(longer.blocks.merge(run.blocks.query("stage != 'confirm'"))) > 0.95 * run.verdict.budget
    )


@pytest.mark.parametrize(("call_seconds", "is_proven"), [(1, True), (10, False)])
def test_with_no_limit_a_slow_function_gets_four_minutes(timed, call_seconds, is_proven):
    run, seconds = timed(bowl(1), call_seconds)
    assert seconds == pytest.approx(240, rel=0.1)
    assert (run.verdict.leader, run.verdict.significant) == ("tuned", is_proven)
    assert is_proven or "it had no time to test it. About 130 calls more" in run.verdict.text


def test_a_budget_that_a_duration_cuts_short_leaves_time_to_confirm(timed):
    run, _ = timed(bowl(500), 0.3, duration="2m", budget=100_000)
    assert run.verdict.gain is not None


def test_a_raised_budget_repeats_no_call_and_ends_where_a_fresh_run_does():
    loss = bowl(1, calls := Counter())
    plans = [plan_for(loss, SPACE, START, 1, budget=budget) for budget in (50, 130, 131, 700)]
    lab = MemoryLab(plans[0])
    *_, extended = (conduct(plan, lab) for plan in plans)
    searched = sum(not key[1].startswith("confirm") for key in lab.blocks)
    assert 690 < searched <= 700 + 3 * 4  # and the last ranking of each smaller budget
    assert calls.total() - len(calls) <= 4  # by which it has checked that a call repeats
    assert extended.players["tuned"].digest == conduct(plans[-1]).players["tuned"].digest


@pytest.mark.parametrize("spoilt", [0.0, 0.5], ids=["unproven", "proven but worse"])
def test_more_work_never_gives_an_answer_that_is_known_to_be_worse(spoilt, monkeypatch):
    plans = [plan_for(bowl(1), SPACE, START, 1, budget=budget) for budget in (60, 90, 60)]
    first = conduct(plans[0], lab := MemoryLab(plans[0]))
    with monkeypatch.context() as patch:
        patch.setattr(sampling.Cloud, "recommend", lambda _: np.array([spoilt, 0.001, 0.001]))
        later = conduct(plans[1], lab)
        assert conduct(plans[1], lab).verdict == later.verdict
    assert later.players[later.verdict.best].digest == first.players["tuned"].digest
    assert later.verdict.gain_low == first.verdict.gain_low > 0
    assert "'tuned' fell short of the winner of a smaller budget." in later.verdict.notes
    assert conduct(plans[2], lab).verdict == first.verdict


def test_the_result_gives_way_to_an_earlier_mean_that_is_shown_to_be_better(monkeypatch):
    recommend = sampling.Cloud.recommend
    monkeypatch.setattr(
        sampling.Cloud, "recommend", lambda cloud: recommend(cloud) / (1 + (cloud._work > 1400))
    )
    findings = conduct(plan_for(bowl(0.1), SPACE, START, 1, budget=1500))
    assert findings.players["tuned"].weights == pytest.approx(dict.fromkeys("abc", 2), abs=0.2)


def test_a_large_budget_fills_many_workers(experiment, tmp_path):
    given = experiment(bowl(1), budget=12_000)
    assert costs.simulate(given, tmp_path, SlowCalls(given.plan.problem, 1), 25, 0).busy > 0.85


@pytest.mark.parametrize(("name", "key"), [("stages", "then.budget"), ("paused", "budget")])
def test_a_released_search_goes_on_with_all_that_it_played(name, key, tmp_path):
    folder = shutil.copytree(FORMATS / "2" / name, tmp_path / name)
    before = experiments.load(folder)
    options = {"backend": "inline", "progress": False, "overrides": {f"search.{key}": 400_000}}
    after = experiments.run(folder / "config.yaml", out=folder, **options)
    samples = before.candidates.query("status == 'sample'")[["name", "digest", "pieces"]]
    assert len(after.candidates.merge(samples)) == len(samples) > 0
    searched = after.blocks[after.blocks["stage"].str.contains("generation")]
    assert 350_000 < searched["pieces"].sum() <= 400_000
