"""A chart's traces and shapes as SVG elements."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, repeat
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from experiments.report.style import ACCENT, INK, Spec
from experiments.report.svg.axes import Axis

_TURNS = {"triangle-up": 0, "triangle-right": 90, "triangle-down": 180, "triangle-left": 270}


def element(tag: str, **attributes: float | str) -> Element:
    """`stroke_width` stands for "stroke-width". A colour may be plotly's "rgba(...)"."""
    made = Element(tag)
    for key, value in attributes.items():
        written = value if isinstance(value, str) else f"{round(value, 2):g}"
        if key in ("fill", "stroke") and (found := re.fullmatch(r"rgba(.*),(.*)\)", written)):
            written = f"rgb{found[1]})"  # SVG 1.1, which LaTeX's converters read, has no rgba
            made.set(f"{key}-opacity", found[2])
        made.set(key.replace("_", "-"), written)
    return made


def words_of(label: str) -> str:
    """What plotly shows for a label. A user's own "<" is an entity there, so it is no tag."""
    return html.unescape(re.sub("<[^>]*>", "", label))


def text(label: str, x: float, y: float, anchor: str = "middle", **style: float | str) -> Element:
    """A label, with the middle of its height at `y`."""
    weight = "bold" if label.startswith("<b>") else "normal"
    made = element("text", x=x, y=y + 4, text_anchor=anchor, font_weight=weight, **style)
    made.text = words_of(label)
    return made


def colour_of(trace: Spec) -> Any:
    return trace.get("marker", {}).get("color") or trace.get("line", {}).get("color", ACCENT)


def scatter(trace: Spec, x: Axis, y: Axis) -> Iterator[Element]:
    pairs = zip(trace.get("x", ()), trace.get("y", ()), strict=True)
    points = [None if None in pair else (x.place(pair[0]), y.place(pair[1])) for pair in pairs]
    mode, marker = trace.get("mode", ""), trace.get("marker", {})
    for unbroken, stretch in groupby(points, bool):
        if unbroken and "lines" in mode:
            corners = " ".join("{:.2f},{:.2f}".format(*point) for point in stretch if point)
            fill = trace.get("fillcolor", "none")
            yield element("polyline", points=corners, fill=fill, **_stroke(trace["line"]))
    if "markers" in mode:
        sizes, symbols = _each(marker.get("size", 6)), _each(marker.get("symbol", "circle"))
        for point, size, symbol in zip(points, sizes, symbols, strict=False):
            if point and size:
                yield _marker(*point, size / 2, symbol, colour_of(trace))


def bars(traces: Sequence[Spec], x: Axis, y: Axis) -> Iterator[Element]:
    half = 0.3 * abs(y.place(1) - y.place(0))
    for trace, spans in zip(traces, stacked(traces), strict=True):
        labels = trace.get("text") or repeat("")
        for line, (start, end), label in zip(trace["y"], spans, labels, strict=False):
            middle, ends = y.place(line), (x.place(start), x.place(end))
            yield _box(ends, (middle - half, middle + half), fill=colour_of(trace))
            if label:
                gap, anchor = (5, "start") if end >= start else (-5, "end")
                yield text(label, ends[1] + gap, middle, anchor)


def stacked(traces: Sequence[Spec]) -> list[list[tuple[float, float]]]:
    """The ends of level bars. Each starts where the last on its line and side of 0 ended."""
    reached, spans = defaultdict[tuple[float, bool], float](float), []
    for trace in traces:
        spans.append(list[tuple[float, float]]())
        for line, length in zip(trace["y"], trace["x"], strict=True):
            start = reached[line, length < 0]
            reached[line, length < 0] = start + length
            spans[-1].append((start, start + length))
    return spans


def cells(trace: Spec, x: Axis, y: Axis) -> Iterator[Element]:
    gap = trace.get("xgap", -0.5) / 2  # without a gap they overlap a little, so that no seam shows
    for (line, column), shade in np.ndenumerate(_shares(trace, trace["z"])):
        if not np.isnan(shade):
            across = x.place(column - 0.5) + gap, x.place(column + 0.5) - gap
            down = y.place(line - 0.5) - gap, y.place(line + 0.5) + gap
            yield _box(across, down, fill=_blend(trace, shade))
            if "text" in trace:
                yield text(trace["text"][line][column], x.place(column), y.place(line), fill=INK)


def shades(trace: Spec) -> list[tuple[str, str]]:
    """The labels and colours of a heat map's key."""
    bar = trace["colorbar"]
    colours = (_blend(trace, share) for share in _shares(trace, bar["tickvals"]))
    return list(zip(bar["ticktext"], colours, strict=True))


def shape(spec: Spec, x: Axis, y: Axis) -> Element:
    across, down = (
        axis.pixels
        if spec.get(f"{name}ref", "").endswith("domain")
        else (axis.place(spec[f"{name}0"]), axis.place(spec[f"{name}1"]))
        for name, axis in (("x", x), ("y", y))
    )
    stroke = _stroke(spec["line"])
    if spec["type"] == "rect":
        return _box(across, down, fill=spec.get("fillcolor", "none"), **stroke)
    return element("line", x1=across[0], x2=across[1], y1=down[0], y2=down[1], **stroke)


def _box(across: tuple[float, float], down: tuple[float, float], **style: float | str) -> Element:
    width, height = abs(across[1] - across[0]), abs(down[1] - down[0])
    return element("rect", x=min(across), y=min(down), width=width, height=height, **style)


def _marker(x: float, y: float, radius: float, symbol: str, colour: str) -> Element:
    if symbol in _TURNS:
        place = f"translate({x:.2f} {y:.2f}) rotate({_TURNS[symbol]}) scale({radius})"
        return element("polygon", points="0,-1.1 1.1,0.7 -1.1,0.7", transform=place, fill=colour)
    if symbol == "circle-open":
        return element("circle", cx=x, cy=y, r=radius, fill="none", stroke=colour, stroke_width=2)
    return element("circle", cx=x, cy=y, r=radius, fill=colour)


def _stroke(line: Spec) -> Spec:
    return {
        "stroke": line.get("color", "none"),
        "stroke_width": line["width"],
        "stroke_dasharray": line.get("dash", "none").replace("px", ""),
    }


def _shares(trace: Spec, values: Any) -> Any:
    """How far along a heat map's colour scale these values lie."""
    low, high = np.nanmin(grid := np.array(trace["z"], float)), np.nanmax(grid)
    shares = (np.array(values, float) - low) / ((high - low) or 1)
    return 1 - shares if trace["reversescale"] else shares


def _blend(trace: Spec, share: float) -> str:
    stops, colours = zip(*trace["colorscale"], strict=True)
    channels = zip(*(bytes.fromhex(colour[1:]) for colour in colours), strict=True)
    return "#" + bytes(round(np.interp(share, stops, channel)) for channel in channels).hex()


def _each(given: Any) -> Iterator[Any]:
    """Plotly takes a value for each point, or one for all."""
    return iter(given) if isinstance(given, list) else repeat(given)
