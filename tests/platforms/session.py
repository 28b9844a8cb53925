"""A user's first session, by the real commands and the default backend.

`on_windows.txt` names it. Elsewhere it is not collected, since other tests cover the same ground.
"""

import re
import subprocess
import sys

import httpx
import pandas as pd
import psutil
import pytest

import experiments
from experiments.core.keeper import end_trees
from tests.cluster.gated import tables
from tests.cluster.probes import ROOT, alive, wait_until
from tests.own.test_command import is_gone
from tests.own.test_runs import STUCK

TETRISAI = [sys.executable, "-m", "experiments"]
SMALL = ["measure.pieces=800_000", "problem.board=10x14", "search.parameters={altitude: [1, 2]}"]
SMALL += ["search.then.budget=4_000_000", "search.then.parameters=[altitude, hollow_1]"]
COMMAND = "python my_simulation.py --seed {seed} --reorder-at {reorder_at} --delivery {delivery}"
OWN = {
    "my-function": ["search.budget=100"],
    "my-command": ["measure.games=2", "measure.confirm_games=2", f"problem.command={COMMAND}"],
    "my-evaluator": ["measure.pieces=400_000", "search.parameters={holes: [1]}"],
}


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


@pytest.mark.parametrize("config", OWN)
def test_a_users_code_is_tuned(config, tmp_path):
    tetrisai("sweep", config, "--out", tmp_path, "--set", *OWN[config])
    run = experiments.load(tmp_path)
    assert run.state == "finished" and len(run.candidates) > 1
    assert "failed" not in set(run.candidates["status"])


def test_stuck_code_and_its_child_end_with_a_killed_driver(tmp_path):
    (tmp_path / "sim.py").write_text(STUCK)
    (tmp_path / "stuck.yaml").write_text("problem: {function: sim.py:simulate}")
    with subprocess.Popen([*TETRISAI, "sweep", "stuck.yaml"], cwd=tmp_path) as driver:
        try:
            wait_until((tmp_path / "pids").exists, seconds=600)
        finally:
            driver.kill()
    assert all(is_gone(int(pid)) for pid in (tmp_path / "pids").read_text().split())


def test_the_workbench_shows_a_run_and_ranks_moves(undisturbed, tmp_path):
    serve = "serve", undisturbed.parent, "--port=0", "--no-browser", "--save", tmp_path / "duel"
    with psutil.Popen([*TETRISAI, *serve], cwd=ROOT, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            site = address.partition("?")[0]
            with httpx.Client(base_url=site, trust_env=False, timeout=900) as client:
                assert undisturbed.name in client.get(address).text
                assert "altitude" in client.get("/run", params={"run": undisturbed.name}).text
                assert client.get("/play").is_success
                question = {"game": "tetris", "players": [{"name": "tengstrand-1.4.1"}]}
                question["position"] = {"rows": ["-" * 10] * 8, "pieces": "T"}
                [view] = client.post("/api/analyser/rank", json=question).json()["views"]
                assert len(view["moves"]) == 34
        finally:
            end_trees(lambda: [server.pid])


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
    assert re.search("won as|draw", shown) and save.exists()
