"""The Ray Jobs script on a real head, which has no checkout: `make test-ray-jobs`."""

import os
import re
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

import experiments
from tests.cluster.gated import tables
from tests.cluster.own_evaluator import write_config
from tests.cluster.probes import ROOT, wait_until

RAY = [sys.executable, "-m", "ray.scripts.scripts"]
HEAD = """
for name in tetrisai experiments configs; do mount -t tmpfs tmpfs "$0/$name"; done
exec "$@" start --head --block --num-cpus=1 --object-store-memory=100000000 --temp-dir="$HOME"
"""


@pytest.fixture(scope="module")
def cluster():
    """The environment of someone who may use the head."""
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        Path(home, "token").write_text(secrets.token_hex(32))
        environment = {
            "HOME": home,
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN_PATH": f"{home}/token",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_worker_niceness": "0",
        }
        command = ["unshare", "--mount", "sh", "-ec", HEAD, ROOT, *RAY]
        with subprocess.Popen(command, env=environment, cwd=home) as head:
            wait_until(Path(home, "ray_current_cluster").exists)
            yield environment | {"RAY_API_SERVER_ADDRESS": "http://127.0.0.1:8265"}
            head.kill()


def submit(environment, folder, *arguments):
    command = [ROOT / "configs/cluster/ray-job.sh", *arguments]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(command, env=environment, cwd=folder, **streams)


def test_a_job_is_stopped_and_resumed_to_the_numbers_of_a_laptop(cluster, tmp_path):
    work, out = tmp_path / "work", tmp_path / "it's $HOME; *"
    work.mkdir()
    config = write_config(work)
    token = Path(cluster["RAY_AUTH_TOKEN_PATH"]).read_text()

    first = submit(cluster, work, config, out, "--set", "measure.pieces=1e11", "--time-limit=5m")
    log = ""
    while "Playing on" not in log:
        log += (line := first.stdout.readline())
        assert line, log
    wait_until((out / "manifest.json").exists)
    wait_until(lambda: len(experiments.load(out).blocks), pause=2)
    assert not any(token in str(process.info) for process in psutil.process_iter(["cmdline"]))
    job = re.search(r"raysubmit_\w+", log)[0]
    subprocess.run([*RAY, "job", "stop", job], env=cluster, check=True)
    log += first.communicate()[0]
    assert experiments.load(out).state == "paused" and "Paused by SIGTERM" in log, log

    budget = "measure.pieces=200_000"
    second = submit(cluster, work, config, out, "--set", budget)
    log += second.communicate()[0]
    assert second.returncode == 0, log
    experiments.run(work / config, out=tmp_path / "laptop", backend="inline", overrides=[budget])
    assert tables(out)[0] == tables(tmp_path / "laptop")[0]
    written = b"".join(path.read_bytes() for path in out.rglob("*") if path.is_file())
    assert token not in log and token.encode() not in written


def test_without_the_token_nothing_is_run(cluster, tmp_path):
    (tmp_path / "wrong").write_text("0" * 64)
    stranger = cluster | {"RAY_AUTH_TOKEN_PATH": tmp_path / "wrong"}
    job = submit(stranger, tmp_path, write_config(tmp_path), tmp_path / "out")
    assert "authentication" in job.communicate()[0].lower()
    assert job.returncode != 0 and not (tmp_path / "out").exists()


def test_a_folder_that_ray_would_delete_is_refused(cluster, tmp_path):
    job = submit(cluster, tmp_path, "mine.yaml", "results/mine")
    assert "must be an absolute path" in job.communicate()[0] and job.returncode == 2
