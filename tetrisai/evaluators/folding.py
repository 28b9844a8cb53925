"""Adds up tables that share quantities, so that a move needs far fewer lookups."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

Table = NDArray[np.int32]

FOLDED_FEATURES = ("three_heights", "row_counts", "row_shape", "hole_row_pattern")  # kernel's order


def fold(tables: Mapping[str, Table]) -> dict[str, Table]:
    """Tables that give every board the same sum as these, which must cover all features."""
    rest = dict(tables)
    patterns = rest.pop("row_pattern")
    folded = (
        _three_heights(rest.pop("height"), rest.pop("step"), rest.pop("two_steps")),
        _row_counts(rest.pop("row_fill"), rest.pop("row_cover")),
        _row_shape(rest.pop("row_openings"), rest.pop("row_pair"), patterns),
        patterns[:, 1],
    )
    five_steps = rest.pop("five_steps")
    rest["six_steps"] = rest["six_steps"] + five_steps[:-1, ..., np.newaxis]
    rest["six_steps"][-1] += five_steps[-1]
    return rest | dict(zip(FOLDED_FEATURES, folded, strict=True))


def _three_heights(heights: Table, steps: Table, two_steps: Table) -> Table:
    """By place, and the heights of three neighbours. The last place takes what is left over."""
    levels, reach = heights.shape[1], two_steps.shape[1] // 2
    one, two, three = np.ogrid[:levels, :levels, :levels]
    first, second = two - one, three - two
    table = two_steps[:, first.clip(-reach, reach) + reach, second.clip(-reach, reach) + reach]
    table += heights[:-2, one] + steps[:-1, first + levels - 1]
    table[-1] += heights[-2, two] + heights[-1, three] + steps[-1, second + levels - 1]
    return table


def _row_counts(fill: Table, cover: Table) -> Table:
    """By row, the rows of its cover, those with holes, its filled cells, and its holes."""
    has_holes = np.arange(fill.shape[-1]) > 0
    table: Table = fill[:, np.newaxis, np.newaxis] + cover[..., np.newaxis] * has_holes
    table[..., 0, 0] = 0  # a row above the stack
    return table


def _row_shape(openings: Table, pair: Table, patterns: Table) -> Table:
    """By the open cells below, being in a cover, the holes, the holes above, and the shut cells."""
    below, covers, holes, above = np.ogrid[:5, :2, :3, :3]
    table: Table = openings[:, holes, above] + pair[:, below, holes.clip(0, 1), covers]
    table[:, :, :, 0] += patterns[:, 0, :, np.newaxis]  # without holes, the shut cells are filled
    table[..., 0] = 0  # a row above the stack
    return table
