"""What the scorer of tables holds, how a feature notes the entries that it picks, and their sum.

The work is done for a *group* of 16 moves at a time, whose heights and rows fit lanes of 16 bits.
A *lookup* is one entry for each of them. Entries are integers, so their order does not matter.
"""

import numpy as np

from tetrisai.jit.bits import clip, minimum, unsigned
from tetrisai.jit.decorators import step
from tetrisai.jit.structs import Struct, flag, integer, real, table
from tetrisai.jit.vectors import Vector, bit_length, repeat, resize, store, where
from tetrisai.kernels.layout import MAX_HEIGHT, MAX_TERMS, MAX_WIDTH, Ply

GROUP = 16
MAX_ENTRIES = 1 << 22
MAX_INPUTS, UNITS = 1 << 19, 32  # entries that may have inputs to the hidden layer, and its size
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

    has_layer = flag()
    has_inputs = table(np.int8, MAX_TERMS)  # by feature
    feed_count = integer()
    feeds = table(np.int32, MAX_LOOKUPS)  # the lookups of those features
    sums = table(np.int16, GROUP, UNITS)

    entries = table(np.int16, MAX_ENTRIES)
    inputs = table(np.int16, MAX_INPUTS, UNITS)  # by plain entry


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


@step
def add_up(scorer: Tables, ply: Ply, batch: int, first_lane: int) -> None:
    """Two lanes at a time, which is quicker than a vector gather."""
    for lane in range(0, bit_length(ply.legal[batch]), 2):
        one = other = 0
        left = (first_lane + lane) & (GROUP - 2)  # which tells LLVM that it is not negative
        for lookup in range(scorer.lookups):
            one += scorer.entries[unsigned(scorer.lookup_entries[lookup, left])]
            other += scorer.entries[unsigned(scorer.lookup_entries[lookup, left + 1])]
        ply.values[batch, lane] = one * scorer.unit
        ply.values[batch, lane + 1] = other * scorer.unit


@step
def explain(scorer: Tables, ply: Ply, batch: int, first_lane: int) -> None:
    for feature in range(MAX_TERMS):
        store(0.0, ply.terms, batch, feature)
    for lookup in range(scorer.lookups):
        for lane in range(bit_length(ply.legal[batch])):
            entry = scorer.entries[scorer.lookup_entries[lookup, first_lane + lane]]
            ply.terms[batch, scorer.lookup_features[lookup], lane] += entry * scorer.unit
