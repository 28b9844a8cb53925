"""Charts of how the score depends on the parameters."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from experiments.core import formatting
from experiments.report.scores import (
    Scale,
    baseline_of,
    exact,
    measured,
    positions,
)
from experiments.report.style import (
    BETTER,
    FAINT,
    INK,
    MOST_PANELS,
    MUTED,
    Chart,
    Panels,
    Spec,
    distinct_labels,
    hover,
    numbers,
    plain_label,
    thinned,
)
from experiments.report.values import ValueAxis
from experiments.stats.evidence import PROVEN, UNPROVEN, WORSE
from experiments.terminal.parameters import played_together
from tetrisai.errors import match_name

if TYPE_CHECKING:
    from experiments.results import Results

_THE_OTHERS = {
    "one_at_a_time": " (the others at the baseline's values)",
    "coordinate": " (the others as they stood when its turn came)",
    "grid": " (the others as in the grid's best candidate)",
    "sobol": " (averaged over the others; each dot is a candidate)",
}
_TOGETHER = {PROVEN: "a proven gain", UNPROVEN: "no proven gain", WORSE: "worse than the baseline"}


def by_importance(run: "Results") -> pd.DataFrame:
    """The searched parameters, indexed by name, the most important first."""
    if run.parameters.empty:
        return pd.DataFrame()
    rows = run.parameters.set_index("name")
    return rows.sort_values("importance", ascending=False, kind="stable")


def chosen(known: Sequence[str], wanted: Sequence[str]) -> tuple[list[str], str]:
    """The parameters to draw, and a sentence for the note if some are left out."""
    if wanted:
        return [match_name(name, known, "parameter") for name in wanted], ""
    if len(known) <= MOST_PANELS:
        return list(known), ""
    return list(known[:MOST_PANELS]), f" These {MOST_PANELS} of the {len(known):,} matter most."


def responses(run: "Results", wanted: Sequence[str] = ()) -> Chart | None:
    points = measured(run.responses)
    if points.empty or run.parameters.empty or run.candidates.empty:
        return None
    parameters, tried = by_importance(run), set(points["parameter"])
    names, left_out = chosen([name for name in parameters.index if name in tried], wanted)
    points, baseline = points[points["parameter"].isin(names)], baseline_of(run.candidates)
    if run.metric.paired:  # the curves are differences from it, so its own doubt is not theirs
        baseline = baseline.assign(low=baseline["score"], high=baseline["score"])
    method = method_of(run)
    samples = thinned(measured(run.candidates)) if method == "sobol" else points[:0]
    scale, panels = Scale.fit(run.metric, points, baseline, exact(samples)), Panels(len(names))
    data, shapes, layout = list[Spec](), list[Spec](), panels.wide | {"showlegend": False}
    # Values that were played together have the leader's evidence, and none of their own.
    labels, together = distinct_labels(names, 30), played_together(parameters)
    for index, name in enumerate(names):
        curve, parameter = points[points["parameter"] == name], parameters.loc[name].to_dict()
        evidence = None if together else parameter["evidence"]
        across = ValueAxis(curve["value"], log=parameter["log"])
        traces = _response(name, curve, parameter["best"], samples, across, scale)
        traces[-1]["marker"]["color"] = BETTER if evidence == PROVEN else MUTED
        data += [trace | panels.axes(index) for trace in traces]
        shapes += scale.reference(baseline, "y", panels.axes(index))
        title = f"<b>{labels[index]}</b>"
        if isinstance(evidence, str):
            title += plain_label(f" = {formatting.weight(parameter['best'])}: {evidence}")
        layout |= panels.layout_of(
            index,
            x={
                "nticks": 7,
                **across.spec,
                "title": {"text": title, "font": {"color": INK}},
                "showgrid": False,
                "ticks": "outside",
                "tickcolor": FAINT,
            },
            y={"nticks": 7} | scale.axis(titled=False),
        )
    ringed = "The value that led is ringed, in green if its gain is proven."
    if together:
        evidence = parameters["evidence"].dropna().iloc[0]
        ringed = f"The leader's values are ringed. Together they are {_TOGETHER[evidence]}."
    note = (
        f"{scale.title} against each parameter{_THE_OTHERS.get(method, '')}, "
        f"{scale.band_note(points)}. {ringed} The baseline is dashed.{scale.explain(points)}"
    )
    return Chart(
        "Response curves", note + left_out, data, layout | {"shapes": shapes}, panels.narrow
    )


def _response(
    name: str,
    points: pd.DataFrame,
    best: Any,
    samples: pd.DataFrame,
    across: ValueAxis,
    scale: Scale,
) -> list[Spec]:
    """A panel's traces, the ring last. Where the curve is an average, `samples` lie behind it."""
    points = points.assign(place=across.places(points["value"])).sort_values("place")
    points = thinned(points, keep=np.flatnonzero(points["value"] == best))
    headings = (plain_label(f"{name} = {formatting.weight(value)}") for value in points["value"])
    traces = scale.curve(points["place"], points, headings, joined=across.is_numeric)
    if not samples.empty:
        points = samples.assign(value=samples[name], place=across.places(samples[name]))
        dots = {"marker": {"color": FAINT, "size": 4}, **hover(map(plain_label, points["name"]))}
        traces.insert(0, _markers(points, scale) | dots)
    ring = {"symbol": "circle-open", "size": 15, "line": {"width": 2.5}}
    chosen_point = _markers(points[points["value"] == best][:1], scale)
    return [*traces, chosen_point | {"marker": ring, "cliponaxis": False, "hoverinfo": "skip"}]


def _markers(rows: pd.DataFrame, scale: Scale) -> Spec:
    return {
        "x": numbers(rows["place"]),
        "y": numbers(scale.clip(positions(rows))),
        "mode": "markers",
    }


def method_of(run: "Results") -> str:
    return str(run.config.get("search", {}).get("method"))
