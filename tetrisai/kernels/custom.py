"""The scorer that calls a user's own function, once for each move."""

import numpy as np

from tetrisai.jit.decorators import kernel, step
from tetrisai.jit.structs import WORD, Struct, call, flag, integer, real, struct_at, table
from tetrisai.jit.vectors import LANES, bit_length, lane_numbers, repeat, store, where
from tetrisai.kernels.layout import MAX_HEIGHT, MAX_TERMS, MAX_WIDTH, Ply, Rules, width_of
from tetrisai.kernels.moves import least_value

MAX_WEIGHTS = 10_000


class Own(Struct):
    """What the scorers of a function of one move and of many have in common."""

    beats = integer()  # it comes first, so that any counter can be reached as this field
    function = integer()  # the address of code that takes this struct
    failed = flag()  # then it is not called again, so the move stays the one that it failed on
    measure = integer()  # the address of a scorer whose terms are the features, or 0
    linear = integer()  # the address of its struct
    feature_count = integer()
    feature_terms = table(np.int64, MAX_TERMS)


class Custom(Own):
    pulse = integer()  # the address of the counter that tells a watcher that we are not stuck
    in_python = flag()  # then the function sets `value`, in place of returning it
    value = real()
    sign = real()

    wants_grid = flag()
    wants_rows = flag()
    wants_heights = flag()
    rows_upwards = table(WORD, MAX_HEIGHT + LANES)

    # The move, as the function sees it
    width = integer()
    height = integer()
    landing_height = real()
    lines = integer()
    eroded_cells = integer()
    weight_count = integer()
    features = table(np.float64, MAX_TERMS)
    heights = table(np.int64, MAX_WIDTH)
    rows = table(np.int64, MAX_HEIGHT)
    grid = table(np.int64, MAX_HEIGHT * MAX_WIDTH)
    weights = table(np.float64, MAX_WEIGHTS)


@kernel
def score(scorer: Custom, rules: Rules, ply: Ply) -> float:
    measure_features(scorer, rules, ply)
    pulse = struct_at(scorer.pulse, scorer)
    for batch in range(ply.batches):
        for lane in range(LANES):
            if scorer.failed or not (ply.legal[batch] >> lane) & 1:
                continue
            _describe(scorer, rules, ply, batch, lane)
            scorer.value = np.nan
            returned = call(scorer.function, scorer)
            if not scorer.in_python:
                scorer.value = returned
            pulse.beats += 1
            ply.values[batch, lane] = scorer.sign * scorer.value
            if np.isnan(scorer.value):
                scorer.failed = True
                _describe(scorer, rules, ply, batch, lane)  # in case the function changed it
    return least_value(ply)


@step
def measure_features(scorer: Own, rules: Rules, ply: Ply) -> None:
    """Leave them in `ply.terms`."""
    if scorer.measure:
        explains, ply.explains = ply.explains, True
        call(scorer.measure, scorer.linear, rules, ply)
        ply.explains = explains


@step
def _describe(scorer: Custom, rules: Rules, ply: Ply, batch: int, lane: int) -> None:
    width = width_of(rules)
    scorer.landing_height = (ply.path_landing + ply.landing[batch, lane]) / 2
    scorer.lines = ply.path_lines + ply.lines[batch, lane]
    scorer.eroded_cells = ply.path_eroded + ply.eroded[batch, lane]
    for place in range(scorer.feature_count):
        scorer.features[place] = ply.terms[batch, scorer.feature_terms[place], lane]
    if scorer.wants_heights:
        for x in range(width):
            scorer.heights[x] = bit_length(ply.columns[batch, x, lane])
    if scorer.wants_rows or scorer.wants_grid:
        _write_rows(scorer, rules, ply, batch, lane)
    if scorer.wants_grid:
        for y in range(rules.height):
            for x in range(width):
                scorer.grid[y * width + x] = (scorer.rows[y] >> x) & 1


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
