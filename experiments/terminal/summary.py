"""The close of a run on one screen: the verdict, the top of the ranking, and where the rest is."""

import textwrap
from typing import TYPE_CHECKING

from rich.console import Console

from experiments.core import formatting
from experiments.core.findings import BASELINE
from experiments.presentation import listings
from experiments.presentation.answer import advice, answer_of, describe_progress
from experiments.presentation.cells import Cell, Table
from experiments.presentation.explanation import explanation_of, invitation
from experiments.presentation.view import View
from experiments.terminal.console import output, say, show

if TYPE_CHECKING:
    from experiments.results import Results

_TOP, _MOST_CANDIDATES = 5, 25
_MOST_PARAMETERS = 40
_MOST_CHANGES = 6
_MOST_FAILURES = 5
_FILES = {"best.yaml": "the weights", "report.html": "plots"}


def print_summary(run: "Results", console: Console | None = None, *, whole: bool = False) -> None:
    """Print what a run has found, finished or not. The `whole` of it takes more than a screen."""
    console, view = console or output(), View.of(run)
    say(console, f"{run.name}: {run.title}", "bold")
    say(console)
    _print_answer(view, console)
    # The verdict of a match has the Elo of its one rival, and from far more games than the ranking.
    rows = [entry for entry in view.leading(_TOP) if entry.status != "failed"]
    is_told = run.metric.elo and run.verdict and run.verdict.gain is not None and len(rows) == 2
    if view.candidates and (whole or not is_told):
        _print_ranking(view, console, whole)
    _print_failures(view, console)
    if whole:
        _print_stages(view, console)
        _print_explanation(view, console)
    say(console)
    written = [f"{name} ({what})" for name, what in _FILES.items() if (run.path / name).exists()]
    say(console, f"Results in {run.path}" + f": {', '.join(written)}" * bool(written))
    if not whole:
        say(console, "`tetrisai report` with that folder prints the rest.", "dim")


def print_explanation(run: "Results") -> None:
    console, view = output(), View.of(run)
    say(console, f"{run.name}: {run.title}", "bold")
    say(console, str(run.verdict))
    if run.ablation.empty:
        say(console, "The run has no proven winner, and so no changes to explain.")
    _print_explanation(view, console)
    say(console)
    say(console, f"The report has all of this: {run.path / 'report.html'}")


def _print_explanation(view: View, console: Console) -> None:
    for title, table in explanation_of(view).values():
        say(console)
        say(console, title, "bold")
        show(console, table, ("Baseline", "Winner"))


def _print_answer(view: View, console: Console) -> None:
    run, answer = view.run, answer_of(view)
    facts = {"Baseline:": answer.baseline}
    if verdict := run.verdict:
        say(console, advice(verdict), "bold green" if verdict.significant else "bold")
        for line in (verdict.text, *str(verdict.sprt or "").splitlines()):
            say(console, line)
        facts["Changes:"] = ", ".join(answer.changes)
        if len(answer.changes) > _MOST_CHANGES:
            changes = view.differences(view.by_name[verdict.best], view.by_name[BASELINE])
            facts["Changes:"] = formatting.count(len(changes), "parameters")
    else:
        say(console, f"The run is {run.state}, so there is no verdict yet.", "bold")
        facts["Progress:"] = describe_progress(run.progress)
    for label, fact in facts.items():
        if fact:
            say(console, f"  {label:9} {fact}")
    for text in filter(None, (*run.notes, invitation(view))):
        say(console, text, "dim")


def _print_stages(view: View, console: Console) -> None:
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


def _print_ranking(view: View, console: Console, whole: bool) -> None:
    run = view.run
    ranking = "Ranking" if run.verdict else "Provisional ranking"
    direction = "higher" if run.metric.higher_is_better else "lower"
    for line in ("", f"{ranking} by {run.metric.label} ({direction} is better)", ""):
        say(console, line)
    table = listings.candidates_table(view, view.leading(_MOST_CANDIDATES if whole else _TOP))
    # The verdict has the gain. Only scores that share their luck need their differences too.
    blank = ["On fresh seeds"] * (not run.metric.elo)  # whose race may have been far shorter
    blank += ["Difference"] * (not whole and not run.metric.paired)
    rows = [row | dict.fromkeys(blank, Cell()) for row in map(dict, table.rows)]
    spare = ("Estimator", "Status", formatting.capitalised(run.unit), "Difference")
    rest = f"summary.csv has all {len(view.candidates):,} candidates."
    caption = table.caption if whole else rest * (len(rows) < len(view.candidates))
    show(console, Table(rows, caption), spare)


def _print_failures(view: View, console: Console) -> None:
    if (failures := listings.failures_table(view, _MOST_FAILURES)).rows:
        say(console)
        for row in failures.rows:  # a cause is too long for a column
            cause = textwrap.shorten(row["Cause"].text, 300)
            say(console, f"'{row['Failed candidate']}' failed: {cause}", "yellow")
        if failures.caption:
            say(console, failures.caption, "dim")
