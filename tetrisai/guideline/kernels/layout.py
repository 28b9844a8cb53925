"""How boards, pieces and placements lie in memory.

A board is ten columns, in which bit y is the cell y rows above the floor. A position of a piece is
the bottom left corner of the box around its cells, so facings that cover the same cells have the
same position. A set of positions in one facing is again ten columns of bits.
"""

from tetrisai.jit.decorators import step
from tetrisai.jit.structs import WORD, Struct, integer, table
from tetrisai.jit.vectors import Vector

WIDTH, FIELD = 10, 20
PIECES, FACINGS, CELLS, KICKS = 7, 4, 4, 5
T = 2
NONE, MINI, FULL = range(3)

# A piece locks in at most ten rows of each of 34 columns and facings, and a T with three spins.
MOST_PLACEMENTS = 2048  # of the two pieces that a move may play
MARGIN = 16  # empty columns to the left of a set of positions, where kicks may look
_SPAN = 16  # the columns that whole lanes cover

# A placement is one number. Its lowest 16 bits are the four columns of its box, left one first.
_X, _Y, _SPIN, _PIECE = 16, 20, 26, 28


class Mover(Struct):
    """The pieces, a board, and the placements that have been listed on it."""

    facings = table("i8", PIECES)  # that a piece can have
    distinct = table("i8", PIECES)  # the first so many cover different cells
    shape = table("i8", PIECES, FACINGS)  # as a placement at (0, 0)
    cells = table("i8", PIECES, FACINGS, CELLS, 2)
    centre = table("i8", PIECES, FACINGS, 2)
    width = table("i8", PIECES, FACINGS)
    rows = table("i8", PIECES, FACINGS)  # the positions that are below the ceiling
    kicks = table("i8", PIECES, FACINGS, 2, KICKS, 2)  # into a facing, from the last and the next
    spawn = table("i8", PIECES, 2)

    board = table(WORD, _SPAN + CELLS)  # beyond the tenth column it is all wall
    filled_rows = integer()  # those with a filled cell, as bits
    fits = table(WORD, FACINGS, MARGIN + _SPAN)
    reached = table(WORD, FACINGS, MARGIN + _SPAN)
    cornered = table("i8", _SPAN)  # the centres with three or four filled diagonal cells
    placements = table(WORD, MOST_PLACEMENTS)


def shape_code(piece: int, cells: list[tuple[int, int]]) -> int:
    return (piece << _PIECE) | sum(1 << (CELLS * x + y) for x, y in cells)


def decode(placement: int) -> tuple[int, tuple[tuple[int, int], ...], int]:
    """The piece, its cells in order, and its spin."""
    x, y = (placement >> _X) & 0xF, (placement >> _Y) & 0x3F
    bits = [bit for bit in range(_X) if (placement >> bit) & 1]
    cells = tuple((x + bit // CELLS, y + bit % CELLS) for bit in bits)
    return placement >> _PIECE, cells, (placement >> _SPIN) & 3


def placement_code(shape: int, x: int, y: int, spin: int) -> int:
    return shape | (x << _X) | (y << _Y) | (spin << _SPIN)


encode = step(placement_code)


@step
def parts_of(placement: Vector) -> tuple[Vector, Vector, Vector]:
    """The box's columns, x and y, of one placement or of lanes of them."""
    return placement & 0xFFFF, (placement >> _X) & 0xF, (placement >> _Y) & 0x3F


@step
def spin_of(placement: Vector) -> Vector:
    return (placement >> _SPIN) & 3


@step
def piece_of(placement: Vector) -> Vector:
    return placement >> _PIECE
