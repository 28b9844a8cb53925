"""`run.plot`: the report's charts as plotly figures."""

import textwrap
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from experiments.core.findings import BASELINE
from experiments.report import course, distribution, heat_map, importance, parameters, ranking
from experiments.report.style import INK, Chart, plain_label
from experiments.terminal.stages import Stage, stages_of
from tetrisai.errors import InputError, match_name

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from experiments.results import Results

Draw = Callable[["Results"], Chart | None]

# In the order of the page. Each returns None for a run that it does not fit.
_OPENING: dict[str, Draw] = {
    "ranking": ranking.ranking,
    "field": ranking.field,
    "confirmation": ranking.confirmation,
}
_OF_EACH_STAGE: dict[str, Draw] = {
    "heat_map": heat_map.heat_map,
    "responses": parameters.responses,
    "progress": course.progress,
    "paths": course.paths,
    "importance": importance.importance,
}
_CLOSING: dict[str, Draw] = {
    "learning": course.learning,
    "distribution": distribution.distribution,
    "spending": course.spending,
}


def charts_of(run: "Results", *, brief: bool = False) -> dict[str, Chart]:
    """The charts that fit a run, by name. One that an earlier stage has too is as "paths_2".

    If `brief`, only the opening ones, which are quick however large the run is.
    """
    charts = {name: chart for name, draw in _OPENING.items() if (chart := draw(run))}
    if brief:
        return charts
    for stage in stages_of(run):
        for name, draw in _OF_EACH_STAGE.items():
            if chart := _of_stage(draw, stage):
                charts[f"{name}_{stage.number}" if name in charts else name] = chart
    return charts | {name: chart for name, draw in _CLOSING.items() if (chart := draw(run))}


def _of_stage(draw: Draw, stage: Stage) -> Chart | None:
    if not (chart := draw(stage.run)) or not stage.heading:
        return chart
    start = f" Here the baseline is the stage's start, '{stage.start}'." * (stage.start != BASELINE)
    return replace(chart, title=f"{stage.heading}: {chart.title}", note=chart.note + start)


def as_figure(chart: Chart) -> "Figure":
    """A chart that stands alone, with the heading and the note that the page sets beside it."""
    from plotly.graph_objects import Figure  # slow to import, and a report does without it

    note = [plain_label(line) for line in textwrap.wrap(chart.note, 110)]
    heading = (
        f'<span style="font-size: 16px; color: {INK}"><b>{plain_label(chart.title)}</b></span>'
    )
    room = 40 + 16 * len(note)
    height = chart.layout["height"] + room
    legend = 28 * bool(chart.layout.get("showlegend"))
    upper_axis = 44 * ("overlaying" in chart.layout.get("xaxis2", ()))
    return Figure(chart.figure).update_layout(
        title={"text": "<br>".join([heading, *note]), "font_size": 12, "x": 0.01},
        title_y=1 - 24 / height,
        title_yanchor="top",
        height=height,
        margin_t=room + legend + upper_axis,
        legend_y=1 - room / height,
    )


class Plots:
    """The figures of a run's report: `run.plot.ranking()`, or `run.plot("ranking")`.

    A figure that takes a `stage`, from 1, shows by default the first stage that it fits.
    """

    def __init__(self, run: "Results") -> None:
        self._run = run

    def __call__(self, name: str = "ranking") -> "Figure":
        """The figure of that name, as the report has it."""
        kind, _, stage = name.rpartition("_")
        if kind in _OF_EACH_STAGE and stage.isdecimal():
            return getattr(self, kind)(stage=int(stage))
        return getattr(self, match_name(name, _OPENING | _OF_EACH_STAGE | _CLOSING, "plot"))()

    def __repr__(self) -> str:
        return f"<plots: {', '.join(self.available) or 'none yet'}>"

    @property
    def available(self) -> list[str]:
        """The names of the figures that fit this run."""
        return list(charts_of(self._run))

    def ranking(self, top: int = ranking.TOP) -> "Figure":
        """The best `top` candidates and the baseline, with their intervals."""
        return self._figure(ranking.ranking(self._run, top), "scores")

    def field(self) -> "Figure":
        """The score at every place of the ranking."""
        return self._figure(ranking.field(self._run), f"more than {ranking.TOP + 1} candidates")

    def confirmation(self) -> "Figure":
        """The leader's and the baseline's scores in the search, and on fresh seeds."""
        return self._figure(ranking.confirmation(self._run), "confirmed scores")

    def heat_map(
        self, x: str | None = None, y: str | None = None, *, stage: int | None = None
    ) -> "Figure":
        """The score over two parameters of a grid: by default, the two that matter most."""
        draw = partial(heat_map.heat_map, x=x, y=y)
        return self._figure(self._staged(draw, stage), "a grid of two or more parameters")

    def responses(self, *names: str, stage: int | None = None) -> "Figure":
        """The score against each parameter, or against those named."""
        draw = partial(parameters.responses, wanted=names)
        return self._figure(self._staged(draw, stage), "a sweep of parameters")

    def learning(self) -> "Figure":
        """The learning curve of each fit."""
        return self._figure(course.learning(self._run), "fits")

    def progress(self, *, stage: int | None = None) -> "Figure":
        """The leading score after each round or generation."""
        needs = "two or more steps of an optimiser or a coordinate search"
        return self._figure(self._staged(course.progress, stage), needs)

    def paths(self, *names: str, stage: int | None = None) -> "Figure":
        """An optimiser's weights, or those named, over the generations."""
        draw = partial(course.paths, wanted=names)
        return self._figure(self._staged(draw, stage), "an optimiser's generations")

    def importance(self, *, stage: int | None = None) -> "Figure":
        """Each parameter's room for gain and for harm."""
        needs = "two or more searched parameters"
        return self._figure(self._staged(importance.importance, stage), needs)

    def distribution(self, *names: str) -> "Figure":
        """The histograms of the best candidates, or of those named, on a log scale."""
        return self._figure(distribution.distribution(self._run, names), "histograms")

    def spending(self) -> "Figure":
        """The work done, by candidate and by stage."""
        return self._figure(course.spending(self._run), "blocks")

    def _staged(self, draw: Draw, number: int | None) -> Chart | None:
        stages = (stage for stage in stages_of(self._run) if number in (None, stage.number))
        return next(filter(None, (_of_stage(draw, stage) for stage in stages)), None)

    def _figure(self, chart: Chart | None, needs: str) -> "Figure":
        if chart is None:
            others = ", ".join(self.available) or "none yet"
            raise InputError(f"this plot needs a run with {needs}; this run's plots are: {others}")
        return as_figure(chart)
