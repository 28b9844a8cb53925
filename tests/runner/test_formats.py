"""Every release must open the runs in formats/. A new format adds a folder, and changes none.

Format 1 was made from its own config.yaml, and its report.html was then deleted for its size.
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import experiments
from experiments.report.page import render_report
from experiments.store.manifest import FORMAT
from tetrisai.player_files import load_strategy


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_stored_run_of_every_format_opens(number, tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "formats" / str(number), tmp_path / "run")
    run, summary = experiments.load(folder), pd.read_csv(folder / "summary.csv")

    assert (run.manifest.format, run.state, run.metric.name) == (
        number,
        "finished",
        "lines_per_game",
    )
    assert (run.verdict.best, run.verdict.significant) == ("altitude=3", True)
    assert run.candidates["name"].tolist() == summary["name"].tolist()
    sums = run.blocks.query("stage == 'rank'").groupby("name")[["lines", "games"]].sum()
    scores = (sums["lines"] / sums["games"])[summary["name"]]
    assert run.candidates["score"].tolist() == pytest.approx(scores.tolist())
    assert run.history["leader"].iloc[-1] == run.verdict.leader
    assert run.parameters[["name", "best"]].to_numpy().tolist() == [["altitude", 3]]
    assert run.histograms().groupby("name")["share"].sum().tolist() == pytest.approx([1, 1, 1])
    assert len(run.replay.frames) == len(run.replay.captions) > 0
    assert load_strategy("best.yaml", folder).evaluator.weights["altitude"] == 3
    assert "altitude=3" in render_report(run)
