"""Decides whether a scorer gets a sieve, and derives the sieve's tables from the scorer's own."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tetrisai.evaluators.base import Scorer
from tetrisai.jit import processor
from tetrisai.jit.structs import Struct
from tetrisai.kernels import linear, linear_sieve, tengstrand, tengstrand_sieve
from tetrisai.kernels.layout import PIECE_CELLS, PIECES, Rules, word_for

# With the 16 lanes of AVX-512, Tengstrand's sieve pays only under a ceiling.
WIDE_LANES = processor.LANES > 8

_MOST_UNITS = 32_000  # of a linear estimate, before its costs are rounded


class Sieve(NamedTuple):
    kernel: Callable[..., float]
    struct: Struct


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
    return Sieve(linear_sieve.sift, sieve)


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
    return Sieve(tengstrand_sieve.sift, sieve)


def _column_costs(scorer: tengstrand.Tengstrand, rules: Rules) -> NDArray[np.float64]:
    """The scorer's table, in the sieve's order. No area that it judges is 16 deep."""
    floor, level, short_top, distance = np.ogrid[: rules.height + 1, :2, :16, :16]
    top = np.minimum(floor + (short_top - floor) % 16, rules.height)
    area = np.ravel_multi_index((top, distance, level), tengstrand.AREA_SHAPE)
    costs: NDArray[np.float64] = scorer.column_costs[floor * tengstrand.FLOOR_STRIDE + area]
    return costs
