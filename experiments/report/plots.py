"""`run.plot`: the report's charts as plotly figures."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from experiments.core.findings import BASELINE
from experiments.presentation.view import View
from experiments.report import course, parameters, ranking
from experiments.report.charts import Chart
from experiments.report.interactive import as_figure
from tetrisai.errors import InputError, match_name

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Draw = Callable[..., Chart | None]

# In the order of the page. Each returns None for a run that it does not fit.
_OPENING: list[Draw] = [ranking.ranking, ranking.field, ranking.confirmation]
_OF_EACH_STAGE: list[Draw] = [
    parameters.heat_map,
    parameters.responses,
    course.progress,
    course.paths,
    parameters.importance,
]
_CLOSING: list[Draw] = [course.learning, course.distribution, course.spending]


def charts_of(view: View, *, brief: bool = False) -> dict[str, Chart]:
    """The charts that fit a run, by name. One that an earlier stage has too is as "paths_2".

    If `brief`, only the opening ones, which are quick however large the run is.
    """
    parts = [(_OPENING, view), *((_OF_EACH_STAGE, each) for each in view.stages), (_CLOSING, view)]
    charts: dict[str, Chart] = {}
    for draws, part in parts[:1] if brief else parts:
        for draw in draws:
            if chart := _drawn(draw, part):
                name = draw.__name__
                charts[f"{name}_{part.stage}" if name in charts else name] = chart
    return charts


def _drawn(draw: Draw, view: View, *arguments: object) -> Chart | None:
    if not (chart := draw(view, *arguments)) or not view.stage:
        return chart
    start = f" Here the baseline is the stage's start, '{view.start}'." * (view.start != BASELINE)
    return replace(chart, title=f"Stage {view.stage}: {chart.title}", note=chart.note + start)


class Plots:
    """The figures of a run's report: `run.plot.ranking()`, or `run.plot("ranking")`.

    A figure that takes a `stage`, from 1, shows by default the first stage that it fits.
    """

    def __init__(self, view: View) -> None:
        self._view = view

    def __call__(self, name: str = "ranking") -> "Figure":
        """The figure of that name, as the report has it."""
        kind, _, stage = name.rpartition("_")
        if kind in (draw.__name__ for draw in _OF_EACH_STAGE) and stage.isdecimal():
            return getattr(self, kind)(stage=int(stage))
        known = [draw.__name__ for draw in _OPENING + _OF_EACH_STAGE + _CLOSING]
        return getattr(self, match_name(name, known, "plot"))()

    def __repr__(self) -> str:
        return f"<plots: {', '.join(self.available) or 'none yet'}>"

    @property
    def available(self) -> list[str]:
        """The names of the figures that fit this run."""
        return list(charts_of(self._view))

    def ranking(self, top: int = ranking.TOP) -> "Figure":
        """The best `top` candidates and the baseline, with their intervals."""
        return self._figure("scores", ranking.ranking, top)

    def field(self) -> "Figure":
        """The score at every place of the ranking."""
        return self._figure(f"more than {ranking.TOP + 1} candidates", ranking.field)

    def confirmation(self) -> "Figure":
        """The leader's and the baseline's scores in the search, and on fresh seeds."""
        return self._figure("confirmed scores", ranking.confirmation)

    def heat_map(
        self, x: str | None = None, y: str | None = None, *, stage: int | None = None
    ) -> "Figure":
        """The score over two parameters of a grid: by default, the two that matter most."""
        needs = "a grid of two or more parameters"
        return self._figure(needs, parameters.heat_map, x, y, stage=stage)

    def responses(self, *names: str, stage: int | None = None) -> "Figure":
        """The score against each parameter, or against those named."""
        return self._figure("a sweep of parameters", parameters.responses, *names, stage=stage)

    def learning(self) -> "Figure":
        """The learning curve of each fit."""
        return self._figure("fits", course.learning)

    def progress(self, *, stage: int | None = None) -> "Figure":
        """The leading score after each round or generation."""
        needs = "two or more steps of an optimiser or a coordinate search"
        return self._figure(needs, course.progress, stage=stage)

    def paths(self, *names: str, stage: int | None = None) -> "Figure":
        """An optimiser's weights, or those named, over the generations."""
        return self._figure("an optimiser's generations", course.paths, *names, stage=stage)

    def importance(self, *, stage: int | None = None) -> "Figure":
        """Each parameter's room for gain and for harm."""
        needs = "two or more searched parameters, whose scores are not withheld"
        return self._figure(needs, parameters.importance, stage=stage)

    def distribution(self, *names: str) -> "Figure":
        """The histograms of the best candidates, or of those named, on a log scale."""
        return self._figure("histograms", course.distribution, *names)

    def spending(self) -> "Figure":
        """The work done, by candidate and by stage."""
        return self._figure("blocks", course.spending)

    def _figure(self, needs: str, draw: Draw, *given: object, stage: int | None = None) -> "Figure":
        views = self._view.stages if draw in _OF_EACH_STAGE else [self._view]
        for number, view in enumerate(views, 1):
            if stage in (None, number) and (chart := _drawn(draw, view, *given)):
                return as_figure(chart)
        others = ", ".join(self.available) or "none yet"
        raise InputError(f"this plot needs a run with {needs}; this run's plots are: {others}")
