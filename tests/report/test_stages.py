"""Runs of several stages, and parameters that are no real numbers."""

import re

import pytest

from experiments.presentation.view import View
from experiments.report.axes import value_axis
from experiments.report.plots import charts_of
from experiments.report.svg import as_svg
from tests.report.gallery import play
from tests.report.test_answer import printed
from tetrisai import InputError

FIRST = {"a": {"min": 0, "max": 3, "type": "int"}, "b": [False, True]}
THEN = {"method": "cma_es", "population": 8, "generations": 4, "parameters": ["table_*"]}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    problem = {"weights": {"b": 0.0, "table_1": 1.7}, "peak": 1000}
    config = {"problem": problem, "search": {"parameters": FIRST, "then": THEN}}
    return play(config, tmp_path_factory.mktemp("stages"))


def test_each_stage_has_its_own_figures(run):
    charts = charts_of(View.of(run))
    assert [charts[name].title[:7] for name in ("responses", "importance", "paths")] == [
        "Stage 1",
        "Stage 1",
        "Stage 2",
    ]
    assert run.plot("paths_2").layout.title.text.count("Stage 2") == 1
    with pytest.raises(InputError, match=r"experiments\.explain"):
        run.plot.importance(stage=2)
    assert all(as_svg(chart).count("<text") > 4 for chart in charts.values())


def test_a_later_stage_is_set_against_its_start(run):
    start = run.history.query("search == 1")["leader"].iloc[-1]
    _, line = run.plot.progress().layout.shapes
    assert line.y0 == pytest.approx(run.candidates.set_index("name")["score"][start])
    assert ["2", "cma_es", start] in [row.split()[:3] for row in printed(run).splitlines()]


def test_the_evidence_of_each_stage_is_of_its_own_candidates(run):
    assert run.parameters["candidate"].tolist() == ["a=2", "b=true", "tuned", "tuned"]
    assert run.parameters["evidence"].tolist() == ["unproven"] * 2 + ["unproven together"] * 2
    assert run.parameters["gain"].notna().tolist() == [True, True, False, False]
    scores = run.candidates.set_index("name")["score"]
    assert run.difference("tuned", "a=2").estimate == pytest.approx(scores["tuned"] - scores["a=2"])


@pytest.mark.parametrize("metric", ["lines_per_game", "filled_cells"])
def test_a_later_stage_is_not_credited_with_an_earlier_ones_gain(tmp_path, metric):
    search = {"parameters": {"a": [2]}, "then": {"parameters": {"b": [1]}}}
    config = {"problem": {"weights": {"b": 0.3}}, "measure": {"metric": metric}, "search": search}
    run = play(config, tmp_path)
    first, second = run.parameters.to_dict("records")
    assert run.verdict.significant and second["evidence"] == "unproven"
    scores = run.candidates.set_index("name")["score"]
    own = abs(scores[second["candidate"]] - scores[first["candidate"]])
    assert second["gain"] == pytest.approx(own) and own < run.verdict.gain
    assert "`tetrisai explain`" in printed(run)


def test_switches_and_choices_stand_side_by_side(run):
    figure = run.plot.responses("b")
    assert figure.layout.xaxis.ticktext == ("false", "true")
    assert figure.data[1].mode == "markers"
    axis, places = value_axis(["tall", 1, True, "1", "tall"])
    assert (list(axis.ticks.values()), places) == (["tall", "1", "true", "'1'"], [0, 1, 2, 3, 0])
    assert re.search(r"\nb +false +true +true ", printed(run))
