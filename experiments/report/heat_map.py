"""The score over two parameters of a grid."""

import math
from collections.abc import Callable, Iterable
from typing import Any

from experiments.core import formatting
from experiments.presentation.view import Entry, View
from experiments.report import axes
from experiments.report.charts import (
    SERIES,
    Axis,
    Cells,
    Chart,
    Panel,
    Series,
    distinct_labels,
    thinned,
)
from experiments.report.parameters import by_importance
from tetrisai.errors import match_name

_MOST_LABELLED_CELLS = 64
_MOST_VALUES = 100  # along one side
# These stay as they are in dark mode, so that darker is better there too.
_SHADES = ((0, "#f5f8fd"), (0.6, "#6d9be8"), (1, "#16336e"))
_PALE_SHADES = ((0, "#f5f8fd"), (1, "#6d9be8"))  # under figures, which must stay legible


def heat_map(view: View, x: str | None = None, y: str | None = None) -> Chart | None:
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
    drawn = Cells(grid, hover, _SHADES, key=key)
    if len(columns) * len(lines) <= _MOST_LABELLED_CELLS:
        drawn = Cells(grid, hover, _PALE_SHADES, as_grid(lambda e: formatting.score(*e.score), ""))

    left, bottom = (place - 0.5 for place in next(iter(cells)))
    corners = [left + step for step in (0, 1, 1, 0, 0)], [bottom + step for step in (0, 0, 1, 1, 0)]
    note = f"{scale.title} over the grid. Darker is better, and the best cell is outlined."
    if len(known) > 2:
        note += " Each cell shows its best candidate, whatever the other parameters."
    if any(entry.score.is_withheld for entry in cells.values()):
        note += " A score that has only bounds is shaded by the lower one."
    panel = Panel(across, up, [Series(*corners, SERIES[1], width=3)], cells=drawn)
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
    ticks = dict[float, str](zip(places, distinct_labels(labels, 16), strict=True))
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
