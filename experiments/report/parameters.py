"""Charts of how the score depends on the parameters."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from experiments.core import formatting
from experiments.core.findings import PROVEN
from experiments.presentation.cells import Estimate, Row
from experiments.presentation.view import Entry, View
from experiments.report import axes, charts
from experiments.report.charts import Axis, Bars, Cells, Chart, Panel, Series, thinned
from tetrisai.errors import match_name

_MOST_PANELS = 48
_MOST_LABELLED_CELLS = 64
_MOST_VALUES = 100  # along one side of a heat map
_MOST_BARS = 20
_THE_OTHERS = {
    "one_at_a_time": " (the others at the baseline's values)",
    "coordinate": " (the others as they stood when its turn came)",
    "grid": " (the others as in the grid's best candidate)",
    "sobol": " (averaged over the others; each dot is a candidate)",
}


def by_importance(view: View) -> dict[str, Row]:
    """The searched parameters by name, the most important first."""
    rows = sorted(view.parameters, key=lambda row: -max(0, row["importance"]))  # NaN is last
    return {row["name"]: row for row in rows}


def chosen(known: Sequence[str], wanted: Sequence[str]) -> tuple[list[str], str]:
    """The parameters to draw, and a sentence for the note if some are left out."""
    if wanted:
        return [match_name(name, known, "parameter") for name in wanted], ""
    left_out = f" Only {_MOST_PANELS} of the {len(known):,} are drawn."
    return list(known[:_MOST_PANELS]), left_out * (len(known) > _MOST_PANELS)


def responses(view: View, *wanted: str) -> Chart | None:
    """The score against each parameter, or against those named."""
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
    samples = [e for e in view.candidates if view.method == "sobol" and e.score.is_measured]
    samples, scores = thinned(samples), [Estimate.of(row) for n in names for row in curves[n]]
    behind = [axes.without_interval(entry.score) for entry in samples]
    up, panels = axes.score_axis(metric, [*scores, baseline, *behind]), []

    for name, label in zip(names, charts.distinct_labels(names, 30), strict=True):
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
            at = values.index(best, first)
            colour = charts.BETTER if evidence == PROVEN else charts.MUTED
            series.append(Series([places[at]], [heights[at]], colour, dots=[("circle-open", 15)]))
        title = f" = {formatting.weight(best)}: {evidence}" if isinstance(evidence, str) else ""
        across = replace(across, name=label, title=title)
        panels.append(Panel(across, replace(up, title=""), series, baseline))

    ringed = "The value that led is ringed, in green if its gain is proven."
    if together:
        ringed = f"The leader's values are ringed. They are {together['evidence']}."
    note = f"{up.title} against each parameter{_THE_OTHERS.get(view.method, '')}. {ringed}"
    note += axes.explain(scores, baseline, up)
    return Chart("Response curves", note + left_out, panels, 220, columns=3)


def importance(view: View) -> Chart | None:
    """Each parameter's room for gain and for harm in a design, until its winner is explained."""
    rows = [row for row in view.parameters if not math.isnan(row["room_for_gain"])]
    is_withheld = any(Estimate.of(row).is_withheld for row in view.responses)
    is_flat = not any(row["importance"] > 0 for row in rows)
    if len(view.parameters) < 2 or is_flat or is_withheld or len(view.run.ablation):
        return None
    rows.sort(key=lambda row: (row["room_for_gain"], row["room_for_harm"]), reverse=True)
    del rows[_MOST_BARS:]
    harms, unproven, proven = (dict[int, float]() for _ in range(3))
    for line, row in enumerate(rows):
        harms[line] = -row["room_for_harm"]
        (proven if row["evidence"] == PROVEN else unproven)[line] = row["room_for_gain"]
    groups = {
        "Room for harm": (harms, charts.WORSE),
        "Room for gain, unproven": (unproven, charts.ACCENT),
        "Room for gain, proven": (proven, charts.BETTER),
    }
    series = []
    for group, (sizes, colour) in groups.items():
        if shown := {line: size for line, size in sizes.items() if size}:
            labels = [formatting.number(size, signed=True) for size in shown.values()]
            hover = [[rows[line]["name"]] for line in shown]
            series.append(Bars([*shown.values()], [*shown], colour, group, hover, labels=labels))
    least, most = min(harms.values()), rows[0]["room_for_gain"]
    for_labels, title = (most - least) / 4 or 1, f"Gain in {view.run.metric.label}"
    across = Axis(least - for_labels, most + for_labels, title, grid=True)
    note = (
        "How far the score rose and fell as each parameter left the baseline's value, over the "
        "values that were tried. These are scores of the search, so luck adds to both sides."
    )
    panel = Panel(across, axes.name_axis([row["name"] for row in rows]), series)
    return Chart("Room for gain and harm", note, [panel], 70 + 27 * len(rows), [*groups])


def heat_map(view: View, x: str | None = None, y: str | None = None) -> Chart | None:
    """The score over two parameters of a grid: by default, the two that matter most."""
    known, metric = list(by_importance(view)), view.run.metric
    if view.method != "grid" or len(known) < 2:
        return None
    x, y = (None if name is None else match_name(name, known, "parameter") for name in (x, y))
    others = (name for name in known if name not in (x, y))
    x = x or next(others)
    y = y if y and y != x else next(others)
    (across, columns), (up, lines) = _side(view, x), _side(view, y)
    cells: dict[tuple[int, int], Entry] = {}
    for entry in view.candidates:  # they come best first
        column, line = (formatting.weight(entry.row.get(name)) for name in (x, y))
        if entry.score.is_measured and column in columns and line in lines:
            cells.setdefault((columns[column], lines[line]), entry)
    if not cells:
        return None

    def as_grid(write: Callable[[Entry], Any], blank: object) -> list[list[Any]]:
        rows = ([cells.get((c, line)) for c in columns.values()] for line in lines.values())
        return [[write(entry) if entry else blank for entry in row] for row in rows]

    scale = axes.score_axis(metric, (axes.without_interval(each.score) for each in cells.values()))
    sign = 1 if metric.higher_is_better else -1
    shades = _shades(cells.values(), scale, sign)
    least, most = min(shades.values()), max(shades.values())
    ticks = (least + (most - least) * step / 4 for step in range(5))
    key = {t: formatting.number(10 ** (sign * t) if scale.log else sign * t) for t in ticks}
    grid = as_grid(shades.__getitem__, math.nan)
    hover = as_grid(lambda entry: axes.describe(entry.name, entry.score, metric), [""])
    is_small = len(columns) * len(lines) <= _MOST_LABELLED_CELLS
    labels = as_grid(lambda entry: formatting.score(*entry.score), "") if is_small else []

    left, bottom = (place - 0.5 for place in next(iter(cells)))
    corners = [left + step for step in (0, 1, 1, 0, 0)], [bottom + step for step in (0, 0, 1, 1, 0)]
    note = f"{scale.title} over the grid. Darker is better, and the best cell is outlined."
    if len(known) > 2:
        note += " Each cell shows its best candidate, whatever the other parameters."
    if any(entry.score.is_withheld for entry in cells.values()):
        note += " A score that has only bounds is shaded by the lower one."
    outline = Series(*corners, charts.SERIES[1], width=3)
    panel = Panel(across, up, [outline], cells=Cells(grid, hover, key, labels))
    return Chart("The grid", note, [panel], min(100 + 56 * len(lines), 480))


def _side(view: View, name: str) -> tuple[Axis, dict[str, int]]:
    """An axis that counts cells however the values are spaced, and the cell of each value."""
    # The baseline need not lie on the grid, and would add a row and a column of its own.
    tried = [entry.row.get(name) for entry in view.candidates if entry.name != view.start]
    values = dict[str, Any]((formatting.weight(value), value) for value in tried)
    is_numeric = all(map(axes.is_number, tried))
    order = sorted(values, key=lambda label: values[label] if is_numeric else label)
    order = thinned(order, _MOST_VALUES, map(order.index, list(values)[:1]))
    places = range(0, len(order), len(order) // 11 + 1)
    labels = [f"{values[order[place]]:.4g}" for place in places if is_numeric]
    if len(set(labels)) < len(places):
        labels = [order[place] for place in places]
    ticks = dict[float, str](zip(places, charts.distinct_labels(labels, 16), strict=True))
    axis = Axis(-0.5, len(order) - 0.5, ticks=ticks, name=name)
    return axis, {label: place for place, label in enumerate(order)}


def _shades(entries: Iterable[Entry], scale: Axis, sign: int) -> dict[Entry, float]:
    """The scores as the colours follow them. No cell looks better than the first, which leads."""
    places = {entry: scale.clip(axes.at_least(entry.score)) for entry in entries}
    shades = {e: sign * (math.log10(place) if scale.log else place) for e, place in places.items()}
    # An infinite score is known by a lower bound, which a finite score may well exceed.
    beyond = max(shades.values()) + (max(shades.values()) - min(shades.values())) / 5
    shades |= {entry: beyond for entry in shades if math.isinf(entry.score.value)}
    leading = next(iter(shades.values()))
    return {entry: min(shade, leading) for entry, shade in shades.items()}
