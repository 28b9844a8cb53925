"""The data that the kernels share.

A board is one word for each column, with bit r for row r, counted from the floor. A *slot* is a
rotation and a left edge of a piece. Moves are made side by side, in *batches*, one in each lane:

    board                 ply.columns[batch, x, lane], for a T
                          lane  0          1          2          ...
    r=2  - - - - -              X X X - -  - X X X -  - - X X X
    r=1  - - - - -              - X - - -  - - X - -  - - - X -
    r=0  X X - X -              X X - X -  X X - X -  X X - X -
       x=0 1 2 3 4              slot 0     slot 1     slot 2

`load(ply.columns, batch, x)` is thus column x of every board that the batch leads to, after its
full rows have gone. A scorer reads those and writes `ply.values[batch, lane]`.
"""

import numpy as np

from tetrisai.jit.decorators import step
from tetrisai.jit.structs import WORD, Struct, flag, integer, real, table
from tetrisai.jit.vectors import LANES, Vector

PIECES = 7
PIECE_CELLS = 4  # also the most that a piece is tall, and so the most that it sticks out
MAX_WIDTH = 24
MAX_HEIGHT = 60
MAX_SLOTS = 4 * MAX_WIDTH
MAX_BATCHES = MAX_SLOTS // LANES * MAX_HEIGHT // 2  # a slid piece may rest in every second row
MAX_TERMS = 64

# A queue is an integer with three bits for each piece, the next one lowest.
QUEUE_BITS = 3
UNKNOWN = 7

USUAL_WIDTH = 10


def word_for(width: int, height: int) -> type[np.signedinteger]:
    """The integer that holds a column. Every kernel is compiled in one version for each.

    Usual boards get narrow words, which need room for a piece that sticks out, a carry and the
    sign. Their version also knows the width, so that loops over the columns unroll.
    """
    return np.int32 if width == USUAL_WIDTH and height + PIECE_CELLS + 2 <= 32 else np.int64


class Rules(Struct):
    width = integer()
    height = integer()
    spawns = flag()  # pieces travel from a spawn; otherwise they drop from above everything
    sliding = flag()
    clears_first = flag()  # a piece that sticks out is saved by the rows it completes
    spawn_floor = integer()  # no piece is in a lower row before it starts to fall

    slots = table(np.int64, PIECES)
    spawn_slot = table(np.int64, PIECES)
    spawn_bottom = table(np.int64, PIECES)

    footprint = table(WORD, PIECES, MAX_WIDTH, MAX_SLOTS)  # the piece's bits in each column
    underside = table(WORD, PIECES, MAX_WIDTH, MAX_SLOTS)  # the lowest of them, or out of reach
    tall = table(WORD, PIECES, MAX_SLOTS)
    row_cells = table(WORD, PIECES, MAX_SLOTS)  # four bits for each row: the piece's cells in it

    cells = table(np.int8, PIECES, MAX_SLOTS, PIECE_CELLS, 2)  # column, and row within the piece
    steps = table(np.int8, PIECES, MAX_SLOTS, 3)  # the slots to the left, right and a turn away
    turn_rise = table(np.int8, PIECES, MAX_SLOTS)  # how far that turn lifts the piece's bottom


@step
def is_usual(rules: Rules) -> bool:
    """Known when the kernel is compiled."""
    return rules.tall.itemsize == 4


@step
def width_of(rules: Rules) -> int:
    return USUAL_WIDTH if is_usual(rules) else rules.width


@step
def copy_board(rules: Rules, board: Vector, to: Vector) -> None:
    for x in range(width_of(rules)):
        to[x] = board[x]


class Ply(Struct):
    """A board and the moves of one piece on it. Lookahead has a ply for each level."""

    deeper = integer()  # the address of the next level's ply, or 0
    explains = flag()  # scorers must score every move in full, and fill in `terms`

    # What a sieve must leave, besides the best move
    valued = flag()  # the move is scored even if it has no rival
    margin = real()  # so is every move that is this close to the best
    ceiling = real()  # but no move need be whose value is higher than this
    standing = real()  # under a ceiling, the value of the board as it is

    board = table(WORD, MAX_WIDTH)
    board_heights = table(WORD, MAX_WIDTH)
    stack = integer()
    board_cells = integer()
    board_holes = integer()

    # What the moves that led here add to the move features
    path_landing = integer()  # in half rows
    path_lines = integer()
    path_eroded = integer()

    free = table(WORD, MAX_SLOTS)  # for each slot, the rows that the piece's bottom fits in
    reached = table(WORD, MAX_SLOTS)
    pending = table(np.int8, MAX_SLOTS * MAX_HEIGHT)

    drop_bottoms = table(np.int8, MAX_SLOTS)  # a sieve's

    piece = integer()
    batches = integer()
    legal = table(np.int64, MAX_BATCHES)  # a bit for each lane
    slots = table(WORD, MAX_BATCHES, LANES)  # consecutive, unless a sieve has picked them
    bottom = table(WORD, MAX_BATCHES, LANES)
    landing = table(WORD, MAX_BATCHES, LANES)  # in half rows
    lines = table(WORD, MAX_BATCHES, LANES)
    eroded = table(WORD, MAX_BATCHES, LANES)
    cells = table(WORD, MAX_BATCHES, LANES)
    columns = table(WORD, MAX_BATCHES, MAX_WIDTH, LANES)

    values = table(np.float64, MAX_BATCHES, LANES)
    survivals = table(np.float64, MAX_BATCHES, LANES)  # of the futures that lookahead tried
    terms = table(np.float64, MAX_BATCHES, MAX_TERMS, LANES)

    best_batch = integer()  # -1 if there is no legal move
    best_lane = integer()
    best_survivals = real()


class Policy(Struct):
    """How moves are chosen."""

    decide = integer()  # the address of `search.decide`
    score = integer()  # the address of `score(scorer, rules, ply)`, which returns the least value
    scorer = integer()  # the address of its struct
    sift = integer()  # the address of `sift(sieve, shapes, rules, ply)`, or 0; see `drops.py`
    sieve = integer()
    shapes = integer()
    tolerance = real()
    has_dead = flag()
    dead = real()  # the value of having no move
