"""Finds where a piece can travel from its spawn, for all rows of a slot at once."""

from tetrisai.jit.bits import fall, ones
from tetrisai.jit.decorators import routine, step
from tetrisai.jit.vectors import LANES, Vector, load, repeat, store, where
from tetrisai.kernels.layout import PIECE_CELLS, PIECES, Ply, Rules


@routine
def mark_reached(rules: Rules, ply: Ply, piece: int) -> None:
    """Set `ply.free` and `ply.reached`: for each slot, a bit for each row of the piece's bottom."""
    for first in range(0, rules.slots[piece], LANES):
        store(0, ply.reached, first)
    for slot in range(rules.slots[piece]):
        blocked = 0
        for cell in range(PIECE_CELLS):
            blocked |= (
                ply.board[rules.cells[piece, slot, cell, 0]] >> rules.cells[piece, slot, cell, 1]
            )
        ply.free[slot] = ~blocked & ones(rules.height + 1 - rules.tall[piece, slot])

    pending = _enter(rules, ply, 0, rules.spawn_slot[piece], 1 << rules.spawn_bottom[piece])
    while pending:
        pending -= 1
        slot = ply.pending[pending]
        rows, rise = ply.reached[slot], rules.turn_rise[piece, slot]
        turned_rows = (rows << max(rise, 0)) >> max(-rise, 0)
        pending = _enter(rules, ply, pending, rules.steps[piece, slot, 2], turned_rows)
        pending = _enter(rules, ply, pending, rules.steps[piece, slot, 1], rows)
        pending = _enter(rules, ply, pending, rules.steps[piece, slot, 0], rows)


@step
def is_crowded(rules: Rules, ply: Ply) -> bool:
    """Whether a move might reach up to where pieces appear."""
    return rules.spawns and ply.stack + PIECE_CELLS > rules.spawn_floor


@step
def blocked_spawns(rules: Rules, ply: Ply, batch: int) -> Vector:
    """For each lane, how many of the seven pieces could not appear on its board."""
    count = repeat(0, ply.board)
    for piece in range(PIECES):
        slot, overlap = rules.spawn_slot[piece], repeat(0, count)
        for cell in range(PIECE_CELLS):
            x, row = rules.cells[piece, slot, cell, 0], rules.cells[piece, slot, cell, 1]
            overlap |= load(ply.columns, batch, x) & (1 << (rules.spawn_bottom[piece] + row))
        count = where(overlap != 0, count + 1, count)
    return count


@step
def _enter(rules: Rules, ply: Ply, pending: int, slot: int, rows: int) -> int:
    """Add `rows` to those reached in `slot`, and return the new number of pending slots."""
    new_rows: int = rows & ply.free[slot] & ~ply.reached[slot]
    ply.reached[slot] |= fall(new_rows, ply.free[slot]) if rules.sliding else new_rows
    ply.pending[pending] = slot
    return pending + (new_rows != 0)
