"""The scorer that calls a user's own function, once for each move."""

import numpy as np

from tetrisai.jit.decorators import kernel, step
from tetrisai.jit.structs import WORD, Struct, call, flag, integer, real, table
from tetrisai.jit.vectors import LANES, lane_numbers, repeat, store, where
from tetrisai.kernels.layout import MAX_HEIGHT, Ply, Rules, width_of
from tetrisai.kernels.moves import least_value

MAX_WEIGHTS = 10_000


class Custom(Struct):
    function = integer()  # its address
    weight_count = integer()
    weights = table(np.float64, MAX_WEIGHTS)

    rows_upwards = table(WORD, MAX_HEIGHT + LANES)
    rows = table(np.int64, MAX_HEIGHT)

    # Once the function fails it is not called again, so these stay the arguments that it failed on.
    failed = flag()
    landing_height = real()
    lines = integer()
    eroded_cells = integer()


@kernel
def score(scorer: Custom, rules: Rules, ply: Ply) -> float:
    rows, weights = scorer.rows[: rules.height], scorer.weights[: scorer.weight_count]
    for batch in range(ply.batches):
        for lane in range(LANES):
            if scorer.failed or not (ply.legal[batch] >> lane) & 1:
                continue
            _write_rows(scorer, rules, ply, batch, lane)
            scorer.landing_height = (ply.path_landing + ply.landing[batch, lane]) / 2
            scorer.lines = ply.path_lines + ply.lines[batch, lane]
            scorer.eroded_cells = ply.path_eroded + ply.eroded[batch, lane]
            value = call(
                scorer.function,
                rows,
                width_of(rules),
                scorer.landing_height,
                scorer.lines,
                scorer.eroded_cells,
                weights,
            )
            ply.values[batch, lane] = value
            if not value > -np.inf:
                scorer.failed = True
                _write_rows(scorer, rules, ply, batch, lane)  # in case the function changed them
    return least_value(ply)


@step
def _write_rows(scorer: Custom, rules: Rules, ply: Ply, batch: int, lane: int) -> None:
    """Turn a board's columns into rows, top first. Here the lanes are its rows."""
    for first in range(0, rules.height, LANES):
        row_bits = 1 << (lane_numbers(ply.board) + first)
        rows = repeat(0, row_bits)
        for x in range(width_of(rules)):
            rows = where((ply.columns[batch, x, lane] & row_bits) != 0, rows | (1 << x), rows)
        store(rows, scorer.rows_upwards, first)
    for y in range(rules.height):
        scorer.rows[y] = scorer.rows_upwards[rules.height - 1 - y]
