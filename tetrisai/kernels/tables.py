"""The scorer that sums table entries. The lanes find the entries, and scalar code adds them up.

`docs/evaluators.md` says what each feature is, and `evaluators/tables.py` gives its ranges.
The entries are integers, so that their sum does not depend on the order.
"""

import numpy as np

from tetrisai.jit.bits import any_lane, maximum, minimum, ones, unsigned
from tetrisai.jit.decorators import kernel, step
from tetrisai.jit.structs import WORD, Struct, integer, real, table
from tetrisai.jit.vectors import (
    LANES,
    Vector,
    bit_count,
    bit_length,
    load,
    repeat,
    store,
    where,
)
from tetrisai.kernels.layout import (
    MAX_HEIGHT,
    MAX_TERMS,
    MAX_WIDTH,
    PIECE_CELLS,
    Ply,
    Rules,
    width_of,
)
from tetrisai.kernels.moves import least_value
from tetrisai.kernels.reach import blocked_spawns

(
    HEIGHT,
    STEP,
    TWO_STEPS,
    FOUR_STEPS,
    FIVE_STEPS,
    SIX_STEPS,
    COLUMN_TOP,
    ROW_FILL,
    ROW_PATTERN,
    ROW_OPENINGS,
    ROW_PAIR,
    ROW_COVER,
    FIRST_HOLE,
    TOP_ROWS,
    STACK,
    FITS,
    LOSING_PIECES,
) = range(17)

MAX_ENTRIES = 1 << 22
MAX_QUANTITIES = 8
MAX_LOOKUPS = 8 * (MAX_WIDTH + MAX_HEIGHT)
NOTHING = 0  # the entry for a feature that a board lacks; it stays at zero


class Tables(Struct):
    unit = real()  # the equity of an entry of 1
    starts = table(np.int64, MAX_TERMS)  # of each feature's table; 0 if it has none
    origins = table(np.int64, MAX_TERMS)  # where its quantities would all be 0
    place_strides = table(np.int64, MAX_TERMS)
    axes = table(WORD, MAX_TERMS, MAX_QUANTITIES, 3)  # least, greatest, stride

    heights = table(WORD, MAX_WIDTH, LANES)
    lookups = integer()
    lookup_features = table(np.int8, MAX_LOOKUPS)
    lookup_entries = table(WORD, MAX_LOOKUPS, LANES)

    entries = table(np.int16, MAX_ENTRIES)


@kernel
def score(scorer: Tables, rules: Rules, ply: Ply) -> float:
    """Afterwards `lookup_entries` holds the entries of the last batch."""
    for batch in range(ply.batches):
        scorer.lookups = 0
        hole_rows, stack = _look_at_columns(scorer, rules, ply, batch)
        _look_at_steps(scorer, width_of(rules))
        _look_at_rows(scorer, rules, ply, batch, hole_rows, stack)
        _look_at_whole(scorer, rules, ply, batch, hole_rows, stack)
        _add_up(scorer, ply, batch)
    return least_value(ply)


@step
def _add_up(scorer: Tables, ply: Ply, batch: int) -> None:
    lanes = bit_length(ply.legal[batch])
    for lane in range(0, lanes, 2):  # two at a time, which is quicker than a vector gather
        first = second = 0
        for lookup in range(scorer.lookups):
            first += scorer.entries[unsigned(scorer.lookup_entries[lookup, lane])]
            second += scorer.entries[unsigned(scorer.lookup_entries[lookup, lane + 1])]
        ply.values[batch, lane] = first * scorer.unit
        ply.values[batch, lane + 1] = second * scorer.unit
    if ply.explains:
        for feature in range(MAX_TERMS):
            store(0.0, ply.terms, batch, feature)
        for lookup in range(scorer.lookups):
            for lane in range(lanes):
                entry = scorer.entries[scorer.lookup_entries[lookup, lane]]
                ply.terms[batch, scorer.lookup_features[lookup], lane] += entry * scorer.unit


@step
def _entry(scorer: Tables, feature: int, place: int, quantities: tuple[Vector, ...]) -> Vector:
    entry = repeat(scorer.origins[feature] + place * scorer.place_strides[feature], scorer.heights)
    for axis in range(len(quantities)):
        least, greatest = scorer.axes[feature, axis, 0], scorer.axes[feature, axis, 1]
        entry += minimum(maximum(quantities[axis], least), greatest) * scorer.axes[feature, axis, 2]
    return entry


@step
def _keep(scorer: Tables, feature: int, entry: Vector) -> None:
    store(entry, scorer.lookup_entries, scorer.lookups)
    scorer.lookup_features[scorer.lookups] = feature
    scorer.lookups += 1


@step
def _look_up(scorer: Tables, feature: int, place: int, quantities: tuple[Vector, ...]) -> None:
    if scorer.starts[feature]:
        _keep(scorer, feature, _entry(scorer, feature, place, quantities))


@step
def _look_up_if(
    present: Vector, scorer: Tables, feature: int, place: int, quantities: tuple[Vector, ...]
) -> None:
    if scorer.starts[feature] and any_lane(present):
        _keep(scorer, feature, where(present, _entry(scorer, feature, place, quantities), NOTHING))


@step
def _look_at_columns(scorer: Tables, rules: Rules, ply: Ply, batch: int) -> tuple[Vector, Vector]:
    hole_rows = stack = repeat(0, ply.board)
    wall = repeat(ones(rules.height + 2), stack)
    left, column = wall, load(ply.columns, batch, 0)
    for x in range(width_of(rules)):
        right = load(ply.columns, batch, x + 1) if x + 1 < width_of(rules) else wall
        height = bit_length(column)
        holes = ones(height) & ~column
        store(height, scorer.heights, x)
        hole_rows |= holes
        stack = maximum(stack, height)
        _look_up(scorer, HEIGHT, x, (height,))

        if any_lane(holes != 0):
            edge = int(x == 0 or x == width_of(rules) - 1)
            sides = bit_length(left) - height, bit_length(right) - height
            top = _below(holes, height - 1, 6), minimum(*sides), maximum(*sides)
            _look_up_if(holes != 0, scorer, COLUMN_TOP, edge, top)
        left, column = column, right
    return hole_rows, stack


@step
def _below(bits: Vector, row: Vector, count: int) -> Vector:
    """The `count` bits under `row`. Those under the floor are 0."""
    return ((bits << maximum(count - row, 0)) >> maximum(row - count, 0)) & ones(count)


@step
def _look_at_steps(scorer: Tables, width: int) -> None:
    a = b = c = d = e = f = repeat(0, scorer.heights)  # the latest six steps
    for x in range(width - 1):
        a, b, c, d, e, f = b, c, d, e, f, _step(scorer, x)
        _look_up(scorer, STEP, x, (f,))
        if x >= 1:
            _look_up(scorer, TWO_STEPS, x - 1, (e, f))
        if x >= 3:
            _look_up(scorer, FOUR_STEPS, x - 3, (c, d, e, f))
        if x >= 4:
            _look_up(scorer, FIVE_STEPS, x - 4, (b, c, d, e, f))
        if x >= 5:
            _look_up(scorer, SIX_STEPS, x - 5, (a, b, c, d, e, f))


@step
def _step(scorer: Tables, x: int) -> Vector:
    return load(scorer.heights, x + 1) - load(scorer.heights, x)


@step
def _look_at_rows(
    scorer: Tables, rules: Rules, ply: Ply, batch: int, hole_rows: Vector, stack: Vector
) -> None:
    covering = repeat(0, stack)  # the rows that lie over a hole of a row so far
    open_below = repeat(0, stack)
    row = 0
    while any_lane(stack > row):
        pattern, holes, cover = _read_row(rules, ply, batch, row)
        present, shut = stack > row, pattern | holes
        fill, hole_count, covers = bit_count(pattern), bit_count(holes), (covering >> row) & 1
        holes_above = bit_count(hole_rows >> (row + 1))
        _look_up_if(present, scorer, ROW_FILL, row, (fill, hole_count))
        _look_up_if(present, scorer, ROW_PATTERN, 0, (hole_count, covers, pattern))
        _look_up_if(present, scorer, ROW_OPENINGS, 0, (hole_count, holes_above, shut))
        _look_up_if(present, scorer, ROW_PAIR, 0, (open_below, hole_count, covers, shut))
        if rules.height - row <= 4:
            _look_up_if(present, scorer, TOP_ROWS, rules.height - 1 - row, (pattern,))

        has_holes, depth = holes != 0, bit_count(cover)
        _look_up_if(has_holes, scorer, ROW_COVER, 0, (depth, bit_count(cover & hole_rows), fill))
        _look_up_if(has_holes & (holes_above == 0), scorer, FIRST_HOLE, 0, (depth, holes))
        covering |= cover
        open_below = width_of(rules) - bit_count(shut)
        row += 1


@step
def _read_row(rules: Rules, ply: Ply, batch: int, row: int) -> tuple[Vector, Vector, Vector]:
    """A row's filled cells and its holes, by column, and the rows with a cell over those holes."""
    pattern = holes = cover = repeat(0, ply.board)
    for x in range(width_of(rules)):
        column = load(ply.columns, batch, x)
        filled = (column & (1 << row)) != 0
        is_hole = ~filled & (column > (1 << row))
        pattern = where(filled, pattern | (1 << x), pattern)
        holes = where(is_hole, holes | (1 << x), holes)
        cover = where(is_hole, cover | column, cover)
    return pattern, holes, cover & (-1 << row)


@step
def _look_at_whole(
    scorer: Tables, rules: Rules, ply: Ply, batch: int, hole_rows: Vector, stack: Vector
) -> None:
    _look_up(scorer, STACK, 0, (stack, bit_count(hole_rows)))
    _look_up(scorer, FITS, 0, _fits(scorer, width_of(rules)))
    losing = repeat(0, stack)
    if any_lane(stack > rules.height - PIECE_CELLS):
        losing = blocked_spawns(rules, ply, batch) if rules.spawns else _too_tall(scorer, rules)
    _look_up(scorer, LOSING_PIECES, 0, (losing,))


@step
def _fits(scorer: Tables, width: int) -> tuple[Vector, ...]:
    """How many placements of O, T, S, Z, L and J make no hole."""
    level = up = down = up_two = down_two = repeat(0, scorer.heights)  # a bit for each step
    for x in range(width - 1):
        rise = _step(scorer, x)
        level = where(rise == 0, level | (1 << x), level)
        up = where(rise == 1, up | (1 << x), up)
        down = where(rise == -1, down | (1 << x), down)
        up_two = where(rise == 2, up_two | (1 << x), up_two)
        down_two = where(rise == -2, down_two | (1 << x), down_two)
    flat = bit_count(level & (level >> 1))
    return (
        bit_count(level),
        flat + bit_count(up | down) + bit_count(down & (up >> 1)),
        bit_count(down) + bit_count(level & (up >> 1)),
        bit_count(up) + bit_count(down & (level >> 1)),
        flat + bit_count(level | down_two) + bit_count(up & (level >> 1)),
        flat + bit_count(level | up_two) + bit_count(level & (down >> 1)),
    )


@step
def _too_tall(scorer: Tables, rules: Rules) -> Vector:
    """How many of the seven pieces stick out wherever they are dropped."""
    count = repeat(0, scorer.heights)
    one = two = three = four = count  # a bit for each column with that much room
    for x in range(width_of(rules)):
        room = rules.height - load(scorer.heights, x)
        one = where(room >= 1, one | (1 << x), one)
        two = where(room >= 2, two | (1 << x), two)
        three = where(room >= 3, three | (1 << x), three)
        four = where(room >= 4, four | (1 << x), four)
    for places in (
        two & (two >> 1),  # O
        four | (one & (one >> 1) & (one >> 2) & (one >> 3)),  # I
        (two & (two >> 1) & (one >> 2)) | (two & (three >> 1)),  # S
        (one & (two >> 1) & (two >> 2)) | (three & (two >> 1)),  # Z
        (two & (one >> 1) & (one >> 2))
        | (one & (three >> 1))
        | (two & (two >> 1) & (two >> 2)),  # L
        (one & (one >> 1) & (two >> 2))
        | (three & (one >> 1))
        | (two & (two >> 1) & (two >> 2)),  # J
        (one & (two >> 1) & (one >> 2)) | (three & (two >> 1)) | (two & (three >> 1)),  # T
    ):
        count = where(places == 0, count + 1, count)
    return count
