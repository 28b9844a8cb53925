"""`run.plot`: the report's charts as plotly figures."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import TYPE_CHECKING

from experiments.core.findings import BASELINE
from experiments.presentation.view import View
from experiments.report import ablation, course, parameters
from experiments.report import ranking as scores
from experiments.report.charts import Chart
from experiments.report.instances import instances
from experiments.report.interactive import as_figure
from experiments.report.trade_off import trade_off
from tetrisai.errors import InputError, match_name

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Draw = Callable[..., Chart | None]  # from a view, or None if the chart does not fit it

# The parts of the page, which `Plots` fills in its own order.
_OPENING: list[Draw] = []
_OF_EACH_STAGE: list[Draw] = []
_CLOSING: list[Draw] = []


def charts_of(view: View, *, brief: bool = False) -> dict[str, Chart]:
    """The charts that fit a run, by name. One that an earlier stage has too is as "paths_2".

    If `brief`, only the opening ones, which are quick however large the run is.
    """
    parts = [(_OPENING, view), *((_OF_EACH_STAGE, each) for each in view.stages), (_CLOSING, view)]
    charts: dict[str, Chart] = {}
    for draws, part in parts[:1] if brief else parts:
        for draw in draws:
            if chart := draw(part):
                name = draw.__name__
                charts[f"{name}_{part.stage}" if name in charts else name] = _in_stage(chart, part)
    return charts


def _in_stage(chart: Chart, view: View) -> Chart:
    if not view.stage:
        return chart
    start = f" Here the baseline is the stage's start, '{view.start}'." * (view.start != BASELINE)
    return replace(chart, title=f"Stage {view.stage}: {chart.title}", note=chart.note + start)


def _plot(part: list[Draw], draw: Draw, needs: str) -> Callable[..., "Figure"]:
    """Put a chart into a part of the page, and return the method that draws it alone."""
    part.append(draw)

    @wraps(draw)
    def plot(self: "Plots", *given: object, stage: int | None = None, **named: object) -> "Figure":
        views = self._view.stages if part is _OF_EACH_STAGE else [self._view]
        for number, view in enumerate(views, 1):
            if stage in (None, number) and (chart := draw(view, *given, **named)):
                return as_figure(_in_stage(chart, view))
        others = ", ".join(self.available) or "none yet"
        raise InputError(f"this plot needs a run with {needs}; this run's plots are: {others}")

    return plot


class Plots:
    """The figures of a run's report: `run.plot.ranking()`, or `run.plot("ranking")`.

    Those that each stage has take a `stage`, from 1, and by default show the first that they fit.
    """

    _ablation = _plot(_OPENING, ablation.importance, "changes that could be put back")
    ranking = _plot(_OPENING, scores.ranking, "scores")
    field = _plot(_OPENING, scores.field, f"more than {scores.TOP + 1} candidates")
    confirmation = _plot(_OPENING, scores.confirmation, "confirmed scores")
    instances = _plot(_OPENING, instances, "instances, and a leader other than the baseline")
    trade_off = _plot(_OPENING, trade_off, "several scores, of which you name two")
    heat_map = _plot(_OF_EACH_STAGE, parameters.heat_map, "a grid of two or more parameters")
    responses = _plot(_OF_EACH_STAGE, parameters.responses, "a sweep of parameters")
    progress = _plot(_OF_EACH_STAGE, course.progress, "several generations or coordinate steps")
    paths = _plot(_OF_EACH_STAGE, course.paths, "an optimiser's generations")
    _room = _plot(_OF_EACH_STAGE, parameters.importance, "a design, or `experiments.explain`")
    learning = _plot(_CLOSING, course.learning, "fits")
    distribution = _plot(_CLOSING, course.distribution, "histograms")
    spending = _plot(_CLOSING, course.spending, "blocks")

    def __init__(self, view: View) -> None:
        self._view = view

    def importance(self, *, stage: int | None = None) -> "Figure":
        """The ablation. Without one, a design shows each parameter's room for gain and harm."""
        return self._ablation() if len(self._view.run.ablation) else self._room(stage=stage)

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
