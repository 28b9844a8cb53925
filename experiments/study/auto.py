"""A stage of `auto`: a critic where there is one, and a search for whatever budget is left."""

import math
from collections.abc import Sequence

from experiments.core import formatting
from experiments.search.axes import Axis
from experiments.study.checks import Checks
from experiments.study.criticism import Criticism
from experiments.study.legacy import Legacy, take_legacy
from experiments.study.measurer import Measurer
from experiments.study.purse import Purse
from experiments.study.requests import Steps
from experiments.study.sampling import Sampling
from experiments.study.sparring import Sparring

_UNTUNED = 10  # times the work before it, for which a search has only what a critic cannot tune


class Automatic:
    def __init__(self, measurer: Measurer) -> None:
        self._measurer, self._standing, self._plan = measurer, measurer.standing, measurer.plan
        self._stage = stage = self._standing.stage
        lineage = self._plan.lineage(stage.number, self._plan.problem.baseline, self._plan.axes)
        self._purse = Purse(measurer, lineage)
        self._checks = Checks(measurer, self._purse)

    def run(self) -> Steps[None]:
        standing, purse = self._standing, self._purse
        yield from purse.open()
        before = self._measurer.work_asked
        legacy = yield from take_legacy(self._measurer)
        purse.spend(self._measurer.work_asked - before)
        if legacy.finalists:
            table = yield from self._measurer.measure(legacy.finalists)
            self._checks.record(table, str(table.index[0]))
            self._stage.budget, self._stage.needed = self._plan.budget, 0
            return
        yield from self._checks.prepare()
        result = yield from self._tune(legacy)
        yield from self._checks.conclude(result)
        purse.close()
        if purse.budget != self._plan.budget:
            standing.note(
                f"The search stopped on time, and `budget: {purse.budget}` repeats it. "
                "With a longer `duration` it goes on."
            )

    def _tune(self, legacy: Legacy) -> Steps[str]:
        plan, purse, result = self._plan, self._purse, self._stage.start
        if not plan.critic:
            if plan.why_no_critic:
                self._standing.note(f"auto chose a search by samples, since {plan.why_no_critic}.")
            result = yield from self._checks.best_start()
            kind = Sparring if plan.is_self_play and not legacy.generations else Sampling
            sampling = kind(self._measurer, purse, self._checks, result, plan.axes)
            for played in legacy.generations:
                yield from sampling.inherit(played)
            result = yield from sampling.run()
            self._name_untried()
            return result
        result, untuned = yield from Criticism(
            self._measurer, purse, self._checks, plan.critic
        ).run()
        if untuned:
            result = yield from self._improve(result, untuned, _UNTUNED * purse.spent)
        if untuned is not None and (yield from purse.room(purse.reserve)) == purse.reserve:
            result = yield from self._improve(result, plan.axes, math.inf)
        return result

    def _improve(self, start: str, axes: Sequence[Axis], until: float) -> Steps[str]:
        """A search has to beat a critic in play, since its first steps only add noise."""
        sampling = Sampling(self._measurer, self._purse, self._checks, start, axes)
        found = yield from sampling.run(until)
        return (yield from self._checks.best_of([start, found])) or start

    def _name_untried(self) -> None:
        played = [each.candidate for each in self._measurer.latest.values()]
        players = [*self._standing.players.values(), *played]
        players += [each.opponent for each in played if each.opponent]
        for axis in self._plan.axes:
            tried = {repr(axis.value_in(player)) for player in players} if axis.listed else set()
            if untried := [formatting.weight(v) for v in axis.listed if repr(v) not in tried]:
                listed = ", ".join(formatting.at_most(20, untried))
                self._standing.note(f"The budget was too small to try {axis.name}: {listed}.")
