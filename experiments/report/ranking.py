"""Charts that set candidates' scores against each other."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from experiments.core import formatting
from experiments.core.findings import BASELINE, FLAG, FLAG_LEGEND
from experiments.core.formatting import elo, elo_text
from experiments.core.problem import Metric
from experiments.report.scores import (
    Scale,
    baseline_of,
    descriptions,
    measured,
    positions,
)
from experiments.report.style import (
    ACCENT,
    BETTER,
    FAINT,
    INK,
    PAIR_GAP,
    WORSE,
    Chart,
    Spec,
    name_axis,
    numbers,
    plain_label,
    thinned,
    translucent,
)

if TYPE_CHECKING:
    from experiments.results import Results

TOP = 20

OUTCOMES = {
    "Baseline": INK,
    "Better than the baseline": BETTER,
    "Not told from the baseline": ACCENT,
    "Worse": WORSE,
}


def leading(candidates: pd.DataFrame, top: int) -> pd.DataFrame:
    """The first `top` candidates and the baseline, each with its place as the index.

    An optimiser's samples are left out: they played too little to be set beside the others.
    """
    if candidates.empty:
        return candidates
    rows = candidates.set_axis(range(1, len(candidates) + 1))
    rows = rows[rows["status"] != "sample"]
    return rows[(rows.index <= top) | (rows["name"] == BASELINE)]


def outcomes(candidates: pd.DataFrame, metric: Metric) -> list[str]:
    """For each candidate, the key of `OUTCOMES` that its difference from the baseline earns."""
    baseline, better, undecided, worse = OUTCOMES
    above, below = (better, worse) if metric.higher_is_better else (worse, better)
    cases = [
        candidates["name"] == BASELINE,
        candidates["status"] == "disqualified",
        candidates["difference_low"] > 0,
        candidates["difference_high"] < 0,
    ]
    return list(np.select(cases, [baseline, worse, above, below], undecided).tolist())


def ranking(run: "Results", top: int = TOP) -> Chart | None:
    rows = measured(leading(run.candidates, top))
    if rows.empty:
        return None
    note = "Exact scores." if run.metric.exact else "Scores in the search, with 95% intervals."
    metric = run.metric
    if metric.paired and len(rows) > 1:  # the scores' own doubts are mostly shared
        note = "Differences from the baseline on the same seeds, with 95% intervals."
        metric = replace(metric, label=f"difference in {metric.label}")
        gaps = rows[["difference", "difference_low", "difference_high"]].fillna(0)
        rows = rows.assign(**dict(zip(("score", "low", "high"), gaps.to_numpy().T, strict=True)))
    note += " The dashed line is the baseline's."
    if (rows["status"] == "disqualified").any():
        note += " Losing far more often than the baseline counts as worse, whatever the score."
    if top < len(leading(run.candidates, len(run.candidates))) > len(rows):
        note = f"The best of {formatting.count(len(run.candidates), 'candidates')}. {note}"
    rows, baseline = rows.assign(group=outcomes(rows, run.metric)), baseline_of(rows)
    if "heavy_tail" in rows and rows["heavy_tail"].any():
        rows["name"] = rows["name"].mask(rows["heavy_tail"], rows["name"] + f" {FLAG}")
        note += f" {FLAG_LEGEND}"
    return forest("Ranking", note, rows, OUTCOMES, metric, baseline)


def field(run: "Results") -> Chart | None:
    everyone = measured(leading(run.candidates, len(run.candidates)))
    if len(everyone) <= TOP + 1:
        return None
    rows, baseline = thinned(everyone), baseline_of(everyone)
    scale = Scale.fit(run.metric, rows, baseline)
    note = "Every score in the order of the ranking. Candidates that a race dropped come last."
    if len(rows) < len(everyone):
        note += f" {len(rows)} evenly spaced places are drawn."
    layout = {
        "height": 320,
        "showlegend": False,
        "xaxis": {"title": {"text": "Place"}, "tickformat": ",d", "showgrid": False},
        "yaxis": scale.axis(),
        "shapes": scale.reference(baseline, "y"),
    }
    data = scale.curve(rows.index, rows, map(plain_label, rows["name"]))
    return Chart("The whole field", note + scale.explain(rows), data, layout)


def confirmation(run: "Results") -> Chart | None:
    if run.candidates.empty:
        return None
    searched = run.candidates[run.candidates["confirmed_score"].notna()]
    if searched.empty:
        return None
    fresh = searched.assign(
        **{key: searched[f"confirmed_{key}"] for key in ("score", "low", "high")}
    )
    groups = {"In the search": FAINT, "On fresh seeds": ACCENT}
    parts = [
        part.assign(group=group) for part, group in zip((searched, fresh), groups, strict=True)
    ]
    rows = measured(pd.concat(parts).sort_index(kind="stable"))
    note = (
        "The leader's score in the search may be flattered by the luck that made it the leader. "
        "The verdict rests on the fresh seeds alone."
    )
    baseline = baseline_of(fresh)
    return forest("Search and confirmation", note, rows, groups, run.metric, baseline, paired=True)


def forest(
    title: str,
    note: str,
    rows: pd.DataFrame,
    groups: Mapping[str, str],
    metric: Metric,
    baseline: pd.DataFrame,
    *,
    paired: bool = False,
) -> Chart:
    """A dot and an interval for each row, in the colour of its `group`.

    If they are `paired`, the rows of one name share a label.
    """
    scale = Scale.fit(metric, rows, baseline)
    if paired:
        lines, names = pd.factorize(rows["name"])
        rows = rows.assign(line=lines + PAIR_GAP * rows["name"].duplicated())
    else:
        names = pd.Index(rows["name"])
        rows = rows.assign(line=range(len(rows)))
    data = [
        trace
        for group, colour in groups.items()
        if not (members := rows[rows["group"] == group]).empty
        for trace in _intervals(members, group, colour, scale)
    ]
    axis, names_above = name_axis(list(names), paired=paired)
    frame = 150 if metric.elo else 110
    layout = {
        "height": frame + len(names) * (60 if paired else 27),
        "showlegend": True,
        "xaxis": scale.axis(),
        "yaxis": axis,
        "shapes": scale.reference(baseline, "x"),
    }
    if metric.elo:
        layout["xaxis2"] = _elo_axis(scale)
        data.append({"xaxis": "x2", "showlegend": False})  # an axis without a trace is not drawn
    narrow = names_above | {"height": frame + 30 + len(names) * (60 if paired else 40)}
    return Chart(title, note + scale.explain(rows), data, layout, narrow)


def _intervals(rows: pd.DataFrame, group: str, colour: str, scale: Scale) -> list[Spec]:
    gaps = np.full(len(rows), np.nan)
    bars = {
        "x": numbers(scale.clip(np.column_stack([rows["low"], rows["high"], gaps]).ravel())),
        "y": numbers(np.column_stack([rows["line"], rows["line"], gaps]).ravel()),
        "mode": "lines",
        "line": {"color": translucent(colour, 0.35), "width": 5},
        "legendgroup": group,
        "showlegend": False,
        "hoverinfo": "skip",
    }
    dots = {
        "x": numbers(scale.clip(positions(rows))),
        "y": numbers(rows["line"]),
        "mode": "markers",
        "marker": {
            "color": colour,
            "size": 10,
            "symbol": scale.symbols(rows, "x"),
        },
        "name": group,
        "legendgroup": group,
        "cliponaxis": False,
        **descriptions(rows, scale.metric, map(plain_label, rows["name"])),
    }
    return [bars, dots]


def _elo_axis(scale: Scale) -> Spec:
    """A second ruler for shares of points, with ticks at round Elo differences."""
    start, end = (elo(min(max(share, 0.05), 0.95)) for share in (scale.start, scale.end))
    step = next((step for step in (1, 2, 5, 10, 20, 50, 100) if end - start <= 7 * step), 200)
    shares = [1 / (1 + 10 ** (-tick / 400)) for tick in range(-600, 601, step)]
    shares = [share for share in shares if scale.start <= share <= scale.end]
    return scale.axis() | {
        "title": {"text": "Elo difference from the opponent"},
        "overlaying": "x",
        "matches": "x",
        "side": "top",
        "showgrid": False,
        "ticks": "outside",
        "tickcolor": FAINT,
        "tickvals": numbers(shares),
        "ticktext": [elo_text(share) for share in shares],
    }
