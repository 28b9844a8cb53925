"""What `Player` promises, on positions small enough to work out by hand."""

import math
import pickle
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.game.cases import assert_same_game
from tests.game.naive_evaluators import LINEAR, TENGSTRAND
from tetrisai import Board, InputError, Player
from tetrisai.board import HEIGHTS, WIDTHS
from tetrisai.evaluators.custom import MOST_WEIGHTS
from tetrisai.kernels.custom import MAX_WEIGHTS
from tetrisai.kernels.layout import MAX_HEIGHT, MAX_WIDTH

BOARD = Board(6, 8)


def places(moves):
    return [(move.rotation, move.x, move.y) for move in moves]


@pytest.mark.parametrize(("preset", "weights"), (TENGSTRAND | LINEAR).items())
def test_a_preset_keeps_its_published_weights(preset, weights):
    Player(preset, weights=dict.fromkeys(weights, 0.5))
    assert Player(preset).evaluator.weights == weights


def test_ties_go_to_the_first_of_rotation_x_and_y():
    board = Board.from_text(["-----", "-----", "-----", "XX---", "-----", "-----"])
    player = Player("linear", rules="basic", weights={"lines": 1})
    ranked = places(player.rank(board, "O"))
    assert ranked == [(0, 0, 1), (0, 0, 4), (0, 1, 1), (0, 1, 4), (0, 2, 4), (0, 3, 4)]


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
@pytest.mark.parametrize(("preference", "x"), [(0.4e-15, 0), (0.6e-15, 4), (1e-10, 4)])
def test_the_tolerance_of_ties_hides_only_a_weight_as_small_as_rounding(scale, preference, x):
    # An O adds 2 to the last column's height, and no move clears a line.
    player = Player("linear", weights={"lines": scale, "column_height_5": preference * scale})
    best = player.rank(BOARD, "O")[0]
    assert best.x == x
    assert player.play(BOARD, sequence="O").board == best.board


def test_only_clear_first_saves_a_piece_that_sticks_out():
    board = Board.from_text(["-XXX", "XX-X", "XX-X", "XX-X"])
    strict, lenient = Player("bcts"), Player("bcts", rules="drop-clear-first")
    assert strict.rank(board, "J") == []
    game = strict.play(board, sequence="J")
    assert (game.pieces, game.lines, game.over, game.board) == (0, 0, True, board)
    assert places(lenient.rank(board, "L")) == [(0, 0, -1)]
    game = lenient.play(board, sequence="L")
    assert (game.pieces, game.lines, game.over) == (1, 1, False)
    assert game.board.to_text().split()[0] == "#LLL-#"


def test_certain_loss_has_infinite_equity():
    board = Board.from_text(["--X-", "--X-", "XXX-", "XXX-"])
    assert [move.equity for move in Player("bcts").rank(board, "OO")] == [math.inf]


def test_known_pieces_beyond_the_depth_are_not_searched():
    assert_same_game("bcts", {"known_pieces": 3, "depth": 2}, ("-" * 5,) * 8, "LJTSZIOTLJ")


def test_a_game_stops_at_the_first_limit():
    player = Player("bcts")
    assert player.play(BOARD, sequence="OLIZT", max_pieces=3) == player.play(BOARD, sequence="OLI")
    assert player.play(BOARD, sequence="OLI", max_pieces=9).pieces == 3
    for game in (player.play(BOARD, max_pieces=0), player.play(BOARD, sequence="")):
        assert (game.pieces, game.over, game.board) == (0, False, BOARD)


def test_a_lost_game_stays_lost():
    session = Player("bcts").start(BOARD, generator="sz")
    session.advance(10_000)
    lost = session.game
    session.advance(10)
    assert lost.over
    assert session.game == lost


def test_games_of_one_player_do_not_disturb_each_other():
    player, board = Player("tengstrand-1.4.1"), Board(10, 20)
    sessions = [player.start(board, seed=seed) for seed in range(3)]
    for _ in range(10):
        for session in sessions:
            session.advance(2_000)
            player.rank(board, "T")
    with ThreadPoolExecutor(3) as pool:
        games = pool.map(lambda seed: player.play(board, seed=seed, max_pieces=20_000), range(3))
    assert list(games) == [session.game for session in sessions]


def test_a_pickled_player_plays_the_same():
    player = Player("tengstrand-2011", turning="clockwise", weights={"height_3": 4})
    game = player.play(BOARD)
    assert pickle.loads(pickle.dumps(player)).play(BOARD) == game


def test_names_may_be_in_any_case():
    player = Player("BCTS", rules="Drop", weights={"Holes": "-4"})
    assert player.rank(BOARD, "sl") == Player("bcts", weights={"holes": -4}).rank(BOARD, "SL")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Player("dt2"), "did you mean 'dt20'"),
        (lambda: Player(None), "an evaluator is a preset"),
        (lambda: Player("missing.yaml"), "cannot read missing.yaml"),
        (lambda: Player("~no-such-user/a.yaml"), "cannot read ~no-such-user/a.yaml"),
        (lambda: Player("bcts", rules="atary"), "did you mean 'atari'"),
        (lambda: Player("bcts", sliding=True), "cannot slide"),
        (lambda: Player("bcts", turning="left"), "unknown turning"),
        (lambda: Player("bcts", depth=0), "from 1 to 3"),
        (lambda: Player("bcts", depth=1.5), "whole number"),
        (lambda: Player("bcts", known_pieces=4), "from 1 to 3"),
        (lambda: Player("bcts", weights={"hole": 1}), "did you mean 'holes'"),
        (lambda: Player("bcts", weights={"holes": math.nan}), "expected a number"),
        (lambda: Player("bcts", weights=[1, 2]), "give each weight its name"),
        (lambda: Player("tengstrand-1.2", weights={"altitude": 1001}), "within ±1,000"),
        (lambda: Player("tengstrand-1.2", before_clearing=True), "only a linear"),
        (lambda: Player("linear", weights={"column_height_6": 1}).play(BOARD), "column_height_6"),
        (lambda: Player("bcts").rank(BOARD, ""), "1 to 3 pieces"),
        (lambda: Player("bcts").rank(BOARD, "SZSZ"), "1 to 3 pieces"),
        (lambda: Player("bcts").rank(BOARD, "Q"), "Q"),
        (lambda: Player("bcts").rank("----", "S"), "expected a Board"),
        (lambda: Player("bcts").play(BOARD, sequence="S", generator="bag"), "not both"),
        (lambda: Player("bcts").play(BOARD, generator="bags"), "did you mean 'bag'"),
        (lambda: Player("bcts").play(BOARD, seed=0.5), "whole number"),
        (lambda: Player("bcts").play(BOARD, max_pieces=-1), "at least 0"),
    ],
)
def test_a_bad_argument_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("evaluator: dt20\ndepth: 1\nDepth: 2\n", r"yaml:3.*repeated"),
        ("evaluator: dt20\nboard: 10x10\n", r"yaml:2.*'board' belongs only with"),
    ],
)
def test_no_key_of_a_players_file_is_passed_over(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        Player(tmp_path / "mine.yaml")


def test_an_archive_of_other_things_than_arrays_is_refused(tmp_path):
    (tmp_path / "mine.yaml").write_text("evaluator: tables\nboard: 10x10\narrays: mine.npz\n")
    with zipfile.ZipFile(tmp_path / "mine.npz", "w") as archive:
        archive.writestr("height", "some text")
    with pytest.raises(InputError, match=r"mine\.yaml.*height"):
        Player(tmp_path / "mine.yaml")


def test_the_kernels_have_room_for_all_that_the_checks_let_through():
    assert (WIDTHS[-1], HEIGHTS[-1], MOST_WEIGHTS) == (MAX_WIDTH, MAX_HEIGHT, MAX_WEIGHTS)


def test_sessions_of_one_player_can_be_advanced_in_two_threads():
    player, board = Player("bcts"), Board(10, 20)
    sessions = [player.start(board, seed=seed) for seed in (1, 2)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda session: session.advance(100_000), sessions))
    alone = [player.play(board, seed=seed, max_pieces=100_000) for seed in (1, 2)]
    assert [session.game for session in sessions] == alone
