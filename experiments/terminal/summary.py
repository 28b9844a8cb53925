"""The close of a run: which weights to use, the ranking, and what each parameter did."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.table import Table

from experiments.core import formatting
from experiments.core.findings import BASELINE, FLAG, FLAG_LEGEND
from experiments.terminal.answer import answer_of, baseline_name
from experiments.terminal.console import output, say, table
from experiments.terminal.observers import describe_progress
from experiments.terminal.parameters import IN_WORDS, parameter_rows
from experiments.terminal.stages import Stage, stage_rows, stages_of

if TYPE_CHECKING:
    from experiments.results import Results

_MOST_CANDIDATES = 25
_MOST_PARAMETERS = 40
_MOST_CHANGES = 6
_MOST_FAILURES = 5


def print_summary(run: Results, console: Console | None = None) -> None:
    """Print what a run has found, finished or not, by default on standard output."""
    console = console or output()
    say(console, f"{run.name}: {run.title}", "bold")
    say(console)
    advice = _print_answer(run, console)
    if len(run.candidates):
        ranking = "Ranking" if run.verdict else "Provisional ranking"
        direction = "higher" if run.metric.higher_is_better else "lower"
        say(console)
        say(console, f"{ranking} by {run.metric.label} ({direction} is better)")
        say(console)
        drawn = _ranking(run, console)
        console.print(drawn)
        if drawn.row_count < len(run.candidates):
            say(console, f"summary.csv has all {len(run.candidates):,} candidates.", "dim")
        if any(str(cell).endswith(FLAG) for cell in drawn.columns[2].cells):
            say(console, FLAG_LEGEND, "yellow")
    _print_failures(run, console)
    if rows := stage_rows(run):
        say(console)
        console.print(_table(rows))
    for stage in stages_of(run):
        _print_parameters(stage, console)
    say(console)
    files = ("report.html", "summary.csv", "best.yaml", "leader.yaml")
    written = ", ".join(name for name in files if (run.path / name).exists())
    # The advice again, since the tables may have pushed it off the screen.
    say(console, f"{advice} Results in {run.path}".lstrip() + (f": {written}" if written else ""))


def _print_answer(run: Results, console: Console) -> str:
    """Returns the advice, if the run has any."""
    if not (verdict := run.verdict):
        say(console, f"The run is {run.state}, so there is no verdict yet.", "bold")
        say(console, f"  Baseline: {baseline_name(run)}")
        say(console, f"  Progress: {describe_progress(run.progress)}")
        for note in run.notes:
            say(console, note)
        return ""
    answer = answer_of(run, verdict)
    say(console, answer.advice, "bold green" if verdict.significant else "bold")
    facts = {
        "Baseline:": baseline_name(run),
        "Gain:": answer.gain,
        "Weights:": str(run.path / "best.yaml"),
        "Changes:": ", ".join(answer.changes) if len(answer.changes) <= _MOST_CHANGES else "below",
    }
    for label, fact in facts.items():
        if fact:
            say(console, f"  {label:9} {fact}")
    say(console)
    for text in (verdict.text, *verdict.notes):
        say(console, text)
    return answer.advice


def _ranking(run: Results, console: Console) -> Table:
    """The top candidates and the baseline, in as many columns as the screen has room for."""
    ranked = run.candidates.assign(rank=range(1, len(run.candidates) + 1))
    # An optimiser's samples played too little for their places to mean much, but one may lead.
    top = (ranked["rank"] <= _MOST_CANDIDATES) & (ranked["status"] != "sample")
    shown = ranked[top | (ranked["rank"] == 1) | (ranked["name"] == BASELINE)]
    rows = [_cells(row, run.unit) for row in shown.to_dict("records")]
    headers = _filled(rows)
    for spare in ("estimator", "status", run.unit, "difference from baseline"):
        width = sum(max(len(name), *(len(row[name]) for row in rows)) + 2 for name in headers)
        if width - 2 > console.width and spare in headers:
            headers.remove(spare)
    cells = ([row[name] for name in headers] for row in rows)
    return table(left=("candidate", "estimator", "status"), headers=headers, rows=cells)


def _cells(row: dict[Any, Any], unit: str) -> dict[str, str]:
    low, high = row["difference_low"], row["difference_high"]
    difference = formatting.interval(low, high, signed=True)
    if low == high:
        difference = formatting.exact(low, signed=True)
    flag = f" {FLAG}" if row.get("heavy_tail") else ""
    return {
        "#": str(row["rank"]),
        "candidate": str(row["name"]),
        "score": formatting.score(row["score"], row["low"], row["high"]) + flag,
        "95% interval": formatting.interval(row["low"], row["high"]),
        "Elo": _elo(row) if "elo" in row else formatting.MISSING,
        "difference from baseline": formatting.MISSING if row["name"] == BASELINE else difference,
        unit: formatting.count(row[unit]),
        "estimator": str(row["estimator"] or formatting.MISSING),
        "status": str(row["status"]),
    }


def _elo(row: dict[Any, Any]) -> str:
    return "{} ({} to {})".format(
        *(formatting.elo_text(row[key]) for key in ("score", "low", "high"))
    )


def _print_failures(run: Results, console: Console) -> None:
    if "failure" not in run.candidates:
        return
    failed = run.candidates.dropna(subset="failure")
    say(console)
    for name, cause in failed[["name", "failure"]].head(_MOST_FAILURES).to_numpy():
        say(console, f"'{name}' failed: {textwrap.shorten(cause, 300)}", "yellow")
    if len(failed) > _MOST_FAILURES:
        say(console, f"summary.csv has all {len(failed):,} failures.", "dim")


def _print_parameters(stage: Stage, console: Console) -> None:
    rows, caption = parameter_rows(stage)
    if not rows:
        return
    say(console)
    if stage.heading:
        say(console, stage.heading, "bold")
    console.print(_table(rows[:_MOST_PARAMETERS]))
    if (hidden := len(rows) - _MOST_PARAMETERS) > 0:
        say(console, f"The report has {formatting.count(hidden, 'more parameters')}.", "dim")
    say(console, caption, "dim")


def _table(rows: list[dict[str, str]]) -> Table:
    headers = _filled(rows)
    return table(left=IN_WORDS, headers=headers, rows=([row[h] for h in headers] for row in rows))


def _filled(rows: list[dict[str, str]]) -> list[str]:
    """The headers of the columns that hold anything."""
    return [name for name in rows[0] if any(row[name] != formatting.MISSING for row in rows)]
