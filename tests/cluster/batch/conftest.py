"""These checks make hosts and networks, so they run only as the Makefile starts them."""

import os
import subprocess

import psutil
import pytest


@pytest.fixture(scope="session", autouse=True)
def own_namespaces():
    if os.getppid() != 1 or any(link.isup for link in psutil.net_if_stats().values()):
        pytest.exit("run `make test-slurm` or `make test-ray-jobs`, which make namespaces first")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
