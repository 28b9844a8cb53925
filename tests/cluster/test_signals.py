"""Signals to the whole process group of a sweep on Ray, as a terminal or a scheduler sends them."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

import experiments
from experiments.problems import GAMES
from tests.cluster import gated
from tests.cluster.probes import ROOT, alive, wait_until


@pytest.fixture
def sweep(tmp_path):
    (tmp_path / "toy.yaml").write_text(json.dumps(gated.CONFIG))
    (tmp_path / "hold").touch()
    command = [sys.executable, "-m", "tests.cluster.gated", tmp_path / "toy.yaml", "--workers=1"]
    with psutil.Popen(
        [*command, f"--out={tmp_path}/run"],
        cwd=ROOT,
        env=os.environ | {"GATE": str(tmp_path)},
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # CI may ignore it
    ) as process:
        yield process
        with suppress(psutil.NoSuchProcess):
            process.kill()


@contextmanager
def ending_cleanly(sweep, status):
    processes = sweep.children(recursive=True)
    yield
    log = sweep.communicate()[1]
    assert sweep.returncode in status and "Traceback" not in log, log
    wait_until(lambda: not alive(processes), seconds=10)


def test_sigterm_pauses_and_a_rerun_ends_as_an_undisturbed_run(sweep, tmp_path, monkeypatch):
    wait_until(lambda: any(tmp_path.glob("held-*")))
    with ending_cleanly(sweep, [75]):
        os.killpg(sweep.pid, signal.SIGTERM)
    paused = experiments.load(tmp_path / "run")
    assert paused.state == "paused" and len(paused.blocks) > 0
    monkeypatch.setitem(GAMES, "gated", gated.GAME)
    for name in ("run", "undisturbed"):
        experiments.run(
            tmp_path / "toy.yaml", out=tmp_path / name, backend="inline", progress=False
        )
    assert gated.tables(tmp_path / "run") == gated.tables(tmp_path / "undisturbed")


def test_sigterm_pauses_although_ray_has_died_of_it_first(sweep, tmp_path):
    wait_until(lambda: any(tmp_path.glob("held-*")))
    (head,) = (child for child in sweep.children() if child.name() == "gcs_server")
    with ending_cleanly(sweep, [75]):
        sweep.suspend()
        os.killpg(sweep.pid, signal.SIGTERM)
        head.kill()  # it would wait for the suspended driver
        time.sleep(1.5)  # so that the workers are due to be counted again
        sweep.resume()


def test_ctrl_c_twice_while_ray_starts_leaves_no_process(sweep):
    def gcs_is_up():
        with suppress(psutil.Error):
            return any(child.name() == "gcs_server" for child in sweep.children())

    wait_until(gcs_is_up)
    with ending_cleanly(sweep, [130, -signal.SIGINT]):
        os.killpg(sweep.pid, signal.SIGINT)
        time.sleep(0.05)
        os.killpg(sweep.pid, signal.SIGINT)
