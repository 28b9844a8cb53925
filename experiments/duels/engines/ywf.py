"""The rules of YWF, and what its evaluator counts.

A row takes ten bits. The last one stays empty, so that no line wraps into the next row.

     0  1  2 ...  8
    10 11 12 ... 18
    ...
    80 81 82 ... 88

A move is the bit of its square: a Play if that is empty, a Change if it is grey. Bit 90 is Pass.

The game is yamaimo's, and we had only a summary of its outline. These rules are inferred: a Play
must bracket something, as in Othello; a bracket may mix grey stones and the opponent's; shifted
stones bracket nothing; any grey stone may be Changed, and nothing else shifts; a Change moves the
token one place towards the opponent; and the game ends when the board is full.
"""

from collections.abc import Iterable
from typing import NamedTuple

from experiments.duels.engines.position import Wide, count

SIZE = 9
STRIDE = SIZE + 1
STEPS = (1, STRIDE - 1, STRIDE, STRIDE + 1)
LATE = 20  # the game is late when at most this many squares are empty


def square(row: int, column: int) -> int:
    """Rows and columns are numbered from 1, as the game's author numbers them."""
    return 1 << (STRIDE * (row - 1) + column - 1)


def _crossings(rows: Iterable[int], columns: Iterable[int]) -> Wide:
    return Wide(sum(square(row, column) for column in columns for row in rows))


NOTHING = Wide(0)
PASS = Wide(1 << (STRIDE * SIZE))
BOARD = _crossings(range(1, 10), range(1, 10))
CORNERS = _crossings((1, 9), (1, 9))
INSIDE = _crossings(range(2, 9), range(2, 9))
EDGES = Wide(BOARD ^ INSIDE ^ CORNERS)


class Features(NamedTuple):
    stones: int
    late_stones: int  # stones again, once the game is late
    mobility: int  # squares where a side could Play
    frontier: int  # stones next to an empty square
    corners: int
    edges: int  # stones on the rim, but not in a corner
    x_squares: int  # stones diagonally next to an empty corner
    c_squares: int  # stones on the rim next to an empty corner
    token: int


class Ywf(NamedTuple):
    mine: int
    theirs: int
    grey: int
    token: int  # 1 on the mover's side, 0 in the centre, -1 on the opponent's side

    def moves(self) -> int:
        empty = self.empty()
        if not empty:
            return NOTHING
        moves = plays(self.mine, self.theirs | self.grey, empty)
        if self.token >= 0:
            moves |= self.grey
        if moves:
            return moves
        # A mover with grey stones left lacks the token, so the opponent can Change one.
        return PASS if self.grey or plays(self.theirs, self.mine, empty) else NOTHING

    def first(self, moves: int) -> int:
        plays = moves & ~self.grey
        best = moves & CORNERS or plays & EDGES or plays or moves
        return best & -best

    def after(self, move: int) -> "Ywf":
        if move & PASS:
            return Ywf(self.theirs, self.mine, self.grey, -self.token)
        if move & self.grey:
            return Ywf(self.theirs, self.mine | move, self.grey ^ move, 1 - self.token)
        caught = bracketed(move, self.mine, self.theirs | self.grey)
        # A caught stone of the opponent turns grey, and a grey one becomes the mover's.
        mine = self.mine | move | (caught & self.grey)
        return Ywf(self.theirs & ~caught, mine, self.grey ^ caught, -self.token)

    def outcome(self) -> int:
        lead = count(self.mine) - count(self.theirs)
        if lead == 0:
            return self.token  # it lies with whoever has made fewer Changes
        return 1 if lead > 0 else -1

    def features(self) -> Features:
        empty = self.empty()
        my_plays = plays(self.mine, self.theirs | self.grey, empty)
        their_plays = plays(self.theirs, self.mine | self.grey, empty)
        risky = neighbours(empty & CORNERS)
        stones = self.lead(BOARD)
        return Features(
            stones,
            stones if count(empty) <= LATE else 0,
            count(my_plays) - count(their_plays),
            self.lead(neighbours(empty)),
            self.lead(CORNERS),
            self.lead(EDGES),
            self.lead(risky & INSIDE),
            self.lead(risky & EDGES),
            self.token,
        )

    def empty(self) -> int:
        return BOARD ^ (self.mine | self.theirs | self.grey)

    def lead(self, squares: int) -> int:
        return count(self.mine & squares) - count(self.theirs & squares)


START = Ywf(
    mine=square(4, 5) | square(5, 6) | square(6, 4),
    theirs=square(4, 6) | square(5, 4) | square(6, 5),
    grey=square(4, 4) | square(5, 5) | square(6, 6),
    token=0,
)


def runs(starts: int, stones: int, step: int) -> tuple[int, int]:
    """The unbroken runs of `stones` that lead away from `starts`, up the bits and down them.

    Each line doubles the reach (a Kogge-Stone fill), to the seven stones that a row can bracket.
    """
    pairs = stones & (stones << step)
    fours = pairs & (pairs << (2 * step))
    up = stones & (starts << step)
    up |= stones & (up << step)
    up |= pairs & (up << (2 * step))
    up |= fours & (up << (4 * step))
    down = stones & (starts >> step)
    down |= stones & (down >> step)
    down |= (pairs >> step) & (down >> (2 * step))
    down |= (fours >> (3 * step)) & (down >> (4 * step))
    return up, down


def plays(mine: int, others: int, empty: int) -> int:
    """The empty squares from which a stone would bracket some of `others`."""
    ends: int = NOTHING
    for step in STEPS:
        up, down = runs(mine, others, step)
        ends |= (up << step) | (down >> step)
    return ends & empty


def bracketed(move: int, mine: int, others: int) -> int:
    """Those of `others` that lie between a new stone and the nearest of `mine`."""
    caught: int = NOTHING
    for step in STEPS:
        up, down = runs(move, others, step)
        if (up << step) & mine:
            caught |= up
        if (down >> step) & mine:
            caught |= down
    return caught


def neighbours(squares: int) -> int:
    """`squares` and all that touch them, with some stray bits off the board."""
    row = squares | (squares << 1) | (squares >> 1)
    return row | (row << STRIDE) | (row >> STRIDE)
