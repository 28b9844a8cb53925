"""What the scorer of tables holds, and how a feature notes the entries that it picks.

The work is done for a *group* of 16 moves at a time, whose heights and rows fit lanes of 16 bits.
A *lookup* is one entry for each of them.
"""

import numpy as np

from tetrisai.jit.bits import clip, minimum, unsigned
from tetrisai.jit.decorators import step
from tetrisai.jit.structs import Struct, flag, integer, real, table
from tetrisai.jit.vectors import (
    Vector,
    repeat,
    resize,
    store,
    where,
)
from tetrisai.kernels.layout import (
    MAX_HEIGHT,
    MAX_TERMS,
    MAX_WIDTH,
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

GROUP = 16
MAX_ENTRIES = 1 << 22
MAX_LOOKUPS = 8 * (MAX_WIDTH + MAX_HEIGHT)
NOTHING = 0  # the entry for a feature that a board lacks; it stays at zero
PLAIN, FOLDED = range(2)
_ROWS = 64  # MAX_HEIGHT, rounded up to whole squares of 16 by 16 bits


class Tables(Struct):
    unit = real()  # the equity of an entry of 1
    folds = flag()  # the folded tables may stand in for the plain ones
    starts = table(np.int32, 2, MAX_TERMS)  # of each feature's table, PLAIN and FOLDED; 0 if none
    place_strides = table(np.int32, MAX_TERMS)

    heights = table(np.int16, MAX_WIDTH, GROUP)
    digits = table(np.int16, MAX_WIDTH, GROUP)
    patterns = table(np.uint16, _ROWS, GROUP)  # by row, its filled cells
    holes = table(np.uint16, _ROWS, GROUP)
    holes_above = table(np.int16, _ROWS, GROUP)  # how many higher rows have any

    lookups = integer()
    lookup_features = table(np.int8, MAX_LOOKUPS)
    lookup_entries = table(np.int32, MAX_LOOKUPS, GROUP)

    entries = table(np.int16, MAX_ENTRIES)


Sheet = tuple[Tables, int]  # the scorer, and PLAIN or FOLDED
Axis = tuple[Vector, int]  # indexes along one axis of a table, and its length


@step
def upto(quantity: Vector, greatest: int) -> Axis:
    return minimum(quantity, greatest), greatest + 1


@step
def within(quantity: Vector, reach: int) -> Axis:
    return clip(quantity, -reach, reach) + reach, 2 * reach + 1


@step
def index_of(axes: tuple[Axis, ...]) -> Vector:
    index = repeat(0, axes[0][0])
    for axis in range(len(axes)):
        index = index * axes[axis][1] + axes[axis][0]
    return resize(index, np.int32)


@step
def with_pattern(axes: tuple[Axis, ...], width: int, pattern: Vector) -> Vector:
    return (index_of(axes) << width) + resize(pattern, np.int32)


@step
def has(sheet: Sheet, feature: int) -> bool:
    return bool(sheet[0].starts[sheet[1], feature] != 0)


@step
def note(sheet: Sheet, feature: int, place: int, index: Vector, present: Vector = None) -> None:
    """Note an entry for each lane, or for those in which the feature is `present`."""
    scorer, form = sheet
    if has(sheet, feature):
        entry = index + (scorer.starts[form, feature] + place * scorer.place_strides[feature])
        if present is not None:
            entry = where(present, entry, NOTHING)
        lookup = unsigned(scorer.lookups)
        store(entry, scorer.lookup_entries, lookup)
        scorer.lookup_features[lookup] = feature
        scorer.lookups = lookup + 1
