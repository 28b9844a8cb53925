"""The scorer that sums table entries. Each feature finds its entries for a group of moves.

They describe the board after clearing. A *step* is a column's height less its left neighbour's. A
cell is *shut* if it is filled or a hole. A row's *cover* is the rows with a filled cell above one
of its holes. `evaluators/tables.py` gives the ranges that the quantities are clipped to.

| feature | an entry for each | picked by |
|---|---|---|
| height | column | the column, and its height |
| step to six_steps | run of that many steps | its place, and the steps |
| column_top | column with a hole | at a wall?; holes in the six cells under its top; two steps |
| row_fill | row of the stack | the row; its filled cells; its holes |
| row_pattern | row of the stack | its pattern of filled cells; has a hole?; is in a cover? |
| row_openings | row of the stack | its shut pattern; its holes; the rows with holes above it |
| row_pair | row of the stack | its shut pattern; has a hole?; is in a cover?; open cells below |
| row_cover | row with a hole | the rows of its cover; those of them with holes; its filled cells |
| first_hole | highest row with a hole | its pattern of holes; the rows of its cover |
| top_rows | row of the stack in the top four | the row, and its pattern of filled cells |
| stack | board | the stack's height; the rows with holes |
| fits | board | for each of O, T, S, Z, L and J, the placements that make no hole |
| losing_pieces | board | the pieces that could not appear, or would stick out if dropped |
"""

import numpy as np

from tetrisai.jit.bits import any_lane, maximum, minimum, unsigned
from tetrisai.jit.decorators import align_stack, kernel, step, unroll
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
from tetrisai.kernels.hidden_layer import add_outputs, list_feeds
from tetrisai.kernels.layout import PIECE_CELLS, Ply, Rules, width_of
from tetrisai.kernels.moves import least_value
from tetrisai.kernels.reach import blocked_spawns
from tetrisai.kernels.table_lookups import (
    FOLDED,
    GROUP,
    PLAIN,
    Axis,
    Sheet,
    Tables,
    add_up,
    explain,
    has,
    index_of,
    note,
    upto,
    with_pattern,
    within,
)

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
    # Those of `evaluators/folding.py`
    THREE_HEIGHTS,
    ROW_COUNTS,
    ROW_SHAPE,
    HOLE_ROW_PATTERN,
) = range(21)

Batches = tuple[int, int]  # those of a group


@kernel
def score(scorer: Tables, rules: Rules, ply: Ply) -> float:
    """Afterwards `lookup_entries` holds the entries of the last group."""
    align_stack()
    sheet = scorer, unsigned(FOLDED if scorer.folds and not ply.explains else PLAIN)
    for first in range(0, ply.batches, GROUP // LANES):
        batches = first, min(first + GROUP // LANES, ply.batches) - 1
        _find_entries(sheet, rules, ply, batches)
        if scorer.has_layer:
            list_feeds(scorer)
        for batch in range(first, batches[1] + 1):
            first_lane = (batch - first) * LANES
            add_up(scorer, ply, batch, first_lane)
            if ply.explains:
                explain(scorer, ply, batch, first_lane)
            if scorer.has_layer:
                add_outputs(scorer, ply, batch, first_lane)
    return least_value(ply)


@step
def _find_entries(sheet: Sheet, rules: Rules, ply: Ply, batches: Batches) -> None:
    scorer = sheet[0]
    scorer.lookups = 0
    rows, stack = _read_columns(scorer, rules, ply, batches)
    hole_rows = _find_holes(scorer, rows)
    _look_at_tops(sheet, rules, ply, batches)
    _look_at_heights(sheet, rules)
    _look_at_rows(sheet, rules, rows, stack)
    _look_at_whole(sheet, rules, ply, batches, hole_rows, stack)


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
            sides = within(minimum(left, right), 2), within(maximum(left, right), 2)
            index = index_of(((under_top, 64), *sides))
            note(sheet, COLUMN_TOP, int(x == 0 or x == last), index, has_holes)


@step
def _look_at_heights(sheet: Sheet, rules: Rules) -> None:
    heights, width, levels = sheet[0].heights, width_of(rules), rules.height + 1
    if has(sheet, THREE_HEIGHTS):
        for x in range(width - 2):
            one, two, three = load16(heights, x), load16(heights, x + 1), load16(heights, x + 2)
            index = index_of(((one, levels), (two, levels), (three, levels)))
            note(sheet, THREE_HEIGHTS, x, index)
    if has(sheet, HEIGHT):
        for x in range(width):
            note(sheet, HEIGHT, x, resize(load16(heights, x), np.int32))
    _look_at_runs(sheet, STEP, width, 1, rules.height)
    _look_at_runs(sheet, TWO_STEPS, width, 2, 8)
    _look_at_runs(sheet, FOUR_STEPS, width, 4, 3)
    _look_at_runs(sheet, FIVE_STEPS, width, 5, 2)
    _look_at_runs(sheet, SIX_STEPS, width, 6, 2)


@step
def _look_at_runs(sheet: Sheet, feature: int, width: int, steps: int, reach: int) -> None:
    """Each run of that many steps, clipped to the reach, spells a number."""
    scorer = sheet[0]
    if has(sheet, feature):
        for x in range(width - 1):
            store(within(_step(scorer, x), reach)[0], scorer.digits, x)
        for place in range(width - steps):
            index = load16(scorer.digits, place)
            for later in range(1, steps):
                index = index * (2 * reach + 1) + load16(scorer.digits, place + later)
            note(sheet, feature, place, resize(index, np.int32))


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
        cells, hole_count, depth, hole_depth = _count(pattern), no, no, no
        covers = where((pattern & hole_columns) == 0, no, 1), 2
        fill = cells, width + 1
        if any_lane(has_holes):
            hole_count, (depth, hole_depth) = _count(holes), _cover(scorer, row, rows)
            index = with_pattern((covers,), width, pattern)
            note(sheet, HOLE_ROW_PATTERN, 0, index, has_holes)
            if has(sheet, ROW_COVER):
                index = index_of((upto(depth, 15), upto(hole_depth, 3), fill))
                note(sheet, ROW_COVER, 0, index, has_holes)
            first_holes = where(has_holes, holes, first_holes)
            first_depth = where(has_holes, depth, first_depth)

        any_holes, few_holes = upto(hole_count, 1), upto(hole_count, 2)
        below, above = upto(open_below, 4), upto(load16(scorer.holes_above, row), 2)
        if sheet[1] == FOLDED:  # whose entries for a row above the stack are 0
            index = index_of((upto(depth, 15), upto(hole_depth, 3), fill, upto(hole_count, 3)))
            note(sheet, ROW_COUNTS, row, index)
            index = with_pattern((below, covers, few_holes, above), width, shut)
            note(sheet, ROW_SHAPE, 0, index)
        else:
            note(sheet, ROW_FILL, row, index_of((fill, upto(hole_count, 3))), present)
            index = with_pattern((any_holes, covers), width, pattern)
            note(sheet, ROW_PATTERN, 0, index, present)
            index = with_pattern((few_holes, above), width, shut)
            note(sheet, ROW_OPENINGS, 0, index, present)
            index = with_pattern((below, any_holes, covers), width, shut)
            note(sheet, ROW_PAIR, 0, index, present)
        if rules.height - row <= 4:
            note(sheet, TOP_ROWS, rules.height - 1 - row, resize(pattern, np.int32), present)

        hole_columns |= holes
        open_below = width - cells - hole_count
    index = with_pattern((upto(first_depth - 1, 3),), width, first_holes)
    note(sheet, FIRST_HOLE, 0, index, first_holes != 0)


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
    note(sheet, STACK, 0, index_of(((stack, levels), (hole_rows, levels))))
    note(sheet, FITS, 0, index_of(_fits(sheet[0], width_of(rules))))
    if not any_lane(stack > rules.height - PIECE_CELLS):
        losing = repeat(0, stack)
    elif rules.spawns:
        blocked = blocked_spawns(rules, ply, batches[0]), blocked_spawns(rules, ply, batches[1])
        losing = resize(first16(*blocked), np.int16)
    else:
        losing = _too_tall(sheet[0], rules)
    note(sheet, LOSING_PIECES, 0, resize(losing, np.int32))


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
