import json
import math
from xml.etree import ElementTree

import pytest

from experiments.presentation.cells import Cell, Estimate, Table, words
from experiments.report.__main__ import main
from experiments.report.charts import Axis
from experiments.report.export import as_markdown
from experiments.report.latex import as_latex
from experiments.report.svg import ticks
from tests.report.gallery import HOSTILE

SVG = "{http://www.w3.org/2000/svg}"
TABLE = Table(
    [{"Name": words("a_1=-2 | b-c & 5% $x^2$"), "Score": Cell("> 1,230", "-4 to ∞")}], "*"
)


def texts(path):
    return {text.text: text for text in ElementTree.parse(path).iter(f"{SVG}text")}


@pytest.mark.parametrize("kind", ["grid", "sobol", "optimiser", "learn", "unbeaten", "duel"])
def test_every_figure_is_exported_with_the_weights_and_the_ranking(gallery, kind, tmp_path):
    run = gallery(kind)
    written = {path.name for path in run.export(tmp_path / "new" / "folder")}
    figures = {f"{name}.svg" for name in run.plot.available}
    assert written == figures | {"weights.json", "ranking.md", "ranking.tex"}
    assert json.loads((tmp_path / "new/folder/weights.json").read_text()) == run.best_weights
    for name in figures:
        assert len(texts(tmp_path / "new/folder" / name)) > 4


def test_a_dot_stands_where_its_score_lies_between_the_ticks(gallery, tmp_path):
    run = gallery("duel")
    run.export(tmp_path)
    labels = texts(tmp_path / "ranking.svg")
    start, end = (float(labels[tick].get("x")) for tick in ("0.4", "0.6"))
    dots = ElementTree.parse(tmp_path / "ranking.svg").iter(f"{SVG}circle")
    places = sorted((float(dot.get("cy")), float(dot.get("cx"))) for dot in dots)
    scores = [0.4 + 0.2 * (x - start) / (end - start) for _, x in places]
    assert scores == pytest.approx(list(run.candidates["score"]), abs=1e-4)


def test_the_command_exports_and_names_stay_text(gallery, tmp_path, capsys):
    assert main([str(gallery("hostile").path), "--export", str(tmp_path)]) == 0
    assert "ranking.tex" in capsys.readouterr().out
    assert set(HOSTILE) <= set(texts(tmp_path / "ranking.svg"))


def test_tables_are_escaped():
    assert as_markdown(TABLE).splitlines() == [
        "| Name | Score |",
        "| :-- | --: |",
        r"| a\_1=-2 \| b-c \& 5% \$x^2\$ | \> 1,230 (-4 to ∞) |",
        "",
        r"\*",
    ]
    assert as_latex(TABLE).splitlines()[5] == (
        r"a\_1=$-$2 $|$ b-c \& 5\% \$x\textasciicircum{}2\$ & $>$ 1,230 ($-$4 to $\infty$) \\"
    )


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        (
            [(12.7e6, 11.6e6, 13.9e6), (4.51e6, 4.1e6, math.inf)],
            ["Lines, millions & low & high", "12.70 & 11.60 & 13.90", r"4.51 & 4.10 & $\infty$"],
        ),
        (
            [(51_812_345, 45e6, 60e6), (130.2, 120, 141)],
            ["Lines & low & high", "51,810,000 & 45,000,000 & 60,000,000", "130 & 120 & 141"],
        ),
        (
            [(-2e-7, -3e-7, -1e-7), (math.nan, 5e-7, 9e-7)],
            [
                r"Lines, $\times$ 1e-07 & low & high",
                "$-$2.00 & $-$3.00 & $-$1.00",
                r"$\dagger$ & 5.00 & 9.00",
            ],
        ),
        ([(40, 40, 40), (1200, 1200, 1200)], ["Lines", "40", "1,200"]),
    ],
)
def test_latex_has_numbers_that_align_under_their_unit(scores, expected):
    lines = as_latex(Table([{"Lines": Estimate(*each).as_score()} for each in scores])).splitlines()
    assert [lines[at].removesuffix(r" \\") for at in (3, 5, 6)] == expected


@pytest.mark.parametrize("decades", [0.01, 0.8, 2, 3, 6.9, 15, 40])
def test_a_log_axis_has_a_handful_of_ticks(decades):
    assert 2 <= len(ticks(Axis(0.013, 0.013 * 10**decades, log=True))) <= 8
