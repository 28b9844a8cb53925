"""The scorer that sums table entries. The lanes find the entries, and scalar code adds them up.

`docs/evaluators.md` says what each feature is, and `evaluators/tables.py` gives its ranges.
The entries are integers, so that their sum does not depend on the order.

It takes a *group* of 16 moves at a time, whose heights and rows fit lanes of 16 bits.
"""

import numpy as np

from tetrisai.jit.bits import any_lane, clip, maximum, minimum, unsigned
from tetrisai.jit.decorators import align_stack, kernel, step, unroll
from tetrisai.jit.structs import Struct, flag, integer, real, table
from tetrisai.jit.vectors import (
    LANES,
    Vector,
    bit_count,
    bit_length,
    first16,
    load,
    load16,
    repeat,
    resize,
    store,
    union,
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
    # The folded ones, each the sum of several tables above
    THREE_HEIGHTS,
    ROW_FILL_AND_COVER,
    ROW_OPENINGS_AND_PAIR,
) = range(20)

GROUP = 16
MAX_ENTRIES = 1 << 22
MAX_LOOKUPS = 8 * (MAX_WIDTH + MAX_HEIGHT)
NOTHING = 0  # the entry for a feature that a board lacks; it stays at zero
PLAIN, FOLDED = range(2)
_ROWS = 64  # MAX_HEIGHT, rounded up to whole squares of 16 by 16 bits


class Tables(Struct):
    unit = real()  # the equity of an entry of 1
    folds = flag()  # the folded tables may stand in for the plain ones
    starts = table(np.int32, 2, MAX_TERMS)  # of each feature's table, PLAIN and FOLDED; 0 if none
    place_strides = table(np.int32, MAX_TERMS)

    heights = table(np.int16, MAX_WIDTH, GROUP)
    digits = table(np.int16, MAX_WIDTH, GROUP)
    patterns = table(np.uint16, _ROWS, GROUP)  # by row, its filled cells
    holes = table(np.uint16, _ROWS, GROUP)
    holes_above = table(np.int16, _ROWS, GROUP)  # how many higher rows have any

    lookups = integer()
    lookup_features = table(np.int8, MAX_LOOKUPS)
    lookup_entries = table(np.int32, MAX_LOOKUPS, GROUP)

    entries = table(np.int16, MAX_ENTRIES)


Sheet = tuple[Tables, int]  # the scorer, and PLAIN or FOLDED
Batches = tuple[int, int]  # those of a group
Axis = tuple[Vector, int]  # indexes along one axis of a table, and its length


@kernel
def score(scorer: Tables, rules: Rules, ply: Ply) -> float:
    """Afterwards `lookup_entries` holds the entries of the last group."""
    align_stack()
    sheet = scorer, unsigned(FOLDED if scorer.folds and not ply.explains else PLAIN)
    for first in range(0, ply.batches, GROUP // LANES):
        batches = first, min(first + GROUP // LANES, ply.batches) - 1
        scorer.lookups = 0
        rows, stack = _read_columns(scorer, rules, ply, batches)
        hole_rows = _find_holes(scorer, rows)
        _look_at_tops(sheet, rules, ply, batches)
        _look_at_heights(sheet, rules)
        _look_at_rows(sheet, rules, rows, stack)
        _look_at_whole(sheet, rules, ply, batches, hole_rows, stack)
        for batch in range(first, batches[1] + 1):
            _add_up(scorer, ply, batch, (batch - first) * LANES)
    return least_value(ply)


@step
def _add_up(scorer: Tables, ply: Ply, batch: int, first_lane: int) -> None:
    lanes = bit_length(ply.legal[batch])
    for lane in range(0, lanes, 2):  # two at a time, which is quicker than a vector gather
        one = other = 0
        for lookup in range(scorer.lookups):
            entries = scorer.lookup_entries[lookup]
            one += scorer.entries[unsigned(entries[unsigned(first_lane + lane)])]
            other += scorer.entries[unsigned(entries[unsigned(first_lane + lane + 1)])]
        ply.values[batch, lane] = one * scorer.unit
        ply.values[batch, lane + 1] = other * scorer.unit
    if ply.explains:
        for feature in range(MAX_TERMS):
            store(0.0, ply.terms, batch, feature)
        for lookup in range(scorer.lookups):
            for lane in range(lanes):
                entry = scorer.entries[scorer.lookup_entries[lookup, first_lane + lane]]
                ply.terms[batch, scorer.lookup_features[lookup], lane] += entry * scorer.unit


# Finding entries


@step
def _upto(quantity: Vector, greatest: int) -> Axis:
    return minimum(quantity, greatest), greatest + 1


@step
def _within(quantity: Vector, reach: int) -> Axis:
    return clip(quantity, -reach, reach) + reach, 2 * reach + 1


@step
def _index(axes: tuple[Axis, ...]) -> Vector:
    index = repeat(0, axes[0][0])
    for axis in range(len(axes)):
        index = index * axes[axis][1] + axes[axis][0]
    return resize(index, np.int32)


@step
def _with_pattern(axes: tuple[Axis, ...], width: int, pattern: Vector) -> Vector:
    return (_index(axes) << width) + resize(pattern, np.int32)


@step
def _has(sheet: Sheet, feature: int) -> bool:
    return bool(sheet[0].starts[sheet[1], feature] != 0)


@step
def _look_up(sheet: Sheet, feature: int, place: int, index: Vector, present: Vector = None) -> None:
    """Note an entry for each lane, or for those in which the feature is `present`."""
    scorer, form = sheet
    if _has(sheet, feature):
        entry = index + (scorer.starts[form, feature] + place * scorer.place_strides[feature])
        if present is not None:
            entry = where(present, entry, NOTHING)
        lookup = unsigned(scorer.lookups)
        store(entry, scorer.lookup_entries, lookup)
        scorer.lookup_features[lookup] = feature
        scorer.lookups = lookup + 1


# Reading the boards


@step
def _column(ply: Ply, batches: Batches, x: int) -> Vector:
    return first16(load(ply.columns, batches[0], x), load(ply.columns, batches[1], x))


@step
def _read_columns(scorer: Tables, rules: Rules, ply: Ply, batches: Batches) -> tuple[int, Vector]:
    """Set the heights and the patterns. Return the height of the highest stack, and of each."""
    filled_rows = _column(ply, batches, 0)
    for x in range(width_of(rules)):
        column = _column(ply, batches, x)
        store(resize(bit_length(column), np.int16), scorer.heights, x)
        filled_rows |= column
    rows = bit_length(union(filled_rows))
    for first in range(0, rows, 16):
        square = scorer.patterns[unsigned(first) :]
        for x in range(width_of(rules)):
            store(resize(_column(ply, batches, x) >> first, np.uint16), square, x)
        for x in range(width_of(rules), 16):
            store(repeat(0, load16(square)), square, x)
        unroll(4, _swap_blocks, square)
    return rows, resize(bit_length(filled_rows), np.int16)


@step
def _swap_blocks(level: int, square: Vector) -> None:
    """One of the four steps that transpose 16 by 16 bits (Warren, Hacker's Delight, 7-3)."""
    size = 8 >> level
    for low in range(16):
        if not low & size:
            one, other = load16(square, low), load16(square, low + size)
            swapped = ((one >> size) ^ other) & (0xFFFF // ((1 << size) + 1))
            store(one ^ (swapped << size), square, low)
            store(other ^ swapped, square, low + size)


@step
def _find_holes(scorer: Tables, rows: int) -> Vector:
    """Set the holes, from the top down, and count the rows that have any."""
    shut, hole_rows = repeat(0, load16(scorer.holes)), repeat(0, load16(scorer.holes_above))
    for row in range(rows - 1, -1, -1):
        pattern = load16(scorer.patterns, row)
        shut |= pattern
        store(shut ^ pattern, scorer.holes, row)
        store(hole_rows, scorer.holes_above, row)
        hole_rows = where(shut == pattern, hole_rows, hole_rows + 1)
    return hole_rows


@step
def _count(bits: Vector) -> Vector:
    return resize(bit_count(bits), np.int16)


# The features


@step
def _look_at_tops(sheet: Sheet, rules: Rules, ply: Ply, batches: Batches) -> None:
    heights, last, word_bits = sheet[0].heights, width_of(rules) - 1, 8 * ply.board.itemsize
    wall = repeat(rules.height + 2, load16(heights))
    for x in range(width_of(rules)):
        column = _column(ply, batches, x)
        has_holes = (column & (column + 1)) != 0
        if any_lane(has_holes):
            height = load16(heights, x)
            left = (load16(heights, x - 1) if x > 0 else wall) - height
            right = (load16(heights, x + 1) if x < last else wall) - height
            # The top cell goes to the bit under the sign, and the floor shifts in as filled.
            lifted = ~column << (word_bits - 1 - resize(height, column))
            under_top = resize((lifted >> (word_bits - 8)) & 63, np.int16)
            sides = _within(minimum(left, right), 2), _within(maximum(left, right), 2)
            index = _index(((under_top, 64), *sides))
            _look_up(sheet, COLUMN_TOP, int(x == 0 or x == last), index, has_holes)


@step
def _look_at_heights(sheet: Sheet, rules: Rules) -> None:
    heights, width, levels = sheet[0].heights, width_of(rules), rules.height + 1
    if _has(sheet, THREE_HEIGHTS):
        for x in range(width - 2):
            one, two, three = load16(heights, x), load16(heights, x + 1), load16(heights, x + 2)
            index = _index(((one, levels), (two, levels), (three, levels)))
            _look_up(sheet, THREE_HEIGHTS, x, index)
    if _has(sheet, HEIGHT):
        for x in range(width):
            _look_up(sheet, HEIGHT, x, resize(load16(heights, x), np.int32))
    _look_at_runs(sheet, STEP, width, 1, rules.height)
    _look_at_runs(sheet, TWO_STEPS, width, 2, 8)
    _look_at_runs(sheet, FOUR_STEPS, width, 4, 3)
    _look_at_runs(sheet, FIVE_STEPS, width, 5, 2)
    _look_at_runs(sheet, SIX_STEPS, width, 6, 2)


@step
def _look_at_runs(sheet: Sheet, feature: int, width: int, steps: int, reach: int) -> None:
    """Each run of that many steps, clipped to the reach, spells a number."""
    scorer = sheet[0]
    if _has(sheet, feature):
        for x in range(width - 1):
            store(_within(_step(scorer, x), reach)[0], scorer.digits, x)
        for place in range(width - steps):
            index = load16(scorer.digits, place)
            for later in range(1, steps):
                index = index * (2 * reach + 1) + load16(scorer.digits, place + later)
            _look_up(sheet, feature, place, resize(index, np.int32))


@step
def _step(scorer: Tables, x: int) -> Vector:
    return load16(scorer.heights, x + 1) - load16(scorer.heights, x)


@step
def _look_at_rows(sheet: Sheet, rules: Rules, rows: int, stack: Vector) -> None:
    scorer, width = sheet[0], width_of(rules)
    open_below = first_depth = no = repeat(0, stack)
    hole_columns = first_holes = repeat(0, load16(scorer.holes))
    for row in range(rows):
        pattern, holes = load16(scorer.patterns, row), load16(scorer.holes, row)
        present, has_holes, shut = stack > row, holes != 0, pattern | holes
        depth, hole_depth = _cover(scorer, row, rows) if any_lane(has_holes) else (no, no)
        cells, hole_count = _count(pattern), _count(holes)

        fill, cover = (cells, width + 1), (_upto(depth, 15), _upto(hole_depth, 3))
        any_holes, few_holes = _upto(hole_count, 1), _upto(hole_count, 2)
        covers = where((pattern & hole_columns) == 0, no, 1), 2
        below, above = _upto(open_below, 4), _upto(load16(scorer.holes_above, row), 2)
        index = _with_pattern((any_holes, covers), width, pattern)
        _look_up(sheet, ROW_PATTERN, 0, index, present)
        if sheet[1] == FOLDED:
            index = _index((*cover, fill, _upto(hole_count, 3)))
            _look_up(sheet, ROW_FILL_AND_COVER, row, index, present)
            index = _with_pattern((below, covers, few_holes, above), width, shut)
            _look_up(sheet, ROW_OPENINGS_AND_PAIR, 0, index, present)
        else:
            _look_up(sheet, ROW_FILL, row, _index((fill, _upto(hole_count, 3))), present)
            _look_up(
                sheet, ROW_OPENINGS, 0, _with_pattern((few_holes, above), width, shut), present
            )
            index = _with_pattern((below, any_holes, covers), width, shut)
            _look_up(sheet, ROW_PAIR, 0, index, present)
            if any_lane(has_holes):
                _look_up(sheet, ROW_COVER, 0, _index((*cover, fill)), has_holes)
        if rules.height - row <= 4:
            _look_up(sheet, TOP_ROWS, rules.height - 1 - row, resize(pattern, np.int32), present)

        first_holes = where(has_holes, holes, first_holes)
        first_depth = where(has_holes, depth, first_depth)
        hole_columns |= holes
        open_below = width - cells - hole_count
    index = _with_pattern((_upto(first_depth - 1, 3),), width, first_holes)
    _look_up(sheet, FIRST_HOLE, 0, index, first_holes != 0)


@step
def _cover(scorer: Tables, row: int, rows: int) -> tuple[Vector, Vector]:
    """How many rows have a cell over a hole of this one, and how many of those have holes."""
    depth = hole_depth = repeat(0, load16(scorer.heights))
    for higher in range(row + 1, rows):
        covers = (load16(scorer.patterns, higher) & load16(scorer.holes, row)) != 0
        depth = where(covers, depth + 1, depth)
        hole_depth = where(covers & (load16(scorer.holes, higher) != 0), hole_depth + 1, hole_depth)
    return depth, hole_depth


@step
def _look_at_whole(
    sheet: Sheet, rules: Rules, ply: Ply, batches: Batches, hole_rows: Vector, stack: Vector
) -> None:
    levels = rules.height + 1
    _look_up(sheet, STACK, 0, _index(((stack, levels), (hole_rows, levels))))
    _look_up(sheet, FITS, 0, _index(_fits(sheet[0], width_of(rules))))
    if not any_lane(stack > rules.height - PIECE_CELLS):
        losing = repeat(0, stack)
    elif rules.spawns:
        blocked = blocked_spawns(rules, ply, batches[0]), blocked_spawns(rules, ply, batches[1])
        losing = resize(first16(*blocked), np.int16)
    else:
        losing = _too_tall(sheet[0], rules)
    _look_up(sheet, LOSING_PIECES, 0, resize(losing, np.int32))


@step
def _fits(scorer: Tables, width: int) -> tuple[Axis, ...]:
    """How many placements of O, T, S, Z, L and J make no hole."""
    level = up = down = up_two = down_two = repeat(0, load16(scorer.holes))  # a bit for each step
    for x in range(width - 1):
        rise = _step(scorer, x)
        level |= _bit_if(rise == 0, level, x)
        up |= _bit_if(rise == 1, up, x)
        down |= _bit_if(rise == -1, down, x)
        up_two |= _bit_if(rise == 2, up_two, x)
        down_two |= _bit_if(rise == -2, down_two, x)
    flat = level & (level >> 1)
    return (
        _few(level, level & 0),
        _few(flat | (down & (up >> 1)), up | down),
        _few(down, level & (up >> 1)),
        _few(up, down & (level >> 1)),
        _few(flat | (up & (level >> 1)), level | down_two),
        _few(flat | (level & (down >> 1)), level | up_two),
    )


@step
def _bit_if(mask: Vector, model: Vector, x: int) -> Vector:
    return where(mask, repeat(1 << x, model), 0)


@step
def _few(bits: Vector, more_bits: Vector) -> Axis:
    """Whether there are no bits in all, one, or more."""
    either = bits | more_bits
    several = ((bits & more_bits) | (either & (either - 1))) != 0
    return resize(where(several, 2, where(either == 0, either, 1)), np.int16), 3


@step
def _too_tall(scorer: Tables, rules: Rules) -> Vector:
    """How many of the seven pieces stick out wherever they are dropped."""
    count = repeat(0, load16(scorer.heights))
    one = two = three = four = repeat(0, load16(scorer.holes))  # the columns with that much room
    for x in range(width_of(rules)):
        room = rules.height - load16(scorer.heights, x)
        one |= _bit_if(room > 0, one, x)
        two |= _bit_if(room > 1, two, x)
        three |= _bit_if(room > 2, three, x)
        four |= _bit_if(room > 3, four, x)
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
