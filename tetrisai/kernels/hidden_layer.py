"""The hidden layer of tables. It sees what no sum of entries can, such as a tower beside a well.

An entry may come with an *input* for each of 32 *units*. A unit adds up the inputs of a board's
entries, as in the NNUE of shogi and chess (Nasu, 2018). Its output is 0 up to a sum of 0, grows
with the square up to the *knee*, and goes straight on from there. The outputs of the first units
are taken from the equity, and the others are added to it.
"""

import numpy as np

from tetrisai.jit.bits import clip, unsigned
from tetrisai.jit.decorators import step
from tetrisai.jit.vectors import (
    Vector,
    add_capped,
    bit_length,
    lane_numbers,
    load32,
    repeat,
    resize,
    store,
    total,
    where,
)
from tetrisai.kernels.layout import Ply
from tetrisai.kernels.table_lookups import Tables

HIDDEN_LAYER = 21  # its place among the terms, after the features
KNEE = 2048
_REWARDS = 8
_SHIFT = 12  # which makes the slope of a unit's output 1 at the knee


@step
def list_feeds(scorer: Tables) -> None:
    """Note which of the group's lookups have inputs."""
    scorer.feed_count = 0
    for lookup in range(scorer.lookups):
        scorer.feeds[unsigned(scorer.feed_count)] = lookup
        scorer.feed_count += scorer.has_inputs[unsigned(scorer.lookup_features[lookup])]


@step
def add_outputs(scorer: Tables, ply: Ply, batch: int, first_lane: int) -> None:
    for lane in range(bit_length(ply.legal[batch])):
        place, sums = unsigned(first_lane + lane), repeat(0, load32(scorer.inputs))
        for feed in range(scorer.feed_count):
            entry = scorer.lookup_entries[unsigned(scorer.feeds[feed]), place]
            sums = add_capped(sums, load32(scorer.inputs, unsigned(entry)))
        store(sums, scorer.sums, place)
        wide = resize(sums, np.int32)
        outputs = (slopes(scorer, place) * (2 * wide - clip(wide, 0, KNEE))) >> _SHIFT
        ply.terms[batch, HIDDEN_LAYER, lane] = total(outputs) * scorer.unit
        ply.values[batch, lane] += ply.terms[batch, HIDDEN_LAYER, lane]


@step
def slopes(scorer: Tables, lane: int) -> Vector:
    """Of the units' outputs by their sums, times the knee, for a lane of the last group."""
    sizes = clip(load32(scorer.sums, lane), 0, KNEE)
    return resize(where(lane_numbers(sizes) < _REWARDS, 0 - sizes, sizes), np.int32)
