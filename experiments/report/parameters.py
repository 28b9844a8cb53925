"""Charts of how the score depends on the parameters."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from experiments.core import formatting
from experiments.core.findings import BASELINE
from experiments.report.scores import (
    Scale,
    baseline_of,
    descriptions,
    exact,
    measured,
    positions,
)
from experiments.report.style import (
    ACCENT,
    BETTER,
    FAINT,
    INK,
    MOST_PANELS,
    SERIES,
    Chart,
    Panels,
    Spec,
    axis_for,
    hover,
    name_axis,
    numbers,
    plain_label,
    thinned,
)
from tetrisai.errors import match_name

if TYPE_CHECKING:
    from experiments.results import Run

_FEWEST_BARS, _MOST_BARS = 8, 20
_MOST_LABELLED_CELLS = 64
_MOST_VALUES = 100  # along one side of a heat map
_THE_OTHERS = {
    "one_at_a_time": " (the others at the baseline's values)",
    "coordinate": " (the others as they stood when its turn came)",
    "grid": " (the others at the leader's values)",
    "sobol": " (averaged over the others; each dot is a candidate)",
}
_SHADES = ((0, "#f5f8fd"), (0.6, "#6d9be8"), (1, "#16336e"))
_PALE_SHADES = ((0, "#f5f8fd"), (1, "#6d9be8"))  # under figures, which must stay legible


def by_importance(run: "Run") -> pd.DataFrame:
    """The searched parameters, indexed by name, the most important first."""
    if run.parameters.empty:
        return pd.DataFrame()
    rows = run.parameters.set_index("name")
    return rows.sort_values("importance", ascending=False, kind="stable")


def chosen(known: Sequence[str], wanted: Sequence[str]) -> tuple[list[str], str]:
    """The parameters to draw, and a sentence for the note if some are left out."""
    if wanted:
        return [match_name(name, known, "parameter") for name in wanted], ""
    if len(known) <= MOST_PANELS:
        return list(known), ""
    return list(known[:MOST_PANELS]), f" These {MOST_PANELS} of the {len(known):,} matter most."


def responses(run: "Run", wanted: Sequence[str] = ()) -> Chart | None:
    points = measured(run.responses)
    if points.empty or run.parameters.empty or run.candidates.empty:
        return None
    parameters, tried = by_importance(run), set(points["parameter"])
    names, left_out = chosen([name for name in parameters.index if name in tried], wanted)
    points, baseline = points[points["parameter"].isin(names)], baseline_of(run.candidates)
    method = method_of(run)
    samples = thinned(measured(run.candidates)) if method == "sobol" else points[:0]
    scale, panels = Scale.fit(run.metric, points, baseline, exact(samples)), Panels(len(names))
    data, shapes, layout = list[Spec](), list[Spec](), panels.wide | {"showlegend": False}
    for index, name in enumerate(names):
        curve, best = points[points["parameter"] == name], parameters["best"][name]
        traces = _response(name, curve, best, samples, scale)
        data += [trace | panels.axes(index) for trace in traces]
        shapes += scale.reference(baseline, "y", panels.axes(index))
        title = f"<b>{plain_label(name, 30)}</b>, best at {best:.4g}"
        layout |= panels.layout_of(
            index,
            x={
                **axis_for(curve["value"], log=parameters["log"][name]),
                "title": {"text": title, "font": {"color": INK}},
                "showgrid": False,
                "ticks": "outside",
                "tickcolor": FAINT,
                "nticks": 7,
            },
            y=scale.axis(titled=False) | {"nticks": 7},
        )
    note = (
        f"{scale.title} against each parameter{_THE_OTHERS.get(method, '')}, "
        f"{scale.band_note(points)}. "
        f"The best value is ringed, and the baseline dashed.{scale.explain(points)}"
    )
    return Chart(
        "Response curves", note + left_out, data, layout | {"shapes": shapes}, panels.narrow
    )


def _response(
    name: str, points: pd.DataFrame, best: float, samples: pd.DataFrame, scale: Scale
) -> list[Spec]:
    """The traces of one panel. Where the curve is an average, its `samples` lie behind it."""
    points = points.sort_values("value")
    points = thinned(points, keep=np.flatnonzero(points["value"] == best))
    headings = (f"{plain_label(name)} = {formatting.weight(value)}" for value in points["value"])
    traces = scale.curve(points["value"], points, headings)
    if not samples.empty:
        points = samples.assign(value=samples[name])
        dots = {"marker": {"color": FAINT, "size": 4}, **hover(map(plain_label, points["name"]))}
        traces.insert(0, _markers(points, scale) | dots)
    ring = {"symbol": "circle-open", "size": 15, "color": BETTER, "line": {"width": 2.5}}
    chosen_point = _markers(points[points["value"] == best][:1], scale)
    return [*traces, chosen_point | {"marker": ring, "cliponaxis": False, "hoverinfo": "skip"}]


def _markers(rows: pd.DataFrame, scale: Scale) -> Spec:
    return {
        "x": numbers(rows["value"]),
        "y": numbers(scale.clip(positions(rows))),
        "mode": "markers",
    }


def method_of(run: "Run") -> str:
    return str(run.config.get("search", {}).get("method"))


def heat_map(run: "Run", x: str | None = None, y: str | None = None) -> Chart | None:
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


def _heat_map(run: "Run", cells: pd.DataFrame, x: str, y: str, has_others: bool) -> Chart:
    scale = Scale.fit(run.metric, exact(cells))
    (columns, x_values), (lines, y_values) = (pd.factorize(cells[n], sort=True) for n in (x, y))

    def as_grid(values: Sequence[object]) -> list[list[object]]:
        grid = np.full((len(y_values), len(x_values)), None)
        grid[lines, columns] = values
        return list(grid.tolist())

    scores = scale.clip(positions(cells))
    shades = np.log10(scores) if scale.log else scores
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
            "textfont": {"color": INK},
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


def _value_axis(name: str, values: "pd.Index[float]") -> Spec:
    """Cells are equally wide however the values are spaced, so the axis counts cells."""
    places = range(0, len(values), -(-len(values) // 10))
    return {
        "title": {"text": f"<b>{plain_label(name, 40)}</b>", "font": {"color": INK}},
        "tickvals": list(places),
        "ticktext": [f"{values[place]:.4g}" for place in places],
        "ticklabelstandoff": 4,
        "showgrid": False,
    }


def importance(run: "Run") -> Chart | None:
    parameters = by_importance(run)
    if len(parameters) < 2 or not (parameters["importance"] > 0).any():
        return None
    shares = parameters["importance"].dropna().head(_MOST_BARS)
    shares = shares.head(max(_FEWEST_BARS, int((shares >= 0.005).sum())))  # no long tail of 0%
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": numbers(shares),
        "marker": {"color": ACCENT, "cornerradius": 3},
        "text": [f"{share:.0%}" for share in shares],
        "textposition": "outside",
        "cliponaxis": False,
        **hover(plain_label(name) for name in shares.index),
    }
    axis, names_above = name_axis(list(shares.index))
    layout = {
        "height": 60 + 27 * len(shares),
        "bargap": 0.35,
        "xaxis": {"visible": False, "range": [0, shares.max() * 1.15], "fixedrange": True},
        "yaxis": axis,
    }
    narrow = names_above | {"height": 60 + 40 * len(shares), "bargap": 0.7}
    note = "Each parameter's share of the variation in the score, over the values that were tried."
    if run.responses.empty:
        note += (
            " It is judged within each generation, from noisy scores, so small shares mean little."
        )
    return Chart("Which parameters matter", note, [bars], layout, narrow)
