"""Scores of which only bounds are known, as this release stores them and as earlier ones did."""

import math
import re
import shutil
from dataclasses import replace
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pytest

import experiments
from experiments.core import formatting
from experiments.presentation.cells import Estimate
from experiments.report.page import render_report
from experiments.store.outputs import read_status, read_table, write_status, write_table
from tests.report.test_answer import printed
from tests.web.conftest import serving

# No other figure of a toy run looks like these.
SCORE, CONFIRMED, GAIN = 777e6, 666e6, 555e6
ESTIMATES = re.compile(r"(777|666|555)[ ,.]?(million|000)|[567]\.\d+e\+08|times the baseline")


def with_heavy_leader(run, folder, *, stored_estimates):
    """A copy of a run, in which the leader's tail is heavy."""
    shutil.copytree(run.path, folder, ignore=shutil.ignore_patterns("*.html"))
    score, confirmed, gain = (SCORE, CONFIRMED, GAIN) if stored_estimates else [np.nan] * 3
    rows = read_table(folder, "candidates", finished=True)
    for name in ("history", "responses"):
        table = read_table(folder, name, finished=True)
        leads = table["score"] == rows["score"][0]
        table.loc[leads, ["score", "low", "high"]] = score, 2e6, np.inf
        write_table(folder, name, table)
    rows.loc[0, ["score", "low", "high"]] = score, 2e6, np.inf
    rows.loc[0, ["confirmed_score", "confirmed_low", "confirmed_high"]] = confirmed, 3e6, 9e9
    rows.loc[0, ["difference", "difference_low", "difference_high"]] = gain, 1e6, np.inf
    rows.loc[0, ["heavy_tail", "confirmed_heavy_tail"]] = True
    write_table(folder, "candidates", rows)
    status = read_status(folder)
    text = "It scores 666 million." if stored_estimates else "It beats the baseline."
    bounds = {"gain": GAIN if stored_estimates else None, "gain_low": 1.5e6, "gain_high": math.inf}
    verdict = replace(status.verdict, text=text, significant=True, best=rows["name"][0], **bounds)
    verdict = replace(verdict, notes=(f"Heavy tail: '{verdict.best}'.",))
    write_status(folder, replace(status, verdict=verdict))
    return experiments.load(folder)


@pytest.mark.parametrize("stored_estimates", [False, True], ids=["withheld", "earlier release"])
@pytest.mark.parametrize("kind", ["sweep", "grid", "optimiser"])
def test_every_view_has_the_bounds_and_no_estimate(gallery, tmp_path, kind, stored_estimates):
    run = with_heavy_leader(gallery(kind), tmp_path / "run", stored_estimates=stored_estimates)
    files = {path.name: path.read_text("utf-8") for path in run.export(tmp_path / "paper")}
    page = unescape(render_report(run).partition("<script>")[0])  # without plotly.js
    comparison = experiments.compare(run)
    for text in (printed(run), page, unescape(run._repr_html_()), files["ranking.md"]):
        assert "at least 2.00 million †" in text and "only bounds are known" in text
    for text in (printed(run), page, comparison._repr_html_()):
        assert "at least +1.50 million" in text
    assert "between 3.00 million and 9.00 billion †" in comparison._repr_html_()
    assert files["ranking.tex"].count(r"$\dagger$") == 2

    others = [repr(comparison), comparison.plot().to_json(), run.parameters.to_csv()]
    for text in (printed(run), page, run._repr_html_(), *files.values(), *others):
        assert not ESTIMATES.search(text)
    bar, dot = (each for each in run.plot.ranking().data if "2.00 million" in str(each.hovertext))
    assert (bar.x[0], dot.x[0]) == (2e6, None)
    dots = list(ElementTree.fromstring(files["confirmation.svg"]).iterfind("{*}circle"))
    assert len(dots) == 2  # the baseline's


def test_samples_too_short_for_estimates_still_show_an_optimisers_progress(gallery, tmp_path):
    def has_medians(run):
        return "Its median candidate" in render_report(run)

    folder = shutil.copytree(gallery("optimiser").path, tmp_path / "short")
    rows = read_table(folder, "candidates", finished=True)
    rows.loc[rows["status"] == "sample", ["score", "heavy_tail"]] = np.nan, True
    write_table(folder, "candidates", rows)
    run = experiments.load(folder)
    assert has_medians(run)
    assert not has_medians(with_heavy_leader(run, tmp_path / "heavy", stored_estimates=False))


def test_the_workbench_shows_only_bounds(gallery, tmp_path):
    with_heavy_leader(gallery("sweep"), tmp_path / "runs" / "heavy", stored_estimates=True)
    with serving() as client:
        client.settle(tmp_path / "runs", tmp_path / "duel.json")
        for address in ("/", "/run?run=heavy", "/compare?run=heavy"):
            page = client.get(address).text
            assert "at least +1.50 million" in page and not ESTIMATES.search(page)


def test_repeats_of_which_one_is_withheld_have_no_mean(gallery, tmp_path):
    runs = [
        gallery("sweep"),
        with_heavy_leader(gallery("sweep"), tmp_path / "run", stored_estimates=False),
    ]
    runs[1].manifest = replace(runs[1].manifest, seed=runs[0].manifest.seed + 1)
    (summary,) = experiments.compare(runs).repeats.to_dict("records")
    assert np.isnan([summary["score"], summary["gain"]]).all()
    assert summary["gain_high"] == math.inf


@pytest.mark.parametrize(
    ("low", "high", "score", "gain"),
    [
        (12e9, 181e9, "between 12.0 and 181 billion", "between +12.0 and +181 billion"),
        (4340, math.inf, "at least 4,340", "at least +4,340"),
        (-math.inf, -5, "at most -5.00", "at most -5.00"),
        (0, math.inf, "unknown", "at least 0"),
        (math.nan, math.nan, formatting.MISSING, ""),
    ],
)
def test_bounds_in_words(low, high, score, gain):
    assert formatting.score(math.nan, low, high) == score
    assert Estimate(math.nan, low, high).as_gain().text == gain
