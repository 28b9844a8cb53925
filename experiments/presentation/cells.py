"""Estimates, and the cells and tables in which they are written."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

from experiments.core import formatting

Row = Mapping[Any, Any]

FLAG = "†"
WITHHELD = "only bounds are known, since the tail is heavy or the run too short to tell"
FLAG_LEGEND = f"{FLAG} Here {WITHHELD}."


class Cell(NamedTuple):
    text: str = ""
    detail: str = ""  # its interval, in small print
    tone: str = ""  # a class of the style sheet
    figures: tuple[float, ...] = ()  # what it says: a number, or one with the ends of its interval

    def __str__(self) -> str:
        return f"{self.text} ({self.detail})" if self.detail else self.text


def words(text: object) -> Cell:
    return Cell(text if isinstance(text, str) else formatting.MISSING, tone="words")


def value_cell(value: Any) -> Cell:
    return Cell(formatting.weight(value))


def count_cell(count: float) -> Cell:
    return Cell(formatting.count(count), figures=(count,))


class Table(NamedTuple):
    rows: Sequence[Mapping[str, Cell]]  # by heading
    caption: str = ""

    @property
    def headings(self) -> list[str]:
        """Those of the columns that hold anything."""
        return [
            heading
            for heading in (self.rows[0] if self.rows else ())
            if any(row[heading].text not in ("", formatting.MISSING) for row in self.rows)
        ]

    @property
    def note(self) -> str:
        """The caption, and what the flag means if a cell has it."""
        is_flagged = any(cell.tone == "withheld" for row in self.rows for cell in row.values())
        return f"{self.caption} {FLAG_LEGEND * is_flagged}".strip()

    def has_words(self, heading: str) -> bool:
        """Words stand to the left of their column, and figures to the right."""
        return self.rows[0][heading].tone == "words"


class Estimate(NamedTuple):
    """A score or a gain, with its 95% interval. One that is withheld has only the bounds."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan

    @classmethod
    def of(cls, row: Row, column: str = "score") -> Self:
        """The bounds of `confirmed_score` are as `confirmed_low`, and of `gain` as `gain_low`."""
        prefix = f"{column}_" if f"{column}_low" in row else column.removesuffix("score")
        figures = row.get(column), row.get(f"{prefix}low"), row.get(f"{prefix}high")
        return cls(*(math.nan if figure is None else figure for figure in figures))

    @property
    def is_measured(self) -> bool:
        return not (math.isnan(self.value) and math.isnan(self.low))

    @property
    def is_withheld(self) -> bool:
        return math.isnan(self.value) and self.is_measured

    @property
    def position(self) -> float:
        """Where its dot is: at the lower bound if it is infinite, and nowhere if it is withheld."""
        return self.low if math.isinf(self.value) else self.value

    def as_score(self) -> Cell:
        if self.is_withheld:
            return Cell(f"{formatting.score(*self)} {FLAG}", tone="withheld", figures=self)
        interval = formatting.interval(self.low, self.high)
        return Cell(formatting.score(*self), interval, figures=self) if self.is_measured else Cell()

    def as_elo(self) -> Cell:
        """Of a share of points."""
        elo, low, high = map(formatting.elo_text, self)
        figures = tuple(map(formatting.elo, self))
        return Cell(elo, f"{low} to {high}", figures=figures) if self.is_measured else Cell()

    def as_gain(self, tone: str = "") -> Cell:
        """Against a player that never lost, or for one, there is only a bound."""
        value, low, high = self
        if not math.isfinite(value):
            return Cell(
                formatting.bounds(low, high, signed=True) * self.is_measured, "", tone, self
            )
        is_round = low == high and value == round(value, 3)
        write = formatting.exact if is_round else formatting.number
        interval = formatting.interval(low, high, signed=True)
        return Cell(write(value, signed=True), interval, tone, self)
