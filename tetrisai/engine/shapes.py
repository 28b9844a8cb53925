"""Writes the pieces of a rule set in the form that the sieves read."""

from collections import defaultdict
from functools import lru_cache

import numpy as np

from tetrisai.engine.geometry import rules_struct
from tetrisai.kernels.drops import HALF, LEFT, NOWHERE, RELIEF, RIGHT, WALL, Shapes
from tetrisai.kernels.layout import PIECES, USUAL_WIDTH, Rules
from tetrisai.rules import RuleSet

Cells = list[list[int]]  # each a column, and a row within the piece

_FAR = 64  # beyond any board, yet safe to add to a height in a byte
_LAST_CELLS_START = USUAL_WIDTH - 8


@lru_cache(maxsize=32)
def shapes_struct(rule_set: RuleSet, height: int) -> Shapes:
    rules, shapes = rules_struct(rule_set, USUAL_WIDTH, height), Shapes()
    shapes.unpacked = (np.arange(1 << RELIEF)[:, np.newaxis] >> np.arange(16)) & 1
    shapes.zeros_below[:, 1:] = np.cumsum(1 - shapes.unpacked[:, :-1], axis=1)
    shapes.tops.fill(-_FAR)
    shapes.column.fill(NOWHERE)
    shapes.completes.fill(_FAR)
    shapes.lone_column.fill(WALL)
    shapes.near_depth.fill(_FAR)
    shapes.safe_bottom.fill(_FAR)
    for piece in range(PIECES):
        shapes.tallest[piece] = rules.tall[piece].max()
        for slot in range(rules.slots[piece]):
            shapes.tall[piece, slot] = rules.tall[piece, slot]
            cells = rules.cells[piece, slot].tolist()
            _write_columns(shapes, piece, slot, cells)
            _write_rows(shapes, piece, slot, cells)
        if rules.spawns:
            _write_travel(shapes, rules, rule_set, piece)
    return shapes


def _write_columns(shapes: Shapes, piece: int, slot: int, cells: Cells) -> None:
    for part, x in enumerate(sorted({x for x, _ in cells})):
        rows = [row for column, row in cells if column == x]
        shapes.column[piece, part, slot] = x
        shapes.underside[piece, part, slot] = min(rows)
        shapes.cells[piece, part, slot] = len(rows)
        shapes.tops[piece, x, slot] = max(rows) + 1
        shapes.footprints[piece, slot, x // HALF] |= sum(1 << row for row in rows) << (
            4 * (x % HALF)
        )


def _write_rows(shapes: Shapes, piece: int, slot: int, cells: Cells) -> None:
    left_edge = min(x for x, _ in cells)
    reads_last = {LEFT: left_edge >= 2 + _LAST_CELLS_START, RIGHT: left_edge >= 1}
    for row in {row for _, row in cells}:
        run = [x for x, other in cells if other == row]
        shapes.completes[piece, row, slot] = USUAL_WIDTH - len(run)
        if len(run) == 1:
            shapes.lone_column[piece, row, slot] = run[0]
        for side, near, outwards in (LEFT, min(run) - 1, -1), (RIGHT, max(run) + 1, 1):
            place = piece, row, side, slot
            shapes.reads_last[piece, side, slot] = -reads_last[side]
            shapes.near_bit[place] = _bit(near, reads_last[side])
            shapes.far_bit[place] = _bit(near + outwards, reads_last[side])
            shapes.near_column[place] = near
            if beneath := [other for x, other in cells if x == near and other < row]:
                shapes.near_depth[place] = row - max(beneath)


def _bit(x: int, in_last_cells: bool) -> int:
    """A column's bit in a signed byte. A wall has none, and so is never found empty."""
    if x not in range(USUAL_WIDTH):
        return 0
    bit = 1 << (x - _LAST_CELLS_START * in_last_cells)
    return int.from_bytes(bytes([bit]), signed=True)


def _write_travel(shapes: Shapes, rules: Rules, rule_set: RuleSet, piece: int) -> None:
    spawn_rows: dict[int, int] = defaultdict(lambda: _FAR)  # by column, the lowest of any piece
    for other in range(PIECES):
        for x, row in rules.cells[other, rules.spawn_slot[other]].tolist():
            spawn_rows[x] = min(spawn_rows[x], rules.spawn_bottom[other] + row)

    slots_by_shift: dict[int, int] = defaultdict(int)
    for slot, (rotation, _) in enumerate(rule_set.slots(piece, USUAL_WIDTH)):
        entry_top = rules.height - rule_set.offset(piece, rotation)[1]
        bottom = shapes.entry_bottom[piece, slot] = entry_top - rules.tall[piece, slot]
        footprint = rules.footprint[piece, shapes.column[piece, :, slot], slot]
        shapes.entry_cells[piece, :, slot] = footprint << (bottom - rules.spawn_floor)
        cells = rules.cells[piece, slot].tolist()
        shapes.safe_bottom[piece, slot] = min(spawn_rows[x] - row - 1 for x, row in cells)
        for target in set(rules.steps[piece, slot].tolist()) - {slot}:
            slots_by_shift[target - slot] |= 1 << slot
    for number, (shift, slots) in enumerate(slots_by_shift.items()):
        shapes.steps[piece, number] = slots, max(shift, 0), max(-shift, 0)
