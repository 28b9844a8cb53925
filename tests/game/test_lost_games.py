"""Lost games that are found by splitting, against those of plain play."""

from itertools import count

import numpy as np
import pytest
from scipy import stats

from tetrisai import Board, Player
from tetrisai.engine.core import Engine
from tetrisai.engine.lost_games import lost_games, replay
from tetrisai.generators import Supply


def calls(most):
    counter = count()
    return lambda: next(counter) < most


@pytest.mark.parametrize(
    ("height", "known", "generator"), [(16, 1, "uniform"), (6, 2, "bag"), (4, 1, "sz")]
)
def test_each_ending_is_lost_when_it_is_played_again(height, known, generator):
    player, start = Player("bcts", known_pieces=known), Board(10, height)
    engine = Engine(player.strategy, 10, height)
    endings = lost_games(engine, start, Supply(generator, 1), 3, calls(10**4))
    assert len(set(endings)) == 3
    for ending in endings:
        game = player.play(ending.board, sequence=ending.pieces)
        assert (game.over, game.pieces) == (True, len(ending.pieces) - known)
        frames = list(replay(engine, ending))
        assert [board.after(cells) for board, cells in frames[:-1]] == [b for b, _ in frames[1:]]
        assert frames[-1] == (game.board, ())


def test_the_endings_are_those_of_plain_play():
    """Splitting makes far more copies of some kinds of loss than of others."""
    player, start, games = Player("lee"), Board(10, 10), 300
    endings = lost_games(Engine(player.strategy, 10, 10), start, Supply(), games, calls(10**5))
    found = [player.play(each.board, sequence=each.pieces).board for each in endings]
    counted = [player.play(start, seed=seed).board for seed in range(3 * games)]
    cells = ([np.sum(board.to_array()) for board in boards] for boards in (found, counted))
    assert len(found) == games
    assert stats.ttest_ind(*cells).pvalue > 0.01


def test_the_search_ends_when_its_time_is_up():
    engine = Engine(Player("dt20").strategy, 10, 26)
    assert lost_games(engine, Board(10, 26), Supply(), 3, calls(50)) == []
