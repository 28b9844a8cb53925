"""The state of a study at one moment. It never changes, so it can be drawn up later."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import pandas as pd

from experiments.config.plan import Plan
from experiments.core.findings import BASELINE
from experiments.core.problem import Candidate
from experiments.stats.models import noise_of
from experiments.stats.noise import NoiseModel


class Gain(NamedTuple):
    gain: float
    low: float
    high: float
    by_losing: bool

    @property
    def proven(self) -> bool:
        return self.low > 0 and not self.by_losing


@dataclass(frozen=True)
class Confirmation:
    table: pd.DataFrame  # of the baseline and the leader, by their names in the whole run
    tail: float  # at which the last look's bounds hold
    gain: Gain | None = None  # unless the baseline leads
    more_work: int | None = None  # what would settle an open question


@dataclass(frozen=True)
class Standing:
    """Of one stage, which calls its start the baseline.

    Its tables are estimates by name, as `Measurer.measure` gives them.
    """

    plan: Plan
    players: Mapping[str, Candidate]  # may gain names, but loses none
    leader: str | None = None
    races: tuple[pd.DataFrame, ...] = ()  # the latest round of each
    generations: tuple[pd.DataFrame, ...] = ()  # an optimiser's samples
    means: tuple[pd.DataFrame, ...] = ()  # and its earlier recommendations
    history: tuple[Mapping[str, Any], ...] = ()
    anchors: Mapping[str, Candidate] = field(default_factory=dict)  # see `Design.anchors`
    curves: tuple[pd.DataFrame, ...] = ()
    notes: tuple[str, ...] = ()  # for the verdict
    needed: int | None = None  # the work that the wanted precision takes
    earlier: "Standing | None" = None  # the stage before, as it ended
    confirmation: Confirmation | None = None
    finished: bool = False

    @classmethod
    def before(cls, plan: Plan, earlier: "Standing | None" = None) -> "Standing":
        """Of a stage that has played nothing yet."""
        return cls(plan, {BASELINE: plan.problem.baseline}, earlier=earlier)

    @property
    def stages(self) -> tuple["Standing", ...]:
        return (*(self.earlier.stages if self.earlier else ()), self)

    @property
    def number(self) -> int:
        return len(self.stages)

    @property
    def begun(self) -> bool:
        """Whether the run has a leader."""
        return bool(self.leader or self.earlier)

    def stage(self, name: str) -> str:
        """A name to draw seeds by, which no other stage of the search has."""
        return f"search-{self.number}-{name}" if self.earlier else name

    def name_in_run(self, name: str) -> str:
        if self.earlier is None:
            return name
        if name == BASELINE:
            return self.earlier.name_in_run(self.earlier.leader or BASELINE)
        taken = any(name in stage.players for stage in self.earlier.stages)
        return f"{name} (search {self.number})" if taken else name

    def without(self, failed: Container[str]) -> "Standing":
        """With no rows for the candidates of these digests, and a new leader if need be."""
        earlier = self.earlier and self.earlier.without(failed)
        gone = [name for name, player in self.players.items() if player.digest in failed]
        if not gone:
            return replace(self, earlier=earlier)

        def kept(tables: tuple[pd.DataFrame, ...]) -> tuple[pd.DataFrame, ...]:
            sound = (table[~table.index.isin(gone)] for table in tables)
            return tuple(table for table in sound if len(table))

        races, leader = kept(self.races), self.leader
        if leader in gone:
            last = noise_of(self.plan.problem.metric).ranked(races[-1]) if races else None
            leader = BASELINE if last is None else str(last["dropped"].idxmin())
        return replace(
            self,
            leader=leader,
            races=races,
            generations=kept(self.generations),
            means=kept(self.means),
            earlier=earlier,
        )

    def whole(self) -> "Standing":
        """All the stages so far as one, under the run's first plan and its names."""
        if self.earlier is None:
            return self
        before, name = self.earlier.whole(), self.name_in_run

        def renamed(tables: tuple[pd.DataFrame, ...]) -> tuple[pd.DataFrame, ...]:
            return tuple(table.rename(index=name) for table in tables)

        steps = (
            {**step, "leader": name(step["leader"]), "search": self.number} for step in self.history
        )
        curves = (curve.assign(name=curve["name"].map(name)) for curve in self.curves)
        return replace(
            self,
            plan=before.plan,
            players={
                **{name(key): player for key, player in self.players.items()},
                **before.players,
            },
            leader=name(self.leader or BASELINE),
            races=before.races + renamed(self.races),
            generations=before.generations + renamed(self.generations),
            means=before.means + renamed(self.means),
            history=(*before.history, *steps),
            curves=(*before.curves, *curves),
            notes=before.notes + self.notes,
            earlier=None,
        )


def leader_entry(table: pd.DataFrame, leader: str, noise: NoiseModel) -> dict[str, Any]:
    """The columns of the history that describe a leader."""
    score, low, high = noise.intervals(table.loc[[leader]]).to_numpy()[0]
    return {"leader": leader, "score": score, "low": low, "high": high}
