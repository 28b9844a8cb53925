"""The stages of a run, each as if it were a run of its own, which any table or figure can show."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from experiments.core import formatting
from experiments.core.findings import BASELINE

if TYPE_CHECKING:
    import pandas as pd

    from experiments.results import Results


@dataclass(frozen=True)
class Stage:
    number: int
    run: Results  # with this stage's rows alone, and with its start as the baseline
    start: str  # that candidate's own name
    heading: str  # "Stage 2"; empty in a run that has no other


def stages_of(run: Results) -> list[Stage]:
    """Those that have begun."""
    searches = list(_searches(run.config.get("search")))
    if len(searches) < 2 or "search" not in run.candidates:
        return [Stage(1, run, BASELINE, "")]
    stages, start = [], BASELINE
    for number, search in enumerate(searches, 1):
        part = copy.copy(run)
        part.manifest = replace(run.manifest, config={**run.config, "search": search})
        part.history = _rows_of(run.history, number).dropna(axis="columns", how="all")
        if part.history.empty and number > 1:
            break
        part.parameters, part.responses = (
            _rows_of(table, number) for table in (run.parameters, run.responses)
        )
        rows = run.candidates
        own = rows[(rows["search"] == number) | (rows["name"] == start)]
        part.candidates = own.replace({"name": {start: BASELINE}})
        stages.append(Stage(number, part, start, f"Stage {number}"))
        start = _leader(stages[-1])
    return stages


def stage_rows(run: Results) -> list[dict[str, str]]:
    """A row of texts for each stage, by heading. None for a run that has only one."""
    rows = []
    for stage in stages_of(run):
        leader = _leader(stage)
        if stage.heading and (found := run.candidates[run.candidates["name"] == leader]).size:
            score, low, high = found[["score", "low", "high"]].iloc[0]
            rows.append(
                {
                    "stage": str(stage.number),
                    "method": str(stage.run.config["search"].get("method")),
                    "start": stage.start,
                    "candidates": formatting.count(len(stage.run.candidates) - 1),
                    "leader": leader,
                    "score": formatting.score(score, low, high),
                    "95% interval": formatting.interval(low, high),
                }
            )
    return rows


def _searches(search: Mapping[str, Any] | None) -> Iterator[Mapping[str, Any]]:
    while search:
        yield {key: value for key, value in search.items() if key != "then"}
        search = search.get("then")


def _rows_of(table: pd.DataFrame, number: int) -> pd.DataFrame:
    return table[table["search"] == number] if "search" in table else table.iloc[:0]


def _leader(stage: Stage) -> str:
    history = stage.run.history
    return stage.start if history.empty else str(history["leader"].iloc[-1])
