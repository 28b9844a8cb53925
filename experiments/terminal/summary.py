"""The close of a run: the ranking, the best value of each parameter, and the verdict."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.table import Table

from experiments.core import formatting
from experiments.core.findings import BASELINE
from experiments.terminal.console import output, say, table
from experiments.terminal.observers import describe_progress

if TYPE_CHECKING:
    from experiments.results import Run

_MOST_CANDIDATES = 25
_MOST_PARAMETERS = 40


def print_summary(run: Run, console: Console | None = None) -> None:
    """Print what a run has found, finished or not, by default on standard output."""
    console = console or output()
    direction = "higher" if run.metric.higher_is_better else "lower"
    say(console, f"{run.name}: {run.title}", "bold")
    if len(run.candidates):
        ranking = "Ranking" if run.verdict else "Provisional ranking"
        say(console, f"{ranking} by {run.metric.label} ({direction} is better)")
        say(console)
        drawn = _ranking(run, console)
        console.print(drawn)
        if drawn.row_count < len(run.candidates):
            say(console, f"summary.csv has all {len(run.candidates):,} candidates.", "dim")
    if len(run.parameters):
        say(console)
        console.print(_best_values(run))
        if (hidden := len(run.parameters) - _MOST_PARAMETERS) > 0:
            say(console, f"The report has {formatting.count(hidden, 'more parameters')}.", "dim")
    say(console)
    if run.verdict:
        say(console, run.verdict.text, "bold green" if run.verdict.significant else "bold")
        for note in run.verdict.notes:
            say(console, note)
    else:
        say(console, f"The run is {run.state}, so there is no verdict yet.", "bold")
        say(console, describe_progress(run.progress))
    say(console)
    files = ("report.html", "summary.csv", "best.yaml", "leader.yaml")
    written = ", ".join(name for name in files if (run.path / name).exists())
    say(console, f"Results in {run.path}" + (f": {written}" if written else ""))


def _ranking(run: Run, console: Console) -> Table:
    """The top candidates and the baseline, in as many columns as the screen has room for."""
    ranked = run.candidates.assign(rank=range(1, len(run.candidates) + 1))
    # An optimiser's samples played too little for their places to mean much, but one may lead.
    top = (ranked["rank"] <= _MOST_CANDIDATES) & (ranked["status"] != "sample")
    shown = ranked[top | (ranked["rank"] == 1) | (ranked["name"] == BASELINE)]
    rows = [_cells(row, run.unit) for row in shown.to_dict("records")]
    headers = [name for name in rows[0] if any(row[name] != formatting.MISSING for row in rows)]
    for spare in ("estimator", "status", run.unit, "difference from baseline"):
        width = sum(max(len(name), *(len(row[name]) for row in rows)) + 2 for name in headers)
        if width - 2 > console.width and spare in headers:
            headers.remove(spare)
    cells = ([row[name] for name in headers] for row in rows)
    return table(left=("candidate", "estimator", "status"), headers=headers, rows=cells)


def _cells(row: dict[Any, Any], unit: str) -> dict[str, str]:
    low, high = row["difference_low"], row["difference_high"]
    compared = low != high  # the baseline does not differ from itself
    return {
        "#": str(row["rank"]),
        "candidate": str(row["name"]),
        "score": formatting.score(row["score"], row["low"], row["high"]),
        "95% interval": formatting.interval(row["low"], row["high"]),
        "Elo": _elo(row) if "elo" in row else formatting.MISSING,
        "difference from baseline": formatting.interval(
            low if compared else None, high, signed=True
        ),
        unit: formatting.count(row[unit]),
        "estimator": str(row["estimator"] or formatting.MISSING),
        "status": str(row["status"]),
    }


def _elo(row: dict[Any, Any]) -> str:
    return "{} ({} to {})".format(
        *(formatting.elo_text(row[key]) for key in ("score", "low", "high"))
    )


def _best_values(run: Run) -> Table:
    rows = (
        (str(row["name"]), formatting.weight(row["baseline"]), formatting.weight(row["best"]))
        for row in run.parameters.head(_MOST_PARAMETERS).to_dict("records")
    )
    return table(left=("parameter",), headers=("parameter", "baseline", "best value"), rows=rows)
