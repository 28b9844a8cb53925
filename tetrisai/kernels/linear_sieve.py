"""The sieve of linear evaluators. It estimates what each move adds to the value of the board.

A move that clears nothing changes the features only around its piece, so most estimates are
*exact*, up to rounding. Where a well is in doubt it is taken at its shallowest, which gives a lower
bound as long as wells are a cost.
"""

import numpy as np

from tetrisai.jit.bits import maximum, minimum, unsigned
from tetrisai.jit.decorators import align_stack, kernel, step
from tetrisai.jit.structs import Struct, flag, real, table
from tetrisai.jit.vectors import (
    Vector,
    bit_count,
    lane_numbers,
    load16,
    load32,
    look_up,
    lowest,
    mask_to_bits,
    repeat,
    resize,
    total,
    union,
    where,
)
from tetrisai.kernels.drops import (
    GIVES_WAY,
    WALL,
    Drops,
    Outline,
    Shapes,
    drop,
    height_after,
    list_shortlist,
    outline_of,
)
from tetrisai.kernels.layout import PIECE_CELLS, USUAL_WIDTH, Ply, Rules

(
    HALF_ROWS,  # of landing height
    ROW_GAPS,  # runs of empty cells, each with two transitions
    COLUMN_GAPS,
    HOLES,
    WELLS,
    HOLE_DEPTH,
    HOLE_ROWS,
    DIVERSITY,
    BUMPINESS,
) = CHANGES = range(9)

# How far each change's counts can lie from zero, and from one another, on a board that is judged
REACH = (24, 8, 3, 30, 180, 4, 11, 5, 127)
_DEAREST = np.iinfo(np.int16).max


class LinearSieve(Struct):
    unit = real()  # the value of an estimate of 1
    costs = table(np.int16, len(CHANGES))  # in units, rounded
    rounding = real()  # the most that this can add to the difference of two estimates
    piece_cost = real()  # what every move adds
    half_row_cost = real()  # not rounded
    triangular = flag()  # triangular wells have a weight
    minds_top_row = flag()  # so have the column transitions below the top
    triangles = table(np.int8, 16)  # by a well's depth d: d(d - 1)/2
    step_bits = table(np.int8, 16)  # by a step plus 2: a bit for each step from -2 to 2


@kernel
def sift(sieve: LinearSieve, shapes: Shapes, rules: Rules, ply: Ply) -> float:
    align_stack()
    outline = outline_of(shapes, ply)
    drops = drop(shapes, rules, ply, outline)
    judged = mask_to_bits(drops.judged)
    if not judged:
        return GIVES_WAY
    estimates, exact = _estimate(sieve, shapes, ply, outline, drops)

    # An upright I that leaves some of a well above it changes the depth of all those cells.
    rim = look_up(_rims(outline), load32(shapes.column, unsigned(ply.piece)))
    top_row = rules.height - outline.floor if sieve.minds_top_row else -1
    unknown = (rim > drops.top) | (drops.top == top_row)
    best = lowest(where(exact & ~unknown, estimates, _DEAREST))

    limit = best + int(min(ply.margin / sieve.unit + sieve.rounding, _DEAREST))
    if ply.ceiling < np.inf:
        ceiling = (ply.ceiling - ply.standing) / sieve.unit - _offset(sieve, outline)
        limit = int(min(limit, max(ceiling + sieve.rounding, -_DEAREST)))
    rivals = judged & mask_to_bits(unknown | (estimates <= min(limit, _DEAREST)))
    return list_shortlist(shapes, rules, ply, outline.floor, rivals | drops.unjudged)


@step
def _estimate(
    sieve: LinearSieve, shapes: Shapes, ply: Ply, outline: Outline, drops: Drops
) -> tuple[Vector, Vector]:
    """The estimates, and which of them are exact."""
    piece = unsigned(ply.piece)
    row_gaps, wells, deepest, exact = _read_rows(shapes, piece, outline, drops)
    if sieve.triangular:
        doubt, is_ragged = _ragged_wells(sieve, shapes, piece, outline)
        wells -= doubt
        exact &= (doubt == 0) & ((deepest <= 1) | ~(is_ragged | (drops.gaps > 0)))

    estimates = _weigh(sieve, HALF_ROWS, drops.bottom + drops.top)
    estimates += _weigh(sieve, ROW_GAPS, row_gaps)
    estimates += _weigh(sieve, COLUMN_GAPS, drops.gaps)
    estimates += _weigh(sieve, HOLES, drops.holes)
    estimates += _weigh(sieve, WELLS, wells)
    if sieve.costs[HOLE_DEPTH] or sieve.costs[HOLE_ROWS]:
        estimates += _weigh(sieve, HOLE_DEPTH, drops.cells_over_holes)
        estimates += _weigh(sieve, HOLE_ROWS, drops.hole_rows)
    if sieve.costs[DIVERSITY] or sieve.costs[BUMPINESS]:
        seen = bumpiness = repeat(0, wells)
        left = height_after(shapes, ply, outline, drops, 0)
        for x in range(1, USUAL_WIDTH):
            height = height_after(shapes, ply, outline, drops, x)
            seen |= _step_bit(sieve, height - left)
            bumpiness += maximum(height - left, left - height)
            left = height
        estimates += _weigh(sieve, DIVERSITY, bit_count(seen))
        estimates += _weigh(sieve, BUMPINESS, bumpiness)
    return estimates, exact


@step
def _offset(sieve: LinearSieve, outline: Outline) -> float:
    """What the estimates leave out, since it is the same for all moves."""
    x = lane_numbers(outline.heights)
    steps = look_up(outline.heights, x + 1) - outline.heights
    diversity = bit_count(union(where(x < USUAL_WIDTH - 1, _step_bit(sieve, steps), 0)))
    bumpiness = total(where(x < USUAL_WIDTH - 1, maximum(steps, 0 - steps), 0))
    landing = sieve.half_row_cost * (2 * outline.floor - 1)
    before: float = sieve.costs[DIVERSITY] * diversity + sieve.costs[BUMPINESS] * bumpiness
    return sieve.piece_cost + landing - before


@step
def _weigh(sieve: LinearSieve, change: int, counts: Vector) -> Vector:
    return resize(counts, sieve.costs) * sieve.costs[change]


@step
def _step_bit(sieve: LinearSieve, steps: Vector) -> Vector:
    return look_up(load16(sieve.step_bits), minimum(steps + 2, 15))


@step
def _read_rows(
    shapes: Shapes, piece: int, outline: Outline, drops: Drops
) -> tuple[Vector, Vector, Vector, Vector]:
    """The change in row gaps and in cumulative wells, the deepest new well cell, and if it is sure.

    A row of the piece splits its gap, less one part for each filled cell that it touches. Beside
    it, an empty cell with a filled one beyond becomes a well cell.
    """
    first_empty, last_empty = resize(~outline.rows, np.int8), resize(~outline.rows >> 2, np.int8)
    wells = deepest = repeat(0, drops.top)
    exact = drops.judged
    row_gaps = drops.bottom - drops.top
    for part in range(shapes.tallest[piece]):
        row = drops.bottom + part
        first_cells, last_cells = look_up(first_empty, row), look_up(last_empty, row)
        open_sides = repeat(0, row)
        for side in range(2):
            reads_last = load32(shapes.reads_last, piece, side) < 0
            empty = where(reads_last, last_cells, first_cells)
            near_filled = (empty & load32(shapes.near_bit, piece, part, side)) == 0
            far_filled = (empty & load32(shapes.far_bit, piece, part, side)) == 0
            open_sides = where(near_filled, open_sides, open_sides + 1)

            under = look_up(outline.heights, load32(shapes.near_column, piece, part, side))
            depth = minimum(row + 1 - under, load32(shapes.near_depth, piece, part, side))
            is_well = far_filled & ~near_filled
            exact &= ~(is_well & (depth < 1))  # in a hole, whose depth the outline does not tell
            depth = where(is_well, maximum(depth, 1), 0)
            wells += depth
            deepest = maximum(deepest, depth)
        row_gaps += open_sides

        under = look_up(outline.heights, load32(shapes.lone_column, piece, part))
        wells -= where(open_sides == 0, maximum(row + 1 - under, 0), 0)  # it fills a well cell
    return row_gaps, wells, deepest, exact


@step
def _ragged_wells(
    sieve: LinearSieve, shapes: Shapes, piece: int, outline: Outline
) -> tuple[Vector, Vector]:
    """Triangular wells are cumulative ones, unless a well is *ragged*: there is a hole in its side.

    Return the most that the piece can save beyond the cumulative wells, and if it is near such a
    side. A well that it makes ragged, or deepens, only costs more.
    """
    is_ragged = maximum(*_neighbours(outline.hole_tops)) > outline.heights
    depths = _rims(outline) - outline.heights
    doubts = where(is_ragged, look_up(load16(sieve.triangles), depths), 0)
    ragged = where(is_ragged, repeat(1, depths), 0)
    near_ragged = ragged | maximum(*_neighbours(ragged))

    doubt = near = repeat(0, load32(shapes.tall, piece))
    for part in range(PIECE_CELLS):
        x = load32(shapes.column, piece, part)
        doubt += look_up(doubts, x)
        near |= look_up(near_ragged, x)
    return doubt, near != 0


@step
def _rims(outline: Outline) -> Vector:
    """By column, the height of the lower of its neighbours."""
    return minimum(*_neighbours(outline.heights))


@step
def _neighbours(by_column: Vector) -> tuple[Vector, Vector]:
    x = lane_numbers(by_column)
    return look_up(by_column, (x - 1) & WALL), look_up(by_column, (x + 1) & WALL)
