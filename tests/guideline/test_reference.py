"""Agreement with the outputs of Cobra, Cold Clear and Cold Clear 2."""

import json
from pathlib import Path

import pytest

from tests.guideline.cases import board
from tetrisai.guideline import Player, State, perft

_FILE = Path(__file__).parents[3] / "shared" / "reference" / "guideline.json"


@pytest.fixture(scope="module")
def reference():
    if not _FILE.is_file():
        pytest.skip("the other programs' outputs are not beside this checkout")
    return json.loads(_FILE.read_text())


def placement(entry, piece=None):
    return piece or entry["piece"], tuple(sorted(map(tuple, entry["cells"]))), entry["spin"]


def test_placements(reference):
    for case in reference["positions"]:
        moves = State(board(case["board"]), case["piece"]).moves()
        expected = [(placement(p, case["piece"]), p["lines"]) for p in case["placements"]]
        assert sorted((move.placement, move.lines) for move in moves) == sorted(expected)


def test_perft(reference):
    for case in reference["perft"]:
        for depth, count in enumerate(case["counts"], 1):
            assert perft(board(case["board"]), case["queue"][:depth]) == count


def test_sequences(reference):
    for case in reference["sequences"]:
        state = State(board(case["board"]), case["queue"])
        for step in case["moves"]:
            wanted = placement(step), step["piece"] != state.queue[0]
            [move] = [move for move in state.moves() if (move.placement, move.holds) == wanted]
            for name in "lines", "attack", "back_to_back_clear", "perfect_clear":
                assert getattr(move, name) == step[name]
            for name in "combo", "back_to_back", "held":
                assert getattr(move.state, name) == step[name]
            state = move.state.with_garbage(step.get("garbage", []))
        assert state.board == State(board(case["final_board"]), "").board


def test_features(reference):
    player = Player("cold-clear-2")
    for case in reference["evaluations"]:
        # The reference has the bag after the move, so draw a piece that leaves it, and swap.
        drawn = next(p for p in (case["piece"], case["held"], *"IOTLJSZ") if p not in case["bag"])
        expected = {}
        for name, value in case["features"].items():
            listed = isinstance(value, list)
            expected |= {f"{name}_{n}": v for n, v in enumerate(value)} if listed else {name: value}
        start = board(case["board"])
        [move] = [m for m in State(start, case["piece"]).moves() if m.placement == placement(case)]
        # The features see the current piece as held if it is not the one that was placed.
        held_is_drawn = drawn == case["held"] != case["piece"]
        held = case["piece"] if held_is_drawn else case["held"]
        current = drawn if drawn in (case["piece"], case["held"]) else None
        assert current, case
        state = State(
            start, current, held, case["combo"], case["back_to_back"], case["bag"] + drawn
        )
        features = player.features(state, move)
        assert features == expected
        total = sum(player.weights[name] * count for name, count in features.items())
        assert total == pytest.approx(case["total"], abs=0.006)
