"""A run's figures as tables and tiles, for the page and for a notebook."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from experiments.core import formatting
from experiments.core.findings import BASELINE, FLAG, FLAG_COLUMNS, FLAG_LEGEND
from experiments.core.formatting import elo_text
from experiments.core.problem import Metric
from experiments.report.markup import render
from experiments.report.ranking import OUTCOMES, leading, outcomes
from experiments.report.scores import measured
from experiments.report.style import sentence_case
from experiments.terminal.answer import baseline_name, gain_text
from experiments.terminal.parameters import IN_WORDS, parameter_rows
from experiments.terminal.stages import Stage, stage_rows

if TYPE_CHECKING:
    from experiments.results import Results

Row = Mapping[Any, Any]

_ROWS_IN_A_NOTEBOOK = 10
_DIFFERENCE = ("difference", "difference_low", "difference_high")
_TONES = dict(zip(OUTCOMES, ("", "better", "", "worse"), strict=True))


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""  # in small print below
    tone: str = ""  # a class of the style sheet


@dataclass(frozen=True)
class Table:
    rows: Sequence[Mapping[str, Cell]]  # by heading
    caption: str = ""

    @property
    def headings(self) -> list[str]:
        """Those of the columns that hold anything."""
        return [
            heading
            for heading in (self.rows[0] if self.rows else ())
            if any(row[heading].text not in ("", formatting.MISSING) for row in self.rows)
        ]


def words(text: object) -> Cell:
    return Cell(text if isinstance(text, str) else formatting.MISSING, tone="words")


def score_cell(row: Row, prefix: str = "") -> Cell:
    score, low, high = (row[prefix + key] for key in ("score", "low", "high"))
    if math.isnan(score):
        return Cell("")
    flag = f" {FLAG}" if row.get(prefix + "heavy_tail") else ""
    return Cell(formatting.score(score, low, high) + flag, formatting.interval(low, high))


def elo_cell(row: Row, metric: Metric, prefix: str = "") -> Cell:
    score, low, high = (row[prefix + key] for key in ("score", "low", "high"))
    if not metric.elo or math.isnan(score):
        return Cell("")
    return Cell(elo_text(score), "" if math.isnan(low) else f"{elo_text(low)} to {elo_text(high)}")


def gain_cell(gain: float | None, low: float | None, high: float | None, *, tone: str = "") -> Cell:
    return Cell(*gain_text(gain, low, high), tone)


def candidates_table(run: "Results", top: int) -> Table:
    shown = leading(run.candidates, top)
    if shown.empty:
        return Table([])
    caption = "Intervals are at 95%; those of differences allow for the number of comparisons."
    if run.metric.exact:
        caption = "The scores are exact."
    if shown.filter(FLAG_COLUMNS).to_numpy().any():
        caption += f" {FLAG_LEGEND}"
    if len(shown) < len(run.candidates):
        caption += f" summary.csv has all {len(run.candidates):,} candidates."
    return Table(candidate_rows(run, shown), caption)


def candidate_rows(run: "Results", shown: pd.DataFrame) -> list[dict[str, Cell]]:
    """The cells of some of a run's candidates, whose index is their place."""
    return [
        {
            "#": Cell(f"{place:,}"),
            "Candidate": words(row["name"]),
            sentence_case(run.metric.label): score_cell(row),
            "Elo": elo_cell(row, run.metric),
            "Difference from the baseline": Cell("")
            if row["name"] == BASELINE
            else gain_cell(*(row[key] for key in _DIFFERENCE), tone=_TONES[standing]),
            "On fresh seeds": score_cell(row, "confirmed_"),
            sentence_case(run.unit): Cell(formatting.count(row[run.unit])),
            "Estimator": words(row["estimator"] if len(run.metric.estimators) > 1 else ""),
            "Status": words(row["status"]),
        }
        for place, row, standing in zip(
            shown.index, shown.to_dict("records"), outcomes(shown, run.metric), strict=True
        )
    ]


def parameters_table(stage: Stage) -> Table:
    return _of_texts(*parameter_rows(stage))


def stages_table(run: "Results") -> Table:
    return _of_texts(stage_rows(run), "Scores in the search. Only the last leader is confirmed.")


def failures_table(run: "Results", most: int) -> Table:
    failed = run.candidates.dropna(subset="failure") if "failure" in run.candidates else None
    if failed is None:
        return Table([])
    searched = list(dict.fromkeys(run.parameters.get("name", ())))
    rows = [
        {
            "Failed candidate": words(row["name"]),
            "Weights": words(", ".join(f"{key}={formatting.weight(row[key])}" for key in searched)),
            "Cause": words(" ".join(row["failure"].split())),
        }
        for row in failed.head(most).to_dict("records")
    ]
    return Table(rows, f"summary.csv has all {len(failed):,}." if len(failed) > most else "")


def _of_texts(texts: Sequence[Mapping[str, str]], caption: str) -> Table:
    rows = [
        {
            sentence_case(key): words(text) if key in IN_WORDS else Cell(text)
            for key, text in row.items()
        }
        for row in texts
    ]
    return Table(rows, caption)


def tiles(run: "Results") -> list[tuple[str, Cell]]:
    """The few figures that the verdict rests on, each under its heading."""
    found = []
    if not (rows := measured(run.candidates)).empty:
        leader = run.verdict.leader if run.verdict else rows["name"].iloc[0]
        for row in rows[rows["name"].isin([leader, BASELINE])].to_dict("records"):
            prefix = "" if math.isnan(row["confirmed_score"]) else "confirmed_"
            score, elo = score_cell(row, prefix), elo_cell(row, run.metric, prefix)
            detail = score.detail + (f" · {elo.text} Elo" if elo.text else "")
            named = "Leader" if run.verdict else f"Leader so far: {row['name']}"
            heading = "Baseline" if row["name"] == BASELINE else named
            found.append((heading, Cell(score.text, detail)))
    if not (verdict := run.verdict):
        return found
    tone = "better" if verdict.significant else ""
    if (gain := gain_cell(verdict.gain, verdict.gain_low, verdict.gain_high, tone=tone)).text:
        is_worse = (verdict.gain_high or 0) < 0
        found.append(("Proven gain" if tone else "Loss" if is_worse else "Unproven gain", gain))
    progress = run.progress
    # A block of an exact game is that one game, however short of a block's size it falls.
    played = run.candidates[run.unit].sum() if run.metric.exact else progress.work_done
    cost = f"{formatting.count(len(run.candidates), 'candidates')}, "
    work = Cell(formatting.count(played), cost + formatting.duration(progress.seconds))
    return [*found, (f"{sentence_case(run.unit)} played", work)]


def run_html(run: "Results") -> str:
    """How a run shows itself in a notebook."""
    table = candidates_table(run, _ROWS_IN_A_NOTEBOOK)
    return render("run.html", run=run, baseline=baseline_name(run), table=table)
