"""A real Slurm on three test hosts, each with its own network, processes, /tmp and home.

Only the first host has the checkout and the working folder. The network has no route out.
"""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil

from tests.cluster.probes import ROOT, wait_until

BASE = Path("/mnt")  # the test's folder is mounted here, because each host has another /tmp
WORK = BASE / "work"
HOSTS = {"n1": "10.77.0.1", "n2": "10.77.0.2", "n3": "10.77.0.3"}
CONTROLLER = "10.77.0.254"

_UNFINISHED = ("PENDING", "RUNNING", "COMPLETING")
_CONFIGURATION = f"""
ClusterName=test
SlurmctldHost=controller({CONTROLLER})
AuthInfo=socket={BASE}/munge.socket,cred_expire=10
StateSaveLocation={BASE}/state
SlurmctldPidFile={BASE}/slurmctld.pid
SlurmdPidFile=/tmp/slurmd.pid
SlurmdSpoolDir=/tmp/spool
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=sched_interval=2
MailProg=/bin/true
MinJobAge=3600
NodeName=n[1-2] CPUs=2 RealMemory=4000
NodeName=n3 CPUs=3 RealMemory=4000
PartitionName=all Nodes=ALL Default=YES
"""
_HOST = f"""
set -e
hostname $1
until ip link show $1 >/dev/null 2>&1; do sleep 0.1; done
ip link set lo up; ip address add $2/24 dev $1; ip link set $1 up
mount --bind {BASE}/$1 /tmp
mount -t tmpfs tmpfs /dev/shm
[ $1 = n1 ] || for folder in {WORK} "$3/tetrisai" "$3/experiments" "$3/tests" "$3/configs"; do
    mount -t tmpfs tmpfs "$folder"
done
slurmd -D -N $1 & wait
"""
# Stands in for the interpreter, so that configs can name the gated toy.
_PYTHON = f"""#!/bin/sh
[ "$2" != experiments.sweep ] || {{ shift 2; set -- -m tests.cluster.gated "$@"; }}
exec '{sys.executable}' "$@"
"""


class Slurm(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.environment = {"PATH": os.environ["PATH"], "SLURM_CONF": f"{BASE}/slurm.conf"}
        subprocess.run(["mount", "--bind", folder, BASE], check=True)
        for name in ("work", "state", *HOSTS):
            (BASE / name).mkdir()
        (BASE / "slurm.conf").write_text(_CONFIGURATION)
        (BASE / "python").write_text(_PYTHON)
        (BASE / "python").chmod(0o755)
        (WORK / "configs").symlink_to(ROOT / "configs")
        self._lay_network()
        self.run("mungekey", f"--keyfile={BASE}/munge.key")
        files = [f"--{kind}-file={BASE}/munge.{kind}" for kind in ("key", "pid", "seed")]
        self._start("munged", "munged", "-Ff", f"--socket={BASE}/munge.socket", *files)
        wait_until((BASE / "munge.socket").exists)
        self._start("slurmctld", "slurmctld", "-D")
        self.hosts = {name: self._start_host(name, address) for name, address in HOSTS.items()}
        wait_until(lambda: self.run("sinfo", "-h", "-t", "idle", "-o", "%D") == "3")

    def run(self, *command, **environment):
        options = {"env": self.environment | environment, "cwd": WORK, "text": True}
        return subprocess.check_output(command, **options).strip()

    def submit(self, *arguments, gate="none"):
        """A job's id. Its workers are held up by /tmp/<gate>/hold on their own host."""
        settings = {"PYTHON": f"{BASE}/python", "HOME": "/tmp/home", "GATE": f"/tmp/{gate}"}
        settings["RAY_worker_niceness"] = "0"
        return self.run("sbatch", "--parsable", "--cpus-per-task=1", *arguments, **settings)

    def warn(self, job):
        """Send SIGTERM as Slurm's default, proctrack/cgroup, does when it cancels or preempts.

        That reaches the batch shell, and not the driver. Without cgroups, as here, a plain
        `scancel` reaches every process.
        """
        self.run("scancel", "--batch", "--signal=TERM", job)

    def job(self, job):
        return dict(re.findall(r"(\w+)=(\S*)", self.run("scontrol", "show", "job", job)))

    def finish(self, job):
        """The job's state and exit code, once it has ended."""
        wait_until(lambda: self.job(job)["JobState"] not in _UNFINISHED, seconds=300, pause=1)
        return self.job(job)["JobState"], self.job(job)["ExitCode"]

    def wait_while_running(self, job, condition):
        def ended():
            return self.job(job)["JobState"] not in _UNFINISHED

        wait_until(lambda: condition() or ended(), seconds=180, pause=1)
        assert condition(), Path(self.job(job)["StdOut"]).read_text()

    def wait_for_requeue(self, job):
        self.wait_while_running(job, lambda: self.job(job)["Restarts"] == "1")
        wait_until(lambda: self.job(job)["JobState"] == "PENDING", pause=0.5)

    def processes(self, host):
        return self.hosts[host].children(recursive=True)

    def _lay_network(self):
        names = {"localhost": "127.0.0.1", "controller": CONTROLLER, **HOSTS}
        (BASE / "hosts").write_text("".join(f"{at} {name}\n" for name, at in names.items()))
        self.run("mount", "--bind", BASE / "hosts", "/etc/hosts")
        self.run("hostname", "controller")
        self.run("ip", "link", "add", "switch", "up", "type", "bridge")
        self.run("ip", "address", "add", f"{CONTROLLER}/24", "dev", "switch")

    def _start_host(self, name, address):
        unshare = ["unshare", "--net", "--uts", "--pid", "--mount-proc", "--kill-child"]
        host = self._start(name, *unshare, "sh", "-c", _HOST, "-", name, address, ROOT)
        wait_until(host.children)
        cable = ["type", "veth", "peer", "name", name, "netns", str(host.pid)]
        self.run("ip", "link", "add", f"to-{name}", "up", "master", "switch", *cable)
        return host

    def _start(self, name, *command):
        with (BASE / f"{name}.log").open("w") as log:
            process = psutil.Popen(command, env=self.environment, stdout=log, stderr=log)
        self.callback(lambda: process.poll() is None and process.kill())
        return process
