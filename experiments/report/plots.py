"""`run.plot`: the report's charts as plotly figures."""

import textwrap
from collections.abc import Callable
from typing import TYPE_CHECKING

from experiments.report import course, distribution, heat_map, importance, parameters, ranking
from experiments.report.style import INK, Chart, plain_label
from tetrisai.errors import InputError, match_name

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from experiments.results import Run

# In the order of the page. Each returns None for a run that it does not fit.
CHARTS: dict[str, Callable[["Run"], Chart | None]] = {
    "ranking": ranking.ranking,
    "field": ranking.field,
    "confirmation": ranking.confirmation,
    "heat_map": heat_map.heat_map,
    "responses": parameters.responses,
    "learning": course.learning,
    "progress": course.progress,
    "paths": course.paths,
    "importance": importance.importance,
    "distribution": distribution.distribution,
    "spending": course.spending,
}


def charts_of(run: "Run") -> dict[str, Chart]:
    """The charts that fit a run, by name."""
    return {name: chart for name, draw in CHARTS.items() if (chart := draw(run)) is not None}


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
    """The figures of a run's report: `run.plot.ranking()`, or `run.plot("ranking")`."""

    def __init__(self, run: "Run") -> None:
        self._run = run

    def __call__(self, name: str = "ranking") -> "Figure":
        """The figure of that name, as the report has it."""
        return getattr(self, match_name(name, CHARTS, "plot"))()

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

    def heat_map(self, x: str | None = None, y: str | None = None) -> "Figure":
        """The score over two parameters of a grid: by default, the two that matter most."""
        return self._figure(heat_map.heat_map(self._run, x, y), "a grid of two or more parameters")

    def responses(self, *names: str) -> "Figure":
        """The score against each parameter, or against those named."""
        return self._figure(parameters.responses(self._run, names), "a sweep of parameters")

    def learning(self) -> "Figure":
        """The learning curve of each fit."""
        return self._figure(course.learning(self._run), "fits")

    def progress(self) -> "Figure":
        """The leading score after each round or generation."""
        return self._figure(
            course.progress(self._run), "two or more steps of an optimiser or a coordinate search"
        )

    def paths(self, *names: str) -> "Figure":
        """An optimiser's weights, or those named, over the generations."""
        return self._figure(course.paths(self._run, names), "an optimiser's generations")

    def importance(self) -> "Figure":
        """Each parameter's room for gain and for harm."""
        return self._figure(importance.importance(self._run), "two or more searched parameters")

    def distribution(self, *names: str) -> "Figure":
        """The histograms of the best candidates, or of those named, on a log scale."""
        return self._figure(distribution.distribution(self._run, names), "histograms")

    def spending(self) -> "Figure":
        """The work done, by candidate and by stage."""
        return self._figure(course.spending(self._run), "blocks")

    def _figure(self, chart: Chart | None, needs: str) -> "Figure":
        if chart is None:
            others = ", ".join(self.available) or "none yet"
            raise InputError(f"this plot needs a run with {needs}; this run's plots are: {others}")
        return as_figure(chart)
