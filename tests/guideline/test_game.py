"""The rules of a move, of garbage and of a game, on positions that are built by hand."""

import pickle
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from tests.guideline.cases import T_SPIN_DOUBLE, board
from tetrisai import Board, InputError
from tetrisai.guideline import Player, Session, State, perft
from tetrisai.guideline.session import Dig, duel

FOUR = ["XXXXXXXXX-"] * 4
FLOOR = ["X-XXXXXXXX"]


def strongest(rows, queue, **keywords):
    return max(State(board(rows), queue, **keywords).moves(), key=lambda m: (m.attack, m.points))


def test_perft_has_the_published_count():
    assert perft(Board(), "IOLJT") == 7_113_003
    assert perft(Board(), "") == 1
    assert perft(Board(), "OOOOOO") == sum(
        perft(m.state.board, "OOOOO") for m in State(Board(), "O").moves()
    )


@pytest.mark.parametrize(
    ("rows", "piece", "combo", "flag", "attack", "points", "flag_after"),
    [
        (FOUR + FLOOR, "I", 0, False, 4, 800, True),
        (FOUR + FLOOR, "I", 2, True, 4 + 1 + 1, 1200 + 100, True),
        (FOUR + FLOOR, "I", 40, False, 4 + 5, 800 + 2000, True),
        (FOUR, "I", 5, False, 10, 800 + 250 + 2000, True),
        (FOUR, "I", 0, True, 10, 1200 + 3200, True),
        (["XXXXXX----"], "I", 0, True, 10, 100 + 800, False),
        (T_SPIN_DOUBLE, "T", 0, True, 5, 1800, True),
        (["-XXXXXXXXX"], "T", 0, False, 0, 200, True),  # a mini single
        (FOUR[:2] + FLOOR, "I", 0, True, 1, 300, False),
        (FLOOR, "O", 3, True, 0, 0, True),
    ],
)
def test_attack_and_points(rows, piece, combo, flag, attack, points, flag_after):
    move = strongest(rows, piece, combo=combo, back_to_back=flag)
    assert (move.attack, move.points, move.state.back_to_back) == (attack, points, flag_after)
    assert move.state.combo == (combo + 1 if move.lines else 0)


@pytest.mark.parametrize(
    ("queue", "held", "after"),
    [
        ("OIT", None, {("O", False, "IT", None), ("I", True, "T", "O")}),
        ("OOT", None, {("O", False, "OT", None), ("O", True, "T", "O")}),
        ("OI", "T", {("O", False, "I", "T"), ("T", True, "I", "O")}),
        ("OI", "O", {("O", False, "I", "O")}),
        ("O", None, {("O", False, "", None)}),
        ("", "T", set()),
    ],
)
def test_hold(queue, held, after):
    state = State(Board(), queue, held)
    assert {(m.piece, m.holds, m.state.queue, m.state.held) for m in state.moves()} == after
    assert not any(move.holds for move in state.moves(hold=False))


def test_a_block_out_comes_before_hold():
    tower = board(["------X---"] * 21)
    assert State(tower, "O", held="I").moves()
    assert State(tower, "I", held="O").moves() == []
    assert Player().choose(State(tower, "IO")) is Player().choose(State(tower, "I", "O")) is None


def test_garbage_enters_highest_row_first_and_may_top_out():
    state = State(board(["X---------"]), "T").with_garbage([3, 7])
    assert state == State(board(["X---------", "XXX-XXXXXX", "XXXXXXX-XX"]), "T")
    tower = State(board(["X---------"] * 39), "T")
    assert tower.with_garbage([0]).moves()
    assert tower.with_garbage([0, 0]).moves() == []
    assert Player().choose(tower.with_garbage([0] * 99)) is None


def test_pieces_come_in_bags_and_the_state_knows_its_bag():
    session, dealt = Player(beam=1, hold=False).start(seed=3), ""
    for count in range(70):
        assert set(session.state.bag) == set("IOTLJSZ") - set(dealt[count - count % 7 :])
        dealt += session.state.queue[0]
        session.advance()
    bags = [dealt[start : start + 7] for start in range(0, 70, 7)]
    assert {"".join(sorted(bag)) for bag in bags} == {"IJLOSTZ"}
    assert len(set(bags)) == 10


@pytest.mark.parametrize(
    ("waiting", "sent", "enter", "left"), [(1, 3, 0, 0), (6, 0, 2, 0), (17, 0, 10, 3)]
)
def test_attack_cancels_and_ten_rows_enter_at_most(waiting, sent, enter, left):
    session = Player(previews=0).start()
    session.state, session.waiting = State(board(FOUR + FLOOR), "I"), waiting
    session.advance()
    assert (session.sent, len(session.last_garbage), session.waiting) == (sent, enter, left)


def test_garbage_comes_at_its_rate_and_with_its_messiness():
    player, pieces, volleys, moved = Player(beam=1), 0, 0, Counter()
    for seed in range(150):
        session = player.start(seed=seed, garbage_rate=0.8)
        while not session.over:
            volleys += session.waiting == 4
            session.advance()
            moved.update(a != b for a, b in pairwise(session.last_garbage))
        pieces += session.pieces
    assert 4 * volleys / pieces == pytest.approx(0.8, rel=0.08)
    assert moved[True] / moved.total() == pytest.approx(0.3 * 0.9, rel=0.12)


def test_a_dig_ends_when_a_hundred_rows_have_entered_and_gone():
    dig, holes = Dig(Player(beam=4), seed=1), []
    assert max(dig.state.columns).bit_length() == 9
    while not dig.finished:
        dig.advance()
        holes += dig.last_garbage
    cells = sum(column.bit_count() for column in dig.state.columns)
    assert not dig.over and len(holes) == 91
    assert 4 * dig.pieces + 9 * 100 == 10 * dig.lines + cells
    assert all(a != b for a, b in pairwise(holes))


def test_the_stronger_side_wins_a_duel_and_a_short_one_is_drawn():
    strong, weak = Player(beam=8), Player(beam=1, previews=0)
    assert duel(Session(strong, 1), Session(weak, 2), 1000) == 1
    assert duel(Session(weak, 1), Session(strong, 2), 1000) == -1
    assert duel(Session(weak, 1), Session(strong, 2), 5) == 0


def test_games_repeat_in_threads_and_copies():
    player = Player(beam=4)
    game = player.play(seed=1, max_pieces=200)
    assert pickle.loads(pickle.dumps(player)).play(seed=1, max_pieces=200) == game
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(lambda _: player.play(seed=1, max_pieces=200), range(3))) == {game}
    assert player.play(seed=-1, max_pieces=200) != game


def test_the_preset_attacks_as_its_source_does():
    game = Player("cold-clear-2").play(seed=1, max_pieces=3000)
    assert not game.over and game.attack / game.pieces >= 0.72


def test_the_widest_beam_agrees_with_ranking_every_move():
    state, player = State(board(T_SPIN_DOUBLE), "OT", held="I"), Player(beam=1024)
    ranked = player.rank(state)
    assert {entry.move for entry in ranked} == set(state.moves())
    assert player.choose(state) in [
        entry.move for entry in ranked if entry.score == ranked[0].score
    ]


def test_a_players_file_changes_a_preset(tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_text(
        "Game: Guideline\nevaluator: Cold Clear 2\npreviews: 0\nhold: no\n"
        "weights:\n  tslot: [1, 2, 3, 4]"
    )
    expected = Player(previews=0, hold=False, weights={f"tslot_{n}": n + 1 for n in range(4)})
    assert Player(path).strategy == expected.strategy
    path.write_text("evaluator: bcts")
    with pytest.raises(InputError, match="no player of the guideline game"):
        Player(path)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: State(Board(9, 20), "T"), "10 wide"),
        (lambda: State(board(["X---------"] * 41), "T"), "40 high"),
        (lambda: State(T_SPIN_DOUBLE, "T"), "expected a Board"),
        (lambda: State(Board(), "TQ"), "'Q' is not a piece"),
        (lambda: State(Board(), "T", held="IO"), "one piece"),
        (lambda: State(Board(), "T", combo=-1), "combo must be from 0"),
        (lambda: State(Board(), "T", bag="TT"), "each piece once"),
        (lambda: State(Board(), "T").with_garbage([10]), "from 0 to 9"),
        (lambda: State(Board(), "T").with_garbage(3), "a list"),
        (lambda: Player(beam=1025), "from 1 to 1,024"),
        (lambda: Player(previews=6), "from 0 to 5"),
        (lambda: Player("cold-clear"), "cold-clear-2"),
        (lambda: Player(weights={"hole": 1}), "did you mean 'holes'"),
        (lambda: Player(weights={"holes": float("nan")}), "expected a number"),
        (lambda: Player(weights={"softdrop": 1}), "no clock"),
        (lambda: Player().choose(Board()), "expected a guideline.State"),
        (lambda: Player().play(garbage_rate=5), "from 0 to 4"),
        (lambda: Player().play(max_pieces=-1), "at least 0"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_only_playing_imports_numba():
    code = "import sys, tetrisai.guideline as g; g.Player(); sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("start", [Dig, lambda bot: Session(bot, garbage_rate=0.3)])
def test_the_drawn_board_is_the_states_however_seldom_it_is_looked_at(start):
    session = start(Player(beam=4))
    assert session.board == session.state.board
    for pieces in (1, 1, 20, 127, 128, 300):
        session.advance(pieces)
        assert session.board == session.state.board
        assert set("".join(session.board.letters)) & set("IOTLJSZ")
