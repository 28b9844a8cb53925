"""The tables of a run."""

import math
from collections.abc import Sequence

from experiments.core import formatting
from experiments.core.findings import BASELINE
from experiments.core.problem import Metric
from experiments.presentation.answer import verdict_cell
from experiments.presentation.cells import Cell, Estimate, Table, count_cell, value_cell, words
from experiments.presentation.view import Entry, View, rows_of

_MOST_SCORES = 4  # beside the tuned one


def standing(entry: Entry, metric: Metric) -> str:
    """Whether its difference from the baseline is shown to be "better" or "worse"; else empty."""
    if entry.status in ("disqualified", "infeasible"):
        return "worse"
    if entry.status != "sample" and (entry.difference.low > 0 or entry.difference.high < 0):
        return "better" if (entry.difference.low > 0) == metric.higher_is_better else "worse"
    return ""


def candidates_table(view: View, shown: Sequence[Entry]) -> Table:
    metric, unit = view.run.metric, view.run.unit
    noted = view.scores_of_note[:_MOST_SCORES]
    others = [(formatting.capitalised(row["label"]), row["column"]) for row in noted]
    rows = [
        {
            "#": Cell(f"{entry.place:,}"),
            "Candidate": words(entry.name),
            formatting.capitalised(metric.label): entry.score.as_score(),
            "Elo": entry.score.as_elo() if metric.elo else Cell(),
            "Difference": Cell()
            if entry.name == BASELINE
            else entry.difference.as_gain(standing(entry, metric)),
            "On fresh seeds": entry.confirmed.as_score(),
            **{label: Estimate.of(entry.row, column).as_score() for label, column in others},
            formatting.capitalised(unit): count_cell(entry.row[unit]),
            "Estimator": words(entry.row["estimator"] if len(metric.estimators) > 1 else ""),
            "Status": words(entry.status),
        }
        for entry in shown
    ]
    caption = "The scores are exact." if metric.exact else "Intervals are at 95%."
    if len(view.candidates) > 1:
        allowing = ", and allow for the number of comparisons" * (not metric.exact)
        caption += f" Differences are from the baseline{allowing}."
    if len(shown) < len(view.candidates):
        caption += f" summary.csv has all {len(view.candidates):,} candidates."
    return Table(rows, caption)


def parameters_table(stage: View) -> Table:
    """No value is shown as the best without its gain, and whether that is proven."""
    together, verdict, rows = stage.played_together, stage.run.verdict, []
    for row in stage.parameters:
        cells = {
            "Parameter": words(row["name"]),
            "Baseline" if stage.start == BASELINE else "At first": value_cell(row["baseline"]),
            "To use": value_cell(row["use"]),
        }
        if not together:
            is_changed = isinstance(row["candidate"], str)
            cells["Best tried"] = value_cell(row["best"]) if is_changed else Cell()
            cells["Its gain"] = Estimate.of(row, "gain").as_gain()
            cells["Evidence"] = words(row["evidence"] if is_changed else "")
        elif not (verdict and verdict.best == together["candidate"]):
            cells[f"Leader's ({together['evidence']})"] = value_cell(row["best"])
        rows.append(cells)
    if together:
        caption = f"The leader's values are {together['evidence']}, and none has a gain of its own."
        if stage.start != BASELINE:
            caption = f"Together they gained {_gain_of_stage(stage)} over '{stage.start}' in the "
            caption += "search. The verdict tests all stages as a whole, and none by itself."
        elif verdict and verdict.leader == together["candidate"]:
            caption += f" Their gain over the baseline is {verdict_cell(verdict)}."
        return Table(rows, caption)
    if not (changed := sum(bool(row["Evidence"].text) for row in rows)):
        return Table(rows, "The leader has none of these changed.")
    caption = "Gains are over the baseline, and only the run's leader is tested for a proof."
    if stage.start != BASELINE:
        caption = f"Gains are over this stage's start, '{stage.start}', in the search."
    alone = " Each value was played alone: gains do not add up."
    return Table(rows, caption + alone * (changed > 1))


def stages_table(view: View) -> Table:
    """Empty for a run that has only one."""
    rows = [
        {
            "Stage": Cell(str(stage.stage)),
            "Method": words(stage.method),
            "Start": words(stage.start),
            "Candidates": Cell(formatting.count(len(stage.candidates) - 1)),
            "Leader": words(stage.leader),
            "Score": view.by_name[stage.leader].score.as_score(),
            "Its own gain": _gain_of_stage(stage),
        }
        for stage in view.stages
        if stage.stage and stage.leader in view.by_name
    ]
    caption = "Scores and gains over each stage's start are from the search, whose luck they keep."
    return Table(rows, f"{caption} Only the last leader is confirmed.")


def _gain_of_stage(stage: View) -> Cell:
    return Estimate(*stage.run.gain_over(stage.leader, stage.start)).as_gain()


def instances_table(view: View, most: int) -> Table:
    found = view.run.instances
    has_rival, has_weights = view.leader != BASELINE, len(found) and found["weight"].min() < 1

    def figure(value: float, *, shown: bool = True, signed: bool = False) -> Cell:
        text = formatting.number(value, signed=signed)
        return Cell(text, figures=(value,)) if shown and not math.isnan(value) else Cell()

    rows = [
        {
            "Instance": words(row["instance"]),
            "Set": words(row["set"]),
            "Baseline": figure(row["baseline"]),
            "Leader": figure(row["leader"], shown=has_rival),
            "Gain": figure(row["gain"], shown=has_rival, signed=True),
            "Calls": count_cell(row["calls"]),
            "Weight": figure(row["weight"], shown=bool(has_weights)),
        }
        for row in rows_of(found[:most])
    ]
    caption = "Plain means of all the calls on each instance. The calls are the leader's."
    return Table(rows, caption + f" run.instances has all {len(found):,}." * (len(found) > most))


def failures_table(view: View, most: int) -> Table:
    failed = [entry.row for entry in view.candidates if isinstance(entry.row.get("failure"), str)]
    rows = [
        {
            "Failed candidate": words(row["name"]),
            "Weights": words(", ".join(f"{key}={value_cell(row[key])}" for key in view.searched)),
            "Cause": words(" ".join(row["failure"].split())),
        }
        for row in failed[:most]
    ]
    return Table(rows, f"summary.csv has all {len(failed):,} failures." * (len(failed) > most))
