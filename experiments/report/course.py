"""Charts of the course of a run: its rounds, its fits, and what they cost."""

import re
from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING

import pandas as pd

from experiments import formatting
from experiments.report.parameters import by_importance, chosen
from experiments.report.ranking import leading
from experiments.report.scores import Scale, baseline_of, bounds_note, measured
from experiments.report.style import (
    ACCENT,
    FAINT,
    INK,
    SERIES,
    Chart,
    Panels,
    Spec,
    as_text,
    hover,
    name_axis,
    numbers,
    sentence_case,
    thinned,
)

if TYPE_CHECKING:
    from experiments.results import Run

_MOST_FITS = 24
_MOST_SPENDERS = 10
_STAGES = {
    "pilot": "Pilots",
    "rank": "Ranking",
    "generation": "Generations",
    "confirm": "Confirmation",
}


def _means(run: "Run") -> list[str]:
    """The parameters of an optimiser's mean, the most important first; none for other searches."""
    return [name for name in by_importance(run).index if name in run.history]


def _step_axis(steps: pd.DataFrame) -> Spec:
    """Ticks at whole numbers only."""
    return {"showgrid": False, "nticks": 6} | ({"dtick": 1} if len(steps) <= 6 else {})


def progress(run: "Run") -> Chart | None:
    rounds = thinned(measured(run.history))
    if len(rounds) < 2:
        return None
    baseline = baseline_of(run.candidates)
    medians = rounds["median"].dropna() if "median" in rounds else pd.Series()
    typical = pd.DataFrame(dict.fromkeys(("score", "low", "high"), medians))
    scale = Scale.fit(run.metric, rounds, baseline, typical)
    band, line = scale.curve(rounds["step"], rounds, map(as_text, rounds["leader"]))
    data = [band | {"showlegend": False}, line | {"name": "The optimiser's mean"}]
    if not medians.empty:
        data.append(
            {
                "x": numbers(rounds["step"][medians.index]),
                "y": numbers(scale.clip(medians)),
                "mode": "lines",
                "line": {"color": SERIES[1], "width": 1.5},
                "name": "Its median candidate",
                **hover(f"Median: {formatting.number(median)}" for median in medians),
            }
        )
    layout = {
        "height": 340,
        "showlegend": not medians.empty,
        "xaxis": _step_axis(rounds) | {"title": {"text": "Generation" if _means(run) else "Round"}},
        "yaxis": scale.axis(),
        "shapes": scale.reference(baseline, "y"),
    }
    subject = "mean after each generation" if _means(run) else "leader after each round"
    note = f"The score of the {subject}, with a 95% band. The dashed line is the baseline."
    return Chart("Progress", note + bounds_note(rounds), data, layout)


def paths(run: "Run", wanted: Sequence[str] = ()) -> Chart | None:
    if run.history.empty or not (known := _means(run)):
        return None
    names, left_out = chosen(known, wanted)
    steps, parameters = thinned(run.history, 200), by_importance(run)
    panels = Panels(len(names), most_columns=4, narrow_columns=2, row_height=160)
    data, layout = list[Spec](), panels.wide | {"showlegend": False}
    for index, name in enumerate(names):
        rows = steps[steps[name].notna()]
        start, along = parameters["baseline"][name], numbers(rows["step"])
        reference = {
            "x": along[:1] + along[-1:],
            "y": numbers([start, start]),
            "mode": "lines",
            "line": {"color": INK, "width": 1, "dash": "4px,3px"},
            "hoverinfo": "skip",
        }
        path = {
            "x": along,
            "y": numbers(rows[name]),
            "mode": "lines" if len(rows) > 1 else "markers",
            "line": {"color": ACCENT, "width": 2},
            "hovertemplate": "%{y:.5g} in generation %{x}<extra></extra>",
        }
        data += [trace | panels.axes(index) for trace in (reference, path)]
        title = {"text": f"<b>{as_text(name, 24)}</b>", "font": {"color": INK, "size": 11}}
        layout |= panels.layout_of(
            index,
            x=_step_axis(steps) | {"title": title},
            y={"type": "log" if parameters["log"][name] else "linear", "nticks": 5},
        )
    note = "The optimiser's mean over the generations. The dashed line is the baseline's value."
    return Chart("Paths of the weights", note + left_out, data, layout, panels.narrow)


def learning(run: "Run") -> Chart | None:
    """A panel for each column of the fits' curves, against their work if they count it."""
    sums = [column for column in run.curves if column not in ("name", "step")]
    if run.curves.empty or not sums:
        return None
    along = "backups" if "backups" in sums else "step"
    columns = [str(column) for column in sums if column != along]
    fits = dict(list(run.curves.groupby("name", sort=False, observed=True)))
    ranked = [name for name in run.candidates.get("name", ()) if name in fits]
    names = list(dict.fromkeys([*ranked, *fits]))[:_MOST_FITS]
    panels = Panels(len(columns), most_columns=2, row_height=290)
    data, layout = list[Spec](), panels.wide | {"showlegend": True}
    for index, column in enumerate(columns):
        for place, name in enumerate(names):
            rows, named = thinned(fits[name].dropna(subset=column)), place < len(SERIES)
            curve = {
                "x": numbers(rows[along]),
                "y": numbers(rows[column]),
                "mode": "lines+markers" if len(rows) <= 12 else "lines",
                "line": {"color": SERIES[place] if named else FAINT, "width": 2 if named else 1},
                "name": as_text(name, 32),
                "legendgroup": str(place),
                "showlegend": named and index == 0,
                **hover(f"<b>{as_text(name)}</b><br>{formatting.number(y)}" for y in rows[column]),
            }
            data.append(curve | panels.axes(index))
        values = run.curves[column][run.curves[column].between(0, float("inf"), "neither")]
        log = bool(values.max() > 10 * values.min())
        title = as_text(sentence_case(column)) + " (log scale)" * log
        layout |= panels.layout_of(
            index,
            x={"title": {"text": sentence_case(along)}, "showgrid": False},
            y={"title": {"text": title}, "type": "log" if log else "linear"},
        )
    note = "What each fit saw while it learnt. These are rough readings: the ranking is by play."
    if len(fits) > len(names):
        note += f" The best {len(names)} of {len(fits):,} fits are drawn."
    return Chart("Learning curves", note, data, layout, panels.narrow)


def spending(run: "Run") -> Chart | None:
    if run.blocks.empty or run.candidates.empty:
        return None
    work = run.blocks.groupby(["name", "stage"], observed=True, dropna=False, sort=False)[run.unit]
    spent = work.sum().reset_index()
    kinds = {stage: _kind(stage) for stage in spent["stage"].unique()}
    names = list(leading(run.candidates, _MOST_SPENDERS)["name"])
    lines = spent["name"].astype(object).map({name: line for line, name in enumerate(names)})
    if others := spent["name"][lines.isna()].nunique(dropna=False):
        names.append(formatting.count(others, "others"))
    table = spent.groupby([lines.fillna(len(names) - 1), spent["stage"].astype(object).map(kinds)])
    totals = table[run.unit].sum().unstack(fill_value=0)
    whole = spent[run.unit].sum()
    order = [*_STAGES.values()]
    order.insert(-1, "Search")
    data = [
        {
            "type": "bar",
            "orientation": "h",
            "x": numbers(totals[kind]),
            "y": numbers(totals.index),
            "name": f"{kind} {totals[kind].sum() / whole:.0%}".replace("%", "&#37;"),
            "marker": {"color": colour},
            **hover(f"{kind}: {formatting.count(part, run.unit)}" for part in totals[kind]),
        }
        for kind, colour in zip(order, cycle((FAINT, ACCENT, "#8fb1ea", "#8fb1ea", SERIES[1])))
        if kind in totals
    ]
    axis, narrow = name_axis(names)
    layout = {
        "height": 100 + 27 * len(names),
        "barmode": "stack",
        "bargap": 0.4,
        "showlegend": True,
        "legend": {"traceorder": "normal"},
        "xaxis": {"title": {"text": sentence_case(run.unit)}},
        "yaxis": axis,
    }
    small = {"height": 120 + 40 * len(names), "bargap": 0.7, "yaxis": narrow}
    note = f"{formatting.count(whole, run.unit)} in all, by candidate and by stage."
    return Chart(f"Where the {run.unit} were spent", note, data, layout, small)


def _kind(stage: str) -> str:
    """Numbered stages, such as the generations, count as one."""
    return _STAGES.get(re.split(r"\W", stage)[0], "Search")
