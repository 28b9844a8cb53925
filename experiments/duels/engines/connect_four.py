"""The rules of Connect Four, and what its evaluator counts.

A column takes seven bits. The top one stays empty, so that no line wraps into the next column.

    5 12 19 26 33 40 47
    4 11 18 25 32 39 46
    3 10 17 24 31 38 45
    2  9 16 23 30 37 44
    1  8 15 22 29 36 43
    0  7 14 21 28 35 42
"""

from typing import NamedTuple

from experiments.duels.engines.position import count

WIDTH, HEIGHT = 7, 6
STRIDE = HEIGHT + 1
STEPS = (1, STRIDE - 1, STRIDE, STRIDE + 1)

COLUMNS = tuple(0b111111 << (STRIDE * column) for column in range(WIDTH))
BOARD = sum(COLUMNS)
BOTTOM = sum(1 << (STRIDE * column) for column in range(WIDTH))
ODD_ROWS = BOTTOM * 0b010101  # the first, third and fifth from the bottom
CENTRE = COLUMNS[3]
SEARCH_ORDER = tuple(COLUMNS[column] for column in (3, 4, 2, 5, 1, 6, 0))


class Features(NamedTuple):
    one: int  # windows of four cells that hold so many of a side's coins, and none of the other's
    two: int
    three: int
    centre: int  # coins in the middle column
    parity: int  # empty cells that would win, in the rows that fall to a side as the board fills


class ConnectFour(NamedTuple):
    mine: int
    theirs: int

    def moves(self) -> int:
        if has_four(self.theirs):
            return 0
        return ((self.mine | self.theirs) + BOTTOM) & BOARD

    def first(self, moves: int) -> int:
        for column in SEARCH_ORDER:
            if moves & column:
                return moves & column
        return 0

    def after(self, move: int) -> "ConnectFour":
        return ConnectFour(self.theirs, self.mine | move)

    def outcome(self) -> int:
        return -1 if has_four(self.theirs) else 0

    def features(self) -> Features:
        # If every move is answered in its column, the first player gets the odd rows.
        my_rows = ~ODD_ROWS if count(self.mine | self.theirs) & 1 else ODD_ROWS
        mine = side_features(self.mine, self.theirs, my_rows)
        theirs = side_features(self.theirs, self.mine, ~my_rows)
        return Features(
            mine.one - theirs.one,
            mine.two - theirs.two,
            mine.three - theirs.three,
            mine.centre - theirs.centre,
            mine.parity - theirs.parity,
        )


START = ConnectFour(0, 0)


def has_four(coins: int) -> bool:
    fours = 0
    for step in STEPS:
        pairs = coins & (coins >> step)
        fours |= pairs & (pairs >> (2 * step))
    return fours != 0


def side_features(coins: int, enemy: int, rows: int) -> Features:
    """Counts all the windows of a direction at once. A window is the bit of its lowest cell."""
    free = BOARD & ~enemy
    one = two = three = threats = 0
    for step in STEPS:
        windows = free & (free >> step) & (free >> (2 * step)) & (free >> (3 * step))
        a, b, c, d = coins, coins >> step, coins >> (2 * step), coins >> (3 * step)
        # The two low binary digits of a + b + c + d.
        units = windows & (a ^ b ^ c ^ d)
        twos = windows & ((a & b) ^ (c & d) ^ ((a ^ b) & (c ^ d)))
        threes = units & twos
        one += count(units ^ threes)
        two += count(twos ^ threes)
        three += count(threes)
        threats |= threes | (threes << step) | (threes << (2 * step)) | (threes << (3 * step))
    return Features(one, two, three, count(coins & CENTRE), count(threats & ~coins & rows))
