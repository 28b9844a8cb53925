"""Lists the moves of a piece, and makes them all, each in its own lane."""

import numpy as np

from tetrisai.jit.bits import any_lane, fall, maximum, minimum, ones, unsigned
from tetrisai.jit.decorators import step
from tetrisai.jit.vectors import (
    LANES,
    Vector,
    bit_count,
    bit_length,
    bits_to_mask,
    lane_numbers,
    load,
    lowest,
    mask_to_bits,
    repeat,
    store,
    where,
)
from tetrisai.kernels.layout import PIECE_CELLS, Ply, Rules, width_of
from tetrisai.kernels.reach import mark_reached


@step
def list_moves(rules: Rules, ply: Ply) -> None:
    """Fill the batches of a surveyed `ply`. Those of one slot are in order from the top down."""
    piece = ply.piece
    slots = rules.slots[piece]
    if rules.spawns and (ply.stack > rules.spawn_floor or (rules.sliding and ply.board_holes > 0)):
        mark_reached(rules, ply, piece)
        for first in range(0, slots, LANES):
            free = load(ply.free, first)
            resting = fall(load(ply.reached, first), free) & ~(free << 1)
            while any_lane(resting != 0):
                bottom = maximum(bit_length(resting) - 1, 0)
                add_batch(rules, ply, first, bottom, resting != 0)
                resting &= ones(bottom)
    else:  # nothing is in any piece's way, so every slot has one straight drop
        for first in range(0, slots, LANES):
            bottom = repeat(0, ply.board)
            for x in range(width_of(rules)):
                bottom = maximum(
                    bottom, ply.board_heights[x] - load(rules.underside, piece, x, first)
                )
            add_batch(rules, ply, first, bottom, lane_numbers(bottom) < slots - first)


@step
def uncleared_column(rules: Rules, ply: Ply, x: int, first_slot: int, bottom: Vector) -> Vector:
    return ply.board[x] | (load(rules.footprint, ply.piece, x, first_slot) << bottom)


@step
def copy_outcome(rules: Rules, ply: Ply, batch: int, lane: int, board: Vector) -> None:
    """Write the board that a move leaves into the array `board`."""
    for x in range(width_of(rules)):
        board[x] = ply.columns[batch, x, lane]


@step
def put_board(rules: Rules, ply: Ply, number: int, board: Vector) -> None:
    """The reverse: put any board before a scorer, as if it were the outcome of move `number`."""
    batch, lane = divmod(unsigned(number), unsigned(LANES))
    cells = 0
    for x in range(width_of(rules)):
        ply.columns[batch, x, lane] = board[x]
        cells += bit_count(board[x])
    ply.cells[batch, lane] = cells


@step
def value_at(ply: Ply, number: int) -> float:
    batch, lane = divmod(unsigned(number), unsigned(LANES))
    return float(ply.values[batch, lane])


@step
def emptied(column: Vector, mask: Vector, rules: Rules) -> Vector:
    """`where(mask, 0, column)`, which LLVM would store by an instruction that is slow on AMD."""
    sign = 8 * rules.tall.itemsize - 1  # which an upright I on the highest board reaches
    return (column & ones(sign)) >> where(mask, repeat(sign, column), 0)


@step
def least_value(ply: Ply) -> float:
    """The lowest value of a legal move."""
    least_in_lane = repeat(np.inf, ply.values)
    for batch in range(ply.batches):
        values = where(bits_to_mask(ply.legal[batch]), load(ply.values, batch), np.inf)
        least_in_lane = minimum(values, least_in_lane)
    least: float = lowest(least_in_lane)
    return least


@step
def survey(rules: Rules, ply: Ply, piece: int) -> None:
    """Measure the board, and start an empty list of the piece's moves."""
    ply.piece, ply.batches = piece, 0
    filled_rows = cells = area = 0
    for x in range(width_of(rules)):
        column = ply.board[x]
        height = bit_length(column)
        ply.board_heights[x] = height
        filled_rows |= column
        cells += bit_count(column)
        area += height
    ply.stack = bit_length(filled_rows)
    ply.board_cells = cells
    ply.board_holes = area - cells


@step
def add_batch(rules: Rules, ply: Ply, first_slot: int, bottom: Vector, possible: Vector) -> None:
    batch, full_rows = ply.batches, repeat(-1, bottom)
    for x in range(width_of(rules)):
        column = uncleared_column(rules, ply, x, first_slot, bottom)
        store(column, ply.columns, batch, x)
        full_rows &= column
    tall = load(rules.tall, ply.piece, first_slot)
    row_cells = load(rules.row_cells, ply.piece, first_slot)
    store(lane_numbers(bottom) + first_slot, ply.slots, batch)
    close_batch(rules, ply, batch, possible, bottom, tall, row_cells, full_rows)


@step
def close_batch(
    rules: Rules,
    ply: Ply,
    batch: int,
    possible: Vector,
    bottom: Vector,
    tall: Vector,
    row_cells: Vector,
    full_rows: Vector,
) -> None:
    """Finish the moves whose slots and uncleared columns are in the batch."""
    ply.batches = batch + 1
    lines = bit_count(full_rows)
    cells_cleared = _clear(rules, ply, batch, where(possible, full_rows, 0), bottom, row_cells)

    top = bottom + tall
    sticks_out = (top - lines if rules.clears_first else top) > rules.height
    if any_lane(sticks_out):  # spare the scorers boards that their tables do not cover
        for x in range(width_of(rules)):
            store(emptied(load(ply.columns, batch, x), sticks_out, rules), ply.columns, batch, x)

    ply.legal[batch] = mask_to_bits(possible & ~sticks_out)
    store(bottom, ply.bottom, batch)
    store(bottom + top - 1, ply.landing, batch)
    store(lines, ply.lines, batch)
    store(lines * cells_cleared, ply.eroded, batch)
    store(ply.board_cells + PIECE_CELLS - lines * width_of(rules), ply.cells, batch)


@step
def _clear(
    rules: Rules, ply: Ply, batch: int, full_rows: Vector, bottom: Vector, row_cells: Vector
) -> Vector:
    """Remove the full rows, the highest first, and count the piece's cells in them."""
    cells_cleared = repeat(0, bottom)
    while any_lane(full_rows != 0):
        clears = full_rows != 0
        row = maximum(bit_length(full_rows) - 1, bottom)
        cells_cleared += where(clears, (row_cells >> (4 * (row - bottom))) & 0xF, 0)
        staying = where(clears, ones(row), -1)
        for x in range(width_of(rules)):
            column = load(ply.columns, batch, x)
            store((column & staying) | ((column >> 1) & ~staying), ply.columns, batch, x)
        full_rows &= staying
    return cells_cleared
