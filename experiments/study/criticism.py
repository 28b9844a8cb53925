"""Tunes by a critic. Its fit claims a gain in every round, so play alone says what comes of it."""

from typing import NamedTuple

from experiments.core import formatting
from experiments.search.axes import Axis
from experiments.search.critic import Critic
from experiments.study.checks import Checks
from experiments.study.measurer import Measurer
from experiments.study.purse import Purse
from experiments.study.requests import Fit, Steps

CRITIC = "critic"
_STRIDE = 1.1  # by which the work grows between two looks at the purse
# In a critic's usual work: its first check, which the others double, the one that it must pass, and
# the end of its rounds, which by then gain nothing and cannot fill a cluster.
_FIRST_CHECK, _TEST, _MOST = 0.3, 0.6, 2.4
_CHECKS = (0.035, 0.07, 0.14)  # shares of the work so far, for as long as a test is unclear
_CLEAR = 0.5  # a gain of this share of the score needs no proof yet


class Outcome(NamedTuple):
    result: str
    untuned: list[Axis] | None  # for a search to go on with; None if the budget has ended


class Criticism:
    def __init__(self, measurer: Measurer, purse: Purse, checks: Checks, critic: Critic) -> None:
        self._measurer, self._standing, self._plan = measurer, measurer.standing, measurer.plan
        self._purse, self._checks, self._critic = purse, checks, critic
        self._start = self._result = self._standing.stage.start
        self._rounds, self._has_failed = 0, False
        self._untuned: list[Axis] = []

    def run(self) -> Steps[Outcome]:
        standing, usual, mark = self._standing, self._critic.work(self._critic.usual), _FIRST_CHECK
        chooser = "The search is" if self._plan.method == CRITIC else "auto chose"
        standing.note(f"{chooser} a critic: tables of the player's own risk judge its close calls.")
        yield from self._checks.begin()
        standing.stage.history[-1]["stage"] = CRITIC
        self._checks.record(self._checks.of_start, self._start)  # a short run has few other checks
        while True:
            if not (yield from self._go_on(mark * usual)):
                return Outcome(self._result, None)
            is_last = self._has_failed or bool(self._untuned) or mark >= _MOST
            if not (yield from self._is_ahead(is_test=is_last or mark == _TEST)):
                standing.note("The critic gained nothing in play, so a search takes over.")
                return Outcome(self._start, [])
            if is_last:
                return Outcome(self._result, self._untuned)
            mark *= 2

    def _go_on(self, work: float) -> Steps[bool]:
        """Make the rounds of so much work. It says whether the budget had room for them."""
        critic, goal = self._critic, self._critic.within(work).steps
        while self._rounds < goal and not self._has_failed:
            done = critic.work(self._rounds)
            steps = min(max(critic.within(_STRIDE * done).steps, self._rounds + 1), goal)
            room = yield from self._purse.room(critic.work(steps) - done)
            if (allowed := critic.within(done + room)).steps > self._rounds:
                yield from self._fit(allowed)
            if allowed.steps < steps:
                return False
        return True

    def _fit(self, critic: Critic) -> Steps[None]:
        standing, before = self._standing, self._rounds
        ((state, curve),) = yield Fit([(critic, standing.stage.seeds(CRITIC))])
        self._rounds = critic.rounds_in(curve[: critic.steps])
        self._measurer.count(work := critic.work(self._rounds) - critic.work(before))
        self._purse.spend(work)
        if self._rounds < critic.steps:
            self._has_failed = True
            standing.note(f"The critic stopped after {self._rounds} rounds: {state['failure']}")
        if self._rounds == before:
            return
        tuned = critic.tuned_axes(state)
        if (untuned := [axis for axis in self._plan.axes if axis not in tuned]) != self._untuned:
            self._untuned, names = untuned, formatting.at_most(4, [axis.name for axis in untuned])
            after = self._plan.amount(_FIRST_CHECK * critic.work(critic.usual))
            standing.note(f"A critic cannot tune {', '.join(names)}, so a search follows {after}.")
        player = critic.result(curve[: self._rounds])
        self._result = standing.enter(f"round-{self._rounds}", player)
        self._checks.add_step({"step": self._rounds, "stage": CRITIC, "candidates": 1}, player)

    def _is_ahead(self, *, is_test: bool) -> Steps[bool]:
        """It has the benefit of the doubt in a mere check, and if the budget ends or none loses."""
        noise, players, is_ahead = self._measurer.noise, self._standing.players, True
        if players[self._result].digest == players[self._start].digest:
            return False
        for share in _CHECKS if is_test else _CHECKS[:1]:
            if (table := (yield from self._checks.check(self._result, share))) is None:
                break
            if table["dropped"].any():
                return not table["dropped"].iloc[0]
            gain, low, high = noise.gains(table[:1], table[1:]).iloc[0]
            is_ahead = noise.ranked(table).index[0] == self._result if is_test else not high < 0
            if low > 0 or high < 0 or gain > _CLEAR * table["score"].iloc[1]:
                break
        return is_ahead
