"""The rules of the guideline game, as tables. x counts from the left and y from the floor.

Games differ in details. These are Cold Clear's rules, with a soft drop that can stop at any row.
"""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

Cell = tuple[int, int]
Cells = tuple[Cell, ...]

WIDTH, HEIGHT = 10, 40
FIELD = 20  # the rows below the buffer: a piece must lock with a cell in them
SPAWN = 4, 19  # the centre of a new piece, which starts a row higher if it does not fit here
PREVIEWS = 5

PIECES = "IOTLJSZ"  # a piece's number is its place here
FACINGS = ("north", "east", "south", "west")
SPINS = ("none", "mini", "full")

_NORTH = {
    "I": ((-1, 0), (0, 0), (1, 0), (2, 0)),
    "O": ((0, 0), (1, 0), (0, 1), (1, 1)),
    "T": ((-1, 0), (0, 0), (1, 0), (0, 1)),
    "L": ((-1, 0), (0, 0), (1, 0), (1, 1)),
    "J": ((-1, 0), (0, 0), (1, 0), (-1, 1)),
    "S": ((-1, 0), (0, 0), (0, 1), (1, 1)),
    "Z": ((-1, 1), (0, 1), (0, 0), (1, 0)),
}

# The Super Rotation System: the shifts of the centre that a clockwise turn from each facing tries.
_USUAL_KICKS = (
    ((0, 0), (-1, 0), (-1, 1), (0, -2), (-1, -2)),
    ((0, 0), (1, 0), (1, -1), (0, 2), (1, 2)),
    ((0, 0), (1, 0), (1, 1), (0, -2), (1, -2)),
    ((0, 0), (-1, 0), (-1, -1), (0, 2), (-1, 2)),
)
_I_KICKS = (
    ((1, 0), (-1, 0), (2, 0), (-1, -1), (2, 2)),
    ((0, -1), (-1, -1), (2, -1), (-1, 1), (2, -2)),
    ((-1, 0), (1, 0), (-2, 0), (1, 1), (-2, -2)),
    ((0, 1), (1, 1), (-2, 1), (1, -1), (-2, 2)),
)
KICKS = {"I": _I_KICKS, **dict.fromkeys("TLJSZ", _USUAL_KICKS)}  # O never turns

# By spin, and then by the rows cleared.
ATTACK = {"none": (0, 0, 1, 2, 4), "mini": (0, 0, 1), "full": (0, 2, 4, 6)}
POINTS = {"none": (0, 100, 300, 500, 800), "mini": (100, 200, 400), "full": (400, 800, 1200, 1600)}

COMBO_ATTACK = (0, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 4, 5)  # by the combo; longer ones get the last
BACK_TO_BACK_ATTACK = 1
PERFECT_CLEAR_ATTACK = 10  # in place of all other attack

COMBO_POINTS = 50
PERFECT_CLEAR_POINTS = (0, 800, 1200, 1800, 2000)  # by the rows cleared, on top of their points
BACK_TO_BACK_PERFECT_FOUR_POINTS = 3200


class Placement(NamedTuple):
    """Facings that cover the same cells are one placement. Another spin makes another."""

    piece: str
    cells: Cells  # in order, and before any row is cleared
    spin: str  # "none", "mini" or "full"


def cells_at(piece: str, facing: int, x: int = 0, y: int = 0) -> Cells:
    """The cells of a piece with its centre at (x, y), in order."""
    cells: Iterable[Cell] = _NORTH[piece]
    for _ in range(facing):
        cells = [(up, -right) for right, up in cells]
    return tuple(sorted((x + right, y + up) for right, up in cells))


def kicks(piece: str, start: int, end: int) -> Cells:
    """The shifts that a quarter turn between two facings tries, in order."""
    if end == (start + 1) % len(FACINGS):
        return KICKS[piece][start]
    return tuple((-right, -up) for right, up in KICKS[piece][end])


@cache
def bag_after(bag: str, drawn: str) -> str:
    """What is left of a bag, or of the next. A piece that the bag lacks starts a new one."""
    for piece in drawn:
        bag = (bag if piece in bag else PIECES).replace(piece, "") or PIECES
    return bag
