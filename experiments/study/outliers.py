"""Finds the rare disasters and jackpots that the search has met, for the confirmation to allow for.

A few dozen fresh calls may well lack an outcome that decides the mean. If candidates like the
leader have had one, the leader may have it too.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from experiments.core.findings import BASELINE
from experiments.core.problem import Candidate
from experiments.stats import samples
from experiments.stats.noise import Floats
from experiments.study.measurer import Measurer
from experiments.study.requests import Steps
from experiments.study.standing import Standing

_MOST_SUSPECTS = 3
_CALLS_TO_TELL = 3  # whether an extreme score was luck, or what those weights always get


def reach_of_luck(measurer: Measurer) -> Steps[float]:
    """The largest `samples.reach` among the leader's kin. It is 0 for scores that are no calls'."""
    standing = measurer.standing
    rows = pd.concat(
        [*standing.generations, *standing.sound(standing.means.values()), standing.raced]
    )
    if "values" not in rows or standing.leader == BASELINE:
        return 0.0
    rows = rows[~rows.index.duplicated(keep="last")]
    baseline, leader = rows.loc[[BASELINE, standing.leader]].to_dict("records")
    kin = rows[_are_kin(rows.index, standing)]
    paired = kin[(kin["seeds"] == baseline["seeds"]) & (kin["blocks"] >= _CALLS_TO_TELL)]
    reaches = [samples.reach(values, baseline["values"]) for values in paired["values"]]
    gap = abs(np.median(leader["values"]) - np.median(baseline["values"]))
    for name in _suspects(kin, gap).difference(paired.index, sort=False)[:_MOST_SUSPECTS]:
        own = measurer.latest[standing.players[name].digest]
        own = replace(own, count=max(own.count, _CALLS_TO_TELL))
        table = yield from measurer.measure(
            {name: own, BASELINE: replace(own, candidate=standing.players[BASELINE])}
        )
        if not table["dropped"].any():
            reaches.append(samples.reach(*table["values"]))
    return max(reaches, default=0.0)


def _suspects(rows: pd.DataFrame, gap: float) -> pd.Index:
    """Those with a score far from all the others', the farthest first."""
    values = np.concatenate(rows["values"].tolist())
    deviations = np.abs(values - np.median(values))
    names = rows.index.repeat(rows["blocks"].to_numpy(int))
    order = np.argsort(-deviations, kind="stable")
    return names[order[samples.outlying(deviations, gap)[order]]].unique()


def _are_kin(names: pd.Index, standing: Standing) -> samples.Mask:
    """Nearer to the leader than the baseline is, or than most of an optimiser's samples are."""
    distances = _distances(
        [standing.players[name] for name in names.tolist()], standing.players[standing.leader]
    )
    drawn = distances[: sum(map(len, standing.generations))]  # which come first
    limit = max(distances[names.get_loc(BASELINE)], np.median(drawn) if len(drawn) else 0)
    return np.asarray(((distances < limit) & (names != BASELINE)) | (names == standing.leader))


def _distances(players: Sequence[Candidate], leader: Candidate) -> Floats:
    """Squared, with each number's range as its unit. Any two other values are 1 apart."""
    total = np.zeros(len(players))
    for name, own in leader.weights.items():
        values = [each.weights.get(name) for each in players]
        if all(type(value) in (int, float) for value in values):
            numbers = np.array(values, float)
            total += ((numbers - float(own)) / (np.ptp(numbers) or 1)) ** 2
        else:
            total += [value != own for value in values]
    return total
