"""Outputs of Tetris Analyzer and mdptetris, which are kept beside the repository, not in it."""

import json
import math
from functools import cache
from pathlib import Path

import pytest

from tests.game import naive
from tests.game.cases import assert_same_ranking, play_by_rank, rows_of
from tests.game.naive_evaluators import numbered
from tetrisai import Board, Player

FOLDER = Path(__file__).parents[3] / "shared" / "reference"
RULES = {"strict": "drop", "clear_first": "drop-clear-first"}

pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="the peers' outputs are not here")


@cache
def reference(name, key="cases"):
    cases = json.loads((FOLDER / f"{name}.json").read_text())[key]
    assert cases
    return cases


def test_tengstrand_positions():
    for case in reference("tengstrand-positions"):
        settings = {key: case[key] for key in ("rules", "sliding", "depth")}
        board = Board.from_text(case["board"])
        moves = Player(case["evaluator"], **settings).rank(board, case["pieces"])
        equities = {(move.rotation, move.x, move.y): move.equity for move in moves}
        expected = {tuple(move[:3]): move[3] for move in case["moves"]}
        assert equities == pytest.approx(expected, rel=0, abs=1e-8), case
        assert_same_ranking(case["evaluator"], settings, rows_of(board), case["pieces"])


def test_tengstrand_games():
    for case in reference("tengstrand-games"):
        player = Player(case["evaluator"], rules=case["rules"], sliding=case["sliding"])
        board = Board(case["width"], case["height"])
        source = {"generator": "lcg", "seed": case["lcg_seed"], "max_pieces": case["max_pieces"]}
        game = player.play(board, **source)
        assert (game.pieces, game.lines, game.over) == (case["pieces"], case["lines"], case["over"])
        assert game.board == Board.from_text(case["board"])


def move_of(case, rules, features):
    """The case's move, checked for each of `features`. None if it loses."""
    features = dict(features)
    features |= numbered("column_height", features.pop("column_heights"), first=0)
    features |= numbered("height_difference", features.pop("height_differences"), first=0)
    player = Player("linear", rules=rules, weights=dict.fromkeys(features, -1))
    for move in player.rank(Board.from_text(case["board"]), case["piece"]):
        if (move.rotation, move.x) == (case["orientation"], case["column"]):
            assert dict(move.terms) == features, case
            assert sorted(map(list, move.cells)) == sorted(case["cells"])
            return move
    return None


def test_drop_features():
    for case in reference("drop-features"):
        move = move_of(case, "drop", case["features"])
        assert (move.lines, move.board) == (case["lines"], Board.from_text(case["board_after"]))
        for preset, best in case["best_move"].items():
            move = Player(preset).rank(Board.from_text(case["board"]), case["piece"])[0]
            assert [move.rotation, move.x] == best, case


@pytest.mark.parametrize("ending", RULES)
def test_moves_that_stick_out(ending):
    for case in reference("drop-features", "overflow_cases"):
        move = move_of(case, RULES[ending], case[ending]["features"])
        assert (move is None) == case[ending]["game_over"]
        assert move is None or move.lines == case[ending]["lines"]


def test_drop_games():
    for case in reference("drop-games", "games"):
        player = Player(case["controller"], rules=RULES[case["rule"]])
        board, sequence = Board(case["width"], case["height"]), case["sequence"]
        game = player.play(board, sequence=sequence)
        assert (game.pieces, game.over) == (case["pieces_placed"], case["game_over"])
        assert game.board == Board.from_text(
            case["board_before_losing_move" if game.over else "final_board"]
        )
        # mdptetris scores the rows that a losing piece clears; we do not.
        lines = case["lines"]
        if game.over and case["rule"] == "clear_first":
            lines -= naive.drop(rows_of(game.board), sequence[-1], 0, 0).lines
        assert game.lines == lines
        opening = play_by_rank(player, board, sequence[:100])
        assert "".join(f"{move.rotation}{move.x}" for move in opening) == case["moves"][:200]


def test_drop_means():
    deviations = []
    for case in reference("drop-means", "results"):
        if case["avoids_losing_moves"]:
            player = Player(case["controller"], rules=RULES[case["rule"]])
            board = Board(case["width"], case["height"])
            games = min(500, round(500_000 / case["mean_lines"]))
            mean = sum(player.play(board, seed=seed).lines for seed in range(games)) / games
            error = math.hypot(case["standard_error"], case["sd_lines"] / math.sqrt(games))
            deviations.append((mean - case["mean_lines"]) / error)
    assert max(map(abs, deviations)) < 3.5
    assert abs(sum(deviations)) < 3.5 * math.sqrt(len(deviations))
