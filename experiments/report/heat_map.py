"""The score over two parameters of a grid."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from experiments.core import formatting
from experiments.core.findings import BASELINE
from experiments.report.parameters import by_importance, method_of
from experiments.report.scores import Scale, descriptions, exact, measured, positions
from experiments.report.style import INK, SERIES, Chart, Spec, numbers, plain_label, thinned
from experiments.report.values import value_labels
from tetrisai.errors import match_name

if TYPE_CHECKING:
    from experiments.results import Results

_MOST_LABELLED_CELLS = 64
_MOST_VALUES = 100  # along one side
# These stay as they are in dark mode, so that darker is better there too.
_SHADES = ((0, "#f5f8fd"), (0.6, "#6d9be8"), (1, "#16336e"))
_PALE_SHADES = ((0, "#f5f8fd"), (1, "#6d9be8"))  # under figures, which must stay legible
_FIGURES = "#101828"


def heat_map(run: "Results", x: str | None = None, y: str | None = None) -> Chart | None:
    known, rows = list(by_importance(run).index), measured(run.candidates)
    if method_of(run) != "grid" or len(known) < 2 or rows.empty:
        return None
    x, y = (None if name is None else match_name(name, known, "parameter") for name in (x, y))
    others = (name for name in known if name not in (x, y))
    x = x or next(others)
    y = y if y not in (None, x) else next(others)
    assert y is not None
    cells = rows.drop_duplicates([x, y])  # they come best first
    for name in (x, y):
        # The baseline need not lie on the grid, and would add a row and a column of its own.
        on_grid = cells[name].isin(run.candidates[name][run.candidates["name"] != BASELINE])
        cells = cells[on_grid]
        values = pd.DataFrame({"value": np.unique(cells[name])})
        if cells.empty:
            return None
        best = np.flatnonzero(values["value"] == cells[name].iloc[0])
        cells = cells[cells[name].isin(thinned(values, _MOST_VALUES, best)["value"])]
    return _heat_map(run, cells, x, y, len(known) > 2)


def _heat_map(run: "Results", cells: pd.DataFrame, x: str, y: str, has_others: bool) -> Chart:
    scale = Scale.fit(run.metric, exact(cells))
    (columns, x_values), (lines, y_values) = (pd.factorize(cells[n], sort=True) for n in (x, y))

    def as_grid(values: Sequence[object]) -> list[list[object]]:
        grid = np.full((len(y_values), len(x_values)), None)
        grid[lines, columns] = values
        return list(grid.tolist())

    shades = _shades(cells, scale)
    ticks = np.linspace(shades.min(), shades.max(), 5)
    trace = {
        "type": "heatmap",
        "z": as_grid(numbers(shades)),
        "hovertext": as_grid(
            descriptions(cells, run.metric, map(plain_label, cells["name"]))["hovertext"]
        ),
        "hoverinfo": "text",
        "hoverongaps": False,
        "colorscale": _SHADES,
        "reversescale": not run.metric.higher_is_better,
        "colorbar": {
            "tickvals": numbers(ticks),
            "ticktext": [formatting.number(10**tick if scale.log else tick) for tick in ticks],
            "thickness": 12,
            "outlinewidth": 0,
        },
    }
    if len(x_values) * len(y_values) <= _MOST_LABELLED_CELLS:
        texts = map(formatting.score, cells["score"], cells["low"], cells["high"])
        labels = [[text or "" for text in line] for line in as_grid([*map(plain_label, texts)])]
        trace |= {
            "text": labels,
            "texttemplate": "%{text}",
            "textfont": {"color": _FIGURES},
            "colorscale": _PALE_SHADES,
            "xgap": 2,
            "ygap": 2,
            "showscale": False,
        }
    column, line = int(columns[0]), int(lines[0])
    outline = {"x0": column - 0.5, "x1": column + 0.5, "y0": line - 0.5, "y1": line + 0.5}
    layout = {
        "height": min(140 + 56 * len(y_values), 520),
        "xaxis": _value_axis(x, x_values),
        "yaxis": _value_axis(y, y_values),
        "shapes": [{"type": "rect", "line": {"color": SERIES[1], "width": 3}, **outline}],
    }
    note = f"{scale.title} over the grid. Darker is better, and the best cell is outlined."
    if has_others:
        note += " Each cell shows its best candidate, whatever the other parameters."
    return Chart("The grid", note, [trace], layout)


def _shades(cells: pd.DataFrame, scale: Scale) -> NDArray[np.float64]:
    """The scores as the colours follow them. No cell looks better than the first, which leads."""
    scores = scale.clip(positions(cells))
    shades = np.log10(scores) if scale.log else scores
    # An infinite score is known by a lower bound, which a finite score may well exceed.
    unbounded = np.isinf(cells["score"].to_numpy(float))
    shades[unbounded] = shades.max() + np.ptp(shades) / 5
    no_better = np.minimum if scale.metric.higher_is_better else np.maximum
    return np.asarray(no_better(shades, shades[0]))


def _value_axis(name: str, values: pd.Index) -> Spec:
    """Cells are equally wide however the values are spaced, so the axis counts cells."""
    places = range(0, len(values), -(-len(values) // 10))
    return {
        "title": {"text": f"<b>{plain_label(name, 40)}</b>", "font": {"color": INK}},
        "tickvals": list(places),
        "ticktext": value_labels(values[place] for place in places),
        "ticklabelstandoff": 4,
        "showgrid": False,
    }
