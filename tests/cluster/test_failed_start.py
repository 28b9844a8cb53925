"""A private Ray that does not start, or would break a promise. A sham stands in for Ray."""

import os
import sys

import pytest

from experiments.backends import BackendError, open_backend
from tests.cluster.probes import Probe, wait_until

SHAM = """
import os, socket, types

__version__ = "2.99"
util = types.SimpleNamespace(get_node_ip_address=lambda: os.environ.get("SHAM_IP", "127.0.0.1"))
shutdown = lambda: None

def init(**options):
    with open(os.environ["SHAM_LOG"], "a") as log:
        print(os.path.expanduser("~"), file=log)
    with open(os.environ["SHAM_LOG"] + ".tokens", "a") as log:
        print(os.environ["RAY_AUTH_TOKEN"], file=log)
    if os.environ.get("SHAM_LISTENS"):
        import psutil

        wide = types.SimpleNamespace(status=psutil.CONN_LISTEN, laddr=("0.0.0.0", 1))
        psutil.Process.net_connections = lambda _: [wide]
    else:
        raise Exception("The node timed out. This could happen because...")
"""
ASKER = "dashboard/modules/usage_stats/usage_stats_head.py"


@pytest.fixture
def sham(tmp_path, monkeypatch):
    package = tmp_path / "ray"
    (package / ASKER).parent.mkdir(parents=True)
    (package / ASKER).write_text('expanduser("~/ray_bootstrap_config.yaml")')
    (package / "__init__.py").write_text(SHAM)
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    monkeypatch.setenv("SHAM_LOG", str(tmp_path / "starts"))
    (tmp_path / "starts").touch()
    return package


def homes_of_starts(sham, refusal):
    with open_backend("ray", Probe(), []) as backend, pytest.raises(BackendError, match=refusal):
        wait_until(lambda: backend.collect(1))
    return (sham.parent / "starts").read_text().splitlines()


def test_a_failed_start_is_tried_twice_more_and_cleared_up(sham, caplog):
    homes = homes_of_starts(sham, r"did not start \(The node timed out.*--backend processes")
    assert len(homes) == 3 and not any(map(os.path.exists, homes))
    assert caplog.messages == ["Ray: it did not start, so trying again: The node timed out"] * 2


def test_a_ray_that_ignores_the_file_in_its_home_is_not_started(sham):
    (sham / ASKER).write_text("ask_the_cloud()")
    assert homes_of_starts(sham, "Ray 2.99 cannot be kept from the cloud's metadata") == []


def test_a_ray_that_ignores_the_switch_for_loopback_is_not_started(sham, monkeypatch):
    monkeypatch.setenv("SHAM_IP", "192.0.2.1")
    assert homes_of_starts(sham, "Ray 2.99 cannot be kept on loopback") == []


def test_a_ray_that_listens_more_widely_is_ended_and_each_has_its_own_token(sham, monkeypatch):
    monkeypatch.setenv("SHAM_LISTENS", "1")
    assert len(homes_of_starts(sham, "listens beyond loopback")) == 1
    homes_of_starts(sham, "listens beyond loopback")
    assert len(set((sham.parent / "starts.tokens").read_text().split())) == 2


def test_a_ray_that_ends_its_driver_while_starting_is_quoted(sham):
    (sham / "__init__.py").write_text("import os; os.write(2, b'Check failed: x'); os._exit(1)")
    assert homes_of_starts(sham, "the workers did not start: Check failed: x") == []
