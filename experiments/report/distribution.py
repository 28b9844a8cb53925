"""Tengstrand's picture: how often each candidate was in each state, with the tails drawn out."""

from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING

from experiments.core import formatting
from experiments.core.findings import BASELINE
from experiments.report.ranking import leading
from experiments.report.style import (
    GHOST,
    INK,
    SERIES,
    Chart,
    Spec,
    distinct_labels,
    numbers,
    plain_label,
    sentence_case,
)
from tetrisai.errors import match_name

if TYPE_CHECKING:
    from experiments.results import Results

_MOST_CURVES = 40
_COLOURED_IN_A_CROWD = 4


def distribution(run: "Results", wanted: Sequence[str] = ()) -> Chart | None:
    label = run.manifest.histogram_label
    if label is None or run.candidates.empty:
        return None
    known = run.candidates["name"]
    names = [
        name if name in known.array else match_name(name, known, "candidate") for name in wanted
    ]
    names = names or list(leading(run.candidates, _MOST_CURVES)["name"])
    shares = run.histograms(names)
    if shares.empty:
        return None
    curves = dict(list(shares[shares["share"] > 0].groupby("name", observed=True)))
    names = [name for name in names if name in curves]
    coloured = [name for name in names if name != BASELINE]
    if not wanted and len(coloured) > len(SERIES):
        coloured = coloured[:_COLOURED_IN_A_CROWD]
    colours = dict(zip(coloured, cycle(SERIES))) | {BASELINE: INK}
    data, labels = list[Spec](), distinct_labels(names, 48)
    for place, name in reversed(list(enumerate(names))):  # the best is drawn last, on top
        line: Spec = {"color": colours.get(name, GHOST), "width": 2 if name in colours else 1}
        data.append(
            {
                "x": curves[name]["value"].tolist(),
                "y": numbers(curves[name]["share"]),
                "mode": "lines",
                "line": line | ({"dash": "5px,3px"} if name == BASELINE else {}),
                "zorder": int(name in colours),
                "name": labels[place],
                "showlegend": name in colours,
                "legendrank": place + 1,
                "hovertemplate": (
                    f"<b>{plain_label(name)}</b><br>"
                    f"%{{x}} {plain_label(label)}: %{{y:.3g}}<extra></extra>"
                ),
            }
        )
    wording = run.manifest.wording
    share = f"Share of {wording.histogram_counts}" if wording.histogram_counts else "Share"
    layout = {
        "height": 440,
        "showlegend": True,
        "dragmode": "zoom",  # on a touch screen too
        "xaxis": {"title": {"text": plain_label(sentence_case(label))}, "showgrid": False},
        "yaxis": {
            "title": {"text": plain_label(f"{share} (log scale)")},
            "type": "log",
            "exponentformat": "power",
            "minorloglabels": "complete",
            "nticks": 6,
        },
    }
    note = wording.histogram_note
    if grey := sum(name not in colours for name in names):
        note += f" Grey: {formatting.count(grey, 'more candidates')}, named on hover."
    note += " Drag to zoom, and double-click to return."
    return Chart(f"Distribution of {label}", note.lstrip(), data, layout, {"height": 480})
