"""Fits tables so that their sum, the value of a board, is the logarithm of the risk of losing.

The *backup* of a board is what its value should be, judging by the next move: the logarithm of the
mean risk over the seven pieces, each played as well as the tables know how.

Each turn of a training game does this:

1. Back up the boards that the best two or three moves leave. For speed, only the replies that a
   fixed linear score finds plausible are looked up.
2. Move those boards' entries, and their mirror images', towards the backups less the discount, by
   RMSProp. Differences between the moves weigh more than their level, since only they decide play.
3. Play the best move, and draw the next piece in proportion to its risk to the power `tilt`.
"""

import numpy as np

from tetrisai.jit.bits import first_bit, ones, unsigned
from tetrisai.jit.decorators import kernel, step
from tetrisai.jit.structs import WORD, Struct, call, integer, real, table
from tetrisai.jit.vectors import (
    LANES,
    Vector,
    bit_length,
    lane_numbers,
    load,
    mask_to_bits,
    store,
)
from tetrisai.kernels.dealer import Dealer, random_share
from tetrisai.kernels.layout import (
    MAX_BATCHES,
    MAX_WIDTH,
    PIECES,
    QUEUE_BITS,
    Ply,
    Policy,
    Rules,
    width_of,
)
from tetrisai.kernels.moves import copy_outcome, emptied, least_value, put_board
from tetrisai.kernels.search import choose, decide_on
from tetrisai.kernels.table_lookups import MAX_ENTRIES, MAX_LOOKUPS, NOTHING, Tables

GAMES = 256
RIVALS = 3  # the most moves that are backed up on one board; with their mirrors they fit 8 lanes
MARGIN = 1.0  # moves after the second are backed up only if they are this close to the best
PLAUSIBLE = 0.8  # a backup tries only the replies whose danger is this close to the least
WEIGHT, SQUARES, GRADIENT = range(3)

_ANCHORING = 0.3  # how much the level of the values matters, beside their differences
_DAMPING = np.float32(3)  # added to an entry's typical gradient, so that rare entries move slowly
_MOST_REPLIES = MAX_BATCHES * LANES // PIECES  # for each piece, so that one ply holds them all


class Training(Struct):
    rate = real()
    discount = real()  # what the value of a board lacks of its backup
    safe_discount = real()  # the same, for a board of at most `safe_cells`
    safe_cells = integer()
    tilt = real()  # pieces are drawn in proportion to their risk to this power
    mirror_below = integer()  # a stack up to this height is as risky as its mirror image

    boards = table(WORD, GAMES, MAX_WIDTH)
    pieces = table(np.int64, GAMES)
    backups = integer()
    squared_misses = real()

    outcomes = table(WORD, RIVALS, MAX_WIDTH)
    misses = table(np.float64, RIVALS)
    replies = table(np.float64, RIVALS, PIECES)  # the value of each piece's best move
    reply_ends = table(np.int64, PIECES)  # in the ply that holds their boards
    errors = table(np.float64, LANES)
    touched = table(np.int32, LANES * MAX_LOOKUPS)
    entries = table(np.float32, MAX_ENTRIES, 4)


@kernel
def learn(
    rules: Rules,
    policy: Policy,
    ply: Ply,
    scorer: Tables,
    danger: Policy,
    boards: Ply,
    dealer: Dealer,
    training: Training,
    rounds: int,
) -> None:
    """Learn from one move in each game, `rounds` times. `danger` scores the danger of a board."""
    for turn in range(rounds * GAMES):
        game = turn % GAMES
        board = training.boards[game]
        count = _take_best_moves(rules, policy, ply, training, board, training.pieces[game])
        for rival in range(count):
            _list_replies(rules, danger, ply, boards, training, training.outcomes[rival])
            call(policy.score, policy.scorer, rules, boards)
            training.misses[rival] += _back_up(boards, training, training.replies[rival])
            training.squared_misses += training.misses[rival] ** 2
        training.backups += count
        if count:
            _correct(rules, policy, boards, scorer, training, count)
        for x in range(width_of(rules)):
            board[x] = training.outcomes[0, x] if count else 0
        training.pieces[game] = _draw_piece(
            dealer, training.replies[0], training.tilt if count else 0.0
        )


@step
def _take_best_moves(
    rules: Rules, policy: Policy, ply: Ply, training: Training, board: Vector, piece: int
) -> int:
    """Keep the outcomes of the best few moves, with their values negated, and count them."""
    best = decide_on(rules, policy, ply, board, (-1 << QUEUE_BITS) | piece)
    for rival in range(RIVALS):
        least = least_value(ply)
        choose(ply, least)
        if ply.best_batch < 0 or (rival >= 2 and least > best + MARGIN):
            return rival
        ply.legal[ply.best_batch] ^= 1 << ply.best_lane
        copy_outcome(rules, ply, ply.best_batch, ply.best_lane, training.outcomes[rival])
        training.misses[rival] = -least
    return RIVALS


@step
def _list_replies(
    rules: Rules, danger: Policy, ply: Ply, boards: Ply, training: Training, board: Vector
) -> None:
    """Put each piece's plausible moves in `boards`. The danger is far quicker than the tables."""
    listed = 0
    for piece in range(PIECES):
        limit = decide_on(rules, danger, ply, board, (-1 << QUEUE_BITS) | piece) + PLAUSIBLE
        for batch in range(ply.batches):
            lanes = ply.legal[batch] & mask_to_bits(load(ply.values, batch) <= limit)
            while lanes and listed < _MOST_REPLIES * (piece + 1):
                put_board(rules, boards, listed, ply.columns[batch, :, first_bit(lanes)])
                lanes &= lanes - 1
                listed += 1
        training.reply_ends[piece] = listed
    _open(rules, boards, listed)


@step
def _open(rules: Rules, boards: Ply, listed: int) -> None:
    """Ready the first boards for a scorer. Spare lanes are emptied, as a tall board is slow."""
    boards.batches = (listed + LANES - 1) // LANES
    for batch in range(boards.batches):
        boards.legal[batch] = ones(min(listed - batch * LANES, LANES))
    batch, spare = listed // LANES, lane_numbers(boards.board) >= listed % LANES
    for x in range(width_of(rules)):
        store(emptied(load(boards.columns, batch, x), spare, rules), boards.columns, batch, x)


@step
def _back_up(boards: Ply, training: Training, replies: Vector) -> float:
    worst, start = -np.inf, 0
    for piece in range(PIECES):
        replies[piece] = 0.0  # a certain loss
        for reply in range(start, training.reply_ends[piece]):
            replies[piece] = min(replies[piece], boards.values[reply // LANES, reply % LANES])
        worst, start = max(worst, replies[piece]), training.reply_ends[piece]
    risk = 0.0
    for piece in range(PIECES):
        replies[piece] -= worst
        risk += _exp(replies[piece])
    return worst + _log(risk / PIECES)


@step
def _draw_piece(dealer: Dealer, replies: Vector, tilt: float) -> int:
    """Favour the dangerous pieces, so that the games climb to where the risk is decided."""
    total, chosen = 0.0, 0
    for piece in range(PIECES):
        chance = _exp(tilt * replies[piece])
        total += chance
        if random_share(dealer) * total < chance:
            chosen = piece
    return chosen


@step
def _correct(
    rules: Rules, policy: Policy, ply: Ply, scorer: Tables, training: Training, count: int
) -> None:
    """Move the entries of the outcomes, and of their mirror images, towards the backups."""
    mean_miss = 0.0
    for rival in range(count):
        mean_miss += training.misses[rival] / count
    filled_rows = 0
    for rival in range(count):
        put_board(rules, ply, rival, training.outcomes[rival])
        put_board(rules, ply, count + rival, training.outcomes[rival, width_of(rules) - 1 :: -1])
        training.errors[rival] = training.misses[rival] - mean_miss
        for x in range(width_of(rules)):
            filled_rows |= training.outcomes[rival, x]
    discount = (
        training.safe_discount if ply.cells[0, 0] <= training.safe_cells else training.discount
    )
    training.errors[0] += _ANCHORING * (training.misses[0] - discount)

    _open(rules, ply, 2 * count)
    ply.legal[0] = 0  # only the entries are wanted, not their sums
    call(policy.score, policy.scorer, rules, ply)
    lanes = 2 * count if bit_length(filled_rows) <= training.mirror_below else count
    touched = 0
    for lane in range(lanes):
        error = np.float32(training.errors[lane % count])
        for lookup in range(scorer.lookups):
            number = unsigned(scorer.lookup_entries[lookup, lane])
            training.touched[unsigned(touched)] = number
            touched += training.entries[number, GRADIENT] == 0  # the boards share most entries
            training.entries[number, GRADIENT] += error
    training.entries[NOTHING, GRADIENT] = 0
    for place in range(touched):
        _descend(scorer, training, unsigned(training.touched[place]))


@step
def _descend(scorer: Tables, training: Training, number: int) -> None:
    """A step of RMSProp. The caller of `learn` lets the squares fade."""
    entry = training.entries[number]
    gradient, entry[GRADIENT] = entry[GRADIENT], 0
    entry[SQUARES] += gradient * gradient
    entry[WEIGHT] += np.float32(training.rate) * gradient / (np.sqrt(entry[SQUARES]) + _DAMPING)
    scorer.entries[number] = min(max(np.rint(entry[WEIGHT] * (1 / scorer.unit)), -32767), 32767)


# The C library's exp and log may differ in their last bit between processors, and a fit would then
# drift apart. These two are each other's inverse, and good to a thousandth where it matters.
_HALVINGS = 12


@step
def _exp(x: float) -> float:
    power = 1.0 + x / (1 << _HALVINGS)
    for _ in range(_HALVINGS):
        power *= power
    return power


@step
def _log(power: float) -> float:
    for _ in range(_HALVINGS):
        power = np.sqrt(power)
    return (power - 1.0) * (1 << _HALVINGS)
