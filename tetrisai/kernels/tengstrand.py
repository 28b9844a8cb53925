"""The scorer of Tengstrand's evaluator.

Heights and areas take one table entry for each column, and the lanes work out which. Hollows cost
far more, so every move first gets a lower bound on them, and only the moves that could still be
the best get the real figure.
"""

import numpy as np

from tetrisai.kernels.bits import first_bit, maximum, minimum, ones
from tetrisai.kernels.jit import kernel, step
from tetrisai.kernels.layout import MAX_BATCHES, MAX_HEIGHT, MAX_WIDTH, PIECES, Ply, Rules
from tetrisai.kernels.moves import least_value
from tetrisai.kernels.reach import blocked_spawns
from tetrisai.kernels.structs import WORD, Struct, flag, real, table
from tetrisai.kernels.vectors import (
    LANES,
    Vector,
    as_floats,
    bit_length,
    lane_numbers,
    load,
    mask_to_bits,
    repeat,
    store,
    where,
)

HEIGHTS, HOLLOWS, AREAS, SPAWN_RISK = range(4)

ROWS = 64  # MAX_HEIGHT, rounded up to whole vectors and bytes
CORNER = 0  # stands for the width of the area in the corner
# The table of heights and areas, by [width, level, depth, floor]. The sizes are no powers of two,
# so that the few entries in common use do not compete for the same sets of the cache.
AREA_SHAPE = (MAX_WIDTH + 1, 2, MAX_HEIGHT + 1, 72)
_BY_DEPTH = AREA_SHAPE[3]
_BY_LEVEL = AREA_SHAPE[2] * _BY_DEPTH
_BY_WIDTH = AREA_SHAPE[1] * _BY_LEVEL

_PLACE_BITS = 5
_PLACES = (1 << _PLACE_BITS) - 1


class Tengstrand(Struct):
    tolerance = real()
    dead = real()
    weighs_spawns = flag()
    wall_follows_stack = flag()  # the right wall is as high as the highest column
    has_corner = flag()

    height_costs = table(np.float64, ROWS)  # by a column's height
    row_costs = table(np.float64, ROWS)  # of a row with holes, before the discount for its cover
    cover_factors = table(np.float64, MAX_WIDTH + 1)  # by a row's filled cells
    hollow_bounds = table(np.float64, ROWS // 8, 256)  # by each byte of the rows with holes
    column_costs = table(np.float64, int(np.prod(AREA_SHAPE)))

    marks = table(WORD, MAX_WIDTH, LANES)
    entries = table(WORD, MAX_WIDTH, LANES)
    surfaces = table(np.float64, MAX_BATCHES, LANES)  # heights and areas
    hole_rows = table(WORD, MAX_BATCHES, LANES)
    blocked = table(WORD, MAX_BATCHES, LANES)
    unsettled = table(np.int64, MAX_BATCHES)  # a bit for each lane whose value is only a bound
    row_fill = table(WORD, ROWS)
    row_hollows = table(np.float64, ROWS)


@kernel
def score(scorer: Tengstrand, rules: Rules, ply: Ply) -> float:
    for batch in range(ply.batches):
        _find_areas(scorer, rules, ply, batch, rules.width)
        _bound_values(scorer, rules, ply, batch, rules.width)
    settled_any = True
    while settled_any:
        settled_any = False
        limit = np.inf if ply.explains else least_value(ply) + 2 * scorer.tolerance
        for batch in range(ply.batches):
            lanes = scorer.unsettled[batch] & ~mask_to_bits(load(ply.values, batch) > limit)
            scorer.unsettled[batch] ^= lanes
            while lanes:
                _settle(scorer, rules, ply, batch, first_bit(lanes))
                lanes &= lanes - 1
                settled_any = True
    return 0.0


@step
def _find_areas(scorer: Tengstrand, rules: Rules, ply: Ply, batch: int, width: int) -> None:
    """Find each column's entry of `column_costs`, for the area that it is the floor of.

    A column's mark holds its height and its place, such that marks compare as heights do, and of
    two equal heights the left one is higher. Equal floors of one area then count it only once.
    """
    hole_rows = filled_rows = repeat(0, ply.board)
    for x in range(width):
        column = load(ply.columns, batch, x)
        height = bit_length(column)
        store(height << _PLACE_BITS | _PLACES - 1 - x, scorer.marks, x)
        hole_rows |= ones(height) & ~column
        filled_rows |= column
    store(hole_rows, scorer.hole_rows, batch)

    left_wall = repeat(ROWS << _PLACE_BITS | _PLACES, hole_rows)
    right_top = (
        bit_length(filled_rows) if scorer.wall_follows_stack else repeat(rules.height, hole_rows)
    )
    right_wall = right_top << _PLACE_BITS | _PLACES - 1 - width
    for x in range(width):
        mark, left, right = load(scorer.marks, x), left_wall, right_wall
        for other in range(x):
            left = _nearer_if_higher(left, load(scorer.marks, other), mark)
        for other in range(width - 1, x, -1):
            right = _nearer_if_higher(right, load(scorer.marks, other), mark)

        floor, left_top, right_top = mark >> _PLACE_BITS, left >> _PLACE_BITS, right >> _PLACE_BITS
        span = (left & _PLACES) - (right & _PLACES) - 1
        if x == 0 and scorer.has_corner:
            span = where((span == 2) & (load(scorer.marks, 1) == mark - 1), CORNER, span)
        entry = span * _BY_WIDTH + (minimum(left_top, right_top) - floor) * _BY_DEPTH + floor
        store(where(left_top == right_top, entry + _BY_LEVEL, entry), scorer.entries, x)


@step
def _nearer_if_higher(side: Vector, nearer: Vector, mark: Vector) -> Vector:
    return where(nearer > mark, nearer, side)


@step
def _bound_values(scorer: Tengstrand, rules: Rules, ply: Ply, batch: int, width: int) -> None:
    """Give each move a value that is exact if it leaves no hole, and otherwise not too high."""
    blocked = repeat(0, ply.board)
    if scorer.weighs_spawns:
        blocked = blocked_spawns(rules, ply, batch)
    store(blocked, scorer.blocked, batch)
    has_holes = mask_to_bits(load(scorer.hole_rows, batch) != 0)
    scorer.unsettled[batch] = ply.legal[batch] & (-1 if ply.explains else has_holes)

    for lane in range(bit_length(ply.legal[batch])):
        surface = 0.0
        for x in range(width):
            surface += scorer.column_costs[np.uint32(scorer.entries[x, lane])]
        scorer.surfaces[batch, lane] = bound = surface
        hole_rows = scorer.hole_rows[batch, lane]
        for byte in range(rules.height + 7 >> 3):
            bound += scorer.hollow_bounds[byte, hole_rows >> 8 * byte & 255]
        ply.values[batch, lane] = bound
    if mask_to_bits(blocked != 0):
        store(_with_risk(scorer, load(ply.values, batch), as_floats(blocked)), ply.values, batch)


@step
def _with_risk(scorer: Tengstrand, equity: Vector, blocked: Vector) -> Vector:
    return equity + (scorer.dead - equity) * (blocked * (1 / PIECES))


@step
def _settle(scorer: Tengstrand, rules: Rules, ply: Ply, batch: int, lane: int) -> None:
    """Replace a move's bound by its value."""
    hollows = _hollows(scorer, rules, ply, batch, lane)
    equity = scorer.surfaces[batch, lane] + hollows
    ply.values[batch, lane] = _with_risk(scorer, equity, scorer.blocked[batch, lane])
    if ply.explains:
        heights = 0.0
        for x in range(rules.width):
            heights += scorer.height_costs[bit_length(ply.columns[batch, x, lane])]
        ply.terms[batch, HEIGHTS, lane] = heights
        ply.terms[batch, HOLLOWS, lane] = hollows
        ply.terms[batch, AREAS, lane] = scorer.surfaces[batch, lane] - heights
        ply.terms[batch, SPAWN_RISK, lane] = ply.values[batch, lane] - equity


@step
def _hollows(scorer: Tengstrand, rules: Rules, ply: Ply, batch: int, lane: int) -> float:
    """The hollow term of one board. Here the lanes are its rows, the highest ones first."""
    filled_rows = 0
    for x in range(rules.width):
        filled_rows |= ply.columns[batch, x, lane]
    stack = bit_length(filled_rows)

    for first in range(stack - 1 & -LANES, -1, -LANES):
        rows = lane_numbers(ply.board) + first
        fill = roof = repeat(0, rows)  # roof: the height of the highest column with a hole there
        for x in range(rules.width):
            column = ply.columns[batch, x, lane]
            filled = column & 1 << rows != 0
            fill = where(filled, fill + 1, fill)
            roof = where(filled, roof, maximum(roof, bit_length(column)))
        store(fill, scorer.row_fill, first)

        discount = repeat(1.0, ply.values)
        for row in range(first, stack):
            covers = (rows <= row) & (roof > row)
            discount = where(
                covers, discount * scorer.cover_factors[scorer.row_fill[row]], discount
            )
        store((1.0 - discount) * load(scorer.row_costs, first), scorer.row_hollows, first)

    hollows = 0.0
    for row in range(stack):  # in order, so that the sum does not depend on the number of lanes
        hollows += scorer.row_hollows[row]
    return hollows
