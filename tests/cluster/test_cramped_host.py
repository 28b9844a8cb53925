"""A host with all that is known to trip Ray up, in its own namespaces, with its calls traced."""

import ipaddress
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cluster.probes import ROOT

UNSHARE = ["unshare", "--map-root-user", "--net", "--mount"]
HOST = """
set -e
ip link set lo up
mount -t tmpfs -o size=64m tmpfs /dev/shm
for folder in "$PWD" "$HOME"; do mount --rbind -o ro "$folder" "$folder"; done
cd "$PWD"
exec strace -f --seccomp-bpf -qq -e trace=connect,bind,sendto,sendmsg,sendmmsg -o "$TRACE" "$@"
"""
# Ray knows `uv run` by the command line of an ancestor.
UV_RUN = ["bash", "-c", 'exec -a uv bash run "$@"', "-"]


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    if not all(map(shutil.which, ["unshare", "ip", "strace", "taskset"])):
        pytest.skip("needs unshare, ip, strace and taskset")
    if subprocess.run([*UNSHARE, "true"]).returncode:
        pytest.skip("this user may not make namespaces")
    folder = tmp_path_factory.mktemp("cramped")
    places = {"HOME": folder / "home", "TMPDIR": folder / ("long" * 23), "PATH": folder / "bin"}
    for place in places.values():
        place.mkdir()
    (folder / "bin/run").write_text('"$@"; exit $?')
    environment = {**os.environ, **places, "TRACE": folder / "trace"}
    environment["PATH"] = f"{places['PATH']}:{os.environ['PATH']}"
    environment["RAY_ADDRESS"] = "127.0.0.1:1"  # another job's
    for name in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "RAY_ENABLE_UV_RUN_RUNTIME_ENV"):
        environment.pop(name, None)
    one_core = ["taskset", "-c", str(max(os.sched_getaffinity(0)))]
    driver = [sys.executable, "-m", "tests.cluster.cramped_driver"]
    command = [*UNSHARE, "sh", "-c", HOST, "-", *one_core, *UV_RUN, *driver]
    ran = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return {**json.loads(ran.stdout), "log": ran.stderr, "trace": (folder / "trace").read_text()}


def test_no_address_but_loopback_is_bound_or_contacted(seen):
    hosts = re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"(?:::ffff:)?([^"]+)"', seen["trace"])
    assert len(hosts) > 10
    assert {host for host in hosts if not ipaddress.ip_address(host).is_loopback} == set()
    assert "htons(53)" not in seen["trace"]


def test_one_allowed_core_is_one_worker_and_the_description_says_why(seen):
    assert seen["workers"] == 1
    if os.cpu_count() > 1:
        assert "1 worker (the process's CPU affinity)" in seen["description"]


def test_a_long_tmpdir_is_replaced_and_nothing_is_logged(seen):
    assert len(seen["folder"]) <= 35 and not Path(seen["folder"]).exists()
    assert seen["log"] == ""


def test_under_uv_run_nothing_is_uploaded_and_no_environment_is_made(seen):
    assert seen["under_uv_run"]
    assert (seen["python"], seen["runtime_env"]) == (sys.executable, {})


def test_kernels_are_cached_although_the_home_and_the_checkout_are_read_only(seen):
    assert seen["compilations"] == [1, 0]


def test_the_signal_handler_holds_while_ray_starts_runs_and_ends(seen):
    assert seen["signals_caught"] == 3


def test_nothing_is_left_behind(seen):
    assert (seen["environment_changes"], seen["children"]) == ([], [])
    assert not seen["imported_ray"]
