"""A user's first session, by the real commands and the default backend.

`on_windows.txt` names it. Elsewhere it is not collected, since other tests cover the same ground.
"""

import subprocess
import sys

import pandas as pd
import psutil
import pytest

import experiments
from tests.cluster.gated import tables
from tests.cluster.probes import ROOT, alive, wait_until

TETRISAI = [sys.executable, "-m", "experiments"]
SMALL = ["measure.pieces=800_000", "problem.board=10x14", "search.parameters={altitude: [1, 2]}"]


def tetrisai(*arguments, typed=""):
    options = {"input": typed, "capture_output": True, "text": True, "errors": "replace"}
    ran = subprocess.run([*TETRISAI, *arguments], cwd=ROOT, **options)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout + ran.stderr


def main_job(folder):
    return "sweep", "configs/tengstrand.yaml", "--out", folder, "--set", *SMALL


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inline")
    tetrisai(*main_job(folder), "--backend=inline")
    return folder


def test_the_main_job_is_killed_and_resumed_with_its_summary_open(undisturbed, tmp_path):
    folder = tmp_path / "résultats de l'été"
    endless = [*TETRISAI, *main_job(folder), "measure.pieces=1e10", "measure.racing=false"]
    with psutil.Popen(endless, cwd=ROOT) as driver:
        try:
            wait_until(lambda: any(folder.glob("blocks/*.parquet")), seconds=600)
            assert experiments.load(folder).state == "running"
            processes = driver.children(recursive=True)
        finally:
            driver.kill()
    assert len(processes) >= 2
    wait_until(lambda: not alive(processes), seconds=30)
    assert experiments.load(folder).state == "interrupted"

    with (folder / "summary.csv").open("a"):
        log = tetrisai(*main_job(folder))
    on_windows = sys.platform == "win32"
    assert ("in a pool of processes" in log) == on_windows
    assert ("summary.csv is open in another program" in log) == on_windows
    assert tables(folder)[0] == tables(undisturbed)[0]
    tetrisai(*main_job(folder))
    pd.testing.assert_frame_equal(*(pd.read_csv(f / "summary.csv") for f in (folder, undisturbed)))


def test_the_report_is_rebuilt(undisturbed):
    (undisturbed / "report.html").unlink()
    tetrisai("report", undisturbed)
    assert "altitude" in (undisturbed / "report.html").read_text("utf-8")


def test_the_winner_is_watched(undisturbed):
    assert "lines" in tetrisai("watch", undisturbed / "best.yaml", "--max-pieces=3").lower()


@pytest.mark.parametrize("game", ["connect-four", "ywf"])
def test_a_duel_is_played_to_its_end_and_saved(game, tmp_path):
    save = tmp_path / "duel.json"
    shown = tetrisai("duel", game, "--players", "easy", "easy", "--seed=1", "--save", save)
    assert "wins" in shown or "draw" in shown
