"""Axes for names, for a parameter's values and for scores, and how scores are drawn on them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from experiments.core import formatting
from experiments.core.problem import Metric
from experiments.presentation.cells import WITHHELD, Estimate
from experiments.report.charts import ACCENT, Axis, Series, distinct_labels

_LOG_BEYOND = 10  # the ratio of the largest score to the smallest
_PADDING = 0.06
_MOST_NUMBERED = 6
_MOST_DOTS = 40


def name_axis(names: Sequence[str], pair_gap: float = 0) -> Axis:
    """A name at each whole number from 0 down, or between that and a line `pair_gap` below."""
    ticks = {line + pair_gap / 2: label for line, label in enumerate(distinct_labels(names, 48))}
    return Axis(len(names) - 0.4 + pair_gap, -0.6, ticks=ticks)


def number_axis(numbers: Iterable[float], title: str = "", *, log: bool = False) -> Axis:
    """Over a short range a log scale looks much like a linear one, and has worse ticks."""
    finite = [number for number in numbers if math.isfinite(number)]
    sizes = [number for number in finite if number > 0]
    if log and sizes and max(sizes) >= 5 * min(sizes):
        return _padded(sizes, title, log=True)
    return _padded(finite, title)


def value_axis(values: Sequence[Any], *, log: bool = False) -> tuple[Axis, list[float]]:
    """An axis, and the place of each value on it. Switches and texts stand side by side."""
    if not all(map(is_number, values)):
        labels = [formatting.weight(value) for value in values]
        order = list(dict.fromkeys(labels))
        ticks = dict[float, str](enumerate(distinct_labels(order, 16)))
        return Axis(-0.5, len(order) - 0.5, ticks=ticks), list(map(order.index, labels))
    axis = number_axis(values, log=log)
    # A short run of whole numbers would otherwise get ticks between them.
    if all(value % 1 == 0 for value in values) and max(values) - min(values) < _MOST_NUMBERED:
        axis = replace(number_axis(values), ticks={v: formatting.weight(v) for v in values})
    return axis, list(values)


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def score_axis(metric: Metric, scores: Iterable[Estimate]) -> Axis:
    """It is logarithmic if the scores differ by a large factor."""
    scores = list(scores)
    points = [point for point in map(at_least, scores) if math.isfinite(point)]
    ends = [end for score in scores for end in score[1:] if math.isfinite(end)]
    is_open = any(math.isinf(end) for score in scores for end in score[1:])
    sizes = [point for point in points if point > 0 and not metric.elo and metric.bounds[0] >= 0]
    if log := bool(sizes) and max(*sizes, max(ends, default=0) / 3) > _LOG_BEYOND * min(sizes):
        # One vague interval may run off the axis, but must not squeeze all the others.
        least, most = min(sizes) / 3, max(sizes) * 10
        points, ends = sizes, [min(max(end, least), most) for end in ends]
    remarks = ["log scale"] * log + ["lower is better"] * (not metric.higher_is_better)
    title = formatting.capitalised(metric.label) + (f" ({', '.join(remarks)})" if remarks else "")
    return replace(_padded(points + ends, title, log=log, is_open=is_open), grid=True)


def at_least(score: Estimate) -> float:
    return score.value if math.isfinite(score.value) else score.low


def without_interval(score: Estimate) -> Estimate:
    """A score that is drawn without its interval, which then claims no room on the axis."""
    return Estimate(score.value, at_least(score), at_least(score))


def dots(
    scores: Iterable[Estimate], axis: Axis, size: float, ways: tuple[str, str] = ("up", "down")
) -> list[tuple[str, float]]:
    """A dot for each score, or a triangle that points to one that the axis cannot hold."""
    beyond = ((math.isinf(score.value), score.value < axis.start) for score in scores)
    return [
        (f"triangle-{ways[below]}", 10) if above or below else ("circle", size)
        for above, below in beyond
    ]


def describe(heading: str, score: Estimate, metric: Metric) -> list[str]:
    """The lines that a score shows on hover."""
    lines = [heading, f"{formatting.score(*score)} {metric.label}"]
    if interval := score.as_score().detail:
        lines.append(f"95% interval: {interval}")
    return lines + ([f"Elo: {score.as_elo()}"] if metric.elo else [])


def whiskers(
    places: Sequence[float], scores: Sequence[Estimate], texts: Sequence[Sequence[str]]
) -> Series:
    """An upright bar over each interval. For a withheld score it is all there is to hover over."""
    along = [place for place in places for _ in range(3)]
    ends = [end for score in scores for end in (score.low, score.high, math.nan)]
    hover = [lines for lines in texts for _ in range(3)] * any(s.is_withheld for s in scores)
    return Series(along, ends, ACCENT, hover=hover, width=5, opacity=0.35)


def curve(
    places: Sequence[float],
    scores: Sequence[Estimate],
    headings: Iterable[str],
    axis: Axis,
    metric: Metric,
    *,
    joined: bool = True,
) -> list[Series]:
    """Scores along x: a band and a line, or else a bar and a dot for each."""
    texts = [describe(*each, metric) for each in zip(headings, scores, strict=True)]
    marks = dots(scores, axis, 6 if len(scores) <= _MOST_DOTS else 0)
    heights = [score.position for score in scores]
    line = Series(places, heights, ACCENT, hover=texts, width=2 * joined, dots=marks)
    if not any(score.low > metric.bounds[0] or score.high < metric.bounds[1] for score in scores):
        return [line]  # every interval spans all scores, as a single block's does
    if not joined or len(scores) == 1 or any(score.is_withheld for score in scores):
        return [whiskers(places, scores, texts), line]
    ends = [*(score.low for score in scores), *(score.high for score in scores[::-1])]
    return [Series([*places, *places[::-1]], ends, ACCENT, opacity=0.15, filled=True), line]


def explain(
    scores: Sequence[Estimate], baseline: Estimate, axis: Axis, line: str = "the baseline"
) -> str:
    """What a chart's note must say of its marks."""
    values = [score.value for score in scores]
    sentences = {
        " Intervals are at 95%.": any(score.low < score.high for score in scores),
        f" The dashed line is {line}.": not math.isnan(baseline.value),
        " The baseline lies within the grey band.": baseline.is_withheld,
        f" A bar has no dot where {WITHHELD}.": any(score.is_withheld for score in scores),
        " A triangle marks the lower bound of an infinite score.": math.inf in values,
        " A score of 0 is a triangle at the edge.": any(value < axis.start for value in values),
    }
    return "".join(sentence for sentence, applies in sentences.items() if applies)


def _padded(values: list[float], title: str, *, log: bool = False, is_open: bool = False) -> Axis:
    shown = list(map(math.log10 if log else float, values))
    start, end = min(shown, default=0.0), max(shown, default=1.0)
    room = _PADDING * ((end - start) or abs(end) or 1.0)
    start, end = start - room, end + room * (4 if is_open else 1)
    return Axis(10**start, 10**end, title, log=True) if log else Axis(start, end, title)
