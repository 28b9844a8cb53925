"""Sets the results of `auto` against its start: now and then, and at the end."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from experiments.config.plan import FEWEST_CONFIRMING_BLOCKS
from experiments.core.problem import Candidate
from experiments.stats.noise import FEWEST_BLOCKS, TAIL, growth_to_prove
from experiments.study.generations import TUNED
from experiments.study.measurer import RANK, Measurer
from experiments.study.purse import Purse
from experiments.study.repeating import stage_for
from experiments.study.requests import Blocks, Steps
from experiments.study.scores import by_merit

_FIRST_BLOCKS = 2  # for an interval
_OF_A_START = 8  # short blocks, or as many as there is room for
_FIRST_ROW: Mapping[str, Any] = {"step": 0, "stage": RANK, "candidates": 1}


class Checks:
    """Each plays as long as `length`, which grows with the work and never with the budget."""

    def __init__(self, measurer: Measurer, purse: Purse) -> None:
        self._measurer, self._standing, self._purse = measurer, measurer.standing, purse
        self._plan, self._start = measurer.plan, self._standing.stage.start
        self._race, self._rows = len(self._standing.races), list[pd.DataFrame]()
        self.estimator = self._plan.usual_estimator  # that of the latest result
        self._estimators: dict[str, str] = {}  # by name
        self._length = 0
        self.of_start = pd.DataFrame()  # its latest estimates

    def prepare(self) -> Steps[None]:
        yield from self._lengthen([self._start], 0)

    def begin(self) -> Steps[None]:
        """The start plays first, so that a fault of its own ends the run at once."""
        if self.of_start.empty:
            table = yield from self._play([self._start])
            self._standing.record(self._race, table, self._start, {})
            if not self._standing.stage.history:
                self.add_step(_FIRST_ROW, self._standing.players[self._start])

    def best_start(self) -> Steps[str]:
        """Where the search begins. Each start stays a rival of its result."""
        plan, standing = self._plan, self._standing
        if not (starts := [standing.enter(name, each) for name, each in plan.starts.items()]):
            return self._start
        names, least = [self._start, *starts], plan.smallest_block(plan.problem, self.estimator)
        length = _OF_A_START * max(plan.problem.block_size // _OF_A_START, least)
        shares = len(names) + 2  # with the last ranking
        yield from self._lengthen(names, (yield from self._purse.room(shares * length)) // shares)
        yield from self.begin()
        table = yield from self._play(names)
        standing.means |= {name: table.loc[[name]] for name in starts}
        self._rows += [table.loc[[name]] for name in starts if not table["dropped"][name]]
        return (yield from self.best_of(names)) or self._start

    def check(self, name: str, share: float) -> Steps[pd.DataFrame | None]:
        """It and the start, each for a share of the work so far; None if there is no room."""
        names, purse = [name, self._start], self._purse
        least = FEWEST_BLOCKS * self._plan.smallest_block(self._plan.problem, self.estimator)
        length = max(round(share * purse.spent), least, self._length)
        pilots = self._measurer.pilots([self._standing.players[each] for each in names])
        # With as much again for the last ranking, which is as long as the last check.
        wanted = 4 * length - purse.reserve + sum(each.work for each in pilots)
        if (yield from purse.room(wanted)) < wanted:
            return None
        yield from self._lengthen(names, length)
        table = yield from self._play(names)
        if not table["dropped"].any():
            self._rows.append(table.loc[[name]])
            self._standing.means[name] = table.loc[[name]]
            growth = growth_to_prove(self._measurer.noise.resolution(table), TAIL)
            is_open = math.isnan(growth) or bool(self._plan.constraints)  # it aims near a limit
            purse.need(math.inf if is_open else max(growth, 1) * self._length)
            self.record(table, name)
        return table

    def fails(self, name: str) -> Steps[bool]:
        """Or breaks a limit."""
        table = yield from self._play([name])
        return bool(table["dropped"].item() or table["breaks"].item())

    def best_of(self, names: Sequence[str]) -> Steps[str | None]:
        """The first wins a tie. None if all fail."""
        table = yield from self._play(names)
        sound = table[~table["dropped"] & ~table["disqualified"]]
        return str(by_merit(sound, self._measurer.noise).index[0]) if len(sound) else None

    def conclude(self, result: str) -> Steps[None]:
        """The result is `tuned`, unless an earlier one or the start is shown to be better."""
        standing, noise, start = self._standing, self._measurer.noise, self._start
        table = yield from self._play([ranked := result, start])
        # A few calls may lack the start's rare disasters, so then the confirmation decides on it.
        rivals = [table.loc[[start]]] * (self._length >= noise.metric.fewest) + self._rows
        is_new = standing.players[result].digest != standing.players[start].digest
        if table["dropped"][result] or not is_new:
            result = start
        elif rivals := standing.sound(rival[rival["meets"]] for rival in rivals):
            earlier = pd.concat(rivals)
            leads = noise.gains(earlier, table.loc[[result]], TAIL / len(earlier))["low"]
            result = str(leads.idxmax()) if leads.max() > 0 or table["breaks"][result] else result
        if result != ranked:
            self.estimator = self._estimators.get(result, self.estimator)
            table = yield from self._play([result, start])
        leader = start if result == start else standing.enter(TUNED, standing.players[result])
        self.record(table.rename(index={result: leader}), leader)

    def add_step(self, row: Mapping[str, Any], player: Candidate) -> None:
        """A row of the history, which has a score only if a check follows."""
        values = {axis.name: axis.value_in(player) for axis in self._plan.axes}
        row = {"leader": self._standing.chosen, **row, **self._measurer.so_far, **values}
        self._standing.stage.history.append(row)

    def record(self, table: pd.DataFrame, leader: str) -> None:
        history = self._standing.stage.history
        row = history.pop() if history else _FIRST_ROW
        self.add_step(row, self._standing.players[leader])
        self._standing.record(self._race, table, leader, history.pop())

    def _lengthen(self, names: Sequence[str], length: int) -> Steps[None]:
        players = [self._standing.players[name] for name in names]
        before = self._measurer.work_asked
        found = yield from self._measurer.estimators(players)
        self._purse.spend(self._measurer.work_asked - before)
        self._estimators |= zip(names, found, strict=True)
        self.estimator, self._length = found[0], length
        self._length = max(self._request(name, "").work for name in names)
        self._purse.reserve = max(self._purse.reserve, 2 * self._length)

    def _play(self, names: Sequence[str]) -> Steps[pd.DataFrame]:
        measurer = self._measurer
        stage = yield from stage_for(measurer, [self._standing.players[name] for name in names])
        wanted, before = {name: self._request(name, stage) for name in names}, measurer.work_asked
        table = yield from measurer.measure(wanted)
        self._purse.spend(measurer.work_asked - before)
        if self._start in names:
            self.of_start = table.loc[[self._start]]
        return table

    def _request(self, name: str, stage: str) -> Blocks:
        """Blocks come in few sizes, so that a longer check can use those of a shorter one."""
        plan, estimator = self._plan, self._estimators.get(name, self.estimator)
        size, usual = plan.smallest_block(plan.problem, estimator), plan.problem.block_size
        most = min(plan.largest_block(self._length), self._length // FEWEST_CONFIRMING_BLOCKS)
        size = usual if size < usual <= most else size
        size <<= max((most // size).bit_length() - 1, 0)
        count = 1 if plan.problem.metric.exact else max(self._length // size, _FIRST_BLOCKS)
        return Blocks(self._standing.players[name], stage, estimator, count, size, plan.problem)
