"""The evaluators of the naive game. Each gives the equity of a path of placements."""

import math
from collections import defaultdict
from itertools import pairwise


def numbered(table, entries, first=1):
    return {f"{table}_{index}": entry for index, entry in enumerate(entries, first)}


SHARED = {"altitude": 1, "dead_factor": 1.21}
TENGSTRAND_2011 = SHARED | {
    **numbered("height", [7, 7, 2.5, 2.2, 1.8, 1.3, 1, 0.9, 0.7, 0.6, 0.5], first=0),
    **numbered("height", [0.4, 0.3, 0.25, 0.2, 0.15, 0.1], first=11),
    **numbered("hollow", [0.553, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1]),
    **numbered("area_width", [4.25, 2.39, 3.1, 2.21, 2.05, 1.87, 1.52, 1.34, 1.18]),
    **numbered("area_height", [0.5, 1.19, 2.3, 3.1, 4.6]),
    **numbered("level_height", [0.42, 1.05, 2.2, 3.1]),
    "height_decay": 1,
    "hollow_decay": 0,
    "area_height_step": 1,
}
TENGSTRAND_12 = SHARED | {
    **numbered("height", [7, 2.5], first=0),
    **numbered("hollow", [0.46, 0.51]),
    **numbered("area_width", [4.978, 2.38, 3.01, 2.21, 2.05, 1.87, 1.52, 1.34, 1.18]),
    **numbered("area_height", [0.5, 1.19, 2.35, 3.1, 4.6]),
    **numbered("level_height", [0.42, 1.05, 2.22, 3.06]),
    "height_decay": 0.81,
    "hollow_decay": 0.85,
    "area_height_step": 1.1,
}
TENGSTRAND_13 = TENGSTRAND_12 | {"hollow_3": 0.5, "hollow_4": 0.4}
TENGSTRAND = {
    "tengstrand-2011": TENGSTRAND_2011,
    "tengstrand-1.2": TENGSTRAND_12,
    "tengstrand-1.3": TENGSTRAND_13,
    "tengstrand-1.4.1": TENGSTRAND_13 | {"area_width_corner": 2.8, "altitude": 1.4},
}

PUBLISHED = """
    feature                       dellacherie  bcts       dt10   dt20   el-tetris           lee
    landing_height                -1           -12.629    -2.18  -2.68  -4.500158825082766  .
    eroded_cells                  1            6.601974   2.42   1.38   .                   .
    lines                         .            .          .      .      3.4181268101392694  0.760666
    row_transitions               -1           -9.215815  -2.17  -2.41  -3.2178882868487753 .
    column_transitions            -1           -19.77356  -3.31  -6.32  .                   .
    column_transitions_below_top  .            .          .      .      -9.348695305445199  .
    holes                         -4           -13.08335  0.95   2.03   -7.899265427351652  -0.35663
    cumulative_wells              -1           -10.48747  .      .      -3.3855972247263626 .
    cumulative_wells_triangular   .            .          -2.22  -2.71  .                   .
    hole_depth                    .            -1.611863  -0.81  -0.43  .                   .
    rows_with_holes               .            -24.04087  -9.65  -9.48  .                   .
    pattern_diversity             .            .          1.27   0.89   .                   .
    aggregate_height              .            .          .      .      .                  -0.510066
    bumpiness                     .            .          .      .      .                  -0.184483
"""
_HEADER, *_ROWS = (line.split() for line in PUBLISHED.strip().splitlines())
LINEAR = {
    preset: {row[0]: float(row[column]) for row in _ROWS if row[column] != "."}
    for column, preset in enumerate(_HEADER[1:], 1)
} | {"linear": {}}
MOVE_FEATURES = ("landing_height", "lines", "eroded_cells")


def evaluator(preset, weights, before_clearing):
    if preset in TENGSTRAND:
        return Tengstrand(TENGSTRAND[preset] | weights, from_2011=preset == "tengstrand-2011")
    before_clearing = preset == "lee" if before_clearing is None else before_clearing
    return Linear(LINEAR[preset] | weights, before_clearing)


def columns_of(board):
    return ["".join(column) for column in zip(*board, strict=True)]


def tops_of(board):
    return [(column + "X").index("X") for column in columns_of(board)]


class Tengstrand:
    tolerance = 1e-9

    def __init__(self, weights, from_2011):
        self.from_2011 = from_2011
        self.weights = w = dict(weights)
        width_step = w["area_width_9"] - w["area_width_8"]
        for n in range(2, 61):
            w.setdefault(f"height_{n}", w[f"height_{n - 1}"] * w["height_decay"])
            w.setdefault(f"hollow_{n}", w[f"hollow_{n - 1}"] * w["hollow_decay"])
            w.setdefault(f"area_width_{n}", max(0, w[f"area_width_{n - 1}"] + width_step))
            w.setdefault(f"area_height_{n}", w[f"area_height_{n - 1}"] + w["area_height_step"])
            w.setdefault(f"level_height_{n}", w[f"area_height_{n}"])

    def dead(self, board):
        return len(board[0]) * (len(board) - 1) * self.weights["dead_factor"]

    def equity(self, path, rules):
        board = path[-1].board
        top = tops_of(board)
        equity = self.heights(top) + self.hollows(board, top) + self.areas(top)
        blocked = 0 if self.from_2011 else rules.blocked_spawns(board)
        return ((7 - blocked) * equity + blocked * self.dead(board)) / 7 if blocked else equity

    def g(self, y):
        return self.weights["altitude"] - y * (self.weights["altitude"] - 1) / 20

    def heights(self, top):
        return sum(self.weights[f"height_{y}"] for y in top)

    def hollows(self, board, top):
        total, factors = 0, [self.weights.get(f"hollow_{row.count('-')}") for row in board]
        for y in range(min(top), len(board)):
            covers = [top[x] for x, cell in enumerate(board[y]) if cell == "-" and top[x] < y]
            if covers:
                product = math.prod(factors[min(covers) : y + 1])
                total += (1 - product) * len(top) * self.g(y)
        return total

    def areas(self, top):
        width = len(top)
        rows_of_run = defaultdict(list)
        for y in range(min(top), max(top)):
            bounds = [-1, *(x for x in range(width) if top[x] <= y), width]
            for left, right in pairwise(bounds):
                if left + 1 < right:
                    rows_of_run[left + 1, right].append(y)
        with_right_wall = [*top, min(top) if self.from_2011 else 0]
        total = 0
        for (a, b), rows in rows_of_run.items():
            level = a > 0 and top[a - 1] == rows[0] == with_right_wall[b]
            by_height = self.weights[f"{'level' if level else 'area'}_height_{len(rows)}"]
            by_width = self.weights[f"area_width_{b - a}"]
            if (a, b) == (0, 2) and top[0] == top[1]:
                by_width = self.weights.get("area_width_corner", by_width)
            total += by_width * by_height * self.g(rows[0])
        return total


class Linear:
    def __init__(self, weights, before_clearing):
        self.weights = weights
        self.before_clearing = before_clearing
        self.tolerance = 1e-9 * max(map(abs, weights.values()), default=0)

    def dead(self, board):
        return None

    def equity(self, path, rules):
        last = path[-1]
        board = last.uncleared if self.before_clearing else last.board
        features = board_features(board, len(last.board))
        features |= {name: sum(getattr(move, name) for move in path) for name in MOVE_FEATURES}
        return -sum(weight * features[name] for name, weight in self.weights.items())


def changes(cells):
    return cells.count("X-") + cells.count("-X")


def board_features(board, height):
    """The features of a board `height` rows high. Any rows beyond those stick out at the top."""
    above = len(board) - height
    columns = columns_of(board)
    stacks = [column.lstrip("-") for column in columns]
    heights = [len(stack) for stack in stacks]
    steps = [right - left for left, right in pairwise(heights)]
    holes = [r for stack in stacks for r, cell in enumerate(reversed(stack)) if cell == "-"]
    wells = well_depths(board, columns)
    return {
        "row_transitions": sum(changes(f"X{row}X") for row in board) - 2 * above,
        "column_transitions": sum(changes(f"-{column}X") for column in columns),
        "column_transitions_below_top": sum(changes(f"{column[above:]}X") for column in columns),
        "holes": len(holes),
        "cumulative_wells": sum(sum(depths) for depths in wells),
        "cumulative_wells_triangular": sum(depths[0] * (depths[0] + 1) // 2 for depths in wells),
        "hole_depth": sum(stack.rstrip("X").count("X") for stack in stacks),
        "rows_with_holes": len(set(holes)),
        "pattern_diversity": len({step for step in steps if abs(step) <= 2}),
        "aggregate_height": sum(heights),
        "bumpiness": sum(map(abs, steps)),
        "max_height": max(heights),
        **numbered("column_height", heights, first=0),
        **numbered("height_difference", map(abs, steps), first=0),
    }


def well_depths(board, columns):
    """For each vertical run of empty cells that has well cells, their depths, highest first."""
    runs = defaultdict(list)
    for y, row in enumerate(board):
        if "X-X" in (walled := f"X{row}X"):
            for x, column in enumerate(columns):
                if walled[x : x + 3] == "X-X":
                    bottom = (column + "X").index("X", y)
                    runs[x, bottom].append(bottom - y)
    return list(runs.values())
