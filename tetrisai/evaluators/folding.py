"""Adds up tables that share quantities, so that a move needs a third fewer lookups."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

Table = NDArray[np.int32]

FOLDED_FEATURES = ("three_heights", "row_fill_and_cover", "row_openings_and_pair")  # kernel's order


def fold(tables: Mapping[str, Table]) -> dict[str, Table]:
    """Tables that give every board the same sum as these, which must cover all features."""
    rest = dict(tables)
    folded = (
        _three_heights(rest.pop("height"), rest.pop("step"), rest.pop("two_steps")),
        _fill_and_cover(rest.pop("row_fill"), rest.pop("row_cover")),
        _openings_and_pair(rest.pop("row_openings"), rest.pop("row_pair")),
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


def _fill_and_cover(fill: Table, cover: Table) -> Table:
    """By row, the rows of its cover, those with holes, its filled cells, and its holes."""
    has_holes = np.arange(fill.shape[-1]) > 0
    return fill[:, np.newaxis, np.newaxis] + cover[..., np.newaxis] * has_holes


def _openings_and_pair(openings: Table, pair: Table) -> Table:
    """By the open cells below, being in a cover, the holes, the holes above, and the pattern."""
    below, covers, holes, above = np.ogrid[:5, :2, :3, :3]
    return openings[:, holes, above] + pair[:, below, holes.clip(0, 1), covers]
