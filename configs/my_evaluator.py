"""An evaluator of your own, to copy and change: Pierre Dellacherie's six features.

It keeps to numbers, loops, NumPy arrays and plain helper functions, so numba compiles it. Any other
Python plays too, more slowly. docs/evaluators.md lists what else a function may ask for.
"""

import numpy as np
from numpy.typing import NDArray


def evaluate(
    rows: NDArray[np.int64],
    width: int,
    landing_height: float,
    lines: int,
    eroded_cells: int,
    weights: NDArray[np.float64],
) -> float:
    """The equity of the board that a move leaves: lower is better.

    `rows` are bitmasks, top row first, after full rows have gone; bit x is column x. `weights` are
    those of the config, in its order.
    """
    full = (1 << width) - 1
    walls = 1 | 1 << width + 1
    row_transitions = column_transitions = holes = wells = 0
    above = covered = 0
    for y in range(len(rows)):
        row = rows[y]
        if row == 0 and covered == 0:
            row_transitions += 2
            continue
        walled = row << 1 | walls
        row_transitions += count_bits((walled ^ walled >> 1) & (full << 1 | 1))
        column_transitions += count_bits(row ^ above)
        holes += count_bits(covered & ~row)
        wells += well_depths(rows, y, walled & walled >> 2 & ~row & full)
        above = row
        covered |= row
    column_transitions += count_bits(above ^ full)  # the floor is filled

    return float(
        weights[0] * landing_height
        + weights[1] * eroded_cells
        + weights[2] * row_transitions
        + weights[3] * column_transitions
        + weights[4] * holes
        + weights[5] * wells
    )


def well_depths(rows: NDArray[np.int64], y: int, well_cells: int) -> int:
    """For each well cell of row y, the empty cells from it downwards."""
    total = 0
    while well_cells and y < len(rows):
        well_cells &= ~rows[y]
        total += count_bits(well_cells)
        y += 1
    return total


def count_bits(bits: int) -> int:
    count = 0
    while bits:  # the compiler knows this loop, and makes one instruction of it
        bits &= bits - 1
        count += 1
    return count
