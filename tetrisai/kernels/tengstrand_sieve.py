"""The sieve of Tengstrand's evaluator.

Heights and areas depend on the columns' tops alone, and are estimated in full. Hollows are bounded:
a row with holes costs its price less a discount, and the deeper its hole, the smaller the discount
can be. No move that clears nothing makes a hole shallower.
"""

import numpy as np

from tetrisai.jit.bits import clip, first_bit, maximum, minimum, unsigned
from tetrisai.jit.decorators import align_stack, kernel, step, unroll
from tetrisai.jit.structs import Struct, flag, real, table
from tetrisai.jit.vectors import (
    Vector,
    bits_to_mask,
    join_bytes,
    lane_numbers,
    load16,
    load32,
    look_up,
    lowest,
    mask_to_bits,
    repeat,
    resize,
    store,
    total,
    where,
)
from tetrisai.kernels.drops import (
    DROPS,
    GIVES_WAY,
    WALL,
    Drops,
    Outline,
    Shapes,
    drop,
    height_after,
    list_shortlist,
    outline_of,
)
from tetrisai.kernels.layout import PIECES, USUAL_WIDTH, Ply, Rules
from tetrisai.kernels.tengstrand import CORNER

ROWS = 32
SHARES = 127  # of a row's price

# An entry has two bytes. The high one picks along the first two axes, and the low one's halves
# along the others. The first is a height, so a table is read from the floor's entries on.
ENTRY_SHAPE = (ROWS, 2, 16, 16)
_KIND = 16 * 16
_HEIGHT = 2 * _KIND
LOW, HIGH = range(2)
_HOLLOWS = USUAL_WIDTH  # the entry after those of the columns


class TengstrandSieve(Struct):
    rounding = real()  # more than single precision and the tolerance of ties come to
    dead = real()
    has_corner = flag()

    # By a column's height, whether its area is level, its top mod 16, and the distance of its sides
    column_costs = table(np.float32, ROWS * _HEIGHT)
    # By the lowest new hole, LOW or HIGH, the span of the new holes, and the rows that had none
    hollow_bounds = table(np.float32, ROWS * _HEIGHT)
    row_costs = table(np.float32, ROWS)
    discounts = table(np.int8, 16)  # by a hole's depth, the most shares that its row is let off
    surcharge = real()  # the most that negative factors add, as a part of that

    marks = table(np.int8, USUAL_WIDTH, DROPS)
    left_sides = table(np.int8, USUAL_WIDTH, DROPS)
    entries = table(np.uint16, USUAL_WIDTH + 1, DROPS)
    estimates = table(np.float32, DROPS)


@kernel
def sift(sieve: TengstrandSieve, shapes: Shapes, rules: Rules, ply: Ply) -> float:
    align_stack()
    outline = outline_of(shapes, ply)
    drops = drop(shapes, rules, ply, outline)
    judged, floor = mask_to_bits(drops.judged), unsigned(outline.floor)
    if not judged:
        return GIVES_WAY
    _find_entries(sieve, shapes, rules, ply, outline, drops)
    price, discount = _old_hollows(sieve, ply) if ply.board_holes else (0.0, 0.0)
    _add_up(sieve, floor, judged)

    is_safe = drops.bottom + floor <= load32(shapes.safe_bottom, unsigned(ply.piece))
    best = _upper_bound(sieve, floor, drops.judged & is_safe) + price + discount * sieve.surcharge
    limit = best + PIECES * ply.margin  # blocked spawns may shrink a difference that much
    if ply.ceiling < sieve.dead:
        limit = min(limit, ply.ceiling)
    limit += sieve.rounding
    rivals = judged & mask_to_bits(load32(sieve.estimates) <= limit - (price - discount))
    if limit >= sieve.dead:  # then it may pay to block a spawn
        rivals |= judged & ~mask_to_bits(is_safe)
    return list_shortlist(shapes, rules, ply, outline.floor, rivals | drops.unjudged)


@step
def _find_entries(
    sieve: TengstrandSieve, shapes: Shapes, rules: Rules, ply: Ply, outline: Outline, drops: Drops
) -> None:
    hollows = (drops.hole_span << 4) | drops.hole_rows
    store(join_bytes(hollows, drops.lowest_hole + drops.lowest_hole), sieve.entries, _HOLLOWS)
    for x in range(USUAL_WIDTH):
        store(_mark(height_after(shapes, ply, outline, drops, x), x), sieve.marks, x)
        store(_mark(repeat(WALL, hollows), -1), sieve.left_sides, x)
    wall = _mark(repeat(min(rules.height - outline.floor, WALL), hollows), USUAL_WIDTH)
    unroll(USUAL_WIDTH, _find_area, sieve, outline.floor, wall)


@step
def _mark(height: Vector, x: int) -> Vector:
    """A column's height and place in one signed byte, which compares as the scorer's marks do."""
    return (height << 4) + (USUAL_WIDTH - x - 128)


@step
def _find_area(x: int, sieve: TengstrandSieve, floor: int, wall: Vector) -> None:
    mark, left, right = load32(sieve.marks, x), load32(sieve.left_sides, x), wall
    for other in range(USUAL_WIDTH - 1, 0, -1):  # of a fixed length, so that it unrolls
        if other > x:
            higher = load32(sieve.marks, other) > mark
            right = where(higher, load32(sieve.marks, other), right)
            store(where(higher, load32(sieve.left_sides, other), mark), sieve.left_sides, other)

    distance = (left - right) & 0xF
    level = distance == left - right
    if x == 0 and sieve.has_corner:
        distance = where((distance == 3) & (load32(sieve.marks, 1) == mark - 1), CORNER, distance)
    top = (minimum(left, right) & ~0xF) + ((floor << 4) + 128)  # from the board's bottom, mod 16
    twice_height = ((mark ^ -128) >> 3) & 0x1E
    entry = join_bytes(top | distance, where(level, twice_height + 1, twice_height))
    store(entry, sieve.entries, x)


@step
def _add_up(sieve: TengstrandSieve, floor: int, lanes: int) -> None:
    start = floor * _HEIGHT
    while lanes:
        lane = unsigned(first_bit(lanes))
        lanes &= lanes - 1
        even = sieve.hollow_bounds[start + sieve.entries[_HOLLOWS, lane]]
        odd = np.float32(-0.0)  # two sums, so that one need not wait for the other
        for x in range(USUAL_WIDTH):
            even, odd = odd + sieve.column_costs[start + sieve.entries[x, lane]], even
        sieve.estimates[lane] = even + odd


@step
def _upper_bound(sieve: TengstrandSieve, floor: int, among: Vector) -> float:
    """The estimate of the likeliest of these moves, with its new hollows at their dearest."""
    estimates = where(among, load32(sieve.estimates), np.inf)
    least: float = lowest(estimates)
    lane = unsigned(first_bit(mask_to_bits(estimates == least)))
    entry = floor * _HEIGHT + sieve.entries[_HOLLOWS, lane]
    slack: float = sieve.hollow_bounds[entry + HIGH * _KIND] - sieve.hollow_bounds[entry]
    return least + slack if least < np.inf else np.inf


@step
def _old_hollows(sieve: TengstrandSieve, ply: Ply) -> tuple[float, float]:
    """The price of the rows that have holes already, and the most that they can be let off."""
    rows = lane_numbers(load32(sieve.marks))
    roof = repeat(0, rows)  # by row, the height of the highest column with an empty cell in it
    for x in range(USUAL_WIDTH):
        height = repeat(ply.board_heights[x], rows)
        roof = maximum(roof, where(bits_to_mask(~ply.board[x], rows), height, 0))
    shares = look_up(load16(sieve.discounts), clip(roof - rows, 0, 15))
    costs = load32(sieve.row_costs)
    return total(where(roof > rows, costs, 0.0)), total(resize(shares, costs) * costs) / SHARES
