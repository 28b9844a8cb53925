"""Charts of the course of a run: its rounds, its fits, the states it was in, and what it cost."""

import math
import re
from collections import defaultdict
from dataclasses import replace
from itertools import compress, cycle

from experiments.core import formatting
from experiments.core.findings import BASELINE
from experiments.presentation.cells import Estimate, Row
from experiments.presentation.view import View, rows_of
from experiments.report import axes, charts
from experiments.report.charts import ACCENT, SERIES, Axis, Bars, Chart, Panel, Series, thinned
from experiments.report.parameters import by_importance, chosen
from tetrisai.errors import match_name

_MOST_FITS = 24
_MOST_CURVES, _COLOURED_IN_A_CROWD = 40, 4
_MOST_SPENDERS = 10
# By the first word of a stage, so that the generations count as one.
_PURPOSES = {
    "pilot": ("Pilots", charts.FAINT),
    "generation": ("Generations", "#8fb1ea"),
    "rank": ("Ranking", ACCENT),
    "confirm": ("Confirmation", SERIES[1]),
}


def progress(view: View) -> Chart | None:
    """The leading score after each round or generation."""
    rounds = thinned([row for row in view.history if Estimate.of(row).is_measured])
    # The rounds of a single race only sharpen the ranking, and make no progress.
    if len(rounds) < 2 or not ((is_optimised := bool(_means(view))) or view.method == "coordinate"):
        return None
    metric, scores = view.run.metric, list(map(Estimate.of, rounds))
    # A mean or a sample seldom plays enough for an estimate. The finalists show if a tail is heavy.
    is_withheld = any(
        entry.confirmed.is_withheld or (entry.name == view.start and entry.final.is_withheld)
        for entry in view.leading(1)
    )
    medians = [math.nan if is_withheld else row.get("median", math.nan) for row in rounds]
    has_medians = not all(map(math.isnan, medians))
    # Beside the medians, the wide bounds of means that played briefly would only flatten the chart.
    drawn = [not (has_medians and score.is_withheld) for score in scores]
    drawn[-1], leaders = True, (row["leader"] for row in rounds)
    scores = list(compress(scores, drawn))
    up = axes.score_axis(metric, [*scores, view.baseline, *(Estimate(m, m, m) for m in medians)])
    across, steps = axes.value_axis([row["step"] for row in rounds])
    places, key = list(compress(steps, drawn)), []
    series = axes.curve(places, scores, compress(leaders, drawn), up, metric)
    if has_medians:
        key = ["The optimiser's mean", "Its median candidate"]
        hover = [[f"Median: {formatting.number(median)}"] for median in medians]
        series[-1] = replace(series[-1], name=key[0])
        series.append(Series(steps, medians, SERIES[1], key[1], hover, width=1.5))
    step, subject = (_step_of(view), "mean") if is_optimised else ("round", "leader")
    note = f"The score of the {subject} after each {step}"
    note += "." if all(drawn) else ", if it played enough for an estimate."
    panel = Panel(replace(across, title=formatting.capitalised(step)), up, series, view.baseline)
    return Chart("Progress", note + axes.explain(scores, view.baseline, up), [panel], 300, key)


def paths(view: View, *wanted: str) -> Chart | None:
    """An optimiser's weights, or those named, over the generations."""
    if not (known := _means(view)):
        return None
    (names, left_out), parameters, panels = chosen(known, wanted), by_importance(view), []
    if not wanted:  # as the config lists them, which keeps a table of weights together
        names.sort(key=view.searched.index)
    for name, label in zip(names, charts.distinct_labels(names, 24), strict=True):
        rows = thinned([row for row in view.history if row[name] == row[name]], 200)
        values = [parameters[name]["baseline"], *(row[name] for row in rows)]
        up, (start, *places) = axes.value_axis(values, log=parameters[name]["log"])
        across, steps = axes.value_axis([row["step"] for row in rows])
        dots = [("circle", 6.0)] * (len(rows) == 1)
        path = Series(steps, places, ACCENT, name, f"{_step_of(view)}s", width=2, dots=dots)
        across, up = replace(across, name=label), replace(up, grid=True)
        panels.append(Panel(across, up, [path], Estimate(start, start, start)))
    note = f"The mean after each {_step_of(view)}. The dashed line is the baseline's value."
    return Chart("Paths of the weights", note + left_out, panels, 160, columns=4)


def _step_of(view: View) -> str:
    """A critic makes rounds. A search that takes over counts on from them."""
    return "round" if view.history[0]["stage"] == "critic" else "generation"


def _means(view: View) -> list[str]:
    """The parameters of an optimiser's mean, the most important first; none for other searches."""
    last = view.history[-1] if view.history else {}
    return [name for name in by_importance(view) if name in last and last[name] == last[name]]


def learning(view: View) -> Chart | None:
    """A panel for each reading of the fits' curves, against their work, which comes first."""
    run, fits = view.run, defaultdict[str, list[Row]](list)
    for row in rows_of(run.curves):
        fits[row["name"]].append(row)
    sums = [str(column) for column in run.curves if column not in ("name", "step")]
    names = list(dict.fromkeys([*(name for name in view.by_name if name in fits), *fits]))
    if any(view.by_name[name].score.is_withheld for name in names if name in view.by_name):
        sums = [column for column in sums if column != run.metric.name]  # even rougher estimates
    if not fits or len(sums) < 2:
        return None
    (along, *columns), panels = sums, []
    for column in columns:
        series = []
        for place, name in enumerate(names[:_MOST_FITS]):
            rows = thinned([row for row in fits[name] if not math.isnan(row[column])])
            x, y = ([row[key] for row in rows] for key in (along, column))
            colour, width = (SERIES[place], 2) if place < len(SERIES) else (charts.FAINT, 1)
            dots = [("circle", 6.0)] * (len(rows) if len(rows) <= 12 else 0)
            series.append(Series(x, y, colour, name, along, width, dots))
        across = axes.number_axis(
            (x for each in series for x in each.x), formatting.capitalised(along)
        )
        up = axes.number_axis((y for each in series for y in each.y), log=True)
        up = replace(up, title=formatting.capitalised(column) + " (log scale)" * up.log, grid=True)
        panels.append(Panel(across, up, series))
    note = "What each fit saw while it learnt. These are rough readings: the ranking is by play."
    if len(fits) > _MOST_FITS:
        note += f" The best {_MOST_FITS} of {len(fits):,} fits are drawn."
    return Chart("Learning curves", note, panels, 290, names[: len(SERIES)], columns=2)


def distribution(view: View, *wanted: str) -> Chart | None:
    """Tengstrand's picture: how often the best, or those named, were in each state."""
    manifest, known = view.run.manifest, view.by_name
    if (label := manifest.histogram_label) is None:
        return None
    names = [name if name in known else match_name(name, known, "candidate") for name in wanted]
    if not (shares := view.run.shares(names or [each.name for each in view.leading(_MOST_CURVES)])):
        return None
    coloured = [name for name in shares if name != BASELINE]
    if not wanted and len(coloured) > len(SERIES):
        coloured = coloured[:_COLOURED_IN_A_CROWD]
    colours, series = dict(zip(coloured, cycle(SERIES))) | {BASELINE: charts.INK}, []
    key = [name for name in shares if name in colours]
    for name in reversed([*key, *(name for name in shares if name not in key)]):  # the best on top
        seen = {value: share for value, share in enumerate(shares[name].tolist()) if share > 0}
        colour, width = (colours[name], 2) if name in colours else (charts.GHOST, 1)
        line = Series([*seen], [*seen.values()], colour, name, label, width)
        series.append(replace(line, dashed=name == BASELINE))
    across = Axis(0, max(map(len, shares.values())), formatting.capitalised(label))
    up, wording = axes.number_axis((y for s in series for y in s.y), log=True), manifest.wording
    title = f"Share of {wording.histogram_counts}" if wording.histogram_counts else "Share"
    panel = Panel(across, replace(up, title=title + " (log scale)" * up.log, grid=True), series)
    note = wording.histogram_note
    if grey := len(shares) - len(key):
        note += f" Grey: {formatting.count(grey, 'more candidates')}, named on hover."
    note += " Drag to zoom, and double-click to return."
    return Chart(f"Distribution of {label}", note.lstrip(), [panel], 420, key)


def spending(view: View) -> Chart | None:
    """The work done, by purpose. Each leading candidate has a line, and the rest share one."""
    unit, blocks = view.run.unit, view.run.blocks
    if blocks.empty or not view.candidates:
        return None
    lines = {entry.name: line for line, entry in enumerate(view.leading(_MOST_SPENDERS))}
    totals = defaultdict[str, list[float]](lambda: [0] * (len(lines) + 1))
    owners = blocks["name"].map(lines).fillna(-1).astype(int)
    spent = blocks.groupby([owners, "stage"], sort=False)[unit].sum()
    for (line, stage), work in zip(spent.index, spent, strict=True):
        totals[re.sub(r"^search-\d+-", "", stage).split("-")[0]][line] += work
    by_line = [sum(parts) for parts in zip(*totals.values(), strict=True)]
    if not (whole := sum(by_line)):  # every game was lost with its first piece
        return None
    names, series = [*lines, *["all the others"] * bool(by_line[-1])], list[Bars]()
    for purpose in dict.fromkeys([*(known for known in _PURPOSES if known in totals), *totals]):
        label, colour = _PURPOSES.get(purpose, (purpose, charts.INK))
        parts = totals[purpose][: len(names)]
        hover = [[f"{label}: {formatting.count(part, unit)}"] for part in parts]
        name = f"{label} {sum(parts) / whole:.0%}"
        starts = [sum(bars.x[line] for bars in series) for line in range(len(names))]
        series.append(Bars(parts, range(len(names)), colour, name, hover, starts=starts))
    across = Axis(0, 1.05 * max(by_line), formatting.capitalised(unit), grid=True)
    panel, key = Panel(across, axes.name_axis(names), series), [bars.name for bars in series]
    note = f"{formatting.count(whole, unit)} in all, by candidate and by purpose."
    note += " A critic's own work comes on top." * any(r["stage"] == "critic" for r in view.history)
    return Chart(f"Where the {unit} were spent", note, [panel], 60 + 27 * len(names), key)
