"""Charts that set candidates' scores against each other."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from experiments.core import formatting
from experiments.core.findings import BASELINE
from experiments.core.problem import Metric
from experiments.presentation.cells import Estimate
from experiments.presentation.listings import standing
from experiments.presentation.view import View
from experiments.report import axes
from experiments.report.charts import (
    ACCENT,
    BETTER,
    FAINT,
    INK,
    WORSE,
    Axis,
    Chart,
    Panel,
    Series,
    thinned,
)

TOP = 20

_PAIR_GAP = 0.3
_STANDINGS = {
    BASELINE: ("Baseline", INK),
    "better": ("Better than the baseline", BETTER),
    "": ("Not told from it in the search", ACCENT),
    "worse": ("Worse", WORSE),
}


class Line(NamedTuple):
    """Of a forest plot."""

    name: str
    group: str
    score: Estimate


def ranking(view: View, top: int = TOP) -> Chart | None:
    """The best `top` candidates and the baseline, with their intervals."""
    metric, shown = view.run.metric, [each for each in view.leading(top) if each.score.is_measured]
    note = "Exact scores." if metric.exact else "Scores in the search."
    scores, baseline = [entry.score for entry in shown], view.baseline
    if metric.paired and len(shown) > 1:  # the scores' own doubts are mostly shared
        note = "Differences from the baseline on the same seeds."
        metric = replace(metric, label=f"difference in {metric.label}")
        scores, baseline = [entry.difference for entry in shown], Estimate(0, 0, 0)
    if any(entry.status == "disqualified" for entry in shown):
        note += " Losing far more often than the baseline counts as worse, whatever the score."
    if any(entry.status == "infeasible" for entry in shown):
        note += " Breaking a limit counts as worse, whatever the score."
    if top < len(view.leading(len(view.candidates))) > len(shown):
        note = f"The best of {formatting.count(len(view.candidates), 'candidates')}. {note}"
    lines = [
        Line(e.name, _STANDINGS[BASELINE if e.name == BASELINE else standing(e, metric)][0], score)
        for e, score in zip(shown, scores, strict=True)
    ]
    return forest("Ranking", note, lines, dict(_STANDINGS.values()), metric, baseline)


def field(view: View) -> Chart | None:
    """The score at every place of the ranking."""
    everyone = [entry for entry in view.leading(len(view.candidates)) if entry.score.is_measured]
    if len(everyone) <= TOP + 1:
        return None
    shown, metric = thinned(everyone), view.run.metric
    places, scores = [entry.place for entry in shown], [entry.score for entry in shown]
    up = axes.score_axis(metric, [*scores, view.baseline])
    series = axes.curve(places, scores, (entry.name for entry in shown), up, metric)
    note = "Every score in the order of the ranking. Candidates that a race dropped come last."
    if len(shown) < len(everyone):
        note += f" {len(shown)} evenly spaced places are drawn."
    panel = Panel(Axis(0, places[-1] + 1, "Place"), up, series, view.baseline)
    return Chart("The whole field", note + axes.explain(scores, view.baseline, up), [panel], 280)


def confirmation(view: View) -> Chart | None:
    """The leader's and the baseline's scores in the search, and on fresh seeds."""
    groups = {"In the search": FAINT, "On fresh seeds": ACCENT}
    finalists = {entry.name: entry for entry in view.leading(1) if entry.confirmed.is_measured}
    lines = [
        Line(name, group, score)
        for name, entry in finalists.items()
        for group, score in zip(groups, (entry.score, entry.confirmed), strict=True)
    ]
    note = (
        "The leader's score in the search may be flattered by the luck that made it the leader. "
        "The verdict rests on the fresh seeds alone."
    )
    baseline = finalists[BASELINE].confirmed if BASELINE in finalists else Estimate()
    return forest("Search and confirmation", note, lines, groups, view.run.metric, baseline)


def forest(
    title: str,
    note: str,
    lines: Sequence[Line],
    groups: Mapping[str, str],
    metric: Metric,
    baseline: Estimate,
    whose: str = "the baseline",  # score that is
) -> Chart | None:
    """A dot and an interval for each line, in its group's colour. A name may label a pair."""
    if not (lines := [line for line in lines if line.score.is_measured]):
        return None
    names = {name: row for row, name in enumerate(dict.fromkeys(line.name for line in lines))}
    gap, scores = _PAIR_GAP * (len(names) < len(lines)), [line.score for line in lines]
    across, series = axes.score_axis(metric, [*scores, baseline]), []
    for number, (group, colour) in enumerate(groups.items()):
        if members := [line for line in lines if line.group == group]:
            rows = [names[line.name] + gap * number for line in members]
            own = [line.score for line in members]
            texts = [axes.describe(line.name, line.score, metric) for line in members]
            bars = axes.whiskers(rows, own, texts)
            marks = axes.dots(own, across, 10, ("right", "left"))
            places = [score.position for score in own]
            series.append(replace(bars, x=bars.y, y=bars.x, colour=colour, name=group))
            series.append(Series(places, rows, colour, group, texts, dots=marks))
    upper = _elo_axis(across) if metric.elo else None
    panel = Panel(across, axes.name_axis(list(names), gap), series, baseline, upper)
    height = (110 if upper else 70) + len(names) * (60 if gap else 27)
    note += axes.explain(scores, baseline, across, whose)
    return Chart(title, note, [panel], height, [*groups])


def as_change(metric: Metric, kind: str) -> Metric:
    """For a ruler of gains or losses, which have any sign."""
    label, bounds = f"{kind} in {metric.label}", (-math.inf, math.inf)
    return replace(metric, label=label, higher_is_better=True, bounds=bounds, elo=False)


def _elo_axis(shares: Axis) -> Axis:
    """A second ruler for shares of points, with ticks at round Elo differences."""
    start, end = (formatting.elo(min(max(end, 0.05), 0.95)) for end in (shares.start, shares.end))
    step = next((step for step in (1, 2, 5, 10, 20, 50, 100) if end - start <= 7 * step), 200)
    places = (1 / (1 + 10 ** (-tick / 400)) for tick in range(-600, 601, step))
    ticks = {place: formatting.elo_text(place) for place in places if shares.clip(place) == place}
    return Axis(shares.start, shares.end, "Elo difference from the opponent", ticks=ticks)
