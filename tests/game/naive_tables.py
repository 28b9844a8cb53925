"""The features of `tables`, slowly and obviously: which entries a board looks up."""

import math
from itertools import pairwise

import numpy as np

from tests.game import naive


def clip(value, least, greatest):
    """As an index into the range from `least` to `greatest`."""
    return min(max(value, least), greatest) - least


def bits(flags):
    return sum(flag << position for position, flag in enumerate(flags))


def lookups(board, rules):
    """Yields (feature, index) for a board of the naive game."""
    width, height = len(board[0]), len(board)
    filled = [[cell == "X" for cell in row] for row in reversed(board)]  # the floor first
    heights = [max((r + 1 for r in range(height) if filled[r][x]), default=0) for x in range(width)]
    holes = [[not filled[r][x] and r < heights[x] for x in range(width)] for r in range(height)]
    yield from of_columns(heights, holes)
    yield from of_steps([right - left for left, right in pairwise(heights)], height)
    yield from of_rows(filled, holes, max(heights))
    yield "stack", (0, max(heights), sum(map(any, holes)))
    yield "fits", (0, *(min(snug_placements(heights, piece), 2) for piece in "OTSZLJ"))
    yield "losing_pieces", (0, losing_pieces(board, rules))


def of_columns(heights, holes):
    walled = [len(holes) + 2, *heights, len(holes) + 2]
    for x, top in enumerate(heights):
        yield "height", (x, top)
        edge = int(x in (0, len(heights) - 1))
        lower, higher = sorted([walled[x] - top, walled[x + 2] - top])
        if any(row[x] for row in holes):
            under_top = bits(r >= 0 and holes[r][x] for r in range(top - 7, top - 1))
            yield "column_top", (edge, under_top, clip(lower, -2, 2), clip(higher, -2, 2))


def of_steps(steps, height):
    for feature, count, reach in [
        ("step", 1, height),
        ("two_steps", 2, 8),
        ("four_steps", 4, 3),
        ("five_steps", 5, 2),
        ("six_steps", 6, 2),
    ]:
        for x in range(len(steps) - count + 1):
            yield feature, (x, *(clip(step, -reach, reach) for step in steps[x : x + count]))


def of_rows(filled, holes, stack):
    height, columns = len(filled), range(len(filled[0]))
    cover = [  # for each row, those with a filled cell over one of its holes
        {up for up in range(r, height) for x in columns if holes[r][x] and filled[up][x]}
        for r in range(height)
    ]
    shut = [[filled[r][x] or holes[r][x] for x in columns] for r in range(height)]
    for r in range(stack):
        fill, count = sum(filled[r]), sum(holes[r])
        covers = int(any(r in rows for rows in cover))
        above = sum(map(any, holes[r + 1 :]))
        open_below = shut[r - 1].count(False) if r else 0
        yield "row_fill", (r, fill, min(count, 3))
        yield "row_pattern", (0, min(count, 1), covers, bits(filled[r]))
        yield "row_openings", (0, min(count, 2), min(above, 2), bits(shut[r]))
        yield "row_pair", (0, min(open_below, 4), min(count, 1), covers, bits(shut[r]))
        if r >= height - 4:
            yield "top_rows", (height - 1 - r, bits(filled[r]))
        if count:
            holed = sum(any(holes[up]) for up in cover[r])
            yield "row_cover", (0, min(len(cover[r]), 15), min(holed, 3), fill)
        if count and not above:
            yield "first_hole", (0, clip(len(cover[r]), 1, 4), bits(holes[r]))


def snug_placements(heights, piece):
    """Those whose underside has the shape of the surface."""
    count = 0
    for shape in naive.SHAPES[piece].split():
        depths = dict(naive.cells_of(shape))  # the last cell of each column is its lowest
        for left in range(len(heights) - len(depths) + 1):
            count += len({heights[left + x] + depth for x, depth in depths.items()}) == 1
    return count


def losing_pieces(board, rules):
    if rules.name in naive.OFFSETS:
        return rules.blocked_spawns(board)
    return sum(not naive.Rules("drop").placements(board, piece) for piece in naive.PIECES)


def hidden_layer(tables, board, rules):
    sums = [0] * 32
    for feature, index in lookups(board, rules):
        if f"{feature}_inputs" in tables:
            inputs = tables[f"{feature}_inputs"][index].tolist()
            sums = np.clip(np.add(sums, inputs), -32768, 32767).tolist()
    outputs = [max(each, 0) ** 2 / 4096 if each < 2048 else each - 1024 for each in sums]
    return sum(math.floor(-each if unit < 8 else each) for unit, each in enumerate(outputs))


def terms(tables, board, rules):
    """The sum of each table's entries, and of the hidden layer's outputs."""
    sums = {name: 0 for name in tables if not name.endswith("_inputs")}
    for feature, index in lookups(board, rules):
        if feature in tables:
            sums[feature] += int(tables[feature][index])
    if len(sums) < len(tables):
        sums["hidden_layer"] = hidden_layer(tables, board, rules)
    return sums
