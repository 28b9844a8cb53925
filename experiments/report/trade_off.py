"""The chart of one score against another, with the candidates that nothing beats in both."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from experiments.core.findings import BASELINE
from experiments.presentation.cells import Estimate, Row
from experiments.presentation.view import Entry, View, limits_of
from experiments.report import axes, charts
from experiments.report.charts import Chart, Panel, Series, thinned
from tetrisai.errors import match_name

_MOST_CROSSES = 40
_SIGNS = {"higher": 1, "lower": -1}
_FRONT = "The front"


class Point(NamedTuple):
    entry: Entry
    x: Estimate
    y: Estimate


def trade_off(
    view: View, x: str | None = None, y: str | None = None, better: Sequence[str] = ()
) -> Chart | None:
    """By default, the tuned score against the first that has a limit or is your own.

    `better` says "higher" or "lower" for each of the two, in place of what the run knows.
    """
    known = {row["name"]: row for row in view.scores}
    if len(known) < 2 or not (x := x or next((row["name"] for row in view.scores_of_note), None)):
        return None
    y = y or next(name for name in known if name != x)
    sides = [known[name if name in known else match_name(name, known, "score")] for name in (x, y)]
    every = (Point(e, *(Estimate.of(e.row, s["column"]) for s in sides)) for e in view.candidates)
    if not (points := list(filter(_is_placed, every))):
        return None
    scores = pd.DataFrame([{"x": each.x.position, "y": each.y.position} for each in points])
    signs, raced = _signs(sides, better, scores), [p for p in points if p.entry.status != "sample"]
    crossed = raced if len(raced) <= _MOST_CROSSES else []

    def axis(side: Row, sign: int) -> charts.Axis:
        drawn = [axes.without_interval(Estimate.of(p.entry.row, side["column"])) for p in points]
        drawn += [Estimate.of(point.entry.row, side["column"]) for point in crossed]
        drawn += [Estimate(limit, limit, limit) for limit in limits_of(side)]
        metric = replace(view.run.metric, label=side["label"], higher_is_better=sign > 0, elo=False)
        return axes.score_axis(metric, drawn)

    across, up = map(axis, sides, signs)
    fences = [([limit] * 2, [up.start, up.end]) for limit in limits_of(sides[0])]
    fences += [([across.start, across.end], [limit] * 2) for limit in limits_of(sides[1])]
    series = [Series(*fence, charts.WORSE, "Limit", width=1.5, dashed=True) for fence in fences]
    groups = {
        "Candidates": (charts.FAINT, 5, points),
        _FRONT: (charts.ACCENT, 8, [points[place] for place in _front(scores * signs)]),
        "Leader": (charts.BETTER, 11, [each for each in raced if each.entry.status == "leader"]),
        "Baseline": (charts.INK, 11, [each for each in raced if each.entry.name == BASELINE]),
    }
    series.append(_crosses(crossed))
    series += [_dots(name, *group, sides) for name, group in groups.items() if group[-1]]
    note = "Scores in the search. Nothing beats a candidate on the front in both."
    note += " Luck flatters the front, above all where it is made of short samples." * (
        not view.run.metric.exact
    )
    return Chart("Trade-off", note, [Panel(across, up, series)], 380, [*groups, "Limit"])


def _is_placed(point: Point) -> bool:
    """An infinite score stands at its lower bound, which for a sample says nothing."""
    total = point.x.value + point.y.value
    return math.isfinite(total) or (total == math.inf and point.entry.status != "sample")


def _signs(sides: Sequence[Row], better: Sequence[str], scores: pd.DataFrame) -> list[int]:
    """Where it is not known which way is better, it is the way in which the two conflict."""
    words = [match_name(word, _SIGNS, "direction") for word in better]
    x, y = (
        _SIGNS.get(word, 0) for word in [*words, *(s["better"] for s in sides[len(words) :])][:2]
    )
    conflict = 1 if scores.rank().cov(ddof=0).to_numpy()[0, 1] < 0 else -1
    y = y or conflict * (x or conflict)
    return [x or conflict * y, y]


def _front(merits: pd.DataFrame) -> list[int]:
    """The rows that no other beats in both columns, from the best in the first."""
    best_so_far = merits.sort_values(["x", "y"], ascending=False)["y"].cummax()
    return list(best_so_far.drop_duplicates().index)


def _crosses(points: Sequence[Point]) -> Series:
    across = [
        end for _, x, _ in points for end in (x.low, x.high, np.nan, x.value, x.value, np.nan)
    ]
    up = [end for _, _, y in points for end in (y.value, y.value, np.nan, y.low, y.high, np.nan)]
    return Series(across, up, charts.FAINT, width=1.5, opacity=0.6)


def _dots(name: str, colour: str, size: int, points: list[Point], sides: Sequence[Row]) -> Series:
    points, (first, second) = thinned(points), (side["label"] for side in sides)
    hover = [
        [e.name, f"{first}: {x.as_score()}", f"{second}: {y.as_score()}"] for e, x, y in points
    ]
    across, up = [each.x.position for each in points], [each.y.position for each in points]
    dots = [("circle", size)] * len(points)
    return Series(across, up, colour, name, hover, 1.5 * (name == _FRONT), dots)
