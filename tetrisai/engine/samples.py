"""A fixed set of moves of all sorts, to try a user's function on."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tetrisai.board import Board
from tetrisai.engine.core import Engine
from tetrisai.engine.ranking import rank
from tetrisai.evaluators.linear import Linear, features_of
from tetrisai.pieces import LETTERS
from tetrisai.rules import RuleSet
from tetrisai.strategy import Strategy

_BOARDS = 28


class Sample(NamedTuple):
    """The board that a move leaves, and its linear features."""

    rows: Sequence[int]
    cells: NDArray[np.int8]  # row after row
    features: Mapping[str, float]


@lru_cache(maxsize=8)
def sample_moves(width: int, height: int) -> Sequence[Sample]:
    """Two moves on each of some boards, from empty to nearly full."""
    features = Linear.of_features(features_of(width))
    engine = Engine(Strategy(features, RuleSet("drop")), width, height, sifts=False)
    chance, chosen = Random(0), []
    for number in range(_BOARDS):
        stack, is_tidy = round(number * (height - 1) / (_BOARDS - 1)), number % 3 == 1
        board = _board(width, height, stack, 0.0 if is_tidy else 0.3 * chance.random(), chance)
        piece = LETTERS.index("I") if is_tidy else number % len(LETTERS)
        if moves := rank(engine, board, bytes([piece])):
            chosen += [max(moves, key=lambda move: move.lines), chance.choice(moves)]
    return [Sample(move.board.rows, move.board.to_array().ravel(), move.terms) for move in chosen]


def _board(width: int, height: int, stack: int, holes: float, chance: Random) -> Board:
    """A ragged stack with a share of holes, and one empty column, in which rows can be cleared."""
    tops = [stack - chance.randrange(4) for _ in range(width)]
    tops[chance.randrange(width)] = 0
    cells = [[y < top and chance.random() >= holes for top in tops] for y in range(height)]
    return Board.from_rows(width, [sum(c << x for x, c in enumerate(row)) for row in cells[::-1]])
