"""What a player hands back."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tetrisai.board import Board


@dataclass(frozen=True)
class Move:
    """A place for a piece, from `Player.rank`.

    Attributes:
        rotation: How often the piece was turned from the way that it appears.
        x, y: The top left corner of its box, counted from the board's top left.
        equity: The evaluator's value of the move. Lower is better.
        lines: The rows that it clears.
        board: The board after the move, and after its full rows have gone.
        cells: The (x, y) of the piece's four cells, before any row has gone.
        terms: The parts of the equity, by name.
    """

    rotation: int
    x: int
    y: int
    equity: float
    lines: int
    board: Board = field(repr=False)
    cells: tuple[tuple[int, int], ...] = field(repr=False)
    terms: Mapping[str, float] = field(repr=False, compare=False)


@dataclass(frozen=True)
class Game:
    """A game so far. A piece that loses is in neither the counts nor the board.

    Attributes:
        pieces: The pieces that were placed.
        lines: The rows that were cleared.
        over: Whether the game is lost.
        board: The board now.
    """

    pieces: int
    lines: int
    over: bool
    board: Board = field(repr=False)
