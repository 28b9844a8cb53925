"""Slow, obvious versions of both games on grids of characters, and plain minimax."""

from experiments.duels.engines.position import legal_moves
from experiments.duels.engines.search import WIN

DIRECTIONS = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]
ENEMY = {"X": "O", "O": "X"}


def grid(rows):
    """From (row, column), counted from 0 at the top left, to a cell."""
    return {(r, c): cell for r, row in enumerate(rows) for c, cell in enumerate(row)}


def minimax(position, depth, weights):
    """The value, and the first move that has it."""
    if not position.moves():
        return position.outcome() * (WIN + depth), 0
    if depth == 0:
        return sum(w * f for w, f in zip(weights, position.features(), strict=True)), None
    values = {m: -minimax(position.after(m), depth - 1, weights)[0] for m in legal_moves(position)}
    return max(values.values()), max(values, key=values.get)


WINDOWS = [
    [(r + i * down, c + i * right) for i in range(4)]
    for r in range(6)
    for c in range(7)
    for down, right in [(0, 1), (1, 0), (1, 1), (1, -1)]
    if 0 <= r + 3 * down < 6 and 0 <= c + 3 * right < 7
]


def has_four(cells, me):
    return any(all(cells[cell] == me for cell in window) for window in WINDOWS)


def connect_four_counts(cells, me):
    open_windows = [w for w in WINDOWS if all(cells[cell] != ENEMY[me] for cell in w)]
    coins = [sum(cells[cell] == me for cell in window) for window in open_windows]
    threes = [window for window, n in zip(open_windows, coins, strict=True) if n == 3]
    winning = {cell for window in threes for cell in window if cells[cell] == "."}
    good_rows = (5, 3, 1) if me == "X" else (4, 2, 0)
    centre = sum(cells[r, 3] == me for r in range(6))
    parity = sum(r in good_rows for r, _ in winning)
    return [coins.count(1), coins.count(2), coins.count(3), centre, parity]


def caught(cells, square, me):
    found = []
    for down, right in DIRECTIONS:
        run, here = [], (square[0] + down, square[1] + right)
        while cells.get(here) in (ENEMY[me], "="):
            run.append(here)
            here = (here[0] + down, here[1] + right)
        if cells.get(here) == me:
            found += run
    return found


def plays(cells, me):
    return [square for square, cell in cells.items() if cell == "." and caught(cells, square, me)]


def ywf_actions(cells, me, changes):
    """`changes` is the number of Changes that each side has made."""

    def own(side):
        greys = [square for square, cell in cells.items() if cell == "="]
        may_change = changes[side] <= changes[ENEMY[side]]
        named = [("play", square) for square in plays(cells, side)]
        named += [("change", square) for square in greys if may_change]
        return {f"{verb} {r + 1} {c + 1}" for verb, (r, c) in named}

    if "." not in cells.values():
        return set()
    return own(me) or ({"pass"} if own(ENEMY[me]) else set())


def ywf_act(cells, me, changes, action):
    if action == "pass":
        return
    verb, row, column = action.split()
    square = (int(row) - 1, int(column) - 1)
    if verb == "change":
        changes[me] += 1
    else:
        for stone in caught(cells, square, me):
            cells[stone] = me if cells[stone] == "=" else "="
    cells[square] = me


def ywf_counts(cells, me, changes):
    def beside(square):
        around = [(square[0] + down, square[1] + right) for down, right in DIRECTIONS]
        return [other for other in around if cells.get(other) == "."]

    def rims(square):
        return sum(coordinate in (0, 8) for coordinate in square)

    stones = [square for square, cell in cells.items() if cell == me]
    risky = [stone for stone in stones if any(rims(other) == 2 for other in beside(stone))]
    return [
        len(stones),
        len(stones) if list(cells.values()).count(".") <= 20 else 0,
        len(plays(cells, me)),
        sum(bool(beside(stone)) for stone in stones),
        sum(rims(stone) == 2 for stone in stones),
        sum(rims(stone) == 1 for stone in stones),
        sum(rims(stone) == 0 for stone in risky),
        sum(rims(stone) == 1 for stone in risky),
        -changes[me],
    ]
