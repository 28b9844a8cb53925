"""Workers that exist only in arithmetic, for the real driver to feed."""

import heapq
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from statistics import NormalDist

from experiments.backends.base import Backend, Done
from experiments.backends.sandbox import run_timed
from experiments.core.jobs import Job, PlayBlock
from experiments.core.problem import Candidate, Played, Problem

_SAMPLES = 8
_SPREAD = 0.3  # of the logarithms of the candidates' true scores


class Recording:
    """A few real blocks of the baseline, with their times, which stand in for every block.

    A candidate's results are the baseline's times a factor of its own, so that races drop some.
    """

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._samples: dict[str, list[tuple[Played, float]]] = {}

    def samples(self, estimator: str) -> list[tuple[Played, float]]:
        if estimator not in self._samples:
            size, baseline = self._problem.block_size, self._problem.baseline
            jobs = [(PlayBlock(estimator, seed, size, True), baseline) for seed in range(_SAMPLES)]
            run_timed(self._problem, jobs[:1])  # which may import and compile
            self._samples[estimator] = list(zip(*run_timed(self._problem, jobs), strict=True))
        return self._samples[estimator]

    def seconds(self, estimator: str, seed: int) -> float:
        return self.samples(estimator)[seed % _SAMPLES][1]

    def play(self, job: PlayBlock, candidate: Candidate) -> Played:
        identity = int(candidate.digest, 16)
        played, _ = self.samples(job.estimator)[hash((job.seed, identity)) % _SAMPLES]
        scored = self._problem.metric.numerator
        sums = {**played.sums, scored: round(played.sums[scored] * _strength(identity))}
        return Played(sums, played.histogram if job.keep_histogram else None)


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
            results, seconds = [], []
            for job, candidate in jobs:
                if not isinstance(job, PlayBlock):
                    raise TypeError("only blocks can be simulated")
                results.append(self._recording.play(job, candidate))
                seconds.append(self._recording.seconds(job.estimator, job.seed))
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
