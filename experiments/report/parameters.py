"""Charts of how the score depends on the parameters."""

import math
from collections.abc import Sequence
from dataclasses import replace

from experiments.core import formatting
from experiments.presentation.cells import Estimate, Row
from experiments.presentation.view import View
from experiments.report import axes, charts
from experiments.report.charts import Axis, Bars, Chart, Panel, Series, distinct_labels, thinned
from experiments.stats.evidence import PROVEN, UNPROVEN, WORSE
from tetrisai.errors import match_name

_MOST_PANELS = 48
_FEWEST_BARS, _MOST_BARS = 8, 20
_THE_OTHERS = {
    "one_at_a_time": " (the others at the baseline's values)",
    "coordinate": " (the others as they stood when its turn came)",
    "grid": " (the others as in the grid's best candidate)",
    "sobol": " (averaged over the others; each dot is a candidate)",
}
_TOGETHER = {PROVEN: "a proven gain", UNPROVEN: "no proven gain", WORSE: "worse than the baseline"}


def by_importance(view: View) -> dict[str, Row]:
    """The searched parameters by name, the most important first."""
    rows = sorted(view.parameters, key=lambda row: -max(0, row["importance"]))  # NaN is last
    return {row["name"]: row for row in rows}


def chosen(known: Sequence[str], wanted: Sequence[str]) -> tuple[list[str], str]:
    """The parameters to draw, and a sentence for the note if some are left out."""
    if wanted:
        return [match_name(name, known, "parameter") for name in wanted], ""
    left_out = f" These {_MOST_PANELS} of the {len(known):,} matter most."
    return list(known[:_MOST_PANELS]), left_out * (len(known) > _MOST_PANELS)


def responses(view: View, *wanted: str) -> Chart | None:
    parameters, curves = by_importance(view), dict[str, list[Row]]()
    for row in view.responses:
        if Estimate.of(row).is_measured and row["parameter"] in parameters:
            curves.setdefault(row["parameter"], []).append(row)
    if not curves or not view.candidates:
        return None
    names, left_out = chosen([name for name in parameters if name in curves], wanted)
    metric, baseline, together = view.run.metric, view.baseline, view.played_together
    if metric.paired:  # the curves are differences from it, so its own doubt is not theirs
        baseline = axes.without_interval(baseline)
    # Where a curve is an average, the candidates lie behind it.
    samples = [
        e for e in view.candidates if view.method == "sobol" and not math.isnan(e.score.value)
    ]
    samples, scores = thinned(samples), [Estimate.of(row) for n in names for row in curves[n]]
    behind = [axes.without_interval(entry.score) for entry in samples]
    up, panels = axes.score_axis(metric, [*scores, baseline, *behind]), []

    for name, label in zip(names, distinct_labels(names, 30), strict=True):
        best, curve = parameters[name]["best"], curves[name]
        curve = thinned(curve, keep=(n for n, row in enumerate(curve) if row["value"] == best))
        values = [row["value"] for row in curve] + [entry.row.get(name) for entry in samples]
        across, places = axes.value_axis(values, log=parameters[name]["log"])
        headings = (f"{name} = {formatting.weight(row['value'])}" for row in curve)
        own, joined = list(map(Estimate.of, curve)), all(map(axes.is_number, values))
        series = axes.curve(places[: len(curve)], own, headings, up, metric, joined=joined)
        heights, first = [score.position for score in own + behind], len(curve) if samples else 0
        if samples:
            hover, dots = [[entry.name] for entry in samples], [("circle", 4.0)] * len(samples)
            cloud = Series(places[first:], heights[first:], charts.FAINT, hover=hover, dots=dots)
            series.insert(0, cloud)
        # Values that were played together have the leader's evidence, and none of their own.
        evidence = None if together else parameters[name]["evidence"]
        if best in values[first:]:
            at, colour = (
                values.index(best, first),
                charts.BETTER if evidence == PROVEN else charts.MUTED,
            )
            series.append(Series([places[at]], [heights[at]], colour, dots=[("circle-open", 15)]))
        title = f" = {formatting.weight(best)}: {evidence}" if isinstance(evidence, str) else ""
        across = replace(across, name=label, title=title)
        panels.append(Panel(across, replace(up, title=""), series, baseline))

    ringed = "The value that led is ringed, in green if its gain is proven."
    if together:
        evidence = _TOGETHER[together["evidence"]]
        ringed = f"The leader's values are ringed. Together they are {evidence}."
    note = (
        f"{up.title} against each parameter{_THE_OTHERS.get(view.method, '')}, "
        f"{axes.band_note(scores, metric)}. {ringed}{axes.explain(scores, baseline, up)}"
    )
    return Chart("Response curves", note + left_out, panels, 220, columns=3)


def importance(view: View) -> Chart | None:
    """Those with room for gain, apart from those that can only do harm."""
    rows = list(by_importance(view).values())
    is_withheld = any(Estimate.of(row).is_withheld for row in view.responses)
    if len(rows) < 2 or not rows[0]["importance"] > 0 or is_withheld:
        return None
    rooms = [row for row in rows if not math.isnan(row["room_for_gain"])]
    rooms.sort(key=lambda row: (row["room_for_gain"], row["room_for_harm"]), reverse=True)
    return _rooms(rooms[:_MOST_BARS], view) if rooms else _shares(rows[:_MOST_BARS])


def _rooms(rows: list[Row], view: View) -> Chart:
    gains, harms = [row["room_for_gain"] for row in rows], [-row["room_for_harm"] for row in rows]
    proven = [row["evidence"] == PROVEN and not view.played_together for row in rows]
    groups = {
        "Room for harm": (harms, charts.WORSE),
        "Room for gain, unproven": (
            [g * (not p) for g, p in zip(gains, proven, strict=True)],
            charts.ACCENT,
        ),
        "Room for gain, proven": (
            [g * p for g, p in zip(gains, proven, strict=True)],
            charts.BETTER,
        ),
    }
    series = []
    for group, (sizes, colour) in groups.items():
        if shown := {line: size for line, size in enumerate(sizes) if size}:
            labels = [formatting.number(size, signed=True) for size in shown.values()]
            hover = [[rows[line]["name"]] for line in shown]
            series.append(Bars([*shown.values()], [*shown], colour, group, hover, labels=labels))
    for_labels, title = (max(gains) - min(harms)) / 4 or 1, f"Gain in {view.run.metric.label}"
    across = Axis(min(harms) - for_labels, max(gains) + for_labels, title, grid=True)
    note = (
        "How far the score rose and fell as each parameter left the baseline's value, over the "
        "values that were tried. These are scores of the search, so luck adds to both sides."
    )
    panel = Panel(across, axes.name_axis([row["name"] for row in rows]), series)
    return Chart("Which parameters matter", note, [panel], 70 + 27 * len(rows), [*groups])


def _shares(rows: list[Row]) -> Chart:
    """An optimiser moves all its weights at once, so none has a gain of its own."""
    shares = {
        row["name"]: row["importance"]
        for line, row in enumerate(rows)
        if row["importance"] >= (0 if line < _FEWEST_BARS else 0.005)  # no long tail of 0%
    }
    sizes, hover = list(shares.values()), [[name] for name in shares]
    labels = [f"{size:.0%}" for size in sizes]
    bars = Bars(sizes, range(len(sizes)), charts.ACCENT, hover=hover, labels=labels)
    note = (
        "Each parameter's share of the variation in the score within a generation. A large share "
        "may be room for harm alone, and a small one may be noise."
    )
    panel = Panel(Axis(0, sizes[0] * 1.15, ticks={}), axes.name_axis(list(shares)), [bars])
    return Chart("Which parameters matter", note, [panel], 20 + 27 * len(sizes))
