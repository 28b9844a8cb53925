"""Plays a little of a folder's work again, before the run builds on it.

No analysis of code sees all that it depends on: data, the environment, libraries, this package.
So the finalists, and a few other candidates, must still score as they did.
"""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from experiments.config.plan import Plan
from experiments.core import formatting
from experiments.core.jobs import Failure
from experiments.core.problem import Played, Sums
from experiments.runner.dispatcher import Errand
from experiments.runner.identity import OtherExperiment
from experiments.runner.lab import Lab, probe
from experiments.stats.models import noise_of
from experiments.store import Store
from experiments.store.blocks import Series
from experiments.study.repeating import REPEATABLE, agree, job_for

log = logging.getLogger(__name__)

# It plays this share of the stored blocks, or what takes so long, within these numbers of blocks.
_SHARE, _SECONDS = 0.1, 2.0
_FEWEST_BLOCKS, _FEWEST_CALLS, _MOST_BLOCKS = 2, 8, 32
_MOST_CAUSES = 8
_NOISY_BLOCKS = 16  # of each finalist, where no two plays are alike
_NOISY_TAIL = 0.001
_DRIFT = 2  # the factor by which another day's machine may change the gap between two timings

Block = tuple[Series, int]


class Healed(Exception):
    """A stored failure works now. All are pardoned, so the study must start again."""


class Audit:
    """`cpu_seconds` is what the stored work took."""

    def __init__(self, folder: Path, plan: Plan, store: Store, cpu_seconds: float) -> None:
        self._folder, self._plan, self._store = folder, plan, store
        self._baseline = plan.problem.baseline.digest
        self._stored = store.blocks.counts()  # before this invocation adds any
        total = sum(self._stored.values())
        each = cpu_seconds / max(total, 1)
        fewest = _FEWEST_CALLS if plan.problem.metric.fewest else _FEWEST_BLOCKS
        self._size = max(int(min(_SHARE * total, _SECONDS / (each or 1e-9), _MOST_BLOCKS)), fewest)
        self.seconds = self._size * each
        self._left = self._size
        self._checked: set[str] = set()  # digests
        self._retried: set[str] = set()  # causes of failure

    def check(self, lab: Lab) -> Errand[None]:
        """Check what the study has reused: before it plays anything new, and when it has ended.

        Raises `OtherExperiment` if the stored blocks no longer stand.
        """
        self._known = lab.measuring.known
        reused = {series: blocks for series in self._known if (blocks := self._stored.get(series))}
        # Until the study names a winner, or if none wins, the rival is the one that played most.
        rivals = Counter[str]()
        for series, blocks in reused.items():
            rivals[series.digest] += blocks * (series.digest != self._baseline)
        standing = lab.course.standing
        leader = standing.players[standing.leader].digest
        if not standing.finished or leader == self._baseline:
            leader = max(rivals, key=rivals.__getitem__, default=leader)
        if leader not in self._checked and (sample := self._sample(reused, leader)):
            yield from self._compare(sample, leader, reused)

        causes = sorted(lab.failures.recalled.keys() - self._retried)[:_MOST_CAUSES]
        self._retried.update(causes)
        again = yield from self._play([lab.failures.recalled[cause] for cause in causes])
        if any(isinstance(result, Played) for result in again):
            log.warning("A call that failed before works now, so all failures are tried again.")
            lab.failures.pardon()
            raise Healed

    def _sample(self, reused: Mapping[Series, int], leader: str) -> list[Block]:
        """Half from the finalists, and half from all over the run while the allowance lasts."""
        unchecked = (series for series in reused if series.digest not in self._checked)
        longest = {series.digest: series for series in sorted(unchecked, key=reused.__getitem__)}
        finalists = [longest.pop(each) for each in (leader, self._baseline) if each in longest]
        sample = list(islice(_in_turn(finalists, reused), max(self._size // 2, 2)))
        others = [series for series in reused if longest.get(series.digest) == series]
        if (room := self._left - len(sample)) > 0:
            sample += islice(_in_turn(others[:: -max(len(others) // room, 1)], reused), room)
        self._left -= len(sample)
        self._checked.update(series.digest for series, _ in sample)
        return sample

    def _compare(
        self, sample: Sequence[Block], leader: str, reused: Mapping[Series, int]
    ) -> Errand[None]:
        fresh = yield from self._play(sample)
        stored = [self._store.blocks.sums(*block) for block in sample]
        problem, memory = self._plan.problem, self._store.memory
        if all(alike := list(map(partial(agree, problem), fresh, stored))):
            return
        is_noisy = REPEATABLE in memory and not memory[REPEATABLE][REPEATABLE]
        if not is_noisy and any(problem.outside_code(self._known[s].candidate) for s, _ in sample):
            twice = zip(fresh, (yield from self._play(sample)), strict=True)
            is_noisy = any(
                isinstance(a, Played) and not agree(problem, b, a.sums) for a, b in twice
            )
        if is_noisy:
            yield from self._compare_noisy(leader, reused)
            return
        before, result = stored[alike.index(False)], fresh[alike.index(False)]
        now = self._score(result.sums) if isinstance(result, Played) else "nothing, since it fails"
        raise self._refusal(f"a block that scored {self._score(before)} now scores {now}")

    def _compare_noisy(self, leader: str, reused: Mapping[Series, int]) -> Errand[None]:
        """Where no two plays are alike, the rival's gain must be about what it was.

        A baseline without a rival must keep its score.
        """
        own = (series for series in reused if series.digest == leader)
        groups = [tuple(dict.fromkeys([s, s._replace(digest=self._baseline)])) for s in own]
        lengths = {group: min(reused.get(series, 0) for series in group) for group in groups}
        if (length := max(lengths.values(), default=0)) < 2:
            return  # there is no answer yet, and the confirmation will play the code as it is now
        group = max(lengths, key=lengths.__getitem__)
        numbers = range(min(length, _NOISY_BLOCKS))
        fresh = yield from self._play([(series, n) for n in numbers for series in group])
        if len(sums := [each.sums for each in fresh if isinstance(each, Played)]) < len(fresh):
            raise self._refusal("a call that worked now fails")
        table = pd.DataFrame(sums).assign(request=np.arange(len(sums)) % len(group))
        now, low, high = self._figure(table.sort_values("request", kind="stable"), group)
        stored = self._store.blocks.table([(series, length) for series in group])
        before, low_before, high_before = self._figure(stored, group)
        least, most = sorted((before / _DRIFT, before * _DRIFT))
        if (high < low_before or high_before < low) and not least <= now <= most:
            figure = "the best rival's gain" if len(group) > 1 else "the baseline's score"
            was, now_is = map(formatting.number, (before, now))
            raise self._refusal(f"{figure} was {was}, and is now {now_is}")

    def _figure(self, blocks: pd.DataFrame, group: Sequence[Series]) -> list[float]:
        noise = noise_of(self._plan.problem.metric)
        table = noise.summarise(blocks, [series.estimator for series in group])
        if len(group) == 1:
            return list(noise.intervals(table, _NOISY_TAIL).iloc[0])
        return list(noise.gains(table[:1], table[1:], _NOISY_TAIL).iloc[0])

    def _play(self, blocks: Sequence[Block]) -> Errand[list[Played | Failure]]:
        wanted = ((self._known[series], number) for series, number in blocks)
        return probe([(job_for(each, n, self._plan), each.candidate) for each, n in wanted])

    def _score(self, sums: Sums) -> str:
        metric = self._plan.problem.metric
        total, count = map(formatting.exact, (sums[metric.numerator], sums[metric.denominator]))
        return f"{total} ({metric.denominator}: {count})"

    def _refusal(self, finding: str) -> OtherExperiment:
        problem = self._plan.problem
        culprit = "the engine"
        if code := problem.outside_code(problem.baseline):
            culprit = f"{code}, or the data, environment or libraries that it uses,"
        return OtherExperiment(f"{culprit} has changed since {self._folder} was begun: {finding}.")


def _in_turn(series: Sequence[Series], lengths: Mapping[Series, int]) -> Iterator[Block]:
    longest = max((lengths[each] for each in series), default=0)
    return ((each, n) for n in range(longest) for each in series if n < lengths[each])
