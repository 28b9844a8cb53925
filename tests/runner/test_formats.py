"""Every release must open and resume the runs in formats/. A new format adds a folder of them.

Each was made by the release of its format: from its own config.yaml, or by formats/tune.py. Its
report.html was then deleted for its size, and the path of a user's file made relative.
"""

import json
import runpy
import shutil
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import experiments
from experiments.core.chains import AdvanceFit
from experiments.core.jobs import PlayBlock
from experiments.problems.tetris import TetrisProblem
from experiments.report.page import render_report
from experiments.search.space import Space
from tests.runner.helpers import TABLES
from tetrisai.player_files import load_strategy

FORMATS = Path(__file__).parent / "formats"
RUNS = [path.relative_to(FORMATS).as_posix() for path in sorted(FORMATS.glob("[0-9]*/*"))]
KEY = ["digest", "stage", "estimator", "method", "variant", "number"]


@pytest.fixture(params=RUNS)
def folder(request, tmp_path):
    return shutil.copytree(FORMATS / request.param, tmp_path / Path(request.param).name)


def resume(folder):
    if (
        "function" in (problem := experiments.load(folder).config["problem"])
        and ".py" not in problem["function"]
    ):
        if sys.version_info[:2] != (3, 11):
            pytest.skip("a function is known by its bytecode, and this one was Python 3.11's")
        home = folder.with_name("results")
        home.mkdir()
        moved = folder.rename(home / "simulate-9bd6ba06")
        with chdir(folder.parent):
            run = runpy.run_path(str(FORMATS / "tune.py"), run_name="__main__")["run"]
        assert list(home.iterdir()) == [moved]
        shutil.copytree(moved, folder)
        return run
    return experiments.run(folder / "config.yaml", out=folder, backend="inline", progress=False)


def test_a_stored_run_opens_whole(folder):
    run = experiments.load(folder)
    status = json.loads((folder / "status.json").read_text("utf-8"))

    assert run.state == status["state"]
    for name in set(TABLES) - {"blocks"}:
        stored = pd.read_parquet(folder / "tables" / f"{name}.parquet")
        opened = getattr(run, name)[stored.columns]
        for column in stored:
            if not opened[column].equals(stored[column]):  # values of mixed types, as JSON
                stored[column] = pd.Series(map(json.loads, stored[column]), dtype=object)
        pd.testing.assert_frame_equal(opened, stored)
    stored = pd.read_parquet(folder / "blocks")
    assert len(run.blocks) == len(stored) == len(run.blocks.merge(stored))
    if run.manifest.histogram_label:
        assert run.histograms("baseline")["share"].sum() == pytest.approx(1)
        assert load_strategy("leader.yaml", folder).evaluator.kind
    if run.state == "finished":
        assert run.verdict.text == status["verdict"]["text"]
    if (folder / "replay.json").exists():
        assert len(run.replay.frames) == len(run.replay.captions) > 0
    assert run.candidates["name"][0] in render_report(run)


def test_a_stored_run_resumes_and_plays_no_stored_work_again(folder, monkeypatch):
    before, jobs = experiments.load(folder), []
    stored = pd.read_parquet(folder / "blocks")
    for kind in (PlayBlock, AdvanceFit):
        monkeypatch.setattr(
            kind, "run", lambda job, *given, run=kind.run: jobs.append(job) or run(job, *given)
        )

    probe = TetrisProblem.sensitivity
    monkeypatch.setattr(TetrisProblem, "sensitivity", lambda *of: jobs.append(of) or probe(*of))

    # Another processor draws other points, so stored generations must be found, and not redrawn.
    weights = Space.weights
    monkeypatch.setattr(Space, "weights", lambda space, at: weights(space, at + 1e-3 * np.sign(at)))
    after = resume(folder)
    assert after.state == "finished"
    reused = after.blocks.merge(before.blocks[KEY])
    checked = len(jobs) - (len(after.blocks) - len(reused))
    assert checked <= max(len(stored) // 10, 2)
    files = [pd.read_parquet(file) for file in (folder / "blocks").glob("*.parquet")]
    assert len(pd.concat(files).merge(stored)) == len(stored)
    # Only an estimator that has since been corrected may play anew.
    if set(after.blocks["method"]) <= set(before.blocks["method"]):
        # An unfinished `auto` of format 2 ranked its start in blocks of another size.
        is_kept = (
            before.blocks["stage"].ne("rank")
            | (folder.name != "paused")
            | (before.manifest.format != 2)
        )
        assert len(reused) == is_kept.sum()
        assert all(isinstance(job, PlayBlock) for job in jobs)
        if (
            before.verdict and folder.name != "own-function"
        ):  # whose race was too short for real scores
            columns = ["name", "digest", "score", "confirmed_score"]
            expected = before.candidates[columns].copy()
            for flag in after.candidates.filter(like="heavy_tail"):  # too short for an estimate
                expected.loc[after.candidates[flag], flag.replace("heavy_tail", "score")] = np.nan
            pd.testing.assert_frame_equal(after.candidates[columns], expected)
            assert (len(after.blocks), after.verdict.best) == (len(reused), before.verdict.best)


def test_the_first_releases_splitting_is_doubted_until_it_is_played_anew(tmp_path, caplog):
    caplog.set_level("INFO")
    folder = shutil.copytree(FORMATS / "1" / "splitting", tmp_path / "run")
    before = experiments.load(folder)
    assert "may be too high" in before.notes[-1]
    assert "may be too high" in render_report(before)
    assert "may be too high" not in str(experiments.load(FORMATS / "1" / "design").notes)

    after = resume(folder)
    assert "an earlier method of splitting" in caplog.text
    assert after.blocks["method"].all()
    assert "first release" not in str(after.notes)
