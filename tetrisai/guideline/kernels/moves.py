"""Lists the placements of a piece, and makes them.

Over a low stack a piece reaches every position that has only sky above it, so those are found at
once, with a column in each lane. What is left are the few positions under overhangs. Each of them
is asked whether a slide or a turn leads to it from one that has been reached, until none does.
"""

from typing import Any

from numpy.typing import NDArray

from tetrisai.guideline.kernels.layout import (
    CELLS,
    FACINGS,
    FIELD,
    FULL,
    KICKS,
    MARGIN,
    MINI,
    NONE,
    WIDTH,
    Mover,
    T,
    encode,
    parts_of,
)
from tetrisai.jit.bits import fall, first_bit, ones, unsigned
from tetrisai.jit.decorators import kernel, routine, step
from tetrisai.jit.vectors import LANES, bit_count, load, mask_to_bits, repeat, store

Columns = NDArray[Any]

# Above a stack this low, a piece can take every facing in every column without a kick from it.
_LOW_STACK = 16
_STRIDE = 16  # the bits for each facing, in a set of columns of all four


@step
def set_board(mover: Mover, columns: Columns) -> None:
    filled_rows = 0
    for x in range(WIDTH):
        mover.board[x] = columns[x]
        filled_rows |= columns[x]
    mover.filled_rows = filled_rows


@step
def spawn_position(mover: Mover, piece: int) -> int:
    """The row in which the piece starts, as a bit. It is 0 if the piece cannot spawn."""
    x, y = mover.spawn[piece, 0], mover.spawn[piece, 1]
    blocked = 0
    for cell in range(CELLS):
        right, up = mover.cells[piece, 0, cell, 0], mover.cells[piece, 0, cell, 1]
        blocked |= mover.board[unsigned(x + right)] >> up
    free = ~blocked & (0b11 << y)
    return int(free & -free)


@routine
def add_placements(mover: Mover, piece: int, count: int) -> int:
    """List the piece's placements after the first `count`, and return the new count."""
    piece = unsigned(piece)
    _explore(mover, piece, _survey(mover, piece))
    if piece == T:
        _find_cornered(mover)
    distinct = mover.distinct[piece]
    for facing in range(distinct):
        twin = unsigned(facing + distinct if distinct < mover.facings[piece] else facing)
        shape = mover.shape[piece, facing]
        for x in range(WIDTH + 1 - mover.width[piece, facing]):
            reached = mover.reached[facing, MARGIN + x] | mover.reached[twin, MARGIN + x]
            locks = reached & ~(mover.fits[facing, MARGIN + x] << 1) & ones(FIELD)
            if piece == T:
                right, up = mover.centre[T, facing, 0], mover.centre[T, facing, 1]
                cornered = locks & (mover.cornered[unsigned(x + right)] >> up)
                if cornered:
                    count = _add_spins(mover, facing, x, cornered, count)
                    locks ^= cornered
            count = _add(mover, encode(shape, x, 0, NONE), locks, count)
    return count


@step
def _add(mover: Mover, on_floor: int, rows: int, count: int) -> int:
    while rows:
        mover.placements[unsigned(count)] = encode(on_floor, 0, first_bit(rows), NONE)
        count += 1
        rows &= rows - 1
    return count


@step
def _survey(mover: Mover, piece: int) -> int:
    """Find where the piece fits, and what it surely reaches. Return the columns with more."""
    low = mover.filled_rows < (1 << _LOW_STACK)
    unexplored = 0
    for facing in range(mover.facings[piece]):
        rows = mover.rows[piece, facing]
        for x in range(0, WIDTH, LANES):
            blocked = repeat(0, mover.board)
            for cell in range(CELLS):
                right, up = mover.cells[piece, facing, cell, 0], mover.cells[piece, facing, cell, 1]
                blocked |= load(mover.board, unsigned(x + right)) >> up
            fits = ~blocked & rows
            for distance in (1, 2, 4, 8):
                blocked |= blocked >> distance
            sky = ~blocked & (rows if low else 0)
            store(fits, mover.fits, facing, MARGIN + x)
            store(sky, mover.reached, facing, MARGIN + x)
            unexplored |= mask_to_bits(fits != sky) << (_STRIDE * facing + x)
    if not low:
        _slide_from_spawn(mover, piece)
    return unexplored


@step
def _slide_from_spawn(mover: Mover, piece: int) -> None:
    for direction in (-1, 1):
        x, rows = MARGIN + mover.spawn[piece, 0], spawn_position(mover, piece)
        while rows:
            rows = fall(rows & mover.fits[0, x], mover.fits[0, x])
            mover.reached[0, x] = rows
            x += direction


@step
def _explore(mover: Mover, piece: int, unexplored: int) -> None:
    """Add to `reached` until no step leads anywhere new."""
    waiting = unexplored
    turn = 0  # columns take turns, so that each sees all that the others have found
    while waiting:
        turn = first_bit((waiting & (-1 << turn)) or waiting)
        waiting ^= 1 << turn
        facing, x = unsigned(turn >> 4), unsigned(MARGIN + (turn & (_STRIDE - 1)))
        fits, known = mover.fits[facing, x], mover.reached[facing, x]
        entered = fits & (mover.reached[facing, unsigned(x - 1)] | mover.reached[facing, x + 1])
        reached = fall(known | entered, fits)
        if reached != fits and mover.facings[piece] > 1:
            early, last = _turned_into(mover, piece, facing, x, fits & ~reached)
            reached = fall(reached | early | last, fits)
        if reached != known:
            mover.reached[facing, x] = reached
            if reached == fits:
                unexplored ^= 1 << turn
            waiting = unexplored & ~(1 << turn)


@step
def _raised(rows: int, up: int) -> int:
    return (rows << (8 + up)) >> 8  # `up` may be negative


@step
def _turned_into(mover: Mover, piece: int, facing: int, x: int, wanted: int) -> tuple[int, int]:
    """Those of the `wanted` rows at which a turn ends: by its first four kicks, and by its last."""
    early = last = 0
    for side in range(2):
        start = unsigned((facing + 2 * side - 1) & (FACINGS - 1))
        kicks = mover.kicks[piece, facing, side]
        for kick in range(KICKS):
            source, up = x - kicks[kick, 0], kicks[kick, 1]
            rows = wanted & _raised(mover.reached[start, unsigned(source)], up)
            if rows:
                for earlier in range(kick):
                    taken = mover.fits[facing, unsigned(source + kicks[earlier, 0])]
                    rows &= ~_raised(taken, up - kicks[earlier, 1])
                if kick == KICKS - 1:
                    last |= rows
                else:
                    early |= rows
    return early, last


@step
def _corners(mover: Mover, x: int) -> tuple[int, int, int, int]:
    """The centres in column x with each diagonal cell filled, clockwise from the top left."""
    left, right = mover.board[unsigned(x - 1)] if x else -1, mover.board[x + 1]
    return left >> 1, right >> 1, (right << 1) | 1, (left << 1) | 1


@step
def _find_cornered(mover: Mover) -> None:
    for x in range(WIDTH):
        a, b, c, d = _corners(mover, x)
        mover.cornered[x] = (a & b & (c | d)) | (c & d & (a | b))


@routine
def _add_spins(mover: Mover, facing: int, x: int, rows: int, count: int) -> int:
    """List a T that locks among three corners, with each spin that some last step gives it."""
    corners = _corners(mover, x + mover.centre[T, facing, 0])
    front = (corners[facing] & corners[(facing + 1) % FACINGS]) >> mover.centre[T, facing, 1]
    early, last = _turned_into(mover, T, facing, MARGIN + x, rows)
    reached = mover.reached[facing]
    unturned = reached[MARGIN + x - 1] | reached[MARGIN + x + 1] | (reached[MARGIN + x] >> 1)
    if facing == 0 and x == mover.spawn[T, 0]:
        unturned |= spawn_position(mover, T)
    shape = mover.shape[T, facing]
    count = _add(mover, encode(shape, x, 0, NONE), rows & unturned, count)
    count = _add(mover, encode(shape, x, 0, MINI), early & ~front, count)
    return _add(mover, encode(shape, x, 0, FULL), last | (early & front), count)


@step
def place(before: Columns, placement: int, after: Columns) -> int:
    """Lock a piece and clear the full rows. Return how many there were."""
    box, left, y = parts_of(placement)
    cells, full = box << (CELLS * left), -1
    for x in range(WIDTH):
        after[x] = before[x] | (((cells >> (CELLS * x)) & 0xF) << y)
        full &= after[x]
    lines = bit_count(full)
    while full:
        below = (full & -full) - 1
        for x in range(WIDTH):
            after[x] = (after[x] & below) | ((after[x] >> 1) & ~below)
        full = (full & (full - 1)) >> 1
    return int(lines)


@kernel
def count_paths(mover: Mover, queue: Columns, boards: Columns, untried: Columns) -> int:
    """Perft from `boards[0]`. For a single piece, it leaves the placements in `mover`."""
    set_board(mover, boards[0])
    count = add_placements(mover, queue[0], 0)
    if len(queue) == 1:
        return count
    for index in range(count):
        untried[0, index] = mover.placements[index]
    paths = 0
    for index in range(count):
        place(boards[0], untried[0, index], boards[1])
        paths += count_paths(mover, queue[1:], boards[1:], untried[1:])
    return paths
