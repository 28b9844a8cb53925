import copy
import json

import numpy as np
import pytest

from experiments.presentation.view import View
from experiments.report.charts import Axis, Chart, Panel, distinct_labels, shortened
from experiments.report.interactive import as_spec
from experiments.report.plots import charts_of
from tests.report.gallery import CONFIGS, HOSTILE, play
from tetrisai.errors import InputError

ALWAYS = {"ranking", "confirmation", "distribution", "spending"}
SWEPT = ALWAYS | {"responses", "importance"}
FITTING = {
    "alone": ALWAYS - {"confirmation"},
    "sweep": SWEPT,
    "grid": SWEPT | {"field", "heat_map"},
    "sobol": SWEPT | {"field"},
    "optimiser": ALWAYS | {"progress", "paths"},
    "learn": ALWAYS | {"learning"},
    "lower": SWEPT,
    "unbeaten": ALWAYS | {"responses"},
    "duel": SWEPT - {"distribution"},
    "hostile": ALWAYS,
}


def dots(figure):
    """From each dot's name, as its hover text gives it, to its position and its symbol."""
    return {
        text.split("</b>")[0].removeprefix("<b>"): (x, symbol)
        for trace in figure.data
        if trace.mode == "markers"
        for text, x, symbol in zip(trace.hovertext, trace.x, trace.marker.symbol, strict=True)
    }


@pytest.mark.parametrize("kind", CONFIGS)
def test_a_run_has_the_plots_that_fit_it_and_they_are_the_reports(gallery, kind):
    run = gallery(kind)
    assert set(run.plot.available) == FITTING[kind]
    for name, chart in charts_of(View.of(run)).items():
        figure = run.plot(name)  # plotly checks every member
        drawn = [trace.get("x") for trace in json.loads(figure.to_json())["data"]]
        assert drawn == [trace.get("x") for trace in as_spec(chart)["data"]]


def test_the_ranking_draws_each_score_and_the_baseline_as_the_reference(gallery):
    run = gallery("sweep")
    scores, figure = run.candidates.set_index("name"), run.plot.ranking()
    assert {name: x for name, (x, _) in dots(figure).items()} == pytest.approx(
        dict(scores["score"])
    )
    band, line = figure.layout.shapes
    assert [line.x0, band.x0, band.x1] == pytest.approx(
        list(scores.loc["baseline", ["score", "low", "high"]])
    )


def test_a_short_ranking_keeps_the_baseline(gallery):
    run = gallery("grid")
    assert run.plot.ranking(top=2).layout.yaxis.ticktext == (
        *run.candidates["name"][:2],
        "baseline",
    )


@pytest.mark.parametrize("kind", ["sweep", "lower"])
def test_better_and_worse_follow_the_metrics_direction(gallery, kind):
    groups = {trace.name: trace.hovertext for trace in gallery(kind).plot.ranking().data}
    assert any("a=2<" in text for text in groups["Better than the baseline"])
    assert any("a=0<" in text for text in groups["Worse"])


def test_scores_that_the_axis_cannot_hold_are_triangles(gallery):
    run = gallery("unbeaten")
    scores, figure = run.candidates.set_index("name"), run.plot.ranking()
    unbeaten = scores.index[np.isinf(scores["score"])][0]
    assert dots(figure)[unbeaten] == (pytest.approx(scores["low"][unbeaten]), "triangle-right")
    assert (scores["score"]["a=-4"], figure.layout.xaxis.type) == (0, "log")
    assert dots(figure)["a=-4"] == (
        pytest.approx(10 ** figure.layout.xaxis.range[0]),
        "triangle-left",
    )


def test_confirmed_scores_stand_beside_those_of_the_search(gallery):
    run = gallery("sweep")
    rows = run.candidates.dropna(subset="confirmed_score")
    drawn = {trace.name: trace.x for trace in run.plot.confirmation().data}
    assert drawn["In the search"] == pytest.approx(list(rows["score"]))
    assert drawn["On fresh seeds"] == pytest.approx(list(rows["confirmed_score"]))


def test_a_response_curve_rings_the_best_value(gallery):
    band, line, ring = gallery("sweep").plot.responses("a").data
    assert line.x == (0, 1, 1.5, 2, 2.5, 3)
    assert (ring.x, ring.y) == ((2,), (max(line.y),))
    assert all(np.array(band.y[:6]) < line.y) and all(np.array(band.y[:5:-1]) > line.y)


def test_the_heat_map_puts_each_score_in_its_cell(gallery):
    run = gallery("grid")
    cells = run.candidates.query("name != 'baseline'").pivot(index="a", columns="b", values="score")
    figure = run.plot.heat_map(x="b")
    assert 10 ** np.array(figure.data[0].z) == pytest.approx(cells.to_numpy(), rel=1e-6)
    outline = figure.data[1]
    best = cells.index[int(min(outline.y) + 0.5)], cells.columns[int(min(outline.x) + 0.5)]
    assert best == tuple(run.candidates.loc[0, ["a", "b"]])


def test_an_optimiser_shows_its_means_and_leaves_its_samples_out_of_the_ranking(gallery):
    run = gallery("optimiser")
    assert set(dots(run.plot.ranking())) == {"tuned", "baseline"}
    assert run.plot.progress().data[1].y == pytest.approx(list(run.history["score"]))
    assert run.plot.paths("a").data[0].y == pytest.approx(list(run.history["a"]))


def test_single_blocks_get_no_band(gallery, tmp_path):
    assert gallery("optimiser").plot.progress().data[0].fill == "toself"
    measure = {"estimator": "splitting", "pieces": 1000, "block_pieces": 1000}
    run = play(CONFIGS["optimiser"] | {"measure": measure}, tmp_path)
    assert not any(trace.fill for trace in run.plot.progress().data)


def test_learning_curves_have_a_panel_for_each_reading(gallery):
    run = gallery("learn")
    error, lines = (trace for trace in run.plot.learning().data if trace.name == "fit-2")
    curve = run.curves.query("name == 'fit-2'")
    assert error.x == tuple(curve["backups"])
    assert error.y == pytest.approx(list(curve["error"]))
    assert lines.y == pytest.approx(list(curve["lines_per_game"]))


def test_the_distribution_is_on_a_log_scale(gallery):
    run = gallery("sweep")
    figure = run.plot.distribution("a=2")
    assert figure.layout.yaxis.type == "log"
    assert figure.data[0].y == pytest.approx(list(run.histograms("a=2")["share"]))


@pytest.mark.parametrize("kind", ["grid", "optimiser", "duel"])
def test_spending_accounts_for_all_the_work(gallery, kind):
    run = gallery(kind)
    assert sum(sum(bars.x) for bars in run.plot.spending().data) == run.blocks[run.unit].sum()


def test_shares_of_points_are_also_shown_as_elo(gallery):
    axis = gallery("duel").plot.ranking().layout.xaxis2
    ticks = dict(zip(axis.ticktext, axis.tickvals, strict=True))
    assert (ticks["0"], ticks["+100"]) == pytest.approx((0.5, 0.640065))


def test_a_plot_that_does_not_fit_names_those_that_do(gallery):
    plot = gallery("sweep").plot
    with pytest.raises(InputError, match=r"needs a run with a grid.*ranking, confirmation"):
        plot.heat_map()
    with pytest.raises(InputError, match="did you mean 'idle'"):
        plot.responses("idel")
    with pytest.raises(InputError, match="did you mean 'heat_map'"):
        plot("heat_mpa")


@pytest.mark.parametrize("kind", ["grid", "sobol", "optimiser", "learn"])
def test_the_names_of_parameters_and_fits_reach_no_chart_as_markup(gallery, kind):
    run, renamed = copy.copy(gallery(kind)), {"a": HOSTILE[0], "fit-1": HOSTILE[0]}
    for table in ("candidates", "history", "parameters", "responses", "curves"):
        setattr(run, table, getattr(run, table).rename(columns=renamed).replace(renamed))
    figures = [json.dumps(as_spec(chart)) for chart in charts_of(View.of(run)).values()]
    assert sum("&lt;img" in figure for figure in figures) >= 2 - (kind == "optimiser")
    assert not any("<img" in figure for figure in figures)


def test_labels_hold_nothing_that_plotly_would_obey():
    axis = Axis(0, 1, "<b>%{x}$&\n")
    title = as_spec(Chart("", "", [Panel(axis, axis, [])], 100))["layout"]["xaxis"]["title"]
    assert title["text"] == "&lt;b&gt;&#37;{x}&#36;&amp;\\n"
    assert shortened("area_width_1=5, hollow_1=0.25", 20) == "area_width…ow_1=0.25"


def test_long_names_are_shortened_without_becoming_alike():
    grid = [
        f"holes=-8, landing_height={a}, column_transitions={b}, row_transitions=-1.5"
        for a in (-2, -0.5)
        for b in (-2, -0.2)
    ]
    assert distinct_labels([*grid, "baseline"], 48)[1::3] == [
        "hol=-8, lan_hei=-2, col_tra=-0.2, row_tra=-1.5",
        "baseline",
    ]
    for names in (grid, ["x" * 60 + middle + "y" * 60 for middle in "abc"]):
        labels = distinct_labels(names, 24)
        assert len(set(labels)) == len(names)
        assert max(map(len, labels)) <= 28


def test_importance_tells_room_for_gain_from_room_for_harm(gallery):
    run = gallery("sweep")
    rooms = run.parameters.set_index("name")
    # From a=1, which scores 100/e, there is all the way up to 100. b=1 is at its peak already.
    assert rooms["room_for_gain"]["a"] == pytest.approx(100 - 100 / np.e, rel=0.25)
    assert rooms["room_for_gain"]["b"] < 5 < 20 < rooms["room_for_harm"]["b"]
    bars = {trace.name: trace for trace in run.plot.importance().data}
    assert bars["Room for gain, proven"].hovertext == ("a",)
    assert max(bars["Room for harm"].x) < 0


def test_a_cell_that_never_lost_is_the_darkest_whatever_its_bound(gallery):
    run = copy.copy(gallery("grid"))
    run.candidates = run.candidates.copy()
    run.candidates.loc[0, ["score", "low", "high"]] = np.inf, 20, np.inf
    figure = run.plot.heat_map()
    outline, shades = figure.data[1], np.array(figure.data[0].z)
    best = shades[int(min(outline.y) + 0.5), int(min(outline.x) + 0.5)]
    assert (shades >= best).sum() == 1


def test_a_grid_has_its_curves_when_a_baseline_off_the_grid_leads(tmp_path):
    search = {"method": "grid", "parameters": {"a": [-1, 0, 0.2], "b": [2, 2.5]}}
    run = play({"search": search}, tmp_path)
    assert run.verdict.leader == "baseline"
    assert run.responses.groupby("parameter")["value"].agg(list).to_dict() == search["parameters"]
    assert run.parameters["room_for_gain"].tolist() == [0, 0]
