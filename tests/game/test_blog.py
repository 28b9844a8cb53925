"""The check values of Joakim Tengstrand's 2011 blog, for the package and for the naive game."""

import pytest

from tests.game import naive
from tests.game.cases import rows_of
from tetrisai import Board, Player

TOWER = "#-----#\n#-----#\n#--X--#\n#--X--#\n#######"
S_ON_THE_TOWER = [(0, 0, 1), (0, 1, 0), (0, 2, 0), (1, 0, 1), (1, 2, 0), (1, 3, 1)]
S_ON_AN_EMPTY_BOARD = {
    (0, 7, 18): 0.000,
    (1, 0, 17): 0.660,
    (0, 0, 18): 2.291,
    (0, 5, 18): 3.040,
    (1, 8, 17): 3.437,
    (0, 2, 18): 3.468,
    (0, 3, 18): 3.546,
    (0, 1, 18): 3.854,
    (0, 4, 18): 3.955,
    (0, 6, 18): 4.727,
    (1, 2, 17): 6.931,
    (1, 6, 17): 7.017,
    (1, 4, 17): 7.144,
    (1, 5, 17): 7.902,
    (1, 7, 17): 8.127,
    (1, 3, 17): 8.925,
    (1, 1, 17): 10.717,
}
AFTER_OLIZT = ["#----------#"] * 12 + ["#---------Z#", "#--------ZZ#", "#OO---TTTZL#", "#" * 12]


def real_equities(board, piece):
    moves = Player("tengstrand-2011").rank(board, piece)
    return {(move.rotation, move.x, move.y): move.equity for move in moves}


def naive_equities(board, piece):
    ranked = naive.Player("tengstrand-2011").rank(rows_of(board), piece)
    return {placement[:3]: value.equity for placement, value in ranked}


@pytest.mark.parametrize("equities", [real_equities, naive_equities])
def test_the_legal_moves_of_s_beside_a_tower(equities):
    assert sorted(equities(Board.from_text(TOWER), "S")) == S_ON_THE_TOWER


@pytest.mark.parametrize("equities", [real_equities, naive_equities])
def test_the_ranking_of_s_on_an_empty_board(equities):
    above_best = {move: equity - 12.43 for move, equity in equities(Board(10, 20), "S").items()}
    assert list(above_best) == list(S_ON_AN_EMPTY_BOARD)
    assert above_best == pytest.approx(S_ON_AN_EMPTY_BOARD, abs=0.00051)


def test_five_pieces_clear_one_line():
    game = Player("tengstrand-2011").play(Board(10, 15), sequence="OLIZT")
    assert (game.pieces, game.lines, game.over) == (5, 1, False)
    assert game.board.to_text().split() == AFTER_OLIZT
    slow = naive.Player("tengstrand-2011").play(rows_of(Board(10, 15)), "OLIZT")
    assert slow == (5, 1, False, rows_of(game.board))
