"""The state of a study, whose tables can be drawn up between any two of its requests."""

import logging
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from experiments.config.plan import Plan
from experiments.core.findings import BASELINE, Explanation, Sprt
from experiments.core.problem import Candidate
from experiments.stats.models import noise_of
from experiments.study.scores import by_merit
from experiments.study.tally import Tally

log = logging.getLogger(__name__)


class Gain(NamedTuple):
    gain: float
    low: float
    high: float
    by_losing: bool
    meets: bool = True  # the leader is shown to meet the limits
    rescues: bool = False  # the baseline is shown to break one, so that no gain is needed
    more_work: int | None = None  # what would settle an open question
    sprt: Sprt | None = None  # which it must then pass too

    @property
    def proven(self) -> bool:
        if self.sprt:
            return self.sprt.decision == "H1" and self.low > 0
        return (self.low > 0 or self.rescues) and self.meets and not self.by_losing


@dataclass
class Stage:
    """One search. The baseline of its plan is the candidate that the run knows as `start`."""

    plan: Plan
    number: int = 1
    start: str = BASELINE
    history: list[dict[str, Any]] = field(default_factory=list)
    generations: list[pd.DataFrame] = field(default_factory=list)  # an optimiser's samples
    # For each parameter of a coordinate search, the candidate that held the others' values.
    anchors: dict[str, Candidate] = field(default_factory=dict)
    needed: float = math.inf  # the work that the wanted precision takes, if that is known
    budget: int = 0  # of `auto`
    has_time: bool = True  # for a confirmation

    def seeds(self, name: str) -> str:
        """A name to draw seeds by, which no other stage has."""
        return f"search-{self.number}-{name}" if self.number > 1 else name


class Standing:
    """Its tables are estimates by name, as `Measurer.measure` gives them."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.noise = plan, noise_of(plan.problem.metric)
        self.stages = [Stage(plan)]  # those that have begun
        self.players = {BASELINE: plan.problem.baseline}
        self.entered_in = {BASELINE: 1}  # the number of each one's stage
        self.failures: dict[str, Mapping[str, Any]] = {}  # by digest: cells of the tables
        self.uncharged: list[str] = []  # the causes of failed pairings that were no side's fault
        self.replaced = 0  # pairs of games, in which one failed
        self.races: dict[object, pd.DataFrame] = {}  # the latest round of each
        self.means: dict[str, pd.DataFrame] = {}  # optimisers' recommendations along the way
        self.sums: set[str] = set()  # that the blocks have
        self.tally = Tally(plan.problem)
        self.curves: list[pd.DataFrame] = []
        self.notes: list[str] = []  # for the verdict
        self.chosen = BASELINE  # the leader, unless it has failed since
        self.confirmed: pd.DataFrame | None = None  # the finalists' intervals on fresh seeds
        self.gain: Gain | None = None  # unless the baseline leads
        self.finished = False
        self.explanation: Explanation | None = None  # all that a study of another's winner finds
        self.version = 0  # rises whenever there is something new to show
        self.work_planned = plan.most_work  # all that the study asks for; till its end, a guess

    @property
    def stage(self) -> Stage:
        return self.stages[-1]

    @property
    def leader(self) -> str:
        if not self.has_failed(self.chosen):
            return self.chosen
        return str(by_merit(self.sound(self.races.values())[-1], self.noise)["dropped"].idxmin())

    @property
    def raced(self) -> pd.DataFrame:
        """Each entrant as it was in its last race."""
        rows = pd.concat(self.sound(self.races.values()))
        return rows[~rows.index.duplicated(keep="last")]

    @property
    def generations(self) -> list[pd.DataFrame]:
        return self.sound(table for stage in self.stages for table in stage.generations)

    def enter(self, name: str, candidate: Candidate) -> str:
        """Take in a candidate of this stage, and return its name in the run."""
        if name == BASELINE:
            return self.stage.start
        if self.entered_in.get(name, number := self.stage.number) < number:
            name = f"{name} (search {number})"
        self.players[name], self.entered_in[name] = candidate, number
        return name

    def note(self, text: str) -> None:
        """Say it now, and again with the verdict."""
        log.info("%s", text)
        self.notes.append(text)

    def has_failed(self, name: str) -> bool:
        return self.players[name].digest in self.failures

    def sound(self, tables: Iterable[pd.DataFrame]) -> list[pd.DataFrame]:
        """Without those that have failed, even if they did so only later."""
        if self.failures:
            tables = (table.drop(index=[*filter(self.has_failed, table.index)]) for table in tables)
        return [table for table in tables if len(table)]

    def record(
        self, race: object, table: pd.DataFrame, leader: str, step: Mapping[str, Any]
    ) -> None:
        """Take the latest round of a race, and complete its row of the history, if it has one."""
        self.races[race], self.chosen = table, leader
        if step:
            score, low, high = self.noise.intervals(table.loc[[leader]]).to_numpy()[0]
            scores = {"leader": leader, "score": score, "low": low, "high": high}
            self.stage.history.append({**step, **scores})
