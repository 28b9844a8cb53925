"""What the calls so far show of each instance: how large its scores are, and how long it takes."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median_low

import numpy as np
import pandas as pd

from experiments.core.instances import CUT, INSTANCE, Instances
from experiments.core.problem import Candidate, Problem
from experiments.stats.noise import Floats

_ENOUGH = 256  # calls, after which an instance's size is settled
_LARGE = 4  # times a typical size: instances that are more alike than this keep their scores
_FEWEST_ROUNDS = 8
_FAR_SLOWER, _SHORTEST_LIMIT = 5, 0.1  # times the leader's seconds, and at least so many
_COLUMNS = ["instance", "set", "weight", "calls", "baseline", "leader", "gain"]


class Tally:
    """An instance's size is that of all candidates' scores on it, so its weight favours none."""

    def __init__(self, problem: Problem) -> None:
        self._instances, self._metric = problem.calling.instances, problem.metric
        self._baseline = problem.baseline.digest
        self._sizes = np.zeros(len(self._instances.names) or 1)
        self._least_weights = np.zeros_like(self._sizes)
        self._seen = defaultdict[int, list[float]](list)
        # By digest and instance: the calls, and the sum of their scores.
        self._sums = defaultdict[str, dict[int, tuple[int, float]]](dict)
        self.cut = 0  # calls

    def add(self, digests: Sequence[str], calls: pd.DataFrame) -> None:
        """`digests` are those of the calls' requests."""
        if calls.empty:
            return
        self.cut += int(np.sum(calls.get(CUT, 0)))
        growing, columns = set[int](), ["request", INSTANCE, self._metric.numerator]
        for request, place, score in zip(*(calls[name].tolist() for name in columns), strict=True):
            sums, place = self._sums[digests[request]], int(place)
            count, total = sums.get(place, (0, 0.0))
            sums[place] = count + 1, total + score
            if place in growing or len(self._seen[place]) < _ENOUGH:
                growing.add(place)
                self._seen[place].append(abs(score))
        for place in growing:
            self._sizes[place] = np.median(self._seen[place])

    def guard(self, calls: pd.DataFrame) -> None:
        """Where the second finalist of a test is worse, an instance must be large for both.

        Or else a leader's own disasters would make their instances large, and be scaled away.
        """
        scores, keys = calls[self._metric.numerator], [calls[INSTANCE], calls["request"]]
        means, sizes = (each.groupby(keys).mean().unstack() for each in (scores, scores.abs()))
        if means.shape[1] == 2:
            places, (usual, own) = means.index.to_numpy(np.intp), means.to_numpy().T
            is_worse = own < usual if self._metric.higher_is_better else own > usual
            self._least_weights[places] = is_worse * _weights_for(sizes.min(axis=1).to_numpy())

    @property
    def weights(self) -> Floats:
        pools = dict.fromkeys(self._instances.pool(is_test) for is_test in (False, True))
        parts = [_weights_for(self._sizes[pool.start : pool.stop]) for pool in pools]
        return np.asarray(np.maximum(np.concatenate(parts), self._least_weights))

    def limits(self, leader: Candidate) -> list[float]:
        """For each instance, the seconds of a call that is far slower than the leader's would be.

        The leader has played few instances, so its time is a share of the baseline's. A time that
        is below the usual may have been luck.
        """
        usual, own = self._means(self._baseline), self._means(leader.digest)
        is_shared = ~np.isnan(usual + own)
        share = own[is_shared].sum() / total if (total := usual[is_shared].sum()) else 1
        likely = np.fmax(usual, np.nanmedian(usual)) * min(share, 1)
        return list(np.maximum(_FAR_SLOWER * likely, _SHORTEST_LIMIT))

    def table(self, leader: Candidate) -> pd.DataFrame:
        """The two finalists' plain means. Those that the verdict is about come first."""
        if not (instances := self._instances):
            return pd.DataFrame(columns=_COLUMNS)
        usual, own = self._means(self._baseline), self._means(leader.digest)
        places, searched = range(len(instances.names)), instances.pool(is_test=False)
        columns = [
            instances.names,
            ["search" if place in searched else "test" for place in places],
            self.weights,
            [self._sums[leader.digest].get(place, (0,))[0] for place in places],
            usual,
            own,
            own - usual if self._metric.higher_is_better else usual - own,
        ]
        table = pd.DataFrame(dict(zip(_COLUMNS, columns, strict=True)))
        return table.sort_values("set", ascending=False, kind="stable", ignore_index=True)

    def _means(self, digest: str) -> Floats:
        means = np.full(len(self._sizes), np.nan)
        for place, (count, total) in self._sums[digest].items():
            means[place] = total / count
        return means


def observations(calls: pd.DataFrame, instances: Instances) -> pd.DataFrame:
    """The calls of a test, summed into what is drawn independently.

    A verdict about all such instances rests on those that it had. One about just these is free of
    the differences among them, where each observation is a round of them all.
    """
    rounds, rest = divmod(calls["number"].max() + 1, len(instances.names))
    if not instances.tests and (rest or rounds < _FEWEST_ROUNDS):
        return calls
    unit = calls[INSTANCE] if instances.tests else calls["number"] // len(instances.names)
    return calls.assign(unit=unit).groupby(["request", "unit"], as_index=False).sum(skipna=False)


def _weights_for(sizes: Floats) -> Floats:
    """They bring large instances down to the size of a typical one."""
    typical = median_low(sizes[sizes > 0].tolist() or [1.0])
    return np.asarray(typical / np.where(sizes > _LARGE * typical, sizes, typical))
