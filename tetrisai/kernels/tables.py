"""The scorer that sums table entries. The lanes find the entries, and scalar code adds them up.

The entries are integers, so that their sum does not depend on the order.
"""

from tetrisai.jit.bits import unsigned
from tetrisai.jit.decorators import align_stack, kernel, step
from tetrisai.jit.vectors import (
    LANES,
    bit_length,
    store,
)
from tetrisai.kernels.layout import (
    MAX_TERMS,
    Ply,
    Rules,
)
from tetrisai.kernels.moves import least_value
from tetrisai.kernels.table_features import find_entries
from tetrisai.kernels.table_lookups import (
    FOLDED,
    GROUP,
    PLAIN,
    Tables,
)


@kernel
def score(scorer: Tables, rules: Rules, ply: Ply) -> float:
    """Afterwards `lookup_entries` holds the entries of the last group."""
    align_stack()
    sheet = scorer, unsigned(FOLDED if scorer.folds and not ply.explains else PLAIN)
    for first in range(0, ply.batches, GROUP // LANES):
        batches = first, min(first + GROUP // LANES, ply.batches) - 1
        find_entries(sheet, rules, ply, batches)
        for batch in range(first, batches[1] + 1):
            first_lane = (batch - first) * LANES
            _add_up(scorer, ply, batch, first_lane)
            if ply.explains:
                _explain(scorer, ply, batch, first_lane)
    return least_value(ply)


@step
def _add_up(scorer: Tables, ply: Ply, batch: int, first_lane: int) -> None:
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
def _explain(scorer: Tables, ply: Ply, batch: int, first_lane: int) -> None:
    for feature in range(MAX_TERMS):
        store(0.0, ply.terms, batch, feature)
    for lookup in range(scorer.lookups):
        for lane in range(bit_length(ply.legal[batch])):
            entry = scorer.entries[scorer.lookup_entries[lookup, first_lane + lane]]
            ply.terms[batch, scorer.lookup_features[lookup], lane] += entry * scorer.unit
