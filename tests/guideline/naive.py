"""The guideline game, its evaluator and its search, written to be obvious.

A board is a set of filled (x, y). The kicks come from the offsets that SRS is also defined by, so
they check the product's tables too.
"""

from collections import Counter

PIECES = "IOTLJSZ"
NORTH = {
    "I": [(-1, 0), (0, 0), (1, 0), (2, 0)],
    "O": [(0, 0), (1, 0), (0, 1), (1, 1)],
    "T": [(-1, 0), (0, 0), (1, 0), (0, 1)],
    "L": [(-1, 0), (0, 0), (1, 0), (1, 1)],
    "J": [(-1, 0), (0, 0), (1, 0), (-1, 1)],
    "S": [(-1, 0), (0, 0), (0, 1), (1, 1)],
    "Z": [(-1, 1), (0, 1), (0, 0), (1, 0)],
}
OFFSETS = [
    [(0, 0)] * 5,
    [(0, 0), (1, 0), (1, -1), (0, 2), (1, 2)],
    [(0, 0)] * 5,
    [(0, 0), (-1, 0), (-1, -1), (0, 2), (-1, 2)],
]
I_OFFSETS = [
    [(0, 0), (-1, 0), (2, 0), (-1, 0), (2, 0)],
    [(-1, 0), (0, 0), (0, 0), (0, 1), (0, -2)],
    [(-1, 1), (1, 1), (-2, 1), (1, 0), (-2, 0)],
    [(0, 1), (0, 1), (0, 1), (0, -1), (0, 2)],
]


def turned(cells, times):
    return turned([(b, -a) for a, b in cells], times - 1) if times else cells


SHAPES = {(piece, facing): turned(NORTH[piece], facing) for piece in PIECES for facing in range(4)}


def cells_of(piece, facing, x, y):
    return [(x + a, y + b) for a, b in SHAPES[piece, facing]]


def filled(board, x, y):
    return not (0 <= x < 10 and 0 <= y < 40) or (x, y) in board


def fits(board, piece, *position):
    return not any(filled(board, *cell) for cell in cells_of(piece, *position))


def spawn(board, piece):
    return next(((0, 4, y) for y in (19, 20) if fits(board, piece, 0, 4, y)), None)


def spin_after_turn(board, facing, x, y, kick):
    corners = [
        filled(board, x + a, y + b) for a, b in turned([(-1, 1), (1, 1), (1, -1), (-1, -1)], facing)
    ]
    if sum(corners) < 3:
        return "none"
    return "full" if all(corners[:2]) or kick == 4 else "mini"


def steps(board, piece, facing, x, y):
    for position in (facing, x - 1, y), (facing, x + 1, y), (facing, x, y - 1):
        if fits(board, piece, *position):
            yield position, "none"
    offsets = I_OFFSETS if piece == "I" else OFFSETS
    for new in () if piece == "O" else ((facing + 1) % 4, (facing - 1) % 4):
        for kick, ((a, b), (c, d)) in enumerate(zip(offsets[facing], offsets[new], strict=True)):
            position = new, x + a - c, y + b - d
            if fits(board, piece, *position):
                yield position, spin_after_turn(board, *position, kick) if piece == "T" else "none"
                break


def placements(board, piece):
    """A set of (cells, spin)."""
    if not (start := spawn(board, piece)):
        return set()
    spins, waiting = {start: {"none"}}, [start]
    while waiting:
        for position, spin in steps(board, piece, *waiting.pop()):
            if position not in spins:
                waiting.append(position)
            spins.setdefault(position, set()).add(spin)
    return {
        (tuple(sorted(cells)), spin)
        for (facing, x, y), found in spins.items()
        for cells in [cells_of(piece, facing, x, y)]
        if not fits(board, piece, facing, x, y - 1) and min(row for _, row in cells) < 20
        for spin in found
    }


def lock(board, cells):
    """The board afterwards, and the number of rows cleared."""
    board = board | set(cells)
    full = [y for y, count in Counter(y for _, y in board).items() if count == 10]
    return frozenset((x, y - sum(row < y for row in full)) for x, y in board if y not in full), len(
        full
    )


def heights(board):
    return [max((y + 1 for column, y in board if column == x), default=0) for x in range(10)]


def t_slot(board):
    h = heights(board)
    for side in (-1, 1):
        for x in range(1, 9):
            y = h[x + side]
            if y > h[x] and [(x - side, y + up) in board for up in (-1, 0, 1)] == [
                True,
                False,
                True,
            ]:
                return x, y
    return None


def reward_features(piece, spin, lines, board_after, combo_after, flag_before):
    features = Counter(wasted_t=int(piece == "T" and not (spin == "full" and lines >= 2)))
    if not board_after:
        features["perfect_clear"] = 1
        return features
    kind = {"none": "normal_clears", "mini": "mini_spin_clears", "full": "spin_clears"}[spin]
    features[f"{kind}_{lines}"] = 1
    features["back_to_back_clear"] = int(
        flag_before and lines > 0 and (lines == 4 or spin != "none")
    )
    features["combo_attack"] = max(combo_after - 1, 0) // 2
    return features


def value_features(board, flag, bag, held):
    features = Counter(has_back_to_back=int(flag))
    for _ in range(("T" in bag) + (held == "T") + (len(bag) <= 3)):
        if slot := t_slot(board):
            cut, lines = lock(board, cells_of("T", 2, *slot))
            features[f"tslot_{lines}"] += 1
            board = cut if lines >= 2 else board
    h = heights(board)
    holes = [(x, y) for x in range(10) for y in range(h[x]) if (x, y) not in board]
    well, depth = h.index(min(h)), 0
    while all((x, h[well] + depth) in board for x in range(10) if x != well):
        depth += 1
    features.update(
        holes=len(holes),
        cell_coveredness=sum(min(h[x] - y, 6) for x, y in holes),
        tetris_well_depth=depth,
        height=max(h),
        height_upper_half=max(max(h) - 10, 0),
        height_upper_quarter=max(max(h) - 15, 0),
        row_transitions=sum(
            filled(board, x, y) != filled(board, x + 1, y) for x in range(-1, 10) for y in range(40)
        ),
    )
    return features


def board_of(state):
    return frozenset((x, y) for x in range(10) for y in range(40) if (state.columns[x] >> y) & 1)


def features_of(state, move, hold=True):
    """Of the move's reward, and of the value after it. An empty hold counts the next piece."""
    after, board = move.state, board_of(move.state)
    bag, held = after.bag, after.held if hold else None
    if hold and not held and after.queue:
        held = after.queue[0]
        bag = bag.replace(held, "") or PIECES
    reward = reward_features(
        move.piece, move.spin, move.lines, board, after.combo, state.back_to_back
    )
    return reward, value_features(board, after.back_to_back, bag, held)


def beam_search(state, weights, width, hold):
    """The score of the best of the longest paths, and its first move."""

    def worth(features):
        return sum(weights[name] * count for name, count in features.items())

    beam = [(0.0, 0.0, state, None)]
    for _ in range(len(state.queue) - (hold and not state.held)):
        children = {}
        for _, earned, parent, first in beam:
            for move in parent.moves(hold):
                reward, value = features_of(parent, move, hold)
                total, after = earned + worth(reward), move.state
                spare = hold and (after.held or after.queue[0])
                key = after.columns, after.combo, after.back_to_back, spare
                if key not in children or total + worth(value) > children[key][0]:
                    children[key] = total + worth(value), total, after, first or move
        if not children:
            break
        beam = sorted(children.values(), key=lambda child: -child[0])[:width]
    return beam[0][0], beam[0][3]
