"""What a search asks of a game, and the words that both games use for sets of squares."""

from collections.abc import Iterator
from typing import Protocol, Self


class Position(Protocol):
    """A board, seen by the side to move. Sides alternate strictly: a pass is a move.

    A move is one bit, and so a set of moves is a bitboard.
    """

    @property
    def mine(self) -> int: ...

    @property
    def theirs(self) -> int: ...

    def moves(self) -> int:
        """The legal moves: none if, and only if, the game is over."""

    def first(self, moves: int) -> int:
        """The one of `moves` to try first, which also wins a tie."""

    def after(self, move: int) -> Self:
        """The position that a legal move leads to, seen by the opponent."""

    def outcome(self) -> int:
        """How a finished game ended for the side to move: 1 won, 0 drawn, -1 lost."""

    def features(self) -> tuple[int, ...]:
        """What the weights multiply: each is the mover's count less the opponent's."""


class Wide(int):
    """Marks a constant as a bitboard that compiled code holds in 128 bits."""


def count(squares: int) -> int:
    return squares.bit_count()


def legal_moves(position: Position) -> Iterator[int]:
    """The legal moves one by one, in the order in which a search tries them."""
    moves = position.moves()
    while moves:
        move = position.first(moves)
        moves ^= move
        yield move
