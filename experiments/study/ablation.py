"""What a winner loses with each of its changes put back, and the simplest player that is as good.

A change is judged in the company of all the others. So losses need not add up to the gain, and two
changes that can stand in for each other both look idle, until both are put back.
"""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from experiments.core.findings import LOSS
from experiments.core.problem import Candidate
from experiments.stats import sequential
from experiments.stats.noise import FEWEST_BLOCKS, TAIL
from experiments.study.changes import Changes
from experiments.study.measurer import Measurer
from experiments.study.requests import Blocks, Steps
from experiments.study.standing import Gain
from tetrisai.errors import InputError

MATTERS, IDLE, HARMS = "matters", "no loss shown", "better without"
BREAKS = "breaks a limit"

_WINNER = "winner"
# A loss is known well enough within this share of itself, or that share of the winner's gain.
_OF_ITSELF, _OF_THE_GAIN = 0.3, 0.1
_SIMPLE_LOSS = 0.25  # of the gain: a simpler player that seems to lose more only lacks a proof


class Ablation:
    """Each player plays at most `work`. `proven` is the winner's gain."""

    def __init__(self, measurer: Measurer, changes: Changes, proven: Gain, work: int) -> None:
        self._measurer, self._changes, self._work = measurer, changes, work
        self._winner, self._groups, self._proven = changes.winner, changes.groups, proven
        self._gain = abs(proven.gain) if math.isfinite(proven.gain) else math.nan

    def table(self) -> Steps[pd.DataFrame]:
        """The one that matters most comes first."""
        rivals = {name: self._changes.without(members) for name, members in self._groups.items()}
        if len(rivals) > 1:
            found = yield from self._race(rivals, "ablation")
        else:  # the confirmation has tested just that
            row = {"finding": MATTERS if self._proven.low > 0 else BREAKS}
            found = dict.fromkeys(rivals, row | dict(zip(LOSS, self._proven, strict=False)))
        rows = [{"parameter": name, **self._values(name), **found[name]} for name in rivals]
        rows.sort(key=lambda row: (row["finding"] in (IDLE, HARMS), -_size(row)))
        types = {**dict.fromkeys(LOSS, float), "parameter": str, "finding": str}
        return pd.DataFrame(rows, dtype=object).astype(types)  # so that values stay as they are

    def simplest(self, table: pd.DataFrame) -> Steps[tuple[list[str], Candidate, dict[str, Any]]]:
        """What it puts back, the player, and its loss. The least useful changes go first."""
        spare = list(table["parameter"][table["finding"].isin([IDLE, HARMS])])[::-1]
        found = list[str](), self._winner, dict.fromkeys(LOSS, 0.0)
        count = most = min(len(spare), len(table) - 1)  # the baseline itself is known to be worse
        while len(found[0]) < most:
            player = self._changes.without([n for key in spare[:count] for n in self._groups[key]])
            row = (yield from self._race({"simplest": player}, "simplest"))["simplest"]
            if row.pop("finding") in (IDLE, HARMS) and not row["loss"] > _SIMPLE_LOSS * self._gain:
                found = spare[:count], player, row
            else:
                most = count - 1
            count = math.ceil((len(found[0]) + most) / 2)
        return found

    def _race(self, rivals: Mapping[str, Candidate], stage: str) -> Steps[dict[str, Any]]:
        """Each plays beside the winner until its loss is known. All the intervals hold at once."""
        measurer, problem, found = self._measurer, self._measurer.plan.problem, dict[str, Any]()
        names = {f"without {name}": name for name in rivals}
        players = {_WINNER: self._winner} | {key: rivals[name] for key, name in names.items()}
        chosen = yield from measurer.estimators(list(players.values()))
        estimators, size = dict(zip(players, chosen, strict=True)), problem.block_size
        first = 1 if problem.metric.exact else sequential.first_look(problem.metric, size)
        last = 1 if problem.metric.exact else max(self._work // size, first)
        # Unless they share their luck, the winner's doubt is in every interval, so it plays more.
        lead = 1 if problem.metric.paired or len(rivals) < FEWEST_BLOCKS or last == 1 else 2

        def request(key: str, count: int) -> Blocks:
            count *= lead if key == _WINNER else 1
            return Blocks(players[key], stage, estimators[key], count, size, problem)

        playing, played = list(names), 0
        for blocks, tail in sequential.looks_up_to(first, last, TAIL / len(rivals)):
            wanted = {key: request(key, blocks) for key in (_WINNER, *playing)}
            measurer.expect((len(playing) + lead) * (last - played) * size)
            ahead, played = [request(key, last) for key in wanted], blocks
            table = yield from measurer.measure(wanted, ahead, tail)
            if table["dropped"][_WINNER]:
                cause = measurer.standing.failures[self._winner.digest]["failure"]
                raise InputError(f"the winner failed on a new seed: {cause}")
            found |= {names[key]: row for key, row in self._losses(table, tail).items()}
            if not (playing := [key for key in playing if self._is_open(found[names[key]])]):
                break
        return found

    def _losses(self, table: pd.DataFrame, tail: float) -> dict[str, dict[str, Any]]:
        sound = table[1:][~table["dropped"][1:]]
        gains = self._measurer.noise.gains(sound, table[:1], tail).reindex(table.index[1:])
        rows = {}
        for key, (gain, low, high) in zip(gains.index, gains.to_numpy().tolist(), strict=True):
            findings = {
                "fails": table["dropped"][key],
                BREAKS: table["breaks"][key],
                "loses far more often": table["disqualified"][key],
                MATTERS: high < 0,
                "may break a limit": not table["meets"][key],
                HARMS: low > 0,
            }
            finding = next((finding for finding, holds in findings.items() if holds), IDLE)
            rows[key] = dict(zip(LOSS, (0 - gain, 0 - high, 0 - low), strict=True), finding=finding)
        return rows

    def _is_open(self, row: Mapping[str, Any]) -> bool:
        margin = (row["loss_high"] - row["loss_low"]) / 2
        wanted = (_OF_ITSELF * abs(row["loss"]), _OF_THE_GAIN * self._gain)
        is_precise = math.isfinite(row["loss"]) and any(margin <= each for each in wanted)
        return row["finding"] != "fails" and (not is_precise or row["finding"].startswith("may"))

    def _values(self, group: str) -> dict[str, object]:
        """Those of a group are by name."""
        members, values = self._groups[group], self._changes.values
        old, new = ({name: values[name][side] for name in members} for side in (0, 1))
        if len(members) == 1:
            return {"baseline": old[group], "use": new[group]}
        return {"baseline": old, "use": new}


def _size(row: Mapping[str, Any]) -> float:
    """Without an estimate it goes by its lower bound, and a failure has not even that."""
    return float(next((row[key] for key in LOSS[:2] if not math.isnan(row[key])), math.inf))
