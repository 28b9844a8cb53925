"""Tunes by a critic. Its fit claims a gain in every round, so play alone says what comes of it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from experiments.core import formatting
from experiments.search.axes import Axis
from experiments.search.critic import Critic
from experiments.study.generations import TUNED, Generations, rankings, size_confirmation
from experiments.study.measurer import Measurer
from experiments.study.requests import Fit, Steps

CRITIC = "critic"
_MARKS = (1 / 4, 1 / 2)  # shares of the budget, at which the result so far plays
_LENGTHS = (1, 2, 4)  # of a check, in candidates' budgets, for as long as it is unclear
_CLEAR = 0.5  # a gain of this share of the score needs no proof yet
_LEAST_SEARCH = 0.1  # of the budget


class Criticism:
    """The critic has half of the budget to beat the start. If it does not, a search gets the rest.

    If it does, it gets the rest itself, unless there are parameters that only a search can tune.
    """

    def __init__(self, measurer: Measurer, critic: Critic) -> None:
        self._measurer, self._standing, self._plan = measurer, measurer.standing, measurer.plan
        self._critic, self._start = critic, self._standing.stage.start
        self._race, self._work_before = len(self._standing.races), measurer.work
        self._rounds, self._has_failed, self._length = 0, False, 1
        self._untuned: list[Axis] = []

    def run(self) -> Steps[None]:
        standing, start, marks = self._standing, self._start, list[str]()
        chooser = "The search is" if self._plan.method == CRITIC else "auto chose"
        standing.note(f"{chooser} a critic: tables of the player's own risk judge its close calls.")
        self._record((yield from self._play([start])), start)
        for share in _MARKS:
            if name := (yield from self._go_on(share * self._plan.auto_budget)):
                marks.append(name)
                table = yield from self._play([name, start])
                standing.means.append(table.loc[[name]])
                self._record(table, name)
        if not marks or not (yield from self._is_ahead(marks[-1], start)):
            standing.note("The critic gained nothing in play, so a search takes over.")
            yield from self._search(start, self._plan.axes)
        elif self._untuned:
            names = ", ".join(formatting.at_most(4, [axis.name for axis in self._untuned]))
            standing.note(f"A critic cannot tune {names}, so a search goes on from '{marks[-1]}'.")
            yield from self._search(marks[-1], self._untuned)
        else:
            yield from self._finish(marks[-1])

    @property
    def _left(self) -> int:
        """Of the budget, with a last check set aside."""
        spent = self._measurer.work - self._work_before
        return self._plan.auto_budget - spent - self._length * self._plan.candidate_budget

    def _go_on(self, work: float, name: str = "") -> Steps[str]:
        """Enter the result of the rounds that this work allows. It has no name if none is new."""
        critic, standing = self._critic.within(work), self._standing
        if critic.steps <= self._rounds or self._has_failed:
            return ""
        self._measurer.publish(max(self._left, 0))
        ((state, curve),) = yield Fit([(critic, standing.stage.seeds(CRITIC))])
        before, self._rounds = self._rounds, critic.rounds_in(curve[: critic.steps])
        self._measurer.count(critic.work(self._rounds) - critic.work(before))
        if self._rounds < critic.steps:
            self._has_failed = True
            standing.note(f"The critic stopped after {self._rounds} rounds: {state['failure']}")
        tuned = critic.tuned_axes(state)
        self._untuned = [axis for axis in self._plan.axes if axis not in tuned]
        if self._rounds == before:
            return ""
        return standing.enter(name or f"round-{self._rounds}", critic.result(curve[: self._rounds]))

    def _finish(self, halfway: str) -> Steps[None]:
        """More rounds average out more noise, so their result stands unless play refutes it."""
        standing, start = self._standing, self._start
        work = self._critic.work(self._rounds) + self._left
        if not (tuned := (yield from self._go_on(work, TUNED))):
            tuned = standing.enter(TUNED, standing.players[halfway])
        table = yield from self._play([tuned, halfway])
        is_sound = not table["dropped"][tuned] and not self._gain(table)["high"] < 0
        if not (is_sound and (yield from self._is_ahead(tuned, start))):
            tuned = halfway
        yield from self._conclude(tuned)

    def _search(self, start: str, axes: Sequence[Axis]) -> Steps[None]:
        measurer, standing, plan = self._measurer, self._standing, self._plan
        budget = max(self._left, round(_LEAST_SEARCH * plan.auto_budget))
        yield from self._conclude(start)
        measurer.plan = plan.search_from(standing.players[start], axes, budget)
        yield from Generations(measurer, start).run()
        measurer.plan, found = plan, standing.leader
        if found == start or not (yield from self._is_ahead(found, start)):
            found = start
            if start != self._start:  # the critic's result takes the place of the search's
                standing.races.popitem()
                found = standing.enter(TUNED, standing.players[start])
        yield from self._conclude(found)

    def _conclude(self, leader: str) -> Steps[None]:
        table = yield from self._play([leader, self._start], self._length)
        self._standing.races.pop(self._race, None)  # so that it comes last, and its rows count
        self._record(table, leader)
        if len(table) > 1 and not table["dropped"].any():
            size_confirmation(self._standing, table, self._length * self._plan.candidate_budget)

    def _is_ahead(self, rival: str, other: str) -> Steps[bool]:
        """If neither has lost a game, the rival has the benefit of the doubt."""
        if self._standing.players[rival].digest == self._standing.players[other].digest:
            return False
        for length in _LENGTHS:
            table, self._length = (yield from self._play([rival, other], length)), length
            if table["dropped"].any():
                return not table["dropped"][rival]
            gain = self._gain(table)
            if gain["low"] > 0 or gain["high"] < 0 or gain["gain"] > _CLEAR * table["score"][other]:
                break
        return bool(self._measurer.noise.ranked(table).index[0] == rival)

    def _gain(self, pair: pd.DataFrame) -> "pd.Series[float]":
        return self._measurer.noise.gains(pair[:1], pair[1:]).iloc[0]

    def _play(self, names: Sequence[str], length: int = 1) -> Steps[pd.DataFrame]:
        players = {name: self._standing.players[name] for name in names}
        wanted = yield from rankings(self._measurer, list(players.values()))
        longer = [replace(each, count=length * each.count) for each in wanted]
        return (yield from self._measurer.measure(dict(zip(players, longer, strict=True))))

    def _record(self, table: pd.DataFrame, leader: str) -> None:
        """A row of the history. It replaces the last, unless a round has been made since."""
        standing, player = self._standing, self._standing.players[leader]
        history = standing.stage.history
        step: dict[str, Any] = {"step": self._rounds, "stage": CRITIC, "candidates": 1}
        if history and history[-1]["step"] >= self._rounds:
            step = history.pop()
        step |= self._measurer.so_far | {a.name: a.value_in(player) for a in self._plan.axes}
        standing.record(self._race, table, leader, step)
