"""What the sieves share: all straight drops of a piece at once, in lanes of bytes.

A scorer makes every move and reads the whole of each board. A *sieve* makes none: it estimates
their values from what lies around the piece, and lists only the moves that could be the best. The
scorer then decides among those, so a sieve changes no result.

    board ──► outline ──► drops ──► estimates ──► shortlist ──► one batch, for the scorer
              tables of   32 slots  each a lower   and all moves
              16 bytes    at a time bound          that clear a row

A lane is a slot, and finds what its piece touches by looking up the outline. Heights and rows count
from the *floor*, which lies at most ten rows under the top of the stack. A sieve gives way to the
scorer if a column ends below it. Sieves serve only the usual boards.
"""

from typing import NamedTuple

import numpy as np

from tetrisai.jit.bits import any_lane, first_bit, maximum, ones, unsigned
from tetrisai.jit.decorators import step
from tetrisai.jit.structs import Struct, table
from tetrisai.jit.vectors import (
    LANES,
    Vector,
    bit_count,
    bit_length,
    bits_to_mask,
    lane_numbers,
    load16,
    load32,
    look_up,
    mask_to_bits,
    repeat,
    resize,
    store,
    union,
    where,
)
from tetrisai.kernels.layout import PIECE_CELLS, PIECES, USUAL_WIDTH, Ply, Rules
from tetrisai.kernels.moves import close_batch

GIVES_WAY = -1.0  # what a sieve returns for a board that it cannot judge; else, the moves left
DROPS = 32  # the last two slots of L, J and T cost less to score than a vector of their own
SLOTS = 2 * DROPS
RELIEF = 10  # from the floor to the top of the stack, so that a piece stays inside the tables
WALL = 15  # the column that stands for either wall, and its height
NOWHERE = -1  # a column whose every table entry is 0
LEFT, RIGHT = SIDES = range(2)
STEPS = 6  # left, right, and a turn from each rotation
HALF = USUAL_WIDTH // 2


class Shapes(Struct):
    """Each piece in each slot. Heights count from the piece's bottom."""

    # By the bits of some rows, and then by row. Both are quicker to read than to work out.
    unpacked = table(np.int16, 1 << RELIEF, 16)  # the row's bit
    zeros_below = table(np.int8, 1 << RELIEF, 16)

    tall = table(np.int8, PIECES, SLOTS)
    tallest = table(np.int64, PIECES)
    tops = table(np.int8, PIECES, USUAL_WIDTH, SLOTS)  # by the board's column; far below if none
    footprints = table(np.int32, PIECES, SLOTS, 2)  # four bits a column, for each half of the board

    # By the piece's column
    column = table(np.int8, PIECES, PIECE_CELLS, SLOTS)
    underside = table(np.int8, PIECES, PIECE_CELLS, SLOTS)
    cells = table(np.int8, PIECES, PIECE_CELLS, SLOTS)

    # By the piece's row
    completes = table(np.int8, PIECES, PIECE_CELLS, SLOTS)  # a row with this many filled cells
    lone_column = table(np.int8, PIECES, PIECE_CELLS, SLOTS)  # of its only cell, or else WALL

    # By the piece's row and side. A row of the board is read as its first or its last 8 cells.
    reads_last = table(np.int8, PIECES, len(SIDES), SLOTS)
    near_bit = table(np.int8, PIECES, PIECE_CELLS, len(SIDES), SLOTS)  # the next cell; 0 in a wall
    far_bit = table(np.int8, PIECES, PIECE_CELLS, len(SIDES), SLOTS)  # the cell beyond that
    near_column = table(np.int8, PIECES, PIECE_CELLS, len(SIDES), SLOTS)
    near_depth = table(np.int8, PIECES, PIECE_CELLS, len(SIDES), SLOTS)  # down to the piece itself

    # Under rules with a spawn
    entry_cells = table(np.int8, PIECES, PIECE_CELLS, SLOTS)  # by column, from the spawn floor up
    entry_bottom = table(np.int8, PIECES, SLOTS)  # the row in which the piece travels
    safe_bottom = table(np.int8, PIECES, SLOTS)  # the highest that blocks no piece's spawn
    steps = table(np.int64, PIECES, STEPS, 3)  # the slots that can take it; its shift up, and down


class Outline(NamedTuple):
    floor: int
    heights: Vector  # by column
    has_holes: Vector  # by column, 0 or 1
    hole_tops: Vector  # by column, the top of its highest hole; -floor if none
    rows: Vector  # by row, its filled cells, in 16 bits
    fills: Vector  # by row, their number
    sound_rows: Vector  # by row, how many of those under it have no hole


class Drops(NamedTuple):
    bottom: Vector
    top: Vector
    judged: Vector  # the legal moves that clear nothing, to which the later fields apply
    unjudged: int  # a bit for each other slot that may hold a legal move
    holes: Vector  # how many it makes
    gaps: Vector  # in how many columns
    cells_over_holes: Vector  # of the piece
    lowest_hole: Vector  # of those that it makes
    hole_span: Vector  # from there to the top of the highest; 0 without any
    hole_rows: Vector  # that had no hole before


@step
def outline_of(shapes: Shapes, ply: Ply) -> Outline:
    floor = max(ply.stack - RELIEF, 0)
    tops = bit_length(load16(ply.board))
    on_board = lane_numbers(tops) < USUAL_WIDTH
    holes = ones(tops) & ~load16(ply.board)
    hole_rows = union(holes)
    heights = where(on_board, resize(tops, np.int8) - floor, WALL)
    hole_tops = resize(bit_length(holes), np.int8) - floor

    rows = fills = repeat(0, load16(shapes.unpacked))
    for x in range(USUAL_WIDTH):
        cells = load16(shapes.unpacked, unsigned(ply.board[x] >> floor))
        rows |= cells << x
        fills += cells
    fills = resize(fills, np.int8)
    sound_rows = load16(shapes.zeros_below, unsigned(hole_rows >> floor))
    has_holes = resize(where(holes == 0, holes, 1), np.int8)
    return Outline(floor, heights, has_holes, hole_tops, rows, fills, sound_rows)


@step
def drop(shapes: Shapes, rules: Rules, ply: Ply, outline: Outline) -> Drops:
    """Drop the piece in every slot. A board that a sieve cannot judge has no judged move."""
    piece = unsigned(ply.piece)
    bottom = _bottom(shapes, piece, outline, 0)
    store(bottom, ply.drop_bottoms)
    store(_bottom(shapes, piece, outline, DROPS), ply.drop_bottoms, DROPS)
    slots = 0 if any_lane(outline.heights < 0) else ones(rules.slots[piece])
    if rules.spawns and ply.stack > rules.spawn_floor:
        slots &= _reached_slots(shapes, rules, ply, outline.floor)

    holes = gaps = cells_over_holes = hole_top = hole_drop = repeat(0, bottom)
    clears = holes != 0
    for part in range(PIECE_CELLS):
        clears |= look_up(outline.fills, bottom + part) == load32(shapes.completes, piece, part)
        x, cells = load32(shapes.column, piece, part), load32(shapes.cells, piece, part)
        height = look_up(outline.heights, x)
        underside = bottom + load32(shapes.underside, piece, part)
        has_gap = (underside > height) & (cells > 0)
        had_holes = look_up(outline.has_holes, x) > 0
        holes += where(has_gap, underside - height, 0)
        gaps = where(has_gap, gaps + 1, gaps)
        cells_over_holes += where(has_gap | had_holes, cells, 0)
        hole_top = maximum(hole_top, where(has_gap, underside, 0))
        hole_drop = maximum(hole_drop, where(has_gap, WALL - height, 0))

    # The rows of a piece's new holes always lie together.
    lowest_hole = where(gaps > 0, WALL - hole_drop, 0)
    hole_rows = look_up(outline.sound_rows, hole_top) - look_up(outline.sound_rows, lowest_hole)
    top = bottom + load32(shapes.tall, piece)
    judged = bits_to_mask(slots, top) & ~clears & (top <= rules.height - outline.floor)
    unjudged = slots & (mask_to_bits(clears) | (-1 << DROPS))
    span = hole_top - lowest_hole
    return Drops(
        bottom, top, judged, unjudged, holes, gaps, cells_over_holes, lowest_hole, span, hole_rows
    )


@step
def height_after(shapes: Shapes, ply: Ply, outline: Outline, drops: Drops, x: int) -> Vector:
    before = look_up(outline.heights, repeat(x, drops.bottom))
    return maximum(drops.bottom + load32(shapes.tops, unsigned(ply.piece), x), before)


@step
def list_shortlist(shapes: Shapes, rules: Rules, ply: Ply, floor: int, shortlist: int) -> float:
    """Make the moves of these slots, as `list_moves` would, and count them."""
    piece, count = unsigned(ply.piece), bit_count(shortlist)
    while shortlist:
        lanes = lane_numbers(ply.board)
        slots = bottom = tall = row_cells = left_half = right_half = repeat(0, lanes)
        listed = 0
        while shortlist and listed < LANES:
            slot, here = unsigned(first_bit(shortlist)), lanes == listed
            slots = where(here, slot, slots)
            bottom = where(here, ply.drop_bottoms[slot] + floor, bottom)
            tall = where(here, rules.tall[piece, slot], tall)
            row_cells = where(here, rules.row_cells[piece, slot], row_cells)
            left_half = where(here, shapes.footprints[piece, slot, LEFT], left_half)
            right_half = where(here, shapes.footprints[piece, slot, RIGHT], right_half)
            shortlist &= shortlist - 1
            listed += 1

        batch, full_rows = unsigned(ply.batches), repeat(-1, lanes)
        for x in range(USUAL_WIDTH):
            footprint = ((left_half if x < HALF else right_half) >> (4 * (x % HALF))) & 0xF
            column = ply.board[x] | (footprint << bottom)
            store(column, ply.columns, batch, x)
            full_rows &= column
        store(slots, ply.slots, batch)
        close_batch(rules, ply, batch, lanes < listed, bottom, tall, row_cells, full_rows)
    return float(count)


@step
def _bottom(shapes: Shapes, piece: int, outline: Outline, first: int) -> Vector:
    bottom = repeat(0, load32(shapes.tall, piece, first))
    for part in range(PIECE_CELLS):
        height = look_up(outline.heights, load32(shapes.column, piece, part, first))
        bottom = maximum(bottom, height - load32(shapes.underside, piece, part, first))
    return bottom


@step
def _reached_slots(shapes: Shapes, rules: Rules, ply: Ply, floor: int) -> int:
    """A bit for each slot that the piece can travel to. None if it can get under a filled cell."""
    piece = unsigned(ply.piece)
    obstacles = resize(load16(ply.board) >> rules.spawn_floor, np.int8)
    free = covered = 0
    for first in range(0, SLOTS, DROPS):
        bottom = load32(ply.drop_bottoms, first) + floor
        covered |= mask_to_bits(bottom > load32(shapes.entry_bottom, piece, first)) << first
        overlap = repeat(0, bottom)
        for part in range(PIECE_CELLS):
            column = look_up(obstacles, load32(shapes.column, piece, part, first))
            overlap |= column & load32(shapes.entry_cells, piece, part, first)
        free |= mask_to_bits(overlap == 0) << first

    reached, before = free & (1 << rules.spawn_slot[piece]), 0
    while reached != before:
        before = reached
        for number in range(STEPS):
            way = shapes.steps[piece, number]
            reached |= (((reached & way[0]) << way[1]) >> way[2]) & free
    return 0 if reached & covered else reached
