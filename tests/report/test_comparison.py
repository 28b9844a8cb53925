import math
import shutil
from html import unescape

import numpy as np
import pytest
from scipy import stats

import experiments
from tests.report.gallery import HOSTILE, play
from tetrisai.errors import InputError

SEARCH = {"parameters": {"a": [0, 2]}}


@pytest.fixture(scope="module")
def repeats(tmp_path_factory):
    """One experiment on three seeds, as a job array leaves it."""
    folder = tmp_path_factory.mktemp("array")
    return [play({"search": SEARCH, "seed": seed}, folder / f"seed-{seed}") for seed in (1, 2, 10)]


def test_runs_stand_side_by_side_with_their_confirmed_scores(gallery):
    sweep, alone = gallery("sweep"), gallery("alone")
    comparison = experiments.compare(sweep, alone.path)
    runs = comparison.runs.set_index("run")
    assert list(runs["leader"]) == [sweep.verdict.leader, "baseline"]
    assert list(runs["confirmed"]) == list(runs["significant"]) == [True, False]
    assert list(runs["score"]) == [sweep.candidates.confirmed_score[0], alone.candidates.score[0]]
    assert list(runs["gain"]) == [sweep.verdict.gain, 0]
    assert comparison.repeats.empty
    assert comparison.scores["sweep"].to_dict() == dict(sweep.candidates[["name", "score"]].values)
    assert comparison.plot().layout.yaxis.ticktext == ("sweep", "alone")


def test_repeats_are_summarised_over_their_seeds(repeats):
    comparison = experiments.compare(repeats[0].path.parent)
    assert list(comparison.runs["run"]) == ["seed-1", "seed-2", "seed-10"]
    (summary,) = comparison.repeats.to_dict("records")
    assert [summary[key] for key in ("seeds", "wins", "leader", "led")] == [3, 3, "a=2", 3]
    scores = [run.candidates.confirmed_score[0] for run in repeats]
    assert summary["score"] == pytest.approx(np.mean(scores))
    expected = stats.ttest_1samp([run.verdict.gain for run in repeats], 0).confidence_interval()
    assert (summary["gain_low"], summary["gain_high"]) == pytest.approx(expected)


def test_neither_a_copy_nor_another_experiment_counts_as_a_repeat(repeats, tmp_path):
    copy = shutil.copytree(repeats[0].path, tmp_path / "seed-1")
    longer = play({"search": SEARCH, "seed": 4, "measure": {"pieces": 8000}}, tmp_path / "shorter")
    comparison = experiments.compare(repeats, copy, longer)
    assert len(set(comparison.runs["run"])) == 5
    assert list(comparison.repeats["seeds"]) == [3]


def test_repeats_that_never_lose_have_a_bound_for_their_mean(tmp_path):
    config = {"problem": {"peak": 1e12}, "measure": {"estimator": "count"}}
    runs = [play({**config, "seed": seed}, tmp_path / str(seed)) for seed in (1, 2)]
    (summary,) = experiments.compare(runs).repeats.to_dict("records")
    assert (summary["score"], summary["high"]) == (math.inf, math.inf)
    assert summary["low"] == pytest.approx(runs[0].candidates.low[0])


def test_other_kinds_of_score_are_refused(gallery):
    with pytest.raises(InputError, match="lines per game in a toy, and filled cells in a toy"):
        experiments.compare(gallery("sweep"), gallery("lower"))


def test_other_games_are_the_columns_of_one_table_for_a_paper(repeats, tmp_path):
    other = play({"search": SEARCH, "problem": {"peak": 10}}, tmp_path / "low")
    comparison = experiments.compare(repeats[0], other)
    assert comparison.runs["game"].tolist() == ["peak=100", "peak=10"]
    assert comparison.runs["same_seed_as"].isna().all()
    assert comparison.scores.shape == (3, 2)
    written = {path.name for path in comparison.export(tmp_path / "paper")}
    assert written == {"runs.svg", "runs.md", "runs.tex", "scores.md", "scores.tex"}
    lines = (tmp_path / "paper/scores.tex").read_text().splitlines()
    heading, best = (lines[at].removesuffix(r" \\").split(" & ") for at in (3, 5))
    assert heading[1::3] == ["peak=100 (lines per game)", "peak=10 (lines per game)"]
    assert list(map(float, best[1::3])) == pytest.approx(comparison.runs["score"], rel=0.01)


@pytest.mark.parametrize(
    ("given", "message"), [([], "at least one run"), (3, "not int"), ("nowhere", "no such folder")]
)
def test_what_is_not_a_run_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        experiments.compare(given)


def test_labels_stay_text(repeats):
    html = experiments.compare(dict(zip(HOSTILE, repeats, strict=False)))._repr_html_()
    assert all(label in unescape(html) and label not in html for label in HOSTILE[:3])
    assert "3 of 3 seeds" in html


def test_runs_that_share_a_seed_are_pointed_out(repeats, tmp_path):
    other = play({"search": {"parameters": {"a": [2, 3]}}, "seed": 2}, tmp_path / "other")
    comparison = experiments.compare(repeats, other)
    assert comparison.runs["same_seed_as"].dropna().to_dict() == {3: "seed-2"}
    assert "do not replicate each other" in repr(comparison)
    assert "replicate" not in repr(experiments.compare(repeats))
