"""Whole runs of functions, commands and problems that users bring."""

import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml

import experiments
from experiments import config
from experiments.runner.pacing import Pause
from experiments.runner.start import run_in
from experiments.study.repeating import REPEATED_BLOCKS
from tests.own.test_command import is_gone
from tests.runner.helpers import ShuffledBackend, assert_same_tables
from tetrisai.errors import InputError

UNRULY = """
import ctypes, os, random, sys, time
import helper

def simulate(weights, seed):
    print("chatter")
    print(weights, seed, file=open("calls", "a"))
    how = weights["how"]
    if how == "raises": return 1 / 0
    if how == "crashes" and seed % 4 == 0: ctypes.cast(8, ctypes.py_object).value
    if how == "hangs": sum(range(10**15))
    if how == "exits": sys.exit(0)
    odd = {"nan": float("nan"), "none": None, "text": "3"}
    return odd.get(how, random.Random(seed).gauss(-50, 20) + helper.GAINS.get(how, 0))
"""
CRASH = "crashed with status 0xC0000005" if sys.platform == "win32" else "was killed by SIGSEGV"
CAUSES = {
    "raises": 'ZeroDivisionError: division by zero\n  File "sim.py", line 9',
    "crashes": f"sim.py:simulate {CRASH}",
    "hangs": "sim.py:simulate gave no answer within the timeout of 2 s",
    "exits": "SystemExit",
    "nan": "returned nan",
    "none": "returned None",
    "text": "returned '3'",
}


@pytest.fixture
def problem(here):
    (here / "sim.py").write_text(UNRULY)
    (here / "helper.py").write_text("GAINS = {'better': 0.01, 'worse': -0.01}")
    return {"function": "sim.py:simulate", "weights": {"how": "usual"}, "timeout": 2}


def noisy(weights, seed):
    assert 0 <= seed < 2**31 and type(weights["n"]) is int and type(weights["on"]) is bool
    if weights["x"] > 4.5:
        raise ValueError("too far")
    miss = (weights["x"] - 4) ** 2 + abs(weights["n"] - 2) + (weights["style"] != "tall")
    return miss - 100 + random.Random(seed).gauss(0, 10)


def test_failures_are_named_and_stored_and_the_rest_are_ranked(sweep, problem, here):
    search = {"parameters": {"how": [*CAUSES, "better", "worse"]}}
    run = sweep(problem, search, games=32)
    table = run.candidates.set_index("how")
    assert list(table.index[:3]) == ["better", "usual", "worse"]
    assert run.verdict.gain == pytest.approx(0.01) and run.best_weights == {"how": "better"}
    assert set(table.index[table["status"] == "failed"]) == CAUSES.keys()
    for how, cause in CAUSES.items():
        assert cause in table["failure"][how]
    assert table["failure"]["crashes"].endswith('sim.py", line 10 in simulate')
    assert table["score"][3:].isna().all()
    assert not any("repeatable" in note for note in run.verdict.notes)

    calls = (here / "calls").read_text()
    assert_same_tables(sweep(problem, search, games=32), run)
    checked = (here / "calls").read_text().removeprefix(calls).splitlines()
    assert len(checked) < len(run.blocks) / 2  # a few blocks, and a failure of each kind

    (here / "helper.py").write_text("GAINS = {}")
    with pytest.raises(InputError, match=r"helper\.py has changed"):
        sweep(problem, search, games=32)
    assert experiments.compare(run, sweep(problem, out="changed")).runs["game"].nunique() == 2


def test_a_failing_baseline_stops_the_run_with_the_cause(sweep, problem, here):
    with pytest.raises(InputError, match=r"baseline failed.*ZeroDivisionError"):
        sweep(problem | {"weights": {"how": "raises"}}, {"parameters": {"how": ["usual"]}})
    (here / "helper.py").write_text("import missing_package")
    with pytest.raises(InputError, match="No module named 'missing_package'"):
        sweep(problem, out="other")


def test_a_leader_that_fails_on_fresh_seeds_makes_way(sweep):
    ranking = {int(seed) % 2**31 for seed in sweep({"function": lambda w, s: s}).blocks["seed"]}

    def brittle(weights, seed):
        assert weights["x"] != 3 or seed in ranking
        return weights["x"] + seed / 2**31

    problem = {"function": brittle, "weights": {"x": 1}}
    run = sweep(problem, {"parameters": {"x": [2, 3]}}, out="brittle")
    assert run.verdict.best == "x=2"
    assert run.blocks.query("stage == 'confirm'")["number"].max() == 63
    assert list(run.candidates["status"]) == ["leader", "behind", "failed"]


def test_a_function_that_ignores_its_seed_is_accepted_with_a_note(sweep):
    run = sweep({"function": lambda weights, seed: random.random()})
    assert sum("not repeatable" in note for note in run.verdict.notes) == 1


def test_tune_finds_mixed_parameters_beside_a_cliff_and_draws_a_report(here):
    space = {"x": (0.0, 5.0), "n": (1, 6), "style": ["flat", "tall"], "on": [False, True]}
    run = experiments.tune(noisy, space, better="lower", budget=400, backend="inline")
    best = run.best_weights
    assert (best["x"], best["n"], best["style"]) == (pytest.approx(4, abs=0.4), 2, "tall")
    assert run.config["problem"]["weights"] == {"x": 2.5, "n": 3, "style": "flat", "on": False}
    assert "too far" in (run.path / "report.html").read_text("utf-8")
    gap = run.difference(run.verdict.best, "baseline")
    assert gap.estimate == pytest.approx((best["x"] - 4) ** 2 - 4.25) and gap.high < 0


@pytest.mark.parametrize("method", ["sobol", "coordinate", "cma_es", "cross_entropy", "mirrored"])
def test_every_search_climbs_negative_scores(sweep, method):
    problem = {"function": noisy, "better": "lower"}
    problem["weights"] = {"x": 1.0, "n": 2, "style": "tall", "on": True}
    search = {"method": method, "parameters": {"x": {"min": 0, "max": 5}}}
    if method not in ("sobol", "coordinate"):
        search |= {"population": 12, "generations": 8}
    run = sweep(problem, search, games=4)
    assert run.verdict.significant and abs(run.best_weights["x"] - 4) < 1.5


def test_the_ready_command_runs_again_from_its_resolved_config(here):
    shown = {"measure.games": 2, "measure.confirm_games": 2, "search.parameters.reorder_at": [10]}
    run = experiments.run("my-command", overrides=shown, backend="inline", progress=False)
    assert len(run.candidates) == 2
    assert_same_tables(experiments.run(run.path / "config.yaml", backend="inline"), run)


def test_a_whole_problem_comes_from_a_file(sweep, here):
    shutil.copy(Path(__file__).parents[1] / "toy.py", here / "mine.py")
    settings = {"problem": {"game": "mine.py:Toy"}, "measure": {"pieces": 16_000}}
    settings["search"] = {"parameters": {"a": [2]}}
    run = experiments.run(settings, backend="inline", progress=False)
    assert run.verdict.best == "a=2" and run.replay.captions
    (here / "mine.py").write_text((here / "mine.py").read_text() + "# changed\n")
    with pytest.raises(InputError, match=r"mine\.py has changed"):
        experiments.run(settings, backend="inline", progress=False)


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({"function": "sim.py"}, "name the function"),
        ({"function": "gone.py:f"}, "cannot read"),
        ({"function": lambda weights: 0}, r"\(weights, seed\)"),
        ({"command": "./bot"}, "either a function or a command"),
        ({"function": None, "command": "echo {seed}"}, r"neither \{how\} nor"),
        ({"weights": {"how": [1]}}, "weights.how"),
        ({"better": "more"}, "higher"),
    ],
)
def test_a_slip_is_explained_before_anything_runs(problem, changes, advice):
    with pytest.raises(InputError, match=advice):
        config.load({"problem": problem | changes, "search": {"parameters": {"how": ["a"]}}})


STUCK = """
import os, subprocess, sys
def simulate(weights, seed):
    child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(99)"])
    open("draft", "w").write(f"{os.getpid()} {child.pid}")
    os.rename("draft", "pids")
    sum(range(10**10))  # which keeps every other thread waiting
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")
@pytest.mark.parametrize(("name", "code"), [("SIGINT", 130), ("SIGTERM", 75), ("SIGKILL", -9)])
def test_a_signal_ends_stuck_code_and_its_children(here, name, code):
    (here / "sim.py").write_text(STUCK)
    (here / "c.yaml").write_text(yaml.dump({"problem": {"function": "sim.py:simulate"}}))
    command = [sys.executable, "-m", "experiments.sweep", "c.yaml", "--backend", "inline"]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL)) as driver:
        while not (here / "pids").exists():
            assert driver.poll() is None
            time.sleep(0.05)
        driver.send_signal(signal.Signals[name])
        assert driver.wait(60) == code
    assert all(is_gone(int(pid)) for pid in (here / "pids").read_text().split())


def test_a_pause_loses_no_finished_call_though_it_was_made_ahead(sweep, here):
    def simulate(weights, seed):
        with (here / "calls").open("a") as calls:
            print(weights, seed, file=calls)
        return weights["x"] + seed / 2**31

    problem, search = {"function": simulate, "weights": {"x": 1}}, {"parameters": {"x": [2, 3]}}
    experiment = config.load({"problem": problem, "measure": {"games": 8}, "search": search})

    def run(time_limit):
        backend = ShuffledBackend(experiment.plan.problem, workers=16, job_seconds=60)
        options = {"observer": None, "clock": lambda: backend.now}
        pause = Pause(options["clock"], time_limit)
        return run_in(here / "out", experiment, lambda *_: backend, pause=pause, **options)

    assert run(time_limit=8).state == "paused"
    resumed = run(time_limit=None)
    calls = (here / "calls").read_text().splitlines()
    assert len(calls) - len(set(calls)) <= REPEATED_BLOCKS + 8  # and those of the audit
    assert_same_tables(resumed, sweep(problem, search, out="alone"))


@pytest.mark.parametrize(
    ("options", "is_job", "backend"),
    [
        ({}, False, "processes"),
        ({"backend": None}, False, "processes"),
        ({"backend": "ray"}, False, "ray"),
        ({"address": "127.0.0.1:6379"}, False, "ray"),
        ({}, True, "ray"),
    ],
)
def test_tune_uses_ray_only_if_it_is_given_one(here, monkeypatch, options, is_job, backend):
    def refuse(name, *_, **__):
        raise InputError(f"it opens {name}")

    monkeypatch.setattr("experiments.runner.start.open_backend", refuse)
    monkeypatch.setattr("experiments.runner.start.look_at_samples", lambda *_: ())
    monkeypatch.setattr("experiments.backends.on_ray.cluster.is_ray_job", lambda: is_job)
    with pytest.raises(InputError, match=f"it opens {backend}"):
        experiments.tune(noisy, {"x": (0.0, 1.0)}, progress=False, **options)


MEETING = """
import os, pathlib, time

pathlib.Path(f"loading-{os.getpid()}").touch()
while len(list(pathlib.Path().glob("loading-*"))) < 2:
    time.sleep(0.01)

def simulate(weights, seed):
    return seed % 7
"""


def test_the_workers_of_a_pool_start_together_and_only_once(here, monkeypatch):
    monkeypatch.setattr("experiments.backends.sandbox._LOADING_SECONDS", 30)
    (here / "sim.py").write_text(MEETING)
    options = {"workers": 2, "budget": 30, "timeout": 30, "progress": False}
    assert experiments.tune("sim.py:simulate", {"x": (0.0, 1.0)}, **options).verdict
    assert len(list(here.glob("loading-*"))) == 2
