"""Cold Clear 2's evaluator, with a placement in each lane. Higher is better."""

from tetrisai.guideline.kernels.layout import (
    CELLS,
    FULL,
    MINI,
    NONE,
    WIDTH,
    T,
    parts_of,
    piece_of,
    spin_of,
)
from tetrisai.guideline.kernels.moves import Columns
from tetrisai.jit.bits import any_lane, maximum, minimum, ones
from tetrisai.jit.decorators import step
from tetrisai.jit.structs import WORD, Struct, real, table
from tetrisai.jit.vectors import (
    LANES,
    Vector,
    as_floats,
    bit_length,
    load,
    repeat,
    store,
    sum_up,
    tally,
    where,
)

_ROWS = 40
_MOST_COVER = 6
_MINI_CLEARS, _SPIN_CLEARS, _PERFECT_CLEAR = 5, 8, 12  # where they start in `clears`


class Evaluator(Struct):
    """The weights, and the boards that are being valued."""

    clears = table("f8", _PERFECT_CLEAR + 1)  # normal, mini and full by rows; then a perfect one
    back_to_back_clear = real()
    combo_attack = real()
    wasted_t = real()
    tslot = table("f8", 4)
    has_back_to_back = real()
    holes = real()
    cell_coveredness = real()
    tetris_well_depth = real()
    height = real()
    height_upper_half = real()
    height_upper_quarter = real()
    row_transitions = real()

    columns = table(WORD, WIDTH, LANES)
    heights = table(WORD, WIDTH, LANES)
    kinds = table(WORD, LANES)  # of clear
    rewards = table("f8", LANES)


@step
def evaluate(
    evaluator: Evaluator,
    board: Columns,
    cells: int,
    combo: int,
    back_to_back: int,
    placements: Vector,
    t_chances: Vector,
) -> tuple[Vector, Vector]:
    """The rewards of some placements on one board, and the values of the positions after them.

    `cells`, `combo` and `back_to_back` are as before the move. `t_chances` says how often each
    lane may count a T-slot.
    """
    lines = _lock(evaluator, board, placements)
    left = cells + CELLS - lines * WIDTH
    spin, clearing, perfect = spin_of(placements), lines > 0, left == 0
    hard = clearing & ((lines == 4) | (spin != NONE))

    first = where(spin == MINI, _MINI_CLEARS, where(spin == FULL, _SPIN_CLEARS, spin))
    store(where(perfect, _PERFECT_CLEAR, first + lines), evaluator.kinds)
    for lane in range(LANES):
        evaluator.rewards[lane] = evaluator.clears[evaluator.kinds[lane] & 0xF]

    value = _value(evaluator, left, t_chances)
    flagged = hard | (~clearing & (repeat(back_to_back, lines) != 0))
    value += _worth(flagged, evaluator.has_back_to_back)

    wasted = (piece_of(placements) == T) & ((spin != FULL) | (lines < 2))
    reward = load(evaluator.rewards) + _worth(wasted, evaluator.wasted_t)
    if back_to_back:
        reward += _worth(hard & ~perfect, evaluator.back_to_back_clear)
    if combo > 1:
        reward += _worth(clearing & ~perfect, evaluator.combo_attack * (combo >> 1))
    return reward, value


@step
def _worth(mask: Vector, weight: float) -> Vector:
    return where(mask, repeat(weight, weight), 0.0)


@step
def _lock(evaluator: Evaluator, board: Columns, placements: Vector) -> Vector:
    """Put the boards after the placements in `columns`, and return the rows cleared."""
    box, left, y = parts_of(placements)
    full = repeat(-1, box)
    for x in range(WIDTH):
        before = left > x
        column = board[x] | (where(before, 0, box & 0xF) << y)
        box = where(before, box, box >> CELLS)
        store(column, evaluator.columns, x)
        full &= column
    lines = repeat(0, box)
    while any_lane(full != 0):
        lines = where(full != 0, lines + 1, lines)
        below = ~full & (full - 1)  # the lowest full row; all rows, if there is none
        for x in range(WIDTH):
            column = load(evaluator.columns, x)
            store((column & below) | ((column >> 1) & ~below), evaluator.columns, x)
        full = (full & (full - 1)) >> 1
    return lines


@step
def _value(evaluator: Evaluator, cells: Vector, t_chances: Vector) -> Vector:
    value = repeat(0.0, evaluator.rewards)
    while True:
        holes = _measure_heights(evaluator) - cells
        t_chances = where(holes > 0, t_chances, 0)  # a slot has an overhang
        if not any_lane(t_chances > 0):
            break
        x, y = _find_t_slot(evaluator)
        t_chances = where(x > 0, t_chances, 0)
        if not any_lane(t_chances > 0):
            break
        rows = _rows_filled_by_t(evaluator, x, y)
        double = (rows == 0b11) & (t_chances > 0)
        # A slot that clears less stays on the board, so every chance finds it again.
        lesser = where(rows == 0, repeat(evaluator.tslot[0], value), evaluator.tslot[1])
        value += where(double, evaluator.tslot[2], lesser * as_floats(t_chances))
        if not any_lane(double):
            break
        below = where(double, ones(y - 1), -1)
        for index in range(WIDTH):
            column = load(evaluator.columns, index)
            store((column & below) | ((column >> 2) & ~below), evaluator.columns, index)
        cells = where(double, cells + CELLS - 2 * WIDTH, cells)
        t_chances = where(double, t_chances - 1, 0)
    return value + _shape_value(evaluator, holes)


@step
def _measure_heights(evaluator: Evaluator) -> Vector:
    """Fill in `heights`, and return their sum."""
    total = repeat(0, evaluator.heights)
    for x in range(WIDTH):
        height = bit_length(load(evaluator.columns, x))
        store(height, evaluator.heights, x)
        total += height
    return total


@step
def _find_t_slot(evaluator: Evaluator) -> tuple[Vector, Vector]:
    """The centre of the first left slot, or else of the first right one. If none, (0, 1)."""
    found = repeat(1 << 4, evaluator.heights)
    for side in (1, -1):  # backwards, so that the first slot has the last word
        for x in range(WIDTH - 2, 0, -1):
            y = load(evaluator.heights, x + side)
            notched = (((load(evaluator.columns, x - side) << 1) >> y) & 0b111) == 0b101
            found = where(notched & (y > load(evaluator.heights, x)), (y << 4) | x, found)
    return found & 0xF, found >> 4


@step
def _rows_filled_by_t(evaluator: Evaluator, x: Vector, y: Vector) -> Vector:
    """Which of the rows y - 1 and y a T that points down from (x, y) would fill, as two bits."""
    t_cells = (0b10_11_10 << (x + x)) >> 2  # two bits for each column
    rows = repeat(0b11, x)
    for index in range(WIDTH):
        rows &= (load(evaluator.columns, index) >> (y - 1)) | (t_cells >> (2 * index))
    return rows


@step
def _shape_value(evaluator: Evaluator, holes: Vector) -> Vector:
    previous = load(evaluator.columns, 0)
    highest = lowest = load(evaluator.heights, 0)
    full = nearly_full = repeat(-1, holes)  # the rows with no empty cell so far, and with up to one
    shallow = transitions = repeat(0, holes)
    for x in range(WIDTH):
        column, height = load(evaluator.columns, x), load(evaluator.heights, x)
        highest, lowest = maximum(highest, height), minimum(lowest, height)
        nearly_full, full = (nearly_full & column) | full, full & column
        transitions += tally(column ^ previous)
        previous = column
        # The holes 5, 4, 3 and 2 rows below the height, each counted in a byte of its own.
        shallow += ((((~column << 5) >> height) & 0xF) * 0x00204081) & 0x01010101
    # Those holes fall short of the most cover by 1, 2, 3 and 4. The product adds that up.
    coveredness = holes * _MOST_COVER - (((shallow * 0x01020304) >> 24) & 0xFF)
    at_walls = 2 * _ROWS - sum_up(tally(load(evaluator.columns, 0)) + tally(previous))
    well = nearly_full >> lowest
    return (
        as_floats(holes) * evaluator.holes
        + as_floats(coveredness) * evaluator.cell_coveredness
        + as_floats(bit_length(well & ~(well + 1))) * evaluator.tetris_well_depth
        + as_floats(highest) * evaluator.height
        + as_floats(maximum(highest - 10, 0)) * evaluator.height_upper_half
        + as_floats(maximum(highest - 15, 0)) * evaluator.height_upper_quarter
        + as_floats(sum_up(transitions) + at_walls) * evaluator.row_transitions
    )
