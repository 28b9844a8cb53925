"""Signals to a sweep on Ray: to its group, as from a terminal, or to every process, as by Slurm."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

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
    ray_folder = Path(server(sweep).environ()["RAY_TMPDIR"])
    assert ray_folder.is_dir()
    yield
    log = sweep.communicate()[1]
    assert sweep.returncode in status and "Traceback" not in log, log
    wait_until(lambda: not alive(processes) and not ray_folder.exists(), seconds=20)


def server(sweep, name="gcs_server"):
    with suppress(psutil.Error):
        return next((each for each in sweep.children(recursive=True) if each.name() == name), None)


def test_sigterm_pauses_and_a_rerun_ends_as_an_undisturbed_run(sweep, tmp_path, monkeypatch):
    wait_until(lambda: any(tmp_path.glob("held-*")))
    with ending_cleanly(sweep, [75]):
        for process in (sweep, *sweep.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                process.terminate()
    paused = experiments.load(tmp_path / "run")
    assert paused.state == "paused" and len(paused.blocks) > 0
    monkeypatch.setitem(GAMES, "gated", gated.GAME)
    for name in ("run", "undisturbed"):
        experiments.run(
            tmp_path / "toy.yaml", out=tmp_path / name, backend="inline", progress=False
        )
    assert gated.tables(tmp_path / "run") == gated.tables(tmp_path / "undisturbed")


def test_a_driver_that_is_killed_leaves_no_server(sweep):
    wait_until(lambda: server(sweep))
    with ending_cleanly(sweep, [-signal.SIGKILL]):
        sweep.kill()


def test_sigterm_while_ray_starts_pauses(sweep):
    wait_until(lambda: server(sweep))
    assert os.getpgid(server(sweep).pid) != sweep.pid
    with ending_cleanly(sweep, [75]):
        os.killpg(sweep.pid, signal.SIGTERM)


def test_ctrl_c_twice_while_ray_starts_leaves_no_process(sweep):
    wait_until(lambda: server(sweep))
    with ending_cleanly(sweep, [130, -signal.SIGINT]):
        os.killpg(sweep.pid, signal.SIGINT)
        time.sleep(0.05)
        os.killpg(sweep.pid, signal.SIGINT)
