"""What a chart is made of. `interactive` draws it with plotly, and `svg` as a file.

Its texts are plain, and its coordinates may be infinite or NaN: each drawing sees to that.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from experiments.presentation.cells import Estimate
from tetrisai.inputs import printable

Item = TypeVar("Item")

# charts.js has their counterparts for dark mode.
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
# Of a heat map. They stay as they are in dark mode, so that darker is better there too.
SHADES = {0: "#f5f8fd", 0.6: "#6d9be8", 1: "#16336e"}
FONT = '-apple-system, BlinkMacSystemFont, "Segoe UI", Roboto, Arial, sans-serif'

_WORD = re.compile(r"[^\W\d_]+")


@dataclass(frozen=True)
class Axis:
    start: float
    end: float
    title: str = ""
    log: bool = False
    ticks: Mapping[float, str] | None = None  # None leaves them to the drawing
    grid: bool = False
    name: str = ""  # of a parameter, in bold before the title

    @property
    def is_list(self) -> bool:
        """Whether it runs down a list of names."""
        return self.start > self.end

    def clip(self, value: float) -> float:
        """What lies beyond the axis, such as ∞ or 0 on a log scale, is drawn at its edge."""
        return value if self.is_list else min(max(value, self.start), self.end)


@dataclass(frozen=True)
class Series:
    """Points, with a gap at each NaN: joined by a line, marked by dots, or both."""

    x: Sequence[float]
    y: Sequence[float]
    colour: str
    name: str = ""
    # The lines of each point's text. Or a noun for x, and each point then gives its coordinates.
    hover: Sequence[Sequence[str]] | str = ()
    width: float = 0  # of the line
    dots: Sequence[tuple[str, float]] = ()  # each one's symbol, as plotly calls it, and size
    opacity: float = 1
    dashed: bool = False
    filled: bool = False

    @property
    def drawn(self) -> list[int]:
        """The positions of the points that are no gaps."""
        return [at for at, x in enumerate(self.x) if not (math.isnan(x) or math.isnan(self.y[at]))]


@dataclass(frozen=True)
class Bars(Series):
    """Level bars of the lengths `x`, which begin at `starts` or else at 0."""

    starts: Sequence[float] = ()
    labels: Sequence[str] = ()


@dataclass(frozen=True)
class Cells:
    """A heat map, line by line, with a cell at each pair of whole numbers. More is darker."""

    shades: Sequence[Sequence[float]]
    hover: Sequence[Sequence[Sequence[str]]]
    key: Mapping[float, str]  # labels for some shades, from the least to the most
    labels: Sequence[Sequence[str]]  # none, if the cells are too small

    @property
    def ends(self) -> tuple[float, float]:
        """The shades of the palest and the darkest colour. Under labels, no cell gets that dark."""
        least, most = min(self.key), max(self.key)
        return least, least + ((most - least) or 1) / (0.6 if self.labels else 1)


@dataclass(frozen=True)
class Panel:
    x: Axis
    y: Axis
    series: Sequence[Series]
    baseline: Estimate | None = None  # upright in a list, and otherwise level
    upper: Axis | None = None  # a second ruler for x
    cells: Cells | None = None

    @property
    def reference(self) -> list[tuple[float, float]]:
        """The ends of the baseline's band, and then of its line unless its score is withheld."""
        score = self.baseline or Estimate()
        ends = [(score.low, score.high), (score.position, score.position)]
        return [each for each in ends if not math.isnan(each[0])]


@dataclass(frozen=True)
class Chart:
    title: str
    note: str  # how to read it
    panels: Sequence[Panel]
    row_height: int
    key: Sequence[str] = ()  # the names of the series that the legend lists
    columns: int = 1  # of panels, at most

    def shape(self, most_columns: int) -> tuple[int, int, int]:
        """The rows, the columns and the height. Four panels make a square."""
        rows = math.ceil(len(self.panels) / most_columns)
        height = max(rows * self.row_height + 40, 320 if self.columns > 1 else 0)
        return rows, math.ceil(len(self.panels) / rows), height

    @property
    def legend(self) -> dict[str, tuple[str, Series]]:
        """The label of each name in the key, and the last series that has that name."""
        last = {series.name: series for panel in self.panels for series in panel.series}
        labels = zip(self.key, distinct_labels(self.key, 48), strict=True)
        return {name: (label, last[name]) for name, label in labels if name in last}


def thinned(rows: Sequence[Item], most: int = 400, keep: Iterable[int] = ()) -> list[Item]:
    """Evenly spaced rows, with the first, the last and those at the positions in `keep`."""
    if len(rows) <= most:
        return list(rows)
    spaced = (round(step * (len(rows) - 1) / (most - 1)) for step in range(most))
    return [rows[position] for position in sorted({*spaced, *keep})]


def shortened(name: object, most: int) -> str:
    """A user's text, cut in the middle if it is long."""
    text = printable(name)
    return f"{text[: most // 2]}…{text[-(most // 2 - 1) :]}" if len(text) > most else text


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
    labels = [shortened(label, most) for label in labels]
    return [
        f"{label} ({place})" if labels.count(label) > 1 else label
        for place, label in enumerate(labels, 1)
    ]
