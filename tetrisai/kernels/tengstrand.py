"""The scorer of Tengstrand's evaluator.

Heights and areas take one table entry for each column, and the lanes work out which. Hollows cost
far more, so every move first gets a lower bound on them, and only the moves that could still be
the best get the real figure.
"""

import numpy as np

from tetrisai.jit.bits import first_bit, maximum, minimum, ones, sum_of_positions, unsigned
from tetrisai.jit.decorators import kernel, step, unroll
from tetrisai.jit.structs import WORD, Struct, flag, real, table
from tetrisai.jit.vectors import (
    LANES,
    Vector,
    as_floats,
    bit_count,
    bit_length,
    bits_to_mask,
    lane_numbers,
    load,
    load32,
    mask_to_bits,
    repeat,
    resize,
    store,
    where,
)
from tetrisai.kernels.layout import (
    MAX_BATCHES,
    MAX_WIDTH,
    PIECES,
    USUAL_WIDTH,
    Ply,
    Rules,
    is_usual,
    width_of,
)
from tetrisai.kernels.moves import least_value
from tetrisai.kernels.reach import blocked_spawns, is_crowded

HEIGHTS, HOLLOWS, AREAS, SPAWN_RISK = range(4)

ROWS = 64  # MAX_HEIGHT, rounded up to whole vectors

# The table of heights and areas is by [floor, top, distance between the sides, level]. Its floors
# are a little apart, so that the entries in common use do not compete for the same cache sets.
AREA_SHAPE = (ROWS, 32, 2)
FLOOR_STRIDE = ROWS * 32 * 2 + 24
CORNER = 0  # stands for the distance between the sides of the area in the corner
_PLACE_BITS = 6

DEPTHS = (2, 3, 4, 6)  # the bound tells holes apart by whether they have at least this many factors
_FEW_HOLES = 2  # with no more than these, a rough bound rules out as many moves as a close one


class Tengstrand(Struct):
    tolerance = real()
    dead = real()
    weighs_spawns = flag()
    wall_follows_stack = flag()  # the right wall is as high as the highest column
    has_corner = flag()

    height_costs = table(np.float64, ROWS)  # by a column's height
    row_costs = table(np.float64, ROWS + LANES)  # with holes, undiscounted; linear in the row
    cover_factors = table(np.float64, MAX_WIDTH + 1)  # by a row's filled cells
    discount_units = table(WORD, len(DEPTHS))  # summed up to a hole's depth: the most that it gets
    least_row_cost = real()  # discount included
    unit_worth = table(np.float64, ROWS)  # by the stack's height before the move
    column_costs = table(np.float64, ROWS * FLOOR_STRIDE)

    hole_rows = table(WORD, LANES)
    marks = table(np.int16, MAX_WIDTH, LANES)  # narrow, since most of the work is on them
    left_sides = table(np.int16, MAX_WIDTH, LANES)
    entries = table(WORD, MAX_BATCHES, MAX_WIDTH, LANES)
    surfaces = table(np.float64, MAX_BATCHES, LANES)  # heights and areas
    blocked = table(WORD, MAX_BATCHES, LANES)
    unsettled = table(np.int64, MAX_BATCHES)  # a bit for each lane whose value is only a bound
    row_fill = table(np.int8, ROWS)
    roofs = table(np.int8, ROWS + LANES)  # the height of the highest column that is empty in a row
    row_hollows = table(np.float64, ROWS + LANES)


@kernel
def score(scorer: Tengstrand, rules: Rules, ply: Ply) -> float:
    for batch in range(ply.batches):
        _find_areas(scorer, rules, ply, batch)
        _bound_hollows(scorer, rules, ply, batch)
    for batch in range(ply.batches):
        _add_up_columns(scorer, rules, ply, batch)
    for batch in range(ply.batches):
        bound = load(ply.values, batch) + load(scorer.surfaces, batch)
        if scorer.weighs_spawns and is_crowded(rules, ply):
            blocked = blocked_spawns(rules, ply, batch)
            store(blocked, scorer.blocked, batch)
            bound = _with_risk(scorer, bound, as_floats(blocked))
        else:
            store(0, scorer.blocked, batch)
        store(bound, ply.values, batch)
    while True:
        least, settled_any = least_value(ply), False
        limit = np.inf if ply.explains else least + 2 * scorer.tolerance
        for batch in range(ply.batches):
            lanes = scorer.unsettled[batch] & ~mask_to_bits(load(ply.values, batch) > limit)
            scorer.unsettled[batch] ^= lanes
            while lanes:
                _settle(scorer, rules, ply, batch, first_bit(lanes))
                lanes &= lanes - 1
                settled_any = True
        if not settled_any:
            return least


@step
def _bound_hollows(scorer: Tengstrand, rules: Rules, ply: Ply, batch: int) -> None:
    """Set the values to the cost of the rows with holes, less the most that they may be let off."""
    hole_rows = load(scorer.hole_rows)
    count = bit_count(hole_rows)
    scorer.unsettled[batch] = ply.legal[batch] & (-1 if ply.explains else mask_to_bits(count != 0))
    if ply.board_holes <= _FEW_HOLES:
        store(as_floats(count) * scorer.least_row_cost, ply.values, batch)
        return
    deep = deeper = deepest = repeat(0, count)
    for x in range(width_of(rules)):
        column = load(ply.columns, batch, x)
        outline = ones(bit_length(column))
        deep |= (outline >> (DEPTHS[1] - 1)) & ~column
        deeper |= (outline >> (DEPTHS[2] - 1)) & ~column
        deepest |= (outline >> (DEPTHS[3] - 1)) & ~column
    units = scorer.discount_units
    discount = count * units[0] + bit_count(deep) * units[1]
    discount += bit_count(deeper) * units[2] + bit_count(deepest) * units[3]
    lowest_cost, rise = scorer.row_costs[0], scorer.row_costs[1] - scorer.row_costs[0]
    cost = as_floats(count) * lowest_cost + as_floats(sum_of_positions(hole_rows)) * rise
    store(cost - as_floats(discount) * scorer.unit_worth[ply.stack], ply.values, batch)


@step
def _find_areas(scorer: Tengstrand, rules: Rules, ply: Ply, batch: int) -> None:
    """Find each column's entry of `column_costs`, for the area that it is the floor of."""
    hole_rows = filled_rows = repeat(0, ply.board)
    for x in range(width_of(rules)):
        column = load(ply.columns, batch, x)
        store(_mark(resize(bit_length(column), scorer.marks), x), scorer.marks, x)
        store(_mark(ROWS, -1), scorer.left_sides, x)
        hole_rows |= ones(bit_length(column)) & ~column
        filled_rows |= column
    store(hole_rows, scorer.hole_rows)
    top = bit_length(filled_rows) if scorer.wall_follows_stack else repeat(rules.height, ply.board)
    wall = _mark(resize(top, scorer.marks), width_of(rules))
    if is_usual(rules):
        unroll(USUAL_WIDTH, _find_area, scorer, rules, batch, wall)
    else:
        for x in range(rules.width):
            _find_area(x, scorer, rules, batch, wall)


@step
def _mark(height: Vector, x: int) -> Vector:
    """A column's height and place in one number. Marks compare as heights do.

    Of two equal heights the left one is higher, so equal floors of one area count it only once.
    """
    return (height << _PLACE_BITS) | (2 * (30 - x))


@step
def _find_area(x: int, scorer: Tengstrand, rules: Rules, batch: int, wall: Vector) -> None:
    """An area's sides are the nearest higher columns. Each pair of columns is compared once."""
    mark, left, right = load(scorer.marks, x), load(scorer.left_sides, x), wall
    for other in range(width_of(rules) - 1, 0, -1):
        if other > x:
            higher = load(scorer.marks, other) > mark
            right = where(higher, load(scorer.marks, other), right)
            store(where(higher, load(scorer.left_sides, other), mark), scorer.left_sides, other)

    # The marks are laid out so that the entry needs few steps.
    distance, places = left - right, ones(_PLACE_BITS)
    level = (distance >> _PLACE_BITS) == 0
    if x == 0 and scorer.has_corner:
        in_corner = ((distance & places) == 2 * 3) & (load(scorer.marks, 1) == mark - 2)
        distance = where(in_corner, CORNER, distance)
    area = (minimum(left, right) & ~places) | (distance & places)
    area = resize(where(level, area + 1, area), scorer.entries)
    floor = resize(mark >> _PLACE_BITS, scorer.entries)
    store(floor * FLOOR_STRIDE + area, scorer.entries, batch, x)


@step
def _add_up_columns(scorer: Tengstrand, rules: Rules, ply: Ply, batch: int) -> None:
    for lane in range(bit_length(ply.legal[batch])):
        even = odd = -0.0  # two sums, so that one need not wait for the other
        for x in range(width_of(rules)):
            even, odd = odd, even + scorer.column_costs[unsigned(scorer.entries[batch, x, lane])]
        scorer.surfaces[batch, lane] = even + odd


@step
def _with_risk(scorer: Tengstrand, equity: Vector, blocked: Vector) -> Vector:
    return equity + (scorer.dead - equity) * (blocked * (1 / PIECES))


@step
def _settle(scorer: Tengstrand, rules: Rules, ply: Ply, batch: int, lane: int) -> None:
    """Replace a move's bound by its value."""
    hollows = _hollows(scorer, rules, ply, batch, lane)
    equity = scorer.surfaces[batch, lane] + hollows
    value, values = _with_risk(scorer, equity, scorer.blocked[batch, lane]), load(ply.values, batch)
    # A whole vector, since the next load of one would have to wait for a lone number.
    store(where(lane_numbers(ply.board) == lane, value, values), ply.values, batch)
    if ply.explains:
        heights = 0.0
        for x in range(width_of(rules)):
            heights += scorer.height_costs[bit_length(ply.columns[batch, x, lane])]
        ply.terms[batch, HEIGHTS, lane] = heights
        ply.terms[batch, HOLLOWS, lane] = hollows
        ply.terms[batch, AREAS, lane] = scorer.surfaces[batch, lane] - heights
        ply.terms[batch, SPAWN_RISK, lane] = value - equity


@step
def _hollows(scorer: Tengstrand, rules: Rules, ply: Ply, batch: int, lane: int) -> float:
    """The hollow term of one board. Here the lanes are its rows."""
    hole_rows, stack = _read_rows(scorer, rules, ply, batch, lane)
    if not hole_rows:
        return 0.0
    start, end = first_bit(hole_rows) & -2, bit_length(hole_rows)
    for first in range(start, end, LANES):
        roofs = resize(load(scorer.roofs, first), np.int64)
        rows = minimum(lane_numbers(roofs) + first, ROWS - 1)
        covering = ones(roofs) & (-1 << rows)  # the rows whose factors make each lane's discount
        discount = repeat(1.0, ply.values)
        for row in range(first, stack):
            factor = scorer.cover_factors[unsigned(scorer.row_fill[unsigned(row)])]
            discount *= where((covering << (63 - row)) < 0, repeat(factor, discount), 1.0)
        store((1.0 - discount) * load(scorer.row_costs, first), scorer.row_hollows, first)

    even = odd = 0.0
    for row in range(start, end, 2):  # in an order that does not depend on the number of lanes
        even += scorer.row_hollows[row]
        odd += scorer.row_hollows[row + 1]
    return even + odd


@step
def _read_rows(
    scorer: Tengstrand, rules: Rules, ply: Ply, batch: int, lane: int
) -> tuple[int, int]:
    """Set each row's fill and roof. Return the rows with holes, as bits, and the stack's top."""
    hole_rows = stack = 0
    for first in range(0, 8 * ply.board.itemsize, 32):
        rows = lane_numbers(load32(scorer.roofs)) + first
        fill = roofs = repeat(0, rows)
        for x in range(width_of(rules)):
            column = ply.columns[batch, x, lane]
            filled, height = bits_to_mask(column >> first, rows), bit_length(column)
            fill = where(filled, fill + 1, fill)
            roofs = maximum(roofs, where(filled, 0, repeat(height, rows)))
            stack = max(stack, height)
        store(fill, scorer.row_fill, first)
        store(roofs, scorer.roofs, first)
        hole_rows |= mask_to_bits(roofs > rows) << first
    return hole_rows, stack
