"""Which parameters matter: those with room for gain, apart from those that can only do harm."""

from typing import TYPE_CHECKING

import pandas as pd

from experiments.core import formatting
from experiments.report.parameters import by_importance
from experiments.report.style import (
    ACCENT,
    BETTER,
    WORSE,
    Chart,
    Spec,
    hover,
    name_axis,
    numbers,
    plain_label,
)
from experiments.stats.evidence import PROVEN
from experiments.terminal.parameters import played_together

if TYPE_CHECKING:
    from experiments.results import Results

_FEWEST_BARS, _MOST_BARS = 8, 20


def importance(run: "Results") -> Chart | None:
    parameters = by_importance(run)
    if len(parameters) < 2 or not (parameters["importance"] > 0).any():
        return None
    if (rooms := parameters.dropna(subset="room_for_gain")).empty:
        return _sensitivity(parameters["importance"].dropna())
    return _rooms(rooms.sort_values(["room_for_gain", "room_for_harm"], ascending=False), run)


def _rooms(rooms: pd.DataFrame, run: "Results") -> Chart:
    names = list(rooms.index[:_MOST_BARS])
    rooms = rooms[:_MOST_BARS].reset_index()
    gains, harms, proven = (
        rooms["room_for_gain"],
        -rooms["room_for_harm"],
        (rooms["evidence"] == PROVEN) & (not played_together(run.parameters)),
    )
    groups = {
        "Room for harm": (harms, WORSE),
        "Room for gain, unproven": (gains[~proven], ACCENT),
        "Room for gain, proven": (gains[proven], BETTER),
    }
    data = [
        _bars(shown, [formatting.number(size, signed=True) for size in shown], names, colour)
        | {"name": group}
        for group, (sizes, colour) in groups.items()
        if not (shown := sizes[sizes != 0]).empty
    ]
    for_labels = (gains.max() - harms.min()) / 4 or 1
    across = {
        "title": {"text": plain_label(f"Gain in {run.metric.label}")},
        "range": numbers([harms.min() - for_labels, gains.max() + for_labels]),
    }
    note = (
        "How far the score rose and fell as each parameter left the baseline's value, over the "
        "values that were tried. These are scores of the search, so luck adds to both sides."
    )
    return _chart(note, data, names, {"xaxis": across, "showlegend": True}, frame=110)


def _sensitivity(shares: "pd.Series[float]") -> Chart:
    """An optimiser moves all its weights at once, so none has a gain of its own."""
    shares = shares.head(_MOST_BARS)
    shares = shares.head(max(_FEWEST_BARS, int((shares >= 0.005).sum())))  # no long tail of 0%
    names, labels = list(shares.index), [f"{share:.0%}" for share in shares]
    bars = _bars(shares.reset_index(drop=True), labels, names, ACCENT)
    across = {"visible": False, "range": [0, shares.max() * 1.15], "fixedrange": True}
    note = (
        "Each parameter's share of the variation in the score within a generation. A large share "
        "may be room for harm alone, and a small one may be noise."
    )
    return _chart(note, [bars], names, {"xaxis": across}, frame=60)


def _bars(sizes: "pd.Series[float]", labels: list[str], names: list[str], colour: str) -> Spec:
    """`sizes` is indexed by line."""
    return {
        "type": "bar",
        "orientation": "h",
        "x": numbers(sizes),
        "y": numbers(sizes.index),
        "marker": {"color": colour},
        "text": labels,
        "textposition": "outside",
        "cliponaxis": False,
        **hover(plain_label(names[line]) for line in sizes.index),
    }


def _chart(note: str, data: list[Spec], names: list[str], layout: Spec, frame: int) -> Chart:
    axis, names_above = name_axis(names)
    shared = {"height": frame + 27 * len(names), "barmode": "relative", "bargap": 0.35}
    narrow = names_above | {"height": frame + 20 + 40 * len(names), "bargap": 0.7}
    return Chart("Which parameters matter", note, data, layout | shared | {"yaxis": axis}, narrow)
