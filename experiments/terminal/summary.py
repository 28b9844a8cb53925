"""The close of a run: which weights to use, the ranking, and what each parameter did."""

import textwrap
from typing import TYPE_CHECKING

from rich.console import Console

from experiments.core import formatting
from experiments.presentation import listings
from experiments.presentation.answer import advice, answer_of, describe_progress
from experiments.presentation.cells import Cell, Table
from experiments.presentation.view import View
from experiments.terminal.console import output, say, show

if TYPE_CHECKING:
    from experiments.results import Results

_MOST_CANDIDATES = 25
_MOST_PARAMETERS = 40
_MOST_CHANGES = 6
_MOST_FAILURES = 5


def print_summary(run: "Results", console: Console | None = None) -> None:
    """Print what a run has found, finished or not, by default on standard output."""
    console, view = console or output(), View.of(run)
    say(console, f"{run.name}: {run.title}", "bold")
    say(console)
    _print_answer(view, console)
    if view.candidates:
        _print_ranking(view, console)
    if (stages := listings.stages_table(view)).rows:
        say(console)
        show(console, stages)
    for stage in view.stages:
        if (table := listings.parameters_table(stage)).rows:
            say(console)
            if stage.stage:
                say(console, f"Stage {stage.stage}", "bold")
            hidden = len(table.rows[_MOST_PARAMETERS:])
            more = f"The report has {formatting.count(hidden, 'more parameters')}. " * bool(hidden)
            show(console, Table(table.rows[:_MOST_PARAMETERS], more + table.caption))
    say(console)
    files = ("report.html", "summary.csv", "best.yaml", "leader.yaml")
    written = ", ".join(name for name in files if (run.path / name).exists())
    # The advice again, since the tables may have pushed it off the screen.
    again = f"{advice(run.verdict)} " if run.verdict else ""
    say(console, f"{again}Results in {run.path}" + (f": {written}" if written else ""))


def _print_answer(view: View, console: Console) -> None:
    run, answer = view.run, answer_of(view)
    facts = {"Baseline:": answer.baseline, "Gain:": answer.gain}
    if verdict := run.verdict:
        say(console, advice(verdict), "bold green" if verdict.significant else "bold")
        changes = ", ".join(answer.changes) if len(answer.changes) <= _MOST_CHANGES else "below"
        facts |= {"Weights:": str(run.path / "best.yaml"), "Changes:": changes}
    else:
        say(console, f"The run is {run.state}, so there is no verdict yet.", "bold")
        facts["Progress:"] = describe_progress(run.progress)
    for label, fact in facts.items():
        if fact:
            say(console, f"  {label:9} {fact}")
    for text in ("", verdict.text, *run.notes) if verdict else run.notes:
        say(console, text)


def _print_ranking(view: View, console: Console) -> None:
    run = view.run
    ranking = "Ranking" if run.verdict else "Provisional ranking"
    direction = "higher" if run.metric.higher_is_better else "lower"
    for line in ("", f"{ranking} by {run.metric.label} ({direction} is better)", ""):
        say(console, line)
    table = listings.candidates_table(view, view.leading(_MOST_CANDIDATES))
    rows = [{**row, "On fresh seeds": Cell()} for row in table.rows]  # the verdict has those
    spare = ("Estimator", "Status", formatting.capitalised(run.unit), "Difference")
    show(console, Table(rows, table.caption), spare)
    if (failures := listings.failures_table(view, _MOST_FAILURES)).rows:
        say(console)
        for row in failures.rows:  # a cause is too long for a column
            cause = textwrap.shorten(row["Cause"].text, 300)
            say(console, f"'{row['Failed candidate']}' failed: {cause}", "yellow")
        if failures.caption:
            say(console, failures.caption, "dim")
