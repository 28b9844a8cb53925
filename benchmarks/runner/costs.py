"""What the driver costs: on real Ray, in front of a simulated cluster, and on a large folder."""

import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.runner.simulation import Recording, SimulatedCluster
from experiments.backends import open_backend
from experiments.config import Experiment
from experiments.core.problem import Candidate, Played, Problem
from experiments.loaded import Run
from experiments.runner.lab import Lab
from experiments.runner.pacing import Pause, Stopwatch
from experiments.runner.start import run_in
from experiments.store import Store

_TASKS_IN_FLIGHT = 2000  # as with a thousand workers
_JOBS_PER_TASK = 8

# The process reports on itself. On Linux its rusage would start from this one's peak.
_REPORT_COST = """
import psutil, re, time
if sys.platform == "linux":
    peak = 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
elif sys.platform == "win32":
    peak = psutil.Process().memory_info().peak_wset
else:
    import resource
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(time.process_time(), peak)
"""


class _Echo(NamedTuple):
    """A block that takes no time."""

    played: Played

    def run(self, problem: Problem, candidate: Candidate) -> Played:
        return self.played


def ray_task_seconds(problem: Problem, played: Played) -> float:
    """The CPU time, in this process and its relay, to send a task and fetch its results."""
    with open_backend("ray", problem, [], workers=1) as backend:
        for tasks in (1, _TASKS_IN_FLIGHT):  # the first starts the worker
            start = _seconds_with_relay()
            for ticket in range(tasks):
                jobs = [_Echo(Played(dict(played.sums))) for _ in range(_JOBS_PER_TASK)]
                backend.submit(ticket, [(job, problem.baseline) for job in jobs])
            left = tasks
            while left:
                time.sleep(0.1)  # a busy driver, too, finds many results each time it looks
                left -= len(backend.collect(timeout=1))
        return (_seconds_with_relay() - start) / _TASKS_IN_FLIGHT


def _seconds_with_relay() -> float:
    times = [each.cpu_times() for kept in psutil.Process().children() for each in kept.children()]
    return time.process_time() + sum(each.user + each.system for each in times)


@dataclass(frozen=True)
class Simulated:
    run: Run
    tasks: int
    seconds: float  # from the start of the workers until the report is written
    driver_seconds: float
    busy: float  # the share of the workers' time that went into blocks which the run asked for


def simulate(
    experiment: Experiment, folder: Path, recording: Recording, workers: int, task_seconds: float
) -> Simulated:
    """Run an experiment with the real scheduler, study, store and report."""
    cluster = SimulatedCluster(recording, workers, task_seconds)
    started = []

    def start(*_: object) -> SimulatedCluster:
        started.append(cluster.clock())
        return cluster

    run = run_in(folder, experiment, start, pause=Pause(cluster.clock, None), clock=cluster.clock)
    seconds = cluster.clock() - started[0]
    columns = (run.blocks[name].tolist() for name in ("estimator", "seed", run.unit))
    work = sum(map(recording.seconds, *columns)) + recording.other_seconds
    return Simulated(
        run, cluster.tasks, seconds, seconds - cluster.waited, work / workers / seconds
    )


def study_seconds(experiment: Experiment, folder: Path) -> float:
    """The CPU time of a finished run's rounds alone: looking blocks up, and deciding from them."""
    store, start = Store(folder), time.process_time()
    if any(Lab(experiment.plan, store, Stopwatch(time.monotonic)).follow_study()):
        raise ValueError(f"the run in {folder} has not finished")
    return time.process_time() - start


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def resume_cost(folder: Path) -> Cost:
    """It checks a few blocks, replays every round and writes all its results."""
    for derived in (folder / "summary.csv", *folder.glob("tables/*")):
        derived.unlink()
    call = "run(sys.argv[1] + '/config.yaml', out=sys.argv[1], backend='inline', progress=False)"
    # Its blocks were made up, so those that are played again would not agree with them.
    trusting = "from experiments.runner import audit; audit.agree = lambda *_: True"
    return _cost_in_new_process(call, folder, trusting)


def load_cost(folder: Path) -> Cost:
    return _cost_in_new_process("load(sys.argv[1])", folder)


def _cost_in_new_process(call: str, folder: Path, setup: str = "") -> Cost:
    script = f"{setup}\nimport sys, experiments; assert experiments.{call}.verdict{_REPORT_COST}"
    start = time.perf_counter()
    output = subprocess.check_output([sys.executable, "-c", script, folder], text=True)
    cpu_seconds, peak_bytes = map(float, output.split())
    return Cost(time.perf_counter() - start, cpu_seconds, peak_bytes / 1e6)
