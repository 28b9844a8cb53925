"""Fits tables so that their sum, the value of a board, is the logarithm of the risk of losing.

The risk is that of a *player*: the tables themselves, or an evaluator whose critic they are to be.
Each turn of a training game does this:

1. Back up the boards that the player's best two or three moves leave (see `backups.py`).
2. Move those boards' entries, and their mirror images', towards the backups less the discount, by
   RMSProp. Differences between the moves weigh more than their level, since only they decide play.
3. Play the best move, and draw the next piece in proportion to its risk to the power `tilt`.
"""

import numpy as np

from tetrisai.jit.bits import unsigned
from tetrisai.jit.decorators import kernel, step
from tetrisai.jit.structs import WORD, Struct, call, integer, real, struct_at, table
from tetrisai.jit.vectors import LANES, Vector, bit_length
from tetrisai.kernels.backups import Backups, draw_piece, open_boards
from tetrisai.kernels.dealer import Dealer, bag_after
from tetrisai.kernels.layout import MAX_WIDTH, QUEUE_BITS, Ply, Policy, Rules, width_of
from tetrisai.kernels.moves import copy_outcome, put_board
from tetrisai.kernels.search import decide_on, take_best
from tetrisai.kernels.table_lookups import MAX_ENTRIES, MAX_LOOKUPS, NOTHING, Tables

GAMES = 256
RIVALS = 3  # the most moves that are backed up on one board; with their mirrors they fit 8 lanes
WEIGHT, SQUARES, GRADIENT = range(3)

_ANCHORING = 0.3  # how much the level of the values matters, beside their differences
_DAMPING = np.float32(3)  # added to an entry's typical gradient, so that rare entries move slowly


class Training(Struct):
    player = integer()  # the address of its policy
    ranking = integer()  # the address of a ply in which all its moves get their values
    margin = real()  # moves after the second are backed up only if they are this close to the best
    rate = real()
    discount = real()  # what the value of a board lacks of its backup
    safe_discount = real()  # the same, for a board of at most `safe_cells`
    safe_cells = integer()
    tilt = real()  # pieces are drawn in proportion to their risk to this power
    mirror_below = integer()  # a stack up to this height is as risky as its mirror image

    boards = table(WORD, GAMES, MAX_WIDTH)
    pieces = table(np.int64, GAMES)
    bags = table(np.int64, GAMES)  # the pieces that may come after those
    backups = integer()
    squared_misses = real()

    misses = table(np.float64, RIVALS)
    errors = table(np.float64, LANES)
    touched = table(np.int32, LANES * MAX_LOOKUPS)
    entries = table(np.float32, MAX_ENTRIES, 4)


@kernel
def learn(
    rules: Rules,
    critic: Policy,
    scorer: Tables,
    ply: Ply,
    replies: Ply,
    backups: Backups,
    dealer: Dealer,
    training: Training,
    rounds: int,
) -> None:
    """Learn from one move in each game, `rounds` times."""
    for turn in range(rounds * GAMES):
        game = turn % GAMES
        board, bag = training.boards[game], training.bags[game]
        count = _take_best_moves(
            rules, critic, ply, backups, training, board, training.pieces[game]
        )
        if not count:
            bag = bag_after(dealer, 0, 0)
        backups.count = count
        for rival in range(RIVALS):
            backups.bags[rival] = bag
        if count:
            call(backups.back_up, rules, critic, ply, replies, backups)
            _correct(rules, critic, replies, scorer, backups, training)
        for x in range(width_of(rules)):
            board[x] = backups.boards[0, x] if count else 0
        piece = draw_piece(dealer, backups, 0, training.tilt if count else 0.0)
        training.pieces[game], training.bags[game] = piece, bag_after(dealer, bag, piece)


@step
def _take_best_moves(
    rules: Rules,
    any_policy: Policy,
    any_ply: Ply,
    backups: Backups,
    training: Training,
    board: Vector,
    piece: int,
) -> int:
    """Put the outcomes of the player's best few moves among the backups, and count them."""
    player, ply = struct_at(training.player, any_policy), struct_at(training.ranking, any_ply)
    best = decide_on(rules, player, ply, board, (-1 << QUEUE_BITS) | piece)
    for rival in range(RIVALS):
        least = take_best(player, ply)
        if ply.best_batch < 0 or (rival >= 2 and least > best + training.margin):
            return rival
        copy_outcome(rules, ply, ply.best_batch, ply.best_lane, backups.boards[rival])
    return RIVALS


@step
def _correct(
    rules: Rules, critic: Policy, ply: Ply, scorer: Tables, backups: Backups, training: Training
) -> None:
    """Move the entries of the outcomes, and of their mirror images, towards the backups."""
    count, filled_rows = backups.count, 0
    for rival in range(count):
        put_board(rules, ply, rival, backups.boards[rival])
        put_board(rules, ply, count + rival, backups.boards[rival, width_of(rules) - 1 :: -1])
        for x in range(width_of(rules)):
            filled_rows |= backups.boards[rival, x]
    open_boards(rules, ply, 2 * count)
    ply.legal[0] >>= count  # of the mirror images only the entries are wanted, not their sums
    call(critic.score, critic.scorer, rules, ply)
    _share_out_errors(ply, backups, training)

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
def _share_out_errors(ply: Ply, backups: Backups, training: Training) -> None:
    count, mean_miss = backups.count, 0.0
    for rival in range(count):
        training.misses[rival] = backups.values[rival] - ply.values[0, rival]
        training.squared_misses += training.misses[rival] ** 2
        mean_miss += training.misses[rival] / count
    training.backups += count
    for rival in range(count):
        training.errors[rival] = training.misses[rival] - mean_miss
    is_safe = ply.cells[0, 0] <= training.safe_cells
    discount = training.safe_discount if is_safe else training.discount
    training.errors[0] += _ANCHORING * (training.misses[0] - discount)


@step
def _descend(scorer: Tables, training: Training, number: int) -> None:
    """A step of RMSProp. The caller of `learn` lets the squares fade."""
    entry = training.entries[number]
    gradient, entry[GRADIENT] = entry[GRADIENT], 0
    entry[SQUARES] += gradient * gradient
    entry[WEIGHT] += np.float32(training.rate) * gradient / (np.sqrt(entry[SQUARES]) + _DAMPING)
    scorer.entries[number] = min(max(np.rint(entry[WEIGHT] * (1 / scorer.unit)), -32767), 32767)
