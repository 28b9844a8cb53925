"""Finds the boards that may trap a player: a shaft under a lid that it will not lift.

    X X X - - - - X X X
    X X X X X X X X X -     An I would clear the top row, and open the shaft on the right. Its rows
    X X X X X X - X X -     have other holes, so an evaluator may rate the open well as worse than
    - X X X X X X X X -     the lid. The player then lives on top of it for thousands of pieces,
    - X X X X X X X X -     on a board that does not look dangerous.

A *shaft* is three or more empty cells above one another, each covered or between higher columns.
"""

from tetrisai.jit.bits import maximum, ones
from tetrisai.jit.decorators import step
from tetrisai.jit.vectors import Vector, bit_count, bit_length, load, repeat
from tetrisai.kernels.layout import Ply, Rules, width_of


@step
def blocked_depths(rules: Rules, boards: Ply, batch: int) -> tuple[Vector, Vector]:
    """The most shaft cells of one column in rows that have a hole in another column.

    The second count also takes in the rows that have another shaft.
    """
    # The rows in which at least one column has a hole, and at least two; the same with shafts.
    one_hole = two_holes = one_gap = two_gaps = repeat(0, boards.board)
    for x in range(width_of(rules)):
        holes, shaft = _holes_and_shaft(rules, boards, batch, x)
        two_holes |= one_hole & holes
        one_hole |= holes
        two_gaps |= one_gap & (holes | shaft)
        one_gap |= holes | shaft

    by_holes = by_gaps = repeat(0, boards.board)
    for x in range(width_of(rules)):
        holes, shaft = _holes_and_shaft(rules, boards, batch, x)
        by_holes = maximum(by_holes, bit_count(shaft & (two_holes | (one_hole & ~holes))))
        by_gaps = maximum(by_gaps, bit_count(shaft & two_gaps))
    return by_holes, by_gaps


@step
def _holes_and_shaft(rules: Rules, boards: Ply, batch: int, x: int) -> tuple[Vector, Vector]:
    column = load(boards.columns, batch, x)
    wall = repeat(-1, column)
    left = _below_top(boards, batch, x - 1) if x > 0 else wall
    right = _below_top(boards, batch, x + 1) if x + 1 < width_of(rules) else wall
    holes = _below_top(boards, batch, x) & ~column
    cells = holes | (left & right & ~column)
    bottoms = cells & (cells >> 1) & (cells >> 2)
    return holes, bottoms | (bottoms << 1) | (bottoms << 2)


@step
def _below_top(boards: Ply, batch: int, x: int) -> Vector:
    return ones(bit_length(load(boards.columns, batch, x)))
