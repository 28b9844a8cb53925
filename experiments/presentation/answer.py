"""What to use and why, or how far the run has come."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from experiments.core import formatting
from experiments.core.findings import BASELINE, Verdict
from experiments.core.problem import describe_baseline
from experiments.core.progress import Progress
from experiments.presentation.cells import Cell, Estimate
from experiments.presentation.view import View
from tetrisai.inputs import printable

_MOST_CHANGES = 16


class Answer(NamedTuple):
    baseline: str  # the evaluator behind the row of that name
    changes: list[str]  # "altitude=5 (was 1)"


def answer_of(view: View) -> Answer:
    run, verdict = view.run, view.run.verdict
    problem = run.config.get("problem", {})  # which is all that the oldest runs have
    evaluator = str(problem.get("evaluator") or "the game's default player")
    name = run.manifest.wording.baseline or describe_baseline(evaluator, problem.get("weights", {}))
    if not (verdict and verdict.significant and view.candidates):
        return Answer(name, [])

    ours, theirs = view.by_name[verdict.best], view.by_name[BASELINE]
    changes = [
        f"{key}={new} (was {old})"
        for key, new, old in view.differences(ours, theirs)
        if new != formatting.MISSING
    ]
    return Answer(name, formatting.at_most(_MOST_CHANGES, changes))


def advice(verdict: Verdict) -> str:
    """A gain that is not proven may still be there, so this claims no more."""
    if not verdict.significant and verdict.sprt and verdict.sprt.decision == "H1":
        return f"'{verdict.leader}' passes, though it is not proven better: see leader.yaml."
    return f"Use '{verdict.best}'." if verdict.significant else "Keep the baseline for now."


def verdict_cell(verdict: Verdict) -> Cell:
    return Estimate.of(vars(verdict), "gain").as_gain("better" * verdict.significant)


def tiles(view: View) -> Iterator[tuple[str, Cell]]:
    """The few figures that the verdict rests on, each under its heading. Its text has the gain."""
    run, verdict = view.run, view.run.verdict
    for entry in view.leading(1):
        if (score := entry.final.as_score()).text:
            named = "Leader" if verdict else f"Leader so far: {entry.name}"
            elo = f" · {entry.final.as_elo().text} Elo" if run.metric.elo and not verdict else ""
            heading = "Baseline" if entry.name == BASELINE else named
            yield heading, score._replace(detail=score.detail + elo)
    if not verdict:
        return
    # A block of an exact game is that one game, however short of a block's size it falls.
    played = run.candidates[run.unit].sum() if run.metric.exact else run.progress.work_done
    cost = f"{formatting.count(len(view.candidates), 'candidates')}, "
    work = Cell(formatting.count(played), cost + formatting.duration(run.progress.seconds))
    yield f"{formatting.capitalised(run.unit)} played", work


def progress_lines(progress: Progress) -> list[str]:
    """The share and the sets done; the speed and the time left; the leader."""
    sets = progress.sets and f"{progress.stage}: {progress.sets_done:,}/{progress.sets:,} sets"
    pace = [
        formatting.count(progress.work_done, progress.unit),
        progress.rate and f"{formatting.number(progress.rate)} {progress.unit}/s",
        progress.seconds_left and f"{formatting.duration(progress.seconds_left)} left",
    ]
    leader = progress.leader and f"leader: {progress.leader}"
    lines: list[list[object]] = [[f"{progress.share_done:.0%}", sets], [*pace], [leader]]
    return [" | ".join(printable(part) for part in line if part) for line in lines if any(line)]


def describe_news(progress: Progress) -> str:
    """A block may take minutes, in which nothing else would show that the run is alive."""
    if progress.last_news is None:
        return ""
    return f"last news {formatting.duration(max(time.time() - progress.last_news, 0))} ago"


def describe_progress(progress: Progress) -> str:
    return " | ".join(progress_lines(progress))
