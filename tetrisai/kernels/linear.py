"""The scorer of linear evaluators: a weighted sum of features of the move and of its board."""

import numpy as np

from tetrisai.jit.bits import any_lane, clip, maximum, ones
from tetrisai.jit.decorators import kernel, step
from tetrisai.jit.structs import WORD, Struct, flag, table
from tetrisai.jit.vectors import (
    LANES,
    Vector,
    as_floats,
    bit_count,
    bit_length,
    bits_to_mask,
    load,
    repeat,
    store,
    sum_up,
    tally,
    where,
)
from tetrisai.kernels.layout import MAX_TERMS, MAX_WIDTH, PIECE_CELLS, Ply, Rules, width_of
from tetrisai.kernels.moves import least_value, uncleared_column

(
    LANDING_HEIGHT,
    ERODED_CELLS,
    LINES,
    ROW_TRANSITIONS,
    COLUMN_TRANSITIONS,
    COLUMN_TRANSITIONS_BELOW_TOP,
    HOLES,
    CUMULATIVE_WELLS,
    CUMULATIVE_WELLS_TRIANGULAR,
    HOLE_DEPTH,
    ROWS_WITH_HOLES,
    PATTERN_DIVERSITY,
    AGGREGATE_HEIGHT,
    BUMPINESS,
    MAX_HEIGHT,
    COLUMN_HEIGHT,  # the first of one for each column
) = range(16)
HEIGHT_DIFFERENCE = COLUMN_HEIGHT + MAX_WIDTH  # the first of one for each pair of neighbours

_OVERHANG = PIECE_CELLS - 1  # before its rows are cleared, a piece may stick out this far
_ROWS_A_PASS = 3  # that well cells fall between two tests of whether all have landed


class Linear(Struct):
    costs = table(np.float64, MAX_TERMS)  # the weights, negated
    before_clearing = flag()
    by_column = flag()  # some feature of single columns has a weight

    uncleared = table(WORD, MAX_WIDTH, LANES)
    heights = table(WORD, MAX_WIDTH, LANES)
    well_cells = table(WORD, MAX_WIDTH + 1, LANES)


@kernel
def score(scorer: Linear, rules: Rules, ply: Ply) -> float:
    for batch in range(ply.batches):
        _score_batch(scorer, rules, ply, batch)
    return least_value(ply)


@step
def _score_batch(scorer: Linear, rules: Rules, ply: Ply, batch: int) -> None:
    width = width_of(rules)
    columns, cells = ply.columns[batch][:], load(ply.cells, batch)
    if scorer.before_clearing:
        columns, cells = scorer.uncleared[:], repeat(ply.board_cells + PIECE_CELLS, cells)
        for x in range(width):
            column = uncleared_column(rules, ply, x, ply.slots[batch, 0], load(ply.bottom, batch))
            store(where(bits_to_mask(ply.legal[batch]), column, 0), columns, x)

    sheet = (scorer, ply, batch)
    landing = as_floats(load(ply.landing, batch) + ply.path_landing) * 0.5
    value = _weigh(sheet, LANDING_HEIGHT, landing)
    value += _term(sheet, ERODED_CELLS, load(ply.eroded, batch) + ply.path_eroded)

    area = hole_rows = filled_rows = column_gaps = hole_depth = repeat(0, cells)
    for x in range(width):
        column = load(columns, x)
        height = bit_length(column)
        store(height, scorer.heights, x)
        area += height
        filled_rows |= column
        hole_rows |= ones(height) & ~column
        column_gaps += tally((column >> 1) & ~column)
        hole_depth += tally(column & (column + 1))
    row_gaps = _row_gaps(columns, width, rules.height + _OVERHANG) - _OVERHANG
    value += _term(sheet, ROW_TRANSITIONS, row_gaps << 1)  # each gap has two ends
    value += _term(sheet, COLUMN_TRANSITIONS, (sum_up(column_gaps) << 1) + width)
    value += _term(sheet, HOLES, area - cells)
    value += _term(sheet, HOLE_DEPTH, sum_up(hole_depth))
    value += _term(sheet, ROWS_WITH_HOLES, bit_count(hole_rows))

    # The rest are each used by few evaluators.
    costs = scorer.costs
    if costs[LINES]:
        value += _term(sheet, LINES, load(ply.lines, batch) + ply.path_lines)
    if costs[AGGREGATE_HEIGHT]:
        value += _term(sheet, AGGREGATE_HEIGHT, area)
    if costs[MAX_HEIGHT]:
        value += _term(sheet, MAX_HEIGHT, bit_length(filled_rows))
    if costs[CUMULATIVE_WELLS]:
        value += _term(sheet, CUMULATIVE_WELLS, _wells(columns, scorer.well_cells, width))
    if costs[CUMULATIVE_WELLS_TRIANGULAR]:
        value += _term(sheet, CUMULATIVE_WELLS_TRIANGULAR, _triangular_wells(columns, width))
    if costs[PATTERN_DIVERSITY]:
        value += _term(sheet, PATTERN_DIVERSITY, _pattern_diversity(scorer.heights, width))
    if costs[BUMPINESS]:
        value += _term(sheet, BUMPINESS, _bumpiness(scorer.heights, width))
    if costs[COLUMN_TRANSITIONS_BELOW_TOP]:
        transitions = _transitions_below(columns, width, rules.height)
        value += _term(sheet, COLUMN_TRANSITIONS_BELOW_TOP, transitions)
    if scorer.by_column:
        for x in range(width):
            value += _term(sheet, COLUMN_HEIGHT + x, load(scorer.heights, x))
        for x in range(width - 1):
            value += _term(sheet, HEIGHT_DIFFERENCE + x, _difference(scorer.heights, x))
    store(value, ply.values, batch)


@step
def _term(sheet: tuple[Linear, Ply, int], feature: int, counts: Vector) -> Vector:
    return _weigh(sheet, feature, as_floats(counts))


@step
def _weigh(sheet: tuple[Linear, Ply, int], feature: int, amounts: Vector) -> Vector:
    scorer, ply, batch = sheet
    term = amounts * scorer.costs[feature]
    if ply.explains:
        store(term, ply.terms, batch, feature)
    return term


@step
def _row_gaps(columns: Vector, width: int, rows: int) -> Vector:
    """The runs of empty cells in the rows. At most one starts in any two neighbouring cells."""
    tallies, left = repeat(0, columns), repeat(ones(rows), columns)
    for x in range(0, width, 2):
        column = load(columns, x)
        right = load(columns, x + 1) if x + 1 < width else column
        tallies += tally((left & ~column) | (column & ~right))
        left = right
    return sum_up(tallies)


@step
def _well_cells(columns: Vector, width: int, x: int) -> Vector:
    left = load(columns, x - 1) if x > 0 else repeat(-1, columns)
    right = load(columns, x + 1) if x + 1 < width else repeat(-1, columns)
    return left & right & ~load(columns, x)


@step
def _wells(columns: Vector, well_cells: Vector, width: int) -> Vector:
    """Let the well cells fall, and count each in every row that it passes.

    Neighbours have no well cells in the same row, so one count serves two columns.
    """
    store(0, well_cells, width)
    for x in range(width):
        store(_well_cells(columns, width, x), well_cells, x)
    passed = repeat(0, columns)
    while True:
        tallies = left_over = repeat(0, columns)
        for x in range(0, width, 2):
            one, other = load(well_cells, x), load(well_cells, x + 1)
            for _ in range(_ROWS_A_PASS):
                tallies += tally(one | other)
                one, other = (one >> 1) & ~load(columns, x), (other >> 1) & ~load(columns, x + 1)
            store(one, well_cells, x)
            store(other, well_cells, x + 1)
            left_over |= one | other
        passed += sum_up(tallies)
        if not any_lane(left_over != 0):
            return passed


@step
def _triangular_wells(columns: Vector, width: int) -> Vector:
    """Each column's wells are taken one at a time, from the top down."""
    doubled = repeat(0, columns)
    for x in range(width):
        cells = _well_cells(columns, width, x)
        while True:
            top = bit_length(cells)
            floor = bit_length(load(columns, x) & ones(top))
            doubled += (top - floor) * (top - floor + 1)
            cells &= ones(floor)
            if not any_lane(cells != 0):
                break
    return doubled >> 1


@step
def _pattern_diversity(heights: Vector, width: int) -> Vector:
    seen = repeat(0, heights)  # a bit for each step from -3 to 3, where the ends take all beyond
    for x in range(width - 1):
        seen |= 1 << clip(load(heights, x + 1) - load(heights, x) + 3, 0, 6)
    return bit_count(seen & 0b0111110)


@step
def _bumpiness(heights: Vector, width: int) -> Vector:
    total = repeat(0, heights)
    for x in range(width - 1):
        total += _difference(heights, x)
    return total


@step
def _difference(heights: Vector, x: int) -> Vector:
    rise = load(heights, x + 1) - load(heights, x)
    return maximum(rise, 0 - rise)


@step
def _transitions_below(columns: Vector, width: int, height: int) -> Vector:
    total = repeat(0, columns)
    for x in range(width):
        column = load(columns, x)
        total += bit_count((column ^ ((column << 1) | 1)) & ones(height))
    return total
