"""A chart in plotly's format. A page needs only the plain data, and does without the library."""

import html
import math
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from experiments.report import charts
from experiments.report.charts import INK, PAPER, Axis, Bars, Cells, Chart, Panel, Series

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Spec = dict[str, Any]

_AXIS = {
    "gridcolor": charts.RULE,
    "zeroline": False,
    "automargin": True,
    "ticklabelstandoff": 4,
    "minorloglabels": "complete",
    "title": {"standoff": 8, "font": {"size": 12}},
}
_STYLE = {
    "font": {"family": charts.FONT, "size": 12, "color": charts.MUTED},
    "paper_bgcolor": PAPER,
    "plot_bgcolor": PAPER,
    "margin": {"l": 8, "r": 16, "t": 28, "b": 8},
    "hovermode": "closest",
    "hoverlabel": {"bgcolor": PAPER, "align": "left", "font": {"color": INK, "size": 12}},
    "legend": {"orientation": "h", "x": 0, "y": 1, "yref": "container", "yanchor": "top"},
    "barmode": "overlay",
    "bargap": 0.38,
    "shapedefaults": {"line": {"width": 0}},
    "xaxis": _AXIS,
    "yaxis": _AXIS,
}
# Plotly reads tags in any label, %{...} as a template and, in a notebook, $...$ as TeX.
_ENTITIES = str.maketrans({"%": "&#37;", "$": "&#36;"})


def as_spec(chart: Chart) -> Spec:
    """`data` and `layout`, and as `narrow` what differs in the layout on a small screen."""
    data, shapes, legend = list[Spec](), list[Spec](), chart.legend
    layout = _grid(chart, chart.columns, 0.22) | {"showlegend": bool(legend), "shapes": shapes}
    for index, panel in enumerate(chart.panels):
        number = str(index + 1) if index else ""
        traces = [_heat_map(panel.cells)] if panel.cells else []
        for series in panel.series:
            label, listed = legend.get(series.name, ("", None))
            traces.append(_trace(series, panel) | {"name": _literal(label)})
            traces[-1] |= {"legendgroup": _literal(label), "showlegend": series is listed}
            if series is listed:
                traces[-1]["legendrank"] = chart.key.index(series.name)
        data += [trace | {"xaxis": f"x{number}", "yaxis": f"y{number}"} for trace in traces]
        shapes += _reference(panel, number)
        layout |= {f"xaxis{number}": _axis(panel.x), f"yaxis{number}": _axis(panel.y)}
        if panel.upper:
            above = {"overlaying": "x", "matches": "x", "side": "top", "ticks": "outside"}
            layout["xaxis2"] = _axis(panel.upper) | above | {"tickcolor": charts.FAINT}
            data.append({"xaxis": "x2", "showlegend": False})  # or the axis would not be drawn
    layout["template"] = {"layout": _STYLE}
    return {"data": data, "layout": layout, "narrow": _narrow(chart)}


def as_figure(chart: Chart) -> "Figure":
    """A chart that stands alone, with the heading and the note that the page sets beside it."""
    from plotly.graph_objects import Figure  # slow to import

    spec, note = as_spec(chart), [_literal(line) for line in textwrap.wrap(chart.note, 110)]
    heading = f'<span style="font-size: 16px; color: {INK}"><b>{_literal(chart.title)}</b></span>'
    room = 40 + 16 * len(note)
    height = spec["layout"]["height"] + room
    return Figure(spec["data"], spec["layout"]).update_layout(
        title={"text": "<br>".join([heading, *note]), "font_size": 12, "x": 0.01},
        title_y=1 - 24 / height,
        title_yanchor="top",
        height=height,
        margin_t=room + 28 * bool(chart.key) + 44 * bool(chart.panels[0].upper),
        legend_y=1 - room / height,
    )


def _grid(chart: Chart, most_columns: int, gap: float) -> Spec:
    rows, columns, height = chart.shape(most_columns)
    grid = {"rows": rows, "columns": columns, "pattern": "independent"}
    gaps = {"xgap": gap, "ygap": min(72 / chart.row_height, 1)}
    return {"height": height} | ({"grid": grid | gaps} if len(chart.panels) > 1 else {})


def _narrow(chart: Chart) -> Spec:
    """Fewer columns. A list has no room beside the plot, so each name stands above its line."""
    layout, axis = _grid(chart, chart.columns // 2 or 1, 0.36), chart.panels[0].y
    if not (axis.is_list and axis.ticks):
        return layout
    above = {"xref": "paper", "x": 0, "xanchor": "left", "yanchor": "bottom", "yshift": 7}
    look = {"showarrow": False, "font": {"color": INK}, "bgcolor": f"{PAPER}bf"}
    names = enumerate(axis.ticks.values())
    return {
        "height": layout["height"] + 30 + 13 * len(axis.ticks),
        "bargap": 0.7,
        "yaxis": {"showticklabels": False, "range": [axis.start - 0.2, axis.end - 0.2]},
        "annotations": [above | look | {"y": line, "text": _literal(name)} for line, name in names],
    }


def _axis(axis: Axis) -> Spec:
    title, ends = dict[str, Any](text=_literal(axis.title)), [axis.start, axis.end]
    spec: Spec = {"title": title, "range": ends, "showgrid": axis.grid, "nticks": 7}
    if axis.name:
        title |= {"text": f"<b>{_literal(axis.name)}</b>{title['text']}", "font": {"color": INK}}
    if axis.log:  # plotly places these ticks, so that they follow a zoom
        spec |= {"type": "log", "range": list(map(math.log10, ends))}
        spec["exponentformat"] = "power" if axis.start < 1e-3 else "B"
        # Allowed more ticks over two decades or less, it would number every digit, in a crowd.
        spec["nticks"] = 3 if axis.end < 120 * axis.start else 7
    if axis.ticks is not None:
        labels = list(map(_literal, axis.ticks.values()))
        spec |= {"tickmode": "array", "tickvals": list(axis.ticks), "ticktext": labels}
    if axis.is_list:
        spec |= {"tickfont": {"color": INK, "size": 13}, "ticklabelstandoff": 8, "fixedrange": True}
    return spec


def _trace(series: Series, panel: Panel) -> Spec:
    trace: Spec = {
        "x": _numbers(map(panel.x.clip, series.x)),
        "y": _numbers(map(panel.y.clip, series.y)),
        "marker": {"color": series.colour},
        "opacity": series.opacity,
        "cliponaxis": False,
    }
    if isinstance(series.hover, str):
        text = f"<b>{_literal(series.name)}</b><br>%{{x}} {_literal(series.hover)}: %{{y:.4~g}}"
        trace["hovertemplate"] = f"{text}<extra></extra>"
    else:
        texts = list(map(_hover_text, series.hover))
        trace |= {"hovertext": texts, "hoverinfo": "text" if texts else "skip"}
    if isinstance(series, Bars):
        labels = {"text": list(map(_literal, series.labels)), "textposition": "outside"}
        return trace | {"type": "bar", "orientation": "h", "base": series.starts or 0} | labels
    trace["mode"] = "lines" if not series.dots else "lines+markers" if series.width else "markers"
    dash = "5px,3px" if series.dashed else "solid"
    trace["line"] = {"color": series.colour, "width": series.width, "dash": dash}
    if series.dots:
        symbols, sizes = map(list, zip(*series.dots, strict=True))
        ring = {"width": 2.5 * ("circle-open" in symbols)}
        trace["marker"] |= {"symbol": symbols, "size": sizes, "opacity": 1, "line": ring}
    return trace | ({"fill": "toself", "fillcolor": series.colour} if series.filled else {})


def _heat_map(cells: Cells) -> Spec:
    labels = [list(map(_literal, line)) for line in cells.labels]
    figures = {"text": labels, "texttemplate": "%{text}", "textfont": {"color": "#101828"}}
    ticks = {"tickvals": list(cells.key), "ticktext": list(cells.key.values())}
    key: Spec = {"colorbar": ticks | {"thickness": 12, "outlinewidth": 0}}
    return (figures | {"xgap": 2, "ygap": 2, "showscale": False} if labels else key) | {
        "type": "heatmap",
        "z": list(map(_numbers, cells.shades)),
        **dict(zip(("zmin", "zmax"), cells.ends, strict=True)),
        "hovertext": [list(map(_hover_text, line)) for line in cells.hover],
        "hoverinfo": "text",
        "hoverongaps": False,
        "colorscale": list(charts.SHADES.items()),
    }


def _reference(panel: Panel, number: str) -> Iterator[Spec]:
    """The shapes that mark the baseline's interval and score, across the panel at any zoom."""
    along, across, axis = ("x", "y", panel.x) if panel.y.is_list else ("y", "x", panel.y)
    span: Spec = {f"{along}ref": f"{along}{number}", f"{across}ref": f"{across}{number} domain"}
    span |= {f"{across}0": 0, f"{across}1": 1}
    band: Spec = {"type": "rect", "layer": "below", "fillcolor": INK, "opacity": 0.05}
    line = {"type": "line", "line": {"color": INK, "width": 1, "dash": "4px,3px"}}
    for look, ends in zip((band, line), panel.reference, strict=False):
        start, end = _numbers(map(axis.clip, ends))
        yield span | look | {f"{along}0": start, f"{along}1": end}


def _hover_text(lines: Sequence[str]) -> str:
    heading, *others = map(_literal, lines)
    return "<br>".join([f"<b>{heading}</b>", *others]) if others else heading


def _literal(text: str) -> str:
    """A label that plotly shows as it is."""
    return html.escape(charts.shortened(text, 120), quote=False).translate(_ENTITIES)


def _numbers(values: Iterable[float]) -> list[float | None]:
    """Coordinates as short JSON, with a gap in place of each that cannot be drawn."""
    return [float(f"{value:.8g}") if math.isfinite(value) else None for value in values]
