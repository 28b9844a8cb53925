"""Charts of the course of a run: its rounds, its fits, and what they cost."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from experiments.core import formatting
from experiments.report.parameters import by_importance, chosen, method_of
from experiments.report.ranking import leading
from experiments.report.scores import Scale, baseline_of, measured
from experiments.report.style import (
    ACCENT,
    FAINT,
    INK,
    SERIES,
    Chart,
    Panels,
    Spec,
    axis_for,
    distinct_labels,
    hover,
    name_axis,
    numbers,
    plain_label,
    sentence_case,
    thinned,
)
from experiments.report.values import ValueAxis

if TYPE_CHECKING:
    from experiments.results import Results

_MOST_FITS = 24
_MOST_SPENDERS = 10
# By the first word of a stage, so that the generations count as one.
_STAGES = {
    "pilot": ("Pilots", FAINT),
    "generation": ("Generations", "#8fb1ea"),
    "rank": ("Ranking", ACCENT),
    "confirm": ("Confirmation", SERIES[1]),
}


def _means(run: "Results") -> list[str]:
    """The parameters of an optimiser's mean, the most important first; none for other searches."""
    return [name for name in by_importance(run).index if name in run.history]


def _step_axis(steps: pd.DataFrame) -> Spec:
    """Ticks at whole numbers only."""
    return {"showgrid": False, "nticks": 6} | ({"dtick": 1} if len(steps) <= 6 else {})


def progress(run: "Results") -> Chart | None:
    rounds = thinned(measured(run.history))
    # The rounds of a single race only sharpen the ranking, and make no progress.
    if len(rounds) < 2 or not (_means(run) or method_of(run) == "coordinate"):
        return None
    baseline = baseline_of(run.candidates)
    medians = rounds["median"].dropna() if "median" in rounds else pd.Series()
    typical = pd.DataFrame(dict.fromkeys(("score", "low", "high"), medians))
    scale = Scale.fit(run.metric, rounds, baseline, typical)
    band, line = scale.curve(rounds["step"], rounds, map(plain_label, rounds["leader"]))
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
    note = f"The score of the {subject}, {scale.band_note(rounds)}. "
    note += "The dashed line is the baseline."
    return Chart("Progress", note + scale.explain(rounds), data, layout)


def paths(run: "Results", wanted: Sequence[str] = ()) -> Chart | None:
    if run.history.empty or not (known := _means(run)):
        return None
    names, left_out = chosen(known, wanted)
    if not wanted:  # as the config lists them, which keeps a table of weights together
        names.sort(key=list(run.parameters["name"]).index)
    steps, parameters = thinned(run.history, 200), by_importance(run)
    panels = Panels(len(names), most_columns=4, narrow_columns=2, row_height=160)
    data, layout = list[Spec](), panels.wide | {"showlegend": False}
    labels = distinct_labels(names, 24)
    for index, name in enumerate(names):
        rows = steps[steps[name].notna()]
        start, along = parameters["baseline"][name], numbers(rows["step"])
        up = ValueAxis([start, *rows[name]], log=parameters["log"][name])
        reference = {
            "x": along[:1] + along[-1:],
            "y": numbers(up.places([start, start])),
            "mode": "lines",
            "line": {"color": INK, "width": 1, "dash": "4px,3px"},
            "hoverinfo": "skip",
        }
        path = {
            "x": along,
            "y": numbers(up.places(rows[name])),
            "mode": "lines" if len(rows) > 1 else "markers",
            "line": {"color": ACCENT, "width": 2},
            "hovertemplate": "%{y} in generation %{x}<extra></extra>",
        }
        data += [trace | panels.axes(index) for trace in (reference, path)]
        title = {"text": f"<b>{labels[index]}</b>", "font": {"color": INK, "size": 11}}
        layout |= panels.layout_of(
            index,
            x=_step_axis(steps) | {"title": title},
            y={"nticks": 5} | up.spec,
        )
    note = "The optimiser's mean over the generations. The dashed line is the baseline's value."
    return Chart("Paths of the weights", note + left_out, data, layout, panels.narrow)


def learning(run: "Results") -> Chart | None:
    """A panel for each reading of the fits' curves, against their work, which comes first."""
    sums = [str(column) for column in run.curves if column not in ("name", "step")]
    if run.curves.empty or len(sums) < 2:
        return None
    along, *columns = sums
    fits = dict(list(run.curves.groupby("name", sort=False, observed=True)))
    ranked = [name for name in run.candidates.get("name", ()) if name in fits]
    names = list(dict.fromkeys([*ranked, *fits]))[:_MOST_FITS]
    panels = Panels(len(columns), most_columns=2, row_height=290)
    data, layout = list[Spec](), panels.wide | {"showlegend": True}
    labels = distinct_labels(names, 32)
    for index, column in enumerate(columns):
        for place, name in enumerate(names):
            rows, named = thinned(fits[name].dropna(subset=column)), place < len(SERIES)
            curve = {
                "x": numbers(rows[along]),
                "y": numbers(rows[column]),
                "mode": "lines+markers" if len(rows) <= 12 else "lines",
                "line": {"color": SERIES[place] if named else FAINT, "width": 2 if named else 1},
                "name": labels[place],
                "legendgroup": str(place),
                "showlegend": named and index == 0,
                **hover(
                    f"<b>{plain_label(name)}</b><br>{formatting.number(y)}" for y in rows[column]
                ),
            }
            data.append(curve | panels.axes(index))
        values = run.curves[column][run.curves[column].between(0, float("inf"), "neither")]
        log = bool(values.max() > 10 * values.min())
        title = plain_label(sentence_case(column)) + " (log scale)" * log
        layout |= panels.layout_of(
            index,
            x={"title": {"text": sentence_case(along)}, "showgrid": False},
            y=axis_for(values, log=log) | {"title": {"text": title}},
        )
    note = "What each fit saw while it learnt. These are rough readings: the ranking is by play."
    if len(fits) > len(names):
        note += f" The best {len(names)} of {len(fits):,} fits are drawn."
    return Chart("Learning curves", note, data, layout, panels.narrow)


def spending(run: "Results") -> Chart | None:
    if run.blocks.empty or run.candidates.empty:
        return None
    names, totals = _work_by_line_and_stage(run)
    whole, data = totals.to_numpy().sum(), list[Spec]()
    if not whole:  # every game was lost with its first piece
        return None
    for stage in dict.fromkeys([*(known for known in _STAGES if known in totals), *totals]):
        label, colour = _STAGES.get(str(stage), (stage, INK))
        parts = totals[stage]
        data.append(
            {
                "type": "bar",
                "orientation": "h",
                "x": numbers(parts),
                "y": numbers(parts.index),
                "name": plain_label(f"{label} {parts.sum() / whole:.0%}"),
                "marker": {"color": colour},
                **hover(
                    plain_label(f"{label}: {formatting.count(part, run.unit)}") for part in parts
                ),
            }
        )
    axis, names_above = name_axis(names)
    layout = {
        "height": 100 + 27 * len(names),
        "barmode": "stack",
        "bargap": 0.4,
        "showlegend": True,
        "legend": {"traceorder": "normal"},
        "xaxis": {"title": {"text": plain_label(sentence_case(run.unit))}},
        "yaxis": axis,
    }
    narrow = names_above | {"height": 120 + 40 * len(names), "bargap": 0.7}
    note = f"{formatting.count(whole, run.unit)} in all, by candidate and by purpose."
    return Chart(f"Where the {run.unit} were spent", note, data, layout, narrow)


def _work_by_line_and_stage(run: "Results") -> tuple[list[str], pd.DataFrame]:
    """The leading candidates have a line each, and all the others share the last."""
    series = run.blocks.groupby(["name", "stage"], observed=True, dropna=False, sort=False)
    spent = series[run.unit].sum().reset_index().astype({"name": object, "stage": str})
    names = list(leading(run.candidates, _MOST_SPENDERS)["name"])
    lines = spent["name"].map({name: line for line, name in enumerate(names)})
    if lines.isna().any():
        names.append("all the others")
    stages = spent["stage"].str.extract(r"(?:search-\d+-)?([^-]*)")[0]
    totals = spent.groupby([lines.fillna(len(names) - 1), stages])[run.unit].sum()
    return names, totals.unstack(fill_value=0)
