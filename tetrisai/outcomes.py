"""What a player hands back."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tetrisai.board import Board


@dataclass(frozen=True)
class Move:
    """A place for a piece. (x, y) is the top left corner of its box, counted from the top left."""

    rotation: int
    x: int
    y: int
    equity: float  # lower is better
    lines: int
    board: Board = field(repr=False)  # after the move, and after its full rows have gone
    cells: tuple[tuple[int, int], ...] = field(repr=False)
    terms: Mapping[str, float] = field(repr=False, compare=False)  # the parts of the equity


@dataclass(frozen=True)
class Game:
    """A game so far. A piece that loses is in neither the counts nor the board."""

    pieces: int
    lines: int
    over: bool
    board: Board = field(repr=False)
