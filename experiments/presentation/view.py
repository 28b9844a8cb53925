"""A run, or one of its stages, as plain rows. On small tables they are far quicker than pandas."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from experiments.core.findings import BASELINE
from experiments.core.formatting import weight
from experiments.presentation.cells import Estimate, Row

if TYPE_CHECKING:  # a wrong config is refused before pandas has loaded
    import pandas as pd

    from experiments.results import Results


class Entry:
    """A candidate in the ranking."""

    def __init__(self, place: int, row: Row) -> None:
        self.place, self.row = place, row
        self.name: str = row["name"]
        self.status: str = row["status"]

    # Only when asked for, since most of an optimiser's samples are never shown.
    score = cached_property(lambda self: Estimate.of(self.row))
    difference = cached_property(lambda self: Estimate.of(self.row, "difference"))
    confirmed = cached_property(lambda self: Estimate.of(self.row, "confirmed_score"))

    @property
    def final(self) -> Estimate:
        """Its score on fresh seeds, if it has one."""
        return self.confirmed if self.confirmed.is_measured else self.score


@dataclass(frozen=True, eq=False)
class View:
    run: Results
    candidates: list[Entry]  # best first
    history: list[Row]
    parameters: list[Row]
    responses: list[Row]
    search: Row  # its part of the config
    stage: int = 0  # from 1, if the run has several
    start: str = BASELINE  # the candidate that the others are set against

    @classmethod
    def of(cls, run: Results) -> View:
        entries = [Entry(place, row) for place, row in enumerate(rows_of(run.candidates), 1)]
        history, parameters, responses = map(rows_of, (run.history, run.parameters, run.responses))
        return cls(run, entries, history, parameters, responses, run.config.get("search") or {})

    @cached_property
    def by_name(self) -> dict[str, Entry]:
        return {entry.name: entry for entry in self.candidates}

    @property
    def baseline(self) -> Estimate:
        return self.by_name[self.start].score if self.start in self.by_name else Estimate()

    @property
    def method(self) -> str:
        return str(self.search.get("method"))

    @property
    def searched(self) -> list[str]:
        return list(dict.fromkeys(row["name"] for row in self.parameters))

    @cached_property
    def scores(self) -> list[Row]:
        """The tuned one first; none if it is the only one."""
        return rows_of(self.run.scores)

    @property
    def scores_of_note(self) -> list[Row]:
        """The others that have limits, and then those that the user chose to give."""
        limited = [row for row in self.scores[1:] if limits_of(row)]
        is_own = "function" in self.run.manifest.game or "command" in self.run.manifest.game
        return limited + [row for row in self.scores[1:] if is_own and not limits_of(row)]

    @property
    def leader(self) -> str:
        """The one that led after the last round."""
        return str(self.history[-1]["leader"]) if self.history else self.start

    @property
    def played_together(self) -> Row | None:
        """If the best values are all one candidate's, and so share its gain: the row of one."""
        changed = [row for row in self.parameters if isinstance(row["candidate"], str)]
        is_one = len(changed) > 1 and len({row["candidate"] for row in changed}) == 1
        return changed[0] if is_one else None

    def leading(self, top: int) -> list[Entry]:
        """The first `top` and the baseline. An optimiser's samples played too little to count."""
        raced = (entry for entry in self.candidates if entry.status != "sample")
        return [entry for entry in raced if entry.place <= top or entry.name == self.start]

    def differences(self, a: Entry, b: Entry) -> list[tuple[str, str, str]]:
        """Each parameter in which two candidates differ, with their values."""
        pairs = ((name, a.row.get(name), b.row.get(name)) for name in self.searched)
        texts = ((name, weight(ours), weight(theirs)) for name, ours, theirs in pairs)
        return [each for each in texts if each[1] != each[2]]

    @cached_property
    def stages(self) -> list[View]:
        """Those that have begun, each with its own rows."""
        if not self.search.get("then") or "search" not in self.run.candidates:
            return [self]
        stages, search, start = list[View](), self.search, self.start
        while search:
            number = len(stages) + 1
            history, parameters, responses = (
                [row for row in rows if row.get("search") == number]
                for rows in (self.history, self.parameters, self.responses)
            )
            if stages and not history:
                break
            own = [e for e in self.candidates if e.row["search"] == number or e.name == start]
            stages.append(
                View(self.run, own, history, parameters, responses, search, number, start)
            )
            search, start = search.get("then", {}), stages[-1].leader
        return stages


def limits_of(score: Row) -> list[float]:
    return [score[end] for end in ("min", "max") if not math.isnan(score[end])]


def rows_of(table: pd.DataFrame) -> list[Row]:
    names, columns = list(table), table.to_numpy(object).T.tolist()
    for place in np.flatnonzero(table.dtypes == object):  # noqa: E721 - the others are plain already
        columns[place] = [c.item() if isinstance(c, np.generic) else c for c in columns[place]]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
