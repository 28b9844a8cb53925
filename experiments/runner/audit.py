"""Plays a little of a folder's work again, before the run builds on it.

No analysis of code sees all that it depends on: data, the environment, libraries, this package.
So the finalists, and a few other candidates, must still score as they did.
"""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from experiments.config.plan import Plan
from experiments.core import formatting
from experiments.core.problem import Candidate, Sums
from experiments.runner.identity import OtherExperiment
from experiments.runner.lab import Lab
from experiments.stats.models import noise_of
from experiments.store import Store
from experiments.store.blocks import Series
from experiments.study.repeating import REPEATABLE, agree, play_again
from experiments.study.requests import Steps

log = logging.getLogger(__name__)

# It plays this share of the stored blocks, or what takes so long, within these numbers of blocks.
_SHARE, _SECONDS = 0.1, 2.0
_FEWEST_BLOCKS, _FEWEST_CALLS, _MOST_BLOCKS = 2, 8, 32
_MOST_CAUSES = 8
_NOISY_PAIRS = 16  # of the finalists' blocks, where no two plays are alike
_NOISY_TAIL = 0.001
_DRIFT = 2  # the factor by which another day's machine may change the gap between two timings

Block = tuple[Series, int]


class Audit:
    """`cpu_seconds` is what the stored work took."""

    def __init__(self, folder: Path, plan: Plan, store: Store, cpu_seconds: float) -> None:
        self._folder, self._plan, self._store = folder, plan, store
        self._stored = store.blocks.counts()  # before this invocation adds any
        total = sum(self._stored.values())
        each = cpu_seconds / max(total, 1)
        fewest = _FEWEST_CALLS if plan.problem.metric.paired else _FEWEST_BLOCKS
        self._size = max(int(min(_SHARE * total, _SECONDS / (each or 1e-9), _MOST_BLOCKS)), fewest)
        self.seconds = self._size * each
        self._left = self._size if total else 0
        self._checked: set[Series] = set()
        self._retried: set[str] = set()

    def check(self, lab: Lab, winner: Candidate | None = None) -> Steps[bool]:
        """Check what the study has reused since the last time, while the allowance lasts.

        The `winner` is checked in any case. Returns whether the stored failures still stand, and
        raises `OtherExperiment` if the stored blocks do not.
        """
        if self._left > 0 or winner:
            reused = {s: n for s in lab.measuring.known if (n := self._stored.get(s))}
            if sample := self._sample(reused, winner):
                yield from self._compare(lab, sample, reused)
        causes = lab.failures.recalled.keys() - self._retried
        self._retried |= (new := set(sorted(causes)[: max(_MOST_CAUSES - len(self._retried), 0)]))
        failed = [lab.failures.recalled[cause] for cause in sorted(new)]
        if failed and any((yield from self._play(lab, failed))):
            log.warning("A call that failed before works now, so all failures are tried again.")
            return False
        return True

    def _sample(self, reused: Mapping[Series, int], winner: Candidate | None) -> list[Block]:
        """Half from the finalists, the leader's first, and half from all over the run."""
        finalists = self._finalists(reused, winner)
        if self._left <= 0 and any(series.digest == finalists[0] for series in self._checked):
            return []
        longest = sorted(reused.keys() - self._checked, key=lambda s: (-reused[s], s))
        firsts = [next((s for s in longest if s.digest == each), None) for each in finalists]
        sample = list(islice(_in_turn([*filter(None, firsts)], reused), max(self._size // 2, 2)))
        others = [s for s in reused if s not in self._checked and s.digest not in finalists]
        if (room := self._left - len(sample)) > 0:
            sample += islice(_in_turn(others[:: -max(len(others) // room, 1)], reused), room)
        self._left -= len(sample)
        self._checked.update(series for series, _ in sample)
        return sample

    def _finalists(self, reused: Mapping[Series, int], winner: Candidate | None) -> list[str]:
        """Until the study names it, the leader is known by having played the most."""
        baseline, played = self._plan.problem.baseline.digest, Counter[str]()
        for series, blocks in reused.items():
            played[series.digest] += blocks * (series.digest != baseline)
        leader = winner.digest if winner else max(played, key=played.__getitem__, default=baseline)
        return list(dict.fromkeys([leader, baseline]))

    def _compare(
        self, lab: Lab, sample: Sequence[Block], reused: Mapping[Series, int]
    ) -> Steps[None]:
        fresh = yield from self._play(lab, sample)
        stored = [self._store.blocks.sums(*block) for block in sample]
        if all(alike := list(map(agree, fresh, stored))):
            return
        problem, memory = self._plan.problem, self._store.memory
        is_outside = any(problem.outside_code(lab.measuring.known[s].candidate) for s, _ in sample)
        was_noisy = REPEATABLE in memory and not memory[REPEATABLE][REPEATABLE]
        if was_noisy or (
            is_outside and not all(map(agree, (yield from self._play(lab, sample)), fresh))
        ):
            yield from self._compare_noisy(lab, sample[0][0].digest, reused)
            return
        place = alike.index(False)
        before, now = (self._score(sums[place]) for sums in (stored, fresh))
        raise self._refusal(f"a block that scored {before} now scores {now}")

    def _compare_noisy(self, lab: Lab, leader: str, reused: Mapping[Series, int]) -> Steps[None]:
        """Where no two plays are alike, the leader's lead must be about what it was."""
        baseline = self._plan.problem.baseline.digest
        pairs = [(s, s._replace(digest=baseline)) for s in reused if s.digest == leader != baseline]
        lengths = {pair: min(reused.get(series, 0) for series in pair) for pair in pairs}
        if not lengths or (length := max(lengths.values())) < 2:
            return  # there is no answer yet, and the confirmation will play the code as it is now
        pair = max(lengths, key=lengths.__getitem__)
        blocks = list(islice(_in_turn(pair, dict.fromkeys(pair, length)), 2 * _NOISY_PAIRS))
        if None in (fresh := (yield from self._play(lab, blocks))):
            raise self._refusal("a call that worked now fails")
        table = pd.DataFrame(fresh).assign(request=np.arange(len(fresh)) % 2)
        now = self._gain(table.sort_values("request", kind="stable"), pair)
        before = self._gain(self._store.blocks.table([(series, length) for series in pair]), pair)
        is_apart = now["high"] < before["low"] or before["high"] < now["low"]
        least, most = sorted((before["gain"] / _DRIFT, before["gain"] * _DRIFT))
        if is_apart and not least <= now["gain"] <= most:
            was, now_is = (formatting.number(each["gain"]) for each in (before, now))
            raise self._refusal(f"the leader's gain was {was}, and is now {now_is}")

    def _gain(self, blocks: pd.DataFrame, pair: Sequence[Series]) -> "pd.Series[float]":
        noise = noise_of(self._plan.problem.metric)
        table = noise.summarise(blocks, [series.estimator for series in pair])
        return noise.gains(table[:1], table[1:], _NOISY_TAIL).iloc[0]

    def _play(self, lab: Lab, blocks: Sequence[Block]) -> Steps[list[Sums | None]]:
        wanted = [(lab.measuring.known[series], number) for series, number in blocks]
        return (yield from play_again(wanted, self._plan))

    def _score(self, sums: Sums | None) -> str:
        metric = self._plan.problem.metric
        if sums is None:
            return "nothing, since it fails"
        total, count = (
            formatting.exact(sums[key]) for key in (metric.numerator, metric.denominator)
        )
        return f"{total} ({metric.denominator}: {count})"

    def _refusal(self, finding: str) -> OtherExperiment:
        problem = self._plan.problem
        culprit = "the engine"
        if code := problem.outside_code(problem.baseline):
            culprit = f"{code}, or the data, environment or libraries that it uses,"
        return OtherExperiment(
            f"{culprit} has changed since {self._folder} was begun: {finding}.\n"
            "Choose another folder with --out, or delete this one to start again."
        )


def _in_turn(series: Sequence[Series], lengths: Mapping[Series, int]) -> Iterator[Block]:
    longest = max((lengths[each] for each in series), default=0)
    return ((each, n) for n in range(longest) for each in series if n < lengths[each])
