"""Fits tables so that their sum, the value of a board, is the logarithm of the risk of losing.

The *backup* of a board is what its value should be, judging by the next move: the logarithm of the
mean risk over the seven pieces, each played as well as the tables know how.
"""

import numpy as np

from tetrisai.kernels.bits import first_bit, ones, unsigned
from tetrisai.kernels.dealer import Dealer, random_share
from tetrisai.kernels.jit import kernel, step
from tetrisai.kernels.layout import (
    MAX_BATCHES,
    MAX_WIDTH,
    PIECES,
    QUEUE_BITS,
    Mind,
    Ply,
    Rules,
    width_of,
)
from tetrisai.kernels.moves import copy_outcome, least_value, show_board
from tetrisai.kernels.search import choose
from tetrisai.kernels.structs import WORD, Struct, call, integer, real, table
from tetrisai.kernels.tables import MAX_ENTRIES, NOTHING, Tables
from tetrisai.kernels.vectors import (
    LANES,
    Vector,
    bit_length,
    bits_to_mask,
    load,
    mask_to_bits,
    store,
    where,
)

GAMES = 256
RIVALS = 3  # the most moves that are backed up on one board; with their mirrors they fit 8 lanes
MARGIN = 1.0  # moves after the second are backed up only if they are this close to the best
SIEVE = 0.8  # a backup tries only the replies whose danger is this close to the least
WEIGHT, SQUARES, GRADIENT = range(3)

_ANCHORING = 0.3  # how much the level of the values matters, beside their differences
_DAMPING = np.float32(3)  # added to an entry's typical gradient, so that rare entries move slowly
_MOST_REPLIES = MAX_BATCHES * LANES // PIECES  # for each piece, so that the gallery holds them all


class Lesson(Struct):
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
    reply_ends = table(np.int64, PIECES)  # in the gallery
    errors = table(np.float64, LANES)
    entries = table(np.float32, MAX_ENTRIES, 4)


@kernel
def learn(
    rules: Rules,
    mind: Mind,
    ply: Ply,
    scorer: Tables,
    gauge: Mind,
    gallery: Ply,
    dealer: Dealer,
    lesson: Lesson,
    rounds: int,
) -> None:
    """Learn from one move in each game, `rounds` times. `gauge` scores the danger of a board."""
    for turn in range(rounds * GAMES):
        game = turn % GAMES
        board = lesson.boards[game]
        count = _take_best_moves(rules, mind, ply, lesson, board, lesson.pieces[game])
        for rival in range(count):
            _show_replies(rules, gauge, ply, gallery, lesson, lesson.outcomes[rival])
            call(mind.score, mind.scorer, rules, gallery)
            lesson.misses[rival] += _back_up(gallery, lesson, lesson.replies[rival])
            lesson.squared_misses += lesson.misses[rival] ** 2
        lesson.backups += count
        if count:
            _correct(rules, mind, gallery, scorer, lesson, count)
        for x in range(width_of(rules)):
            board[x] = lesson.outcomes[0, x] if count else 0
        lesson.pieces[game] = _draw_piece(dealer, lesson.replies[0], lesson.tilt if count else 0.0)


@step
def _decide(rules: Rules, mind: Mind, ply: Ply, board: Vector, piece: int) -> float:
    for x in range(width_of(rules)):
        ply.board[x] = board[x]
    return call(mind.decide, rules, mind, ply, -1 << QUEUE_BITS | piece)


@step
def _take_best_moves(
    rules: Rules, mind: Mind, ply: Ply, lesson: Lesson, board: Vector, piece: int
) -> int:
    """Keep the outcomes of the best few moves, with their values negated, and count them."""
    best = _decide(rules, mind, ply, board, piece)
    for rival in range(RIVALS):
        least = least_value(ply)
        choose(ply, least)
        if ply.best_batch < 0 or (rival >= 2 and least > best + MARGIN):
            return rival
        ply.legal[ply.best_batch] ^= 1 << ply.best_lane
        copy_outcome(rules, ply, ply.best_batch, ply.best_lane, lesson.outcomes[rival])
        lesson.misses[rival] = -least
    return RIVALS


@step
def _show_replies(
    rules: Rules, gauge: Mind, ply: Ply, gallery: Ply, lesson: Lesson, board: Vector
) -> None:
    """Put each piece's plausible moves in the gallery. The gauge is far quicker than the tables."""
    shown = 0
    for piece in range(PIECES):
        limit = _decide(rules, gauge, ply, board, piece) + SIEVE
        for batch in range(ply.batches):
            lanes = ply.legal[batch] & mask_to_bits(load(ply.values, batch) <= limit)
            while lanes and shown < _MOST_REPLIES * (piece + 1):
                show_board(rules, gallery, shown, ply.columns[batch, :, first_bit(lanes)])
                lanes &= lanes - 1
                shown += 1
        lesson.reply_ends[piece] = shown
    _open(rules, gallery, shown)


@step
def _open(rules: Rules, gallery: Ply, shown: int) -> None:
    """Ready the first boards for a scorer. Spare lanes are emptied, as a tall board is slow."""
    gallery.batches = (shown + LANES - 1) // LANES
    for batch in range(gallery.batches):
        gallery.legal[batch] = ones(min(shown - batch * LANES, LANES))
        for x in range(width_of(rules)):
            column = load(gallery.columns, batch, x)
            store(where(bits_to_mask(gallery.legal[batch]), column, 0), gallery.columns, batch, x)


@step
def _back_up(gallery: Ply, lesson: Lesson, replies: Vector) -> float:
    worst, start = -np.inf, 0
    for piece in range(PIECES):
        replies[piece] = 0.0  # a certain loss
        for reply in range(start, lesson.reply_ends[piece]):
            replies[piece] = min(replies[piece], gallery.values[reply // LANES, reply % LANES])
        worst, start = max(worst, replies[piece]), lesson.reply_ends[piece]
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
    rules: Rules, mind: Mind, ply: Ply, scorer: Tables, lesson: Lesson, count: int
) -> None:
    """Move the entries of the outcomes, and of their mirror images, towards the backups."""
    mean_miss = 0.0
    for rival in range(count):
        mean_miss += lesson.misses[rival] / count
    filled_rows = 0
    for rival in range(count):
        show_board(rules, ply, rival, lesson.outcomes[rival])
        show_board(rules, ply, count + rival, lesson.outcomes[rival, width_of(rules) - 1 :: -1])
        lesson.errors[rival] = lesson.misses[rival] - mean_miss
        for x in range(width_of(rules)):
            filled_rows |= lesson.outcomes[rival, x]
    discount = lesson.safe_discount if ply.cells[0, 0] <= lesson.safe_cells else lesson.discount
    lesson.errors[0] += _ANCHORING * (lesson.misses[0] - discount)

    _open(rules, ply, 2 * count)
    ply.legal[0] = 0  # only the entries are wanted, not their sums
    call(mind.score, mind.scorer, rules, ply)
    lanes = 2 * count if bit_length(filled_rows) <= lesson.mirror_below else count
    for lane in range(lanes):
        error = np.float32(lesson.errors[lane % count])
        for lookup in range(scorer.lookups):
            lesson.entries[unsigned(scorer.lookup_entries[lookup, lane]), GRADIENT] += error
    lesson.entries[NOTHING, GRADIENT] = 0
    for lane in range(lanes):
        for lookup in range(scorer.lookups):
            _descend(scorer, lesson, unsigned(scorer.lookup_entries[lookup, lane]))


@step
def _descend(scorer: Tables, lesson: Lesson, number: int) -> None:
    """A step of RMSProp. The caller of `learn` lets the squares fade."""
    entry = lesson.entries[number]
    gradient, entry[GRADIENT] = entry[GRADIENT], 0
    entry[SQUARES] += gradient * gradient
    entry[WEIGHT] += np.float32(lesson.rate) * gradient / (np.sqrt(entry[SQUARES]) + _DAMPING)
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
