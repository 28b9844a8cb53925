"""Lays a chart out: its heading, its key and its panels."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from xml.etree.ElementTree import Element, tostring

from experiments.report.style import FONT, INK, MUTED, PAPER, RULE, Chart, Panels, Spec, plain_label
from experiments.report.svg import marks
from experiments.report.svg.axes import Axis
from experiments.report.svg.marks import element, text

_WIDTH, _MARGIN, _LINE = 900, 16, 18
_LETTER = 6.6  # a generous mean width, since the reader's font is not known
_RULER = 48  # the height of an axis's numbers and title


def as_svg(chart: Chart) -> str:
    """The chart under its title and note. Its words stay text, which a drawing program can edit."""
    parts = [
        text(f"<b>{plain_label(chart.title)}</b>", _MARGIN, 22, "start", font_size=16, fill=INK)
    ]
    top = 46
    for line in textwrap.wrap(chart.note, int((_WIDTH - 2 * _MARGIN) / _LETTER)):
        parts.append(text(plain_label(line, len(line)), _MARGIN, top, "start"))
        top += _LINE
    left = float(_MARGIN)
    for label, colour in _key(chart):
        if left + (width := _width_of(label) + 30) > _WIDTH:
            left, top = _MARGIN, top + _LINE
        parts.append(element("rect", x=left, y=top - 1, width=10, height=10, rx=2, fill=colour))
        parts.append(text(label, left + 15, top + 4, "start"))
        left += width
    top += _LINE * (left > _MARGIN)

    grid = chart.layout.get("grid", {"rows": 1, "columns": 1})
    width, height = (_WIDTH - _MARGIN) / grid["columns"], chart.layout["height"] / grid["rows"]
    for index in range(grid["rows"] * grid["columns"]):
        row, column = divmod(index, grid["columns"])
        parts += _panel(chart, index, _MARGIN + column * width, top + row * height, width, height)

    size = {"width": _WIDTH, "height": top + chart.layout["height"]}
    sheet = element(
        "svg",
        xmlns="http://www.w3.org/2000/svg",
        viewBox="0 0 {width} {height}".format_map(size),
        font_family=FONT,
        font_size=12,
        fill=MUTED,
        **size,
    )
    sheet.extend([element("rect", fill=PAPER, **size), *parts])
    return tostring(sheet, encoding="unicode") + "\n"


def _key(chart: Chart) -> list[tuple[str, str]]:
    for trace in chart.data:
        if trace.get("type") == "heatmap" and trace.get("showscale", True):
            return marks.shades(trace)
    if not chart.layout.get("showlegend"):
        return []
    named = [trace for trace in chart.data if "name" in trace and trace.get("showlegend", True)]
    named.sort(key=lambda trace: trace.get("legendrank", 0))
    return [(trace["name"], marks.colour_of(trace)) for trace in named]


def _panel(
    chart: Chart, index: int, left: float, top: float, width: float, height: float
) -> Iterator[Element]:
    name, layout = Panels.axes(index)["xaxis"], chart.layout
    traces = [t for t in chart.data if t.get("xaxis", "x") == name and t.get("visible", True)]
    if not traces:  # the last row of panels need not be full
        return
    bars = [trace for trace in traces if trace.get("type") == "bar"]
    x, y = _axes(layout[f"xaxis{name[1:]}"], layout[f"yaxis{name[1:]}"], traces, bars)
    upper = layout["xaxis2"] if "overlaying" in layout.get("xaxis2", ()) else None
    labels = max((_width_of(label) for _, label in y.ticks()), default=0)
    x = replace(x, pixels=(left + labels + 12 + 20 * bool(y.title), left + width - 24))
    y = replace(y, pixels=(top + height - _RULER - 8, top + (_RULER if upper else 8)))

    if x.spec.get("visible", True):
        yield from _level_ruler(x, y.pixels[0], y.pixels[1])
    if upper:
        yield from _level_ruler(replace(x, spec=upper), y.pixels[1], y.pixels[0])
    yield from _upright_ruler(y, left, x.pixels)
    shapes = [s for s in layout.get("shapes", ()) if s.get("xref", "x").split()[0] == name]
    yield from (marks.shape(shape, x, y) for shape in shapes if "layer" in shape)
    yield from marks.bars(bars, x, y)
    for trace in sorted(traces, key=lambda trace: trace.get("zorder", 0)):
        if trace.get("type") == "heatmap":
            yield from marks.cells(trace, x, y)
        elif "type" not in trace:
            yield from marks.scatter(trace, x, y)
    yield from (marks.shape(shape, x, y) for shape in shapes if "layer" not in shape)


def _axes(x: Spec, y: Spec, traces: Sequence[Spec], bars: Sequence[Spec]) -> tuple[Axis, Axis]:
    across, up = (
        [value for trace in traces for value in trace.get(key, ()) if value is not None]
        for key in "xy"
    )
    if bars:
        across = [end for spans in marks.stacked(bars) for span in spans for end in span]
    if grid := traces[0].get("z"):
        across, up = [-0.5, len(grid[0]) - 0.5], [-0.5, len(grid) - 0.5]
    padded = not (bars or grid)
    return Axis.fit(x, across, padded=padded), Axis.fit(y, up, padded=padded)


def _level_ruler(x: Axis, edge: float, opposite: float) -> Iterator[Element]:
    outwards = 1 if edge > opposite else -1
    for value, label in x.ticks():
        place, reach = x.place(value), opposite if x.spec.get("showgrid", True) else edge
        yield element("line", x1=place, x2=place, y1=edge + 4 * outwards, y2=reach, stroke=RULE)
        yield text(label, place, edge + 14 * outwards)
    yield text(x.title, sum(x.pixels) / 2, edge + 34 * outwards, fill=INK)


def _upright_ruler(y: Axis, left: float, across: tuple[float, float]) -> Iterator[Element]:
    for value, label in y.ticks():
        place = y.place(value)
        if y.spec.get("showgrid", True):
            yield element("line", x1=across[0], x2=across[1], y1=place, y2=place, stroke=RULE)
        yield text(label, across[0] - 8, place, "end")
    turned = f"translate({left + 4:.2f} {sum(y.pixels) / 2:.2f}) rotate(-90)"
    yield text(y.title, 0, 0, fill=INK, transform=turned)


def _width_of(label: str) -> float:
    return _LETTER * len(marks.words_of(label))
