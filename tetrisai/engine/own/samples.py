"""A fixed set of moves of all sorts, to try a user's function on."""

from collections.abc import Callable
from random import Random

from tetrisai.board import Board
from tetrisai.outcomes import Move
from tetrisai.pieces import LETTERS

_BOARDS = 28


class Samples:
    """Two moves on each of some boards, from empty to nearly full. Their terms are the features."""

    def __init__(self, width: int, height: int, rank: Callable[[Board, bytes], list[Move]]) -> None:
        self.width, self.height = width, height
        chance, chosen = Random(0), []
        for number in range(_BOARDS):
            stack, is_tidy = round(number * (height - 1) / (_BOARDS - 1)), number % 3 == 1
            board = _board(width, height, stack, 0.0 if is_tidy else 0.3 * chance.random(), chance)
            piece = LETTERS.index("I") if is_tidy else number % len(LETTERS)
            if moves := rank(board, bytes([piece])):
                chosen += [max(moves, key=lambda move: move.lines), chance.choice(moves)]
        self.moves = [(each.board.rows, each.board.to_array(), each.terms) for each in chosen]


def _board(width: int, height: int, stack: int, holes: float, chance: Random) -> Board:
    """A ragged stack with a share of holes, and one empty column, in which rows can be cleared."""
    tops = [stack - chance.randrange(4) for _ in range(width)]
    tops[chance.randrange(width)] = 0
    cells = [[y < top and chance.random() >= holes for top in tops] for y in range(height)]
    return Board.from_rows(width, [sum(c << x for x, c in enumerate(row)) for row in cells[::-1]])
