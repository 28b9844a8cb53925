"""How scores and their intervals are put on an axis and into words."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from experiments.core import formatting
from experiments.core.findings import BASELINE
from experiments.core.formatting import elo_text
from experiments.core.problem import Metric
from experiments.report.style import (
    ACCENT,
    INK,
    Spec,
    hover,
    log_axis,
    numbers,
    plain_label,
    sentence_case,
    translucent,
)

_LOG_BEYOND = 10  # the ratio of the largest score to the smallest
_PADDING = 0.06


def measured(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that have a score. Early in a run a table may have no columns at all."""
    return table[table["score"].notna()] if "score" in table else table.iloc[:0]


def baseline_of(candidates: pd.DataFrame) -> pd.DataFrame:
    """The baseline's row, or no row until it has been measured."""
    rows = measured(candidates)
    return rows if rows.empty else rows[rows["name"] == BASELINE]


def positions(rows: pd.DataFrame) -> NDArray[np.float64]:
    """Where scores are drawn: an infinite one at its lower bound."""
    return np.where(np.isinf(rows["score"]), rows["low"], rows["score"]).astype(float)


def exact(rows: pd.DataFrame) -> pd.DataFrame:
    """Scores that are drawn without their intervals, which then claim no room on the axis."""
    return rows.assign(low=positions(rows), high=positions(rows))


def descriptions(rows: pd.DataFrame, metric: Metric, headings: Iterable[str]) -> Spec:
    """The hover texts of `rows`. The headings are already safe for plotly."""

    def describe(heading: str, score: float, low: float, high: float) -> str:
        lines = [
            f"<b>{heading}</b>",
            plain_label(f"{formatting.score(score, low, high)} {metric.label}"),
            f"95% interval: {formatting.interval(low, high)}",
        ]
        if metric.elo:
            lines.append(f"{elo_text(score)} Elo ({elo_text(low)} to {elo_text(high)})")
        return "<br>".join(lines)

    return hover(map(describe, headings, rows["score"], rows["low"], rows["high"]))


@dataclass(frozen=True)
class Scale:
    """The axis for some scores, which is logarithmic if they differ by a large factor."""

    metric: Metric
    log: bool
    start: float
    end: float

    @classmethod
    def fit(cls, metric: Metric, *tables: pd.DataFrame) -> Self:
        tables = tuple(table for table in tables if not table.empty)
        points = np.concatenate([positions(table) for table in tables])
        ends = np.concatenate([table[["low", "high"]].to_numpy(float).ravel() for table in tables])
        open_ended = bool(np.isinf(ends).any())
        points, ends = points[np.isfinite(points)], ends[np.isfinite(ends)]
        positive = points[points > 0]
        if not metric.elo and positive.size and metric.bounds[0] >= 0:
            least, most = positive.min(), positive.max()
            if max(most, ends.max(initial=0) / 3) > _LOG_BEYOND * least:
                # One vague interval may run off the axis, but must not squeeze all the others.
                shown = np.log10(np.append(positive, ends.clip(least / 3, most * 10)))
                start, end = _padded(shown, open_ended)
                return cls(metric, True, 10**start, 10**end)
        return cls(metric, False, *_padded(np.append(points, ends), open_ended))

    def clip(self, values: ArrayLike) -> NDArray[np.float64]:
        """What lies beyond the axis, such as ∞ or 0 on a log scale, is drawn at its edge."""
        return np.asarray(values, float).clip(self.start, self.end)

    def symbols(self, rows: pd.DataFrame, along: str) -> list[str]:
        """A dot for each score, or a triangle that points to one that the axis cannot hold."""
        more, less = ("right", "left") if along == "x" else ("up", "down")
        cases = [np.isinf(rows["score"]), rows["score"] < self.start]
        return list(np.select(cases, [f"triangle-{more}", f"triangle-{less}"], "circle").tolist())

    def has_band(self, rows: pd.DataFrame) -> bool:
        """False if every interval spans all scores, as a single block's does."""
        lowest, highest = self.metric.bounds
        return bool(((rows["low"] > lowest) | (rows["high"] < highest)).any())

    def band_note(self, rows: pd.DataFrame) -> str:
        if self.metric.exact:
            return "exactly"
        return "with a 95% band" if self.has_band(rows) else "from too little play for a band"

    def explain(self, rows: pd.DataFrame) -> str:
        """What a chart's note must say of its triangles."""
        meanings = {
            "a lower bound, where the score is infinite": np.isinf(rows["score"]).any(),
            "a score of 0, at the edge of the log scale": (rows["score"] < self.start).any(),
        }
        shown = ", or ".join(meaning for meaning, is_shown in meanings.items() if is_shown)
        return shown and f" A triangle marks {shown}."

    @property
    def title(self) -> str:
        remarks = ["log scale"] * self.log + ["lower is better"] * (
            not self.metric.higher_is_better
        )
        label = plain_label(sentence_case(self.metric.label))
        return f"{label} ({', '.join(remarks)})" if remarks else label

    def axis(self, *, titled: bool = True) -> Spec:
        ends = (self.start, self.end)
        return (log_axis(*ends) if self.log else {"type": "linear"}) | {
            "range": [math.log10(end) if self.log else end for end in ends],
            "title": {"text": self.title if titled else ""},
        }

    def curve(
        self, x: ArrayLike, rows: pd.DataFrame, headings: Iterable[str], *, joined: bool = True
    ) -> list[Spec]:
        """The traces of scores along `x`: a band and a line, or else a bar and a dot for each."""
        along = numbers(np.asarray(x, float))
        band = {
            "x": along + along[::-1],
            "y": numbers(self.clip([*rows["low"], *rows["high"][::-1]])),
            "mode": "lines",
            "visible": self.has_band(rows),
            "fill": "toself",
            "fillcolor": translucent(ACCENT, 0.15),
            "line": {"width": 0 if len(rows) > 1 else 4, "color": translucent(ACCENT, 0.3)},
            "hoverinfo": "skip",
        }
        if not joined:
            ends = np.column_stack([rows["low"], rows["high"], np.full(len(rows), np.nan)])
            band = {key: band[key] for key in ("mode", "visible", "hoverinfo")} | {
                "x": np.repeat(np.asarray(x, float), 3).tolist(),
                "y": numbers(self.clip(ends.ravel())),
                "line": {"width": 5, "color": translucent(ACCENT, 0.3)},
            }
        symbols, dot = self.symbols(rows, "y"), 6 if len(rows) <= 40 else 0
        line = {
            "x": along,
            "y": numbers(self.clip(positions(rows))),
            "mode": "lines+markers" if joined else "markers",
            "cliponaxis": False,
            "line": {"color": ACCENT, "width": 2},
            "marker": {
                "color": ACCENT,
                "size": [dot if symbol == "circle" else 10 for symbol in symbols],
                "symbol": symbols,
                "opacity": 1,
                "line": {"width": 0},
            },
            **descriptions(rows, self.metric, headings),
        }
        return [band, line]

    def reference(
        self, baseline: pd.DataFrame, along: str, panel: Spec | None = None
    ) -> list[Spec]:
        """The shapes that mark the baseline's score and interval on the `along` axis."""
        if baseline.empty:
            return []
        across = "y" if along == "x" else "x"
        axes = panel or {"xaxis": "x", "yaxis": "y"}
        span = {
            f"{along}ref": axes[f"{along}axis"],
            f"{across}ref": f"{axes[f'{across}axis']} domain",
            f"{across}0": 0,
            f"{across}1": 1,
            "layer": "below",
        }
        row = baseline.iloc[0]
        score, low, high = numbers(self.clip([positions(baseline)[0], row["low"], row["high"]]))
        band = {"type": "rect", "fillcolor": translucent(INK, 0.05), "line": {"width": 0}}
        line = {"type": "line", "line": {"color": INK, "width": 1, "dash": "4px,3px"}}
        return [
            span | band | {f"{along}0": low, f"{along}1": high},
            span | line | {f"{along}0": score, f"{along}1": score},
        ]


def _padded(values: NDArray[np.float64], open_ended: bool) -> tuple[float, float]:
    start, end = (float(values.min()), float(values.max())) if values.size else (0.0, 1.0)
    span = (end - start) or abs(end) or 1.0
    return start - _PADDING * span, end + (4 if open_ended else 1) * _PADDING * span
