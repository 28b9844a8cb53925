"""Lost games that are found by splitting."""

from collections import Counter
from itertools import count
from random import Random

import pytest

from tetrisai import Board, Player
from tetrisai.engine.core import Engine
from tetrisai.engine.lost_games import _Tracing, lost_games, replay
from tetrisai.pieces import Supply


def calls(most):
    counter = count()
    return lambda: next(counter) < most


@pytest.mark.parametrize(
    ("height", "known", "generator"), [(12, 1, "uniform"), (6, 2, "bag"), (4, 1, "sz")]
)
def test_each_ending_is_lost_when_it_is_played_again(height, known, generator):
    player, start = Player("bcts", known_pieces=known), Board(10, height)
    engine = Engine(player.strategy, 10, height)
    endings = lost_games(engine, start, Supply(generator, 1), 3, calls(3000))
    assert len(set(endings)) == 3
    for ending in endings:
        game = player.play(ending.board, sequence=ending.pieces)
        assert (game.over, game.pieces) == (True, len(ending.pieces) - known)
        frames = list(replay(engine, ending))
        assert [board.after(cells) for board, cells in frames[:-1]] == [b for b, _ in frames[1:]]
        assert frames[-1] == (game.board, ())


def test_losses_are_drawn_by_weight_and_one_from_each_tree(monkeypatch):
    losses = {"a1": 1e-9, "b1": 6e-9, "a2": 2e-9, "c1": 1e-9}  # each is named for its tree

    class Scripted(_Tracing):
        def __init__(self, engine, start, supply, has_time):
            self._chance, self.earliest = Random(supply.seed), {}

        def play(self, *_):
            for name, weight in losses.items():
                self._offer(name[0], weight, name)

        def _ending(self, name):
            return name

    monkeypatch.setattr("tetrisai.engine.lost_games._Tracing", Scripted)
    firsts = Counter()
    for seed in range(4000):
        first, second = lost_games(None, Board(), Supply(seed=seed), 2, calls(1))
        assert first[0] != second[0]
        firsts[first] += 1 / 4000
    assert firsts == pytest.approx({name: 1e8 * w for name, w in losses.items()}, abs=0.02)


def test_the_search_ends_when_its_time_is_up():
    engine = Engine(Player("dt20").strategy, 10, 26)
    assert lost_games(engine, Board(10, 26), Supply(), 3, calls(50)) == []
