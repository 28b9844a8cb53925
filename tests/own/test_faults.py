"""Whose fault a failure is, and what a call leaves behind."""

import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from experiments import config
from experiments.backends.sandbox import close_sandbox, run_timed
from experiments.core.jobs import Failure, PlayBlock
from tests.cluster.probes import alive, wait_until
from tests.own.test_command import is_gone
from tetrisai.errors import InputError, RunError

posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX's signals")
linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux adopts orphans")

# Each call takes the first word of the file `fates`, and notes its weight in `calls`.
FATED = """
import os, pathlib, time
spoilt = False
def simulate(weights, seed):
    global spoilt
    with open("calls", "a") as calls: calls.write(str(weights["x"]))
    fate, *later = pathlib.Path("fates").read_text().split() or ["works"]
    pathlib.Path("fates").write_text(" ".join(later))
    if fate == "spoils": spoilt = True
    if fate == "raises" or spoilt: raise ConnectionError("no server")
    if fate == "killed": os.kill(os.getpid(), 9)
    if fate == "hangs": time.sleep(99)
    return weights["x"]
"""


@pytest.fixture(autouse=True)
def no_child_is_kept():
    yield
    close_sandbox()


def problem_of(source=None, **settings):
    if source:
        Path("sim.py").write_text(source)
        settings["function"] = "sim.py:simulate"
    return config.load({"problem": {"weights": {"x": 1}, **settings}}).plan.problem


def play(problem, x, seed=0, size=1):
    candidate = problem.with_weights(problem.baseline, {"x": x})
    (result,), _ = run_timed(problem, [(PlayBlock("mean", seed, size, False), candidate)])
    return result if isinstance(result, Failure) else result.sums["total"]


def fated(problem, x, fates):
    """The outcome, and the weights that were played for it."""
    Path("fates").write_text(fates)
    Path("calls").write_text("")
    return play(problem, x), Path("calls").read_text()


def test_a_failure_is_the_candidates_only_after_retries_and_a_sound_control(here):
    problem = problem_of(FATED)
    failure, calls = fated(problem, 2, "raises raises raises works raises")
    assert (calls, failure.timed_out) == ("22212", False) and "no server" in failure.message
    assert fated(problem, 2, "raises raises raises") == (2, "22212")
    # Now that one has healed, the world is known to be flaky.
    assert fated(problem, 2, "raises " * 10) == (2, "2" * 11)


def test_without_retries_only_a_kill_is_forgiven(here):
    problem = problem_of(FATED, retries=0)
    failure, calls = fated(problem, 2, "raises")
    assert isinstance(failure, Failure) and calls == "21"
    if sys.platform != "win32":
        assert fated(problem, 2, "killed") == (2, "212")


def test_an_outage_stops_the_run_and_blames_nobody(here):
    with pytest.raises(InputError, match=r"(?s)no server.*the same command resumes"):
        fated(problem_of(FATED), 2, "raises " * 99)
    assert Path("calls").read_text() == "2221111"


def test_a_candidate_that_spoils_its_process_is_no_outage(here):
    failure, _ = fated(problem_of(FATED), 2, "spoils" + " works" * 6 + " spoils")
    assert isinstance(failure, Failure)


def test_a_timeout_is_tried_again_once(here):
    problem = problem_of(FATED, timeout=0.5)
    failure, calls = fated(problem, 2, "hangs works hangs")
    assert failure.timed_out and calls == "212"
    with pytest.raises(InputError, match=r"baseline failed.*timeout"):
        fated(problem, 1, "hangs hangs")


def test_a_kill_amid_a_task_costs_no_result(here):
    problem = problem_of(FATED)
    Path("fates").write_text("works works killed")
    jobs = [
        (PlayBlock("mean", 0, 1, False), problem.with_weights(problem.baseline, {"x": x}))
        for x in (2, 3, 4)
    ]
    assert [played.sums["total"] for played in run_timed(problem, jobs)[0]] == [2, 3, 4]


@pytest.mark.parametrize("size", [1, 50])
def test_calls_that_often_fail_by_chance_all_come_through(here, size):
    chance = random.Random(1)
    Path("fates").write_text(" ".join(chance.choices(["works", "raises"], [7, 3], k=400)))
    problem = problem_of(FATED)
    assert sum(play(problem, 2, seed, size) for seed in range(200 // size)) == 400


@posix
def test_a_weights_file_that_cannot_be_written_is_no_failure(here):
    script = "import os, shutil; shutil.rmtree(os.environ['TETRISAI_SCRATCH'], True); print(1)"
    problem = problem_of(command=[sys.executable, "-S", "-c", script, "{weights_file}"])
    assert play(problem, 2) == 1
    with pytest.raises(RunError, match="cannot write to the temporary folder"):
        play(problem, 2)


FROZEN = """
import sys
from tests.own.test_faults import *
code = "import os, time; open('busy', 'a').write('.'); [time.sleep(0.02) for _ in range(10)]"
problem = problem_of(command=[sys.executable, "-S", "-c", code + "; print({x})"], timeout=2)
sys.exit(play(problem, 2) != 2)
"""


@posix
def test_frozen_time_is_no_timeout(here):
    paths = {"PYTHONPATH": os.pathsep.join(sys.path)}
    with psutil.Popen([sys.executable, "-c", FROZEN], env=os.environ | paths) as driver:
        wait_until(Path("busy").exists, pause=0.01)
        job = [driver, *driver.children(recursive=True)]
        for number, pause in ((signal.SIGSTOP, 2.2), (signal.SIGCONT, 0)):
            for process in job:
                with suppress(psutil.Error):
                    process.send_signal(number)
            time.sleep(pause)
        assert driver.wait() == 0
    assert Path("busy").read_text() == "."


DAEMON = "(setsid env -i sleep 99 & echo $! >> pids)"


def started():
    return [int(pid) for pid in Path("pids").read_text().split()]


@linux
@pytest.mark.parametrize("ending", ["echo {x}", "[ {x} = 1 ] || sleep 99; echo 1"])
def test_a_commands_daemon_ends_with_the_call(here, ending):
    play(problem_of(command=["sh", "-c", f"{DAEMON}; {ending}"], timeout=0.5), 2)
    assert all(map(is_gone, started()))


HELPERS = f"""
import os, subprocess
os.system("(setsid sleep 99 & echo $! > at_import)")
def simulate(weights, seed):
    global engine
    if not seed: engine = subprocess.Popen(["sleep", "99"])
    os.system("{DAEMON}")
    print(subprocess.Popen(["sleep", "99"]).pid, file=open("pids", "a"))
    return engine.pid
"""


@linux
def test_a_function_keeps_only_what_it_holds_and_nothing_outlives_its_process(here):
    problem = problem_of(HELPERS)
    kept = [psutil.Process(int(each)) for each in (play(problem, 2), Path("at_import").read_text())]
    assert len(started()) == 2 and all(map(is_gone, started()))
    assert alive(kept) == kept
    close_sandbox()
    assert not alive(kept)


KILLED = f"""
from tests.own.test_faults import *
play(problem_of(command=["sh", "-c", "{DAEMON}; sleep 99", "{{weights_file}}"]), 2)
"""


@linux
@pytest.mark.parametrize("victim", ["driver", "keeper"])
def test_a_kill_leaves_no_daemon_and_no_scratch(here, victim):
    (here / "tmp").mkdir()
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": str(here / "tmp")}
    # Only a keeper knows a daemon that has dropped its environment as well.
    script = KILLED if victim == "driver" else KILLED.replace("env -i", "")
    with psutil.Popen([sys.executable, "-c", script], env=env, stderr=subprocess.DEVNULL) as driver:
        wait_until(lambda: Path("pids").exists() and started())
        processes, (scratch,) = driver.children(recursive=True), (here / "tmp").iterdir()
        assert started()[0] in [process.pid for process in processes]
        try:
            (driver if victim == "driver" else driver.children()[0]).kill()
            wait_until(lambda: not alive(processes) and not scratch.exists(), seconds=20)
        finally:
            driver.kill()


def test_a_function_may_have_a_pool_of_its_own(here):
    source = """
import multiprocessing
def simulate(weights, seed):
    with multiprocessing.Pool(1) as pool:
        return sum(pool.map(abs, [-weights["x"]] * 2))
"""
    problem = problem_of(source)
    assert [play(problem, x) for x in (2, 3)] == [4, 6]
