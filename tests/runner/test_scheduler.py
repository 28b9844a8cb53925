import logging
from collections import Counter
from itertools import pairwise
from types import SimpleNamespace

import pandas as pd
import pytest

import experiments
from experiments.core.chains import AdvanceFit
from experiments.core.progress import Periodic
from experiments.core.seeds import draw_seed
from experiments.runner.dispatcher import Backlog, Dispatcher, Order
from experiments.runner.pacing import Speedometer
from tests.runner.helpers import (
    SEARCHES,
    SWEEP,
    ShuffledBackend,
    assert_same_results,
    write_brief_report,
)


def test_seeds_stay_as_stored_runs_have_them():
    assert draw_seed(1, "rank", 0) == 1196095204210924840


@pytest.mark.parametrize("search", SEARCHES)
def test_results_owe_nothing_to_the_workers_or_their_order(run_toy, run_shuffled, search):
    expected = run_toy(SEARCHES[search], out="inline")
    run, _ = run_shuffled(SEARCHES[search], workers=7)
    assert_same_results(run, expected)


def test_idle_workers_play_ahead_and_the_store_does_not_show_it(run_shuffled):
    run, backend = run_shuffled(workers=50)
    sent = Counter((job, player.digest) for task in backend.submitted for job, player in task)
    assert len(sent) > len(run.blocks)
    assert max(sent.values()) == 1
    assert len(pd.read_parquet(run.path / "blocks")) == len(run.blocks)


def test_the_largest_budget_is_played_ahead_a_task_at_a_time(run_shuffled):
    run, backend = run_shuffled(workers=50, time_limit=400, pieces=10**10, racing=False)
    assert run.state == "paused"
    assert len(backend.submitted) > 400


def test_one_worker_plays_nothing_ahead(run_toy, played):
    assert len(run_toy(SWEEP).blocks) == len(played)


def test_fits_run_side_by_side_and_keep_one_file_each(run_shuffled):
    run, backend = run_shuffled(SEARCHES["learn"], workers=3)
    steps = [job.number for [(job, _)] in backend.submitted[:12] if isinstance(job, AdvanceFit)]
    assert steps[:3] == [0, 0, 0]
    assert len(steps) == len(run.curves) == 12
    assert len(list((run.path / "fits").iterdir())) == 3


def task_sizes(workers, jobs, job_seconds):
    backend = ShuffledBackend(None, workers, job_seconds)
    dispatcher, results = Dispatcher(lambda: backend), []
    order = Order(SimpleNamespace(run=lambda *_: None), None, results.append)
    backlog = Backlog(iter([order] * jobs), jobs)
    while len(results) < jobs:
        dispatcher.feed(backlog, Backlog(iter([]), 0))
        queued = job_seconds * sum(len(jobs) for _, jobs in backend.waiting[:-1])
        assert len(backend.waiting) <= 2 * workers or queued < workers / 4
        dispatcher.collect()
    return [len(task) for task in backend.submitted]


def test_tasks_are_single_until_timed_then_last_half_a_second_then_shrink():
    sizes = task_sizes(workers=2, jobs=200, job_seconds=1 / 16)
    assert sizes[:5] == [1, 1, 1, 1, 8]
    assert sizes[4:] == sorted(sizes[4:], reverse=True)
    assert sizes[-1] == 1


def test_a_thousand_workers_get_tasks_of_two_to_eight_seconds_but_for_the_last():
    sizes = task_sizes(workers=1000, jobs=150_000, job_seconds=1 / 8)[2000:-1]
    assert (min(sizes[:-2000]), max(sizes)) == (16, 64)
    assert max(task_sizes(workers=1000, jobs=2300, job_seconds=1)[2000:]) == 1


def test_with_no_worker_the_run_says_so_once_and_keeps_its_time_limit(run_shuffled, caplog):
    run, backend = run_shuffled(workers=0, time_limit=5)
    assert caplog.text.count("No worker is left") == 1
    assert (run.state, backend.now, run.progress.workers) == ("paused", 5, 0)


def test_the_run_goes_on_when_workers_come_back(run_shuffled, monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    outage = property(lambda self: 0 if 10 <= self.now < 20 else 2, lambda *_: None)
    monkeypatch.setattr(ShuffledBackend, "workers", outage)
    run, _ = run_shuffled()
    assert caplog.text.index("No worker is left") < caplog.text.index("Workers are back: 2")
    assert run.state == "finished"


def test_progress_follows_the_fits_until_play_starts(run_shuffled):
    updates = []
    run_shuffled(SEARCHES["learn"], observer=updates.append)
    fitting = [each for each in updates if each.unit == "steps"]
    assert [(each.work_done, each.work_left) for each in fitting] == [
        (n, 12 - n) for n in range(12)
    ]
    assert fitting[-1].seconds_left == 1
    assert {each.unit for each in updates[12:]} == {"pieces"}


def test_progress_counts_up_to_the_work_in_the_blocks(run_shuffled):
    updates = []
    run, _ = run_shuffled(observer=updates.append)
    done = [progress.work_done for progress in updates]
    assert done == sorted(done)
    assert (done[0], done[-1]) == (0, run.blocks["pieces"].sum())
    assert updates[0].work_left > 0 == updates[-1].work_left
    assert updates[-2].seconds_left > 0
    assert run.progress == updates[-1]
    assert run.progress.leader == run.verdict.leader
    assert run.progress.cpu_seconds == pytest.approx(0.1 * len(run.blocks))


def test_a_live_run_can_be_loaded_and_has_a_report(run_shuffled, tmp_path):
    seen = []

    def look(progress):
        if progress.stage == "confirm" and not seen:
            seen.extend(
                [experiments.load(tmp_path / "run"), sorted((tmp_path / "run").glob("*.*"))]
            )

    run_shuffled(observer=look)
    live, files = seen
    assert (live.state, live.verdict, len(live.candidates)) == ("running", None, 6)
    assert len(live.blocks) > 6
    names = {path.name for path in files}
    assert {"report.html", "summary.csv", "leader.yaml"} <= names
    assert "best.yaml" not in names


def test_a_short_run_draws_its_report_once_and_an_extension_first_withdraws_the_verdict(
    run_shuffled, monkeypatch
):
    drawn = []

    def draw(run):
        drawn.append(run.state)
        write_brief_report(run)

    monkeypatch.setattr("experiments.report.write_report", draw)
    monkeypatch.setattr("experiments.runner.driver._RANK_SECONDS", 1e6)
    run_shuffled()
    assert drawn == ["finished"]
    run_shuffled(pieces=32_000)
    assert drawn == ["finished", "running", "finished"]


def test_the_rate_leaves_out_the_wait_for_the_first_result():
    meter = Speedometer(iter([0, 30, 31, 32]).__next__)
    for meter.work, rate in [(0, None), (100, None), (200, 100), (300, 100)]:
        assert meter.read() == rate


def test_the_rate_does_not_sink_while_a_result_is_awaited():
    meter = Speedometer(iter([0, 100, 101, 150, 200]).__next__)
    for meter.work in (1, 102, 203):
        meter.read()
    assert (meter.read(), meter.since) == (2, 98)
    assert (meter.read(), meter.since) == (2, 198)


def test_progress_goes_on_while_slow_blocks_are_out(run_shuffled, monkeypatch):
    collect, updates = ShuffledBackend.collect, []

    def collect_every_tenth_second(backend, timeout):
        if backend.now % 10 == 9:
            return collect(backend, timeout)
        backend.now += 1
        return []

    monkeypatch.setattr(ShuffledBackend, "collect", collect_every_tenth_second)
    monkeypatch.setattr("experiments.runner.dispatcher._MOST_JOBS", 1)
    run_shuffled(observer=updates.append)
    waits = [
        (before, after)
        for before, after in pairwise(updates)
        if after.stage == "confirm" and before.work_done == after.work_done and after.work_left
    ]
    assert len(waits) > 50
    assert all(after.share_done > before.share_done for before, after in waits)
    assert all(after.seconds_left < before.seconds_left for before, after in waits)


def test_a_slow_chore_keeps_to_its_share_of_the_time():
    time = SimpleNamespace(now=0, spent=0)

    def act():
        time.now += 2
        time.spent += 2

    chore = Periodic(act, lambda: time.now, period=1, share=0.05)
    while time.now < 4000:
        chore.do_if_due()
        time.now += 1
    assert time.spent == 200
