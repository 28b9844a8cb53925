"""The state of a study at one moment. It never changes, so it can be drawn up later."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from experiments.core.problem import Candidate, Metric
from experiments.stats.estimates import intervals


@dataclass(frozen=True)
class Standing:
    """Its tables are estimates by name, as `Measurer.measure` gives them."""

    players: Mapping[str, Candidate]  # may gain names, but loses none
    leader: str | None = None
    races: tuple[pd.DataFrame, ...] = ()  # the latest round of each
    generations: tuple[pd.DataFrame, ...] = ()  # an optimiser's samples
    means: tuple[pd.DataFrame, ...] = ()  # and its earlier recommendations
    history: tuple[Mapping[str, Any], ...] = ()
    anchors: Mapping[str, Candidate] = field(default_factory=dict)  # see `Design.anchors`
    curves: tuple[pd.DataFrame, ...] = ()
    needed: int | None = None  # the blocks that the wanted precision took
    confirmed: pd.DataFrame | None = None
    finished: bool = False


def leader_entry(table: pd.DataFrame, leader: str, metric: Metric) -> dict[str, Any]:
    """The columns of the history that describe a leader."""
    score, low, high = intervals(table.loc[[leader]], metric).to_numpy()[0]
    return {"leader": leader, "score": score, "low": low, "high": high}
