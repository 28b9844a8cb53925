"""The winners that `auto` has proven in a folder. More work must never give a worse answer."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace

import numpy as np

from experiments.config.plan import Allowance, Plan
from experiments.core.problem import Candidate, Value
from experiments.search.axes import candidate_at
from experiments.study.confirmation import confirm
from experiments.study.measurer import Measurer
from experiments.study.requests import Remember, Steps, numbered
from experiments.study.standing import Gain

EARLIER = "earlier"


@dataclass(frozen=True)
class Winner:
    digest: str
    values: Mapping[str, Value]
    budget: int
    confirmed: int  # the work that was planned for each finalist
    gain: float
    low: float

    def remembered(self, number: int) -> Remember:
        arrays = {"json": np.array(json.dumps(asdict(self)))}
        return Remember(f"winner-{number}", arrays, derived=False)

    def beats(self, gain: Gain | None) -> bool:
        """Each was measured against the baseline, on seeds of its own."""
        if not gain or not gain.proven:
            return True
        margin = math.hypot(self.gain - self.low, gain.high - gain.gain)
        return self.low > gain.high or self.gain - gain.gain > margin


def confirm_best(measurer: Measurer) -> Steps[None]:
    """Confirm the leader. The winner of a smaller budget takes its place if that falls short."""
    standing, stage = measurer.standing, measurer.standing.stage
    stored = yield from numbered("winner-{}")
    winners = [Winner(**json.loads(each["json"].item())) for each in stored]
    ranking = measurer.latest[standing.players[standing.leader].digest]
    allowance = standing.plan.confirm_work(stage.needed, stage.budget)
    yield from confirm(measurer, allowance if stage.has_time else Allowance(0, 0))

    for winner in sorted(winners, key=lambda winner: -winner.budget):
        player = winner.budget <= stage.budget and rebuilt(stage.plan, winner.digest, winner.values)
        if player and winner.beats(standing.gain):
            if player.digest != standing.players[leader := standing.leader].digest:
                standing.notes.append(f"'{leader}' fell short of the winner of a smaller budget.")
                name = standing.enter(EARLIER, player)
                table = yield from measurer.measure({name: replace(ranking, candidate=player)})
                standing.record(EARLIER, table, name, {})
            standing.confirmed = standing.gain = None
            return (yield from confirm(measurer, Allowance(winner.confirmed, winner.confirmed)))
    if (gain := standing.gain) and gain.proven:
        player = standing.players[standing.leader]
        values = {axis.name: axis.value_in(player) for axis in stage.plan.axes}
        won = Winner(player.digest, values, stage.budget, allowance.most, gain.gain, gain.low)
        if (won.digest, won.budget) not in ((each.digest, each.budget) for each in winners):
            yield won.remembered(len(winners) + 1)


def rebuilt(plan: Plan, digest: str, values: Mapping[str, Value]) -> Candidate | None:
    """The candidate of an earlier search, if this one could have made it."""
    placed = {axis: values.get(axis.name, axis.baseline) for axis in plan.axes}
    if not all(axis.holds(value) or axis.name in plan.rules.when for axis, value in placed.items()):
        return None
    candidate = candidate_at(plan.problem, placed)
    return candidate if candidate.digest == digest and plan.rules.allows(candidate) else None
