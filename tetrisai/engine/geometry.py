"""Writes rule sets and boards in the forms that the kernels read."""

from functools import lru_cache

from tetrisai.board import Board
from tetrisai.kernels.layout import MAX_HEIGHT, PIECES, Rules, word_for
from tetrisai.pieces import Cells
from tetrisai.rules import TURNINGS, RuleSet


@lru_cache(maxsize=32)
def rules_struct(rule_set: RuleSet, width: int, height: int) -> Rules:
    rules = Rules(word_for(width, height))
    rules.width, rules.height = width, height
    rules.spawns, rules.sliding = rule_set.spawns, rule_set.sliding
    rules.clears_first = rule_set.clears_first
    rules.spawn_floor = height
    rules.underside.fill(MAX_HEIGHT)
    for piece in range(PIECES):
        _write_shapes(rules, rule_set, piece)
        if rule_set.spawns:
            _write_steps(rules, rule_set, piece)
    return rules


def _write_shapes(rules: Rules, rule_set: RuleSet, piece: int) -> None:
    slots = rule_set.slots(piece, rules.width)
    rules.slots[piece] = len(slots)
    footprint, underside = rules.footprint[piece], rules.underside[piece]
    for slot, (rotation, left) in enumerate(slots):
        shape = rule_set.shapes[piece][rotation]
        cells = [(left + x, shape.height - 1 - y) for x, y in shape.cells]
        rules.cells[piece, slot] = cells
        rules.tall[piece, slot] = shape.height
        rules.row_cells[piece, slot] = sum(1 << (4 * row) for _, row in cells)
        for x, row in cells:
            footprint[x, slot] |= 1 << row
            underside[x, slot] = min(underside[x, slot], row)


def _write_steps(rules: Rules, rule_set: RuleSet, piece: int) -> None:
    shapes = rule_set.shapes[piece]
    slots = {place: slot for slot, place in enumerate(rule_set.slots(piece, rules.width))}
    shifts = [rule_set.offset(piece, rotation)[0] for rotation in range(len(shapes))]
    bottoms = [  # of each rotation, until the piece starts to fall
        rules.height - rule_set.offset(piece, rotation)[1] - shape.height
        for rotation, shape in enumerate(shapes)
    ]
    rules.spawn_floor = min(rules.spawn_floor, *bottoms)
    rules.spawn_slot[piece] = slots[0, rule_set.spawn(piece, rules.width)[0]]
    rules.spawn_bottom[piece] = bottoms[0]
    for (rotation, x), slot in slots.items():
        turned = (rotation + TURNINGS[rule_set.turning]) % len(shapes)
        turn = (turned, x + shifts[turned] - shifts[rotation])
        # A step into a wall stays where it is.
        targets = [(rotation, x - 1), (rotation, x + 1), turn]
        rules.steps[piece, slot] = [slots.get(target, slot) for target in targets]
        rules.turn_rise[piece, slot] = bottoms[turned] - bottoms[rotation] if turn in slots else 0


def placement(
    rule_set: RuleSet, board: Board, piece: int, slot: int, bottom: int
) -> tuple[int, int, int, Cells]:
    """A kernel's move as users know it: rotation, x, y and cells."""
    rotation, left = rule_set.slots(piece, board.width)[slot]
    shape = rule_set.shapes[piece][rotation]
    top = board.height - bottom - shape.height
    return rotation, left, top, tuple((left + x, top + y) for x, y in shape.cells)
