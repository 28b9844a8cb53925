"""A chart as an SVG file. Plotly can make one only in a browser, which a cluster's nodes lack.

This lays it out, and `chart.svg` has the elements.
"""

import math
import textwrap
from collections.abc import Callable

import numpy as np

from experiments.report import charts
from experiments.report.charts import Axis, Cells, Chart, Panel
from experiments.report.markup import render

_WIDTH, _MARGIN, _LINE = 900, 16, 18
_LETTER = 6.6  # a generous mean width, since the reader's font is not known
_RULER = 48  # the height of an axis's numbers and title
_MOST_TICKS = 7
_LARGE = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))


class _Frame:
    """Where a panel's plot lies on the sheet. `x` and `y` give the pixel of a value."""

    def __init__(self, panel: Panel, left: float, top: float, width: float, height: float) -> None:
        labels = _LETTER * max(map(len, ticks(panel.y).values()), default=0)
        self.panel, self.edge, self.right = panel, left, left + width - 24
        self.left = left + labels + 12 + 20 * bool(panel.y.name + panel.y.title)
        self.top, self.bottom = top + (_RULER if panel.upper else 8), top + height - _RULER - 8
        self.x = _pixels(panel.x, self.left, self.right)
        self.y = _pixels(panel.y, self.bottom, self.top)


def as_svg(chart: Chart) -> str:
    """The chart under its title and note. Its words stay text, which a drawing program can edit."""
    note = textwrap.wrap(chart.note, int((_WIDTH - 2 * _MARGIN) / _LETTER))
    entries = [(label, series.colour) for label, series in chart.legend.values()]
    if (cells := chart.panels[0].cells) and not cells.labels:
        entries = [(label, _colour(cells, shade)) for shade, label in cells.key.items()]
    key, left, top = [], float(_MARGIN), 46 + _LINE * len(note)
    for label, colour in entries:
        if left + (width := _LETTER * len(label) + 30) > _WIDTH:
            left, top = _MARGIN, top + _LINE
        key.append((label, colour, left, top))
        left += width
    top += _LINE * bool(key)
    rows, columns, whole = chart.shape(chart.columns)
    width, height = (_WIDTH - _MARGIN) / columns, whole / rows
    frames = [
        _Frame(panel, _MARGIN + at % columns * width, top + at // columns * height, width, height)
        for at, panel in enumerate(chart.panels)
    ]
    parts = {"title": chart.title, "note": note, "key": key, "frames": frames, "colour": _colour}
    return render("chart.svg", **parts, size=(_WIDTH, top + whole), ticks=ticks, style=charts)


def ticks(axis: Axis) -> dict[float, str]:
    """The axis's own, or else round numbers with their labels."""
    if axis.ticks is not None:
        return dict(axis.ticks)
    if axis.log and (decades := math.log10(axis.end / axis.start)) > 1:
        leads = (1, 2, 5) if decades < 2.2 else (1, 3) if decades < 3.2 else (1,)
        first, stride = math.floor(math.log10(axis.start)), int(decades // _MOST_TICKS) + 1
        powers = range(first, first + int(decades) + 2, stride)
        values = [float(f"{lead}e{power}") for power in powers for lead in leads]
    else:
        least = (axis.end - axis.start) / _MOST_TICKS
        unit = 10.0 ** math.floor(math.log10(least))
        step = next(lead * unit for lead in (1, 2, 5, 10) if lead * unit >= least)
        values = [(axis.start // step + count) * step for count in range(_MOST_TICKS + 2)]
    return {value: _label(value) for value in values if axis.start <= value <= axis.end}


def _label(value: float) -> str:
    size, letter = next((large for large in _LARGE if large[0] <= abs(value) < 1e15), (1, ""))
    return f"{value / size:.10g}{letter}"


def _pixels(axis: Axis, first: float, last: float) -> Callable[[float], float]:
    scale: Callable[[float], float] = math.log10 if axis.log else float
    stretch = (last - first) / (scale(axis.end) - scale(axis.start))
    return lambda value: round(first + stretch * (scale(axis.clip(value)) - scale(axis.start)), 2)


def _colour(cells: Cells, shade: float) -> str:
    share = np.interp(shade, cells.ends, [0, 1])
    channels = zip(*(bytes.fromhex(colour[1:]) for colour in charts.SHADES.values()), strict=True)
    return "#" + bytes(round(np.interp(share, [*charts.SHADES], each)) for each in channels).hex()
