"""Decides whether a scorer gets a sieve, and writes the tables that the sieve reads."""

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from tetrisai.engine.geometry import rules_struct
from tetrisai.evaluators.base import Scorer
from tetrisai.jit import processor
from tetrisai.jit.structs import Struct
from tetrisai.kernels import linear, linear_sieve, tengstrand, tengstrand_sieve
from tetrisai.kernels.drops import HALF, LEFT, NOWHERE, RELIEF, RIGHT, WALL, Shapes
from tetrisai.kernels.layout import PIECE_CELLS, PIECES, USUAL_WIDTH, Rules, word_for
from tetrisai.rules import RuleSet

# With the 16 lanes of AVX-512, Tengstrand's sieve pays only under a ceiling.
WIDE_LANES = processor.LANES > 8

_MOST_UNITS = 32_000  # of a linear estimate, before its costs are rounded
_FAR = 64  # beyond any board, yet safe to add to a height in a byte
_LAST_CELLS_START = USUAL_WIDTH - 8

Sieve = tuple[Callable[..., float], Struct]  # its kernel, and what that reads


def sieve_for(scorer: Scorer, rules: Rules, has_ceiling: bool) -> Sieve | None:
    """None if the processor, the game or the weights do not suit one."""
    is_usual = word_for(rules.width, rules.height) is np.int32
    if not processor.SHUFFLES_BYTES or not is_usual or rules.sliding:
        return None
    if isinstance(scorer.struct, linear.Linear):
        return _linear(scorer.struct)
    if isinstance(scorer.struct, tengstrand.Tengstrand) and (has_ceiling or not WIDE_LANES):
        return _tengstrand(scorer.struct, rules)
    return None


def _linear(scorer: linear.Linear) -> Sieve | None:
    costs = scorer.costs
    wells = costs[[linear.CUMULATIVE_WELLS, linear.CUMULATIVE_WELLS_TRIANGULAR]]
    if scorer.before_clearing or scorer.by_column or costs[linear.MAX_HEIGHT] or wells.min() < 0:
        return None

    transitions = costs[linear.COLUMN_TRANSITIONS] + costs[linear.COLUMN_TRANSITIONS_BELOW_TOP]
    by_change = {
        linear_sieve.HALF_ROWS: costs[linear.LANDING_HEIGHT] / 2,
        linear_sieve.ROW_GAPS: 2 * costs[linear.ROW_TRANSITIONS],
        linear_sieve.COLUMN_GAPS: 2 * transitions,
        linear_sieve.HOLES: costs[linear.HOLES] + costs[linear.AGGREGATE_HEIGHT],
        linear_sieve.WELLS: wells.sum(),
        linear_sieve.HOLE_DEPTH: costs[linear.HOLE_DEPTH],
        linear_sieve.HOLE_ROWS: costs[linear.ROWS_WITH_HOLES],
        linear_sieve.DIVERSITY: costs[linear.PATTERN_DIVERSITY],
        linear_sieve.BUMPINESS: costs[linear.BUMPINESS],
    }
    changes = np.array([by_change[change] for change in linear_sieve.CHANGES])
    finest = max(abs(changes) @ linear_sieve.REACH, abs(costs).max()) / _MOST_UNITS
    if finest < np.finfo(np.float64).tiny:
        return None

    # Of many units that keep the estimates in 16 bits, take the one that rounds the costs least.
    units = finest * np.linspace(1, 2, 500)[:, np.newaxis]
    errors = abs(np.rint(changes / units) * units - changes) @ linear_sieve.REACH
    sieve = linear_sieve.LinearSieve()
    sieve.unit = units[errors.argmin(), 0]
    sieve.costs = np.rint(changes / sieve.unit)
    sieve.rounding = errors.min() / sieve.unit + 1  # and the tolerance of ties is far below 1
    sieve.piece_cost = PIECE_CELLS * costs[linear.AGGREGATE_HEIGHT] / sieve.unit
    sieve.half_row_cost = changes[linear_sieve.HALF_ROWS] / sieve.unit
    sieve.triangular = costs[linear.CUMULATIVE_WELLS_TRIANGULAR] != 0
    sieve.minds_top_row = costs[linear.COLUMN_TRANSITIONS_BELOW_TOP] != 0
    sieve.triangles[1:] = np.cumsum(range(15))
    sieve.step_bits[:5] = 1 << np.arange(5)
    return linear_sieve.sift, sieve


def _tengstrand(scorer: tengstrand.Tengstrand, rules: Rules) -> Sieve | None:
    factors, prices = scorer.cover_factors[: rules.width], scorer.row_costs[: rules.height]
    columns, greatest = _column_costs(scorer, rules), abs(factors).max()
    scale = rules.width * abs(columns).max() + prices.sum() + abs(scorer.dead)
    if scorer.wall_follows_stack or not (greatest <= 1 and prices.min() >= 0 and scale < 1e30):
        return None

    sieve = tengstrand_sieve.TengstrandSieve()
    sieve.dead, sieve.has_corner = scorer.dead, scorer.has_corner
    sieve.rounding = 1e-5 * scale + 2 * PIECES * scorer.tolerance
    sieve.column_costs[: columns.size] = columns.ravel()
    sieve.row_costs[: rules.height] = prices
    # A discount is a product of as many factors as its hole is deep, which is at least 2.
    discounts = greatest ** np.arange(32)
    sieve.discounts[2:] = np.ceil(discounts[2:16] * tengstrand_sieve.SHARES)
    sieve.surcharge = max(-factors.min(), 0.0) / (greatest or 1.0)

    # Of the rows of a span, we know only how many had no hole: take the cheapest, or the dearest.
    lowest, span, row = np.ogrid[: rules.height, :16, :15]
    price, discount = scorer.row_costs[lowest + row], discounts[np.maximum(span - row, 2)]
    least = np.sort(np.where(row < span, price * (1 - discount), np.inf))
    most = -np.sort(np.where(row < span, -price * (1 + discount * sieve.surcharge), np.inf))
    bounds = sieve.hollow_bounds.reshape(tengstrand_sieve.ENTRY_SHAPE)
    bounds[: rules.height, tengstrand_sieve.LOW, :, 1:] = least.cumsum(axis=-1)
    bounds[: rules.height, tengstrand_sieve.HIGH, :, 1:] = most.cumsum(axis=-1)
    return tengstrand_sieve.sift, sieve


def _column_costs(scorer: tengstrand.Tengstrand, rules: Rules) -> NDArray[np.float64]:
    """The scorer's table, in the sieve's order. No area that it judges is 16 deep."""
    floor, level, short_top, distance = np.ogrid[: rules.height + 1, :2, :16, :16]
    top = np.minimum(floor + (short_top - floor) % 16, rules.height)
    area = np.ravel_multi_index((top, distance, level), tengstrand.AREA_SHAPE)
    costs: NDArray[np.float64] = scorer.column_costs[floor * tengstrand.FLOOR_STRIDE + area]
    return costs


# The pieces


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


def _write_columns(shapes: Shapes, piece: int, slot: int, cells: list[list[int]]) -> None:
    """A cell is a column, and a row within the piece."""
    for part, x in enumerate(sorted({x for x, _ in cells})):
        rows = [row for column, row in cells if column == x]
        shapes.column[piece, part, slot] = x
        shapes.underside[piece, part, slot] = min(rows)
        shapes.cells[piece, part, slot] = len(rows)
        shapes.tops[piece, x, slot] = max(rows) + 1
        shapes.footprints[piece, slot, x // HALF] |= sum(1 << row for row in rows) << (
            4 * (x % HALF)
        )


def _write_rows(shapes: Shapes, piece: int, slot: int, cells: list[list[int]]) -> None:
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
