"""What all charts share. A chart is plain data in plotly's format, which is quick to build."""

import html
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from tetrisai.inputs import printable

Spec = dict[str, Any]

PAPER = "#ffffff"
INK = "#1c2433"
MUTED = "#5b6678"
FAINT = "#9aa5b8"
GHOST = "#ccd3df"
RULE = "#e3e7ee"
ACCENT = "#2f66d0"
BETTER = "#0b8462"
WORSE = "#c9682b"
SERIES = (ACCENT, "#e08a00", BETTER, "#c2418c", "#7a56d6", "#22a3c4", WORSE, "#7d8f1f")
# What a page shows in place of each colour, at any opacity, to a reader in dark mode.
DARK = {
    PAPER: "#1a202c",
    INK: "#e4e9f2",
    MUTED: "#a3aec2",
    FAINT: "#748099",
    GHOST: "#454f63",
    RULE: "#2e3749",
    ACCENT: "#6ea0f7",
    BETTER: "#3cc59a",
    WORSE: "#ee9257",
    SERIES[3]: "#e673b4",
    SERIES[4]: "#a88cf2",
}

MOST_POINTS = 400  # of one line: a screen shows no more
MOST_PANELS = 48
PAIR_GAP = 0.3

FONT = '-apple-system, BlinkMacSystemFont, "Segoe UI", Roboto, Arial, sans-serif'
_AXIS = {
    "gridcolor": RULE,
    "zeroline": False,
    "automargin": True,
    "title": {"standoff": 8, "font": {"size": 12}},
}
_TEMPLATE = {
    "layout": {
        "font": {"family": FONT, "size": 12, "color": MUTED},
        "paper_bgcolor": PAPER,
        "plot_bgcolor": PAPER,
        "colorway": SERIES,
        "margin": {"l": 8, "r": 16, "t": 28, "b": 8},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": PAPER, "align": "left", "font": {"color": INK, "size": 12}},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yref": "container", "yanchor": "top"},
        "xaxis": _AXIS,
        "yaxis": _AXIS | {"ticklabelstandoff": 4},
    }
}
# Plotly reads tags in any label, %{...} as a template and, in a notebook, $...$ as TeX.
_ENTITIES = str.maketrans({"%": "&#37;", "$": "&#36;"})
_WORD = re.compile(r"[^\W\d_]+")


@dataclass(frozen=True)
class Chart:
    title: str
    note: str  # how to read it
    data: list[Spec]
    layout: Spec
    narrow: Spec = field(default_factory=dict)  # what differs in the layout on a small screen

    @property
    def figure(self) -> Spec:
        return {"data": self.data, "layout": {"template": _TEMPLATE, **self.layout}}


def plain_label(name: object, most: int = 120) -> str:
    """A user's text as a label that plotly shows literally, cut in the middle if it is long."""
    text = printable(name)
    if len(text) > most:
        text = f"{text[: most // 2]}…{text[-(most // 2 - 1) :]}"
    return html.escape(text, quote=False).translate(_ENTITIES)


def distinct_labels(names: Iterable[object], most: int) -> list[str]:
    """Labels of about `most` characters, no two alike.

    The words that all long names share are abbreviated first, since they tell none from another.
    """
    labels = texts = [printable(name) for name in names]
    long = [set(_WORD.findall(text)) for text in texts if len(text) > most]
    shared = set.intersection(*long) if long else set()

    def abbreviated(text: str, letters: int) -> str:
        return _WORD.sub(lambda word: word[0][:letters] if word[0] in shared else word[0], text)

    for letters in (6, 4, 3):
        if max(map(len, labels), default=0) > most:
            labels = [abbreviated(text, letters) if len(text) > most else text for text in texts]
    labels = [plain_label(label, most) for label in labels]
    return [
        f"{label} ({place})" if labels.count(label) > 1 else label
        for place, label in enumerate(labels, 1)
    ]


def sentence_case(words: str) -> str:
    return words[:1].upper() + words[1:].replace("_", " ")


def numbers(values: Iterable[float]) -> list[float | None]:
    """Coordinates as short JSON, with a gap in place of each that cannot be drawn."""
    return [float(f"{value:.8g}") if math.isfinite(value) else None for value in values]


def thinned(rows: pd.DataFrame, most: int = MOST_POINTS, keep: Iterable[int] = ()) -> pd.DataFrame:
    """Evenly spaced rows, with the first, the last and those at the positions in `keep`."""
    if len(rows) <= most:
        return rows
    return rows.iloc[sorted({*np.linspace(0, len(rows) - 1, most).round().astype(int), *keep})]


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def hover(texts: Iterable[str]) -> Spec:
    return {"hovertext": list(texts), "hoverinfo": "text"}


def log_axis(start: float, end: float) -> Spec:
    """A log axis between two values. Plotly places the ticks, so that they follow a zoom."""
    # Allowed more ticks over two decades or less, it would number every digit, in a crowd.
    ticks = 3 if end < 120 * start else 7
    return {"type": "log", "nticks": ticks, "minorloglabels": "complete"}


def axis_for(values: "pd.Series[float]", *, log: bool) -> Spec:
    """Over a short range a log scale looks much like a linear one, and has worse ticks."""
    sizes = values[values.between(0, math.inf, "neither")]
    if log and sizes.max() >= 5 * sizes.min():
        return log_axis(sizes.min(), sizes.max())
    return {"type": "linear"}


def name_axis(names: Sequence[object], *, paired: bool = False) -> tuple[Spec, Spec]:
    """A y axis with a name at each whole number from 0 down, and the layout for narrow screens.

    Those have no room beside the plot, so there each name stands above its line. `paired` names
    label two lines each, `PAIR_GAP` apart.
    """
    extra = PAIR_GAP * paired
    axis = {
        "tickvals": [line + extra / 2 for line in range(len(names))],
        "ticktext": distinct_labels(names, 56),
        "tickfont": {"color": INK, "size": 13},
        "ticklabelstandoff": 8,
        "range": [len(names) - 0.4 + extra, -0.6],
        "showgrid": False,
        "fixedrange": True,
    }
    above = {"xref": "paper", "x": 0, "xanchor": "left", "yanchor": "bottom", "yshift": 7}
    label = {"showarrow": False, "font": {"color": INK}, "bgcolor": translucent(PAPER, 0.75)}
    narrow = {
        "yaxis": {"showticklabels": False, "range": [len(names) - 0.6 + extra, -0.8]},
        "annotations": [
            above | label | {"y": line, "text": text}
            for line, text in enumerate(distinct_labels(names, 48))
        ],
    }
    return axis, narrow


@dataclass(frozen=True)
class Panels:
    """Small plots side by side in one chart, which take fewer columns on a small screen."""

    count: int
    most_columns: int = 3
    narrow_columns: int = 1
    row_height: int = 220

    @staticmethod
    def axes(index: int) -> Spec:
        """The members that put a trace in a panel."""
        return {f"{axis}axis": f"{axis}{index + 1 if index else ''}" for axis in "xy"}

    @staticmethod
    def layout_of(index: int, *, x: Spec, y: Spec) -> Spec:
        return {f"xaxis{index + 1 if index else ''}": x, f"yaxis{index + 1 if index else ''}": y}

    @property
    def columns(self) -> int:
        """As few as need no more rows, so that four panels make a square."""
        return math.ceil(self.count / math.ceil(self.count / self.most_columns))

    @property
    def wide(self) -> Spec:
        return self._grid(self.columns, gap=0.22)

    @property
    def narrow(self) -> Spec:
        return self._grid(min(self.count, self.narrow_columns), gap=0.36)

    def _grid(self, columns: int, gap: float) -> Spec:
        rows = math.ceil(self.count / columns)
        grid = {"rows": rows, "columns": columns, "pattern": "independent"}
        gaps = {"xgap": gap, "ygap": 72 / self.row_height}
        return {"grid": grid | gaps, "height": max(rows * self.row_height + 40, 320)}
