"""Workers that exist only in arithmetic, for the real driver to feed."""

import heapq
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import starmap
from statistics import NormalDist

from experiments.backends.base import Backend, Done
from experiments.backends.sandbox import run_timed
from experiments.core.jobs import Job, PlayBlock
from experiments.core.problem import Candidate, Played, Problem

_SAMPLES = 8
_SPREAD = 0.3  # of the logarithms of the candidates' true scores
_BASELINE = 0.5  # its score, so that a search has something to find


class Recording:
    """A few real blocks of the baseline, with their times, which stand in for every block.

    A candidate's results are the baseline's times a factor of its own, so that races drop some.
    A critic's first job of each kind stands in for the others.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._samples: dict[str, list[tuple[Played, float]]] = {}
        self._others: dict[tuple[type, int], tuple[object, float]] = {}
        self.other_seconds = 0.0  # of all that is no block

    def samples(self, estimator: str) -> list[tuple[Played, float]]:
        if estimator not in self._samples:
            size, baseline = self.problem.block_size, self.problem.baseline
            jobs = [(PlayBlock(estimator, seed, size, True), baseline) for seed in range(_SAMPLES)]
            run_timed(self.problem, jobs[:1])  # which may import and compile
            self._samples[estimator] = list(zip(*run_timed(self.problem, jobs), strict=True))
        return self._samples[estimator]

    def seconds(self, estimator: str, seed: int, size: float) -> float:
        return self.samples(estimator)[seed % _SAMPLES][1] * size / self.problem.block_size

    def run(self, job: Job, candidate: Candidate) -> tuple[object, float]:
        if isinstance(job, PlayBlock):
            return self._play(job, candidate), self.seconds(job.estimator, job.seed, job.size)
        if (kind := (type(job), getattr(job, "backups", 0))) not in self._others:
            results, seconds = run_timed(self.problem, [(job, candidate)] * 2)  # the first compiles
            self._others[kind] = results[-1], seconds[-1]
        self.other_seconds += self._others[kind][1]
        return self._others[kind]

    def _play(self, job: PlayBlock, candidate: Candidate) -> Played:
        identity, scored = int(candidate.digest, 16), self.problem.metric.numerator
        played, _ = self.samples(job.estimator)[hash((job.seed, identity)) % _SAMPLES]
        sums = {
            name: each * job.size / self.problem.block_size for name, each in played.sums.items()
        }
        is_baseline = candidate.digest == self.problem.baseline.digest
        sums[scored] = round(sums[scored] * (_BASELINE if is_baseline else _strength(identity)))
        return Played(sums, played.histogram if job.keep_histogram else None)


class SlowCalls(Recording):
    """A quick function's own results, as if each call took so many seconds."""

    def __init__(self, problem: Problem, call_seconds: float) -> None:
        super().__init__(problem)
        self._call_seconds = call_seconds

    def seconds(self, estimator: str, seed: int, size: float) -> float:
        return size * self._call_seconds * (0.5 + seed % 101 / 100)

    def _play(self, job: PlayBlock, candidate: Candidate) -> Played:
        return job.run(self.problem, candidate)


@cache
def _strength(identity: int) -> float:
    return math.exp(NormalDist(0, _SPREAD).inv_cdf((identity % 10**9 + 0.5) / 10**9))


class SimulatedCluster(Backend):
    """Its clock is this process's CPU time, less the simulation's own, plus what it would wait.

    Every task also costs the driver `task_seconds`, which stands for Ray's share.
    """

    description = "simulated workers"

    def __init__(self, recording: Recording, workers: int, task_seconds: float) -> None:
        self._recording = recording
        self._task_seconds = task_seconds
        self._free_at = [0.0] * workers
        self._running: list[tuple[float, int, Done]] = []
        self._offset = -time.process_time()
        self.tasks = 0
        self.waited = 0.0

    def clock(self) -> float:
        return time.process_time() + self._offset

    @property
    def workers(self) -> int:
        return len(self._free_at)

    def submit(self, ticket: int, jobs: Sequence[tuple[Job, Candidate]]) -> None:
        self._offset += self._task_seconds
        self.tasks += 1
        with self._clock_stopped() as now:
            results, seconds = zip(*starmap(self._recording.run, jobs), strict=True)
            end = max(now, self._free_at[0]) + sum(seconds)
            heapq.heapreplace(self._free_at, end)
            heapq.heappush(self._running, (end, ticket, Done(ticket, results, seconds)))

    def collect(self, timeout: float) -> list[Done]:
        done = []
        with self._clock_stopped() as now:
            woken = min(max(self._running[0][0], now), now + timeout)
            self._offset += woken - now
            self.waited += woken - now
            while self._running and self._running[0][0] <= woken:
                done.append(heapq.heappop(self._running)[2])
        return done

    def close(self) -> None:
        self._running.clear()

    @contextmanager
    def _clock_stopped(self) -> Iterator[float]:
        start = time.process_time()
        yield start + self._offset
        self._offset -= time.process_time() - start
