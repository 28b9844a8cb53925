"""The Tetris Bot Protocol: each side on its own, and against the other."""

import json
import subprocess
import sys
from collections import Counter, deque

import pytest

from experiments.problems.guideline import client
from tests.guideline.cases import T_SPIN_DOUBLE, board, played_states
from tetrisai import InputError
from tetrisai.guideline import Player, Session, State, tbp
from tetrisai.guideline.tbp import serve

T_SPIN = {"location": {"type": "T", "orientation": "south", "x": 2, "y": 1}, "spin": "full"}
START = tbp.write_start(State(board(T_SPIN_DOUBLE), "T"))


def answers(*sent):
    return list(serve(Player(beam=2), map(tbp.encode, sent)))[1:]


class Wire:
    """Our bot, as the program that a client talks to."""

    def __init__(self, player):
        self.sent, self._lines = Counter(), deque()
        self._answers = serve(player, iter(self._lines.popleft, None))

    def send(self, message):
        self.sent[json.loads(message)["type"]] += 1
        self._lines.append(message)

    def read_line(self, timeout):
        return tbp.encode(next(self._answers))

    def fault(self, what, timeout=None):
        return InputError(what)


def test_locations_are_centres_in_every_facing():
    for facing, x, y in ("north", 4, 0), ("south", 5, 0):
        move = {"location": {"type": "I", "orientation": facing, "x": x, "y": y}, "spin": "none"}
        assert tbp.read_move(move).cells == ((3, 0), (4, 0), (5, 0), (6, 0))
    square = {"location": {"type": "O", "orientation": "west", "x": 1, "y": 0}, "spin": "none"}
    assert tbp.read_move(square).cells == ((0, 0), (0, 1), (1, 0), (1, 1))


def test_positions_and_moves_survive_the_wire():
    for state in played_states(1, 30):
        assert tbp.read_start(json.loads(tbp.encode(tbp.write_start(state)))) == state
        for move in state.moves():
            assert tbp.read_move(tbp.write_move(move.placement)) == move.placement


def test_the_bot_ignores_what_it_does_not_know_and_follows_the_game():
    suggest = {"type": "suggest", "hurry": True}
    play, piece = {"type": "play", "move": T_SPIN}, {"type": "new_piece", "piece": "O"}
    first, second, stopped = answers(
        {"type": "chat"}, START, suggest, play, piece, suggest, {"type": "stop"}, suggest
    )
    assert first["moves"][0] == T_SPIN and first["move_info"]["nodes"] == len(first["moves"])
    assert [move["location"]["type"] for move in second["moves"]] == ["O"] * 9
    assert stopped["moves"] == answers({"type": "quit"}, suggest) == []


@pytest.mark.parametrize(
    ("message", "complaint"),
    [
        ([], "expected a JSON object"),
        ({**START, "board": [[None] * 9]}, "rows of 10 cells"),
        ({**START, "queue": ["Q"]}, "'Q' is not a piece"),
        ({"type": "play", "move": {"location": 1}}, "expected a move"),
        ({"type": "play", "move": {"location": {**T_SPIN["location"], "type": "S"}}}, "neither"),
        ({"type": "play", "move": {"location": {**T_SPIN["location"], "x": 6}}}, "not empty"),
    ],
)
def test_the_bot_names_a_bad_message(message, complaint):
    with pytest.raises(InputError, match=f"message 2: .*{complaint}"):
        answers(START, message)


@pytest.mark.parametrize(("garbage_rate", "previews"), [(0, 5), (0.4, 5), (0, 1)])
def test_a_game_over_the_wire_is_the_same_game(garbage_rate, previews):
    wire = Wire(Player(beam=3))
    session = Session(client.Client(wire, previews, 0, 60), 1, garbage_rate=garbage_rate)
    session.advance(60)
    direct = Player(beam=3, previews=previews).play(
        seed=1, max_pieces=60, garbage_rate=garbage_rate
    )
    assert session.game == direct
    assert (wire.sent["start"] > 1) == (garbage_rate > 0)


def test_a_bot_that_does_not_think_on_is_waited_for_only_once(monkeypatch):
    monkeypatch.setattr(client, "_STALL_SECONDS", 0.01)
    wire = Wire(Player(beam=1))
    session = Session(client.Client(wire, 5, 10**9, 60))
    session.advance(1)
    asked = wire.sent["suggest"]
    session.advance(5)
    assert asked > 1 and wire.sent["suggest"] == asked + 5


def test_a_bot_that_thinks_on_is_asked_until_it_has_its_nodes():
    class Thinker(Wire):
        def read_line(self, timeout):
            answer, asked = json.loads(super().read_line(timeout)), self.sent["suggest"]
            moves = answer.get("moves") if asked > 1 else []
            return tbp.encode({**answer, "moves": moves, "move_info": {"nodes": asked - 1}})

    wire = Thinker(Player(beam=1))
    assert client.Client(wire, 5, 4, 60).choose(State(board([]), "T"))
    assert wire.sent["suggest"] == 5


class Altered(Wire):
    """Our bot, whose suggestions `alter` changes. It is also given the number of the request."""

    def __init__(self, alter, player=None):
        super().__init__(player or Player(beam=1))
        self._alter = alter

    def read_line(self, timeout):
        answer = json.loads(super().read_line(timeout))
        if answer["type"] == "suggestion":
            answer |= self._alter(answer["moves"], self.sent["suggest"])
        return tbp.encode(answer)


def test_a_node_count_that_falls_is_no_sign_of_thinking():
    wire = Altered(lambda _, asked: {"move_info": {"nodes": 100 + asked % 3}})
    session = Session(client.Client(wire, 5, 4000, 5))
    session.advance(4)
    assert session.pieces == 4 and wire.sent["suggest"] <= 12


def test_no_move_after_no_nodes_is_a_forfeit(monkeypatch):
    monkeypatch.setattr(client, "_START_SECONDS", 0.01)
    wire = Altered(lambda *_: {"moves": [], "move_info": {"nodes": 0}})
    assert client.Client(wire, 5, 4000, 60).choose(State(board([]), "T")) is None


def test_the_referee_works_out_the_spins_of_a_bot_that_calls_all_full():
    def boast(moves, _):
        return {"moves": [{**moves[0], "spin": "full"}]}

    session = Session(client.Client(Altered(boast, Player(beam=3)), 5, 0, 60), 1)
    session.advance(60)
    direct = Player(beam=3).play(seed=1, max_pieces=60)
    assert (session.lines, session.attack) == (direct.lines, direct.attack) > (0, 0)


def test_without_previews_a_bot_knows_the_current_piece_and_the_held_one():
    class Listener(Player):
        def choose(self, state):
            known.append((len(state.queue), bool(state.held)))
            return super().choose(state)

    known = []
    wire = Wire(Listener(beam=2))
    session = Session(client.Client(wire, 0, 0, 60), 1)
    session.advance(30)
    assert known == [(1, True)] * 30 and wire.sent["start"] == 1


@pytest.mark.parametrize("rows", [["X" * 10], ["X" * 10, "XXXXXXXXX-"], ["X" * 10] * 5])
def test_the_bot_plays_on_top_of_a_front_ends_full_rows(rows):
    cells = [[{"X": "G"}.get(cell) for cell in row] for row in reversed(rows)]
    start = {**START, "board": cells + [[None] * 10] * (40 - len(rows)), "queue": ["I", "O"]}
    [first] = answers(start, {"type": "suggest"})
    assert {min(y for _, y in tbp.read_move(move).cells) for move in first["moves"]} == {len(rows)}
    [second] = answers(start, {"type": "play", "move": first["moves"][0]}, {"type": "suggest"})
    assert min(y for move in second["moves"] for _, y in tbp.read_move(move).cells) <= 1


def test_the_command_speaks_on_its_standard_streams():
    lines = b"".join(map(tbp.encode, [{"type": "rules"}, START, {"type": "suggest"}]))
    output = subprocess.check_output(
        [sys.executable, "-m", "tetrisai", "tbp", "cold-clear-2"], input=lines
    )
    info, ready, suggestion = map(json.loads, output.splitlines())
    assert (info["type"], ready["type"], suggestion["moves"][0]) == ("info", "ready", T_SPIN)
