"""A real cluster on loopback, whose head has no cores and whose nodes come and go."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from experiments.backends import check_options
from tests.cluster.probes import PLAIN, Call, finish, first_time, hang, open_probe, wait_until
from tetrisai.errors import InputError

# The `ray start` command will not add a node that stays on loopback.
NODE = """
import sys, time
from ray._private.node import Node
from ray._private.parameter import RayParams

address, folder, cores = sys.argv[1:]
common = dict(num_cpus=int(cores), object_store_memory=80 * 2**20, temp_dir=folder)
if cores == "0":
    port = int(address.split(":")[1])
    common["_system_config"] = {"health_check_period_ms": 300, "health_check_initial_delay_ms": 0}
    node = Node(RayParams(gcs_server_port=port, include_dashboard=False, **common), head=True)
else:
    node = Node(RayParams(gcs_address=address, **common))
print("ready", flush=True)
time.sleep(600)
"""


@contextmanager
def node(address, folder, cores):
    environment = os.environ | {
        "HOME": str(folder),
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN_PATH": str(folder / "token"),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
    }
    environment.pop("RAY_AUTH_TOKEN", None)
    command = [sys.executable, "-c", NODE, address, folder, str(cores)]
    with psutil.Popen(command, env=environment, cwd=folder, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"ready\n"
            yield
        finally:
            for each in [process, *process.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()


@pytest.fixture(scope="module")
def head():
    folder = Path(tempfile.mkdtemp(dir="/tmp"))
    (folder / "ray_bootstrap_config.yaml").write_text("{}")  # or Ray asks the cloud where it is
    (folder / "token").write_text(secrets.token_hex(32))
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    with node(address, folder, 0):
        yield address, folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(autouse=True)
def token(tmp_path, monkeypatch):
    """The file that the driver takes its token from."""
    monkeypatch.delenv("RAY_AUTH_TOKEN", raising=False)
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    monkeypatch.setenv("RAY_AUTH_TOKEN_PATH", str(tmp_path / "token"))
    return tmp_path / "token"


def test_work_waits_for_a_node_and_outlasts_one_that_is_killed(
    head, token, tmp_path, caplog, capfd
):
    address, folder = head
    shutil.copy(folder / "token", token)
    with open_probe(address=address) as backend:
        assert backend.workers == 0
        assert backend.description == f"0 workers so far, on the Ray cluster at {address}"
        backend.submit(7, [(Call(first_time(tmp_path / "busy", hang)), PLAIN)])
        assert backend.collect(0.2) == []
        with node(address, folder, 1):
            wait_until((tmp_path / "busy").exists)
            wait_until(lambda: backend.workers == 1)
        with node(address, folder, 1):
            (task,) = finish(backend, 1)
        assert task.ticket == 7 and task.results != [int((tmp_path / "busy").read_text())]
    socket.create_connection(tuple(address.split(":"))).close()  # the head is left running
    assert "has been marked dead" in caplog.text and capfd.readouterr().out == ""


def test_a_port_where_nothing_listens_is_refused():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match=r"cannot reach a Ray cluster at .*refused"):
            open_probe(address=f"127.0.0.1:{silent.getsockname()[1]}")


@pytest.mark.slow
def test_a_port_where_something_else_listens_is_refused(head, token, monkeypatch):
    monkeypatch.setenv("RAY_py_gcs_connect_timeout_s", "1")
    token.write_text("0" * 64)
    refusal = pytest.raises(InputError, match="does not answer as a Ray head does")
    with socket.create_server(("127.0.0.1", 0)) as other, refusal:
        open_probe(address=f"127.0.0.1:{other.getsockname()[1]}")


@pytest.mark.parametrize(
    "address", ["", "head", "head:", ":6379", "head:0", "head:65536", "a b:1", "ray://head:10001"]
)
def test_a_malformed_address_is_refused_before_anything_starts(address):
    with pytest.raises(InputError, match="HOST:PORT"):
        check_options("ray", address=address)


@pytest.mark.parametrize("address", ["auto", "node-1.example:6379", "[::1]:6379"])
def test_an_address_may_be_a_name_a_number_or_auto(address):
    assert check_options("Ray", address=address) == "ray"
