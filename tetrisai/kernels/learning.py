"""Fits tables so that their sum, the value of a board, is the logarithm of the risk of losing.

The *backup* of a board is what its value should be, judging by the next move: the logarithm of the
mean risk over the seven pieces, each played as well as the tables know how.
"""

import numpy as np

from tetrisai.kernels.dealer import Dealer, random_share
from tetrisai.kernels.jit import kernel, step
from tetrisai.kernels.layout import MAX_WIDTH, PIECES, QUEUE_BITS, Mind, Ply, Rules, width_of
from tetrisai.kernels.moves import copy_outcome, show_board
from tetrisai.kernels.structs import WORD, Struct, call, integer, real, table
from tetrisai.kernels.tables import MAX_ENTRIES, NOTHING, Tables
from tetrisai.kernels.vectors import LANES, Vector, bit_count, bit_length

GAMES = 256
RIVALS = 4  # the most moves that are backed up on one board; with their mirrors they fill 8 lanes
WEIGHT, SQUARES, GRADIENT = range(3)


class Lesson(Struct):
    rate = real()
    damping = real()  # added to an entry's typical gradient, so that rare entries move slowly
    discount = real()  # what the value of a board lacks of its backup
    safe_discount = real()  # the same, for a board of at most `safe_cells`
    safe_cells = integer()
    tilt = real()  # pieces are drawn in proportion to their risk to this power
    anchoring = real()  # how much the level of the values matters, beside their differences
    margin = real()  # moves after the second are backed up if they are this close to the best
    rivals = integer()
    mirror_below = integer()  # a stack up to this height is as risky as its mirror image

    boards = table(WORD, GAMES, MAX_WIDTH)
    pieces = table(np.int64, GAMES)
    backups = integer()
    squared_misses = real()

    outcomes = table(WORD, RIVALS, MAX_WIDTH)
    misses = table(np.float64, RIVALS)
    replies = table(np.float64, RIVALS, PIECES)  # the value of each piece's best move
    errors = table(np.float64, LANES)
    entries = table(np.float32, MAX_ENTRIES, 4)


@kernel
def learn(
    rules: Rules,
    mind: Mind,
    ply: Ply,
    scorer: Tables,
    dealer: Dealer,
    lesson: Lesson,
    rounds: int,
) -> None:
    """Learn from one move in each game, `rounds` times."""
    for turn in range(rounds * GAMES):
        game = turn % GAMES
        board = lesson.boards[game]
        count = _take_best_moves(rules, mind, ply, lesson, board, lesson.pieces[game])
        for rival in range(count):
            backup = _back_up(rules, mind, ply, lesson.outcomes[rival], lesson.replies[rival])
            lesson.misses[rival] += backup
            lesson.squared_misses += lesson.misses[rival] ** 2
        lesson.backups += count
        if count:
            _correct(rules, mind, ply, scorer, lesson, count)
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
    for rival in range(lesson.rivals):
        least, best_batch, best_lane = np.inf, -1, 0
        for batch in range(ply.batches):
            for lane in range(bit_length(ply.legal[batch])):
                if ply.legal[batch] >> lane & 1 and ply.values[batch, lane] < least:
                    least, best_batch, best_lane = ply.values[batch, lane], batch, lane
        if best_batch < 0 or (rival >= 2 and least > best + lesson.margin):
            return rival
        ply.legal[best_batch] ^= 1 << best_lane
        copy_outcome(rules, ply, best_batch, best_lane, lesson.outcomes[rival])
        lesson.misses[rival] = -least
    return lesson.rivals


@step
def _back_up(rules: Rules, mind: Mind, ply: Ply, board: Vector, replies: Vector) -> float:
    worst = -np.inf
    for piece in range(PIECES):
        replies[piece] = min(_decide(rules, mind, ply, board, piece), 0.0)  # 0 is a certain loss
        worst = max(worst, replies[piece])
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
    lesson.errors[0] += lesson.anchoring * (lesson.misses[0] - discount)

    ply.batches, ply.legal[0] = 1, 0
    call(mind.score, mind.scorer, rules, ply)
    lanes = 2 * count if bit_length(filled_rows) <= lesson.mirror_below else count
    for lane in range(lanes):
        error = np.float32(lesson.errors[lane % count])
        for lookup in range(scorer.lookups):
            lesson.entries[np.uint32(scorer.lookup_entries[lookup, lane]), GRADIENT] += error
    lesson.entries[NOTHING, GRADIENT] = 0
    for lane in range(lanes):
        for lookup in range(scorer.lookups):
            _descend(scorer, lesson, np.uint32(scorer.lookup_entries[lookup, lane]))


@step
def _descend(scorer: Tables, lesson: Lesson, number: int) -> None:
    """A step of RMSProp. The caller of `learn` lets the squares fade."""
    entry = lesson.entries[number]
    gradient, entry[GRADIENT] = entry[GRADIENT], 0
    entry[SQUARES] += gradient * gradient
    entry[WEIGHT] += (
        np.float32(lesson.rate) * gradient / (np.sqrt(entry[SQUARES]) + np.float32(lesson.damping))
    )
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
