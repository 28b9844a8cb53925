"""A run's candidates as players, and as the start of another run."""

import logging
import shutil
from pathlib import Path

import pytest

import experiments
from experiments.config import load
from tetrisai import Board, Player

MEASURE = {"estimator": "count", "pieces": 400, "block_pieces": 100}
RIVALS = {"a: b": {"weights": {"holes": -1.5}}, "other": {"evaluator": "lee"}}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    problem = {"board": "10x6", "evaluator": "dellacherie"}
    config = {"problem": problem, "measure": MEASURE, "search": {"candidates": RIVALS}}
    out = tmp_path_factory.mktemp("saved") / "first"
    return experiments.run(config, out=out, backend="inline", progress=False)


def test_any_candidate_starts_another_run_as_the_same_player(run):
    file = run.path.with_name("second.yaml")
    for name, digest in run.candidates[["name", "digest"]].to_numpy():
        file.write_text(f"problem: {{board: 10x6, evaluator: 'first:{name}'}}")
        experiment = load(file)
        assert experiment.plan.problem.baseline.digest == digest
        assert experiment.config["problem"]["evaluator"] == f"{run.path}:{name}"
        assert not experiment.plan.problem.wording.remarks


def test_a_player_on_another_board_says_so(run, caplog):
    for reference in (f"{run.path}/best.yaml", f"{run.path}:other"):
        problem = load({"problem": {"evaluator": reference}}).plan.problem
        assert "chosen on a board of 10x6" in problem.wording.remarks[0]
    with caplog.at_level(logging.WARNING):
        Player(f"{run.path}:a: b").play(Board(10, 8), max_pieces=5)
    assert "chosen on a board of 10x6" in caplog.text


def test_a_players_board_is_known_away_from_its_run_and_in_a_stored_run(run, tmp_path):
    assert Player(shutil.copy(run.path / "best.yaml", tmp_path)).strategy.tuned_on == (10, 6)
    stored = Path(__file__).parents[1] / "runner/formats/1/own-evaluator/best.yaml"
    assert Player(stored).strategy.tuned_on == (10, 8)


def test_a_duels_candidate_is_a_player_and_its_replay_marks_each_move(tmp_path):
    problem = {"game": "connect-four", "depth": 1}
    search = {"parameters": {"centre": [8]}}
    config = {"problem": problem, "measure": {"games": 2, "block_games": 2}, "search": search}
    run = experiments.run(config, out=tmp_path, backend="inline", progress=False)
    again = load({"problem": {"game": "connect-four", "evaluator": f"{tmp_path}:centre=8"}})
    assert again.plan.problem.baseline.digest == run.candidates.set_index("name").digest["centre=8"]

    replay = run.replay
    assert set(replay.key) == {"X", "O"}
    for number, (row, column) in enumerate(replay.marks[1:]):
        before, after = (frame[row][column] for frame in replay.frames[number : number + 2])
        assert (before, after) == (".", "XO"[number % 2])
