"""From an axis in plotly's format to pixels and ticks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from experiments.report.style import Spec

_MOST_TICKS = 7
_PADDING = 0.04
_LARGE = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))


@dataclass(frozen=True)
class Axis:
    """`start` and `end` are logarithms on a log axis, as in plotly."""

    spec: Spec
    start: float
    end: float
    pixels: tuple[float, float] = (0, 1)  # of its start and its end

    @classmethod
    def fit(cls, spec: Spec, values: Sequence[float], *, padded: bool) -> Self:
        """The axis with its own range, or else with one that holds `values`."""
        if "range" in spec:
            return cls(spec, *spec["range"])
        if spec.get("type") == "log":
            values = [math.log10(value) for value in values if value > 0]
        start, end = min(values, default=0), max(values, default=1)
        room = _PADDING * (end - start) * padded if start < end else abs(start) / 2 or 1
        return cls(spec, start - room, end + room)

    @property
    def log(self) -> bool:
        return self.spec.get("type") == "log"

    @property
    def title(self) -> str:
        return str(self.spec.get("title", {}).get("text", ""))

    def place(self, value: float) -> float:
        """The pixel of a value, or of the axis's end if the value lies beyond it."""
        if self.log:
            value = math.log10(value) if value > 0 else -math.inf
        share = min(max((value - self.start) / (self.end - self.start), 0), 1)
        return self.pixels[0] + share * (self.pixels[1] - self.pixels[0])

    def ticks(self) -> list[tuple[float, str]]:
        """Values with their labels."""
        if "tickvals" in self.spec:
            return list(zip(self.spec["tickvals"], self.spec["ticktext"], strict=True))
        start, end = (10**bound if self.log else bound for bound in (self.start, self.end))
        if self.log and end > 10 * start:
            values = _round_powers(self.start, self.end)
        else:
            values = _round_steps(start, end, self.spec.get("dtick"))
        return [(value, _label(value)) for value in values if start <= value <= end]


def _round_steps(start: float, end: float, step: float | None) -> list[float]:
    least = (end - start) / _MOST_TICKS
    unit = 10.0 ** math.floor(math.log10(least))
    step = step or next(lead * unit for lead in (1, 2, 5, 10) if lead * unit >= least)
    return [count * step for count in range(math.ceil(start / step), math.floor(end / step) + 1)]


def _round_powers(start: float, end: float) -> list[float]:
    decades = end - start
    leads = (1, 2, 5) if decades < 2.2 else (1, 3) if decades < 3.2 else (1,)
    powers = range(math.floor(start), math.ceil(end) + 1, int(decades // _MOST_TICKS) + 1)
    return [float(f"{lead}e{power}") for power in powers for lead in leads]


def _label(value: float) -> str:
    size, letter = next((large for large in _LARGE if large[0] <= abs(value) < 1e15), (1, ""))
    return f"{value / size:.10g}{letter}"
